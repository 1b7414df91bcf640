"""`querist train` on a tiny model, judged by `querist run` on tasks that it has not seen."""

import json
from collections import Counter, defaultdict
from statistics import mean

import peft
import pytest
import toy_world
from conftest import FIXTURES, ROOT, read_lines
from models import load, probe, random_checkpoint, their_logits, with_random_adapter
from safetensors.torch import load_file
from toy_training import SAMPLED, rollouts, score, sets, train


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
