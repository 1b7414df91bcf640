"""Bad input gives exit 2, and a message with the file, the place and the cause."""

import json
import re
import shutil

import pytest
from conftest import sample_folder

MAIN_FILES = {
    "pacific": "validation.json",
    "abgcoqa": "coqa_abg_val.json",
    "ambignq": "dev_light.json",
    "docci": "docci_descriptions.jsonlines",
    "movielens": "ratings.csv",
    "mediq": "all_dev_good.jsonl",
    "qulac": "qulac.json",
    "in3": "test.jsonl",
    "nq_open": "NQ-open.dev.jsonl",
    "triviaqa": "unfiltered-web-dev.json",
    "custom": "tasks.jsonl",
}
RUN = ["run", "--policy", "baseline", "--out", "out"]
SAMPLE_RUN = ["run", "--suite", "pacific", "--policy", "baseline", "--out", "out", "--split", "sample"]
PLACE = re.compile(r": (line \d+|at [^:]+)")


def test_every_suite_is_covered_here(querist):
    names = [suite["name"] for suite in json.loads(querist("list", "--json").stdout)["suites"]]
    assert [name for name in names if "@" not in name] == list(MAIN_FILES)


@pytest.mark.parametrize("suite", MAIN_FILES)
def test_missing_data_says_how_to_get_it(querist, tmp_path, suite):
    assert ("--data" if suite == "custom" else f"querist data fetch {suite}") in querist.refuses(
        *RUN, "--suite", suite
    )
    assert "gone.json: cannot open: No such file" in querist.refuses(
        *RUN, "--suite", suite, "--data", "gone.json"
    )
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("suite", MAIN_FILES)
@pytest.mark.parametrize("cut", [4, 15, None])
def test_a_truncated_file(querist, tmp_path, suite, cut):
    path = shutil.copytree(sample_folder(suite), tmp_path / "data") / MAIN_FILES[suite]
    path.write_bytes(path.read_bytes()[:-cut] if cut else b"")
    message = querist.refuses(*RUN, "--suite", suite, "--data", path)
    assert str(path) in message
    assert not cut or (PLACE.search(message) and "truncated" in message)


@pytest.mark.parametrize("suite", MAIN_FILES)
def test_a_file_of_another_suite(querist, suite):
    for other, name in MAIN_FILES.items():
        # A case of MediQ has a question and an answer, and so is a line of NQ-Open too.
        if other != suite and (suite, other) != ("nq_open", "mediq"):
            message = querist.refuses(*RUN, "--suite", suite, "--data", sample_folder(other) / name)
            assert name in message
            assert PLACE.search(message)
            assert f"read as {suite} data" in message


def test_pacifics_test_file_has_no_labels(querist, data):
    assert "no labels" in querist.refuses(*RUN, "--suite", "pacific", "--data", data / "pacific/test.json")


def test_an_official_file_cut_between_lines_draws_a_warning(querist, data, tmp_path):
    lines = (data / "nq_open/NQ-open.dev.jsonl").read_text().splitlines(keepends=True)
    (tmp_path / "NQ-open.dev.jsonl").write_text("".join(lines[:100]))
    assert "not byte for byte the official file" in querist(*RUN, "--suite", "nq_open", "--data", ".").stderr


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["rnu"], "choose from: run, score"),
        (["data", "get"], "choose from: fetch, verify"),
        (["list", "suits"], "choose from: suites"),
        (["run", "--suite", "pacfic", "--policy", "oracle", "--out", "out"], "pacific, abgcoqa, ambignq"),
        (
            ["run", "--suite", "docci", "--policy", "basline", "--out", "out"],
            "baseline, voi, fixed_question, llm, oracle, predictions, exec, native",
        ),
        (["run", "--suite", "docci", "--policy", "predictions", "--out", "out"], "predictions:FILE"),
        (["run", "--suite", "docci", "--policy", "oracle"], "--out is required"),
        ([*RUN, "--suite", "docci", "--split", "tset"], "test, val, train, rules, all, sample"),
        ([*SAMPLE_RUN, "--user", "scriptd"], "choose from: semantic, llm, exec, scripted"),
        ([*SAMPLE_RUN, "--judge", "lexicl"], "choose from: semantic, llm, exec, lexical"),
        ([*SAMPLE_RUN, "--patience", "calm"], "patient, impatient, satisficing"),
        ([*SAMPLE_RUN, "--ask", "some"], "open, fixed, none"),
        ([*SAMPLE_RUN, "--set", "suite.protocl=turns"], "suite.protocol"),
        ([*SAMPLE_RUN, "--set", "suite.protocol=turn"], "interactive, turns"),
        ([*SAMPLE_RUN, "--set", "suite.question_cost=nan"], "must be a number"),
        ([*SAMPLE_RUN, "--limit", "0"], "--limit must be"),
        ([*SAMPLE_RUN, "--seed", "-1"], "--seed must be"),
        ([*SAMPLE_RUN, "--threads", "0"], "--threads"),
        (["export", "."], "holds no run"),
    ],
)
def test_bad_usage(querist, tmp_path, arguments, says):
    assert says in querist.refuses(*arguments)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("text", "arguments", "says"),
    [
        ('{"prediction": "a", "references": ["a"]}', ["score", "f", "--metric", "blue"], "bleu, rouge1"),
        (
            '\n{"prediction": "a", "references": []}',
            ["score", "f", "--metric", "em"],
            "f: line 2: at .references",
        ),
        ('{"prediction": 1, "references": ["a"]}', ["score", "f", "--metric", "em"], "expected a string"),
        ("", ["score", "f", "--metric", "em"], "found none"),
        ("sample-1-2\nnope", [*SAMPLE_RUN, "--tasks", "f"], 'f: line 2: no task has the id "nope"'),
        ('suite = "pacific"\nsede = 1', ["run", "f"], 'f: line 2: unknown key "sede"'),
        ('exclude = {policy = "oracel"}', ["run", "f"], "baseline, "),
        (
            '{"id": "sample-1-2", "answer": "715", "output": "?"}',
            [*SAMPLE_RUN, "--policy", "predictions:f"],
            '"prediction" is missing',
        ),
        (
            '{"task": "sample-1-2", "dialogue": [], "answer": ""}',
            [*SAMPLE_RUN, "--policy", "predictions:f"],
            "rescore",
        ),
        ("suité = 1", ["run", "f"], "f: line 1: not valid TOML"),
        ("suite = [", ["run", "f"], "f: line 1: not valid TOML"),
        ('{"x": [["1"], ""]}', [*SAMPLE_RUN, "--policy", "predictions:f"], "f: none of its 1 predictions"),
        ('{"sample-1-2": [1]}', [*SAMPLE_RUN, "--policy", "predictions:f"], "expected [answer, scale]"),
        (
            '{"question": "q", "answer": "a"}\n' * 2,
            [*RUN, "--suite", "nq_open", "--data", "f"],
            "occurs twice",
        ),
    ],
)
def test_a_bad_file(querist, tmp_path, text, arguments, says):
    (tmp_path / "f").write_text(text)
    assert says in querist.refuses(*arguments)
