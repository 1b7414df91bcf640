"""The checks of ci/gpu-check, on the processor's own path and on the CUDA kernels' through the stand-in."""

import os
import re
import runpy
import subprocess
import sys

from conftest import QUERIST, ROOT


def dry_run(*parts, **variables):
    command = [
        sys.executable,
        ROOT / "ci/gpu/check.py",
        QUERIST.with_name("libquerist_host_ops.so"),
        "cpu",
        *parts,
    ]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | {"OMP_NUM_THREADS": "2"} | variables
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.count("| Qwen3, step 3 |") == 2
    return done.stdout


def test_the_processors_path_agrees_with_float64_and_the_race_runs():
    tables = dry_run("agreement", "paper_size", "race")
    assert "| A GRPO step" in tables
    assert "| Sampling, 4 rollouts" in tables
    assert "failed" not in tables


def test_the_kernels_agree_with_float64_through_autograd(tmp_path):
    dry_run("agreement", QUERIST_STAND_IN=str(tmp_path / "launches"))
    assert len(set((tmp_path / "launches").read_text().split())) == 13


def test_what_gpu_check_builds_includes_no_package_but_libtorch():
    checker = runpy.run_path(str(ROOT / "ci/check_includes.py"))
    includes = checker["read_includes"](ROOT)
    (unity,) = QUERIST.parents[1].glob("policies/neural/CMakeFiles/querist_compute.dir/Unity/*.cxx")
    sources = re.findall(r'(policies/neural/.*)"', unity.read_text())
    reached = set().union(*(checker["reachable"](source, includes) for source in sources))
    folders = {name.split("/")[0] for name in reached if "/" in name}
    assert folders == {"ATen", "harness", "include", "policies", "torch"}
