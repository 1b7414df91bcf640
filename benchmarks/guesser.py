"""A policy that asks up to three questions, and then answers "right" with a set chance.

Usage: guesser.py CHANCE NAME, where the name gives it draws of its own.
"""

import json
import random
import sys

chance, name = float(sys.argv[1]), sys.argv[2]
print(json.dumps({"type": "hello", "protocol": 1, "revision": "1"}), flush=True)
for turn in map(json.loads, sys.stdin):
    if turn.get("type") == "turn":
        draw = random.Random(f"{name} {turn['seed']}")
        questions, is_right = draw.randrange(4), draw.random() < chance
        asks = turn["may_ask"] and len(turn["dialogue"]) < questions
        move = {"ask": "Which?"} if asks else {"answer": "right" if is_right else "wrong"}
        print(json.dumps({"id": turn["id"], **move}), flush=True)
