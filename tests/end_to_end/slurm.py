"""`submit` and `train` on a real Slurm of one node, which listens on loopback. `make test-slurm` runs it."""

import contextlib
import getpass
import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from conftest import QUERIST, ROOT, Run, read_lines, wait_until
from models import random_checkpoint
from toy_training import trainers_in

CONFIGURATION = """
ClusterName=local
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=debug Nodes=ALL Default=YES State=UP
"""
# After five turns, it waits for as long as a file bears its task's number.
PLUGIN = """
import os, time
from querist_policy import answer, serve

turns = 0

def act(turn):
    global turns
    turns += 1
    while turns > 5 and os.path.exists("hold" + os.environ.get("SLURM_ARRAY_TASK_ID", "")):
        time.sleep(0.02)
    with open("turns", "a") as log:
        log.write(".")
    return answer(turn.request)

serve(act)
"""
GRID = """
suite = ["pacific", "docci"]
split = "sample"
limit = 16
ask = "none"
policy = "exec:python3 slow.py"
out = "my runs é"
slurm = {shards = 2, time = 5, partition = "debug"}
"""
RECIPE = """
recipe = "funnel"
model = "model"
suite = "movielens"
split = "sample"
user = "scripted"
judge = "lexical"
train = { steps = 40, tasks_per_step = 2, pack_tokens = 256, learning_rate = 0.01 }
validation.tasks = 0
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture(scope="module")
def cluster():
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        environment = {"PATH": os.environ["PATH"] + ":/usr/sbin", "SLURM_CONF": f"{folder}/slurm.conf"}
        host, ports = socket.gethostname().split(".")[0], [free_port(), free_port()]
        Path(folder).chmod(0o755)
        Path(folder, "slurm.conf").write_text(
            CONFIGURATION.format(host=host, ports=ports, user=getpass.getuser(), folder=folder)
        )

        def slurm(*command):
            return subprocess.run(command, env=environment, capture_output=True, text=True).stdout

        def start(*command):
            daemon = stack.enter_context(subprocess.Popen(command, env=environment))
            stack.callback(daemon.terminate)

        slurm("mungekey", "--create", f"--keyfile={folder}/key")
        files = [f"--{name}-file={folder}/{name}" for name in ["key", "pid", "seed"]]
        start("munged", "--foreground", f"--socket={folder}/munge.sock", *files)
        assert wait_until(Path(folder, "munge.sock").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        assert wait_until(lambda: slurm("sinfo", "--noheader", "--format=%t").strip() == "idle")
        slurm.environment = environment
        yield slurm
        slurm("scancel", "--partition=debug")
        wait_until(lambda: not slurm("squeue", "--noheader"))


def test_a_grid_survives_a_cancelled_task_and_a_pre_empted_one(querist, cluster, tmp_path):
    querist.environment |= cluster.environment
    shutil.copy(ROOT / "policies/python/querist_policy.py", tmp_path)
    for name, text in {"slow.py": PLUGIN, "grid.toml": GRID, "hold1": "", "hold2": ""}.items():
        (tmp_path / name).write_text(text)
    out = tmp_path / "my runs é"

    def recorded(cell, shard):
        journal = cell / f".shards/{shard}/episodes.jsonl"
        return journal.read_bytes().count(b"\n") if journal.exists() else 0

    first = json.loads(querist("submit", "grid.toml", "--json").stdout)
    array = first["jobs"]["array"]
    assert first["shards"] == 4
    cells = [next(out.glob(f"{suite}-*")) for suite in ["pacific", "docci"]]
    assert wait_until(lambda: recorded(cells[0], 1) == recorded(cells[1], 0) == 5)
    assert f"{array}_1" in querist.refuses("submit", "grid.toml")

    cluster("scancel", f"{array}_1")
    cluster("scontrol", "requeue", f"{array}_2")
    assert wait_until(lambda: cluster("squeue", "--noheader", "--format=%t", "-j", f"{array}_2") == "PD\n")
    (tmp_path / "hold2").unlink()
    assert wait_until(lambda: not cluster("squeue", "--noheader"))
    assert [(cell / "summary.json").exists() for cell in cells] == [False, True]
    assert "unfinished" in querist.refuses("leaderboard", out)

    (tmp_path / "slow.py").write_text(PLUGIN + "# edited")
    assert "the policy (--policy) differs" in querist.refuses("submit", "grid.toml")
    (tmp_path / "slow.py").write_text(PLUGIN)
    assert "job " in (again := querist("submit", "grid.toml", "--wait", "--resume")).stderr
    assert "plays 1 shards" in again.stderr
    assert len((tmp_path / "turns").read_text()) == 32
    assert list(out.glob(f".slurm/{array}_0.log"))

    assert querist("run", "grid.toml", "--out", "direct").stdout == again.stdout
    for cell in cells:
        direct = Run(tmp_path / "direct" / cell.name)
        assert (Run(cell).episode_bytes, Run(cell).summary) == (direct.episode_bytes, direct.summary)
    assert "--resume" in querist.refuses("submit", "grid.toml")
    assert "nothing to submit" in querist("submit", "grid.toml", "--resume").stderr


def test_old_scores_do_not_stand_while_failures_are_played_again(querist, cluster, tmp_path):
    querist.environment |= cluster.environment
    (tmp_path / "p.json").write_text('{"sample-1": "Canberra"}')
    submit = ["submit", "--suite=ambignq", "--split=sample", "--policy=predictions:p.json", "--out=out"]
    first = querist(*submit, "--wait").stdout
    jobs = json.loads(querist(*submit, "--retry-failed", "--slurm=merge.hold", "--json").stdout)["jobs"]
    cluster("scancel", jobs["merge"])
    assert wait_until(lambda: not cluster("squeue", "--noheader"))
    assert "unfinished" in querist.refuses("leaderboard", "out")
    assert querist(*submit, "--wait").stdout == first


def test_slurms_refusal_is_passed_on(querist, cluster):
    querist.environment |= cluster.environment
    flags = ["--suite=pacific", "--split=sample", "--policy=oracle", "--out=out"]
    assert "invalid partition" in querist.refuses("submit", *flags, "--slurm", "partition=absent").lower()


def test_a_whole_node_gives_a_task_all_its_cores(querist, cluster, tmp_path):
    querist.environment |= cluster.environment
    (tmp_path / "grid.toml").write_text('out = "out"\n[slurm]\nexclusive = true\nsetup = ["set -x"]\n')
    querist("submit", "grid.toml", "--suite=pacific", "--split=sample", "--policy=oracle", "--wait")
    (log,) = (tmp_path / "out/.slurm").glob("*_0.log")
    assert "--threads=4" in log.read_text()


def test_tasks_of_srun_train_together_and_resume_after_one_is_lost(querist, cluster, tmp_path):
    querist.environment |= cluster.environment | {"OMP_NUM_THREADS": "1"}
    random_checkpoint(tmp_path / "model", max_position_embeddings=9999)
    (tmp_path / "recipe.toml").write_text(RECIPE)

    def srun(tasks, processes):
        train = [QUERIST, "train", "recipe.toml", "--out=shared", f"--processes={processes}"]
        command = ["srun", f"--ntasks={tasks}", *train]
        return subprocess.Popen(
            command, cwd=tmp_path, env=querist.environment, stderr=subprocess.PIPE, text=True
        )

    assert "--processes is 3, but srun has started 2 tasks" in srun(2, 3).communicate()[1]
    job, log = srun(2, 2), tmp_path / "shared/log.jsonl"
    assert wait_until(lambda: log.exists() and log.read_text().count("\n") > 2)
    os.kill(trainers_in(tmp_path)[1], signal.SIGKILL)
    assert "another process of this training has ended" in job.communicate(timeout=60)[1]
    assert (job.returncode != 0, len(read_lines(log)) < 40) == (True, True)

    assert srun(2, 2).wait() == 0
    querist("train", "recipe.toml", "--out=alone")
    alone = read_lines(tmp_path / "alone/log.jsonl")
    assert [line["loss"] for line in read_lines(log)] == pytest.approx(
        [line["loss"] for line in alone], abs=1e-5
    )
