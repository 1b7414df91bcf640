"""`querist compare`, `power` and `select`, and the gate that CI jobs call."""

import json
import math
import random
import subprocess
import xml.etree.ElementTree as ET

import numpy as np
import pytest
import sacrebleu
from conftest import ROOT, write_lines
from model_server import completion
from scipy import stats

SAMPLE = ["--split", "sample"]


def compare(querist, base, candidate, *flags, status=0):
    folders = [getattr(side, "folder", side) for side in [base, candidate]]
    return json.loads(querist("compare", *folders, *flags, "--json", status=status).stdout)


def test_the_nq_open_systems(querist, data):
    def run(system):
        flags = ["--data", data / "nq_open", "--ask", "none"]
        return querist.run("nq_open", f"predictions:{data}/nq_open/predictions/NQ_{system}.jsonl", *flags)

    r2d2, dpr, emdr2 = map(run, ["R2D2", "DPR", "EMDR2"])
    for base, candidate, status, verdict, wanted in [
        (r2d2, dpr, 1, "regression", [-0.116343, 0.007812, -0.131660, -0.101027, 0]),
        (r2d2, emdr2, 3, "inconclusive", [-0.010249, 0.007750, -0.025445, 0.004946, 0.186116]),
        (emdr2, r2d2, 0, "pass", [0.010249, 0.007750, -0.004946, 0.025445, 0.186116]),
        (r2d2, r2d2, 0, "pass", [0, 0, 0, 0, 1]),
    ]:
        gate = compare(querist, base, candidate, status=status)
        [found] = gate["comparisons"]
        assert [found["difference"], found["se"], *found["ci"], found["p"]] == pytest.approx(wanted, abs=5e-7)
        assert (gate["verdict"], found["n"], found["direction"]) == (verdict, 3610, "higher")
    assert compare(querist, r2d2, emdr2, "--inconclusive", "pass")["verdict"] == "inconclusive"
    assert compare(querist, r2d2, emdr2, "--margin", "em=0.03")["verdict"] == "pass"


@pytest.mark.parametrize("losses", [0, 1, 4, 7])
def test_few_differing_pairs_get_exact_bounds(querist, scored, losses):
    base, candidate = scored("a", [1] * 29 + [0]), scored("b", [0] * losses + [1] * (29 - losses) + [0])
    gate = compare(querist, base, candidate, "--margin", 0.01, status=1 if losses == 7 else 3)
    [found] = gate["comparisons"]
    assert found["ci"][0] == pytest.approx(-stats.binomtest(losses, 30).proportion_ci().high, abs=0.005)
    assert found["p"] == pytest.approx(min(1, 2 * 0.5**losses), rel=0.1)
    assert found["se"] > 0
    assert len(found["movers"]) == losses
    assert losses == 7 or any("cannot be reached with 30 tasks" in warning for warning in gate["warnings"])


def test_the_tasks_that_would_settle_it_do(querist, scored):
    def gate(limit, available, status):
        runs = [scored(f"{side}{limit}-{available}", [0] * available, "--limit", limit) for side in "ab"]
        return compare(querist, *runs, "--margin", 0.05, status=status)["comparisons"][0]

    enough = 30 + gate(30, 200, 3)["more_tasks"]
    assert enough == pytest.approx(math.log(0.025) / math.log(0.95), abs=2)
    gate(enough, 200, 0)
    assert gate(30, 60, 3)["more_tasks"] is None
    runs = scored("whole", [0] * 200), scored("part", [0] * 200, "--limit", 30)
    [found] = compare(querist, *runs, "--on-common", "--margin", 0.05, status=3)["comparisons"]
    assert 30 + found["more_tasks"] == enough


@pytest.mark.parametrize("tasks", [1, 2, 10, 90, 500])
def test_unchanged_behaviour_passes_at_any_size_and_the_margin_is_printed(querist, scored, tasks):
    scores = [n % 2 for n in range(tasks)]
    runs = scored("a", scores), scored("b", scores)
    [found] = compare(querist, *runs)["comparisons"]
    assert found["margin"] == pytest.approx(
        max(0.01, stats.binomtest(0, tasks).proportion_ci().high), rel=0.01
    )
    assert tasks == 500 or f"the smallest that {tasks} tasks support" in querist("compare", *runs).stdout


@pytest.fixture
def graded(querist, tmp_path):
    """Makes a run in which each task gets so many of its 30 words right."""

    def make(out, right):
        words = [f"w{n}" for n in range(30)]
        tasks = [
            {"kind": "answer", "id": str(n), "request": "?", "answers": [" ".join(words)]}
            for n in range(len(right))
        ]
        write_lines(tmp_path / "tasks.jsonl", tasks)
        answers = {n: " ".join(words[:count] + ["no"] * (30 - count)) for n, count in enumerate(right)}
        (tmp_path / f"{out}.json").write_text(json.dumps(answers))
        querist(
            "run", "--suite=custom", "--data=tasks.jsonl", f"--policy=predictions:{out}.json", "--out", out
        )
        return out

    return make


