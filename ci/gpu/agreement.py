"""Holds the fused functions, through autograd, against eager PyTorch in float64."""

from dataclasses import replace

import eager
import torch
from cases import (
    CLIP,
    KL,
    Case,
    Function,
    adamw_state,
    attention_case,
    layer_cases,
    learner_for,
    ops,
    projection_case,
)
from torch import Tensor

QWEN2 = eager.Qwen(layers=2, hidden=64, inner=136, heads=4, key_heads=2, head_size=16, vocabulary=8229)
QWEN3 = replace(QWEN2, heads=7, key_heads=1, head_size=128, vocabulary=1031, is_third=True)
QWEN_7B = eager.Qwen(
    layers=28, hidden=3584, inner=18944, heads=28, key_heads=4, head_size=128, vocabulary=152064
)
ODD = eager.Qwen(layers=1, hidden=1031, inner=77, heads=3, key_heads=1, head_size=10, vocabulary=16411)
FLOORS = {torch.float32: 2e-6, torch.bfloat16: 2**-8}


class DisagreementError(Exception):
    pass


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise DisagreementError(complaint)


def poison_new_tensors() -> None:
    """They then start as NaN, so a number that a kernel fails to write shows. A learner turns this off."""
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = True


def agree(
    name: str, dtype: torch.dtype, ours: list[Tensor], plain: list[Tensor], exact: list[Tensor]
) -> None:
    """Our error may be twice that of eager in the same precision, and a rounding more. NaN fails."""
    worst = (0.0, 0.0)
    for *found, wanted in zip(ours, plain, exact, strict=True):
        require(found[0].shape == wanted.shape, f"{name}: the shapes differ")
        own, other = (
            ((value.to(wanted) - wanted).norm() / wanted.norm().clamp_min(1e-300)).item() for value in found
        )
        require(
            own <= 2 * other + FLOORS[dtype],
            f"{name} in {dtype}: an error of {own:.1e}, and eager's {other:.1e}",
        )
        worst = max(worst, (own, other))
    print(f"| {name} | {dtype} | {worst[0]:.1e} | {worst[1]:.1e} |", flush=True)


def check_case(case: Case) -> None:
    dtype = case.inputs[0].dtype
    # They hold in bf16, so every precision gets the same.
    slopes = [torch.randn_like(value).bfloat16() for value in case.outputs(case.plain)]

    def results(own: Case, function: Function) -> list[Tensor]:
        outputs = own.outputs(function)
        sent = [slope.to(value) for slope, value in zip(slopes, outputs, strict=True)]
        return [*outputs, *torch.autograd.grad(outputs, own.inputs, sent)]

    inputs, frozen = ([value.detach().double() for value in values] for values in (case.inputs, case.frozen))
    wide = replace(case, inputs=inputs, frozen=frozen)
    name = f"{case.name} {list(case.inputs[0].shape)}"
    agree(name, dtype, results(case, case.fused), results(case, case.plain), results(wide, case.plain))


def check_attention(case: Case) -> None:
    """Without a gradient, a GPU reads the cache in place for sequences of one new token."""
    check_case(case)
    with torch.no_grad():
        exact = case.plain(*(value.double() for value in case.inputs))
        ours, plain = (function(*case.inputs) for function in (case.fused, case.plain))
    agree(
        f"{case.name}, decoding",
        plain.dtype,
        [ours[:-2], ours[-2:]],
        [plain[:-2], plain[-2:]],
        [exact[:-2], exact[-2:]],
    )


def check_draws(device: str) -> None:
    logits = 3 * torch.randn(6, QWEN_7B.vocabulary, device=device)
    lots, rows = torch.randint(2**63 - 1, [len(logits)]), range(len(logits))
    exact = (logits.double() / 0.8).log_softmax(1).cpu()
    tokens, values = ops.draw(logits, 0.8, 1, lots.tolist())
    passed = exact.exp().cumsum(1)[rows, tokens] - lots.double() / 2**63
    require(((passed > -1e-5) & (passed < exact.exp()[rows, tokens] + 1e-5)).all(), "a draw misses its lot")
    plain = (logits / 0.8).log_softmax(1)[rows, tokens]
    agree("a draw's log-probability", torch.float32, [torch.tensor(values)], [plain], [exact[rows, tokens]])
    require(ops.draw(logits, 0, 1, lots.tolist())[0] == logits.argmax(1).tolist(), "a greedy draw is wrong")
    chosen = exact[rows, ops.draw(logits, 0.8, 0.3, lots.tolist())[0]]
    require(
        ((exact.exp() * (exact > chosen[:, None])).sum(1) < 0.30001).all(), "a draw is outside its nucleus"
    )


