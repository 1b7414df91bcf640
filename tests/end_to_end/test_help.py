"""Each command's help ends with an example, which works as it is printed."""

import json
import re
import shutil
import subprocess

from conftest import FIXTURES, QUERIST, ROOT, Run, write_lines

# These need a server, a download or real data, so only their flags are checked.
NOT_RUN = ("doctor", "synth", "train", "validate", "data", "serve")


def commands_below(querist, *words):
    names = querist("completions", "--", "next", *words, "").stdout.split()
    below = [command for name in names for command in commands_below(querist, *words, name)]
    return [words, *below] if words else below


def test_every_command_has_an_example_that_works(querist, tmp_path):
    write_lines(tmp_path / "pairs.jsonl", [{"prediction": "a b c d", "references": ["a b c d"]}])
    shutil.copy(ROOT / "docs/examples/study.toml", tmp_path)
    for shard in range(2):
        flags = ["--suite=docci", "--split=sample", "--policy=oracle", *FIXTURES, f"--shard={shard}/2"]
        querist("run", *flags, f"--out=shards/{shard}")
    variables = querist.environment | {"PATH": f"{QUERIST.parent}:{querist.environment['PATH']}"}
    commands = commands_below(querist)
    assert {("run",), ("policy", "check"), ("data", "path")} < set(commands)
    done = set()
    for words in commands:
        usage, example = querist(*words, "--help").stdout.split("\nExample:\n")
        own = [line for line in example.splitlines() if " ".join(["querist", *words]) in line]
        assert own
        # The example of a group of commands may use the flags of any of them.
        usage += "".join(
            querist(*below, "--help").stdout.split("\nExample:")[0]
            for below in commands
            if below[:-1] == words
        )
        assert set(re.findall(r"--[a-z-]+", "".join(own))) <= set(re.findall(r"--[a-z-]+", usage))
        if set(words) & set(NOT_RUN) or example in done:
            continue
        done.add(example)
        if "TASK" in example:
            example = example.replace("TASK", Run(tmp_path / "runs/baseline").episodes[0]["task"])
        result = subprocess.run(["bash", "-ec", example], cwd=tmp_path, env=variables, capture_output=True)
        # The gate finds that voi, with nothing to learn from, is worse.
        assert result.returncode == (1 if words == ("compare",) else 0), (example, result.stderr)


def test_the_list_of_metrics_has_all_that_a_run_and_an_audit_report(querist, tmp_path):
    listed = {one["name"]: one for one in json.loads(querist("list", "metrics", "--json").stdout)["metrics"]}
    for suite in json.loads(querist("list", "suites", "--json").stdout)["suites"]:
        run = querist.run(suite["name"], "oracle", "--split=sample", *FIXTURES)
        audit = json.loads(querist("audit", run.folder, "--json").stdout)
        for command, metrics in [("run", run.summary["metrics"]), ("audit", audit["metrics"])]:
            assert all(command in listed[name]["commands"] for name in metrics)
    assert [listed["questions"][key] for key in ("direction", "range", "margin")] == ["lower", [0, None], 0.1]
