"""How often `querist study analyse` finds a difference between equal arms, and between unequal ones.

Each study is a rehearsal of six rounds. An arm's answer is right with a set chance.

Usage: study_errors.py [STUDIES]
"""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
QUERIST = ROOT / "build/bin/querist"
GUESSER = ROOT / "benchmarks/guesser.py"
STUDY = """
title = "Errors"
rounds = 6
assignment = "{assignment}"
suite = "custom"
data = "tasks.jsonl"
user = "scripted"
max_questions = 3
seed = {seed}
arms = [
  {{ name = "base", policy = "exec:{python} {guesser} 0.5 base" }},
  {{ name = "other", policy = "exec:{python} {guesser} {chance} other" }},
]
completion.code = "DONE"
texts = {{ consent = "None.", instructions = "None." }}
"""


def finds(participants: int, tasks: int, assignment: str, chance: float, seed: int) -> list[bool]:
    """Whether p is below 0.05, in all and at equal numbers of questions."""
    with tempfile.TemporaryDirectory() as folder:
        lines = [
            {"kind": "answer", "id": f"t{n}", "request": "?", "answers": ["right"]} for n in range(tasks)
        ]
        Path(folder, "tasks.jsonl").write_text("\n".join(map(json.dumps, lines)))
        Path(folder, "study.toml").write_text(
            STUDY.format(
                assignment=assignment, seed=seed, chance=chance, python=sys.executable, guesser=GUESSER
            )
        )
        run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
        run([QUERIST, "study", "simulate", "study.toml", f"--participants={participants}", "--out=study"])
        found = json.loads(run([QUERIST, "study", "analyse", "study", "--json"]).stdout)
    return [found[family]["f1"]["contrasts"][0]["p"] < 0.05 for family in ["quality", "quality-adjusted"]]


def main(studies: int) -> None:
    print("participants  tasks  assignment  difference  found  found at equal questions")
    for participants, tasks, assignment, chance in [
        (10, 24, "within", 0.5),
        (20, 700, "within", 0.5),
        (60, 24, "within", 0.5),
        (20, 24, "between", 0.5),
        (60, 24, "within", 0.65),
    ]:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            results = list(pool.map(partial(finds, participants, tasks, assignment, chance), range(studies)))
        total, adjusted = (sum(column) / studies for column in zip(*results, strict=True))
        design = f"{participants:12}  {tasks:5}  {assignment:10}  {chance - 0.5:10.2f}"
        print(f"{design}  {total:5.3f}  {adjusted:5.3f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
