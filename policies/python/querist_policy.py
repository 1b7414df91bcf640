"""Makes one Python function a Querist policy. It needs Python 3.9 and nothing else; copy it freely.

from querist_policy import Move, Turn, answer, ask, serve

def act(turn: Turn) -> Move:
    return ask("Which year?") if turn.may_ask else answer("2019")

serve(act)
"""

from __future__ import annotations

import errno
import json
import os
import queue
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple, Optional, TextIO

PROTOCOL = 1
# How long a batch that is not full waits for another turn, in seconds.
LINGER = 0.005

Message = dict[str, Any]
Fields = Optional[Mapping[str, Any]]  # noqa: UP045 (Python 3.9 cannot evaluate the newer form)


class PastTurn(NamedTuple):
    question: str
    answer: str


class Exchange(NamedTuple):
    question: str
    reply: str


@dataclass(frozen=True)
class Turn:
    """All that a policy may see. `seed` is the same for every turn of an episode; draw randomness from it."""

    suite: str
    seed: int
    instructions: str
    context: str
    history: list[PastTurn]
    request: str
    dialogue: list[Exchange]
    may_ask: bool
    must_ask: bool
    # The chat that `llm:` would send, where `serve` was given `messages=True`.
    messages: list[dict[str, str]] | None = None
    # The value of each option that `serve` declared, of the same type as its default.
    options: Mapping[str, Any] = field(default_factory=dict)


class Move(NamedTuple):
    kind: str
    text: str


class _ReportedMove(Move):
    """A move with what the policy tells of it. It still unpacks as a kind and a text."""

    report: Message


def _move(kind: str, text: str, confidence: float | None, usage: Fields, meta: Fields) -> Move:
    move = _ReportedMove(kind, text)
    report = {"confidence": confidence, "usage": usage, "meta": meta}
    # A value that JSON cannot hold fails here, in the policy's own call. NumPy's and PyTorch's become plain.
    # NaN and infinity become text, since a slip in a report must not cost the move.
    given = {name: value for name, value in report.items() if value is not None}
    move.report = json.loads(json.dumps(given, default=_plain), parse_constant=str) if given else {}
    return move


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"confidence, usage and meta hold only what JSON can; got {value!r:.80}")


def ask(question: str, *, usage: Fields = None, meta: Fields = None) -> Move:
    """`usage` has the move's "input_tokens" and "output_tokens". `meta` is kept with the episode."""
    return _move("ask", question, None, usage, meta)


def answer(text: str, *, confidence: float | None = None, usage: Fields = None, meta: Fields = None) -> Move:
    """`confidence` is the score that the policy expects for this answer, from 0 to 1."""
    return _move("answer", text, confidence, usage, meta)


def say(
    text: str,
    *,
    truncated: bool = False,
    confidence: float | None = None,
    usage: Fields = None,
    meta: Fields = None,
) -> Move:
    """A model's raw words, which Querist reads as it does for `llm:`.

    Words that were `truncated` at a cap on tokens are no move: their episode fails, and is counted as such.
    """
    return _move("truncated" if truncated else "text", text, confidence, usage, meta)


class Outage(Exception):
    """Raise it where something that the policy needs is down: the episode is then missing, and not wrong.

    A lost connection, a time-out, and an HTTP status of 408, 429 or 5xx count as one without being told.
    """


# The base classes of such errors in Python, requests, urllib3, httpx, aiohttp and the vendors' clients.
# They go by name, so that none of those is imported.
OUTAGE_TYPES = frozenset(
    """Outage ConnectionError TimeoutError timeout gaierror Timeout ChunkedEncodingError IncompleteRead
    MaxRetryError TransportError ClientConnectionError APIConnectionError SSLEOFError""".split()
)
OUTAGE_ERRNOS = (errno.EHOSTUNREACH, errno.EHOSTDOWN, errno.ENETUNREACH, errno.ENETDOWN)


BatchPolicy = Callable[[list[Turn]], Sequence[Move]]


def serve(
    policy: Callable[[Turn], Move],
    *,
    name: str | None = None,
    revision: str = "",
    messages: bool = False,
    options: Fields = None,
) -> None:
    """Plays one turn at a time until the run ends.

    A `revision` promises that the moves are the same whenever it is, so change it with the code and weights.
    Only with one is a stored run resumed or reused without `--resume`.

    `options` are the defaults of `turn.options`, which `--set policy.option.NAME=VALUE` changes.
    """
    serve_batches(
        lambda turns: [policy(turns[0])],
        size=1,
        name=name,
        revision=revision,
        messages=messages,
        options=options,
    )


