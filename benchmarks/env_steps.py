"""Steps a second from Python, with the scripted user on AmbigNQ. Resets are inside the time, and not counted.

Each episode asks a question, and then answers with the reply. Usage: env_steps.py
"""

import statistics
import time

from querist import BatchEnv, Move, Turn, answer, ask

GROUP = 8


def act(turns: list[Turn]) -> list[Move]:
    return [
        answer(turn.dialogue[0].reply) if turn.dialogue else ask(f"What do you mean by: {turn.request}")
        for turn in turns
    ]


def rate(env: BatchEnv, batch: int, repeat: int) -> float:
    group = min(GROUP, batch)
    steps = 0
    start = time.perf_counter()
    for first in range(0, env.tasks, batch // group):
        tasks = range(first, min(first + batch // group, env.tasks))
        steps += sum(len(outcome.dialogue) + 1 for outcome in env.play(act, tasks, n=group, repeat=repeat))
    return steps / (time.perf_counter() - start)


def main() -> None:
    print("episodes at once | with messages | steps a second, the median of 5 | against one at a time")
    for messages in (False, True):
        with BatchEnv("ambignq", user="scripted", messages=messages) as env:
            rates = {
                batch: statistics.median(rate(env, batch, repeat) for repeat in range(5))
                for batch in (1, 32, 256)
            }
        for batch, found in rates.items():
            print(f"{batch} | {messages} | {found:,.0f} | {found / rates[1]:.1f}")


if __name__ == "__main__":
    main()
