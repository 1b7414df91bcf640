"""Plays a Python function for a `querist run` process, and shows the run's progress."""

import contextlib
import json
import select
import socket
import time
import traceback
import warnings
from collections.abc import Iterator

from querist.policy import LINGER, BatchPolicy, Message, replies


class Caller:
    """Our end of the run's socket. All of it happens on the calling thread, where Ctrl-C arrives."""

    def __init__(self, policy: BatchPolicy | None, hello: Message, shows_progress: bool) -> None:
        self._policy = policy
        self._hello = hello
        self._shows_progress = shows_progress
        self._last_call = 0.0
        self.first_error: Exception | None = None

    def serve(self, link: socket.socket) -> None:
        """Returns once the process has closed its end."""
        # It is imported here, since that takes longer than the rest of the package. Its advice to install
        # ipywidgets is needless: it draws a bar of text without them.
        with warnings.catch_warnings(action="ignore"):
            from tqdm.auto import tqdm

        bar = tqdm(unit="episode", delay=0.5, leave=False, disable=not self._shows_progress)
        with bar, contextlib.suppress(ConnectionError):
            for messages in self._batches(link):
                turns = [message for message in messages if message["type"] == "turn"]
                for message in messages:
                    if message["type"] == "hello":
                        _send(link, [self._hello])
                    elif message["type"] == "progress":
                        bar.total = message["total"]
                        bar.update(message["done"] - bar.n)
                if turns and self._policy:
                    start = time.monotonic()
                    _send(link, replies(self._policy, turns, self._note))
                    self._last_call = time.monotonic() - start

    def _batches(self, link: socket.socket) -> Iterator[list[Message]]:
        """A batch that is not full waits for another turn, for a small part of the time that a call takes."""
        size = self._hello["concurrency"]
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
            if turns in (0, size) or not readable.poll(1000 * min(max(LINGER, self._last_call / 4), 1)):
                yield messages
                messages = []

    def _note(self, error: Exception) -> None:
        """One traceback says enough, and thousands would bury a notebook."""
        if self.first_error is None:
            self.first_error = error
            traceback.print_exception(error)


def _send(link: socket.socket, messages: list[Message]) -> None:
    link.sendall("".join(json.dumps(message) + "\n" for message in messages).encode())