def test_a_steady_small_loss_is_a_regression(querist, graded):
    gate = compare(querist, graded("a", [30] * 90), graded("b", [29] * 90), status=1)
    [found] = gate["comparisons"]
    assert (found["difference"], found["p"]) == (pytest.approx(-1 / 30), pytest.approx(2 * 0.5**90))
    assert "too steadily for chance" in querist("compare", "a", "b", status=1).stdout
    # A further loss must not make it look like noise.
    compare(querist, "a", graded("c", [29] * 89 + [0]), status=1)
    assert not any("cannot be reached" in warning for warning in gate["warnings"])


def test_the_default_margin_never_covers_the_bases_whole_score(querist, scored):
    compare(querist, scored("a", [1] * 2 + [0] * 48), scored("b", [0] * 50), status=3)


def test_small_differences_do_not_rule_out_rare_collapses(querist, graded):
    runs = graded("a", [28] * 90), graded("b", [27, 29] * 45)
    # Were 2% of the tasks to collapse, one sample in six would look like this one.
    gate = compare(querist, *runs, "--margin", 0.02, status=3)
    assert gate["comparisons"][0]["more_tasks"] is None
    assert "the split's 90 tasks are too few" in querist("compare", *runs, "--margin", 0.02, status=3).stdout
    passed = compare(querist, *runs, "--margin", 0.05)
    assert not any("cannot be reached" in warning for warning in passed["warnings"])


def test_a_unanimous_loss_has_an_interval_and_one_cluster_has_none(querist, scored):
    [found] = compare(querist, scored("a", [1] * 40), scored("b", [0] * 40), status=1)["comparisons"]
    assert found["ci"][0] == -1 < found["ci"][1] < -0.5
    lone = scored("c", [1, 0, 1], clusters="xxx"), scored("d", [1, 1, 1], clusters="xxx")
    gate = compare(querist, *lone, status=3)
    assert (gate["comparisons"][0]["se"], "more than one cluster" in gate["warnings"][0]) == (None, True)


def test_few_clusters_take_the_wild_bootstrap_on_any_threads(querist, scored):
    draw, clusters = random.Random(1), [n % 9 for n in range(200)]
    runs = [scored(out, [draw.random() < 0.5 for _ in clusters], clusters=clusters) for out in "ab"]
    gates = [compare(querist, *runs, "--margin", 1, "--threads", n) for n in [1, 5]]
    assert gates[0] == gates[1]
    assert (gates[0]["comparisons"][0]["method"], gates[0]["comparisons"][0]["clusters"]) == (
        "wild-bootstrap",
        9,
    )


def test_training_seeds_widen_the_error(querist, scored):
    draw = np.random.default_rng(1)
    sides = {
        side: np.array([draw.random(400) < level for level in levels])
        for side, levels in {"base": [0.7, 0.5, 0.6], "new": [0.4, 0.65]}.items()
    }
    for side, seeds in sides.items():
        for seed, scores in enumerate(seeds):
            scored(f"{side}/{seed}", scores, "--tag", f"train_seed={seed}")
    assert "--over" in querist.refuses("compare", "base", "new")
    gate = compare(querist, "base", "new", "--over", "train_seed", status=3)
    variance = stats.sem(sides["new"].mean(0) - sides["base"].mean(0)) ** 2
    variance += sum(stats.sem(seeds.mean(1)) ** 2 for seeds in sides.values())
    assert gate["comparisons"][0]["se"] == pytest.approx(math.sqrt(variance))
    assert not any("not measured" in warning for warning in gate["warnings"])
    assert "not measured" in compare(querist, "base/0", "new/0", status=1)["warnings"][-1]


def test_suites_are_pooled_and_metrics_know_their_direction(querist, tmp_path):
    suites = ["--suite", "docci", "--suite", "ambignq", *SAMPLE]
    for policy in ["oracle", "baseline"]:
        querist("run", *suites, "--policy", policy, "--out", policy)
    flags = ["--metric", "headline,questions", "--junit", "gate.xml", "--markdown", "gate.md"]
    found = compare(querist, "oracle", "baseline", *flags, status=1)["comparisons"]
    assert [(c["suite"], c["direction"]) for c in found] == [
        (suite, direction) for direction in ["higher", "lower"] for suite in ["ambignq", "docci", "pooled"]
    ]
    assert found[2]["difference"] == pytest.approx((found[0]["difference"] + found[1]["difference"]) / 2)
    ranked = sorted(found, key=lambda c: c["p"])
    holm = np.maximum.accumulate([min(1, c["p"] * (6 - rank)) for rank, c in enumerate(ranked)])
    assert [c["p_adjusted"] for c in ranked] == pytest.approx(holm)
    failures = ET.parse(tmp_path / "gate.xml").findall(".//failure")
    assert len(failures) == sum(c["verdict"] != "pass" for c in found)
    assert "| pooled | headline |" in (tmp_path / "gate.md").read_text()
    assert compare(querist, "oracle", "oracle")["comparisons"][-1]["p"] == 1
    assert "choose from" in querist.refuses("compare", "oracle", "baseline", "--metric", "nope")
    assert "not compared" in querist.refuses("compare", "oracle", "baseline", "--margin", "bleu=1")
    assert "--on-common" in querist.refuses("compare", "oracle", "baseline/docci-baseline-open-patient")


