"""An outage is not a score, and a policy's failures show in every table."""

import json
import socket

import pytest
from conftest import Run, echo_tasks
from model_server import completion

PLUGIN = """
import socket, sys, urllib.request
from querist_policy import *
class ClientError(Exception):
    status_code = None
def wrapped():
    try:
        socket.create_connection(("127.0.0.1", PORT))
    except OSError:
        raise RuntimeError("the backend failed")
def status(code):
    error = ClientError()
    error.status_code = code
    raise error
def act(turn):
    if int(turn.request[6:-1]) >= 5:
        FAILURE
    return answer(turn.request[5:])
serve(act)
"""
# It speaks the protocol itself, as an older copy of the helper does, and knows nothing of outages.
BARE_PLUGIN = """
import json, sys
for line in sys.stdin:
    turn = json.loads(line)
    reply = turn if turn["type"] == "hello" else {"id": turn["id"], "answer": turn["request"][5:]}
    if reply.get("answer") == "w7w":
        FAILURE
    print(json.dumps(reply), flush=True)
"""


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture
def failing(querist, tmp_path, closed_port):
    def run(source, failure, out, status):
        (tmp_path / f"{out}.py").write_text(
            source.replace("FAILURE", failure).replace("PORT", str(closed_port))
        )
        flags = echo_tasks(tmp_path / "tasks.jsonl", 20)
        querist(
            "run", *flags, "--policy", f"exec:python3 {out}.py", "--name", out, "--out", out, status=status
        )
        return Run(tmp_path / out)

    querist("policy", "new", "unused")
    return run


@pytest.mark.parametrize(
    ("failure", "is_outage"),
    [
        ("socket.create_connection(('127.0.0.1', PORT))", True),
        ("urllib.request.urlopen('http://127.0.0.1:PORT')", True),
        ("wrapped()", True),
        ("raise ExceptionGroup('tasks', [OSError(113, 'No route to host')])", True),
        ("status(503)", True),
        ("status(400)", False),
        ("open('absent')", False),
    ],
)
def test_a_lost_connection_is_missing_and_a_bug_scores_0(failing, failure, is_outage):
    run = failing(PLUGIN, failure, "p", 4 if is_outage else 0)
    counts = run.summary["counts"]
    assert (counts["missing"], counts["policy_errors"], run.value("f1")) == (
        (15, 0, 1) if is_outage else (0, 15, 0.25)
    )


@pytest.mark.parametrize(
    "failure",
    [
        "raise ConnectionResetError(104, 'reset')",
        "reply = {'id': turn['id'], 'error': 'APIConnectionError: down'}",
    ],
)
def test_so_it_is_for_a_plugin_without_the_helper(failing, failure):
    run = failing(BARE_PLUGIN, failure, "p", 4)
    assert (run.summary["counts"]["missing"], run.value("f1")) == (1, 1)


def test_nothing_passes_against_a_base_that_mostly_failed(querist, failing):
    failing(PLUGIN, "1 / 0", "broken", 0)
    failing(PLUGIN, "pass", "sound", 0)
    for candidate in ["broken", "sound"]:
        said = querist("compare", "broken", candidate, "--margin=1", "--inconclusive=pass", status=4).stdout
        assert "the base failed on 15 of its 20 episodes" in said
    assert (
        "candidate failed on 15 of its 20"
        in querist("compare", "sound", "broken", "--margin=1", status=1).stdout
    )


def test_every_table_counts_policy_errors_and_truncation(querist, model, tmp_path):
    def respond(request):
        prompt = request["messages"][-1]["content"]
        return completion("" if "w1w" in prompt else "ANSWER: x", "length" if "w2w" in prompt else "stop")

    model.respond = respond
    flags = echo_tasks(tmp_path / "tasks.jsonl", 9)
    marked = "2 policy errors (1 truncated)"
    assert (
        marked
        in querist("run", *flags, "--policy", model.spec, "--ask=none", "--ask=open", "--out=runs").stdout
    )
    for form in ["markdown", "latex", "html"]:
        assert marked in querist("leaderboard", "runs", "--format", form).stdout
    one = next((tmp_path / "runs").glob("*open*"))
    assert "| policy errors | truncated |" in querist("leaderboard", one).stdout
    assert querist("leaderboard", one, "--format=csv").stdout.rstrip().endswith(",2,1")
    entry = json.loads(querist("leaderboard", one, "--json").stdout)["columns"][0]["entries"][0]
    assert (entry["policy_errors"], entry["truncated"]) == (2, 1)
    assert "2 (1 truncated) / 2 (1 truncated)" in querist("compare", one, one).stdout
    assert marked in querist("select", one).stdout
