"""Many episodes at once."""

import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Self, Unpack

from querist._child import Child, Message, all_of, to_json
from querist.errors import Incomplete, InputError, QueristError
from querist.outcome import Outcome, Rewards
from querist.policy import PROTOCOL, Exchange, Move, Turn, move_fields, read_turn
from querist.settings import Path, Settings, command_line

# A str is a model's raw text.
Action = Move | str


def fail(why: str) -> Move:
    """The policy's own failure, such as a prompt beyond its context. The episode ends, and scores 0."""
    return Move("error", why)


class BatchEnv:
    """Episodes by number. Use it in a `with`, or close it."""

    def __init__(self, suite: str, **settings: Unpack[Settings]) -> None:
        command = command_line("env", {"suite": suite}, settings, Settings)
        self._child = Child(command, needs_terminal=settings.get("user") == "human")
        self._open: set[int] = set()
        request = {"type": "hello", "protocol": PROTOCOL, "messages": bool(settings.get("messages"))}
        (hello,) = self._child.tell([request])
        self.tasks: int = hello["tasks"]
        self.split: str = hello["split"]
        self.headline: str = hello["headline"]
        # Equal to that of a run with the same flags.
        self.signature: str = hello["signature"]
        self.pid = self._child.pid

    def reset(self, tasks: Iterable[int], *, n: int = 1, repeat: int = 0) -> dict[int, Turn]:
        """Opens `n` episodes of each task, which share its intent and patience, and gives their views.

        A task is a position below `self.tasks`. Another `repeat` draws another intent and patience.
        Episodes that are open stay so.
        """
        positions = [operator.index(task) for task in tasks]
        for task in positions:
            if not 0 <= task < self.tasks:
                raise InputError(f"there is no task {task}; they run from 0 to {self.tasks - 1}")
        if n < 1 or repeat < 0:
            raise InputError(f"n must be 1 or more, and repeat 0 or more; got {n} and {repeat}")
        group = {"type": "reset", "n": operator.index(n), "repeat": operator.index(repeat)}
        groups = self._child.exchange([to_json(group | {"task": task}) for task in positions], _views)
        views = {episode: view for opened in all_of(groups) for episode, view in opened}
        self._open.update(views)
        return views

    def step(self, moves: Mapping[int, Action]) -> dict[int, Turn | Outcome]:
        """Gives each episode's next view, or its end. If any episode is not open, none moves."""
        requests = {operator.index(episode): _step_request(episode, move) for episode, move in moves.items()}
        if len(requests) < len(moves):
            raise InputError("an episode has two moves in one batch")
        # The child knows whether such an episode has ended, or never was.
        if strays := requests.keys() - self._open:
            all_of(self._child.exchange([requests[episode] for episode in strays], dict))
        results: dict[int, Turn | Outcome] = {}
        refusal = None
        for episode, result in zip(
            requests, self._child.exchange(list(requests.values()), _result), strict=True
        ):
            if not isinstance(result, Turn):
                self._open.discard(episode)
            if isinstance(result, QueristError):
                refusal = refusal or result
            else:
                results[episode] = result
        if isinstance(refusal, Incomplete):
            refusal.results = results
        if refusal:
            raise refusal
        return results

    def play(
        self,
        policy: Callable[[list[Turn]], Sequence[Action]],
        tasks: Iterable[int],
        *,
        n: int = 1,
        repeat: int = 0,
    ) -> list[Outcome]:
        """Resets, and steps to the end. The outcomes are in the tasks' order, `n` of each."""
        views = self.reset(tasks, n=n, repeat=repeat)
        outcomes: dict[int, Outcome] = {}
        while views:
            moves = policy(list(views.values()))
            if len(moves) != len(views):
                raise InputError(f"the policy returned {len(moves)} moves for {len(views)} turns")
            results = self.step(dict(zip(views, moves, strict=True)))
            views = {episode: view for episode, view in results.items() if isinstance(view, Turn)}
            outcomes |= {episode: end for episode, end in results.items() if isinstance(end, Outcome)}
        return [outcomes[episode] for episode in sorted(outcomes)]

    def discard(self, episodes: Iterable[int]) -> None:
        """Frees episodes that will not be played to their end."""
        numbers = [operator.index(episode) for episode in episodes]
        self._child.tell([{"type": "close", "episode": episode} for episode in numbers])
        self._open.difference_update(numbers)

    def record_training(self, checkpoint: Path) -> None:
        """Adds all the tasks' clusters to the folder's record, so that `run` refuses to score it on them."""
        self._child.tell([{"type": "record_training", "folder": os.path.abspath(checkpoint)}])

    def close(self) -> None:
        self._child.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _step_request(episode: int, move: Action) -> str:
    kind, text = move if isinstance(move, tuple) else ("text", move)
    if kind not in ("ask", "answer", "text", "error", "truncated") or not isinstance(text, str):
        raise TypeError(f"a move is ask(text), answer(text) or a model's raw text; got {move!r:.80}")
    return to_json({"type": "step", "episode": operator.index(episode), **move_fields(Move(kind, text))})


def _views(reply: Message) -> list[tuple[int, Turn]]:
    return [(one["episode"], read_turn(one["view"])) for one in reply["episodes"]]


def _result(reply: Message) -> Turn | Outcome:
    if not reply["done"]:
        return read_turn(reply["view"])
    rewards = reply["rewards"]
    return Outcome(
        status=reply["status"],
        scores=reply["scores"],
        rewards=Rewards(rewards["score"], rewards["information_gain"], rewards["ambiguity_bonus"]),
        task=reply["task"],
        repeat=reply["repeat"],
        cluster=reply["cluster"],
        dialogue=[Exchange(item["question"], item["reply"]) for item in reply["dialogue"]],
        answer=reply["answer"],
        reason=reply["reason"],
    )
