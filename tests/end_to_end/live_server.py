"""Every role against a real llama-server. `make test-live` runs this file; `make test` does not."""

import contextlib
import json
import re
import socket
import sqlite3
import subprocess
import time
import urllib.request

import pytest
from conftest import ROOT, write_lines
from participants import Participant, Server, analysis_of, exported, write_study

LIVE = ROOT / ".tools" / "live"
SHORT = ["--split", "sample", "--limit", 2, "--max-questions", 1]


def is_ready(url):
    try:
        with urllib.request.urlopen(url + "/health", timeout=5):
            return True
    except OSError:
        return False


def serve(name, file, *extra):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    flags = f"--host 127.0.0.1 --port {port} --ctx-size 2048 --parallel 1 --threads 2 --log-disable".split()
    with subprocess.Popen([LIVE / "bin/llama-server", "--model", LIVE / file, *flags, *extra]) as server:
        try:
            while not is_ready(url):
                assert server.poll() is None
                time.sleep(0.2)
            yield f"llm:{name}@{url}/v1"
        finally:
            server.kill()


@pytest.fixture(scope="module")
def served():
    yield from serve("SmolLM2-135M-Instruct", "model.gguf")


@pytest.fixture
def served_with_tools():
    template = ROOT / "tests/end_to_end/tool_calls.jinja"
    yield from serve("SmolLM2-135M-Instruct", "model.gguf", "--chat-template-file", template)


@pytest.fixture(scope="module")
def embedder():
    yield from serve("all-MiniLM-L6-v2", "embedder.gguf", "--embeddings")


@pytest.mark.parametrize(
    "suite", ["pacific", "abgcoqa", "ambignq", "docci", "movielens", "mediq", "qulac", "in3"]
)
def test_the_model_plays_as_policy_and_replays_exactly(querist, served, suite):
    flags = [*SHORT, "--set", "policy.max_tokens=160"]
    run = querist.run(suite, served, *flags)
    answered = sum(episode["status"] == "ok" and bool(episode["answer"]) for episode in run.episodes)
    # Where a long answer is wanted, this model may copy its prompt, or list things until it is cut off.
    rambled = [
        re.search("truncated|only repeated its prompt", episode.get("error", "")) for episode in run.episodes
    ]
    assert answered or (suite not in ["pacific", "abgcoqa", "ambignq"] and all(rambled))
    assert querist.run(suite, served, *flags, "--replay", run.folder).episode_bytes == run.episode_bytes


def test_the_model_plays_in_plain_chat(querist, served):
    run = querist.run("ambignq", served, *SHORT, "--set=policy.format=chat", "--set=policy.max_tokens=160")
    assert any(episode["status"] == "ok" and episode["raw"] for episode in run.episodes)
    querist("verify", run.folder)


def test_the_model_asks_by_tool_call_and_gets_its_result(querist, served_with_tools):
    flags = [*SHORT, "--ask=fixed", "--set=policy.format=tools", "--set=policy.max_tokens=48"]
    run = querist.run("ambignq", served_with_tools, *flags)
    with contextlib.closing(sqlite3.connect(run.folder / "calls.sqlite")) as calls:
        rows = [
            (json.loads(sent), json.loads(got))
            for sent, got in calls.execute("select request, reply from calls")
        ]
    made = [call for _, got in rows for call in got["choices"][0]["message"].get("tool_calls", [])]
    asked = [episode["dialogue"][0]["question"] for episode in run.episodes]
    assert sorted(asked) == sorted(json.loads(call["function"]["arguments"])["question"] for call in made)
    assert [sent["messages"][-1]["role"] for sent, _ in rows].count("tool") == 2
    querist("verify", run.folder)


def test_a_template_without_tools_is_noticed(querist, served):
    flags = [*SHORT, "--set=policy.format=tools", "--set=policy.max_tokens=8", "--out=run"]
    assert "does not show tools" in querist.refuses("run", "--suite=ambignq", "--policy", served, *flags)


