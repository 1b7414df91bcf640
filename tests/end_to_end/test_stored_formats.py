"""What users stored must open in every later version. The fixtures are never written again."""

import json
import shutil

import pytest
from conftest import FIXTURES, ROOT, Run

STORED = ROOT / "tests/fixtures/format-1"


@pytest.mark.parametrize("name", ["pacific", "docci", "served", "plugin", "truncated"])
def test_a_run_opens_and_scores_as_it_did(querist, tmp_path, name):
    stored = Run(STORED / name)
    copy = Run(shutil.copytree(stored.folder, tmp_path / name))
    assert stored.manifest["format"] == 1
    assert "consistent" in querist("verify", name).stdout
    headline = stored.value(stored.manifest["headline"])
    (comparison,) = json.loads(querist("compare", name, name, "--json").stdout)["comparisons"]
    assert comparison["base"] == pytest.approx(headline)
    assert stored.episodes[0]["task"] in querist("export", name).stdout
    querist("report", name)
    querist("rescore", name)
    assert [episode["scores"] for episode in copy.episodes] == [
        pytest.approx(old["scores"]) for old in stored.episodes
    ]
    assert "consistent" in querist("verify", name).stdout


@pytest.mark.parametrize("name", ["russian", "movielens"])
def test_a_run_keeps_its_rouge_and_encoding_until_it_is_rescored(querist, tmp_path, name):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    old = Run(shutil.copytree(STORED / name, tmp_path / "old"))
    metric = "question_rougeL" if name == "russian" else "rougeL"
    querist("verify", name)
    querist("rescore", name)
    querist("verify", name)
    # The oracle's text is the reference. Format 1 saw no Russian word in it.
    assert (old.value(metric), Run(tmp_path / name).value(metric)) == (name == "movielens", 1)
    querist("compare", "old", name)
    assert "querist rescore" in querist.refuses("compare", "old", name, "--metric", metric)


def test_a_plugins_run_resumes_and_still_fits_its_board(querist, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    querist("policy", "new", "unused")
    stored = Run(STORED / "plugin").episode_bytes
    (tmp_path / "plugin/summary.json").unlink()
    (tmp_path / "plugin/episodes.jsonl").write_bytes(stored[: len(stored) // 2])
    flags = ["--suite=docci", "--split=sample", "--limit=3", "--policy=exec:python3 mine.py", "--out=plugin"]
    assert "resuming" in querist("run", *flags, *FIXTURES, "--resume").stderr
    assert Run(tmp_path / "plugin").episode_bytes == stored
    querist("verify", "plugin", "--board=board.json")


def test_a_run_resumes_and_shards_merge(querist, tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    stored = Run(STORED / "pacific").episode_bytes
    (tmp_path / "pacific/summary.json").unlink()
    (tmp_path / "pacific/episodes.jsonl").write_bytes(stored[: len(stored) // 2])
    flags = ["--suite=pacific", "--split=sample", "--policy=baseline", "--patience=impatient", "--limit=6"]
    assert "resuming" in querist("run", *flags, *FIXTURES, "--out=pacific").stderr
    querist("merge", "shards", "--out=merged")
    assert Run(tmp_path / "pacific").episode_bytes == Run(tmp_path / "merged").episode_bytes == stored


def test_kept_replies_replay(querist, model, tmp_path):
    stored = Run(shutil.copytree(STORED / "served", tmp_path / "served"))
    replayed = querist.run("ambignq", model.spec, "--split=sample", "--limit=4", *FIXTURES, "--replay=served")
    assert (replayed.episode_bytes, model.requests) == (stored.episode_bytes, [])
