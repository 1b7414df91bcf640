"""`querist train` on a tiny model, judged by `querist run` on tasks that it has not seen."""

import json
import subprocess
import threading
import time
from collections import Counter, defaultdict
from statistics import mean

import peft
import pytest
import toy_world
from conftest import FIXTURES, ROOT, Querist, read_lines
from model_server import steady
from models import load, probe, random_checkpoint, their_logits, with_random_adapter
from safetensors.torch import load_file
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

COMMON = """
model = "model"
suite = "custom"
user = "scripted"
judge = "lexical"
set = { policy.prompt = "prompt.txt", policy.max_tokens = 24 }
validation = { tasks = 40, every = 20 }
"""
RECIPES = {
    "recovery": """data = "details.jsonl"
        ask = "fixed"
        train = { steps = 70, learning_rate = 0.001, schedule = "linear" }""",
    "cigask": """data = "answer.jsonl"
        max-questions = 1
        train = { steps = 60, learning_rate = 0.001 }""",
    "funnel": """data = "profile.jsonl"
        train = { steps = 200, learning_rate = 0.004, schedule = "linear" }""",
}
SAMPLED = ["--set", "policy.temperature=1", "--repeats", 3]


def sets(**options):
    return [word for key, value in options.items() for word in ("--set", f"{key.replace('__', '.')}={value}")]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    querist = Querist(tmp_path_factory.mktemp("world"))
    querist.environment["OMP_NUM_THREADS"] = "1"
    toy_world.build(querist)
    for name, own in RECIPES.items():
        (querist.folder / f"{name}.toml").write_text(f'recipe = "{name}"\n{COMMON}{own}\n')
    return querist


def train(world, recipe, out, *flags):
    world("train", f"{recipe}.toml", "--out", out, *flags)
    return read_lines(world.folder / out / "log.jsonl")


def score(world, model, kind, *flags):
    return world.run(
        "custom",
        f"llm:{model}",
        "--data",
        f"{kind}-test.jsonl",
        # The toy world is so small that its test tasks repeat those of the training.
        *sets(policy__prompt="prompt.txt", policy__max_tokens=24, policy__on_trained="score"),
        *FIXTURES,
        *flags,
    )


def rollouts(world, out, step):
    return read_lines(world.folder / out / "rollouts" / f"step-{step}.jsonl")


def test_recovery_rises_by_reinforcement(world):
    train(world, "recovery", "recovery")
    before, after = (
        score(world, model, "details", "--ask", "fixed", *SAMPLED).value("recovery")
        for model in ("model", "recovery")
    )
    print(f"recovery: {before:.2f} to {after:.2f}")
    assert before < 0.7
    assert after > 0.8


def test_shuffled_rewards_are_each_groups_own_dealt_to_other_rollouts(world):
    train(world, "recovery", "shuffled", *sets(train__steps=1, reinforce__shuffle_rewards="true"))
    groups = defaultdict(list)
    for episode in rollouts(world, "shuffled", 1):
        groups[episode["task"]].append(episode["scores"])
    for group in groups.values():
        rewards = [one["training_reward"] for one in group]
        assert sorted(rewards) == sorted(one["recovery"] for one in group)
        assert [one["advantage"] for one in group] == pytest.approx([one - mean(rewards) for one in rewards])
    assert sum(one["training_reward"] != one["recovery"] for group in groups.values() for one in group) > 10


def test_show_reads_the_rollouts_and_no_table_takes_them_for_a_run(world):
    flags = sets(warm_start__steps=1, train__steps=4, reinforce__save_rollouts_every=2, validation__tasks=0)
    log = train(world, "cigask", "shown", *flags)
    for step, flags in ((3, ["--step", 3]), (5, [])):
        lines = world("show", "shown", *flags, "--worst", 999, "--json").stdout.splitlines()
        rewards = [json.loads(line)["scores"]["training_reward"] for line in lines]
        assert (len(rewards), mean(rewards)) == (64, pytest.approx(log[step - 1]["reward"]))
    best = world("show", "shown", "--where", "advantage > 0 and questions == 1").stdout
    assert "request  Name the" in best
    assert "advantage -" not in best
    assert "it has those of 2 steps, from 3 to 5" in world.refuses("show", "shown", "--step", 4)
    assert "holds no run" in world.refuses("leaderboard", "shown")
    train(world, "cigask", "unshown", *sets(train__steps=1, reinforce__save_rollouts_every=0))
    assert "holds no rollouts" in world.refuses("show", "unshown")


