"""Each loss and the optimiser, against PyTorch and peft in float64."""

import random
from statistics import mean, stdev

import peft
import pytest
import torch
from models import load, our_logits, probe, random_checkpoint, their_logits, with_random_adapter
from safetensors.torch import load_file

LOSSES = {
    "supervised": {"supervised": True},
    "recovery": {"temperature": 0.8},
    "cigask": {"standardizes": True, "gain_weight": 0.7},
    "by reply": {"standardizes": True, "clip": 0.2, "kl": 0.3, "averages_replies": True},
    "corrected": {"temperature": 0.8, "importance_cap": 2},
    "corrected and clipped": {"standardizes": True, "clip": 0.2, "kl": 0.3, "importance_cap": 1.5},
    "clipped, with a divergence": {"standardizes": True, "gain_weight": 0.7, "clip": 0.2, "kl": 0.3},
}


def uneven_groups():
    draw = random.Random(0)

    def some(least, most):
        return [draw.randrange(2, 250) for _ in range(draw.randint(least, most))]

    def rollout(start, reward):
        calls, seen = [], start
        for turn in range(draw.randint(1, 3)):
            reply = some(1, 9)
            # The model is random, so these lie on both sides of its own log-probabilities.
            drawn = [-5 - token % 7 / 2 for token in reply]
            calls.append({"tokens": seen + reply, "first": len(seen), "turn": turn, "drawn": drawn})
            seen = seen + reply[:2] + some(3, 20)
        return {"calls": calls, "reward": reward, "gains": [draw.gauss(0, 2) for _ in calls[1:]]}

    groups = [
        [rollout(start, reward) for reward in rewards]
        for start, rewards in [(some(30, 40), [1, 0, None, 0.25]), (some(1, 1), [0.5, 0.7, 0.1])]
    ]
    groups[0].append(groups[0][0] | {"reward": 0.6})
    return [*groups, [rollout([9], 0.1) | {"gains": []} for _ in range(3)]]


def weighted_calls(groups, settings):
    for group in groups:
        if "supervised" in settings:
            yield from ((call, 1) for rollout in group for call in rollout["calls"])
            continue
        scored = [rollout for rollout in group if rollout["reward"] is not None]
        rewards = [rollout["reward"] for rollout in scored]
        gains = [gain for rollout in scored for gain in rollout["gains"]]
        for rollout in scored if len(set(rewards)) > 1 else []:
            final = (rollout["reward"] - mean(rewards)) / (
                stdev(rewards) + 1e-4 if "standardizes" in settings else 1
            )
            own = [(gain - mean(gains)) / (stdev(gains) + 1e-4) for gain in rollout["gains"]] + [0]
            yield from (
                (call, final + settings.get("gain_weight", 0) * own[call["turn"]])
                for call in rollout["calls"]
            )


def reference_loss(model, groups, settings):
    def log_probabilities(call):
        tokens = torch.tensor(call["tokens"])
        logits = model(tokens[None]).logits[0, call["first"] - 1 : -1] / settings.get("temperature", 1)
        return logits.log_softmax(1).gather(1, tokens[call["first"] :, None])[:, 0]

    losses = []
    for call, advantage in weighted_calls(groups, settings):
        own = log_probabilities(call)
        loss, before, divergence = -advantage * own, own.detach(), 0
        if "clip" in settings:
            with torch.no_grad(), model.disable_adapter():
                before = log_probabilities(call)
            ratio = (own - before).exp()
            loss = -torch.minimum(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage)
            divergence = settings["kl"] * (1 / ratio + ratio.log() - 1)
        if "importance_cap" in settings:
            loss = loss * (before - torch.tensor(call["drawn"])).exp().clamp(max=settings["importance_cap"])
        loss = loss + divergence
        losses.append(loss)
    if "averages_replies" in settings:
        return torch.stack([loss.mean() for loss in losses]).mean()
    return torch.cat(losses).mean()


def trained(model):
    return {
        name.replace(".default", ""): value for name, value in model.named_parameters() if value.requires_grad
    }


@pytest.fixture
def adapted(tmp_path):
    base = random_checkpoint(tmp_path / "model", "qwen3")
    return with_random_adapter(load(base), tmp_path / "adapter").double()


@pytest.fixture(params=["processor", "kernels"])
def path(request, tmp_path, monkeypatch):
    """With `kernels`, the trainer must call the CUDA kernels, which run through the stand-in."""
    launches = tmp_path / "launches"
    if request.param == "kernels":
        monkeypatch.setenv("QUERIST_STAND_IN", str(launches))
    yield
    if request.param == "kernels":
        jobs = (
            "FoldTile PolicyLoss RmsNorm RmsNormBackward Swiglu SwigluBackward Rotary GradientSquares Adamw"
        )
        assert [job for job in jobs.split() if f"{job}Job" not in launches.read_text()] == []


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize("name", LOSSES)
def test_a_gradient_is_that_of_float64_however_the_batch_is_cut(name, adapted, tmp_path):
    groups = uneven_groups()
    loss = reference_loss(adapted, groups, LOSSES[name])
    loss.backward()
    for manner in ({}, {"pack_tokens": 1}, {"pack_tokens": 90, "checkpoints": True}):
        done = probe(
            "learn", model=tmp_path / "adapter", groups=groups, out=tmp_path, **LOSSES[name], **manner
        )
        assert done["losses"] == pytest.approx([loss.item()], rel=1e-4)
        ours = load_file(tmp_path / "gradient.safetensors")
        assert ours.keys() == trained(adapted).keys()
        error = max(
            (ours[key] - value.grad).norm() / value.grad.norm() for key, value in trained(adapted).items()
        )
        print(f"largest relative error: {error:.1e}")
        assert error < 1e-4


