"""Plugins that crash, hang, babble or linger."""

import os
import signal
import subprocess
import sys

import pytest
from conftest import Run, is_running, wait_until

SAMPLE = ["--split", "sample"]
GUILTY = "who discovered penicillin"

# Takes turns in batches of up to CONCURRENCY, and does FAULT on the guilty one.
PLUGIN = """
import json, os, select, signal, subprocess, sys, time
START
def lines():
    rest = b""
    while chunk := os.read(0, 1 << 16):
        time.sleep(0.003 if CONCURRENCY > 1 else 0)
        while CONCURRENCY > 1 and select.select([0], [], [], 0)[0] and (more := os.read(0, 1 << 16)):
            chunk += more
        *whole, rest = (rest + chunk).split(b"\\n")
        yield [json.loads(line) for line in whole]
for batch in lines():
    for turn in reversed(batch):
        if turn["type"] == "hello":
            print(json.dumps({"type": "hello", "protocol": 1, "name": "t", "concurrency": CONCURRENCY}))
            continue
        reply = {"id": turn["id"], "answer": turn["request"]}
        if turn["request"] == GUILTY:
            FAULT
        print(json.dumps(reply))
"""


@pytest.fixture
def plugin(tmp_path):
    def write(fault="pass", concurrency=1, start="", guilty=GUILTY):
        text = PLUGIN.replace("START", start).replace("CONCURRENCY", str(concurrency))
        text = text.replace("== GUILTY", f"== {guilty!r}" if guilty else "").replace("FAULT", fault)
        (tmp_path / "plugin.py").write_text(text)
        return f"exec:{sys.executable} plugin.py"

    return write


def command(policy, *flags):
    return ["run", "--suite", "nq_open", "--policy", policy, "--out", "out", *SAMPLE, *flags]


@pytest.mark.parametrize(("concurrency", "workers"), [(1, 1), (8, 1), (4, 2)])
@pytest.mark.parametrize(
    ("fault", "error"),
    [
        ("os._exit(3)", "exited with status 3"),
        ("os.kill(os.getpid(), signal.SIGKILL)", "the plugin "),
        ("time.sleep(600)", "no reply within 1 seconds"),
        ("sys.stdout.write('x' * (5 << 20)); time.sleep(600)", "more than 4 MiB"),
        ("reply['answer'] = 7", '"answer" must be a string'),
        ("reply['id'] = -1", "no turn is waiting"),
        ("subprocess.Popen(['sleep', '600']); os._exit(3)", "exited with status 3"),
    ],
)
def test_only_the_guilty_episode_fails(querist, plugin, fault, error, concurrency, workers):
    policy = plugin(f"print('last words', file=sys.stderr); {fault}", concurrency)
    timeout = 1 if "no reply" in error else 60
    run = querist.run(
        "nq_open", policy, *SAMPLE, "--set", f"policy.timeout={timeout}", "--set", f"policy.workers={workers}"
    )
    (failed,) = (episode for episode in run.episodes if episode["status"] != "ok")
    assert failed["status"] == "policy_error"
    assert error in failed["error"]
    assert failed["scores"]["em"] == 0
    assert len({episode["answer"] for episode in run.episodes}) == 30
    assert run.episodes.index(failed) == 17
    assert "last words" in (run.folder / "log.txt").read_text()


def test_workers_and_batches_change_no_byte(querist, plugin):
    alone = querist.run("nq_open", plugin(), *SAMPLE).episode_bytes
    assert (
        querist.run("nq_open", plugin(concurrency=16), *SAMPLE, "--set", "policy.workers=3").episode_bytes
        == alone
    )


@pytest.mark.parametrize(("flags", "largest"), [([], 8), (["--concurrency", 3], 3)])
def test_a_plugin_gets_as_many_turns_at_once_as_it_asks_for(querist, plugin, flags, largest):
    policy = plugin("time.sleep(0.01); reply['answer'] = str(len(batch))", concurrency=8, guilty=None)
    sizes = {int(episode["answer"]) for episode in querist.run("nq_open", policy, *SAMPLE, *flags).episodes}
    assert 1 < max(sizes) <= largest


