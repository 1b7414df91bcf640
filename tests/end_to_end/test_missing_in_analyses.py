"""An analysis says in its own output that episodes are missing, and counts none of them as a result."""

import csv
import io
import json
import re
import shutil

import pytest
from conftest import FIXTURES, ROOT, Run, echo_tasks

# The server behind it is down for every fourth task, and every fifth answer is wrong.
FLAKY = """
import sys
from querist_policy import Outage, answer, ask, serve

def act(turn):
    n = int(turn.request[6:-1])
    if n % 4 == 3 and sys.argv[1] == "down":
        raise Outage("the server is down")
    return ask("Which word is it?") if turn.may_ask else answer(f"w{n}w" if n % 5 else "no")

serve(act)
"""


@pytest.fixture(autouse=True)
def runs(querist, tmp_path):
    (tmp_path / "flaky.py").write_text(FLAKY)
    shutil.copy(ROOT / "policies/python/querist_policy.py", tmp_path)
    run = ["run", *echo_tasks(tmp_path / "tasks.jsonl", 20), *FIXTURES]
    for name, status in [("up", 0), ("down", 4)]:
        policy = f"--policy=exec:python3 flaky.py {name}"
        querist(*run, policy, "--name", name, "--out", f"runs/{name}", status=status)


def test_explain_and_themes_count_them(querist):
    explain = ["explain", "runs/down", "--format"]
    assert "INCOMPLETE: 5 episodes" in querist(*explain, "latex", status=4).stdout
    assert json.loads(querist(*explain, "json", status=4).stdout)["slices"][0]["missing"] == 5
    rows = csv.DictReader(io.StringIO(querist(*explain, "csv", "--by=label", status=4).stdout))
    assert {(row["missing"], row["by.label"]) for row in rows} == {("5", "down")}
    found = json.loads(querist("themes", "runs/up", "runs/down", "--json", status=4).stdout)
    assert (found["missing"], found["silent"], found["found_on"] + found["tested_on"]) == (5, 0, 15)


@pytest.mark.parametrize("wrong", ["score != 1", "not score = 1", "score < 1"])
def test_none_of_them_is_a_wrong_answer(querist, wrong):
    done = querist("show", "runs/down", "--where", wrong, "--json")
    assert sorted(int(json.loads(line)["task"]) for line in done.stdout.splitlines()) == [0, 5, 10]
    assert "5 episodes are missing" in done.stderr


def test_a_figure_names_the_policy_that_it_leaves_out(querist, tmp_path):
    querist("report", "runs", "--svg=figures", status=4)
    assert "missing: down." in (tmp_path / "figures/losses-custom-open-patient.svg").read_text()


def test_a_log_for_inspect_has_them_as_errors_and_the_runs_own_figures(querist, tmp_path):
    paths = querist("export", "runs", "--format=inspect", "--out=logs", status=4).stdout.split()
    # This is the rule by which Inspect lists a folder's JSON logs.
    assert all(re.match(r"logs/\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d.*_custom_\w+\.json$", path) for path in paths)
    logs = {
        log["eval"]["model"]: log for log in (json.loads((tmp_path / path).read_text()) for path in paths)
    }
    results, samples = logs["down"]["results"], {one["id"]: one for one in logs["down"]["samples"]}
    assert (results["total_samples"], results["completed_samples"], len(logs["up"]["samples"])) == (
        20,
        15,
        20,
    )
    assert (logs["down"]["eval"]["tags"], logs["up"]["eval"]["tags"]) == (["incomplete"], [])
    headline = results["scores"][0]
    stored = Run(tmp_path / "runs/down").summary["metrics"][headline["name"]]
    assert [metric["value"] for metric in headline["metrics"].values()] == [
        12 / 15,
        stored["se"],
        *stored["ci"],
    ]
    assert (samples["3"]["scores"], "server is down" in samples["3"]["error"]["message"]) == ({}, True)
    wrong = samples["5"]
    assert (wrong["input"], wrong["target"], wrong["epoch"], "error" in wrong) == (
        "Echo w5w",
        "w5w",
        1,
        False,
    )
    assert wrong["scores"][headline["name"]] == {"value": 0, "answer": "no"}
    assert [message["role"] for message in wrong["messages"][:2]] == ["user", "assistant"]

    assert "needs --out" in querist.refuses("export", "runs/up", "--format=inspect")
    assert "whole runs" in querist.refuses(
        "export", "runs/up", "--format=inspect", "--out=logs", "--where=asked"
    )
