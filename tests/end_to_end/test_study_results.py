"""A study's file, its rehearsal, and what is read from its folder."""

import csv
import json
import re
import shlex
import shutil
import sqlite3
from contextlib import closing

import pytest
from conftest import FIXTURES, ROOT, write_lines
from model_server import completion
from participants import DOCCI, Participant, Server, analysis_of, exported, write_study

STORED = ROOT / "tests/fixtures/study-format-1"
ASK_COLOUR = """
import json, sys
print(json.dumps({"type": "hello", "protocol": 1}), flush=True)
for turn in map(json.loads, sys.stdin):
    if turn.get("type") == "turn":
        move = {"answer": "A cake."} if turn["dialogue"] else {"ask": "What colour is the icing?"}
        print(json.dumps({"id": turn["id"], **move}), flush=True)
"""


def simulate(querist, count, *flags, out="study", status=0):
    return querist(
        "study", "simulate", "study.toml", "--participants", count, "--out", out, *flags, status=status
    )


@pytest.mark.parametrize(
    "suite", ["pacific", "abgcoqa", "ambignq", "docci", "movielens", "mediq", "qulac", "in3"]
)
def test_a_round_is_the_episode_that_a_run_plays(querist, tmp_path, suite):
    top = f'suite = "{suite}"\nsplit = "sample"\nuser = "scripted"\njudge = "lexical"\nlimit = 6\nseed = 7'
    write_study(tmp_path, top, {"open": 'policy = "baseline"', "none": 'policy = "baseline"\nask = "none"'})
    simulate(querist, 12)
    turns = exported(querist, "turns")
    for arm in ["open", "none"]:
        flags = ["--split=sample", "--limit=6", "--seed=7", "--repeats=12", "--ask", arm, *FIXTURES]
        run = querist.run(suite, "baseline", *flags)
        episodes = {(episode["task"], episode["repeat"]): episode for episode in run.episodes}
        rows = [row for row in exported(querist) if row["arm"] == arm]
        assert len(rows) == 12
        for row in rows:
            episode, headline = episodes[row["task"], int(row["repeat"])], run.manifest["headline"]
            own = [
                turn
                for turn in turns
                if (turn["participant"], turn["round"]) == (row["participant"], row["round"])
            ]
            assert [turn["reply"].lstrip("'") for turn in own] == [
                each["reply"] for each in episode["dialogue"]
            ]
            assert float(row[headline]) == episode["scores"][headline]
    with Server(querist, out="people") as server:
        assert "DONE" in Participant(server).finish().text


def test_every_built_in_policy_can_be_an_arm_and_a_pilot_says_what_it_cannot_show(querist, tmp_path):
    arms = {name: f'policy = "{name}"' for name in ["baseline", "voi", "oracle"]}
    write_study(tmp_path, DOCCI.replace("max_questions = 2", "limit = 3"), arms, rounds=3)
    simulate(querist, 6)
    assert {row["recovery"] for row in exported(querist) if row["arm"] == "oracle"} == {"1"}
    assert "With under 10 participants" in querist("study", "analyse", "study").stdout


@pytest.mark.parametrize("lost", ["study.sqlite", "study.json"])
def test_a_folder_that_has_lost_a_file_is_not_started_afresh(querist, tmp_path, lost):
    write_study(tmp_path)
    simulate(querist, 2)
    (tmp_path / "study" / lost).unlink()
    assert f"lacks {lost}" in simulate(querist, 2, status=2).stderr