def test_corpus_bleu_is_resampled_by_cluster(querist, data):
    flags = ["--data", data / "movielens", "--max-questions", 3]
    runs = [
        querist.run("movielens@1", policy, *flags) for policy in ["oracle", f"exec:{ROOT}/build/bin/curious"]
    ]
    [found] = compare(querist, runs[1], runs[0], "--metric", "bleu", "--margin", 1, status=3)["comparisons"]
    counts = [np.array([episode["statistics"]["bleu"] for episode in run.episodes], int) for run in runs]

    def bleu(sums):
        return sacrebleu.BLEU.compute_bleu(list(sums[2:6]), list(sums[6:]), sums[0], sums[1], "exp").score

    picks = np.random.default_rng(1).integers(found["n"], size=(4000, found["n"]))
    draws = [bleu(counts[0][pick].sum(0)) - bleu(counts[1][pick].sum(0)) for pick in picks]
    assert found["difference"] == pytest.approx(runs[0].value("bleu") - runs[1].value("bleu"))
    assert (found["method"], found["margin"]) == ("cluster-bootstrap", 1)
    assert found["se"] == pytest.approx(np.std(draws), rel=0.05)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--patience", "impatient"], '--patience is "patient" against "impatient"'),
        (["--seed", 1], "--seed"),
        (["--set", "suite.question_cost=0.5"], "querist rescore"),
        (["--set", "suite.protocol=turns"], "older protocol"),
        (["--limit", 5], "--on-common"),
    ],
)
def test_other_environments_and_tasks_are_refused_with_their_mend(querist, flags, message):
    runs = [querist.run("pacific", "oracle", *SAMPLE, *more).folder for more in [[], flags]]
    assert message in querist.refuses("compare", *runs)
    if message == "--on-common":
        assert compare(querist, *runs, "--on-common")["comparisons"][0]["n"] == 5


def test_another_simulator_is_refused_and_other_sampling_is_named(querist, model, tmp_path):
    (tmp_path / "user.txt").write_text(querist("prompt", "user").stdout.replace("truthfully", "honestly"))
    base, warm, other = (
        querist.run("ambignq", model.spec, *SAMPLE, "--user", model.spec, *more).folder
        for more in [[], ["--set", "policy.temperature=1"], ["--set", "user.prompt=user.txt"]]
    )
    assert (
        "policy.temperature (0 against 1)" in querist("compare", base, warm, "--margin", 0, status=3).stderr
    )
    assert "a prompt or version of the user" in querist.refuses("compare", base, other)


def test_missing_episodes_never_pass(querist, model, tmp_path):
    model.respond = lambda _: completion('{"delivered": true}' if len(model.requests) < 6 else "maybe")
    flags = ["--suite", "docci", *SAMPLE, "--limit", 4, "--set", "suite.max_hidden=1", "--policy", "oracle"]
    for out, status in [("whole", 0), ("broken", 4)]:
        querist("run", *flags, "--judge", model.spec, "--concurrency", 1, "--out", out, status=status)
    lenient = ["--margin", 1, "--inconclusive", "pass"]
    [found] = compare(querist, "whole", "broken", *lenient, status=4)["comparisons"]
    assert (found["verdict"], found["n"], found["bounds"]) == ("incomplete", 1, [-0.75, 0])
    (tmp_path / "broken" / "summary.json").unlink()
    assert "unfinished" in querist("compare", "whole", "broken", *lenient, status=4).stderr


def test_power_follows_millers_formula(querist, scored):
    # The differences have a variance of 1/9, for which Miller (2024) gives 969 tasks at 0.03.
    runs = scored("a", [1] * 50 + [0] * 850), scored("b", [0] * 850 + [1] * 50)
    [found] = json.loads(querist("power", *runs, "--difference", 0.03, "--json").stdout)["comparisons"]
    assert found["tasks_needed"] == pytest.approx(969, abs=2)
    assert found["detectable"] == pytest.approx(0.03 * math.sqrt(969 / 900), rel=0.002)
    assert found["repeats_needed"] is None


