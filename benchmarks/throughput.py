"""Calls a second against a mock that takes 100 ms, as a share of the ideal at that concurrency.

Usage: throughput.py QUERIST
"""

import asyncio
import re
import sys
import tempfile
import time

LATENCY = 0.1
CONCURRENCY = 256
# The sample has 30 tasks, so this fills the server 60 times over.
REPEATS = 2 * CONCURRENCY
BODY = b'{"choices": [{"message": {"content": "ANSWER: x"}}]}'
REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(BODY), BODY)


async def measure(querist: str, folder: str) -> None:
    calls = 0

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        nonlocal calls
        try:
            while length := re.search(rb"Content-Length: (\d+)", await reader.readuntil(b"\r\n\r\n")):
                await reader.readexactly(int(length.group(1)))
                calls += 1
                asyncio.get_running_loop().call_later(LATENCY, writer.write, REPLY)
        except asyncio.IncompleteReadError:
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, backlog=CONCURRENCY)
    model = f"llm:mock@http://127.0.0.1:{server.sockets[0].getsockname()[1]}/v1"
    flags = (
        f"--suite nq_open --split sample --ask none --repeats {REPEATS} --concurrency {CONCURRENCY}".split()
    )
    start = time.monotonic()
    run = await asyncio.create_subprocess_exec(
        querist, "run", "--policy", model, "--out", folder, *flags, stdout=asyncio.subprocess.DEVNULL
    )
    if await run.wait() != 0:
        sys.exit("the run failed")
    rate = calls / (time.monotonic() - start)
    print(f"{calls} calls at {rate:.0f} a second: {rate * LATENCY / CONCURRENCY:.1%} of the ideal")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(measure(sys.argv[1], scratch))
