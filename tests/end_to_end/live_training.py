"""The TRL and transformers examples on a real model. `make test-live` runs it; `make test` does not."""

import json
import os
import shlex
import subprocess
import sys

from conftest import ROOT
from models import hub_variables, smol
from safetensors.torch import load_file

from querist import Outcome, Rewards

EXAMPLES = ROOT / "policies" / "examples"


def test_trl_trains_an_adapter_that_querist_then_scores(querist, tmp_path):
    smol()
    querist.environment |= hub_variables() | {
        "PYTHONPATH": str(ROOT / "build/python"),
        "HOME": os.environ["HOME"],
    }
    del querist.environment["XDG_CACHE_HOME"]
    flags = "--split sample --set suite.share=train --reward f1 --steps 2 --tasks-per-step 1 --group 4"
    flags += " --max-tokens 64 --learning-rate 1e-3 --out adapter"
    command = [sys.executable, EXAMPLES / "trl_grpo.py", *flags.split()]
    subprocess.run(command, cwd=tmp_path, env=querist.environment, check=True)

    log = json.loads((tmp_path / "adapter/trainer_state.json").read_text())["log_history"]
    assert (log[0]["grad_norm"] > 0, log[1]["step"]) == (True, 2)
    weights = load_file(tmp_path / "adapter/adapter_model.safetensors")
    assert all(weight.abs().max() > 0 for name, weight in weights.items() if "lora_B" in name)

    short = ["--split", "sample", "--max-questions", 1]
    seen = ["run", "--suite", "ambignq", "--policy", "llm:adapter", *short, "--out", "seen"]
    assert "was trained on the clusters" in querist.refuses(*seen)
    held_out = [*short, "--set", "suite.share=test", "--limit", 4]
    ours = querist.run("ambignq", "llm:adapter", *held_out, "--set", "policy.max_tokens=96")
    assert any(episode["answer"] for episode in ours.episodes)
    plugin = shlex.join(
        [sys.executable, str(EXAMPLES / "transformers_policy.py"), "adapter", "--max-tokens=96"]
    )
    assert querist.run("ambignq", f"exec:{plugin}", *held_out).episodes == ours.episodes


def test_a_gain_moves_questions_against_each_other_and_never_the_answers(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    from trl_grpo import Reply, rows_of

    def episode(status, turns, score, gains):
        rewards = Rewards(score, gains, None if score is None else 0)
        return [Reply([1], [2, 3], "")] * turns, Outcome(
            status, {"em": score}, rewards, "t", 0, "t", [], "", None
        )

    group = [episode("ok", 2, 1, [3.0]), episode("ok", 2, 1, [1.0]), episode("ok", 1, 0, [])]
    rows = rows_of([*group, episode("missing", 1, None, None)], 2, "em")
    assert [row["gain"] for row in rows] == [1, 0, -1, 0, 0, 0, None, None]
    assert [row["score"] for row in rows] == [1, 1, 1, 1, 0, 0, None, None]
    assert [sum(row["env_mask"]) for row in rows] == [2, 2, 2, 2, 2, 0, 0, 0]
