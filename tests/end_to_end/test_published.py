"""The published leaderboard follows from its tasks' scores, and its rule-based rows from today's program."""

import csv
import json
import re

import pandas as pd
import pytest
from conftest import ROOT
from scipy import stats

PUBLISHED = ROOT / "results/published"
SUBSETS = PUBLISHED / "subsets"
SUITES = ["pacific", "abgcoqa", "ambignq", "docci", "movielens"]


def means(experiment, by):
    scores = pd.read_csv(SUBSETS / f"{experiment}.scores.csv", dtype={"task": str, "cluster": str})
    return scores.groupby(["suite", by]).mean(numeric_only=True)


def printed_rows(text):
    """The first table's rows, as each policy's scores. A dash is None."""
    table = re.search(r"(^\| Policy .*\n)(^\|.*\n)+", text, re.MULTILINE)[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    numbers = [[re.search(r"\d\.\d+", cell) for cell in row[1:]] for row in rows]
    names = [re.sub(r"[`\\†]", "", row[0]) for row in rows]
    return {name: [cell and float(cell[0]) for cell in row] for name, row in zip(names, numbers, strict=True)}


def expected_row(policy, patience, digits):
    row = [means("experiment", "patience").loc[(suite, patience), policy] for suite in SUITES]
    return pytest.approx([None if pd.isna(mean) else mean for mean in row], abs=0.51 / 10**digits)


@pytest.mark.parametrize("patience", ["patient", "impatient"])
def test_the_tables_are_the_means_of_the_tasks_scores(patience):
    rows = printed_rows((PUBLISHED / "leaderboard.md").read_text().split(f"## The {patience} user")[1])
    assert rows == {policy: expected_row(policy, patience, 3) for policy in means("experiment", "patience")}


def test_the_readme_repeats_the_published_figures():
    rows = printed_rows((ROOT / "README.md").read_text())
    assert len(rows) > 3
    assert rows == {policy: expected_row(policy, "patient", 2) for policy in rows}


def test_each_tau_is_scipys():
    agreements = json.loads((SUBSETS / "agreement.json").read_text())["agreements"]
    assert len(agreements) == 9
    for found in agreements:
        sides = [means("users", "user").loc[(found["suite"], side["user"])] for side in found["environments"]]
        tau = stats.kendalltau(*(side.dropna().round(8) for side in sides)).statistic
        assert found["tau"] == pytest.approx(tau)


def test_the_rule_based_rows_have_the_published_episodes(querist, data):
    querist.environment["QUERIST_DATA"] = str(data)
    experiment = ["run", SUBSETS / "experiment.toml"]
    querist(*experiment, "--policy=fixed_question", "--policy=baseline", "--policy=oracle", "--out=runs/all")
    querist(*experiment, "--policy=voi", "--suite=docci", "--suite=movielens", "--out=runs/voi")
    # A row keeps its mark only where the checksums of all its episodes are those in the board file.
    board = SUBSETS / "experiment.board.json"
    table = querist("leaderboard", "runs", "--board", board, "--format=csv").stdout
    assert [row["provenance"] for row in csv.DictReader(table.splitlines())] == ["rerun"] * 34


def test_the_readmes_dialogue_is_one_of_the_baselines(querist):
    run = querist.run("pacific", "baseline", "--split=sample")
    shown = querist("show", run.folder, "sample-1-5").stdout
    said = re.findall(r"^> \*\*\w+:\*\* (.*?) *$", (ROOT / "README.md").read_text(), re.MULTILINE)
    assert [f" {words}\n" in shown for words in said] == [True] * 4
