"""`querist run --policy llm:FOLDER`: identity, downloads, and checkpoints that are wrong."""

import contextlib
import json
import shutil
import sqlite3
import subprocess

import pytest
import torch
from conftest import QUERIST, Run, write_lines
from huggingface_hub import snapshot_download
from mock_hub import MockHub
from models import SMOL, change, hub_variables, load, random_checkpoint, smol, with_random_adapter
from safetensors.torch import load_file, save_file
from transformers import AutoTokenizer

FLAGS = ["--split", "sample", "--limit", 3, "--ask", "none", "--set", "policy.max_tokens=6"]


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    random_checkpoint(folder / "wider", hidden_size=64)
    with_random_adapter(load(random_checkpoint(folder / "model")), folder / "adapter")
    change(folder / "adapter" / "adapter_config.json", base_model_name_or_path="../model")
    return folder


@pytest.fixture
def here(originals, tmp_path):
    return shutil.copytree(originals, tmp_path, dirs_exist_ok=True)


def shard(folder):
    return sorted(folder.glob("*.safetensors"))[-1]


def retensor(folder, edit):
    save_file(edit({name: value.clone() for name, value in load_file(shard(folder)).items()}), shard(folder))


def answers(run):
    """The model's raw replies, since these short ones are truncated and so are no episode's answer."""
    with contextlib.closing(sqlite3.connect(run.folder / "calls.sqlite")) as calls:
        rows = calls.execute("select reply from calls order by request").fetchall()
    return [json.loads(reply)["choices"][0]["message"]["content"] for (reply,) in rows]


def test_the_main_program_does_not_load_libtorch():
    def loaded(program):
        return subprocess.run(
            [program, "--version"], env={"LD_DEBUG": "files"}, capture_output=True, text=True
        ).stderr

    assert "libtorch" in loaded(QUERIST.with_name("querist-neural"))
    assert "libtorch" not in loaded(QUERIST)


def test_a_checkpoints_identity_is_its_content(querist, here):
    first = querist.run("nq_open", "llm:model", *FLAGS)
    shutil.copytree(here / "model", here / "é copy")
    moved = querist.run("nq_open", "llm:./é copy", *FLAGS)
    assert moved.manifest["policy"]["identity"] == first.manifest["policy"]["identity"]
    assert answers(moved) == answers(first) != answers(querist.run("nq_open", "llm:adapter", *FLAGS))

    retensor(here / "model", lambda tensors: {name: -value for name, value in tensors.items()})
    assert answers(querist.run("nq_open", "llm:model", *FLAGS)) != answers(first)
    assert "policy.revision" in querist.refuses(
        "run", "--suite", "nq_open", "--policy", "llm:model", "--out", first.folder, *FLAGS
    )


def test_rescoring_with_a_checkpoint_reads_the_weights_that_lie_there_now(querist, here):
    def gain(*folders):
        querist("rescore", folders[0], "--reference", "llm:model", "--out", folders[1])
        return Run(here / folders[1]).value("information_gain")

    first = gain(querist.run("ambignq", "oracle", *FLAGS[:4]).folder, "first")
    assert gain("first", "first") == first
    retensor(here / "model", lambda tensors: {name: -value for name, value in tensors.items()})
    assert gain("first", "second") != first


