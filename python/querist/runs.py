"""Finished runs: as tidy rows, and compared."""

import dataclasses
import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import querist._core as _core
from querist.errors import InputError
from querist.metrics import names
from querist.settings import Path, path_text

Row = dict[str, str | int | float | None]
Verdict = Literal["pass", "inconclusive", "incomplete", "regression"]


@dataclass(frozen=True)
class Comparison:
    """The fields of `querist compare --json`. What is undefined is None."""

    suite: str
    condition: str
    metric: str
    direction: Literal["higher", "lower"]
    base: float | None
    candidate: float | None
    difference: float | None
    margin: float
    se: float | None
    ci: list[float] | None
    method: str | None
    p: float | None
    p_adjusted: float | None
    n: int
    clusters: int
    missing: int
    bounds: list[float] | None
    verdict: Verdict


@dataclass(frozen=True)
class Gate:
    verdict: Verdict
    comparisons: list[Comparison]
    # What a reader must know before trusting the verdict.
    warnings: list[str]


def episodes(*runs: Path, text: bool = False) -> list[Row]:
    """A row for each episode, as in `querist export`; `text` adds the dialogue and the answer."""
    return _rows(runs, summary=False, text=text)


def summaries(*runs: Path) -> list[Row]:
    """A row for each run and metric, with its clustered error."""
    return _rows(runs, summary=True, text=False)


def compare(
    base: Path,
    candidate: Path,
    metrics: str | Iterable[str] = (),
    *,
    margin: float | Mapping[str, float] | None = None,
    over: str = "",
    on_common: bool = False,
    threads: int = 0,
) -> Gate:
    """As `querist compare`, for two runs or folders of runs. With no metric, it takes the headline."""
    if isinstance(margin, Mapping):
        margins = [f"{metric}={value}" for metric, value in margin.items()]
    else:
        margins = [] if margin is None else [str(margin)]
    found = json.loads(
        _core.compare(
            path_text(base), path_text(candidate), names(metrics), margins, over, on_common, threads
        )
    )
    fields = [field.name for field in dataclasses.fields(Comparison)]
    comparisons = [Comparison(**{name: one[name] for name in fields}) for one in found["comparisons"]]
    return Gate(found["verdict"], comparisons, found["warnings"])


def _rows(runs: tuple[Path, ...], summary: bool, text: bool) -> list[Row]:
    if not runs:
        raise InputError("give one or more runs, or folders of runs")
    rows, missing = _core.rows([path_text(run) for run in runs], summary, text)
    for run, count in missing.items():
        warnings.warn(f"{run}: {count} episodes are missing, and have no scores", stacklevel=3)
    return rows
