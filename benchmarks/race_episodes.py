"""Episodes on NQ-Open in which a model asks twice and then answers, against a server that replies at once.

Querist's time is that of the whole command. Inspect AI's is that of `eval`, after a first run.
"""

import asyncio
import json
import multiprocessing
import re
import socket
import tempfile
from pathlib import Path
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser
from inspect_ai.scorer import exact
from racing import data_file, querist, race, require

EPISODES = 1000
CONCURRENCY = 16
QUESTION = "Which one do you mean?"
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def response(text: str) -> bytes:
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 100, "completion_tokens": 5, "total_tokens": 105}
    body = json.dumps(
        {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": "m",
            "choices": [choice],
            "usage": usage,
        }
    )
    head = f"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: {len(body)}"
    return f"{head}\r\n\r\n{body}".encode()


async def serve(listener: socket.socket) -> None:
    ask, answer = response(f"ASK: {QUESTION}"), response("ANSWER: 2017")

    class Instant(asyncio.Protocol):
        pending = b""

        def connection_made(self, transport: Any) -> None:
            self.transport = transport

        def data_received(self, data: bytes) -> None:
            self.pending += data
            head, gap, body = self.pending.partition(b"\r\n\r\n")
            if gap and (length := LENGTH.search(head)) and len(body) >= int(length[1]):
                self.pending = b""
                self.transport.write(ask if body.count(QUESTION.encode()) < 2 else answer)

    await (await asyncio.get_running_loop().create_server(Instant, sock=listener)).serve_forever()


def converse() -> Any:
    """The user's replies are given, so Inspect AI is spared the simulation that Querist does."""

    async def solve(state: Any, generate: Any) -> Any:
        for reply in state.metadata["replies"]:
            state = await generate(state)
            require(state.output.completion == f"ASK: {QUESTION}", "a question")
            state.messages.append(ChatMessageUser(content=reply))
        state = await generate(state)
        state.output.completion = state.output.completion.removeprefix("ANSWER: ")
        return state

    return solve


def main(folder: str, url: str) -> None:
    lines = data_file("nq_open").read_text(encoding="utf-8").splitlines()[:EPISODES]
    Path(folder, "tasks.jsonl").write_text("\n".join(lines), encoding="utf-8")

    def ours() -> Path:
        out = tempfile.mkdtemp(dir=folder)
        flags = ["--suite=nq_open", "--ask=fixed", "--max-questions=2", "--concurrency", CONCURRENCY]
        flags += ["--user=scripted"]
        querist("run", *flags, "--data", f"{folder}/tasks.jsonl", "--policy", f"llm:m@{url}", "--out", out)
        return Path(out, "episodes.jsonl")

    episodes = [json.loads(line) for line in ours().read_text(encoding="utf-8").splitlines()]
    require(all(episode["status"] == "ok" and len(episode["dialogue"]) == 2 for episode in episodes), "turns")
    samples = [
        Sample(
            input=task["question"],
            target=task["answer"],
            metadata={"replies": [exchange["reply"] for exchange in episode["dialogue"]]},
        )
        for task, episode in zip(map(json.loads, lines), episodes, strict=True)
    ]
    solver = inspect_ai.solver.solver(converse)

    def theirs() -> Any:
        (log,) = inspect_ai.eval(
            inspect_ai.Task(samples, solver=solver(), scorer=exact()),
            model="openai-api/instant/m",
            model_base_url=url,
            model_args={"api_key": "none"},
            max_connections=CONCURRENCY,
            log_dir=folder,
            log_realtime=False,
            display="none",
        )
        require(log.status == "success", str(log.error))
        return log

    correct = [sample.scores["exact"].value == "C" for sample in theirs().samples]
    require(any(correct) and correct == [episode["scores"]["em"] == 1 for episode in episodes], "exact match")
    race(f"{EPISODES} three-turn episodes, {CONCURRENCY} at once, Inspect AI", 30, ours, theirs, 3)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, socket.create_server(("127.0.0.1", 0)) as bound:
        multiprocessing.get_context("fork").Process(
            target=lambda: asyncio.run(serve(bound)), daemon=True
        ).start()
        main(scratch, f"http://127.0.0.1:{bound.getsockname()[1]}/v1")