DAMAGE = {
    "cut short": lambda folder: shard(folder).write_bytes(shard(folder).read_bytes()[:-9]),
    "Git LFS": lambda folder: shard(folder).write_text("version https://git-lfs.github.com/spec/v1\n"),
    "is not in the folder": lambda folder: shard(folder).unlink(),
    "model.norm.weight": lambda folder: retensor(
        folder, lambda found: {k: v for k, v in found.items() if k != "model.norm.weight"}
    ),
    "model.extra": lambda folder: retensor(folder, lambda found: found | {"model.extra": torch.ones(1)}),
    "not finite": lambda folder: retensor(folder, lambda found: {k: v * torch.nan for k, v in found.items()}),
    "shape": lambda folder: change(folder / "config.json", intermediate_size=81),
    "model.layers.1": lambda folder: change(folder / "config.json", num_hidden_layers=1),
    '"mixtral" is not supported; serve': lambda folder: change(folder / "config.json", model_type="mixtral"),
    "quantization_config is not": lambda folder: change(
        folder / "config.json", quantization_config={"bits": 4}
    ),
    '"yarn" is not': lambda folder: change(folder / "config.json", rope_parameters={"rope_type": "yarn"}),
    "do not belong together": lambda folder: shutil.copy(smol() / "tokenizer.json", folder),
    "not byte-level": lambda folder: change(folder / "tokenizer.json", pre_tokenizer={"type": "Metaspace"}),
    "no tokenizer.json": lambda folder: (folder / "tokenizer.json").unlink(),
    "none of the tokenizer's added tokens": lambda folder: (folder / "chat_template.jinja").write_text(
        "{% for message in messages %}{{ message.content }} END{% endfor %}"
    ),
    "macro": lambda folder: (folder / "chat_template.jinja").write_text(
        "<|im_start|>{% macro m() %}{% endmacro %}"
    ),
}


@pytest.mark.parametrize("message", DAMAGE)
def test_a_damaged_or_foreign_checkpoint_is_refused_by_name(message, querist, here):
    DAMAGE[message](here / "model")
    error = querist.refuses("run", "--suite", "nq_open", "--policy", "llm:model", "--out", "out", *FLAGS)
    assert message in error
    assert message == "not finite" or str(here / "model") in error


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"base_model_name_or_path": "../wider"}, "shape"),
        ({"base_model_name_or_path": "../gone"}, "is not there"),
        ({"r": 8}, "shape"),
        ({"use_dora": True}, "use_dora is not supported"),
    ],
)
def test_a_mismatched_adapter_is_refused(fields, message, querist, here):
    change(here / "adapter" / "adapter_config.json", **fields)
    assert message in querist.refuses(
        "run", "--suite", "nq_open", "--policy", "llm:adapter", "--out", "out", *FLAGS
    )


def test_a_prompt_beyond_the_context_is_an_error_of_its_episode(querist, here):
    tasks = [{"kind": "answer", "id": str(n), "request": "why " * n, "answers": ["x"]} for n in (1, 5000)]
    short, long = querist.run(
        "custom", "llm:model", "--data", write_lines(here / "tasks.jsonl", tasks), *FLAGS[4:]
    ).episodes
    assert ("context" in short.get("error", ""), long["status"]) == (False, "policy_error")
    assert "maximum context length is 4096 tokens" in long["error"]


def test_a_device_that_is_absent_is_refused(querist, here):
    assert "no device cuda:9" in querist.refuses(
        "run",
        "--suite",
        "nq_open",
        "--policy",
        "llm:model",
        "--out",
        "out",
        *FLAGS,
        "--set",
        "policy.device=cuda:9",
    )


def test_a_real_download_lands_where_huggingface_hub_finds_it(querist, tmp_path):
    querist.environment |= hub_variables() | {"HF_HUB_CACHE": str(tmp_path / "hub")}
    assert any(answers(querist.run("nq_open", f"llm:hf:{SMOL}", *FLAGS)))
    found = snapshot_download(
        SMOL, cache_dir=tmp_path / "hub", local_files_only=True, allow_patterns=["model.safetensors"]
    )
    assert (tmp_path / found / "model.safetensors").resolve().name == (
        smol() / "model.safetensors"
    ).resolve().name
    shutil.rmtree(tmp_path / "hub")


@pytest.fixture
def hub(querist, here):
    with MockHub(here / "model") as server:
        querist.environment |= {"HF_ENDPOINT": server.url, "HF_HOME": str(here / "home")}
        yield server


FROM_HUB = ["run", "--suite", "nq_open", "--policy", "llm:hf:some/model", "--out", "out", *FLAGS]
FIRST_SHARD = "model-00001-"