def test_a_rehearsal_is_marked_seeded_and_kept_apart_from_people(querist, tmp_path):
    write_study(tmp_path, f'{DOCCI}\npatience = "impatient"', rounds=6)
    assert "REHEARSAL" in simulate(querist, 8, "--threads=1").stdout
    simulate(querist, 3, out="resumed")
    simulate(querist, 8, out="resumed")
    rows = exported(querist)
    assert rows == exported(querist, folder="resumed")
    assert ({row["simulated"] for row in rows}, {row["round_seconds"] for row in rows}) == ({"1"}, {""})
    assert {row["stopped"] for row in rows} == {"0", "1"}
    assert "REHEARSAL" in querist("study", "analyse", "study").stdout
    written = [path for path in (tmp_path / "study/analysis").iterdir() if path.suffix in {".tex", ".svg"}]
    assert {"REHEARSAL" in path.read_text() for path in written} == {True}
    assert "holds a rehearsal" in querist.refuses("study", "serve", "study.toml", "--out=study", "--port=0")
    assert "over 3" in simulate(querist, 3, status=2).stderr
    assert "would be overwritten" in querist.refuses("study", "export", "study", "--out=study/study.sqlite")
    write_study(tmp_path, f'{DOCCI}\npatience = "impatient"\nseed = 1', rounds=6)
    assert "differs in its seed" in simulate(querist, 8, status=2).stderr
    simulate(querist, 8, out="other")
    assert [row["task"] for row in rows] != [row["task"] for row in exported(querist, folder="other")]
    assert "new or empty folder" in simulate(querist, 2, out=".", status=2).stderr


def guessers(querist, chance, participants, seed):
    """The first arm's answers are right half the time, and the second's with this chance."""
    tasks = [{"kind": "answer", "id": f"t{n}", "request": "?", "answers": ["right"]} for n in range(24)]
    write_lines(querist.folder / "tasks.jsonl", tasks)
    guesser = f"exec:python3 {ROOT}/benchmarks/guesser.py"
    arms = {"b": f'policy = "{guesser} 0.5 b"', "a": f'policy = "{guesser} {chance} a"'}
    top = f'suite = "custom"\ndata = "tasks.jsonl"\nuser = "scripted"\nmax_questions = 3\nseed = {seed}'
    write_study(querist.folder, top, arms, 6)
    simulate(querist, participants, out=f"seed{seed}")
    return analysis_of(querist, f"seed{seed}")


def test_a_planted_difference_is_found(querist):
    found = guessers(querist, 0.8, 60, seed=0)
    for family in ["quality", "quality-adjusted"]:
        (contrast,) = found[family]["f1"]["contrasts"]
        assert (contrast["contrast"], contrast["df"]) == ("arm: a vs b", 59)
        assert contrast["estimate"] == pytest.approx(0.3, abs=3 * contrast["se"])
        assert contrast["p_adjusted"] < 0.001


def test_equal_arms_differ_no_more_often_than_chance_allows(querist):
    studies = [guessers(querist, 0.5, 16, seed) for seed in range(10)]
    # At a true rate of 5%, three or more of ten come once in a hundred.
    assert sum(found["quality"]["f1"]["contrasts"][0]["p"] < 0.05 for found in studies) <= 2


def test_one_policy_in_both_arms_shows_no_difference(querist, tmp_path):
    write_study(tmp_path, rounds=6)
    simulate(querist, 20)
    found = analysis_of(querist)
    fits = [
        fit
        for family in ["quality", "quality-adjusted", "process", "matched"]
        for fit in found[family].values()
    ]
    assert all("failure" in fit or all((c["p"] or 1) > 0.05 for c in fit["contrasts"]) for fit in fits)
    assert "constant or fitted exactly" in found["quality"]["recovery"]["failure"]
    printed = querist("study", "analyse", "study").stdout
    assert re.search(r"recovery \(means: secret-arm-x (0\.\d+), secret-arm-y \1\)", printed)


