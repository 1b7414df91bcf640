"""A `querist env` process, and the lines that pass to and from it."""

import contextlib
import json
import os
import subprocess
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, TypeVar, cast

from querist._process import BAD_INPUT, cause_in, describe_end, relay, start
from querist.errors import ChildDied, EpisodeEnded, Incomplete, InputError, QueristError, UnknownEpisode

Message = dict[str, Any]
Result = TypeVar("Result")

# The least that a pipe holds on Linux.
PIPE_BYTES = 4096
REFUSALS: dict[str, type[QueristError]] = {
    "bad_request": InputError,
    "unknown_episode": UnknownEpisode,
    "ended": EpisodeEnded,
    "stopped": Incomplete,
}

to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


class Child:
    """Safe from many threads, which take turns. The process ends when this is closed or collected."""

    def __init__(self, command: Sequence[str], needs_terminal: bool) -> None:
        self._process = start(command, needs_terminal, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.pid = self._process.pid
        self._owner = os.getpid()
        self._lock = threading.Lock()
        self._end = weakref.finalize(self, _end, self._process, self._owner)
        self._cause = "the environment is closed"
        self._last_errors: deque[str] = deque(maxlen=8)
        self._relay = threading.Thread(
            target=relay, args=(self._process.stderr, self._last_errors), daemon=True
        )
        self._relay.start()

    def tell(self, requests: Sequence[Message]) -> list[Message]:
        """For requests that stand or fall together."""
        return all_of(self.exchange([to_json(request) for request in requests], lambda reply: reply))

    def close(self) -> None:
        self._end()

    def exchange(
        self, requests: Sequence[str], read: Callable[[Message], Result]
    ) -> list[Result | QueristError]:
        """Takes objects as JSON, and gives each one's result or refusal, in their order.

        Each reply is read while the child works on the next.
        """
        if os.getpid() != self._owner:
            raise InputError("an environment cannot be used after a fork; make one in each process")
        try:
            payload = "".join(
                [f'{{"id":{at},{request[1:]}\n' for at, request in enumerate(requests)]
            ).encode()
        except UnicodeEncodeError as error:
            raise InputError(
                "a text holds a lone surrogate, which is not Unicode; nothing was sent"
            ) from error
        with self._lock:
            if not self._end.alive:
                raise ChildDied(self._cause)
            results: dict[int, Result | QueristError] = {}
            try:
                for reply in self._transact(payload, len(requests)):
                    results[reply["id"]] = _refusal(reply) if "error" in reply else read(reply)
            except BaseException:
                # After Ctrl-C, too, nobody knows which requests were carried out.
                self.close()
                raise
        return [results[at] for at in range(len(requests))]

    def _transact(self, payload: bytes, count: int) -> Iterator[Message]:
        source, sink = cast(IO[bytes], self._process.stdout), cast(IO[bytes], self._process.stdin)

        def send() -> None:
            # A ValueError means that the stream was closed meanwhile.
            with contextlib.suppress(BrokenPipeError, ValueError):
                sink.write(payload)
                sink.flush()

        # The child stops reading while too many replies wait, so a large batch needs its own thread.
        if len(payload) <= PIPE_BYTES:
            send()
        else:
            threading.Thread(target=send, daemon=True).start()
        unread = bytearray()
        while count > 0:
            chunk = os.read(source.fileno(), 1 << 16)
            if not chunk:
                raise self._death()
            unread += chunk
            if b"\n" in chunk:
                lines, _, unread = unread.rpartition(b"\n")
                # As one list, they parse much faster than line by line.
                replies = json.loads(b"[" + lines.replace(b"\n", b",") + b"]")
                count -= len(replies)
                yield from replies

    def _death(self) -> QueristError:
        if not self._end.alive:
            return ChildDied(self._cause)
        status = self._process.wait()
        self._relay.join(timeout=1)
        errors = "".join(self._last_errors)[-2000:].strip()
        self._cause = describe_end("env", status, errors)
        return InputError(cause_in(errors)) if status == BAD_INPUT else ChildDied(self._cause)


def all_of(results: list[Result | QueristError]) -> list[Result]:
    for result in results:
        if isinstance(result, QueristError):
            raise result
    return cast(list[Result], results)


def _refusal(reply: Message) -> QueristError:
    return REFUSALS.get(reply["kind"], QueristError)(reply["error"])


def _end(process: "subprocess.Popen[bytes]", owner: int) -> None:
    # A fork inherits this finaliser. Killing loses nothing, and the child's own children end with it.
    if os.getpid() == owner:
        process.kill()
        process.wait()
        for stream in (process.stdin, process.stdout):
            with contextlib.suppress(BrokenPipeError):
                cast(IO[bytes], stream).close()