def test_a_balanced_step_has_as_many_clear_tasks_as_ambiguous_ones(world):
    tasks = [toy_world.task("answer", number) for number in [*range(0, 60, 2), 1, 3]]
    (world.folder / "skewed.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    flags = sets(train__steps=2, train__balance="true", reinforce__group=2, validation__tasks=0)
    train(world, "cigask", "balanced", "--data", "skewed.jsonl", *flags)
    steps = [rollouts(world, "balanced", step) for step in (1, 2)]
    assert [Counter(one["ambiguous"] for one in step) for step in steps] == [{True: 8, False: 8}] * 2
    assert len({one["task"] for step in steps for one in step if one["ambiguous"]}) == 8


def test_a_truncated_reply_is_sampled_again(world):
    # An answer fits in these tokens, and a question does not.
    flags = sets(train__steps=1, validation__tasks=0, policy__max_tokens=5)
    once, again = (
        train(world, "cigask", f"resampled-{count}", *flags, *sets(reinforce__resamples=count))[0]
        for count in (0, 20)
    )
    assert again["truncated_replies"] > 0
    assert again["policy_errors"] < once["policy_errors"] / 2


def test_a_teacher_takes_options_and_its_answers_can_be_cut_short(world):
    def lessons(out, **options):
        flags = sets(warm_start__teacher="baseline", warm_start__steps=1, train__steps=1, **options)
        return train(world, "recovery", out, *flags, *sets(validation__tasks=0))[0]

    plain, varied = lessons("plain-teacher"), lessons("varied-teacher", teacher__order="random")
    assert varied["loss"] != plain["loss"]
    whole, short = (
        train(
            world,
            "recovery",
            f"sentences-{count}",
            *sets(
                warm_start__steps=1, train__steps=1, validation__tasks=0, warm_start__answer_sentences=count
            ),
        )[0]["tokens"]
        for count in (0, 1)
    )
    assert short < whole


def test_the_bonus_teaches_when_to_ask(world):
    # It takes 10 to 70 steps to find what tells the tasks apart, as the processor rounds the pretraining.
    flags = sets(train__steps=150, train__learning_rate=0.003, train__schedule="linear")
    flags += [*sets(cigask__bonus=0.5), *sets(cigask__bonus=0)]
    trainings = json.loads(world("train", "cigask.toml", "--out", "sweep", "--json", *flags).stdout)[
        "trainings"
    ]
    models = ["model", *(training["checkpoint"] for training in trainings)]
    runs = [score(world, model, "answer", "--max-questions", 1, *SAMPLED) for model in models]
    untrained, paid, unpaid = ((run.value("ask_recall"), run.value("ask_fpr")) for run in runs)
    print(f"asking on ambiguous and on clear tasks: {untrained}, {paid} with the bonus, {unpaid} without")
    assert abs(untrained[0] - untrained[1]) < 0.2
    assert paid[0] > 0.9
    assert paid[1] < 0.1
    assert unpaid[1] > 0.4
    assert runs[1].value("f1") > runs[0].value("f1") + 0.2


def test_information_gain_is_positive_for_a_useful_reply_alone(world):
    episodes = world.run(
        "custom",
        toy_world.POLICY,
        "--data",
        "answer-test.jsonl",
        "--max-questions",
        1,
        "--repeats",
        4,
        "--reference",
        "llm:model",
        *FIXTURES,
    ).episodes
    useful, useless = (
        mean(
            one["scores"]["information_gain"]
            for one in episodes
            if one["ambiguous"] and [turn["question"] for turn in one["dialogue"]] == [question]
        )
        for question in (toy_world.USEFUL, toy_world.USELESS)
    )
    print(f"information gain: {useful:.2f} and {useless:.2f}")
    assert useful == pytest.approx(1.79, abs=0.3)  # One of six colours: ln 6.
    assert abs(useless) < 0.2


def test_the_trainers_own_reference_is_that_of_a_run_and_stays_frozen(world):
    def gains(out, *flags):
        return [
            line["gain_of_useful_replies"]
            for line in train(
                world,
                "cigask",
                out,
                *sets(train__steps=3, train__learning_rate=0.005, validation__tasks=0),
                *flags,
            )
        ]

    frozen, live = gains("frozen"), gains("live", *sets(cigask__reference="live"))
    assert frozen == pytest.approx(gains("outside", "--reference", "llm:model"), abs=1e-4)
    assert live[0] == frozen[0] > 1
    assert live[1:] != pytest.approx(frozen[1:], abs=1e-3)
    without = train(world, "cigask", "no-gain", *sets(train__steps=1, cigask__gain_weight=0))
    assert all("gain_of_useful_replies" not in line for line in without)


def test_funnel_asks_from_general_to_specific_and_rebuilds_the_profile(world):
    train(world, "funnel", "funnel", *sets(validation__every=200))
    before, after, silent = (
        score(world, *cell)
        for cell in [("model", "profile"), ("funnel", "profile"), ("funnel", "profile", "--ask", "none")]
    )
    print("recovery:", [run.value("recovery") for run in (before, after, silent)])
    assert after.value("recovery") > 0.7
    assert before.value("recovery") < 0.5
    assert silent.value("recovery") < 0.35
    assert [turn["question"] for turn in after.episodes[0]["dialogue"]] == [
        "What is your color?",
        "What is your thing?",
    ]

    tokens = list(range(3, 40))
    probe("logits", model=world.folder / "funnel", tokens=tokens, out=world.folder / "logits")
    theirs = their_logits(peft.AutoPeftModelForCausalLM.from_pretrained(world.folder / "funnel"), tokens)
    assert (load_file(world.folder / "logits")["logits"] - theirs).abs().max() < 1e-3
    assert (their_logits(load(world.folder / "model"), tokens) - theirs).abs().max() > 1


def test_a_random_order_teaches_either_question_first(world):
    def first_questions(out, **options):
        train(world, "funnel", out, *sets(train__steps=40, validation__tasks=0, **options))
        episodes = score(world, out, "profile", "--ask=fixed", *sets(policy__temperature=1)).episodes
        return Counter(episode["dialogue"][0]["question"] for episode in episodes if episode["dialogue"])

    assert first_questions("ordered")["What is your thing?"] < 10
    drawn = first_questions("unordered", funnel__order="random")
    assert min(drawn["What is your color?"], drawn["What is your thing?"]) > 25


def test_a_training_without_question_history_is_another_and_is_remembered(world):
    losses = [
        train(world, "funnel", history, *sets(train__steps=1, validation__tasks=0, policy__history=history))[
            0
        ]["loss"]
        for history in ("questions", "replies")
    ]
    assert losses[0] != losses[1]
    assert (
        score(world, "replies", "profile", "--limit", 1).manifest["settings"]["set"]["policy.history"]
        == "replies"
    )
    flags = ["--suite=custom", "--data=profile-test.jsonl", "--limit=1", "--policy=llm:replies", "--dry-run"]
    assert (
        "trained with --set policy.history=replies"
        in world("run", *flags, *sets(policy__history="questions")).stderr
    )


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


def test_validation_draws_the_samples_that_a_run_draws(world):
    hot = sets(policy__temperature=1.5)
    logged = train(world, "recovery", "hot", *hot, *sets(train__steps=1))[-1]
    held = json.loads((world.folder / "hot" / "querist_training.json").read_text())["validated_on"]["custom"]
    (world.folder / "hot.txt").write_text("\n".join(held))
    flags = sets(policy__prompt="prompt.txt", policy__max_tokens=24, policy__on_trained="score")
    run = world.run(
        "custom", "llm:hot", "--data=details.jsonl", "--ask=fixed", "--tasks=hot.txt", *flags, *hot, *FIXTURES
    )
    assert 0 < logged["recovery"] < 1
    for metric in ("recovery", "elicited", "words"):
        assert run.value(metric) == pytest.approx(logged[metric])


def test_validation_scores_as_a_run_does_and_chooses_the_checkpoint(world):
    log = train(world, "funnel", "chosen", *sets(train__steps=30, validation__every=3))
    curve = {
        line["step"]: line["recovery"] for line in log if line["phase"] == "validation" and line["step"] > 0
    }
    record = json.loads((world.folder / "chosen" / "querist_training.json").read_text())
    assert len(set(curve.values())) > 1
    assert record["step"] == max(curve, key=lambda step: (curve[step], step))

    held, seen = record["validated_on"]["custom"], record["trained_on"]["custom"]
    assert (len(held), len(seen), set(held) & set(seen)) == (40, 360, set())
    (world.folder / "held.txt").write_text("\n".join(held))
    flags = [
        "--data",
        "profile.jsonl",
        *sets(policy__prompt="prompt.txt", policy__max_tokens=24),
    ]
    # The toy world is so small that the validation's tasks repeat those of the training.
    assert world.run(
        "custom", "llm:chosen", *flags, "--tasks", "held.txt", *sets(policy__on_trained="score")
    ).value("recovery") == pytest.approx(curve[record["step"]])

    train(
        world,
        "funnel",
        "further",
        "--model",
        "chosen",
        "--data",
        "profile-test.jsonl",
        *sets(train__steps=1),
    )
    for model in ("chosen", "chosen/step-3", "further"):
        assert "trained on the clusters of 400 of these 400" in world.refuses(
            "run", "--suite", "custom", "--policy", f"llm:{model}", "--out", "seen", *flags
        )
    assert (
        "trained on the clusters of"
        in world(
            "train",
            "funnel.toml",
            "--out",
            "wider",
            "--model",
            "chosen",
            *sets(train__steps=1, validation__tasks=90),
        ).stderr
    )
    assert (
        json.loads((world.folder / "wider" / "querist_training.json").read_text())["validated_on"]["custom"]
        == held
    )
    forced = world.run("custom", "llm:chosen", *flags, "--limit", 9, *sets(policy__on_trained="score"))
    assert forced.manifest["policy"]["privileged"]
    world("verify", forced.folder)


def test_equal_rewards_change_nothing_and_are_reported(world):
    flags = sets(
        train__steps=2, reinforce__reward="questions", reinforce__temperature=0.05, reinforce__kl=0.1
    )
    notices = world("train", "recovery.toml", "--out", "flat", *flags).stderr
    assert "2 of 2 reinforcement steps learnt nothing" in notices
    assert notices.count("100% of the groups in steps 1 to 2 were flat") == 1
    assert [
        line["flat_groups"] for line in read_lines(world.folder / "flat" / "log.jsonl") if "reward" in line
    ] == [1, 1]
    assert not any(
        value.any()
        for name, value in load_file(world.folder / "flat" / "adapter_model.safetensors").items()
        if "lora_B" in name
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


def test_a_validation_without_its_metric_does_not_stop_the_training(world):
    flags = ["--ask", "none", *sets(train__steps=1, validation__metric="f1_after_ask")]
    assert "the last step is chosen" in world("train", "cigask.toml", "--out", "mute", *flags).stderr


def test_an_adapter_that_is_trained_further_keeps_its_own_template(world):
    start = world.folder / "templated"
    with_random_adapter(load(world.folder / "model"), start)
    template = "{% for message in messages %}own {{ message.content }}<|im_end|>{% endfor %}"
    (start / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    train(world, "funnel", "retemplated", "--model", start, *sets(train__steps=1, validation__tasks=0))
    for folder in ("retemplated", "retemplated/step-1"):
        chat = {"messages": [{"role": "user", "content": "words"}]}
        assert probe("render", model=world.folder / folder, chats=[chat])[0]["text"] == "own words<|im_end|>"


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


def test_a_named_file_is_trained_on_by_its_training_split(world, data):
    flags = ["--suite", "movielens", "--data", next(data.glob("movielens/**/ratings.csv"))]
    train(
        world, "funnel", "named", *flags, *sets(train__steps=1, train__tasks_per_step=1, validation__tasks=0)
    )
    assert world.run(
        "movielens",
        "llm:named",
        *flags[2:],
        "--ask",
        "none",
        *sets(policy__prompt="prompt.txt", policy__max_tokens=1),
    ).episodes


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
        ("recovery", sets(reinforce__group=1), "at least 2"),
        ("recovery", sets(reinforce__reward="bleu"), 'has no "bleu"'),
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


@pytest.mark.parametrize("recipe", sorted((ROOT / "recipes").glob("*.toml")), ids=lambda path: path.stem)
def test_a_shipped_recipe_takes_a_step_on_the_real_data(recipe, querist, data, tmp_path):
    querist.environment |= {"QUERIST_DATA": str(data), "OMP_NUM_THREADS": "1"}
    text = recipe.read_text()
    flags = sets(train__steps=1, train__tasks_per_step=1, validation__tasks=1, policy__max_tokens=2)
    flags += sets(warm_start__steps=1, warm_start__tasks_per_step=1) if "[warm_start]" in text else []
    flags += sets(reinforce__group=2) if "[reinforce]" in text else []
    # PACIFIC's training file is not among the data.
    flags += ["--split", "validation", *sets(suite__share="train")] if "pacific" in text else []
    querist(
        "train",
        recipe,
        "--model",
        random_checkpoint(tmp_path / "model", max_position_embeddings=9999),
        "--out",
        "out",
        *flags,
    )
    assert read_lines(tmp_path / "out" / "log.jsonl")[-1]["phase"] == "validation"