def serve_batches(
    policy: BatchPolicy,
    *,
    size: int,
    name: str | None = None,
    revision: str = "",
    messages: bool = False,
    options: Fields = None,
) -> None:
    """Plays up to `size` turns of different episodes in one call, which returns a move for each, in order."""
    source, output = _take_standard_streams()
    source.readline()
    name = name or os.path.splitext(os.path.basename(sys.argv[0]))[0]
    _send(output, [hello(name, revision, size, messages, options)])
    for batch in _batches(source, size):
        _send(output, replies(policy, batch))


def hello(name: str, revision: str, size: int, messages: bool, options: Fields) -> Message:
    about = {"name": name, "revision": revision, "concurrency": size, "messages": messages}
    return {"type": "hello", "protocol": PROTOCOL, **about, "options": dict(options or {})}


def _take_standard_streams() -> tuple[BinaryIO, TextIO]:
    """Keeps both for the protocol. Prints then go to the run's log, and a fork finds stdin unlocked."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return streams


def _send(output: TextIO, messages: list[Message]) -> None:
    output.write("".join(json.dumps(message) + "\n" for message in messages))
    output.flush()


def _batches(source: BinaryIO, size: int) -> Iterator[list[Message]]:
    if size == 1:
        yield from ([json.loads(line)] for line in source)
        return
    lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def read() -> None:
        for line in source:
            lines.put(line)
        lines.put(b"")

    threading.Thread(target=read, daemon=True).start()
    batch: list[Message] = []
    while True:
        try:
            line = lines.get(timeout=LINGER if batch else None)
        except queue.Empty:
            line = None
        if line:
            batch.append(json.loads(line))
        if batch and (not line or len(batch) == size):
            yield batch
            batch = []
        if line == b"":
            return


def read_turn(message: Message) -> Turn:
    return Turn(
        message["suite"],
        message["seed"],
        message["instructions"],
        message["context"],
        [PastTurn(item["question"], item["answer"]) for item in message["history"]],
        message["request"],
        [Exchange(item["question"], item["reply"]) for item in message["dialogue"]],
        message["may_ask"],
        message["must_ask"],
        message.get("messages"),
        message.get("options", {}),
    )


def move_fields(move: Move) -> Message:
    return {"error": "truncated", "kind": "truncated"} if move.kind == "truncated" else {move.kind: move.text}


def _is_outage(error: BaseException) -> bool:
    """Clients wrap the error that they met in one of their own, or in a group, so those count too."""
    errors = [error]
    for one in errors:
        holders = (one, getattr(one, "response", None))
        statuses = [getattr(holder, name, None) for holder in holders for name in ("status_code", "status")]
        if (
            any(isinstance(status, int) and (status in (408, 429) or status >= 500) for status in statuses)
            or any(kind.__name__ in OUTAGE_TYPES for kind in type(one).__mro__)
            or (isinstance(one, OSError) and one.errno in OUTAGE_ERRNOS)
        ):
            return True
        members = getattr(one, "exceptions", ())
        inner = [one.__cause__ or one.__context__, *(members if isinstance(members, tuple) else ())]
        errors += [other for other in inner if isinstance(other, BaseException) and other not in errors]
    return False


def replies(
    policy: BatchPolicy, batch: list[Message], on_error: Callable[[Exception], None] | None = None
) -> list[Message]:
    """Gives the reply to each turn. An exception goes to `on_error`, or else its traceback is printed."""
    try:
        moves = list(policy([read_turn(message) for message in batch]))
        if len(moves) != len(batch):
            raise ValueError(f"the policy returned {len(moves)} moves for {len(batch)} turns")
        for move in moves:
            if not isinstance(move, Move) or not isinstance(move.text, str):
                raise TypeError(f"return ask(text) or answer(text), with a str; got {move!r:.80}")
        return [
            {"id": message["id"], **move_fields(moves[at]), **getattr(moves[at], "report", {})}
            for at, message in enumerate(batch)
        ]
    except Exception as error:
        if on_error:
            on_error(error)
        else:
            traceback.print_exc()
        kind = "outage" if _is_outage(error) else "policy"
        failure = {"error": f"{type(error).__name__}: {error}", "kind": kind}
    if len(batch) > 1 and kind == "policy":
        # One by one, so that only the guilty turn fails.
        return [reply for message in batch for reply in replies(policy, [message], on_error)]
    return [{"id": message["id"], **failure} for message in batch]
