"""`querist synth`, with a mock for the writer."""

import json
import re

import pytest
from conftest import read_lines, write_lines
from model_server import completion

THINGS = "apple bench candle drum eagle fence guitar hammer island jacket".split()
DESCRIPTION = " ".join(f"A large wooden {thing} stands in the old garden." for thing in THINGS)


def write(request):
    prompt = request["messages"][-1]["content"]
    wanted = request["response_format"]["json_schema"]["schema"]["required"][0]
    if wanted == "details":
        detail = {"category": "entity", "importance": 0.5}
        return {wanted: [detail | {"text": f"A {thing}.", "check": f"A {thing}?"} for thing in THINGS]}
    if wanted == "request":
        return {wanted: " ".join(re.findall(r'^"(.*)"$', prompt.split("An earlier try")[0], re.MULTILINE))}
    if wanted == "delivered":
        return {wanted: False}
    profile = json.loads(prompt[prompt.index("{") : prompt.index("}") + 1])
    if wanted == "tags":
        return {wanted: list(reversed(profile))}
    return {wanted: [{"tags": [k], "question": f"{k}?", "answer": f"{v}."} for k, v in profile.items()]}


def writing(change=lambda reply, request: reply):
    return lambda request: completion(json.dumps(change(write(request), request)))


@pytest.fixture
def synth(querist, model, tmp_path):
    sources = [{"example_id": f"s{n}", "description": f"{DESCRIPTION} {n}."} for n in range(6)]
    raw = write_lines(
        tmp_path / "raw.jsonl", [*sources, {"example_id": "short", "description": DESCRIPTION[:200]}]
    )
    model.respond = writing()

    def call(*flags, suite="docci", status=0):
        data = ["--data", raw, "--split", "all"] if suite == "docci" else ["--split", "sample"]
        command = ["synth", "--suite", suite, *data, "--model", model.spec, "--out", "made", "--json"]
        result = querist(*command, *flags, status=status)
        return json.loads(result.stdout) if result.stdout else result.stderr

    return call


def test_written_instances_hide_what_they_say_and_run(querist, synth, tmp_path):
    report = synth()
    assert (report["sources"], report["written"]) == (7, 6)
    assert report["dropped"] == {"the description has under 400 characters": ["short"]}
    path = tmp_path / "made" / report["file"]
    for instance in read_lines(path):
        for detail in instance["details"]:
            assert (detail["text"] in instance["eroded_prompt"]) != (detail["id"] in instance["redacted_ids"])
    run = querist.run("docci", "oracle", "--data", path)
    assert (run.manifest["protocol"], run.value("recovery")) == ("docci-synth@1", 1)
    assert "other settings" in synth("--set", "suite.seed=7", status=2)


@pytest.mark.parametrize("fault", [{"request": " ".join(f"A {t}." for t in THINGS)}, {"delivered": True}])
def test_a_request_that_either_judge_finds_leaky_is_rejected(synth, model, fault):
    model.respond = writing(lambda reply, _: fault if reply.keys() == fault.keys() else reply)
    report = synth(status=1)
    assert (report["written"], len(report["dropped"]["the request states a hidden detail"])) == (0, 6)


def test_a_second_try_is_told_what_leaked(synth, model):
    def leak_at_first(reply, request):
        warned = "An earlier try" in request["messages"][-1]["content"]
        return (
            {"request": " ".join(f"A {t}." for t in THINGS)} if "request" in reply and not warned else reply
        )

    model.respond = writing(leak_at_first)
    assert synth()["written"] == 6


@pytest.mark.parametrize(
    ("details", "reason"),
    [
        ([], "too few details"),
        ([{"text": 1}], "the reply breaks its schema"),
        ("x", "the reply breaks its schema"),
    ],
)
def test_a_bad_decomposition_is_dropped_with_its_reason(synth, model, details, reason):
    model.respond = writing(lambda *_: {"details": details})
    assert len(synth(status=1)["dropped"][reason]) == 6


def test_an_outage_drops_nothing_and_resuming_repeats_no_call(synth, model, tmp_path):
    model.respond = lambda request: writing()(request) if len(model.requests) <= 9 else (503, "down", {})
    synth("--concurrency", 1, "--set", "writer.retries=0", status=4)
    assert not list((tmp_path / "made").glob("*.jsonl"))
    answered, model.requests, model.respond = model.requests[:9], [], writing()
    assert "--resume" in synth(status=2)
    assert synth("--resume")["written"] == 6
    assert not any(request in answered for request in model.requests)


def test_the_forward_process_orders_a_profile_and_its_questions(querist, synth, tmp_path):
    path = tmp_path / "made" / synth(suite="movielens")["file"]
    for task in read_lines(path):
        keys = [entry["key"] for entry in task["profile"]]
        assert keys[-1] == "Favorite genre"
        assert [pair["tags"] for pair in task["meta"]["funnel"]] == [[key] for key in keys]
    assert querist.run("custom", "oracle", "--data", path).value("recovery") == 1


@pytest.mark.parametrize(
    ("key", "spoil", "reason"),
    [
        ("tags", lambda tags: [tags[0], *tags[:-1]], "the ranking does not name each tag once"),
        (
            "pairs",
            lambda pairs: [p | {"question": p["answer"]} for p in pairs],
            "a question states its answer",
        ),
        ("pairs", lambda pairs: pairs[::-1], "the questions do not follow the ranking"),
        ("pairs", lambda pairs: pairs[:-1], "the questions do not follow the ranking"),
        ("pairs", lambda pairs: [p | {"answer": "?"} for p in pairs], "an answer does not state its entry"),
    ],
)
def test_a_broken_funnel_is_dropped(synth, model, key, spoil, reason):
    model.respond = writing(lambda reply, _: {key: spoil(reply[key])} if key in reply else reply)
    assert list(synth(suite="movielens", status=1)["dropped"]) == [reason]
