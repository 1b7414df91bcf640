"""Scores and clustered errors, computed in this process with the GIL released."""

import math
import warnings
from collections.abc import Hashable, Iterable, Mapping, Set
from dataclasses import dataclass
from typing import TypeVar

import querist._core as _core
from querist.errors import InputError

Item = TypeVar("Item")


@dataclass(frozen=True)
class Score:
    # For BLEU, the corpus's; else the items' mean.
    value: float
    signature: str
    # For BLEU, sentence BLEU.
    items: list[float]


@dataclass(frozen=True)
class Estimate:
    """A mean, with CR2's error and 95% interval. One cluster gives none."""

    value: float
    se: float | None
    ci: tuple[float, float] | None
    df: float | None
    n: int
    clusters: int


@dataclass(frozen=True)
class Difference:
    """Candidate minus base, by the method that `querist compare` would choose for the sample."""

    value: float
    ci: tuple[float, float]
    p: float
    method: str
    n: int
    clusters: int


def score(
    predictions: Iterable[str],
    references: Iterable[str | Iterable[str]],
    metrics: str | Iterable[str],
    *,
    tokenize: str | Iterable[str] = (),
    stem: bool = False,
    lowercase: bool = False,
    smooth: str = "exp",
    smooth_value: float | None = None,
    normalize: str = "squad",
    threads: int = 0,
) -> dict[str, Score]:
    """As `querist score`. `references` has an entry for each prediction: one text, or several."""
    texts = _listed(predictions, "predictions")
    golds = [
        gold if isinstance(gold, str) else _references(gold, at)
        for at, gold in enumerate(_listed(references, "references"))
    ]
    if not texts:
        raise InputError("predictions is empty")
    if len(golds) != len(texts):
        raise InputError(f"there are {len(texts)} predictions, but references for {len(golds)}")
    options = (stem, lowercase, smooth, smooth_value, normalize, threads)
    try:
        scores, remarks = _core.score(texts, golds, names(metrics), names(tokenize), *options)
    except TypeError:
        # Checking each text here takes longer than scoring it, so it waits until one is refused.
        _check_texts(texts, "predictions")
        for at, gold in enumerate(golds):
            _check_texts([gold] if isinstance(gold, str) else gold, f"references[{at}]")
        raise
    for remark in dict.fromkeys(remarks):
        warnings.warn(remark, stacklevel=2)
    return {name: Score(value, signature, items) for name, value, signature, items in scores}


def clustered_mean(values: Iterable[float], clusters: Iterable[Hashable]) -> Estimate:
    """The mean of values that are alike within their cluster, as in a run's summary."""
    numbers = _numbers(values, "values")
    positions = _positions(clusters, len(numbers))
    value, error = _core.clustered_mean(numbers, positions)
    se, ci, df = (error[0], (error[1], error[2]), error[3]) if error else (None, None, None)
    return Estimate(value, se, ci, df, len(numbers), max(positions) + 1)


def paired_difference(
    base: Iterable[float],
    candidate: Iterable[float],
    clusters: Iterable[Hashable],
    *,
    bounds: tuple[float, float] = (0, 1),
) -> Difference:
    """Compares two systems' scores on the same tasks. `bounds` are the least and most that a score can be."""
    before, after = _numbers(base, "base"), _numbers(candidate, "candidate")
    if len(before) != len(after):
        raise InputError(f"base has {len(before)} scores, and candidate {len(after)}")
    least, most = bounds
    if not (0 < most - least < math.inf and least <= min(before + after) and max(before + after) <= most):
        raise InputError(
            f"the scores run from {min(before + after)} to {max(before + after)}; bounds must be finite and "
            f"hold them, and are {bounds}"
        )
    positions = _positions(clusters, len(before))
    if max(positions) == 0:
        raise InputError("one cluster says nothing about the spread; a comparison needs two or more")
    differences = [one - other for one, other in zip(after, before, strict=True)]
    value, low, high, p, method = _core.mean_difference(differences, positions, most - least)
    return Difference(value, (low, high), p, method, len(before), max(positions) + 1)


def names(given: str | Iterable[str]) -> list[str]:
    return given.split(",") if isinstance(given, str) else list(given)


def _listed(given: Iterable[Item], name: str) -> list[Item]:
    """Items are matched by position. A dict or a table would give its keys, and a set any order."""
    if isinstance(given, str | bytes | Mapping | Set) or hasattr(given, "columns"):
        raise InputError(f"{name} must be a list with an entry for each item, not a {type(given).__name__}")
    return list(given)


def _references(gold: Iterable[str], at: int) -> list[str]:
    if type(gold) is list and gold:
        return gold
    if not isinstance(gold, Iterable):
        raise InputError(f"references[{at}] must be a str or a list of them, not {gold!r:.80}")
    texts = _listed(list(gold) if isinstance(gold, Set) else gold, f"references[{at}]")
    if not texts:
        raise InputError(f"references[{at}] is empty")
    return texts


def _check_texts(texts: Iterable[object], name: str) -> None:
    for at, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"{name}[{at}] must be a str, not {text!r:.80}") from None
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{name}[{at}] holds a lone surrogate, which is not Unicode") from error


def _numbers(given: Iterable[float], name: str) -> list[float]:
    numbers = []
    for at, number in enumerate(_listed(given, name)):
        if not hasattr(number, "__float__") or not math.isfinite(number):
            raise InputError(
                f"{name}[{at}] is {number!r:.80}; a missing score is neither 0 nor left out for you"
            )
        numbers.append(float(number))
    if not numbers:
        raise InputError(f"{name} is empty")
    return numbers


def _positions(clusters: Iterable[Hashable], count: int) -> list[int]:
    """Numbers the clusters in the order of their names, as a run's are, so that a bootstrap draws alike."""
    labels = _listed(clusters, "clusters")
    if len(labels) != count:
        raise InputError(f"there are {count} values, but clusters for {len(labels)}")
    for at, label in enumerate(labels):
        if label is None or str(label) == "<NA>" or label != label:
            raise InputError(f"clusters[{at}] is missing")
    order = {label: at for at, label in enumerate(sorted(dict.fromkeys(labels), key=str))}
    return [order[label] for label in labels]
