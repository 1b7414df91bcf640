"""No key is written, no input is overwritten, and nothing grows without bound."""

import json
import os
import resource
import subprocess

import pytest
from conftest import Run, echo_tasks, wait_until

KEY = "sk_test_0123456789abcdef"
KEYED_PLUGIN = """
import sys
from querist_policy import *
def act(turn):
    print("called with", sys.argv, file=sys.stderr)
    if "w0w" in turn.request:
        raise ValueError("refused " + sys.argv[-1])
    return answer(turn.request[5:] if sys.argv[-1][::-1] == "YEK" else "no key")
serve(act)
""".replace("YEK", KEY[::-1])


def everything_written(folder):
    return b"".join(
        os.fsencode(path) + (path.read_bytes() if path.is_file() else b"") for path in folder.rglob("*")
    )


@pytest.mark.parametrize("variable", ["MY_KEY", "PLAIN"])
@pytest.mark.parametrize("spelling", ["${NAME}", "'${NAME}'", "$NAME"])
def test_a_plugin_gets_its_key_and_no_file_or_table_does(querist, tmp_path, variable, spelling):
    querist("policy", "new", "unused")
    querist.environment[variable] = KEY
    (tmp_path / "p.py").write_text(KEYED_PLUGIN)
    echo_tasks(tmp_path / "tasks.jsonl", 4)
    policy = f"exec:python3 p.py --api-key {spelling.replace('NAME', variable)}"
    (tmp_path / "e.toml").write_text(f'suite="custom"\ndata="tasks.jsonl"\npolicy="{policy}"\n')
    commands = [
        ["submit", "e.toml", "--out=other", "--dry-run"],
        ["run", "e.toml", "--out=runs"],
        *([name, "runs"] for name in ["report", "leaderboard", "export", "verify"]),
    ]
    said = "".join(done.stdout + done.stderr for done in (querist(*command) for command in commands))
    assert Run(next((tmp_path / "runs").iterdir())).value("f1") == 0.75
    assert "0123456789abcdef" not in said
    assert b"0123456789abcdef" not in everything_written(tmp_path)


@pytest.mark.parametrize(
    "flags",
    [
        ["--policy", f"exec:python3 p.py --api-key={KEY}"],
        ["--policy", "exec:OPENAI_API_KEY=Zm9vYmFyMTIzNDU2 python3 p.py"],
        ["--policy", "llm:m@http://127.0.0.1:1/v1", "--set", f"policy.api_key_env={KEY}"],
        ["--policy", "llm:m@http://127.0.0.1:1/v1", "--set", "policy.api_key_env=AKIAIOSFODNN7EXAMPLE"],
        ["--policy", "baseline", "--tag", f"note={KEY}"],
    ],
)
def test_a_key_without_a_variable_is_refused_unrepeated(querist, tmp_path, flags):
    refusal = querist.refuses("run", "--suite=docci", "--split=sample", *flags, "--out=out")
    assert "variable" in refusal
    assert flags[-1].split("=")[1].split()[0] not in refusal
    assert not (tmp_path / "out").exists()


def test_a_key_reaches_no_batch_script_and_no_address(querist):
    flags = ["submit", "--suite=docci", "--split=sample", "--out=out", "--dry-run"]
    assert "like a key" in querist.refuses(*flags, "--policy=baseline", f"--slurm=export=ALL,MY_KEY={KEY}")
    assert "like a key" in querist.refuses(*flags, "--policy=exec:ask postgres://me:open-sesame@host/db")


def test_what_is_no_key_stays_as_it_was_typed(querist):
    querist("policy", "new", "mine")
    querist.environment |= {"MODEL_KEY": "qwen-7b-instruct", "CACHE_KEY": "0123456789abcdef0123"}
    policy = "exec:python3 mine.py qwen-7b-instruct --api-key not-needed --max-token 2048 --key step-4000"
    policy += (
        " --model-key Llama31Instruct8B --key checkpoint20240101 --eos-token EndOfTurn hf_Qwen25Instruct7B"
    )
    run = querist.run("docci", policy, "--split=sample", "--limit=1", "--tag=commit=0123456789abcdef0123")
    assert run.manifest["settings"]["policy"] == policy


