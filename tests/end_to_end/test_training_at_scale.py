"""Several processes, episodes that overlap, the sampler's mismatch, and the estimate of memory."""

import itertools
import json
import os
import signal
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import ROOT, read_lines, wait_until
from model_server import completion, role_of, steady
from models import load, random_checkpoint
from toy_training import rollouts, sets, train, trainers_in

# The packs are small, so that every process gets some.
SHORT = sets(warm_start__steps=3, train__steps=9, train__pack_tokens=200, validation__every=4)
SHORT += sets(reinforce__kl=0.1, reinforce__passes=2, reinforce__clip=0.2, train__learning_rate=0.005)


def assert_same_steps(log, wanted):
    assert len(log) == len(wanted)
    for line, other in zip(log, wanted, strict=True):
        assert line | {"seconds": 0} == pytest.approx(other | {"seconds": 0}, abs=1e-5)


@pytest.fixture(scope="module")
def alone(world):
    return train(world, "cigask", "alone", *SHORT)


@pytest.mark.parametrize("processes", [2, 3])
def test_several_processes_take_the_same_steps_as_one(world, alone, processes):
    out = f"shared-{processes}"
    done = world("train", "cigask.toml", "--out", out, "--processes", processes, "--json", *SHORT)
    assert len(json.loads(done.stdout)["trainings"]) == 1
    assert_same_steps(read_lines(world.folder / out / "log.jsonl"), alone)
    assert len({line["loss"] for line in alone if "loss" in line}) == 12
    assert [one["dialogue"] for one in rollouts(world, out, 12)] == [
        one["dialogue"] for one in rollouts(world, "alone", 12)
    ]
    assert sorted(os.listdir(world.folder / out)) == sorted(os.listdir(world.folder / "alone"))


def test_a_process_without_a_task_or_a_pack_keeps_up(world):
    flags = sets(train__steps=2, train__tasks_per_step=1, validation__tasks=1)
    assert_same_steps(
        train(world, "funnel", "idle", "--processes=3", *flags), train(world, "funnel", "busy", *flags)
    )


def test_a_lost_process_ends_the_job_and_any_number_resume_it(world, alone):
    log = world.folder / "lost" / "log.jsonl"
    for lines, victim in ((3, 1), (6, 0), (9, None)):
        job = world.start(
            "train", "cigask.toml", "--out=lost", "--processes=2", *SHORT, stderr=subprocess.PIPE
        )
        assert wait_until(lambda lines=lines: log.exists() and log.read_text().count("\n") >= lines)
        os.kill(job.pid if victim is None else trainers_in(world.folder)[victim], signal.SIGKILL)
        error = job.communicate()[1]
        assert wait_until(lambda: not trainers_in(world.folder))
        if victim is not None:
            assert job.returncode == 4
            (line,) = error.splitlines()
            assert f"can be resumed: process {victim + 1} of 2 was ended by signal 9" in line
    assert len(read_lines(log)) < len(alone)
    for name in (".meeting-1", "state.safetensors.0.part"):
        (world.folder / "lost" / name).touch()
    assert_same_steps(train(world, "cigask", "lost", "--processes=3", *SHORT), alone)
    assert sorted(os.listdir(world.folder / "lost")) == sorted(os.listdir(world.folder / "alone"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (sets(lora__targets="qproj"), "LoRA target"),
        (["--out=model"], "is not empty"),
        (sets(policy__device="cuda:0"), "CUDA_VISIBLE_DEVICES"),
    ],
)
def test_an_error_of_several_processes_is_said_once(world, flags, message, tmp_path):
    out = [] if "--out=model" in flags else ["--out", tmp_path]
    (line,) = world.refuses("train", "funnel.toml", "--processes=2", *out, *flags).splitlines()
    assert message in line
    assert not list(world.folder.glob("model/.meeting*"))


def test_the_processes_keep_to_one_limit_on_cost_over_all_attempts(world, model):
    flags = ["train", "recovery.toml", "--out=costly", "--user", model.spec]
    flags += sets(validation__tasks=0, user__input_price=10_000, user__output_price=0)
    # Each call costs 1, and each process may have one in flight when it runs out.
    for processes, limit in ((2, 4), (1, 4), (3, 4), (1, 8)):
        at_once = ["--processes", processes, "--concurrency", processes]
        assert f"--max-cost is {limit}" in world(*flags, *at_once, "--max-cost", limit, status=4).stderr
        assert len(model.requests) == limit


def test_a_slow_call_is_stored_though_another_process_has_run_out_of_money(world, model):
    first = threading.Lock()

    def respond(request):
        time.sleep(4 if first.acquire(blocking=False) else 0)
        return steady(request)

    model.respond = respond
    flags = ["train", "recovery.toml", "--out=slow", "--user", model.spec, "--processes=2", "--concurrency=2"]
    flags += ["--max-cost=4", *sets(validation__tasks=0, user__input_price=10_000, user__output_price=0)]
    for _ in range(2):
        world(*flags, status=4)
        assert len(model.requests) == 4


def test_a_groups_equal_questions_get_one_reply_from_a_user_whose_replies_vary(world, model):
    model.respond = lambda _: completion(f"It is {next(numbers)}.")
    numbers = itertools.count()
    flags = sets(train__steps=1, train__tasks_per_step=2, reinforce__group=12, validation__tasks=0)
    train(world, "recovery", "varied", "--user", model.spec, "--processes=3", *flags)
    exchanges = {
        (one["task"], *one["dialogue"][0].values()) for one in rollouts(world, "varied", 1) if one["dialogue"]
    }
    assert len(exchanges) == len({exchange[:2] for exchange in exchanges}) < 12