def picking_case(name: str, hidden: Tensor, head: Tensor, rows: Tensor, tokens: Tensor) -> Case:
    return Case(
        f"projection, {name}",
        lambda hidden, head: ops.project(hidden, head, rows, tokens, 0.8),
        lambda hidden, head: eager.pick(hidden[rows], head, tokens.to(head.device), 0.8),
        [hidden],
        [head],
    )


def picking_cases(like: Tensor) -> list[Case]:
    hidden, head = like.new_empty(2100, 33).normal_(), like.new_empty(ODD.vocabulary, 33).normal_(0, 0.3)
    rows = torch.tensor([0, 0, 0, 2, 5, 5, 2099])
    edges = torch.tensor([0, 2047, 2048, 8191, 8192, 8192, len(head) - 1])
    unread = hidden.clone().index_fill(0, torch.tensor([1, 3], device=like.device), torch.nan)
    return [
        picking_case("shared and masked rows", unread, head, rows, edges),
        picking_case("every row masked", hidden, head, rows[:0], edges[:0]),
        picking_case("several chunks", hidden, head[:61], torch.arange(2100), torch.randint(61, [2100])),
        picking_case("huge logits", hidden * 1e4, head, rows, edges),
    ]


def check_near_certainty(like: Tensor) -> None:
    """Eager's gradient is all rounding here, so it is no yardstick."""
    head = like.new_empty(500, 64).normal_(0, 0.125)
    tokens = torch.arange(5)
    hidden = (head[:5] * 26 / head[:5].square().sum(1, keepdim=True)).requires_grad_()
    wide = hidden.detach().double().requires_grad_()
    (ours,) = torch.autograd.grad(ops.project(hidden, head, tokens, tokens, 1).sum(), hidden)
    (exact,) = torch.autograd.grad(eager.pick(wide, head.double(), tokens.to(like.device)).sum(), wide)
    error = (ours - exact).norm() / exact.norm()
    require(
        error <= FLOORS[like.dtype] + 2e-5, f"nearly certain tokens in {like.dtype}: an error of {error:.1e}"
    )


def loss_case(device: str) -> Case:
    sequences = torch.randint(-1, 3, [777])
    own, sampled, anchor = 0.3 * torch.randn(3, 777) - 2
    advantages = torch.tensor([1.5, -0.5, 0], device=device)
    sent = [value.to(device) for value in (advantages[sequences], sequences >= 0, sampled, anchor)]
    return Case(
        "masked loss",
        lambda own: ops.loss(own, advantages, sequences, sampled, anchor, CLIP, KL),
        lambda own: eager.policy_loss(own, sent[0], sent[1], sent[2], sent[3], CLIP, KL),
        [own.to(device)],
        [],
    )


def check_adamw(device: str) -> None:
    gradients, state = adamw_state([(1,), (7, 33), (16384,), (3, 16411)], device)
    gradients[1] = torch.randn(232, device=device)[1:].view(7, 33)
    copies = [[value.to(dtype, copy=True) for value in state[:4]] for dtype in (torch.float32, torch.float64)]
    optimizers = [torch.optim.AdamW(own, lr=0.1, weight_decay=0.2) for own in copies]
    for update, limit in enumerate([1, 1e9, 50], start=1):
        norms = [
            torch.tensor(ops.adamw([value.normal_() for value in gradients], state, 0.1, 0.2, limit, update))
        ]
        for own, optimizer in zip(copies, optimizers, strict=True):
            for parameter, gradient in zip(own, gradients, strict=True):
                parameter.grad = gradient.to(parameter.dtype, copy=True)
            norms.append(torch.nn.utils.clip_grad_norm_(own, limit))
            optimizer.step()
    agree("AdamW", torch.float32, [*state[:4], norms[0]], [*copies[0], norms[1]], [*copies[1], norms[2]])
    before = [value.clone() for value in state]
    gradients[3][2, -1] = torch.nan
    ops.adamw(gradients, state, 0.1, 0.2, 1, 4)
    require(all(map(torch.equal, before, state)), "AdamW took a step on a gradient that is not finite")