@pytest.mark.parametrize(
    "command",
    [
        "export --suite custom --data tasks.jsonl --out tasks.jsonl",
        "export --suite custom --data tasks.jsonl --tasks ids.txt --out ./ids.txt",
        "export --suite custom --data link.jsonl --out tasks.jsonl",
        "export run --out run/episodes.jsonl",
        "export run --out tasks.jsonl",
        "regress table.csv --formula y~x --cluster c --out table.csv",
        "leaderboard run --reported reported.csv --out reported.csv",
        "leaderboard run --board board.json --out board.json",
        "report run --out run/summary.json",
        "compare run run --junit run/manifest.json",
        "compare run run --markdown answers.json",
        "run --suite custom --data tasks.jsonl --policy predictions:run/log.txt --overwrite --out run",
    ],
)
def test_no_output_replaces_an_input(querist, tmp_path, command):
    flags = echo_tasks(tmp_path / "tasks.jsonl", 9)
    (tmp_path / "answers.json").write_text('{"0": "w0w"}')
    querist("run", *flags, "--policy=predictions:answers.json", "--out=run")
    querist("leaderboard", "run", "--pin=board.json")
    (tmp_path / "link.jsonl").symlink_to("tasks.jsonl")
    (tmp_path / "run/log.txt").write_text('{"0": "w0w"}')
    (tmp_path / "ids.txt").write_text("1\n")
    (tmp_path / "reported.csv").write_text("system,suite,metric,value,protocol,source\na,b,f1,1,c,d\n")
    (tmp_path / "table.csv").write_text(
        "y,x,c\n" + "".join(f"{n * 7 % 13},{n % 17},{n % 9}\n" for n in range(60))
    )
    before = everything_written(tmp_path)
    assert "is an input" in querist.refuses(*command.split())
    assert everything_written(tmp_path) == before


def test_outputs_replace_earlier_outputs_but_not_each_other_or_a_pipe(querist, tmp_path):
    run = querist.run("docci", "baseline", "--split=sample").folder
    for _ in range(2):
        querist("export", run, "--out", run / "table.csv")
    assert "two outputs" in querist.refuses("compare", run, run, "--junit=x", "--markdown=./x")
    os.mkfifo(tmp_path / "pipe")
    with querist.start("export", run, "--out=pipe"):
        assert (tmp_path / "pipe").read_text() == (run / "table.csv").read_text()


@pytest.mark.parametrize("mebibytes", [400, 600])
def test_running_out_of_memory_is_bad_input(querist, tmp_path, mebibytes):
    (tmp_path / "big.jsonl").write_text(
        '{"prediction":"a","references":["a"],"x":[' + "[]," * (12 << 20) + "[]]}"
    )

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20,) * 2)

    process = querist.start("score", "big.jsonl", "--metric=bleu", preexec_fn=limit, stderr=subprocess.PIPE)
    assert ("memory" in process.communicate()[1], process.returncode) == (True, 2)


def test_a_plugins_log_keeps_only_its_start_and_end(querist, tmp_path):
    querist("policy", "new", "unused")
    (tmp_path / "p.py").write_text(
        "from querist_policy import *\n"
        "def act(turn):\n    print(turn.request, 'x' * 2**20, flush=True)\n    return answer('a')\nserve(act)"
    )
    run = querist.run("custom", "exec:python3 p.py", *echo_tasks(tmp_path / "tasks.jsonl", 50)[2:])
    log = (run.folder / "log.txt").read_text()
    assert len(log) < 17 << 20
    assert [word in log for word in ["w0w", "w20w", "w48w", "left out"]] == [True, False, True, True]


def test_env_stops_reading_while_its_replies_are_not_read(querist, tmp_path):
    # Each reply holds about a mebibyte, so all of them would take a gigabyte.
    flags = echo_tasks(tmp_path / "tasks.jsonl", 1, context="x" * 2**20)
    requests = [{"type": "reset", "id": n, "task": 0} for n in range(1000)]
    closes = [{"type": "close", "episode": n} for n in range(1000)]
    lines = [json.dumps(request) for pair in zip(requests, closes, strict=True) for request in pair]
    (tmp_path / "requests").write_text("\n".join(lines))
    with open(tmp_path / "requests") as source, open(tmp_path / "errors", "w") as errors:
        process = querist.start("env", *flags, stdin=source, stdout=subprocess.PIPE, stderr=errors)
    assert wait_until(lambda: "which is the limit" in (tmp_path / "errors").read_text())
    with open(f"/proc/{process.pid}/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert (sum(1 for _ in process.stdout), process.wait()) == (2000, 0)
    assert peak < 300 << 10