@pytest.fixture
def stored(tmp_path):
    """Scripted participants took it over HTTP; tests/fixtures/study-format-1/README.md says how."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)


def test_a_stored_study_opens_whole_and_goes_on(querist, tmp_path, stored, model):
    for table in ["rounds", "turns", "participants"]:
        with open(STORED / f"{table}.csv", newline="") as file:
            for old, new in zip(csv.DictReader(file), exported(querist, table), strict=True):
                assert old.items() <= new.items()
    querist.environment["MODEL_URL"] = model.url
    with Server(querist) as server:
        assert "DONE" in Participant(server, "unfinished").finish().text
    with closing(sqlite3.connect(tmp_path / "study/study.sqlite")) as store:
        store.execute("pragma user_version = 2")
    assert "use a newer one" in querist.refuses("study", "export", "study")


def test_the_analysis_equals_fixest_and_emmeans(querist, stored):
    found = analysis_of(querist)
    ours = {
        (family, outcome, contrast["within"]): [
            contrast[key] for key in ["estimate", "se", "p", "p_adjusted"]
        ]
        for family in ["quality", "quality-adjusted", "process", "matched"]
        for outcome, fit in found[family].items()
        for contrast in fit["contrasts"]
    }
    with open(ROOT / "tests/references/study.csv", newline="") as file:
        theirs = {tuple(row[:3]): list(map(float, row[3:])) for row in list(csv.reader(file))[1:]}
    assert len(found["process"]) == 15
    assert ours.keys() == theirs.keys()
    for key, values in theirs.items():
        assert ours[key] == pytest.approx(values, rel=1e-6, abs=1e-12), key


def test_regress_on_the_export_gives_the_same_model(querist, stored):
    querist("study", "export", "study", "--out=rounds.csv")
    command = re.search(
        r"querist (regress rounds.csv.*?)\n```", (ROOT / "docs/study-analysis.md").read_text(), re.DOTALL
    )
    words = shlex.split(command[1].replace("\\\n", ""))
    (ours,) = analysis_of(querist)["quality-adjusted"]["recovery"]["contrasts"]
    (theirs,) = json.loads(querist(*words, "--json").stdout)["contrasts"]
    assert (ours["estimate"], ours["se"]) == pytest.approx((theirs["estimate"], theirs["se"]))


def test_those_who_were_too_fast_or_did_not_finish_are_left_out(querist, tmp_path, stored):
    seconds = sorted(float(row["seconds"]) for row in exported(querist, "participants") if row["seconds"])
    counts = analysis_of(querist, "study", "--min-minutes", (seconds[2] + 0.001) / 60)["participants"]
    assert counts == {"included": len(seconds) - 3, "too_fast": 3, "unfinished": 1, "screened_out": 1}
    assert f"{len(seconds)} who took under 25" in querist.refuses(
        "study", "analyse", "study", "--min-minutes=25"
    )


def test_scores_of_two_judges_never_mix(querist, tmp_path, model):
    write_study(tmp_path)
    simulate(querist, 4)
    before = [row["recovery"] for row in exported(querist)]
    judge = f'judge = "{model.spec}"\nset.judge.retries = 0'
    write_study(tmp_path, DOCCI.replace('judge = "lexical"', judge))
    model.respond = lambda _: (500, {"error": {"message": "down"}}, {})
    querist("study", "score", "study.toml", "--out=study", status=4)
    assert {row.get("recovery", "") for row in exported(querist, status=4)} == {""}
    assert "INCOMPLETE" in querist("study", "analyse", "study", status=4).stdout
    model.respond = lambda _: completion('{"delivered": true}')
    assert "--resume" in querist.refuses("study", "score", "study.toml", "--out=study")
    querist("study", "score", "study.toml", "--out=study", "--resume")
    assert [row["recovery"] for row in exported(querist)] == ["1"] * 8 != before
    write_study(tmp_path)
    assert querist("study", "score", "study.toml", "--out=study").stdout.startswith("0 rounds were scored")
    assert [row["recovery"] for row in exported(querist)] == before


def test_validate_sets_the_simulated_user_beside_the_people(querist, tmp_path):
    details = [{"text": "The icing is purple."}, {"text": "There are seven candles."}]
    tasks = [{"kind": "details", "id": f"t{n}", "request": "A cake.", "details": details} for n in range(2)]
    write_lines(tmp_path / "tasks.jsonl", tasks)
    (tmp_path / "colour.py").write_text(ASK_COLOUR)
    arms = dict.fromkeys("ab", 'policy = "exec:python3 colour.py"')
    write_study(tmp_path, 'suite = "custom"\ndata = "tasks.jsonl"\njudge = "lexical"', arms)
    with Server(querist) as server:
        for reply in [
            "The icing is purple. There are seven candles.",
            "No idea.",
            "The icing is purple.",
        ] * 2:
            Participant(server).finish(lambda _, text=reply: text)
    found = json.loads(querist("validate", "--study=study", *FIXTURES, "--json").stdout)["findings"]
    rows = {row["measure"]: row for row in found if row["data"] == "all arms"}
    # The simulated user tells one detail of the two; people told two, none and one.
    assert [rows["share told"][key] for key in ["value", "reference", "n"]] == [0.5, 0.5, 12]
    assert rows["share told, less people's"]["se"] == pytest.approx((0.2 / 6) ** 0.5)
    # They agree on 4 details in 6, and would on 3 by chance.
    assert rows["kappa of details told"]["value"] == pytest.approx(1 / 3)
    assert rows["words per reply"]["reference"] == pytest.approx((8 + 2 + 4) / 3)
    write_lines(tmp_path / "tasks.jsonl", tasks[:1])
    assert "no longer holds the tasks" in querist.refuses("validate", "--study=study", *FIXTURES)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("rounds = 2", "rounds = 3", "line 2: 3 rounds cannot be shared evenly among 2 arms"),
        ("rounds = 2", "rounds = 2.5", "line 2: rounds must be a whole number"),
        ("rounds = 2", "round = 2", 'line 2: unknown key "round"'),
        ("rounds = 2", "rounds = 40", "40 rounds need as many, and the tasks have 30"),
        ("rounds = 2", "rounds = 2\nrepeats = 2", 'line 3: unknown key "repeats"'),
        ("rounds = 2", "rounds = 2\nseed = [1, 2]", "seed takes one value"),
        ("rounds = 2", "rounds = 2\ndesign = 'images'", 'line 3: unknown design "images"'),
        ("rounds = 2", "rounds = 2\ndesign = 'image'", 'the key "renderer" is missing'),
        ("rounds = 2", "rounds = 2\nimages = '.'", 'no JPEG or PNG named "sample_00000"'),
        ("secret-arm-y", "secret-arm-x", "line 11: two arms are named"),
        ("secret-arm-y", "NaN", "line 12: an arm's name"),
        ('policy = "baseline"', 'policy = "basline"', 'line 8: unknown policy "basline"'),
        ('policy = "baseline"', 'policy = "baseline"\nset.suite.seed = 1', "only its policy's options"),
        (
            'code = "DONE"',
            'code = "DONE"\nredirect = "https://a.example/?cc=DONE"',
            "{code} in the code's place",
        ),
        ('code = "DONE"', 'code = "DONE"\ndeclined_code = "DONE"', "must differ"),
        ('consent = "We keep it."', 'consent = "a"\nneeds_id = true', "must stand above every table"),
        ('consent = "We keep it."', "consent = true", "consent must be a text"),
        ('consent = "We keep it."', 'consent = " "', "consent is empty"),
        ('consent = "We keep it."', 'conset = "We keep it."', 'unknown key "conset"'),
        (
            "[texts]",
            "[[screening]]\nquestion = 'a'\nchoices = ['Yes']\naccept = 'yes'\n[texts]",
            "none of the choices",
        ),
    ],
)
def test_a_fault_in_the_file_is_named_and_nothing_is_written(querist, tmp_path, old, new, message):
    file = tmp_path / write_study(tmp_path)
    file.write_text(file.read_text().replace(old, new))
    assert message in simulate(querist, 2, status=2).stderr
    assert not (tmp_path / "study").exists()