def test_repeats_are_averaged_and_tell_what_more_would_add(querist, model, scored, tmp_path):
    scored("tasks", [1] * 100)
    draw = random.Random(1)
    model.respond = lambda _: completion(draw.choice(["right", "wrong"]))
    flags = ["--data", "tasks.jsonl", "--ask", "none", "--repeats", 4, "--concurrency", 1]
    runs = [querist.run("custom", model.spec, *flags) for _ in range(2)]
    base, candidate = (np.array([e["scores"]["f1"] for e in run.episodes]).reshape(100, 4) for run in runs)
    command = ["power", *(run.folder for run in runs), "--difference", 0.08, "--json"]
    [found] = json.loads(querist(*command).stdout)["comparisons"]
    assert (found["n"], found["se"]) == (100, pytest.approx(stats.sem((candidate - base).mean(1))))
    # All the variance is the repeats' own, 1/2 for each: 2.8^2 * 0.5 / (100 * 0.08^2) is 6.1.
    assert 5 <= found["repeats_needed"] <= 9


def test_the_best_checkpoint_and_those_tied_with_it(querist, scored):
    draw = random.Random(1)
    for step, level in {5: 0.3, 50: 0.69, 100: 0.7, 1000: 0.45}.items():
        scores = [n < level * 300 for n in range(300)]
        draw.shuffle(scores)
        scored(f"runs/{step}", scores, "--tag", f"step={step}")
    found = json.loads(querist("select", "runs", "--json").stdout)
    assert (found["best"], found["tied"]) == ("100", ["50"])
    assert [point["value"] for point in found["curve"]] == pytest.approx([0.3, 0.69, 0.7, 0.45])


def test_checkpoints_are_chosen_on_the_tasks_that_all_share(querist, scored, tmp_path):
    (tmp_path / "few.txt").write_text("".join(f"t{n}\n" for n in range(40)))
    scored("runs/a", [1, 0] * 20 + [0] * 160, "--tasks", "few.txt")
    scored("runs/b", [1] * 40 + [0] * 160)
    assert json.loads(querist("select", "runs", "--on-common", "--json").stdout)["best"] == "runs/b"


ASKER = """
import json, sys
for line in sys.stdin:
    turn = json.loads(line)
    asks = ASKS and turn.get("may_ask") and not turn["dialogue"]
    hello = turn["type"] == "hello"
    reply = turn | {"name": "p"} if hello else {"id": turn["id"], "ask" if asks else "answer": "Why?"}
    print(json.dumps(reply), flush=True)
"""


def test_the_action_and_its_script_hold_a_candidate_to_a_stored_baseline(querist, tmp_path):
    def gate(policy, out, flags=""):
        action = ROOT / "ci" / "action"
        inputs = {
            "EXPERIMENT": "gate.toml",
            "BASELINE": "baseline",
            "OUT": out,
            "FLAGS": flags,
            "QUERIST": "",
        }
        runner = {"GITHUB_ACTION_PATH": str(action), "GITHUB_STEP_SUMMARY": "summary.md"}
        environment = querist.environment | inputs | runner | {"CANDIDATE": policy}
        command = ["bash", "-eo", "pipefail", "-c", (action / "action.yml").read_text().split("run: |")[1]]
        return subprocess.run(command, cwd=tmp_path, env=environment, check=False).returncode

    (tmp_path / "gate.toml").write_text(
        'suite = ["ambignq", "docci"]\nsplit = "sample"\npolicy = "${CANDIDATE}"\n'
    )
    (tmp_path / "quiet.py").write_text(ASKER.replace("ASKS", "False"))
    (tmp_path / "chatty.py").write_text(ASKER.replace("ASKS", "True"))
    querist.environment["CANDIDATE"] = quiet = "exec:python3 quiet.py"
    querist("run", "gate.toml", "--out", "baseline")
    assert [gate(quiet, "same"), gate(quiet, "same")] == [0, 2]
    # Its answers are no worse, but it asks about clear requests too.
    assert gate("exec:python3 chatty.py", "out", "--margin headline=0.5") == 1
    cases = ET.parse(tmp_path / "out" / "junit.xml").findall(".//testcase[failure]")
    assert [case.get("name") for case in cases] == ["ask_fpr"]
    assert "regression" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize(
    ("change", "cause"), [("limit = 5", "different tasks (30 and 5)"), ("seed = 1", "--seed is")]
)
def test_the_gate_refuses_a_stale_baseline_before_it_plays(querist, tmp_path, change, cause):
    experiment = 'suite = "ambignq"\nsplit = "sample"\npolicy = "baseline"\n'
    (tmp_path / "gate.toml").write_text(experiment)
    querist("run", "gate.toml", "--out=base")
    (tmp_path / "gate.toml").write_text(experiment + change)
    assert cause in querist.refuses("gate", "gate.toml", "base", "verdict")
    assert not (tmp_path / "verdict").exists()
