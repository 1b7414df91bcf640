"""The package's `run`, and what reads its runs."""

import ast
import functools
import graphlib
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time

import pytest
from conftest import FIXTURES, HF_HOME, ROOT, Run, echo_tasks, is_running, wait_until

import querist as package
from querist import Incomplete, InputError, Outage, answer, ask

SAMPLE = {"split": "sample", "user": "scripted", "judge": "lexical"}
PLUGIN = """
from querist_policy import answer, ask, serve

def curious(turn):
    if turn.may_ask and len(turn.dialogue) < 2:
        return ask(["What colors are there?", "Où est-il, 你好?"][len(turn.dialogue)])
    return answer(" ".join([turn.request, *(exchange.reply for exchange in turn.dialogue)]))
"""
SLOW = """
import os, time, querist

def slow(turn):
    with open("turns", "a") as turns:
        print(turn.request, file=turns)
    time.sleep(0 if os.path.exists("hurry") or turn.request != "Echo w3w" else 600)
    return querist.answer(turn.request.split()[-1])

try:
    print(querist.run("custom", slow, "out", data="tasks.jsonl", user="scripted", resume=True).score)
except KeyboardInterrupt as interrupt:
    print(interrupt.__notes__, open(f"/proc/self/task/{os.getpid()}/children").read().split())
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch, encoders):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HOME", HF_HOME)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "build/python"))


@pytest.fixture
def words(tmp_path):
    echo_tasks(tmp_path / "tasks.jsonl", 8)
    return functools.partial(package.run, "custom", data="tasks.jsonl", user="scripted", judge="lexical")


def echo(turn):
    return answer(turn.request.split()[-1])


def test_a_lambda_stores_an_ordinary_run_that_verifies(querist, tmp_path):
    run = package.run(
        suite="docci", split="sample", policy=lambda turn: package.answer(turn.request), out="runs/mine"
    )
    stored = Run(tmp_path / "runs/mine")
    assert (run.score, run.folder) == (stored.value("recovery"), stored.folder)
    assert f"recovery {run.score:.3f} ±" in str(run)
    assert (stored.manifest["settings"]["policy"], run.episodes) == ("function:mine", 30)
    assert "consistent" in querist("verify", "runs/mine").stdout
    querist("rescore", "runs/mine", "--judge=lexical", "--out=rescored")
    assert package.verify(run)
    assert "exec:COMMAND" in querist.refuses(
        "run", "--suite=docci", "--split=sample", "--policy=function:mine", "--out=x"
    )
    (run.folder / "episodes.jsonl").write_bytes(
        stored.episode_bytes.replace(b'"answer":"', b'"answer":"x', 1)
    )
    assert not package.verify(run)


def test_a_function_plays_the_very_episodes_of_a_plugin_alone_and_in_batches(querist, tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN + "serve(curious)")
    querist.environment["PYTHONPATH"] = os.environ["PYTHONPATH"]
    flags = ["--split=sample", *FIXTURES, "--patience=impatient", "--repeats=2"]
    wanted = querist.run("docci", f"exec:{sys.executable} mine.py", *flags).episode_bytes
    names = {}
    exec(PLUGIN.replace("querist_policy", "querist"), names)
    sizes = []

    def together(turns):
        assert threading.current_thread() is threading.main_thread()
        sizes.append(len(turns))
        return [names["curious"](turn) for turn in turns]

    settings = SAMPLE | {"patience": "impatient", "repeats": 2}
    assert Run(package.run("docci", names["curious"], "alone", **settings).folder).episode_bytes == wanted
    assert (
        Run(package.run("docci", together, "batch", batch_size=7, **settings).folder).episode_bytes == wanted
    )
    assert 1 < max(sizes) <= 7


def test_raw_text_and_messages_are_those_of_a_served_model(words):
    run = words(
        lambda turn: "**ANSWER:** " + turn.messages[-1]["content"].split("Echo ")[1].split()[0],
        "out",
        messages=True,
    )
    assert run.score == 1


def test_stored_work_is_reused_only_where_it_is_known_to_be_the_same(words):
    turns = []

    def counted(turn):
        turns.append(turn)
        return echo(turn)

    words(counted, "unknown")
    with pytest.raises(InputError, match="holds earlier work") as refusal:
        words(counted, "unknown")
    assert "resume=True" in refusal.value.__notes__[0]
    words(counted, "unknown", resume=True)
    assert len(turns) == 8
    words(counted, "unknown", overwrite=True)
    for _ in range(2):
        words(counted, "known", revision="1")
    assert len(turns) == 24

    def counted(turn):
        return answer(f"edited {turns}")

    with pytest.raises(InputError, match="its function's code"):
        words(counted, "known", revision="1")


EDITS = {
    "default": "def act(turn, word=WORD): return answer(word)",
    "partial": "act = functools.partial(lambda turn, word: answer(word), word=WORD)",
    "closure": "act = (lambda word: lambda turn: answer(word))(WORD)",
    "decorated": "act = (lambda inner: lambda turn: inner(turn))(lambda turn: answer(WORD))",
    "global": "word = WORD\ndef act(turn): return answer(word)",
    "helper": "def word(n): return word(n - 1) if n else WORD\ndef act(turn): return answer(word(2))",
    "object": "class Act:\n def __call__(self, turn): return answer(WORD)\nact = Act()",
    "counting": "n = 0\ndef act(turn):\n global n\n n += 1\n return answer(WORD)",
}


@pytest.mark.parametrize("source", EDITS.values(), ids=EDITS)
def test_an_edit_is_not_taken_for_the_same_revision(words, source):
    def defined(word, lines_before):
        names = {"answer": answer, "functools": functools}
        exec("\n" * lines_before + source.replace("WORD", repr(word)), names)
        return names["act"]

    first = defined("a", 0)
    for same in (first, first, defined("a", 5)):
        words(same, "out", revision="1")
    with pytest.raises(InputError, match="its function's code"):
        words(defined("b", 0), "out", revision="1")


def test_a_tilde_is_the_home_folder_and_a_shard_says_that_it_is_one(words, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert words(echo, "~/out").folder == tmp_path / "home/out"
    assert len(package.episodes("~/out")) == 8
    assert package.report("~/out", out="~/new/page.html").exists()
    assert "only shard 0/2; user scripted" in str(words(echo, "shard", shard="0/2"))


def test_policies_of_one_name_stay_apart_or_regress_says_that_they_do_not(words, capsys):
    def saying(word):
        def act(turn):
            return answer(word)

        return act

    runs = [words(saying(word), word) for word in ("w1w", "nothing")] + [words(echo, "first")]
    assert [row["policy"] for row in package.summaries(*runs) if row["metric"] == "em"] == [
        "function:w1w",
        "function:nothing",
        "function:echo",
    ]
    package.regress(*runs, formula="em ~ policy")
    assert "count as one" not in capsys.readouterr().err
    package.regress(*runs, words(echo, "second"), formula="em ~ policy")
    assert capsys.readouterr().err.count("count as one") == 1


def test_a_default_time_out_of_sockets_does_not_reach_the_run(words):
    socket.setdefaulttimeout(0.001)
    try:
        assert words(lambda turn: time.sleep(0.01) or echo(turn), "out").score == 1
    finally:
        socket.setdefaulttimeout(None)


def test_a_functions_failure_scores_0_and_shows_one_traceback(words, capsys):
    def faulty(turn):
        return {"Echo w2w": None, "Echo w3w": answer("\ud800"), "Echo w4w": ask(3)}.get(
            turn.request, echo(turn)
        )

    run = words(faulty, "out")
    assert (run.score, run.policy_errors) == (5 / 8, 3)
    assert "3 of them policy errors" in str(run)
    errors = capsys.readouterr().err
    assert (errors.count("Traceback"), "some episodes failed" in errors) == (1, True)


def test_a_function_that_always_fails_raises_with_its_cause_and_frees_the_folder(words):
    with pytest.raises(InputError, match="failed on each") as failure:
        words(lambda turn: turn.requests, "out")
    assert isinstance(failure.value.__cause__, AttributeError)
    with pytest.raises(InputError, match="a move for each turn"):
        words(lambda turns: answer("one"), "out", batch_size=2)
    assert words(echo, "out").score == 1


def test_an_outage_gives_no_score_until_the_run_is_resumed(words):
    is_down = [True]

    def served(turn):
        if is_down and turn.request == "Echo w5w":
            raise Outage("down")
        return echo(turn)

    with pytest.raises(Incomplete, match="1 of 8 episodes are missing"):
        words(served, "out")
    assert package.leaderboard("out").entries[0]["status"] == "incomplete"
    is_down.clear()
    assert words(served, "out", resume=True).score == 1


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_or_a_kill_ends_the_child_and_keeps_the_finished_episodes(tmp_path, words, ending):
    command = [sys.executable, "-c", SLOW]
    # A job in the background ignores Ctrl-C, and Python would inherit that.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    python = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, preexec_fn=heed)
    assert wait_until(lambda: (tmp_path / "turns").exists() and "w3w" in (tmp_path / "turns").read_text())
    with open(f"/proc/{python.pid}/task/{python.pid}/children") as children:
        (child,) = children.read().split()
    python.send_signal(ending)
    output = python.communicate(timeout=60)[0]
    assert wait_until(lambda: not is_running(child))
    assert ending == signal.SIGKILL or ("resume=True" in output and output.endswith("[]\n"))
    assert [episode["status"] for episode in Run(tmp_path / "out").episodes] == ["ok"] * 3
    (tmp_path / "hurry").touch()
    assert subprocess.check_output(command, text=True) == "1.0\n"
    assert len((tmp_path / "turns").read_text().splitlines()) == 9


@pytest.mark.parametrize("shown", [True, False])
def test_progress_goes_to_pythons_own_stream(words, capsys, shown):
    words(lambda turn: time.sleep(0.15) or echo(turn), "out", progress=shown)
    assert ("/8 [" in capsys.readouterr().err) == shown


@pytest.mark.parametrize(
    ("settings", "error", "cause"),
    [
        ({"limt": 1}, TypeError, "limit"),
        ({"patience": ["patient", "impatient"]}, TypeError, "one value"),
        ({"patience": "calm"}, InputError, "patient, impatient"),
        ({"batch_size": 0}, InputError, "batch_size"),
        ({"threads": 0}, InputError, "--threads"),
        ({"program": "absent"}, InputError, "cannot start"),
    ],
)
def test_bad_settings_are_named(words, tmp_path, settings, error, cause):
    with pytest.raises(error, match=cause):
        words(echo, "out", **settings)
    assert not (tmp_path / "out").exists()


def test_tasks_tables_and_regressions_are_the_commands(querist, tmp_path):
    base = package.run("movielens", "baseline", "-runs/base", max_questions=3, tags={"step": 1}, **SAMPLE)
    best = package.run("movielens", "oracle", "-runs/best", max_questions=3, **SAMPLE)
    assert package.compare(best, base).comparisons[0].difference == pytest.approx(base.score - best.score)

    board = package.leaderboard(base, best, format="latex", percent=True, rename={"baseline": "--rules & co"})
    flags = ["--format=latex", "--percent", "--rename=baseline", "--rules & co"]
    assert board.text == querist("leaderboard", base.folder, best.folder, *flags).stdout
    assert {entry["value"] for entry in package.leaderboard("-runs").entries} == {base.score, best.score}
    assert "| baseline" in package.leaderboard("-runs")._repr_markdown_()
    assert "<svg" in package.report(base, best, out="page.html", title="Mine").read_text()

    fit = package.regress("-runs", formula="recovery ~ policy", contrasts=["policy"])
    assert fit.coefficients["policy=oracle"].estimate == pytest.approx(best.score - base.score)
    assert (fit.contrasts[0].contrast, fit.n) == ("policy: oracle vs baseline", 2 * base.episodes)
    assert "policy=oracle" in str(fit)

    exported = querist("export", "--suite=movielens", "--split=sample", "--limit=3").stdout
    assert package.tasks("movielens", split="sample", limit=3) == list(map(json.loads, exported.splitlines()))
    with pytest.raises(InputError, match="absent"):
        package.leaderboard("absent")


def test_the_packages_modules_import_in_no_circle():
    imports = {}
    for path in (ROOT / "python/querist").glob("*.py"):
        nodes = ast.walk(ast.parse(path.read_text()))
        name = f"querist.{path.stem}".removesuffix(".__init__")
        imports[name] = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    order = list(graphlib.TopologicalSorter(imports).static_order())
    assert order.index("querist.errors") < order.index("querist.batch") < order.index("querist")
