"""Input past a limit is refused under a cap on memory and processor time, and mishaps lose no episode."""

import gzip
import json
import os
import resource
import signal
import subprocess

import pytest
from conftest import QUERIST, Run, wait_until

MIB = 2**20
SCORE = ["score", "f", "--metric", "rougeL"]
TABLE = ["regress", "f", "--formula", "y ~ x", "--vcov", "iid"]
RUN = ["run", "--suite", "pacific", "--split", "sample", "--policy", "baseline"]


def capped(querist, *arguments, memory=400, status=2, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (memory * MIB, memory * MIB))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    process = querist.start(*arguments, stderr=subprocess.PIPE, preexec_fn=cap, **options)
    error = process.communicate()[1]
    assert process.returncode == status, error
    return error


@pytest.mark.parametrize(
    ("content", "command", "says"),
    [
        (lambda: gzip.compress(b"a" * MIB) * 2000, SCORE, "starts at byte 0 is over 128 MiB"),
        (lambda: gzip.compress(b"a" * MIB + b"\n") * 4100, TABLE, "over 500 times its size"),
        (lambda: gzip.compress(b"a" * MIB + b"\n") * 120, SCORE, "f: it does not fit in memory"),
        (lambda: b"\n" + b"[" * 10 * MIB, SCORE, "line 2, column 201: nested over 200 deep"),
        (lambda: b'{"a":' * MIB, [*RUN, "--out=o", "--policy=predictions:f"], "nested over 200 deep"),
        (lambda: b'{"prediction": "a", "references": ["a"]}\0{"more": 1}', SCORE, "NUL byte"),
        (
            lambda: json.dumps({"prediction": "a " * MIB, "references": "a"}).encode(),
            SCORE,
            "limit for ROUGE",
        ),
        (lambda: b"y,x\n" + b"," * 50 * MIB, TABLE, "line 2: it has over 100000 fields"),
        (lambda: b"a." * 100_000 + b"a = 1", ["run", "f"], "limits for a TOML file"),
        (lambda: b"set." * 5000 + b"a = 1", ["run", "f"], "nested over 200 deep"),
        (lambda: b"a = " + b"[" * 100_000, ["run", "f"], "not valid TOML"),
        (
            lambda: "".join(f"tag.t{n} = [1, 2]\n" for n in range(40)).encode(),
            [*RUN, "f"],
            "over 10000 cells",
        ),
        (lambda: b"", [*TABLE[:3], "y ~ " + "*".join("abcdefghijklmnopqrstuvwx")], "over 500 terms"),
    ],
)
def test_a_file_past_a_limit(querist, tmp_path, content, command, says):
    (tmp_path / "f").write_bytes(content())
    assert says in capped(querist, *command, memory=100 if "fit in memory" in says else 400)


def test_a_huge_file_and_an_endless_one(querist, tmp_path):
    (tmp_path / "f").touch()
    os.truncate(tmp_path / "f", 5000 * MIB)
    assert "over 4096 MiB" in capped(querist, *SCORE)
    for command in [["score", "-", "--metric", "em"], ["env", "--suite", "nq_open", "--split", "sample"]]:
        with open(tmp_path / "f") as endless:
            assert "limit for a line" in capped(querist, *command, memory=600, stdin=endless)


def test_a_run_keeps_no_episode_in_memory(querist, tmp_path):
    """Its episodes take 44 MB on disk, and more than twice that as objects."""
    command = [*RUN[:-1], "oracle", "--repeats", 2500, "--threads", 2, "--out", "out"]
    capped(querist, *command, memory=50, status=0, stdout=subprocess.DEVNULL)
    assert (tmp_path / "out/episodes.jsonl").stat().st_size > 40 * MIB


# The disk fills up while episodes are recorded, and then while they are put in order.
FULL_DISK = """
mount -t tmpfs -o size=100k none disk
for size in 100k 600k 4m; do
  mount -o remount,size=$size disk
  "$@" --out disk/run >/dev/null 2>$size.log
  echo $? $(wc -l <disk/run/episodes.jsonl)
done
cp -r disk/run kept
"""


def test_a_full_disk_loses_nothing(querist, tmp_path):
    (tmp_path / "disk").mkdir()
    script = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        FULL_DISK,
        "sh",
        QUERIST,
        *RUN,
        "--repeats=20",
    ]
    lines = subprocess.check_output(script, cwd=tmp_path, text=True).splitlines()
    (first, early), *later = [tuple(map(int, line.split())) for line in lines]
    assert (first, later) == (4, [(4, 600), (0, 600)])
    assert 0 < early < 600
    assert "episodes.jsonl: cannot write: No space left" in (tmp_path / "100k.log").read_text()
    assert f"{early} of 600 episodes are recorded" in (tmp_path / "600k.log").read_text()
    assert sorted(os.listdir(tmp_path / "kept")) == ["episodes.jsonl", "manifest.json", "summary.json"]
    assert (
        Run(tmp_path / "kept").episode_bytes
        == querist.run("pacific", "baseline", *RUN[3:5], "--repeats=20").episode_bytes
    )


def test_a_second_process_is_kept_out_and_a_dead_machines_holes_are_played_again(querist, tmp_path):
    command = [*RUN, "--repeats", 200, "--threads", 1, "--out", "out"]
    journal = tmp_path / "out/episodes.jsonl"
    first = querist.start(*command, stdout=subprocess.DEVNULL)
    assert wait_until(lambda: journal.exists() and journal.stat().st_size > 20_000)
    first.send_signal(signal.SIGSTOP)
    os.waitpid(first.pid, os.WUNTRACED)
    before = journal.read_bytes()
    assert "another querist is writing this run" in querist.refuses(*command)
    first.kill()
    first.wait()
    assert journal.read_bytes() == before
    journal.write_bytes(before[:4096] + bytes(4096) + before[8192:])
    querist(*command)
    assert (
        journal.read_bytes() == querist.run("pacific", "baseline", *RUN[3:5], "--repeats", 200).episode_bytes
    )