def test_a_gradient_in_bf16_errs_no_more_than_pefts(adapted, tmp_path):
    groups = uneven_groups()

    def gradient_of(model):
        reference_loss(model, groups, LOSSES["recovery"]).backward()
        return {key: value.grad.double() for key, value in trained(model).items()}

    def error_of(gradient):
        return sum((gradient[key] - value).norm() ** 2 for key, value in exact.items()) ** 0.5

    exact = gradient_of(adapted)
    narrow = load(tmp_path / "model", torch.bfloat16)
    theirs = gradient_of(peft.PeftModel.from_pretrained(narrow, tmp_path / "adapter", is_trainable=True))
    probe("learn", model=tmp_path / "adapter", groups=groups, out=tmp_path, bf16=True, **LOSSES["recovery"])
    assert 0 < error_of(load_file(tmp_path / "gradient.safetensors")) < 2 * error_of(theirs)


@pytest.mark.usefixtures("path")
@pytest.mark.parametrize(("beta1", "beta2", "epsilon"), [(0.9, 0.999, 1e-8), (0.5, 0.2, 1e-4)])
def test_updates_are_those_of_adamw_and_peft_loads_the_result(beta1, beta2, epsilon, adapted, tmp_path):
    groups = uneven_groups()
    before = {name: value.detach().clone() for name, value in trained(adapted).items()}
    optimizer = torch.optim.AdamW(
        trained(adapted).values(), lr=0.01, weight_decay=0.5, betas=(beta1, beta2), eps=epsilon
    )
    for _ in range(4):
        optimizer.zero_grad()
        reference_loss(adapted, groups, LOSSES["supervised"]).backward()
        assert torch.nn.utils.clip_grad_norm_(trained(adapted).values(), 0.05) > 0.05
        optimizer.step()
    (tmp_path / "out").mkdir()
    settings = {"updates": 4, "learning_rate": 0.01, "weight_decay": 0.5, "max_gradient_norm": 0.05}
    settings |= {"beta1": beta1, "beta2": beta2, "epsilon": epsilon}
    probe(
        "learn", model=tmp_path / "adapter", groups=groups, out=tmp_path / "out", supervised=True, **settings
    )
    ours = trained(
        peft.PeftModel.from_pretrained(load(tmp_path / "model"), tmp_path / "out", is_trainable=True)
    )
    for name, value in trained(adapted).items():
        assert (ours[name] - value).norm() < 1e-2 * (value - before[name]).norm()


@pytest.mark.parametrize("family", ["gemma", "gemma2", "gemma3_text", "gemma3", "mistral", "smollm3"])
def test_each_family_learns_as_in_peft_and_adapters_pass_both_ways(family, tmp_path, monkeypatch):
    base = random_checkpoint(tmp_path / "model", family)
    tokens = list(range(5, 45))
    adapted = with_random_adapter(load(base), tmp_path / "adapter")
    before = their_logits(adapted, tokens)
    assert (before - their_logits(load(base), tokens)).abs().max() > 0.1
    gaps = [(our_logits(tmp_path / "adapter", tokens, tmp_path) - before).abs().max()]

    groups = uneven_groups()
    loss = reference_loss(adapted.double(), groups, LOSSES["recovery"])
    loss.backward()
    theirs = {key: value.grad for key, value in trained(adapted).items() if "vision_tower" not in key}
    (out := tmp_path / "out").mkdir()
    errors = []
    for manner in ({}, {"pack_tokens": 90, "checkpoints": True}):
        request = {"groups": groups, "out": out, "learning_rate": 0.01, **LOSSES["recovery"], **manner}
        done = probe("learn", model=tmp_path / "adapter", **request)
        assert done["losses"] == pytest.approx([loss.item()], rel=1e-4)
        ours = load_file(out / "gradient.safetensors")
        assert ours.keys() == theirs.keys()
        errors += [(ours[key] - gradient).norm() / gradient.norm() for key, gradient in theirs.items()]
        # The second manner takes the GPU's path.
        monkeypatch.setenv("QUERIST_STAND_IN", str(tmp_path / "launches"))
    monkeypatch.delenv("QUERIST_STAND_IN")

    after = their_logits(peft.PeftModel.from_pretrained(load(base), out), tokens)
    assert (after - before).abs().max() > 0.1
    gaps.append((our_logits(out, tokens, tmp_path) - after).abs().max())
    print(f"logits with their adapter and ours: {gaps[0]:.1e}, {gaps[1]:.1e}; gradient: {max(errors):.1e}")
    assert max(gaps) < 1e-3
    assert max(errors) < 1e-4
