"""A training that is killed, cut off, or refused, and what the same command then does."""

import json
import subprocess
import threading
import time

import pytest
from conftest import ROOT, read_lines
from model_server import steady
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy_training import rollouts, sets, train


def test_a_killed_training_resumes_to_the_same_bytes(world):
    flags = sets(
        warm_start__steps=6,
        train__steps=14,
        train__save_every=3,
        validation__every=4,
        reinforce__kl=0.1,
        reinforce__passes=2,
        reinforce__clip=0.2,
    )
    unbroken = train(world, "cigask", "unbroken", *flags)
    log = world.folder / "killed" / "log.jsonl"
    for lines in (3, 10, 17):
        process = world.start("train", "cigask.toml", "--out", "killed", *flags, stdout=subprocess.DEVNULL)
        while process.poll() is None and not (log.exists() and log.read_bytes().count(b"\n") >= lines):
            time.sleep(0.002)
        process.kill()
        assert process.wait() == -9
        with log.open("a") as torn:
            torn.write('{"format":1,"st')
    assert "has not ended" in world.refuses(
        "run", "--suite", "custom", "--split", "sample", "--policy", "llm:killed", "--out", "early"
    )
    assert 'train.seed was "0", and is now "1"' in world.refuses(
        "train", "cigask.toml", "--out", "killed", *flags, *sets(train__seed=1)
    )

    resumed = train(world, "cigask", "killed", *flags)
    assert [line | {"seconds": 0} for line in resumed] == [line | {"seconds": 0} for line in unbroken]
    for file in ("adapter_model.safetensors", "step-20/adapter_model.safetensors", "querist_training.json"):
        assert (world.folder / "killed" / file).read_bytes() == (
            world.folder / "unbroken" / file
        ).read_bytes()
    assert train(world, "cigask", "killed", *flags) == resumed

    assert rollouts(world, "killed", 13) == rollouts(world, "unbroken", 13)
    events = EventAccumulator(str(world.folder / "killed" / "tensorboard")).Reload()
    for phase, name in (("supervised", "loss"), ("reinforcement", "reward"), ("validation", "score")):
        logged = [(line["step"], pytest.approx(line[name])) for line in resumed if line["phase"] == phase]
        assert [(event.step, event.value) for event in events.Scalars(f"{phase}/{name}")] == logged

    world("report", "killed", "--svg", "plots")
    assert (world.folder / "plots" / "training-reinforcement-reward.svg").read_text().count(
        "<title>step "
    ) == 14
    assert "Supervised loss" in (world.folder / "report.html").read_text()


def test_a_setting_that_an_older_training_lacks_counts_as_its_default(world):
    flags = sets(train__steps=1, validation__tasks=0)
    train(world, "cigask", "older", *flags)
    path = world.folder / "older" / "recipe.json"
    record = json.loads(path.read_text())
    del record["settings"]["--set train.balance"]
    path.write_text(json.dumps(record))
    train(world, "cigask", "older", *flags)
    for change in (sets(train__balance="true"), sets(teacher__order="random")):
        assert "holds another training" in world.refuses(
            "train", "cigask.toml", "--out=older", *flags, *change
        )


def test_an_outage_of_the_user_stops_the_training_and_is_no_reward_of_zero(world, model):
    model.respond = lambda _: (503, {}, {})
    flags = ["--user", model.spec, *sets(user__retries=0, validation__tasks=0)]
    assert "can be resumed" in world("train", "recovery.toml", "--out", "outage", *flags, status=4).stderr
    assert read_lines(world.folder / "outage" / "log.jsonl") == []


def test_a_served_user_is_spared_by_the_limits(world, model):
    places, crowded = threading.Semaphore(2), []

    def respond(request):
        if places.acquire(blocking=False):
            time.sleep(0.01)
            places.release()
        else:
            crowded.append(request)
        return steady(request)

    model.respond = respond
    flags = [
        "--user",
        model.spec,
        "--concurrency",
        2,
        *sets(train__steps=3, validation__tasks=0, user__input_price=10_000, user__output_price=0),
    ]
    assert (
        "--max-cost is 3"
        in world("train", "recovery.toml", "--out", "dear", *flags, "--max-cost", 3, status=4).stderr
    )
    assert len(model.requests) in (3, 4)  # Each costs 1.
    assert len(train(world, "recovery", "dear", *flags)) == 3
    assert not crowded


def test_a_training_that_called_the_first_movielens_by_the_plain_name_resumes(world):
    flags = [
        "--data",
        ROOT / "suites/movielens/sample",
        *sets(train__steps=1, train__tasks_per_step=1, validation__tasks=0),
    ]
    train(world, "funnel", "plain", "--suite=movielens@1", *flags)
    (record,) = (path for path in (world.folder / "plain").glob("*recipe*.json"))
    record.write_text(record.read_text().replace('"movielens@1"', '"movielens"'))
    train(world, "funnel", "plain", "--suite=movielens@1", *flags)
    assert "holds another training" in world.refuses(
        "train", "funnel.toml", "--out=plain", "--suite=movielens", *flags
    )


@pytest.mark.parametrize(
    ("recipe", "flags", "message"),
    [
        ("funnel", sets(cigask__bonus=1), "cigask.bonus does not apply to the funnel recipe"),
        ("funnel", ["--data", "answer.jsonl"], "needs profiles"),
        ("recovery", sets(train__step=1), "train.steps"),
        ("recovery", sets(train__balance="true"), "needs ambiguous and clear tasks"),
        ("recovery", sets(train__adam_beta2=1), "must be below 1"),
        ("recovery", sets(warm_start__steps=1, teacher__order="random"), "the warm start's teacher"),
        ("recovery", sets(policy__precision="fp8"), "policy.precision is bf16 or unset"),
        ("recovery", sets(reinforce__importance_cap=0.5), "must be at least 1, or 0"),
        ("recovery", sets(reinforce__group=1), "at least 2"),
        ("recovery", sets(reinforce__reward="bleu", warm_start__steps=2), 'has no "bleu"'),
        ("recovery", sets(validation__metric="best"), "validation.metric"),
        ("recovery", sets(validation__tasks=400), "leaves none to train on"),
        ("recovery", sets(lora__targets="qproj"), "q_proj"),
        ("recovery", ["--model", "m@http://127.0.0.1:1/v1"], "is served"),
    ],
)
def test_a_bad_recipe_is_refused_and_the_mended_one_can_start(world, recipe, flags, message, tmp_path):
    assert message in world.refuses("train", f"{recipe}.toml", "--out", tmp_path / "out", *flags)
    train(world, recipe, tmp_path / "out", *sets(train__steps=1, validation__tasks=2))


def test_a_folder_of_other_files_is_left_alone(world):
    assert "is not empty" in world.refuses("train", "funnel.toml", "--out", "model")
