"""Querist for Python: runs, environments, metrics and tables. The `querist` program comes with it.

import querist

run = querist.run("docci", lambda turn: querist.answer(turn.request), "runs/mine", split="sample")
print(run.score)
"""

from querist._core import __version__
from querist.batch import BatchEnv, fail
from querist.env import Env
from querist.errors import ChildDied, EpisodeEnded, Incomplete, InputError, QueristError, UnknownEpisode
from querist.metrics import Difference, Estimate, Score, clustered_mean, paired_difference, score
from querist.outcome import Outcome, Rewards
from querist.policy import Exchange, Move, Outage, PastTurn, Turn, answer, ask, say, serve, serve_batches
from querist.program import PREFIX, PROGRAM
from querist.running import Run, Verification, run, tasks, verify
from querist.runs import Comparison, Gate, Part, Slice, compare, compare_across, episodes, explain, summaries
from querist.tables import (
    AdjustedMean,
    Coefficient,
    Contrast,
    Leaderboard,
    Regression,
    leaderboard,
    regress,
    report,
)

__all__ = [
    "PREFIX",
    "PROGRAM",
    "AdjustedMean",
    "BatchEnv",
    "ChildDied",
    "Coefficient",
    "Comparison",
    "Contrast",
    "Difference",
    "Env",
    "EpisodeEnded",
    "Estimate",
    "Exchange",
    "Gate",
    "Incomplete",
    "InputError",
    "Leaderboard",
    "Move",
    "Outage",
    "Outcome",
    "Part",
    "PastTurn",
    "QueristError",
    "Regression",
    "Rewards",
    "Run",
    "Score",
    "Slice",
    "Turn",
    "UnknownEpisode",
    "Verification",
    "__version__",
    "answer",
    "ask",
    "clustered_mean",
    "compare",
    "compare_across",
    "episodes",
    "explain",
    "fail",
    "leaderboard",
    "paired_difference",
    "regress",
    "report",
    "run",
    "say",
    "score",
    "serve",
    "serve_batches",
    "summaries",
    "tasks",
    "verify",
]
