"""What users install, tried with the checkout and its tools hidden. `make test-install` runs it."""

import filecmp
import json
import os
import re
import shutil
import subprocess

import pytest
import sacrebleu
from conftest import ROOT, Run, read_lines
from huggingface_hub.constants import HF_HOME
from models import hub_variables, random_checkpoint
from rouge_score.rouge_scorer import RougeScorer

PREDICTIONS = ["The cat sat on the mat.", "A dog lay under the red table."]
REFERENCES = ["The cat sat on a mat.", "The dog lay under the red table today."]
DEFAULT_RUN = "querist run --suite docci --split sample --policy baseline --limit 2 --out default"
WITH_MODELS = f"""
{DEFAULT_RUN}
short="--split sample --set policy.max_tokens=4"
querist run --suite nq_open --limit 2 --policy llm:model $short --out checkpoint
querist train recipe.toml --model model $short --out trained --set validation.tasks=0 \\
    --set warm_start.steps=1 --set warm_start.tasks_per_step=1 \\
    --set train.steps=1 --set train.tasks_per_step=1 --set reinforce.group=2
"""
WITH_PACKAGE = """
. venv/bin/activate
querist policy new mine
rm querist_policy.py
querist run --suite docci --split sample --policy 'exec:python mine.py' --out mine
python -m querist run --suite docci --split sample --policy oracle --out oracle
querist compare oracle mine || test $? = 1
python use.py >found.json
python readme.py >score.txt
querist verify runs/echo
"""
# PyTorch puts the system's C++ runtime in front of every later library, as this does.
USE = f"""
import ctypes, json
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
import querist
with querist.BatchEnv("nq_open", split="sample") as env:
    (outcome,) = env.play(lambda turns: ["x"], [0])
try:
    querist.compare("mine", "absent")
except querist.InputError as error:
    refusal = str(error)
print(json.dumps([
    querist.compare("oracle", "mine").verdict,
    querist.score({PREDICTIONS}, {REFERENCES}, "bleu")["bleu"].value,
    outcome.status,
    refusal,
]))
"""


