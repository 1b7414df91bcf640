"""One episode at a time, in Gymnasium's manner."""

import dataclasses
import itertools
import random
from collections.abc import Iterator, Mapping
from typing import Any, Self, Unpack

from querist.batch import Action, BatchEnv
from querist.errors import InputError, UnknownEpisode
from querist.policy import Turn
from querist.settings import Settings

Info = dict[str, Any]


class Env:
    """Use it in a `with`, or close it."""

    def __init__(self, suite: str, **settings: Unpack[Settings]) -> None:
        self.batch = BatchEnv(suite, **settings)
        self._draws = _draws(self.batch.tasks, None)
        self._current: tuple[int, Turn] | None = None

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, int] | None = None
    ) -> tuple[Turn, Info]:
        """Starts the next task, and after the last goes through them again with the next repeat.

        A seed starts over, and shuffles each pass. `options` may name the "task", and its "repeat".
        """
        if options and ("task" not in options or options.keys() - {"task", "repeat"}):
            raise InputError(f"options take a 'task', and may add a 'repeat'; got {list(options)}")
        if seed is not None:
            self._draws = _draws(self.batch.tasks, random.Random(seed))
        task, repeat = (options["task"], options.get("repeat", 0)) if options else next(self._draws)
        ((episode, view),) = self.batch.reset([task], repeat=repeat).items()
        if self._current:
            self.batch.discard([self._current[0]])
        self._current = episode, view
        return view, {"task": task, "repeat": repeat}

    def step(self, action: Action) -> tuple[Turn, float | None, bool, bool, Info]:
        """Gives the view, the reward, `terminated`, `truncated` and, at the end, `info["outcome"]`.

        The reward is 0 until the end, and then the headline. An outage truncates, with a reward of None.
        """
        if self._current is None:
            raise UnknownEpisode("there is no episode yet; call reset first")
        episode, view = self._current
        result = self.batch.step({episode: action})[episode]
        if isinstance(result, Turn):
            return result, 0.0, False, False, {}
        last = dataclasses.replace(
            view, dialogue=result.dialogue, may_ask=False, must_ask=False, messages=None
        )
        missing = result.status == "missing"
        return last, result.rewards.score, not missing, missing, {"outcome": result}

    def close(self) -> None:
        self.batch.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _draws(tasks: int, shuffler: random.Random | None) -> Iterator[tuple[int, int]]:
    for repeat in itertools.count():
        order = shuffler.sample(range(tasks), tasks) if shuffler else range(tasks)
        yield from ((task, repeat) for task in order)