def check_training(shape: eager.Qwen, like: Tensor) -> None:
    weights = shape.random_weights(like.device, like.dtype)
    wide = {name: value.double() for name, value in weights.items()}
    tokens, first, rewards = torch.randint(shape.vocabulary, [3, 14]), 9, [1, 0, 0.25]
    tokens[1, :11], tokens[2, :4] = tokens[0, :11], tokens[0, :4]
    learner, twin = learner_for(shape, weights, 8), learner_for(shape, weights, 8)
    poison_new_tensors()
    adapter = learner.parameters()
    leads = []
    for step in range(3):
        models = [eager.Model(shape, own, adapter) for own in (weights, wide)]
        values = [torch.tensor(learner.learn(tokens, first, rewards, True))]
        values += [model.learn(tokens, first, rewards) for model in models]
        adapters = [adapter, *(model.adapter for model in models)]
        gradients = [torch.cat([own[name].grad.flatten() for name in adapter]) for own in adapters]
        ours, plain, exact = map(list, zip(values, gradients, strict=True))
        agree(f"Qwen{3 if shape.is_third else 2}, step {step + 1}", like.dtype, ours, plain, exact)
        leads.append((values[0][0] - values[0][1]).sum())
        twin.learn(tokens, first, rewards, True)
        require(learner.update(3e-3) == twin.update(3e-3), "two equal trainings have different gradients")
    require(leads[-1] > leads[0] + 1, "training does not favour the best rollout")
    require(all(map(torch.equal, adapter.values(), twin.parameters().values())), "two equal trainings differ")

    prompts = [tokens[0].tolist(), tokens[1].tolist(), tokens[2, :5].tolist()]
    require(
        learner.sample(prompts, 4, 1, 99, 0) == twin.sample(prompts, 4, 1, 99, 0),
        "two equal samplings differ",
    )
    reference = eager.Model(shape, wide, adapter)
    # The cache is so small that a request is preempted.
    replies, _, preemptions = learner.sample(prompts, 14, 0, 99, 48)
    require(preemptions > 0, "no request was preempted")
    for prompt, reply in zip(prompts, replies, strict=True):
        whole = torch.tensor([prompt + reply], device=like.device)
        logits = reference.last_rows(whole)[0, len(prompt) - 1 : -1] @ wide["lm_head.weight"].T
        shortfall = (logits.amax(1) - logits[range(len(reply)), reply]).max()
        require(
            shortfall <= 64 * FLOORS[like.dtype], f"a greedy token is {shortfall:.1e} below the best logit"
        )


def check_all(device: str) -> None:
    torch.manual_seed(0)
    poison_new_tensors()
    print("| Largest relative error against float64 | Precision | Querist | Eager |\n|---|---|---:|---:|")
    check_case(loss_case(device))
    check_adamw(device)
    check_draws(device)
    for dtype in FLOORS:
        like = torch.empty(0, device=device, dtype=dtype)
        layers = layer_cases(like, 37, QWEN3) + layer_cases(like, 5, ODD) + layer_cases(like, 3, QWEN_7B)
        for case in [*layers, *picking_cases(like), projection_case(like, 48, QWEN2, 0.5)]:
            check_case(case)
        for shape, window, cap in ((QWEN2, 0, 0), (QWEN3, 0, 0), (QWEN2, 6, 0), (ODD, 6, 2)):
            check_attention(attention_case(like, shape, window, cap))
        check_near_certainty(like)
        check_training(QWEN2, like)
        check_training(QWEN3, like)