def hidden(script, folder):
    """Runs bash with nothing of ours in reach but what is in the folder, and returns its output."""
    done = subprocess.run(
        [
            "unshare",
            "--map-root-user",
            "--mount",
            "bash",
            "-ec",
            'mount -t tmpfs none "$CHECKOUT"\n' + script,
        ],
        cwd=folder,
        env=hub_variables()
        | {"PATH": f"{folder}/moved é/bin:/usr/bin:/bin", "HOME": str(folder)}
        | {"CHECKOUT": str(ROOT), "HF_HOME": HF_HOME},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def readme_commands():
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    lines = [line for block in blocks for line in block.splitlines() if line]
    # `.ci/run` runs those that start with make.
    assert all(line.startswith(("make ", "querist ")) for line in lines)
    return [line for line in lines if line.startswith("querist ")]


def check_models(folder, prefix):
    """Runs the default user and judge, a checkpoint and a training, with another libtorch in the way."""
    recipes, licenses = prefix / "share/querist/recipes", prefix / "share/querist/licenses"
    libraries = prefix / "lib/querist"
    random_checkpoint(folder / "model")
    shutil.copy(recipes / "recovery-cpu.toml", folder / "recipe.toml")
    # Loading any of these empty files would fail.
    (folder / "theirs").mkdir()
    for name in [*os.listdir(libraries / "torch"), "libgomp.so.1"]:
        (folder / "theirs" / name).touch()
    hidden(f"export PATH=$PWD/venv/bin:$PATH LD_LIBRARY_PATH=$PWD/theirs\n{WITH_MODELS}", folder)
    assert [episode["status"] for episode in Run(folder / "default").episodes] == ["ok", "ok"]
    # The random model never ends its reply, which shows that it wrote one.
    assert ["truncated" in episode["error"] for episode in Run(folder / "checkpoint").episodes] == [
        True,
        True,
    ]
    assert read_lines(folder / "trained/log.jsonl")[0]["gradient_norm"] > 0
    assert (folder / "trained/adapter_model.safetensors").exists()
    # A processor opens only its own kernels, so no run misses the others. Intel allows no change to them.
    kernels = [f"libmkl_{kind}{name}.so.2" for kind in ("", "vml_") for name in ("def", "avx2", "avx512")]
    for name in kernels:
        assert filecmp.cmp(libraries / "torch" / name, ROOT / ".tools/neural/lib" / name)
    for name in ("libtorch", "mkl", "llvm-openmp", "libprotobuf", "libabseil", "sleef", "openssl"):
        assert {"ABOUT"} < set(os.listdir(licenses / name))


@pytest.fixture(scope="module")
def extracted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tarball")
    (tarball,) = (ROOT / "build/package").glob("*.tar.gz")
    subprocess.run(["tar", "--extract", "--file", tarball], cwd=folder, check=True)
    return next(folder.iterdir())


@pytest.fixture
def unpacked(extracted, tmp_path):
    return shutil.copytree(extracted, tmp_path / "moved é", copy_function=os.link)


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """A repository of the files as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    script = """
        git init --quiet --initial-branch main
        git --work-tree "$1" add --all
        git -c user.name=Querist -c user.email=querist@localhost commit --quiet --message Snapshot
    """
    subprocess.run(["sh", "-ec", script, "sh", ROOT], cwd=folder, check=True)
    return folder.as_uri()


def newest_versions(files):
    """The newest version of each of the system's libraries that these files require, as in GLIBC: (2, 28)."""
    listing = subprocess.run(["objdump", "--private-headers", *files], capture_output=True, text=True).stdout
    required = re.findall(r"0x\w+ 0x00 \d\d+ (GLIBC|GLIBCXX|CXXABI|GCC)_([\d.]+)", listing)
    return dict(sorted((name, tuple(map(int, number.split(".")))) for name, number in required))


def check_manylinux(package):
    # The programs bring their own C++ runtime. What Python loads must do with the system's.
    assert newest_versions(file for file in package.rglob("*") if file.is_file())["GLIBC"] <= (2, 28)
    (module,) = package.glob("_core*.so")
    loaded = re.findall(rf"=> ({package}\S+)", subprocess.check_output(["ldd", module], text=True))
    required = newest_versions([module, *loaded])
    allowed = {"GLIBC": (2, 28), "GLIBCXX": (3, 4, 24), "CXXABI": (1, 3, 11), "GCC": (7, 0, 0)}
    assert [name for name in allowed if required[name] > allowed[name]] == []


# It comes first because it takes longest, and the others then run beside it.
def test_a_git_url_gives_a_manylinux_wheel_that_holds_the_program_and_both_libraries(git_url, tmp_path):
    subprocess.run([os.environ["SYSTEM_PYTHON"], "-m", "venv", tmp_path / "venv"], check=True)
    pip = [tmp_path / "venv/bin/pip", "--quiet"]
    # pip builds in a clone of its own, with tools of its own, and then removes both.
    newcomer = os.environ | {"PATH": os.environ["SYSTEM_PATH"]}
    subprocess.run([*pip, "wheel", f"git+{git_url}"], cwd=tmp_path, env=newcomer, check=True)
    (wheel,) = tmp_path.glob("querist-*-manylinux_2_28_x86_64.whl")
    # With nothing on its PATH, pip has no compiler.
    subprocess.run(
        [*pip, "install", "--no-index", "--find-links", tmp_path, wheel], env={"PATH": ""}, check=True
    )
    (package,) = tmp_path.glob("venv/lib/*/site-packages/querist")
    check_manylinux(package)
    check_models(tmp_path, package)
    prefix = hidden("venv/bin/python -c 'import querist; print(querist.PREFIX)'", tmp_path).strip()
    check_libraries(tmp_path / "cpp", prefix)
    (tmp_path / "use.py").write_text(USE)
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    (tmp_path / "readme.py").write_text(example)
    hidden(WITH_PACKAGE, tmp_path)
    assert float((tmp_path / "score.txt").read_text()) == Run(tmp_path / "runs/echo").value("recovery")
    verdict, bleu, status, refusal = json.loads((tmp_path / "found.json").read_text())
    assert (verdict, status, "absent" in refusal) == ("regression", "ok", True)
    assert bleu == pytest.approx(sacrebleu.corpus_bleu(PREDICTIONS, [REFERENCES]).score, abs=1e-9)


def test_the_tarball_runs_the_defaults_a_checkpoint_and_a_training(unpacked, tmp_path):
    check_models(tmp_path, unpacked)


def test_a_small_install_replaces_a_whole_one_and_says_what_it_lacks(tmp_path):
    prefix = tmp_path / "moved é"
    for earlier in (prefix / "bin/querist-neural", prefix / "lib/querist/torch/libtorch.so"):
        earlier.parent.mkdir(parents=True)
        earlier.touch()
    subprocess.run(["make", "install", "QUERIST_NEURAL=OFF", f"PREFIX={prefix}"], cwd=ROOT, check=True)
    assert not (prefix / "lib/querist/torch").exists()
    hidden(DEFAULT_RUN, tmp_path)
    train = "querist train 'moved é/share/querist/recipes/recovery-cpu.toml' --out trained"
    assert "QUERIST_NEURAL=OFF" in hidden(f"{train} 2>&1 || test $? = 2", tmp_path)


def test_the_tarball_runs_the_main_job_and_the_readmes_commands(unpacked, tmp_path):
    splits = " ".join(f"{suite}_SPLIT=sample" for suite in "PACIFIC ABGCOQA AMBIGNQ DOCCI MOVIELENS".split())
    table = hidden(f"{splits} querist run 'moved é/share/querist/examples/demo.toml' --out demo", tmp_path)
    assert all(word in table for word in ["pacific", "movielens", "impatient", "oracle"])
    *steps, gate = readme_commands()
    assert r"\toprule" in hidden("\n".join(steps), tmp_path)
    assert hidden(f"set +e\n{gate}\necho $?", tmp_path).endswith("\n1\n")
    assert "<svg" in (tmp_path / "report.html").read_text()
    assert "ANSWER" in hidden("querist prompt policy", tmp_path)


def test_the_tarball_gates_a_candidate_and_draws_a_pdf(unpacked, tmp_path):
    (tmp_path / "gate.toml").write_text('suite = "docci"\nsplit = "sample"\npolicy = "oracle"\n')
    gate = "querist gate gate.toml base gate --policy baseline || echo exit $?"
    assert hidden(f"querist run gate.toml --out base\n{gate}", tmp_path).endswith("exit 1\n")
    assert "<failure" in (tmp_path / "gate/junit.xml").read_text()
    hidden("querist report gate/runs --figures figures", tmp_path)
    assert b"DejaVuSans" in next((tmp_path / "figures").glob("losses-*.pdf")).read_bytes()


@pytest.mark.parametrize(
    ("words", "offered"),
    [("me", "merge"), ("data f", "fetch"), ("run --sha", "--shard"), ("run --suite a", "abgcoqa ambignq")],
)
def test_bash_completes(unpacked, tmp_path, words, offered):
    script = f"""
        . 'moved é/share/bash-completion/completions/querist'
        COMP_WORDS=(querist {words}) COMP_CWORD={len(words.split())}
        _querist querist
        echo "${{COMPREPLY[@]}}"
    """
    assert hidden(script, tmp_path).strip() == offered


def built_consumer(folder, *options):
    source = shutil.copytree(ROOT / "tests/consumer", folder / "consumer")
    subprocess.run(["cmake", "-S", source, "-B", folder / "out", "-G", "Ninja", *options], check=True)
    subprocess.run(["cmake", "--build", folder / "out"], check=True)
    return f"out/consumer '{PREDICTIONS[1]}' '{REFERENCES[1]}'"


def check_scores(output):
    bleu = sacrebleu.corpus_bleu([PREDICTIONS[1]], [[REFERENCES[1]]]).score
    rouge = RougeScorer(["rougeL"]).score(REFERENCES[1], PREDICTIONS[1])["rougeL"].fmeasure
    assert list(map(float, output.split())) == pytest.approx([bleu, rouge], abs=1e-9)


def check_libraries(folder, prefix):
    """Builds a C++ program against an install with the system's compiler, and runs it."""
    random_checkpoint(folder / "model")
    command = built_consumer(folder, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_CXX_COMPILER=/usr/bin/g++")
    check_scores(hidden(command, folder))
    score, *rest, refusal = hidden("out/library_consumer model", folder).splitlines()
    assert 0 < float(score) == Run(folder / "curious").value("recovery")
    assert (rest, 'unknown policy "absent"' in refusal) == (["regression", "1", "2"], True)
    assert "consistent" in hidden(f"'{prefix}/bin/querist' verify curious", folder)


def test_the_systems_compiler_finds_both_libraries_in_the_tarball(unpacked, tmp_path):
    check_libraries(tmp_path, unpacked)


def test_the_metrics_come_through_fetch_content(git_url, tmp_path):
    tools = ROOT / ".tools/build"
    compiler = f"-DCMAKE_CXX_COMPILER={tools}/bin/x86_64-conda-linux-gnu-c++"
    command = built_consumer(tmp_path, f"-DURL={git_url}", f"-DCMAKE_PREFIX_PATH={tools}", compiler)
    check_scores(subprocess.check_output(command, shell=True, cwd=tmp_path, text=True))