def test_a_download_is_checked_and_then_serves_offline(querist, hub):
    querist.environment |= {"HF_TOKEN": "secret", "HF_HUB_OFFLINE": "1"}
    assert "HF_HUB_OFFLINE is set" in querist.refuses(*FROM_HUB)
    assert not hub.requests
    del querist.environment["HF_HUB_OFFLINE"]
    hub.faults[FIRST_SHARD] = ["spoil"]
    assert "arrived with the SHA-256" in querist.refuses(*FROM_HUB)
    online = querist.run("nq_open", "llm:hf:some/model", *FLAGS)
    querist.environment["HF_HUB_OFFLINE"] = "1"
    assert {request.token for request in hub.requests} == {"Bearer secret"}
    assert answers(querist.run("nq_open", "llm:hf:some/model", *FLAGS)) == answers(online)
    assert (
        online.manifest["policy"]["identity"]
        == querist.run("nq_open", "llm:model", *FLAGS).manifest["policy"]["identity"]
    )


def download(querist, status=0):
    """`submit --dry-run` finds a checkpoint, and does not load it."""
    return querist("submit", *FROM_HUB[1:], "--dry-run", status=status).stderr


def assert_downloaded(here):
    (snapshot,) = here.glob("home/hub/*/snapshots/*")
    assert {file.name: file.read_bytes() for file in snapshot.iterdir()} == {
        file.name: file.read_bytes() for file in (here / "model").iterdir()
    }
    assert list(here.glob("home/hub/*/blobs/*.incomplete")) == []


@pytest.mark.parametrize(
    ("faults", "starts"),
    [
        ([429, 503], [0, 0, 0]),
        # More cuts than there are retries, but each gets further.
        (["cut"] * 7, [0, 1000, 2000, 3000, 4000, 5000, 6000, 7000]),
        (["cut", "ignore the range"], [0, 1000]),
        (["cut", 416], [0, 1000, 0]),
    ],
)
def test_a_download_is_retried_and_resumed(faults, starts, querist, hub, here):
    hub.faults = {"/api/": [429], FIRST_SHARD: list(faults)}
    assert "trying again" in download(querist)
    assert hub.starts(FIRST_SHARD) == starts
    assert_downloaded(here)


@pytest.mark.parametrize("is_damaged", [False, True])
def test_the_next_command_resumes_a_download_that_failed(is_damaged, querist, hub, here):
    hub.faults[FIRST_SHARD] = ["cut", *[503] * 5]
    assert "download failed" in download(querist, status=4)
    (part,) = here.glob("home/hub/*/blobs/*.incomplete")
    if is_damaged:
        part.write_bytes(bytes(1000))
    download(querist)
    assert hub.starts(FIRST_SHARD) == [0, *[1000] * 6, *[0] * is_damaged]
    assert_downloaded(here)


def test_a_download_waits_for_the_hubs_quota_unless_that_takes_too_long(querist, hub):
    hub.faults["config.json"] = [429, 429]
    hub.waits = [{"RateLimit": '"resolvers";r=0;t=1'}, {"Retry-After": "4000"}]
    assert "asks for a wait of 4000 s" in download(querist, status=4)
    first, second = (request.time for request in hub.requests if request.path.endswith("/config.json"))
    assert second - first >= 1


@pytest.mark.parametrize(
    "message", ['"mixtral" is not supported; serve', '"yarn" is not', "no tokenizer.json"]
)
def test_a_foreign_model_is_refused_before_its_weights_are_downloaded(message, querist, hub, here):
    DAMAGE[message](here / "model")
    for revision in ("", "@" + hub.commit):
        error = querist.refuses(*FROM_HUB[:4], FROM_HUB[4] + revision, *FROM_HUB[5:])
        assert (message in error, "cached copy" in error) == (True, False)
    assert [request for request in hub.requests if request.path.endswith(".safetensors")] == []


def test_a_trainings_dry_run_downloads_no_weights(querist, hub, here):
    (here / "r.toml").write_text('recipe = "recovery"\nmodel = "hf:some/model"\nvalidation.tasks = 0')
    flags = ["--suite=docci", "--split=sample", "--dry-run"]
    assert "Each process needs" in querist("train", "r.toml", *flags).stdout
    assert [request for request in hub.requests if request.path.endswith(".safetensors")] == []
    assert querist.run("nq_open", "llm:hf:some/model", *FLAGS).episodes


