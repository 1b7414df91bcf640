"""BLEU and ROUGE against sacreBLEU and rouge-score themselves."""

import json
import random
import re
import string

import pytest
from conftest import read_lines, write_lines
from nltk.stem.porter import PorterStemmer
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU

ROUGES = ["rouge1", "rouge2", "rougeL", "rougeLsum"]
PIECES = [
    *"the cat Cats sat running dying skies happily 2019 3-4 1,000.5 it's U.S.A. e-mail".split(),
    *"&amp; &lt; &quot; &amp;lt; <skipped> . , - .. ?! $ % ( ) / _ ` İstanbul ΟΔΟΣ straße ǅ".split(),
    *"Привет 你好 。 「 かな 한국 ไทย नमस्ते ١٢٣ ² ½ € — “ ” … 😀 𠀀 ｆｕｌｌ ⾀ ㇀ ︐".split(),
    *["caf\u00e9", "cafe\u0301", "\u212a", "\u200b", "\ufeff", "\x00", "\n", "\n", "-\n", "\r\n", "\t"],
    *["\u00a0", "\u2028", "\u3000", "\x1c", "\x85", "\u2009"],
]


def odd_pairs():
    draw = random.Random(0)

    def text(pieces):
        return "".join(piece + draw.choice(["", " ", " "]) for piece in pieces)

    def stray():
        return chr(draw.choice([draw.randrange(0x20, 0x3400), draw.randrange(0xF900, 0xFFF0)]))

    pairs = []
    for _ in range(2000):
        base = draw.choices([*PIECES, stray(), stray(), stray()], k=draw.randrange(16))
        texts = [
            text([piece if draw.random() < 0.85 else draw.choice(PIECES) for piece in base])
            for _ in range(draw.randint(2, 4))
        ]
        pairs.append({"prediction": texts[0], "references": texts[1:]})
    # Every mark beside every other, and lines longer than a machine word's worth of tokens.
    for letters, length in [(string.punctuation + "1a ", 40), ("1.,- a", 40), ("abc    " * 30 + "\n", 700)]:
        for _ in range(60):
            base = "".join(draw.choices(letters, k=length))
            pairs.append({"prediction": base, "references": [text(base), base[::-1]]})
    return pairs


def real_pairs(data):
    captions = [item["caption"] for item in json.loads((data / "docci/docci_test.json").read_text())]
    lines = [caption.replace(". ", ".\n") for caption in captions[:101]]
    pairs = [{"prediction": a, "references": [b]} for a, b in zip(lines, lines[1:], strict=False)]
    for item in json.loads((data / "ambignq/dev_light.json").read_text()):
        readings = [pair["question"] for pair in item["annotations"][0].get("qaPairs", [])]
        if readings:
            pairs.append({"prediction": item["question"], "references": readings[:3]})
    for item in json.loads((data / "triviaqa/EVOUNA/TQ.json").read_text())[:1000]:
        references = [str(item["answer_gpt4"]), str(item["golden_answer"])]
        pairs.append({"prediction": str(item["answer_chatgpt"]), "references": references})
    return pairs


@pytest.fixture(scope="module", params=["odd", pytest.param("real", marks=pytest.mark.data)])
def corpus(request, tmp_path_factory):
    pairs = odd_pairs() if request.param == "odd" else real_pairs(request.getfixturevalue("data"))
    assert len(pairs) >= 2000
    return pairs, write_lines(tmp_path_factory.mktemp("corpus") / "pairs.jsonl", pairs)


def per_item(querist, path, *arguments):
    return [json.loads(line) for line in querist("score", path, "--per-item", *arguments).stdout.splitlines()]


