"""The policy `fixed_question`, which is the floor for asking."""

import pytest
from conftest import FIXTURES, ROOT

SAMPLE = ["--split=sample", *FIXTURES]


@pytest.mark.parametrize("suite", "pacific abgcoqa ambignq docci movielens mediq qulac in3".split())
def test_it_asks_the_documented_question_once_on_every_task(querist, suite):
    dialogues = [episode["dialogue"] for episode in querist.run(suite, "fixed_question", *SAMPLE).episodes]
    ((question,),) = {tuple(exchange["question"] for exchange in dialogue) for dialogue in dialogues}
    assert f"| {question} |" in (ROOT / "docs/validation.md").read_text()


def test_it_answers_as_the_baseline_does_and_uses_the_reply(querist):
    silent, baseline = (
        querist.run("docci", policy, *SAMPLE, "--ask=none") for policy in ["fixed_question", "baseline"]
    )
    assert silent.episode_bytes == baseline.episode_bytes
    asking = querist.run("docci", "fixed_question", *SAMPLE, "--set=policy.question=What is the lighting?")
    assert asking.value("recovery") > silent.value("recovery")


def test_a_suite_without_a_known_question_needs_one(querist):
    error = querist.refuses("run", "--suite=custom", "--policy=fixed_question", *SAMPLE, "--out=run")
    assert "--set 'policy.question=TEXT'" in error
