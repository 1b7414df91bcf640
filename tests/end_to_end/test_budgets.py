"""Estimates, spending limits, episodes that lack only their scores, and the papers' grids."""

import json

import pytest
from conftest import ROOT, Run
from model_server import completion, role_of, steady

PRICES = ["--set", "policy.input_price=1000", "--set", "policy.output_price=10000"]
QUESTIONS = ["run", "--suite", "nq_open", "--split", "sample", "--ask", "none", "--concurrency", 1]


def test_a_dry_run_counts_the_calls_and_makes_none(querist, model, tmp_path):
    flags = [
        "run",
        "--suite",
        "docci",
        "--split",
        "sample",
        "--limit",
        5,
        "--ask",
        "fixed",
        "--json",
        *PRICES,
    ]
    flags += ["--policy", model.spec, "--user", model.spec, "--judge", model.spec, "--out", "run"]
    estimate = json.loads(querist(*flags, "--dry-run").stdout)["usage"]
    assert not model.requests
    assert not (tmp_path / "run").exists()
    used = json.loads(querist(*flags).stdout)["usage"]
    assert {role: estimate[role]["calls"] for role in used} == {role: used[role]["calls"] for role in used}
    assert estimate["policy"]["cost"] > used["policy"]["cost"]
    assert estimate["user"]["cost"] is None


def test_a_spending_limit_holds_over_attempts_and_cells(querist, model):
    # A call costs 0.2.
    command = [*QUESTIONS, "--policy", model.spec, "--seed", 1, "--seed", 2, "--out", "grid", "--resume"]
    assert "input_price" in querist.refuses(*command, "--max-cost", 1)
    for limit, calls in [(0.9, 5), (0.9, 5), (6.9, 35)]:
        assert "--max-cost" in querist(*command, *PRICES, "--max-cost", limit, status=4).stderr
        assert len(model.requests) == calls
    querist(*command)
    assert len(model.requests) == 60


def test_one_name_and_revision_may_not_stand_for_two_servers(querist, model):
    twins = ["--policy", model.spec, "--policy", model.spec.replace("/v1", "/v2")]
    assert "one name" in querist.refuses(*QUESTIONS, *twins, "--set", "policy.revision=1", "--out", "grid")


def test_uncounted_tokens_are_unknown_and_defeat_a_limit(querist, model):
    model.respond = lambda _: {"choices": completion("x")["choices"]}
    command = [*QUESTIONS, "--policy", model.spec, *PRICES, "--json", "--out"]
    assert json.loads(querist(*command, "a").stdout)["usage"]["policy"]["input_tokens"] is None
    assert "does not count tokens" in querist.refuses(*command, "b", "--max-cost", 100)


def test_a_judges_outage_shows_bounds_and_another_judge_mends_it(querist, model, tmp_path):
    model.respond = lambda _: completion('{"delivered": true}' if len(model.requests) == 1 else "maybe")
    flags = ["--split", "sample", "--limit", 4, "--set", "suite.max_hidden=1"]
    command = ["run", "--suite", "docci", "--policy", "oracle", *flags, "--concurrency", 1, "--out", "run"]
    shown = querist(*command, "--judge", model.spec, status=4).stdout
    assert "3 missing, so recovery lies from 0.250 to 1.000" in shown
    assert Run(tmp_path / "run").summary["metrics"]["recovery"]["bounds"] == [0.25, 1]
    querist("rescore", "run", "--judge", "lexical", "--out", "mended")
    assert Run(tmp_path / "mended").episode_bytes == querist.run("docci", "oracle", *flags).episode_bytes


def test_rescoring_needs_no_key_of_a_role_that_it_does_not_call(querist, model):
    querist.environment["KEY"] = "secret"
    run = querist.run(
        "docci", "baseline", "--split", "sample", "--user", model.spec, "--set", "user.api_key_env=KEY"
    )
    del querist.environment["KEY"]
    querist("rescore", run.folder)


@pytest.mark.parametrize(
    ("name", "cells"), [("learning-to-clarify", 15), ("cigask", 9), ("preference-elicitation", 4)]
)
def test_the_papers_grids_run(querist, model, name, cells):
    roles = (
        "BASE PATIENT_TRAINED IMPATIENT_TRAINED ENVIRONMENT POLICY LARGE_USER MEDIUM_USER SMALL_USER TUNED"
    )
    querist.environment |= {role: f"{role}@{model.url}" for role in [*roles.split(), "SIMULATOR"]}
    instances = ROOT / "suites/docci/sample/docci_descriptions.jsonlines"
    querist.environment |= {"INSTANCES": str(instances)}
    split = "all" if cells == 15 else "sample"
    command = ["run", ROOT / "docs/examples" / f"{name}.toml", "--split", split, "--limit", 2, "--json"]
    runs = json.loads(querist(*command).stdout)["runs"]
    assert len({run["folder"] for run in runs}) == cells
    assert "holds earlier work" in querist.refuses(*command)


def test_a_policy_can_be_shown_replies_alone(querist, model):
    model.respond = steady
    flags = ["--split", "sample", "--limit", 1, "--ask", "fixed", "--user", model.spec]
    querist.run("movielens", model.spec, *flags, "--set", "policy.history=replies")
    last = [request for request in model.requests if role_of(request) == "policy"][-1]["messages"][-1][
        "content"
    ]
    assert "It is" in last
    assert "What about" not in last
