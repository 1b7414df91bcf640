"""Recipes for the toy world, and the commands that train and score in it."""

import contextlib
import json
from pathlib import Path

import toy_world
from conftest import FIXTURES, Querist, read_lines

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


def make_world(folder):
    querist = Querist(folder)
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


def trainers_in(folder):
    """The ids of the training processes that work in the folder, by rank."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "cmdline").read_text().split("\0")
            if words[0].endswith("querist-neural") and (process / "cwd").resolve() == folder.resolve():
                found[json.loads(words[2])["place"]["rank"]] = int(process.name)
    return found
