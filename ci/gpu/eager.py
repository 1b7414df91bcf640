"""What the kernels compute, in plain PyTorch: the reference in float64, and the rival in bf16."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

EPSILON = 1e-6
Weights = dict[str, Tensor]


def widened(values: Tensor) -> Tensor:
    return values.to(torch.promote_types(values.dtype, torch.float32))


def normalize(rows: Tensor, weight: Tensor) -> Tensor:
    return functional.rms_norm(rows, weight.shape, weight, EPSILON)


def add_and_normalize(rows: Tensor, residual: Tensor, weight: Tensor) -> list[Tensor]:
    total = rows + residual
    return [normalize(total, weight), total]


def swiglu(gate_up: Tensor) -> Tensor:
    gate, up = gate_up.chunk(2, -1)
    return functional.silu(gate) * up


def frequencies(head_size: int) -> Tensor:
    return 1e6 ** -(torch.arange(0, head_size, 2) / head_size)


def rotary_tables(length: int, head_size: int, like: Tensor) -> tuple[Tensor, Tensor]:
    angles = torch.outer(torch.arange(length), frequencies(head_size))[:, None]
    return angles.cos().repeat(1, 1, 2).to(like), torch.cat([-angles.sin(), angles.sin()], 2).to(like)


def rotary(heads: Tensor, cosines: Tensor, sines: Tensor) -> Tensor:
    first, second = heads.chunk(2, -1)
    return heads * cosines + torch.cat([second, first], -1) * sines


def attend(
    queries: Tensor, memory: Tensor, paths: list[list[int]], rows: list[int], window: int, cap: float
) -> Tensor:
    """Each path's last `rows` tokens attend to it. `memory` has the key heads, and then the value heads."""
    parts = []
    for own, path in zip(queries.split(rows), paths, strict=True):
        keys, values = memory[path].repeat_interleave(2 * own.shape[1] // memory.shape[1], 1).chunk(2, 1)
        scores = widened(torch.einsum("qhs,khs->hqk", own, keys)) / own.shape[2] ** 0.5
        scores = cap * (scores / cap).tanh() if cap else scores
        places = torch.arange(len(path), device=own.device)
        back = places[-len(own) :, None] - places
        weights = scores.masked_fill((back < 0) | (back >= (window or len(path))), -torch.inf).softmax(2)
        parts.append(torch.einsum("hqk,khs->qhs", weights.to(values.dtype), values))
    return torch.cat(parts)


def pick(rows: Tensor, head: Tensor, tokens: Tensor, temperature: float = 1) -> Tensor:
    logits = widened(rows @ head.T)
    logits = logits if temperature == 1 else logits / temperature
    return -functional.cross_entropy(logits.flatten(0, -2), tokens.flatten(), reduction="none").view_as(
        tokens
    )


def policy_loss(
    own: Tensor, advantages: Tensor, mask: Tensor, sampled: Tensor, anchor: Tensor, clip: float, kl: float
) -> Tensor:
    ratio = (own - sampled).exp()
    paid = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    return (mask * (kl * ((anchor - own).exp() - (anchor - own) - 1) - paid)).sum()


@dataclass(frozen=True)
class Qwen:
    layers: int
    hidden: int
    inner: int
    heads: int
    key_heads: int
    head_size: int
    vocabulary: int
    is_third: bool = False

    def random_weights(self, device: str, dtype: torch.dtype) -> Weights:
        queries, keys = self.heads * self.head_size, self.key_heads * self.head_size
        table = [self.vocabulary, self.hidden]
        shapes = {
            "model.embed_tokens.weight": table,
            "lm_head.weight": table,
            "model.norm.weight": [self.hidden],
        }
        layer = {
            "input_layernorm.weight": [self.hidden],
            "post_attention_layernorm.weight": [self.hidden],
            "self_attn.o_proj.weight": [self.hidden, queries],
            "mlp.gate_proj.weight": [self.inner, self.hidden],
            "mlp.up_proj.weight": [self.inner, self.hidden],
            "mlp.down_proj.weight": [self.hidden, self.inner],
        }
        for name, outputs in {"q": queries, "k": keys, "v": keys}.items():
            layer[f"self_attn.{name}_proj.weight"] = [outputs, self.hidden]
            if not self.is_third:
                layer[f"self_attn.{name}_proj.bias"] = [outputs]
            elif name != "v":
                layer[f"self_attn.{name}_norm.weight"] = [self.head_size]
        shapes |= {
            f"model.layers.{at}.{name}": own for at in range(self.layers) for name, own in layer.items()
        }
        return {
            name: torch.empty(shape, device=device, dtype=dtype).normal_("norm" in name, shape[-1] ** -0.5)
            for name, shape in shapes.items()
        }


def layer(rows: Tensor, own: Weights, cosines: Tensor, sines: Tensor) -> Tensor:
    def project(name: str, values: Tensor) -> Tensor:
        down, up = (own[f"{name}.lora_{side}.weight"].to(values.dtype) for side in "AB")
        return (
            functional.linear(values, own[f"{name}.weight"], own.get(f"{name}.bias")) + values @ down.T @ up.T
        )

    def heads(name: str, normed: Tensor) -> Tensor:
        values = project(f"self_attn.{name}_proj", normed).unflatten(-1, (-1, cosines.shape[-1]))
        if f"self_attn.{name}_norm.weight" in own:
            values = normalize(values, own[f"self_attn.{name}_norm.weight"])
        return (values if name == "v" else rotary(values, cosines, sines)).transpose(1, 2)

    normed = normalize(rows, own["input_layernorm.weight"])
    attended = functional.scaled_dot_product_attention(
        heads("q", normed), heads("k", normed), heads("v", normed), is_causal=True, enable_gqa=True
    )
    rows = rows + project("self_attn.o_proj", attended.transpose(1, 2).flatten(2))
    normed = normalize(rows, own["post_attention_layernorm.weight"])
    gated = functional.silu(project("mlp.gate_proj", normed)) * project("mlp.up_proj", normed)
    return rows + project("mlp.down_proj", gated)


class Model:
    """A Qwen with a LoRA adapter whose alpha is its rank. `prepare` may compile its parts."""

    def __init__(
        self,
        shape: Qwen,
        weights: Weights,
        adapter: Weights,
        prepare: Callable[[Callable[..., Tensor]], Callable[..., Tensor]] = lambda function: function,
    ) -> None:
        self.shape, self.weights = shape, weights
        self.layer, self.pick = prepare(layer), prepare(pick)
        wide = widened(weights["model.norm.weight"]).dtype
        self.adapter = {
            name: value.detach().to(wide, copy=True).requires_grad_() for name, value in adapter.items()
        }

    def last_rows(self, tokens: Tensor) -> Tensor:
        rows = self.weights["model.embed_tokens.weight"][tokens]
        tables = rotary_tables(tokens.shape[1], self.shape.head_size, rows)
        for number in range(self.shape.layers):
            mark = f".layers.{number}."
            own = {
                name.split(mark)[1]: value
                for name, value in (self.weights | self.adapter).items()
                if mark in name
            }
            rows = checkpoint(self.layer, rows, own, *tables, use_reentrant=False)
        return normalize(rows, self.weights["model.norm.weight"])

    def learn(self, tokens: Tensor, first: int, rewards: list[float]) -> Tensor:
        """Adds the gradient of GRPO on one group. Gives the log-probabilities."""
        head = self.weights["lm_head.weight"]
        tokens = tokens.to(head.device)
        picked = self.pick(
            self.last_rows(tokens[:, :-1])[:, first - 1 :], head, tokens[:, first:].contiguous()
        )
        earned = picked.new_tensor(rewards)[:, None]
        (-picked * (earned - earned.mean()) / (earned.std() + 1e-4)).mean().backward()
        return picked.detach()
