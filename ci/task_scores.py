"""Turns `querist export --json` into CSV with a row for each task and a column for each policy's score.

The result holds no text of the data, so it can be published where the dialogues cannot.
"""

import csv
import json
import sys

KEYS = ["suite", "user", "patience", "task", "cluster"]


def main() -> None:
    scores: dict[tuple[str, ...], dict[str, float]] = {}
    for episode in map(json.loads, sys.stdin):
        scores.setdefault(tuple(episode[key] for key in KEYS), {})[episode["label"]] = episode["score"]
    policies = sorted({policy for row in scores.values() for policy in row})
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*KEYS, *policies])
    for task, row in sorted(scores.items()):
        writer.writerow([*task, *(f"{row[policy]:.10g}" if policy in row else "" for policy in policies)])


if __name__ == "__main__":
    main()
