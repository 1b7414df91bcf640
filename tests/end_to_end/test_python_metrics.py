"""The package's scores, comparisons and rows."""

import csv
import io
import json
import random
import sys
import threading

import pandas as pd
import pytest
import sacrebleu
from conftest import ODD_NAME, write_lines
from rouge_score.rouge_scorer import RougeScorer
from scipy import stats

import querist as package
from querist import Incomplete, InputError

WORDS = "the a cat cats dog sat sitting on under mat 3.5 , . Red red".split()


def sentences(seed, count, length=14):
    draw = random.Random(seed)
    return [" ".join(draw.choices(WORDS, k=length)) for _ in range(count)]


def test_scores_equal_sacrebleus_and_rouge_scores():
    predictions, first, second = (sentences(seed, 60) for seed in range(3))
    found = package.score(
        predictions, zip(first, second, strict=True), "bleu", tokenize="intl", lowercase=True
    )
    bleu = sacrebleu.BLEU(tokenize="intl", lowercase=True)
    assert found["bleu"].value == pytest.approx(
        bleu.corpus_score(predictions, [first, second]).score, abs=1e-9
    )
    assert "tok:intl" in found["bleu"].signature

    found = package.score(pd.Series(predictions), first, ["bleu", "rougeL"], stem=True)
    pairs = list(zip(first, predictions, strict=True))
    rouge = [RougeScorer(["rougeL"], use_stemmer=True).score(*pair)["rougeL"].fmeasure for pair in pairs]
    assert found["rougeL"].items == pytest.approx(rouge, abs=1e-9)
    assert found["bleu"].items == pytest.approx(
        [sacrebleu.sentence_bleu(p, [r]).score for r, p in pairs], abs=1e-9
    )


def test_a_score_that_would_mislead_warns():
    with pytest.warns(UserWarning, match="--tokenize unicode"):
        assert package.score(["café"], ["cafè"], "rouge1")["rouge1"].value == 1
    with pytest.raises(package.InputError, match="--tokenize unicode"):
        package.score(["кот"], ["кот"], "rouge1")


@pytest.mark.parametrize(
    ("call", "says"),
    [
        (lambda: package.score(["a", "b"], [["a", "b"]], "bleu"), "2 predictions, but references for 1"),
        (lambda: package.score("ab", "ab", "em"), "not a str"),
        (lambda: package.score({"q": "a"}, {"q": "b"}, "em"), "predictions must be a list.*not a dict"),
        (lambda: package.score(["a"], [{"text": ["a"]}], "em"), r"references\[0\] must be a list"),
        (lambda: package.clustered_mean(pd.DataFrame([[0.5, 0.7]]), [1, 2]), "not a DataFrame"),
        (lambda: package.score(["a", None], ["a", "b"], "em"), r"predictions\[1\] must be a str"),
        (lambda: package.score(["a"], [float("nan")], "em"), r"references\[0\] must be a str"),
        (lambda: package.score(["a"], [[]], "em"), r"references\[0\] is empty"),
        (lambda: package.score([], [], "em"), "predictions is empty"),
        (lambda: package.score(["a"], ["a"], "blue"), "unknown metric"),
        (lambda: package.clustered_mean([1, None], list("ab")), r"values\[1\] is None"),
        (lambda: package.clustered_mean([1, 0], ["a", float("nan")]), r"clusters\[1\] is missing"),
        (lambda: package.clustered_mean([1, 0], list("abc")), "clusters for 3"),
        (lambda: package.paired_difference([0, 50], [1, 60], list("ab")), "bounds must"),
        (lambda: package.paired_difference([0, 1], [1, 1], list("aa")), "one cluster"),
        (lambda: package.compare("/absent", "/absent"), "absent"),
    ],
)
def test_bad_input_is_named(call, says):
    with pytest.raises(InputError, match=says):
        call()


