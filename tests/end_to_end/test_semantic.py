"""The default user and judge, as a run uses them."""

import os
import shutil
import subprocess

import pytest
from conftest import FIXTURES, QUERIST, ROOT, Run, write_lines
from model_server import completion, role_of

SAMPLE = ["--split=sample", "--limit=4"]
TASK = {
    "kind": "details",
    "id": "room",
    "request": "A room.",
    "details": [
        {"text": "The wall is pink."},
        {"text": "A dog is sleeping on the sofa."},
        {"text": "The sky is gray."},
    ],
}
POLICY = """
from querist_policy import answer, ask, serve
QUESTIONS = ["What is needed for the wall's color, the sleeping dog, any text, or the lighting?", "sky?"]
def act(turn):
    if len(turn.dialogue) < len(QUESTIONS):
        return ask(QUESTIONS[len(turn.dialogue)])
    return answer("The wall is pink. A puppy naps on the couch.")
serve(act)
"""


@pytest.fixture
def room(querist, tmp_path):
    querist("policy", "new", "unused")
    write_lines(tmp_path / "room.jsonl", [TASK])
    (tmp_path / "policy.py").write_text(POLICY)
    return lambda *flags: querist.run("custom", "exec:python3 policy.py", "--data=room.jsonl", *flags)


def test_a_reply_may_give_several_details_and_a_paraphrase_counts(querist, room):
    run = room()
    (episode,) = run.episodes
    assert (run.manifest["settings"]["user"], run.manifest["settings"]["judge"]) == ("semantic", "semantic")
    assert [sorted(episode["addressed"][0]), episode["addressed"][1]] == [[0, 1], None]
    assert episode["breakdown"]["delivered"] == [1, 1, 0]
    assert run.value("elicited") == pytest.approx(2 / 3)
    assert "consistent" in querist("verify", run.folder).stdout
    querist("report", run.folder)
    assert room(*FIXTURES).value("recovery") == pytest.approx(1 / 3)


def test_show_says_why(querist, room):
    run = room()
    assert "why" not in querist("show", run.folder, "room").stdout
    reasons = [
        line for line in querist("show", run.folder, "room", "--why").stdout.splitlines() if "  why" in line
    ]
    wanted = [
        "the wall's color\" fits",
        "refused: it is a keyword",
        "word for word",
        "credited: entailment",
        "missed:",
    ]
    assert len(reasons) == len(wanted)
    for reason, words in zip(reasons, wanted, strict=True):
        assert words in reason
    assert "only the semantic" in querist.refuses("show", room(*FIXTURES).folder, "room", "--why")


def test_tables_mark_the_fixtures_and_keep_them_apart(querist):
    default = querist.run("docci", "oracle", *SAMPLE)
    fixtures = querist.run("docci", "oracle", *SAMPLE, *FIXTURES)
    assert "fixture" not in querist("leaderboard", default.folder).stdout
    for form in ["html", "markdown", "latex"]:
        assert querist("leaderboard", fixtures.folder, "--format", form).stdout.count("fixture") == 3
    assert "--user" in querist.refuses("compare", default.folder, fixtures.folder)


def test_without_the_models_a_run_stops_before_it_writes_and_says_what_to_do(querist, tmp_path):
    stored = querist.run("docci", "baseline", *SAMPLE)
    querist.environment |= {"HF_HOME": str(tmp_path / "empty"), "HF_HUB_OFFLINE": "1"}
    command = ["run", "--suite=docci", "--policy=baseline", *SAMPLE, "--out=offline"]
    message = querist.refuses(*command)
    assert "querist data fetch encoders" in message
    assert "--user scripted --judge lexical" in message
    assert not (tmp_path / "offline").exists()
    querist(*command, *FIXTURES)
    # These need neither a user nor a judge.
    querist.run("pacific", "baseline", *SAMPLE, "--ask=none")
    querist("report", stored.folder)
    querist("policy", "check", "baseline", "--suite=docci")
    # A run is not at fault where it cannot be checked.
    assert "querist data fetch encoders" in querist.refuses("verify", stored.folder)


def test_transcripts_are_the_same_at_any_thread_count(querist):
    for suite in ["docci", "ambignq"]:
        runs = [
            querist.run(suite, "baseline", "--split=sample", "--limit=12", "--threads", count)
            for count in [1, 7]
        ]
        assert runs[0].episode_bytes == runs[1].episode_bytes
        assert runs[0].value("elicited") > 0


@pytest.mark.parametrize("name", ["docci", "ambignq"])
def test_a_run_stored_with_revision_1_still_verifies(querist, name):
    assert "consistent" in querist("verify", ROOT / "tests/fixtures/format-2" / name).stdout


@pytest.mark.skipif(not os.environ.get("QUERIST_EMULATE"), reason="needs qemu-user, and minutes")
@pytest.mark.parametrize("processor", ["Nehalem", "Haswell"])
def test_a_run_verifies_on_another_kind_of_processor(encoders, processor):
    command = ["qemu-x86_64", "-cpu", processor, QUERIST, "verify", ROOT / "tests/fixtures/format-2/docci"]
    assert "consistent" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_language_model_as_user_reads_the_table_but_cannot_pass_on_the_answer(querist, model, tmp_path):
    task = {
        "kind": "answer",
        "id": "t",
        "context": "Fridge: three days. Freezer: two months.",
        "request": "How long does it keep?",
        "readings": [{"reply": "In the fridge.", "answers": ["three days"]}],
    }
    write_lines(tmp_path / "t.jsonl", [task])
    model.respond = lambda request: completion("In the fridge, so three days.")
    run = querist.run("custom", "oracle", "--data=t.jsonl", "--user", model.spec)
    assert task["context"] in model.requests[0]["messages"][-1]["content"]
    assert {role_of(request) for request in model.requests} == {"user"}
    assert run.episodes[0]["dialogue"][0]["reply"] == "In the fridge, so […]."


def test_a_stored_run_whose_user_saw_no_table_still_verifies(querist, tmp_path):
    stored = Run(shutil.copytree(ROOT / "tests/fixtures/format-1/served-user", tmp_path / "old"))
    assert stored.manifest["settings"]["suite"] == "pacific"
    assert "consistent" in querist("verify", "old").stdout
    querist("rescore", "old")
    assert "consistent" in querist("verify", "old").stdout
