"""How an episode of an environment ends."""

from dataclasses import dataclass
from typing import Literal

from querist.policy import Exchange


@dataclass(slots=True)
class Rewards:
    """All are None after an outage."""

    # The suite's headline.
    score: float | None
    # In nats, for each exchange. None too without a `reference`.
    information_gain: list[float] | None
    # 1 for asking on an ambiguous task, -1 on a clear one, and else 0.
    ambiguity_bonus: float | None


@dataclass(slots=True)
class Outcome:
    status: Literal["ok", "policy_error", "missing"]
    scores: dict[str, float]
    rewards: Rewards
    # The data's own id.
    task: str
    repeat: int
    cluster: str
    dialogue: list[Exchange]
    answer: str
    # Why the status is not "ok".
    reason: str | None
