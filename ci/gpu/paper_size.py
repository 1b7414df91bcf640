"""Rollouts, the loss and training steps at the papers' size, in bf16 on random weights."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import eager
import torch
from agreement import QWEN3, require
from cases import learner_for, ops
from race import Cost, Track, Work
from torch import Tensor

QWEN3_8B = eager.Qwen(
    layers=36,
    hidden=4096,
    inner=12288,
    heads=32,
    key_heads=8,
    head_size=128,
    vocabulary=151936,
    is_third=True,
)
# Dense bf16 operations a second, from NVIDIA's data sheets. The first name that matches counts.
PEAKS = {
    "H100 PCIe": 756e12,
    "H100 NVL": 835e12,
    "H200 NVL": 835e12,
    "H100": 989e12,
    "H200": 989e12,
    "A100": 312e12,
}


@dataclass(frozen=True)
class Size:
    shape: eager.Qwen
    rank: int = 32
    # The rollouts of one prompt, and of one step.
    group: int = 32
    rollouts: int = 256
    prompt: int = 256
    reply: int = 256
    loss_rows: int = 8192


def size_for(device: str) -> Size:
    if device == "cpu":
        return Size(replace(QWEN3, layers=1, vocabulary=300), 8, 2, 4, 5, 3, 8)
    is_large = torch.cuda.get_device_properties(device).total_memory > 70e9
    return Size(QWEN3_8B if is_large else replace(QWEN3_8B, layers=4))


def seconds_of(work: Work, device: str) -> float:
    wait = torch.cuda.synchronize if device == "cuda" else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return time.perf_counter() - start


def rival(measure: Callable[[], object]) -> str:
    torch.use_deterministic_algorithms(False)
    try:
        return str(measure())
    except ModuleNotFoundError as error:
        return f"{error.name} is not installed"
    except Exception as error:  # Such as a full card, or Triton without Python's headers.
        return f"failed: {type(error).__name__}: {str(error)[:200]!r}"
    finally:
        torch.use_deterministic_algorithms(True)


def in_transformers(shape: eager.Qwen, weights: eager.Weights) -> Any:
    """The model on the very same tensors. It has no adapter, which favours it."""
    import transformers

    # cuDNN would make a new plan for each length of the keys, which is unfair on a first run.
    torch.backends.cuda.enable_cudnn_sdp(False)
    config = transformers.Qwen3Config(
        vocab_size=shape.vocabulary,
        hidden_size=shape.hidden,
        intermediate_size=shape.inner,
        num_hidden_layers=shape.layers,
        num_attention_heads=shape.heads,
        num_key_value_heads=shape.key_heads,
        head_dim=shape.head_size,
    )
    with torch.device("meta"):
        model = transformers.Qwen3ForCausalLM(config)
    model.load_state_dict(weights, assign=True)
    model.model.rotary_emb = type(model.model.rotary_emb)(config).to(weights["lm_head.weight"].device)
    return model.eval()


def race_rollouts(size: Size, weights: eager.Weights, learner: Any, device: str) -> None:
    """The times include the prompts, and only sampled tokens are counted."""
    prompts = torch.randint(size.shape.vocabulary, [size.rollouts // size.group, size.prompt])
    prompts = prompts.repeat_interleave(size.group, 0)

    def speed(sample: Callable[[Tensor, int], object], count: int) -> str:
        sample(prompts[:count], 2)
        seconds = seconds_of(partial(sample, prompts[:count], size.reply), device)
        return f"{count * size.reply / seconds:,.0f} tokens/s"

    def ours(batch: Tensor, length: int) -> object:
        return learner.sample(batch.tolist(), length, 1, 10**6, 0)

    def their_speed(count: int) -> str:
        model = in_transformers(size.shape, weights)
        manner = {"do_sample": True, "top_k": 0, "pad_token_id": 0}
        return speed(
            lambda batch, length: model.generate(batch.to(device), max_new_tokens=length, **manner), count
        )

    for count, aim in ((size.rollouts // 4, 5000), (size.rollouts, 7500)):
        own, other = speed(ours, count), rival(partial(their_speed, count))
        print(
            f"| Sampling, {count} rollouts | {own} | transformers: {other} | {aim:,} tokens/s |", flush=True
        )
    _, active, _ = learner.sample(prompts.tolist(), 4096, 1, 3, 0)
    require(
        active == size.rollouts, f"only {active} of {size.rollouts} rollouts of 4,096 tokens start together"
    )
    print(
        f"| Rollouts of up to 4,096 tokens that start together | {active} | | {size.rollouts} |", flush=True
    )


def liger_loss(hidden: Tensor, head: Tensor, tokens: Tensor) -> Tensor:
    from liger_kernel.transformers import LigerFusedLinearCrossEntropyLoss

    return LigerFusedLinearCrossEntropyLoss()(head, hidden, tokens)


def cut_loss(hidden: Tensor, head: Tensor, tokens: Tensor) -> Tensor:
    """It skips small gradients by default, and so is not exact."""
    from cut_cross_entropy import linear_cross_entropy

    return linear_cross_entropy(hidden, head, tokens)


def race_loss(size: Size, head: Tensor, track: Track) -> None:
    """Cross-entropy and its gradient by the rows, with a frozen head."""
    hidden = head.new_empty(size.loss_rows, size.shape.hidden).normal_().requires_grad_()
    rows, tokens = torch.arange(size.loss_rows), torch.randint(len(head), [size.loss_rows])

    def ours() -> Tensor:
        return -ops.project(hidden, head, rows, tokens, 1).mean()

    def cost(loss: Callable[[], Tensor]) -> Cost:
        require(abs(loss() - ours()) < 0.05, "the losses differ")
        return track.cost(lambda: torch.autograd.grad(loss(), hidden), 5)

    own = cost(ours)
    for name, loss in {"Liger": liger_loss, "Cut Cross-Entropy": cut_loss}.items():
        other = rival(partial(cost, partial(loss, hidden, head, tokens.to(head.device))))
        aim = "As fast, in no more memory" if name == "Liger" else ""
        print(f"| The loss on {size.loss_rows} tokens | {own} | {name}: {other} | {aim} |", flush=True)


def time_steps(size: Size, weights: eager.Weights, learner: Any, device: str) -> None:
    """A step needs a product with each frozen matrix forward, and one backward. Nothing else is counted, and
    a shared prompt counts once."""
    tokens = torch.randint(size.shape.vocabulary, [size.rollouts, size.prompt + size.reply])
    tokens[:, : size.prompt] = tokens[:: size.group, : size.prompt].repeat_interleave(size.group, 0)
    scored, prompts = size.rollouts * size.reply, size.rollouts // size.group * size.prompt
    in_layers = sum(value.numel() for name, value in weights.items() if ".layers." in name)
    operations = 4 * (in_layers * (scored + prompts) + weights["lm_head.weight"].numel() * scored)
    card = torch.cuda.get_device_name() if device == "cuda" else ""
    peak = next((value for name, value in PEAKS.items() if name in card), None)
    # Only the learner's own copy of the weights stays, as in a training.
    weights.clear()

    def step(count: int, checkpoints: bool) -> None:
        learner.learn(tokens[:count], size.prompt, torch.rand(count).tolist(), checkpoints)
        learner.update(1e-5)

    def measure(checkpoints: bool) -> str:
        step(size.group, checkpoints)
        if device == "cuda":
            torch.cuda.reset_peak_memory_stats()
        seconds = seconds_of(partial(step, size.rollouts, checkpoints), device)
        memory = f", {torch.cuda.max_memory_allocated() / 1e9:.1f} GB in all" if device == "cuda" else ""
        share = f", {operations / seconds / peak:.0%} of peak" if peak else ""
        return f"{seconds:.2f} s, {operations / seconds / 1e12:.0f} TFLOP/s{share}{memory}"

    for checkpoints, manner in ((True, "with"), (False, "without")):
        name = f"A step on {size.rollouts} rollouts, {manner} activation checkpoints"
        print(f"| {name} | {measure(checkpoints)} | | 30% of peak |", flush=True)


def race_all(device: str) -> None:
    size, track = size_for(device), Track(device)
    weights = size.shape.random_weights(device, torch.bfloat16)
    learner = learner_for(size.shape, weights, size.rank)
    print(f"{size}\n\n| | Querist | Rival | Aim on an H100 |\n|---|---:|---:|---:|")
    race_loss(size, weights["lm_head.weight"], track)
    race_rollouts(size, weights, learner, device)
    time_steps(size, weights, learner, device)
