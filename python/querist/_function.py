"""Plays a Python function for a `querist run` process, and shows the run's progress."""

import contextlib
import functools
import hashlib
import inspect
import json
import select
import socket
import traceback
from collections.abc import Iterator
from types import CodeType

from querist.policy import LINGER, BatchPolicy, Message, replies


def fingerprint(policy: object) -> str:
    """A hash of the function's own code, so that an edit is noticed where a revision was not changed."""
    parts: list[object] = []
    while isinstance(policy, functools.partial):
        parts += [*policy.args, *policy.keywords.items()]
        policy = policy.func
    function = inspect.unwrap(policy if inspect.isroutine(policy) else type(policy).__call__)
    parts += [getattr(function, name, None) for name in ("__code__", "__defaults__")]
    parts += (getattr(function, "__kwdefaults__", None) or {}).items()
    return hashlib.sha256(_describe(tuple(parts)).encode()).hexdigest()[:16]


def _describe(value: object) -> str:
    """Leaves out line numbers, addresses and all that may change while the function stays the same."""
    if isinstance(value, CodeType):
        return _describe((value.co_code, value.co_names, value.co_freevars, value.co_consts))
    if isinstance(value, frozenset):
        return repr(sorted(map(_describe, value)))
    if isinstance(value, tuple):
        return repr(list(map(_describe, value)))
    return repr(value) if isinstance(value, str | bytes | int | float) else type(value).__name__


class Caller:
    """Our end of the run's socket. All of it happens on the calling thread, where Ctrl-C arrives."""

    def __init__(self, policy: BatchPolicy | None, hello: Message, shows_progress: bool) -> None:
        self._policy = policy
        self._hello = hello
        self._shows_progress = shows_progress
        self.first_error: Exception | None = None

    def serve(self, link: socket.socket) -> None:
        """Returns once the process has closed its end."""
        # Imported here, since it takes longer than the rest of the package.
        from tqdm.auto import tqdm

        bar = tqdm(unit="episode", delay=0.5, leave=False, disable=not self._shows_progress)
        with bar, contextlib.suppress(ConnectionError):
            for messages in _batches(link, self._hello["concurrency"]):
                turns = [message for message in messages if message["type"] == "turn"]
                for message in messages:
                    if message["type"] == "hello":
                        _send(link, [self._hello])
                    elif message["type"] == "progress":
                        bar.total = message["total"]
                        bar.update(message["done"] - bar.n)
                if turns and self._policy:
                    _send(link, replies(self._policy, turns, self._note))

    def _note(self, error: Exception) -> None:
        """One traceback says enough, and thousands would bury a notebook."""
        if self.first_error is None:
            self.first_error = error
            traceback.print_exception(error)


def _send(link: socket.socket, messages: list[Message]) -> None:
    link.sendall("".join(json.dumps(message) + "\n" for message in messages).encode())


def _batches(link: socket.socket, size: int) -> Iterator[list[Message]]:
    """The process sends at most `size` turns unanswered. A batch that is not full waits briefly for more."""
    readable = select.poll()
    readable.register(link, select.POLLIN)
    unread = bytearray()
    messages: list[Message] = []
    while chunk := link.recv(1 << 16):
        unread += chunk
        if b"\n" in chunk:
            *lines, unread = unread.split(b"\n")
            messages += map(json.loads, lines)
        turns = sum(message["type"] == "turn" for message in messages)
        if turns in (0, size) or not readable.poll(1000 * LINGER):
            yield messages
            messages = []