def test_with_equal_clusters_errors_are_those_of_a_t_test_on_their_means():
    draw = random.Random(0)
    table = pd.DataFrame({"cluster": n // 3, "base": draw.random(), "new": draw.random()} for n in range(120))
    means = table.groupby("cluster").mean()
    mean = package.clustered_mean(table.base, table.cluster)
    assert (mean.se, mean.df, mean.n, mean.clusters) == pytest.approx((stats.sem(means.base), 39, 120, 40))
    assert mean.ci == pytest.approx(tuple(stats.ttest_1samp(means.base, 0).confidence_interval()))
    difference = package.paired_difference(table.base, table.new, table.cluster)
    test = stats.ttest_rel(means.new, means.base)
    low, high = test.confidence_interval()
    assert (difference.p, difference.ci[1]) == pytest.approx((test.pvalue, high))
    # The end on the side of a loss also allows for an unseen cluster, which counts for one of 41.
    assert low - 2 / 41 < difference.ci[0] < low
    assert package.clustered_mean([0, 1], list("aa")).se is None


def test_comparisons_are_the_commands(querist, scored, tmp_path):
    draw = random.Random(1)
    clusters = [n % 12 for n in range(60)]
    base, candidate = ([draw.random() < share for _ in clusters] for share in (0.8, 0.3))
    runs = [tmp_path / scored(name, s, clusters=clusters) for name, s in (("a", base), ("b", candidate))]
    wanted = json.loads(
        querist("compare", *runs, "--metric", "em", "--margin", "em=0.05", "--json", status=1).stdout
    )
    gate = package.compare(*runs, "em", margin={"em": 0.05})
    (found,) = gate.comparisons
    assert (gate.verdict, gate.warnings) == ("regression", wanted["warnings"])
    assert vars(found).items() <= wanted["comparisons"][0].items()
    bare = package.paired_difference(base, candidate, clusters)
    assert (bare.method, list(bare.ci), bare.p) == ("wild-bootstrap", found.ci, found.p)
    (runs[0] / "summary.json").unlink()
    with pytest.raises(Incomplete):
        package.compare(*runs)


def test_rows_have_the_exports_columns_and_keep_text_as_text(querist, tmp_path):
    ids = ["007", "-4469503464110108318", "1e5"]
    tasks = [{"kind": "answer", "id": name, "request": "?", "answers": ["=1"]} for name in ids]
    flags = ["--data", write_lines(tmp_path / "tasks.jsonl", tasks), "--name", ODD_NAME, "--tag", "step=010"]
    run = querist.run("custom", "oracle", *flags)
    table = pd.DataFrame(package.episodes(run.folder, text=True))
    assert list(table) == next(csv.reader(io.StringIO(querist("export", run.folder, "--text").stdout)))
    assert list(table.task) == ids
    assert (table.name[0], table.step[0], table.answer[0]) == (ODD_NAME, "010", "=1")
    assert (table.em.dtype, table.repeat.dtype, table.max_questions[0]) == ("float64", "int64", None)
    summary = pd.DataFrame(package.summaries(run.folder)).set_index("metric")
    assert summary.value["em"] == table.em.mean() == run.value("em")


def test_missing_episodes_have_no_scores_and_warn(querist, model, tmp_path):
    model.respond = lambda _: (400, "moderation_blocked", {})
    command = ["run", "--suite", "ambignq", "--split", "sample", "--policy", "oracle", "--user", model.spec]
    querist(*command, "--out", "run", status=4)
    with pytest.warns(UserWarning, match="episodes are missing"):
        rows = package.episodes(tmp_path / "run")
    assert {(row["status"], row["em"]) for row in rows} == {("ok", 1.0), ("missing", None)}


def test_other_threads_run_while_it_scores():
    # With no switch by the clock, this thread can only go on if the scorer lets go of the GIL.
    texts = sentences(0, 200, 1000)
    seen = []
    scorer = threading.Thread(target=lambda: seen.append(package.score(texts, texts, "rougeL", threads=1)))
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)
    try:
        scorer.start()
        seen.append("meanwhile")
        scorer.join()
    finally:
        sys.setswitchinterval(interval)
    assert (seen[0], seen[1]["rougeL"].value) == ("meanwhile", 1)
