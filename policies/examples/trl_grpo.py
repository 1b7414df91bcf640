"""Multi-turn GRPO with TRL, on Querist's users and rewards.

python3 trl_grpo.py --suite ambignq --out trained/trl
build/bin/querist run --suite ambignq --max-questions 1 --policy llm:trained/trl --out runs/trl

Each turn is a prompt of its own, the very one that `querist run` sends, so each is a row for TRL. TRL wants
groups of one size: every episode fills as many rows as it could have turns, and the spare ones carry its
reward but no loss. A group's mean is then the mean of its episodes.
"""

import argparse
import statistics
from collections.abc import Callable
from typing import Any

import torch
from datasets import Dataset
from peft import LoraConfig
from transformers_policy import Reply, generate
from trl import GRPOConfig, GRPOTrainer

from querist import BatchEnv, Outcome, Turn


def play(
    env: BatchEnv, tasks: list[int], repeat: int, speak: Callable[[list[Turn]], list[Reply]]
) -> list[tuple[list[Reply], Outcome]]:
    """Episodes of one task and repeat meet the same intent and patience, in any process."""
    views = env.reset(tasks, repeat=repeat)
    said: dict[int, list[Reply]] = {episode: [] for episode in views}
    outcomes: dict[int, Outcome] = {}
    while views:
        for episode, reply in zip(views, speak(list(views.values())), strict=True):
            said[episode].append(reply)
        results = env.step({episode: said[episode][-1].move for episode in views})
        views = {episode: view for episode, view in results.items() if isinstance(view, Turn)}
        outcomes |= {episode: end for episode, end in results.items() if isinstance(end, Outcome)}
    return [(replies, outcomes[episode]) for episode, replies in said.items()]


def gains_of(outcome: Outcome) -> list[float]:
    """A failed episode's gains are not measured."""
    return (outcome.rewards.information_gain or []) if outcome.status == "ok" else []


def rows_of(group: list[tuple[list[Reply], Outcome]], turns: int, metric: str) -> list[dict[str, Any]]:
    """After an outage every reward is None, and TRL leaves the rows out of their group."""
    # A question is weighed against the group's other questions. Left as it is, its gain would raise the mean
    # that the answers are weighed against.
    usual_gain = statistics.fmean([gain for _, outcome in group for gain in gains_of(outcome)] or [0])
    rows = []
    for replies, outcome in group:
        missing = outcome.status == "missing"
        gains = [gain - usual_gain for gain in gains_of(outcome)] + [0.0] * turns
        for turn, reply in enumerate(replies + [replies[-1]] * (turns - len(replies))):
            rows.append(
                {
                    "prompt_ids": reply.prompt_ids,
                    "completion_ids": reply.ids,
                    "env_mask": [int(turn < len(replies) and not missing)] * len(reply.ids),
                    "score": None if missing else outcome.scores[metric],
                    "bonus": outcome.rewards.ambiguity_bonus,
                    "gain": None if missing else gains[turn],
                }
            )
    return rows


def reward_from(column: str) -> Callable[..., list[float | None]]:
    def reward(**columns: list[float | None]) -> list[float | None]:
        return columns[column]

    reward.__name__ = column
    return reward


def train(env: BatchEnv, arguments: argparse.Namespace) -> None:
    turns = arguments.max_questions + 1

    def rollout(prompts: list[str], trainer: Any) -> dict[str, Any]:
        model = trainer.accelerator.unwrap_model(trainer.model).eval()

        def speak(views: list[Turn]) -> list[Reply]:
            return generate(model, trainer.processing_class, views, arguments.max_tokens, trainer.temperature)

        # TRL repeats each prompt for its whole group. Repeat 0 is left to evaluations.
        played = play(env, [int(task) for task in prompts[::turns]], trainer.state.global_step + 1, speak)
        model.train()
        if all(outcome.status == "missing" for _, outcome in played):
            raise RuntimeError(f"every episode of a step is missing: {played[0][1].reason}")
        groups = [played[first : first + arguments.group] for first in range(0, len(played), arguments.group)]
        table = [row for group in groups for row in rows_of(group, turns, arguments.reward or env.headline)]
        return {name: [row[name] for row in table] for name in table[0]} | {"logprobs": None}

    on_gpu = torch.cuda.is_available()
    settings = GRPOConfig(
        output_dir=arguments.out,
        max_steps=arguments.steps,
        learning_rate=arguments.learning_rate,
        num_generations=arguments.group * turns,
        per_device_train_batch_size=arguments.group * turns,
        gradient_accumulation_steps=arguments.tasks_per_step,
        reward_weights=[1.0, arguments.bonus, arguments.gain_weight],
        model_init_kwargs={"dtype": torch.bfloat16 if on_gpu else torch.float32},
        bf16=on_gpu,
        use_cpu=not on_gpu,
        gradient_checkpointing=on_gpu,
        logging_steps=1,
        save_strategy="no",
        report_to="none",
    )
    trainer = GRPOTrainer(
        model=arguments.model,
        args=settings,
        train_dataset=Dataset.from_dict({"prompt": [str(task) for task in range(env.tasks)]}),
        rollout_func=rollout,
        reward_funcs=[reward_from(column) for column in ("score", "bonus", "gain")],
        peft_config=LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", task_type="CAUSAL_LM"),
    )
    trainer.train()
    trainer.save_model()
    trainer.save_state()
    if trainer.is_world_process_zero():
        env.record_training(arguments.out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", required=True)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--suite", default="ambignq")
    parser.add_argument("--split", default="train")
    for flag in ("--data", "--user", "--judge", "--patience", "--reference"):
        parser.add_argument(flag, help="As in `querist run`")
    parser.add_argument("--program", help="A querist built by `make`, for a checkpoint in one of those roles")
    parser.add_argument("--set", action="append", default=[], metavar="PART.OPTION=VALUE")
    parser.add_argument("--max-questions", type=int, default=1)
    parser.add_argument("--reward", help="A score of every episode, such as f1 (default: the headline)")
    parser.add_argument("--bonus", type=float, default=0.5, help="The ambiguity bonus's size")
    parser.add_argument("--gain-weight", type=float, default=1.0, help="Needs --reference")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--tasks-per-step", type=int, default=4)
    parser.add_argument("--group", type=int, default=8)
    parser.add_argument("--max-tokens", type=int, default=48)
    parser.add_argument("--learning-rate", type=float, default=1e-4)
    arguments = parser.parse_args()
    flags = ("split", "data", "user", "judge", "patience", "reference", "max_questions", "program")
    with BatchEnv(
        arguments.suite,
        messages=True,
        options=dict(option.split("=", 1) for option in arguments.set),
        **{flag: getattr(arguments, flag) for flag in flags},
    ) as env:
        train(env, arguments)


if __name__ == "__main__":
    main()
