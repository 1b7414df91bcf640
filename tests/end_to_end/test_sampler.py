"""The sampler's cache, its draws and their log-probabilities, against transformers."""

import pytest
import torch
import transformers
from models import load, probe, random_checkpoint, their_logits, with_random_adapter
from scipy.stats import chisquare


def random_prompts(lengths):
    return [torch.randint(3, 250, [length]).tolist() for length in lengths]


def test_the_cache_grows_without_losing_a_prefix(tmp_path):
    request = {"model": random_checkpoint(tmp_path), "stops": [], "max_tokens": 4}
    # More than one step takes, so the cache grows while the first are under way.
    prompts = random_prompts([2100] * 3)
    alone = probe("generate", prompts=prompts[:1], **request)["replies"][0]
    assert probe("generate", prompts=prompts, **request)["replies"][0] == alone


@pytest.mark.parametrize("is_as_on_a_gpu", [False, True])
def test_a_preempted_request_goes_on_with_transformers_log_probabilities(
    is_as_on_a_gpu, tmp_path, monkeypatch
):
    if is_as_on_a_gpu:
        monkeypatch.setenv("QUERIST_STAND_IN", str(tmp_path / "launches"))
    model = with_random_adapter(load(random_checkpoint(tmp_path / "model", "qwen3")), tmp_path / "adapter")
    prompts = [prompt for prompt in random_prompts([20, 7]) for _ in range(3)]
    request = {"model": tmp_path / "adapter", "prompts": prompts, "stops": [], "max_tokens": 30}
    roomy, tight = (probe("generate", temperature=0.7, cache=cache, **request) for cache in (0, 100))
    assert (roomy["preemptions"], roomy["most_active"], tight["most_active"]) == (0, 6, 6)
    assert tight["preemptions"] >= 3
    assert tight["replies"] == roomy["replies"]
    for prompt, reply, drawn in zip(prompts, tight["replies"], tight["drawn"], strict=True):
        theirs = (their_logits(model, prompt + reply)[len(prompt) - 1 : -1] / 0.7).log_softmax(1)
        assert drawn == pytest.approx(theirs[range(30), reply].tolist(), abs=1e-4)


def test_rollouts_start_together_though_their_longest_lengths_would_not_fit(tmp_path):
    """The shape of recipes/recovery.toml: 8 prompts with 32 rollouts each, of up to 4,096 tokens."""
    prompts = [prompt for prompt in random_prompts([400] * 8) for _ in range(32)]
    model = random_checkpoint(tmp_path, max_position_embeddings=9999)
    done = probe(
        "generate",
        model=model,
        prompts=prompts,
        stops=[],
        max_tokens=4096,
        temperature=1,
        cache=8192,
        steps=3,
    )
    assert (done["most_active"], done["preemptions"]) == (256, 0)


def test_a_shared_prefix_is_computed_once(tmp_path):
    done = probe(
        "generate",
        model=random_checkpoint(tmp_path),
        prompts=[list(range(3, 103))] * 32,
        stops=[],
        max_tokens=5,
        temperature=1,
    )
    assert 100 < done["computed"] <= 100 + 32 * 4
    assert len(set(map(tuple, done["replies"]))) > 16


@pytest.mark.parametrize("top_p", [1, 0.6])
def test_samples_follow_the_distribution(top_p, tmp_path):
    folder = random_checkpoint(tmp_path)
    scores = their_logits(load(folder), [5, 6, 7])[-1:] / 0.7
    chances = transformers.TopPLogitsWarper(top_p)(None, scores)[0].double().softmax(0)
    replies = probe(
        "generate", model=folder, prompts=[[5, 6, 7]] * 20_000, stops=[], temperature=0.7, top_p=top_p
    )["replies"]
    counts = torch.tensor(replies).flatten().bincount(minlength=len(chances))
    assert counts[chances == 0].sum() == 0
    common = chances > 5e-4
    assert (
        chisquare(counts[common], chances[common] / chances[common].sum() * counts[common].sum()).pvalue
        > 1e-3
    )
    assert abs(counts[common].sum() / 20_000 - chances[common].sum()) < 0.01