def test_stray_output_is_a_warning(querist, plugin, tmp_path):
    fault = "print('debug'); print({'loss': 1}); sys.stdout.write('50% '); sys.stderr.write('x' * 300000)"
    result = querist(
        *command(plugin(fault, start="print('loading'); time.sleep(1.5)"), "--set", "policy.timeout=1")
    )
    assert result.stderr.count("warning") == 1
    assert Run(tmp_path / "out").summary["counts"]["policy_errors"] == 0
    log = (tmp_path / "out/log.txt").read_text()
    assert all(text in log for text in ["loading", "debug", "50%"])


@pytest.mark.parametrize(
    ("start", "says"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("time.sleep(600)", "policy.start_timeout"),
        ("""print('{"type": "hello", "protocol": 2}')""", "speaks protocol 2"),
        ("""print('{"type": "hello", "protocol": 1, "concurrency": 0}')""", "concurrency"),
    ],
)
def test_a_plugin_that_cannot_start_stops_the_run(querist, plugin, tmp_path, start, says):
    assert says in querist.refuses(*command(plugin(start=start), "--set", "policy.start_timeout=2"))
    assert not (tmp_path / "out").exists()


def test_a_plugin_that_always_fails_stops_early_and_frees_its_folder(querist, plugin):
    message = querist.refuses(*command(plugin("raise KeyError('reqest')", guilty=None)))
    assert "first 5 turns" in message
    assert "KeyError: 'reqest'" in message
    querist(*command(plugin()))


def test_outages_are_missing_and_failures_can_be_played_again(querist, plugin, tmp_path):
    policy = plugin(
        "if kind := os.environ.get('KIND'): reply = {'id': turn['id'], 'error': 'down', 'kind': kind}"
    )
    counts = []
    for kind, flags, status in [
        ("outage", [], 4),
        ("policy", [], 0),
        ("", [], 0),
        ("", ["--retry-failed"], 0),
    ]:
        querist.environment["KIND"] = kind
        querist(
            *command(policy, *flags, "--resume", "--set", f"policy.timeout={60 + len(counts)}"), status=status
        )
        summary = Run(tmp_path / "out").summary["counts"]
        counts.append((summary["missing"], summary["policy_errors"]))
    assert counts == [(1, 0), (0, 1), (0, 1), (0, 0)]
    assert Run(tmp_path / "out").episode_bytes == querist.run("nq_open", policy, *SAMPLE).episode_bytes


def test_resuming_after_an_edit_is_refused(querist, plugin):
    querist(*command(plugin()))
    querist(*command(plugin(), "--resume"))
    assert "a file that it names" in querist.refuses(*command(plugin(start="# edited"), "--resume"))


def test_a_restart_does_not_run_edited_code(querist, plugin):
    message = querist(
        *command(plugin("open('plugin.py', 'a').write('# edited'); os._exit(1)")), status=4
    ).stderr
    assert "plugin.py has changed" in message


def test_a_crash_after_a_reply_is_not_blamed_on_the_next_turn(querist, plugin):
    policy = plugin("if turn['seed'] % 3 == 0: print(json.dumps(reply)); os._exit(1)", 8, guilty=None)
    assert querist.run("nq_open", policy, *SAMPLE).summary["counts"]["policy_errors"] == 0


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM, None])
def test_no_child_outlives_the_run(querist, plugin, tmp_path, ending):
    start = (
        "signal.signal(signal.SIGTERM, signal.SIG_IGN); "
        "helper = subprocess.Popen(['sleep', '600'], start_new_session=True); "
        "open('part', 'w').write(f'{os.getpid()} {helper.pid}'); os.rename('part', 'pids')"
    )
    process = querist.start(
        *command(plugin("time.sleep(600)" if ending else "pass", start=start)),
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert wait_until((tmp_path / "pids").exists)
    pids = (tmp_path / "pids").read_text().split()
    if ending:
        assert all(map(is_running, pids))
        os.kill(process.pid, ending)
    assert process.wait() == (-ending if ending else 0)
    assert wait_until(lambda: not any(map(is_running, pids)))
