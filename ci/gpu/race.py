"""Time and extra peak memory in bf16, beside eager PyTorch and torch.compile."""

import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import eager
import torch
from agreement import QWEN2, QWEN_7B, require
from cases import Case, Function, adamw_state, layer_cases, learner_for, ops, projection_case

Work = Callable[[], object]


@dataclass(frozen=True)
class Scale:
    shape: eager.Qwen
    layer_rows: int
    projected_rows: int
    # Of each of a step's eight rollouts.
    length: int
    rank: int


def scale_for(device: str) -> Scale:
    if device == "cpu":
        return Scale(replace(QWEN2, layers=1, vocabulary=300), 8, 8, 4, 8)
    if torch.cuda.get_device_properties(device).total_memory > 70e9:
        return Scale(QWEN_7B, 32768, 16384, 1024, 32)
    return Scale(replace(QWEN_7B, layers=2), 8192, 8192, 256, 32)


@dataclass(frozen=True)
class Cost:
    seconds: float
    extra_bytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1e3:.2f} ms, {self.extra_bytes / 1e6:.0f} MB"


class Track:
    def __init__(self, device: str) -> None:
        torch.use_deterministic_algorithms(False)
        torch.utils.deterministic.fill_uninitialized_memory = False
        self.device = device
        self.ballast = torch.zeros(2**29 if device == "cuda" else 2**10, device=device)
        target = torch.empty_like(self.ballast)
        self.bandwidth = 2 * target.nbytes / self.cost(lambda: target.copy_(self.ballast)).seconds

    def compiled(self, function: Function) -> Function:
        # A dry run only traces, which takes no compiler.
        own: Function = torch.compile(
            function, dynamic=False, backend="inductor" if self.device == "cuda" else "eager"
        )
        return own

    def once(self, work: Work) -> Cost:
        if self.device == "cpu":
            begun = time.perf_counter()
            work()
            return Cost(time.perf_counter() - begun, torch.nan)
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        torch.cuda.reset_peak_memory_stats()
        held = torch.cuda.memory_allocated()
        # This empties the cache, and keeps the card busy while the work is queued.
        self.ballast.sum()
        start.record()
        work()
        end.record()
        end.synchronize()
        return Cost(start.elapsed_time(end) / 1e3, torch.cuda.max_memory_allocated() - held)

    def cost(self, work: Work, turns: int = 9) -> Cost:
        work()
        costs = [self.once(work) for _ in range(turns if self.device == "cuda" else 1)]
        return Cost(statistics.median(one.seconds for one in costs), max(one.extra_bytes for one in costs))

    def report(self, name: str, measures: list[Callable[[], Cost]], moved_bytes: float | None = None) -> None:
        """Ours comes first, and is deterministic as in training. The rivals need not be."""
        torch.use_deterministic_algorithms(True)
        ours = measures[0]()
        torch.use_deterministic_algorithms(False)
        cells = [str(ours)]
        for measure in measures[1:]:
            try:
                cells.append(str(measure()))
            except Exception as error:  # Such as a full card, or Triton without Python's headers.
                print(f"{name}: a rival failed: {error}", file=sys.stderr)
                cells.append(f"failed: {type(error).__name__}")
        share = f"{moved_bytes / ours.seconds / self.bandwidth:.0%}" if moved_bytes else ""
        print("|", " | ".join([name, *cells, share]), "|", flush=True)

    def race_case(self, case: Case) -> None:
        torch.compiler.reset()
        functions = [case.fused, case.plain, self.compiled(case.plain)]
        slopes = [torch.randn_like(value) for value in case.outputs(case.fused)]

        def whole(function: Function) -> None:
            torch.autograd.grad(case.outputs(function), case.inputs, slopes)

        def backward_cost(function: Function) -> Cost:
            graphs = (case.outputs(function) for _ in range(5 if self.device == "cuda" else 1))
            costs = [self.once(partial(torch.autograd.grad, own, case.inputs, slopes)) for own in graphs]
            return sorted(costs, key=lambda one: one.seconds)[len(costs) // 2]

        if case.traffic is None:
            self.report(case.name, [partial(self.cost, partial(whole, own), 5) for own in functions])
            return
        forward, backward = (share * case.inputs[0].nbytes for share in case.traffic)
        self.report(
            f"{case.name}, forward",
            [partial(self.cost, partial(case.outputs, own)) for own in functions],
            forward,
        )
        self.report(f"{case.name}, backward", [partial(backward_cost, own) for own in functions], backward)

    def race_adamw(self, scale: Scale) -> None:
        sides = [scale.shape.hidden, scale.shape.inner] * 7 * scale.shape.layers
        gradients, state = adamw_state([(scale.rank, side) for side in sides], self.device)
        parameters = state[: len(gradients)]
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient

        def step(optimizer: torch.optim.Optimizer) -> None:
            torch.nn.utils.clip_grad_norm_(parameters, 1)
            optimizer.step()

        works: list[Work] = [partial(ops.adamw, gradients, state, 1e-3, 0.01, 1, 1)]
        works += [partial(step, torch.optim.AdamW(parameters, fused=fused)) for fused in (None, True)]
        moved = 8 * sum(value.nbytes for value in gradients)
        self.report(
            "AdamW in fp32 (the third is fused=True)", [partial(self.cost, work) for work in works], moved
        )

    def race_training(self, scale: Scale) -> None:
        torch.compiler.reset()
        weights = scale.shape.random_weights(self.device, torch.bfloat16)
        tokens = torch.randint(scale.shape.vocabulary, [8, scale.length + 1])
        lesson = (tokens, scale.length // 2 + 1, torch.rand(8).tolist())
        learner = learner_for(scale.shape, weights, scale.rank)
        models = [
            eager.Model(scale.shape, weights, learner.parameters()),
            eager.Model(scale.shape, weights, learner.parameters(), self.compiled),
        ]

        def step(model: eager.Model, optimizer: torch.optim.Optimizer) -> None:
            model.learn(*lesson)
            torch.nn.utils.clip_grad_norm_(model.adapter.values(), 1)
            optimizer.step()
            optimizer.zero_grad()

        # At this size there is no room for float64. Unrelated logits would be about 1 apart.
        gap = (torch.tensor(learner.learn(*lesson, True)) - models[0].learn(*lesson).cpu()).abs().mean()
        require(gap < 0.3, f"the large model's log-probabilities are {gap:.2f} from eager's")
        works: list[Work] = [lambda: (learner.learn(*lesson, True), learner.update(1e-5))]
        works += [
            partial(step, own, torch.optim.AdamW(own.adapter.values(), lr=1e-5, fused=True)) for own in models
        ]
        size = sum(value.nbytes for value in weights.values()) / 1e9
        name = f"A GRPO step on 8 x {scale.length} tokens, beside {size:.1f} GB of weights"
        self.report(name, [partial(self.cost, work, 3) for work in works])


def race_all(device: str) -> None:
    scale, track = scale_for(device), Track(device)
    like = torch.empty(0, device=device, dtype=torch.bfloat16)
    print(f"{scale}\nA copy moves {track.bandwidth / 1e9:.0f} GB/s, read and written.")
    print("Querist runs deterministic algorithms, and its rivals the fastest.\n")
    print("| Median time, extra peak memory | Querist | Eager | torch.compile | Share of a copy's speed |")
    print("|---|---:|---:|---:|---:|")
    for case in layer_cases(like, scale.layer_rows, scale.shape):
        track.race_case(case)
    for kept_share in (1, 0.5):
        track.race_case(projection_case(like, scale.projected_rows, scale.shape, kept_share))
    track.race_adamw(scale)
    track.race_training(scale)
