"""Each fused function beside its plain twin, on inputs of a given size."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import eager
import torch
from torch import Tensor

ops = torch.ops.querist
Function = Callable[..., Any]
CLIP, KL = 0.2, 0.1


@dataclass(frozen=True)
class Case:
    name: str
    fused: Function
    plain: Function
    inputs: list[Tensor]
    frozen: list[Tensor]
    # The least numbers that forward and backward each read and write, in sizes of the first input.
    traffic: tuple[float, float] | None = None

    def outputs(self, function: Function) -> list[Tensor]:
        found = function(*(value.requires_grad_() for value in self.inputs), *self.frozen)
        return list(found) if isinstance(found, list | tuple) else [found]


def layer_cases(like: Tensor, rows: int, shape: eager.Qwen) -> list[Case]:
    def random(*sizes: int) -> Tensor:
        return like.new_empty(sizes).normal_()

    def normalize(values: Tensor, weight: Tensor) -> Tensor:
        return ops.normalize(values, weight, eager.EPSILON)

    def add_and_normalize(values: Tensor, residual: Tensor, weight: Tensor) -> Any:
        return ops.add_and_normalize(values, residual, weight, eager.EPSILON)

    hidden, residual, weight = random(rows, shape.hidden), random(rows, shape.hidden), random(shape.hidden)
    heads = random(rows, shape.heads, shape.head_size)
    tables = list(eager.rotary_tables(rows, shape.head_size, like))
    return [
        Case("RMSNorm", normalize, eager.normalize, [hidden], [weight], (2, 3)),
        Case(
            "RMSNorm with residual",
            add_and_normalize,
            eager.add_and_normalize,
            [hidden, residual],
            [weight],
            (4, 4),
        ),
        Case("RMSNorm of heads", normalize, eager.normalize, [heads], [random(shape.head_size)], (2, 3)),
        Case("SwiGLU", ops.swiglu, eager.swiglu, [random(rows, 2 * shape.inner)], [], (1.5, 2.5)),
        Case("rotary", ops.rotary, eager.rotary, [heads], tables, (2, 2)),
    ]


def attention_case(like: Tensor, shape: eager.Qwen, window: int, cap: float) -> Case:
    """A prompt, a branch off it, and two sequences with one new token each, scattered over the memory."""
    slots = torch.randperm(340).tolist()
    paths, rows = (
        [slots[:19], slots[:11] + slots[19:24], slots[24:25], slots[:7] + slots[30:330]],
        [19, 5, 1, 1],
    )
    queries = like.new_empty(sum(rows), shape.heads, shape.head_size).normal_()
    memory = like.new_empty(len(slots), 2 * shape.key_heads, shape.head_size).normal_()
    return Case(
        f"attention, window {window}, cap {cap}",
        lambda queries, memory: ops.attend(queries, memory, paths, rows, window, cap),
        lambda queries, memory: eager.attend(queries, memory, paths, rows, window, cap),
        [queries, memory],
        [],
    )


def projection_case(like: Tensor, rows: int, shape: eager.Qwen, kept_share: float) -> Case:
    hidden = like.new_empty(rows, shape.hidden).normal_()
    head = like.new_empty(shape.vocabulary, shape.hidden).normal_(0, 2 * shape.hidden**-0.5)
    tokens = torch.randint(shape.vocabulary, [rows])
    kept = torch.randperm(rows)[: round(kept_share * rows)].sort().values
    sequences, advantages = torch.arange(rows) % 8, torch.randn(8, device=like.device)
    # Near the log-probabilities, so that some ratios are clipped and others are not.
    near = eager.pick(hidden[:64], head, tokens[:64].to(like.device)).mean().item()
    sampled, anchor = torch.randn(2, rows) + near
    picks, terms = (kept, tokens[kept]), (sequences[kept], sampled[kept], anchor[kept])
    sent = [
        value.to(like.device) for value in (*picks, advantages[terms[0]], torch.ones(len(kept)), *terms[1:])
    ]

    def fused(hidden: Tensor, head: Tensor) -> Tensor:
        return ops.loss(ops.project(hidden, head, *picks, 1), advantages, *terms, CLIP, KL)

    def plain(hidden: Tensor, head: Tensor) -> Tensor:
        # The rivals skip masked tokens too.
        picked = eager.pick(hidden if len(kept) == rows else hidden[sent[0]], head, sent[1])
        return eager.policy_loss(picked, sent[2], sent[3], sent[4], sent[5], CLIP, KL)

    return Case(f"projection and loss, {1 - kept_share:.0%} masked", fused, plain, [hidden], [head])


def adamw_state(shapes: list[tuple[int, ...]], device: str) -> tuple[list[Tensor], list[Tensor]]:
    """Gradients, and the parameters with their moments."""
    gradients, parameters = ([torch.randn(shape, device=device) for shape in shapes] for _ in range(2))
    return gradients, parameters + [torch.zeros_like(value) for value in 2 * parameters]


def learner_for(shape: eager.Qwen, weights: eager.Weights, rank: int) -> Any:
    """On a GPU this turns on deterministic algorithms, as `querist train` does."""
    return torch.classes.querist.Learner(weights, shape.layers, eager.frequencies(shape.head_size), rank)
