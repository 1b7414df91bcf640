"""`querist agreement`: Kendall's tau between the rankings under two users."""

import json

import numpy as np
import pytest
from conftest import Run, write_lines
from scipy import stats

# It tells its detail by a lot, whose odds hang on the question's number and on its own argument.
USER = """
import json, random, sys

odds = [float(word) for word in sys.argv[1].split(",")]
for line in sys.stdin:
    turn = json.loads(line)
    lot = random.Random(turn["request"] + turn["question"] + sys.argv[1]).random()
    tells = lot < odds[int(turn["question"][1])]
    print(json.dumps({"id": turn["id"], "reply": turn["details"][0]["text"] if tells else "No."}), flush=True)
"""


@pytest.fixture
def play(querist, tmp_path):
    """Plays a fixed question for each of a user's odds, on pairs of tasks that share a cluster."""
    (tmp_path / "user.py").write_text(USER)

    def play(odds, out, *flags, tasks=120, questions=None):
        detail = [{"text": "The wall is pink."}]
        lines = [
            {
                "kind": "details",
                "id": n,
                "cluster": str(n // 2),
                "request": f"Draw room {n}.",
                "details": detail,
            }
            for n in range(tasks)
        ]
        write_lines(tmp_path / "tasks.jsonl", lines)
        command = [
            "run",
            "--suite=custom",
            "--data=tasks.jsonl",
            "--judge=lexical",
            "--policy=fixed_question",
        ]
        command += [f"--user=exec:python3 user.py {','.join(map(str, odds))}", *flags]
        for n, question in enumerate(questions or range(len(odds))):
            querist(*command, f"--set=policy.question=Q{question}?", f"--name=q{n}", f"--out=runs/{out}/{n}")
        return [Run(tmp_path / f"runs/{out}/{n}") for n in range(len(odds))]

    return play


def agreements(querist, *flags):
    return json.loads(querist("agreement", "runs", "--json", *flags).stdout)["agreements"]


def test_tau_and_the_lower_end_of_its_interval_are_scipys(querist, play):
    runs = [play([0.1, 0.3, 0.4, 0.5, 0.6, 0.9], "a"), play([0.2, 0.45, 0.35, 0.6, 0.5, 0.7], "b")]
    scores = np.array([[[e["scores"]["recovery"] for e in run.episodes] for run in side] for side in runs])
    by_cluster = scores.reshape(2, 6, 60, 2).sum(axis=3)

    def tau(clusters):
        return stats.kendalltau(*by_cluster[:, :, clusters].sum(axis=2)).statistic

    clusters = np.arange(60)
    interval = stats.bootstrap(
        [clusters], tau, method="percentile", n_resamples=4000, rng=0
    ).confidence_interval
    (found,) = agreements(querist)
    assert (found["tasks"], found["reversals"]) == (120, [])
    assert found["tau"] == pytest.approx(tau(clusters))
    # Tau takes few values, and the two programs draw other resamples.
    assert found["ci"] == pytest.approx([interval.low, 1], abs=0.07)
    assert found["ci"][0] < found["tau"] < 1
    means = {policy["policy"]: policy["scores"] for policy in found["policies"]}
    assert means == {f"q{n}": pytest.approx(list(scores[:, n].mean(axis=1))) for n in range(6)}


def test_a_significant_reversal_is_named(querist, play):
    play([0, 1], "a")
    play([1, 0], "b")
    (found,) = agreements(querist)
    assert (found["tau"], found["ci"], found["reversals"]) == (-1, [-1, -1], [["q1", "q0"]])
    assert "q1 beats q0 under exec:python3 user.py 0,1, and loses" in querist("agreement", "runs").stdout


def test_one_clear_swap_among_six_pairs_keeps_the_interval_from_one(querist, play):
    play([0, 0.35, 0.7, 1], "a")
    play([0, 0.7, 0.35, 1], "b")
    (found,) = agreements(querist)
    assert [found["tau"], *found["ci"]] == pytest.approx([4 / 6] * 3)


def test_there_is_no_tau_where_all_tie_and_no_interval_on_few_clusters(querist, play):
    for out, odds in {"a": [0, 0], "b": [0, 1], "c": [1, 0]}.items():
        play(odds, out, tasks=18)
    assert [(found["tau"], found["ci"]) for found in agreements(querist)] == [(None, None)] * 2 + [(-1, None)]


def test_an_order_that_rests_on_one_cluster_could_be_any(querist, play):
    (silent, rare) = play([0, 0.008], "a")
    play([0, 1], "b")
    assert [silent.value("recovery"), rare.value("recovery")] == pytest.approx([0, 1 / 120])
    (found,) = agreements(querist)
    assert (found["tau"], found["ci"]) == (1, [-1, 1])


def test_another_policy_under_the_same_name_is_left_out(querist, play):
    play([0.1, 0.5, 0.9], "a")
    play([0.2, 0.6, 0.8], "b", questions=[0, 1, 0])
    done = querist("agreement", "runs", "--json")
    assert [policy["policy"] for policy in json.loads(done.stdout)["agreements"][0]["policies"]] == [
        "q1",
        "q0",
    ]
    assert "runs/a/2 and runs/b/2 are left out, since their policies differ" in done.stderr


def test_a_policy_that_lacks_a_run_is_left_out_with_a_warning(querist, play):
    play([0.1, 0.9], "a")
    play([0.2, 0.6, 0.8], "b")
    assert (
        "runs/b/2 has no run under the user exec:python3 user.py 0.1,0.9"
        in querist("agreement", "runs").stderr
    )


def test_both_users_must_have_met_the_same_training_seeds(querist, play):
    for out, odds, seed in [("a1", [0, 1], 1), ("a2", [0, 1], 2), ("b2", [1, 0], 1)]:
        play(odds, out, f"--tag=seed={seed}", tasks=20)
    querist.refuses("agreement", "runs", "--over=seed")
    play([1, 0], "b1", "--tag=seed=2", tasks=20)
    assert [found["tau"] for found in agreements(querist, "--over=seed")] == [-1]


def test_rows_that_would_read_alike_name_what_sets_them_apart(querist, play):
    for seed in [1, 2]:
        play([0, 1], f"a{seed}", f"--seed={seed}", tasks=20)
        play([1, 0], f"b{seed}", f"--seed={seed}", tasks=20)
    rows = querist("agreement", "runs").stdout.splitlines()[1:3]
    assert sorted(row.split("(")[1].split(")")[0][-6:] for row in rows) == ["seed=1", "seed=2"]


@pytest.mark.parametrize("difference", ["--seed=7", "--limit=50", "--patience=impatient"])
def test_runs_that_differ_in_more_than_the_user_are_not_paired(querist, play, difference):
    play([0, 1], "a")
    play([1, 0], "b", difference)
    assert "under two values of --user" in querist.refuses("agreement", "runs")


def test_it_compares_patiences_and_refuses_a_metric_that_is_no_mean(querist):
    grid = [
        "--policy=baseline",
        "--policy=voi",
        "--policy=oracle",
        "--patience=patient",
        "--patience=impatient",
    ]
    querist("run", "--suite=movielens", "--split=sample", "--user=scripted", *grid, "--out=runs")
    (found,) = agreements(querist, "--across=patience", "--metric=elicited")
    assert [side["patience"] for side in found["environments"]] == ["patient", "impatient"]
    assert [policy["policy"] for policy in found["policies"]] == ["voi", "baseline"]
    assert "bleu is no mean" in querist.refuses("agreement", "runs", "--across=patience", "--metric=bleu")
