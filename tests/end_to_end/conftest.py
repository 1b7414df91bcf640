"""Fixtures for tests that drive the built program as its users do."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from model_server import ModelServer

ROOT = Path(__file__).resolve().parents[2]
QUERIST = ROOT / "build" / "bin" / "querist"
# The encoders are downloaded once, and every test finds them there.
HF_HOME = os.environ.get("HF_HOME") or str(Path.home() / ".cache/huggingface")
FIXTURES = ["--user=scripted", "--judge=lexical"]
ODD_NAME = "=1+1 <script>a_b & 50% | $x$"


def read_lines(path):
    with open(path, encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def echo_tasks(path, count, **fields):
    """Task n asks for the word wNw, so a mock can answer from the prompt alone."""
    tasks = [
        {"kind": "answer", "id": str(n), "request": f"Echo w{n}w", "answers": [f"w{n}w"], **fields}
        for n in range(count)
    ]
    return ["--suite", "custom", "--data", write_lines(path, tasks).name]


def sample_folder(suite):
    return ROOT / "suites" / suite / "sample"


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


@dataclass
class Run:
    folder: Path

    @property
    def summary(self):
        return json.loads((self.folder / "summary.json").read_text())

    @property
    def manifest(self):
        return json.loads((self.folder / "manifest.json").read_text())

    @property
    def episodes(self):
        return read_lines(self.folder / "episodes.jsonl")

    @property
    def episode_bytes(self):
        return (self.folder / "episodes.jsonl").read_bytes()

    def value(self, metric):
        return self.summary["metrics"][metric]["value"]


class Querist:
    """Runs the program in a scratch folder, with no data but what a test gives it."""

    def __init__(self, folder):
        self.folder = folder
        self.environment = {"XDG_CACHE_HOME": str(folder / "cache"), "PATH": os.environ["PATH"]}
        self.environment["HF_HOME"] = HF_HOME
        self.runs = 0

    def start(self, *arguments, **options):
        command = [QUERIST, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, text=True, **options)

    def __call__(self, *arguments, status=0):
        process = self.start(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, error = process.communicate()
        assert process.returncode == status, error
        return subprocess.CompletedProcess(arguments, status, out, error)

    def refuses(self, *arguments):
        return self(*arguments, status=2).stderr

    def run(self, suite, policy, *arguments):
        self.runs += 1
        out = self.folder / f"run{self.runs}"
        self("run", "--suite", suite, "--policy", policy, "--out", out, *arguments)
        return Run(out)


@pytest.fixture(scope="session")
def encoders():
    variables = os.environ | {"HF_HUB_CACHE": f"{HF_HOME}/hub"}
    subprocess.run([QUERIST, "data", "fetch", "encoders"], env=variables, check=True)


@pytest.fixture
def querist(tmp_path, encoders):
    return Querist(tmp_path)


@pytest.fixture(scope="session")
def world(tmp_path_factory):
    """The program in a folder that has the toy world, its pretrained model and its recipes."""
    from toy_training import make_world

    return make_world(tmp_path_factory.mktemp("world"))


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server


@pytest.fixture
def scored(querist, tmp_path):
    """Makes a run whose tasks score these 0s and 1s."""

    def make(out, scores, *flags, clusters=None):
        tasks = [
            {"kind": "answer", "id": f"t{n}", "cluster": str(cluster), "request": "?", "answers": ["right"]}
            for n, cluster in enumerate(clusters or range(len(scores)))
        ]
        write_lines(tmp_path / "tasks.jsonl", tasks)
        answers = {f"t{n}": "right" if score else f"wrong {out}" for n, score in enumerate(scores)}
        (tmp_path / "answers.json").write_text(json.dumps(answers))
        policy = ["--policy", "predictions:answers.json"]
        querist("run", "--suite", "custom", "--data", "tasks.jsonl", *policy, "--out", out, *flags)
        return out

    return make


def pytest_itemcollected(item):
    if "data" in item.fixturenames:
        item.add_marker(pytest.mark.data)


def required(folder, name):
    if not folder.is_dir():
        pytest.fail(f"needs {name}")
    return folder


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("QUERIST_DATA"):
        pytest.skip("needs $QUERIST_DATA")
    return required(Path(os.environ["QUERIST_DATA"]).resolve(), "$QUERIST_DATA to be a folder")


@pytest.fixture(scope="session")
def expected(data):
    return required(data.parent / "expected", "the official scorers' values in $QUERIST_DATA/../expected")
