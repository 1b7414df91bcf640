"""BLEU and ROUGE of each DOCCI description against the next, all called from Python on lists of strings.

Usage: race_text.py THREADS
"""

import json
import os
import sys
import warnings

import bleuscore
import fast_rouge
import rouge_score.rouge_scorer
import rouge_score_rs.rouge_scorer
import sacrebleu
from racing import data_file, race, require_close
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

import querist

KINDS = ["rouge1", "rouge2", "rougeL"]


def descriptions() -> list[str]:
    text = data_file("docci").read_text(encoding="utf-8")
    records = json.loads(text) if text.startswith("[") else map(json.loads, text.splitlines())
    return [record.get("caption") or record["description"] for record in records]


def race_bleu(predictions: list[str], references: list[str], threads: int) -> None:
    listed = [[reference] for reference in references]

    def ours() -> list[float]:
        return [querist.score(predictions, references, "bleu", threads=threads)["bleu"].value]

    def official() -> list[float]:
        # It remembers each text that it has split, and so would do half the work in a second round.
        Tokenizer13a.__call__.cache_clear()
        TokenizerRegexp.__call__.cache_clear()
        return [sacrebleu.corpus_bleu(predictions, [references]).score]

    def rust() -> list[float]:
        return [100 * bleuscore.compute(listed, predictions, ref_len_method="sacrebleu")["bleu"]]

    for name, rival, target, rounds in [("sacreBLEU", official, 50, 5), ("bleuscore", rust, 2, 21)]:
        if threads == 1 or rival is not official:
            require_close(ours(), rival(), name)
            race(f"BLEU, {name}, {threads} threads", target, ours, rival, rounds)


def race_rouge(predictions: list[str], references: list[str], threads: int) -> None:
    def ours() -> dict[str, querist.Score]:
        return querist.score(predictions, references, KINDS, threads=threads)

    def official() -> list[dict[str, rouge_score.scoring.Score]]:
        return list(map(rouge_score.rouge_scorer.RougeScorer(KINDS).score, references, predictions))

    def batch() -> list[dict[str, rouge_score.scoring.Score]]:
        return list(rouge_score_rs.rouge_scorer.RougeScorer(KINDS).score_batch(references, predictions))

    def flat() -> object:
        return fast_rouge.score_batch_flat(references, predictions)

    own = [item for kind in KINDS for item in ours()[kind].items]
    for name, rival, target, rounds in [
        ("rouge-score", official, 150, 3),
        ("rouge-score-rs", batch, 1.5, 21),
    ]:
        if threads == 1 or rival is not official:
            found = rival()
            require_close(own, [item[kind].fmeasure for kind in KINDS for item in found], name)
            race(f"ROUGE-1/2/L, {name}, {threads} threads", target, ours, rival, rounds)
    require_close(own, [item for kind in KINDS for item in getattr(flat(), f"{kind}_fmeasure")], "rouge-rust")
    race(f"ROUGE-1/2/L, rouge-rust, {threads} threads", 1.5, ours, flat, 21)


def main() -> None:
    # The Rust rivals read it at their first call.
    os.environ["RAYON_NUM_THREADS"] = sys.argv[1]
    warnings.filterwarnings("ignore", "ROUGE's default tokenizer")
    texts = descriptions()
    race_bleu(texts[:-1], texts[1:], int(sys.argv[1]))
    race_rouge(texts[:-1], texts[1:], int(sys.argv[1]))


if __name__ == "__main__":
    main()
