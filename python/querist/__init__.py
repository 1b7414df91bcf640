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
from querist.program import PROGRAM
from querist.running import Run, Verification, run, tasks, verify
from querist.runs import Comparison, Gate, compare, episodes, summaries
from querist.tables import Coefficient, Contrast, Leaderboard, Regression, leaderboard, regress, report

__all__ = [
    "PROGRAM",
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
    "PastTurn",
    "QueristError",
    "Regression",
    "Rewards",
    "Run",
    "Score",
    "Turn",
    "UnknownEpisode",
    "Verification",
    "__version__",
    "answer",
    "ask",
    "clustered_mean",
    "compare",
    "episodes",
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
