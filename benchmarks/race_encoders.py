"""The two text encoders against the same models in transformers, on real texts that never repeat.

Usage: race_encoders.py THREADS [cpu]

With `cpu`, the clock is processor time, which suits one thread on a busy machine.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import transformers
from racing import QUERIST, require

TARGET = 3
BATCH = 32
# Our threads share a batch out in calls of this many texts, as episodes would make them.
CALL = 8

Texts = list[Any]
"""Each is a string, or a premise and a hypothesis."""


@dataclass
class Lap:
    seconds: float
    results: Any


class Ours:
    """The probe times its own work, so that the pipe to it does not count."""

    def __init__(self, threads: int, uses_cpu_time: bool) -> None:
        probe = QUERIST.with_name("querist_encoder_probe")
        self.probe = subprocess.Popen([probe], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.threads = threads
        self.clock = "cpu_seconds" if uses_cpu_time else "seconds"

    def ask(self, **request: object) -> Any:
        assert self.probe.stdin
        assert self.probe.stdout
        print(json.dumps(request), file=self.probe.stdin, flush=True)
        return json.loads(self.probe.stdout.readline())

    def lap(self, action: str, texts: Texts) -> Lap:
        reply = self.ask(do=action, texts=texts, batch=CALL, threads=self.threads)
        return Lap(reply[self.clock], torch.tensor(reply["results"]))


class Rival:
    def __init__(self, identity: str, action: str, clock: Callable[[], float]) -> None:
        self.name, revision = identity.split()[0].split("@")
        self.action, self.clock = action, clock
        kind = (
            transformers.AutoModel if action == "embed" else transformers.AutoModelForSequenceClassification
        )
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(self.name, revision=revision)
        self.model = kind.from_pretrained(self.name, revision=revision).eval()

    def compute(self, inputs: Any) -> Any:
        if self.action == "infer":
            return self.model(**inputs).logits.softmax(1)
        states = self.model(**inputs).last_hidden_state * inputs["attention_mask"].unsqueeze(2)
        return torch.nn.functional.normalize(states.sum(1))

    def tokenize(self, texts: Texts, **options: object) -> Any:
        return self.tokenizer(
            texts, truncation=True, max_length=256 if self.action == "embed" else 512, **options
        )

    def sorted_by_length(self, texts: Texts) -> Texts:
        lengths = dict(zip(texts, map(len, self.tokenize(texts)["input_ids"]), strict=True))
        return sorted(texts, key=lengths.__getitem__)

    def lap(self, texts: Texts) -> Lap:
        start = self.clock()
        with torch.inference_mode():
            results = self.compute(self.tokenize(texts, padding=True, return_tensors="pt"))
        return Lap(self.clock() - start, results)


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+", text.strip())


def docci_sentences(data: Path) -> Texts:
    records = json.loads((data / "docci/docci_test.json").read_text(encoding="utf-8"))
    return list(dict.fromkeys(sentence for record in records for sentence in sentences(record["caption"])))


def detail_pairs(data: Path) -> Texts:
    """One or two sentences of an episode's final output, with one of its hidden details."""
    pairs = []
    for line in (data / "clarifying/episodes.jsonl").read_text(encoding="utf-8").splitlines():
        episode = json.loads(line)
        parts = sentences(episode["final_output"])
        premises = [" ".join(parts[at : at + count]) for at in range(len(parts)) for count in (1, 2)]
        pairs += [(premise, detail["text"]) for detail in episode["hidden"] for premise in premises]
    return list(dict.fromkeys(pairs))


def race_batches(title: str, ours: Ours, rival: Rival, texts: Texts, rounds: int) -> None:
    """The two take turns on batches that are spread evenly over the texts, after one to warm them up."""
    batches = [texts[first : first + BATCH] for first in range(0, len(texts) - BATCH + 1, BATCH)]
    if len(batches) < 2 * rounds:
        sys.exit(f"there are too few distinct texts for {rival.name}")
    chosen = [batches[(2 * turn + 1) * len(batches) // (2 * rounds)] for turn in range(rounds)]
    times = []
    for batch in [batches[0], *chosen]:
        own, theirs = ours.lap(rival.action, batch), rival.lap(batch)
        require(float((own.results - theirs.results).abs().max()) < 1e-4, rival.name)
        times.append((own.seconds, theirs.seconds))
    ratios = [their_time / own_time for own_time, their_time in times[1:]]
    own_rate, their_rate = (rounds * BATCH / sum(side) for side in zip(*times[1:], strict=True))
    ratio = own_rate / their_rate
    print(
        f"{title}: {ratio:.2f}x ({min(ratios):.2f} to {max(ratios):.2f}); {own_rate:.1f} a second against "
        f"{their_rate:.1f}; target {TARGET}x {'met' if ratio >= TARGET else 'MISSED'}",
        flush=True,
    )


def main() -> None:
    threads, uses_cpu_time = int(sys.argv[1]), sys.argv[2:] == ["cpu"]
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    torch.set_num_threads(threads)
    transformers.logging.disable_progress_bar()
    data = Path(os.environ["QUERIST_DATA"])
    clock = time.process_time if uses_cpu_time else time.perf_counter
    identities = Ours(threads, uses_cpu_time).ask(do="identity")["results"]
    for rival, texts, rounds in [
        (Rival(identities[0], "embed", clock), docci_sentences(data), 32),
        (Rival(identities[1], "infer", clock), detail_pairs(data), 10),
    ]:
        for order, ordered in [("in order", texts), ("sorted by length", rival.sorted_by_length(texts))]:
            # Each race has a new probe, whose memo is empty.
            title = f"{rival.name}, {order}, {threads} threads"
            race_batches(title, Ours(threads, uses_cpu_time), rival, ordered, rounds)


if __name__ == "__main__":
    main()