@pytest.mark.parametrize("tokenize", ["13a", "intl", "zh", "char", "none"])
def test_sentence_bleu_equals_sacrebleu_under_every_smoothing(querist, corpus, tokenize):
    pairs, path = corpus
    counter = BLEU(tokenize=tokenize, effective_order=True)
    counted = [counter.sentence_score(pair["prediction"], pair["references"]) for pair in pairs]
    assert sum(score.score > 0 for score in counted) > len(pairs) / 2
    # Counting is the slow part, so one count serves every smoothing.
    for method, value in [("exp", None), ("none", None), ("floor", None), ("add-k", None), ("add-k", 0.5)]:
        theirs = [
            BLEU.compute_bleu(list(s.counts), list(s.totals), s.sys_len, s.ref_len, method, value, True).score
            for s in counted
        ]
        flags = ["--tokenize", tokenize, "--smooth", method, *(["--smooth-value", value] if value else [])]
        ours = [item["bleu"] for item in per_item(querist, path, "--metric", "bleu", *flags)]
        assert ours == pytest.approx(theirs, abs=1e-9, rel=0)


@pytest.mark.parametrize(
    ("tokenize", "smooth", "lowercase"),
    [("13a", "exp", False), ("intl", "floor", True), ("zh", "add-k", False), ("char", "none", True)],
)
def test_corpus_bleu_and_its_signature_equal_sacrebleu(querist, corpus, tokenize, smooth, lowercase):
    pairs, path = corpus
    scorer = BLEU(tokenize=tokenize, smooth_method=smooth, lowercase=lowercase)
    streams = [[[*pair["references"], None, None][at] for pair in pairs] for at in range(3)]
    theirs = scorer.corpus_score([pair["prediction"] for pair in pairs], streams)
    flags = ["--tokenize", tokenize, "--smooth", smooth, *(["--lowercase"] if lowercase else [])]
    ours = json.loads(querist("score", path, "--metric", "bleu", "--json", *flags).stdout)["metrics"]["bleu"]
    assert ours["value"] == pytest.approx(theirs.score, abs=1e-9, rel=0)
    assert ours["signature"] == str(scorer.get_signature())


@pytest.mark.parametrize("stem", [False, True])
def test_rouge_equals_rouge_score(querist, corpus, stem):
    pairs, path = corpus
    scorer = RougeScorer(ROUGES, use_stemmer=stem)
    theirs = [scorer.score_multi(pair["references"], pair["prediction"]) for pair in pairs]
    flags = ["--metric", ",".join(ROUGES), *(["--stem"] if stem else [])]
    ours = per_item(querist, path, *flags)
    means = json.loads(querist("score", path, "--json", *flags).stdout)["metrics"]
    for name in ROUGES:
        values = [item[name].fmeasure for item in theirs]
        assert [item[name] for item in ours] == pytest.approx(values, abs=1e-9, rel=0)
        assert means[name]["value"] == pytest.approx(sum(values) / len(values), abs=1e-9, rel=0)


def test_words_share_a_stem_exactly_where_they_do_in_nltk(querist, data, tmp_path):
    files = ["docci/docci_test.json", "abgcoqa/coqa_abg_val.json", "pacific/validation.json"]
    words = sorted({word for name in files for word in re.findall("[a-z]{4,}", (data / name).read_text())})
    stemmer = PorterStemmer()

    def stem(word):
        return stemmer.stem(word) if len(word) > 3 else word

    pairs = [*zip(words, words[1:], strict=False), *((word, stem(word)) for word in words)]
    path = write_lines(tmp_path / "words.jsonl", [{"prediction": a, "references": [b]} for a, b in pairs])
    ours = [item["rouge1"] for item in per_item(querist, path, "--metric", "rouge1", "--stem")]
    assert len(words) > 15000
    assert ours == [float(stem(a) == stem(b)) for a, b in pairs]


def test_coqa_scores_equal_the_official_scorer(querist, expected):
    theirs = read_lines(expected / "coqa.jsonl")
    ours = per_item(querist, expected / "coqa.jsonl", "--metric", "coqa_f1,f1,em")
    for name in ["coqa_f1", "f1", "em"]:
        assert [item[name] for item in ours] == pytest.approx([item[name] for item in theirs], abs=1e-9)