def test_other_episodes_end_while_one_waits_for_its_user(world, model):
    first, judged = threading.Lock(), threading.Event()
    overlapped = []

    def respond(request):
        if role_of(request) == "judge":
            judged.set()
        elif first.acquire(blocking=False):
            overlapped.append(judged.wait(20))
        return steady(request)

    model.respond = respond
    flags = ["--user", model.spec, "--judge", model.spec, *sets(train__steps=1, validation__tasks=0)]
    # In lockstep no episode could answer, and so reach its judge, before that user had replied.
    (free,) = train(world, "recovery", "overlap", *flags)
    assert overlapped == [True]
    assert_same_steps(train(world, "recovery", "paced", *flags, *sets(train__pace="fixed")), [free])


def test_the_sampler_goes_on_during_a_judges_call_even_at_a_fixed_pace(world, model):
    first, others = threading.Lock(), threading.Semaphore(0)
    flags = ["--judge", model.spec, *sets(train__steps=1, train__pace="fixed", validation__tasks=0)]
    train(world, "recovery", "counted", *flags)
    count, overlapped = len(model.requests), []

    def respond(request):
        if first.acquire(blocking=False):
            overlapped.append(all(others.acquire(timeout=20) for _ in range(count - 1)))
        others.release()
        return steady(request)

    model.respond = respond
    train(world, "recovery", "judged", *flags, "--concurrency=64")
    assert (count > 5, overlapped) == (True, [True])


def test_a_small_cache_preempts_rollouts_and_changes_no_step(world):
    flags = sets(train__steps=2, validation__tasks=0, reinforce__temperature=3)
    roomy = train(world, "recovery", "roomy", *flags)
    tight = train(world, "recovery", "tight", *flags, *sets(train__cache_tokens=300))
    assert min(line["preemptions"] for line in tight) > 0
    assert_same_steps([line | {"preemptions": 0} for line in tight], roomy)


def test_the_mismatch_is_rounding_in_fp32_and_is_corrected_in_bf16(world):
    def step(out, **options):
        return train(world, "recovery", out, *sets(train__steps=1, validation__tasks=0, **options))[0]

    wide = step("wide", reinforce__temperature=0.8)
    assert 0 < wide["mismatch"] < wide["mismatch_max"] < 1e-4
    assert wide["importance_capped"] == 0
    if "avx512_bf16" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this processor has no bf16")
    plain, capped = (
        step(f"cap-{cap}", policy__precision="bf16", reinforce__importance_cap=cap) for cap in (0, 1)
    )
    assert plain["mismatch"] == capped["mismatch"] > 100 * wide["mismatch"]
    assert plain["importance_capped"] == 0 < capped["importance_capped"]
    assert 0 < abs(plain["loss"] - capped["loss"]) < 0.02


def estimate(querist, *flags):
    (training,) = json.loads(querist("train", *flags, "--dry-run", "--json").stdout)["trainings"]
    return training


def test_a_dry_run_counts_the_parameters_and_writes_nothing(world):
    found = estimate(world, "recovery.toml", "--out=unwritten")
    matrices = sum(value.numel() for value in load(world.folder / "model").parameters() if value.dim() == 2)
    assert (found["parameters"], found["rollouts"], found["device"]) == (matrices, 64, "cpu")
    assert estimate(world, "recovery.toml", "--processes=2")["rollouts"] == 32
    assert estimate(world, "recovery.toml", *sets(validation__tasks=200))["rollouts"] == 200
    assert (
        "for 128 processes, which is too little"
        in world(
            "train", "funnel.toml", "--dry-run", "--processes=128", *sets(train__pack_tokens=10**7)
        ).stdout
    )
    assert "above 0" in world.refuses("train", "recovery.toml", "--dry-run", *sets(policy__max_tokens=0))
    assert not (world.folder / "unwritten").exists()
    assert "GB is free here." in world("train", "recovery.toml", "--dry-run").stdout
    assert "too little" in world("train", "funnel.toml", "--dry-run", *sets(train__pack_tokens=10**9)).stdout
    assert "q_proj" in world.refuses("train", "recovery.toml", "--dry-run", *sets(lora__targets="qproj"))


def test_the_papers_recipe_starts_all_its_rollouts_within_80_gb(querist, data, tmp_path):
    """The folder has Qwen3-8B's sizes and no weights. Its tiny tokenizer makes the prompts far too long."""
    for path in random_checkpoint(tmp_path, "qwen3").glob("*.safetensors*"):
        path.unlink()
    config = json.loads((tmp_path / "config.json").read_text())
    config |= {"hidden_size": 4096, "intermediate_size": 12288, "num_hidden_layers": 36, "vocab_size": 151936}
    config |= {"num_attention_heads": 32, "num_key_value_heads": 8, "head_dim": 128}
    config |= {"tie_word_embeddings": False, "max_position_embeddings": 40960, "layer_types": None}
    (tmp_path / "config.json").write_text(json.dumps(config))
    querist.environment["QUERIST_DATA"] = str(data)
    found = estimate(
        querist, ROOT / "recipes/recovery.toml", "--model", tmp_path, *sets(policy__device="cuda")
    )
    # The model's card gives 8.2 billion.
    assert (round(found["parameters"] / 1e9, 1), found["rollouts"]) == (8.2, 256)
    assert found["bytes"]["needed"] < 80e9 < found["bytes"]["without_preemption"]