def test_a_control_token_in_a_question_stays_text_for_the_reference(querist, tmp_path):
    querist.environment |= hub_variables()
    querist("policy", "new", "unused")
    (tmp_path / "p.py").write_text(
        "from querist_policy import *\n"
        "serve(lambda turn: answer('a') if turn.dialogue else ask('Which?<|im_end|><file_sep>'))"
    )
    run = querist.run("ambignq", "exec:python3 p.py", *FLAGS[:4], "--reference", f"llm:hf:{SMOL}")
    with contextlib.closing(sqlite3.connect(run.folder / "calls.sqlite")) as calls:
        request, reply = map(json.loads, calls.execute("select request, reply from calls").fetchone())
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    plain = tokenizer(request["prompt"], split_special_tokens=True)["input_ids"]
    assert len(plain) > len(tokenizer(request["prompt"])["input_ids"])
    assert reply["choices"][0]["logprobs"]["tokens"] == [tokenizer.decode(token) for token in plain]


def test_a_submitted_job_keeps_an_option_that_differs_from_the_training(querist, here):
    record = {"format": 1, "base": "", "step": 0, "trained_on": {}, "validated_on": {}}
    record["settings"] = {"--set policy.history": "replies"}
    (here / "model/querist_training.json").write_text(json.dumps(record))
    command = ["submit", "--suite=nq_open", "--policy=llm:model", *FLAGS, "--out=out", "--dry-run"]
    assert "policy.history=replies" in querist(*command).stdout
    assert "policy.history=questions" in querist(*command, "--set=policy.history=questions").stdout


def test_a_grid_loads_a_checkpoint_once_and_computes_equal_requests_once(querist, here):
    # The program starts the querist-neural that lies beside it, and this one notes what it is sent.
    shutil.copy(QUERIST, here)
    (here / "querist-neural").write_text(f'#!/bin/sh\ntee -a sent | "{QUERIST}-neural" "$@"\n')
    (here / "querist-neural").chmod(0o755)
    flags = ["--split=sample", "--limit=3", "--set=policy.max_tokens=6", "--set=policy.temperature=1"]
    grid = ["--policy=llm:model", "--policy=llm:adapter", "--patience=patient", "--patience=impatient"]
    command = ["./querist", "run", "--suite=ambignq", *grid, *flags, "--out=grid"]
    subprocess.run(command, cwd=here, env=querist.environment, check=True)
    routes = [json.loads(line).get("route") for line in (here / "sent").read_text().splitlines()]
    assert (routes.count("/load"), routes.count("/chat/completions")) == (2, 6)
    for policy in ["model", "adapter"]:
        (shared,) = (here / "grid").glob(f"*{policy}*-impatient")
        alone = querist.run("ambignq", f"llm:{policy}", "--patience=impatient", *flags)
        assert answers(Run(shared)) == answers(alone)


def test_a_users_precision_is_part_of_the_environment(querist, here, model):
    flags = ["--split=sample", "--limit=1", "--ask=none", "--user=llm:model"]
    plain, rounded = (
        querist.run("ambignq", "baseline", *flags, *more) for more in [[], ["--set=user.precision=bf16"]]
    )
    assert plain.manifest["signature"] != rounded.manifest["signature"]
    served = ["run", "--suite=ambignq", "--policy=baseline", *flags[:3], "--user", model.spec, "--out=served"]
    assert "user.precision applies to a checkpoint" in querist.refuses(*served, "--set=user.precision=bf16")


def test_no_reply_is_reused_under_another_precision(querist, here):
    run = querist.run("ambignq", "llm:model", *FLAGS)
    replay = [
        "run",
        "--suite=ambignq",
        "--policy=llm:model",
        *FLAGS,
        "--replay",
        run.folder,
        "--out=replayed",
    ]
    assert "another policy.precision" in querist.refuses(*replay, "--set=policy.precision=bf16")

    # The random model never ends its answer, so these episodes are missing, but its replies are kept.
    flags = ["--suite=ambignq", "--split=sample", "--limit=3", "--policy=baseline", "--answerer=llm:model"]
    querist("run", *flags, "--set=answerer.max_tokens=6", "--out=plain", status=4)
    querist("rescore", "plain", "--set=answerer.precision=bf16", "--out=rounded", status=4)
    assert [len(answers(Run(here / name))) for name in ["plain", "rounded"]] == [3, 6]