def test_the_model_plays_as_user_and_judge(querist, served):
    flags = [*SHORT, "--user", served, "--judge", served, "--set", "user.max_tokens=200"]
    for episode in querist.run("docci", "baseline", *flags).episodes:
        assert episode["status"] == "ok"
        assert episode["dialogue"][0]["reply"]


def test_doctor_finds_what_llama_server_is_known_to_do(querist, served):
    findings = json.loads(querist("doctor", served, "--json").stdout)
    assert all(findings[name] for name in ["usage", "max_tokens", "json_schema"])
    assert not any(findings[name] for name in ["reasoning", "prompt_logprobs", "embeddings"])


def test_llama_server_is_refused_as_a_reference(querist, served):
    command = ["run", "--suite", "ambignq", "--policy", "oracle", *SHORT, "--out", "run"]
    assert "no log-probabilities" in querist.refuses(*command, "--reference", served)


def test_similarity_gain_on_real_embeddings(querist, embedder):
    flags = [*SHORT, "--embedder", embedder]
    run = querist.run("docci", "oracle", *flags)
    gains = [episode["scores"]["similarity_gain_text_text"] for episode in run.episodes]
    # From Transformers' BertModel with mean pooling, on the same texts.
    assert gains == pytest.approx([-0.1049, 0.1484], abs=2e-3)


def test_the_model_audits(querist, served):
    run = querist.run("ambignq", "oracle", "--split", "sample", "--limit", 4)
    report = json.loads(querist("audit", run.folder, "--judge", served, "--json").stdout)
    assert report["metrics"]["disclosed"]["n"] > 0


def test_a_writer_that_is_cut_off_yields_a_reason(querist, served):
    command = ["synth", "--suite", "movielens", "--split", "sample", "--limit", 1, "--model", served]
    command += ["--set", "writer.max_tokens=8", "--out", "made", "--json"]
    report = json.loads(querist(*command, status=1).stdout)
    assert list(report["dropped"]) == ["the reply ran into writer.max_tokens"]


def test_a_cached_prefix_is_counted_and_is_not_taken_for_a_cut(querist, served, tmp_path):
    # Long words make the count doubtful, so the server's real counts decide.
    context = "international organization " * 300
    tasks = [
        {"kind": "answer", "id": str(n), "context": context, "request": f"Say {n}.", "answers": ["a"]}
        for n in range(2)
    ]
    flags = ["--data", write_lines(tmp_path / "tasks.jsonl", tasks), "--ask=none", "--concurrency=1"]
    run = querist.run("custom", served, *flags, "--set=policy.max_tokens=4")
    with contextlib.closing(sqlite3.connect(run.folder / "calls.sqlite")) as calls:
        first, second = (
            json.loads(reply) for (reply,) in calls.execute("select reply from calls order by rowid")
        )
        (paid,) = calls.execute("select count(*) from usage").fetchone()
    assert second["timings"]["cache_n"] > 500
    assert second["usage"]["prompt_tokens"] == first["usage"]["prompt_tokens"]
    assert (paid, run.summary["counts"]["missing"]) == (4, 0)


def test_the_model_is_an_arm_of_a_study_both_served_and_as_a_checkpoint(querist, served, tmp_path):
    short = "set.policy.max_tokens = 60"
    arms = {
        "rules": 'policy = "baseline"',
        "served": f'policy = "{served}"\n{short}',
        "checkpoint": f'policy = "llm:hf:HuggingFaceTB/SmolLM2-135M-Instruct"\n{short}',
    }
    write_study(tmp_path, 'suite = "ambignq"\nsplit = "sample"\nmax_questions = 1', arms, rounds=3)
    with Server(querist) as server:
        for _ in range(3):
            assert "DONE" in Participant(server).finish(lambda _: "I mean the first one.").text
    querist("study", "score", "study.toml", "--out=study")
    for arm in ["served", "checkpoint"]:
        rows = [row for row in exported(querist) if row["arm"] == arm and row["status"] == "ok"]
        assert rows
        assert all(row["answer"] and row["em"] and float(row["total_tokens"]) > 0 for row in rows)
    assert analysis_of(querist)["participants"]["included"] == 3
