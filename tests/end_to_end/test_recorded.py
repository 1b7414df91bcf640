"""Plays the commands of tests/recorded/, and compares all that they print, store and send with the record.

Other tests show that this behaviour is right. These show that it has not moved, since stored runs depend on
signatures and on the bytes of requests. After a change that is meant, QUERIST_RECORD=1 rewrites the records.
"""

import hashlib
import json
import os
import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from conftest import QUERIST, ROOT, write_lines
from model_server import completion, echoed, steady
from test_gains import HELPER, WALL
from test_synth import DESCRIPTION, write

RECORDS = sorted((ROOT / "tests/recorded").glob("*.txt"))


def respond(request):
    if "input" in request:
        return {"data": [{"embedding": [len(request["input"][0]), 7]}], "usage": {"prompt_tokens": 1}}
    if "size" in request:
        return {"data": [{"b64_json": "aW1hZ2U="}]}
    if "prompt" in request:
        return echoed(request)
    if isinstance(request["messages"][0]["content"], list):
        return {"data": [{"embedding": [3, 4]}]}
    wanted = request.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("required", [])
    if wanted[:1] == ["1"]:
        return completion(json.dumps(dict.fromkeys(wanted, "topic")))
    if wanted and wanted[0] not in ("delivered", "zq"):
        return completion(json.dumps(write(request)))
    return steady(request)


def portable(text, folder, model):
    """Takes out this machine's paths and port, and the last digits, which depend on the C library."""
    text = text.replace(str(QUERIST), "querist").replace(str(folder), ".").replace(model.url, "URL")
    text = re.sub(r'(?<="episodes_sha256": ")\w+|(?<=job-name=querist-)\w+', "", text)
    return re.sub(r"\d+\.\d{9,}(e-?\d+)?", lambda number: f"{float(number[0]):.7g}", text)


def content_of(path):
    if path.suffix != ".sqlite":
        return path.read_text()
    with closing(sqlite3.connect(path)) as calls:
        return json.dumps(calls.execute("SELECT key, request, reply FROM calls ORDER BY key").fetchall())


def play(record, querist, model, clean):
    """Gives each command with its output, its exit status and a checksum of each file that it changed."""
    folder = querist.folder
    model.respond = respond
    write_lines(folder / "wall.jsonl", [WALL])
    write_lines(folder / "raw.jsonl", [{"example_id": "one", "description": DESCRIPTION}])
    (folder / "helper.py").write_text(HELPER)
    variables = querist.environment | {
        "PATH": f"{QUERIST.parent}:{os.environ['PATH']}",
        "PYTHONDONTWRITEBYTECODE": "1",
        "MODEL": model.spec,
        "FIXTURES": "--split=sample --user=scripted --judge=lexical",
    }

    def checksums():
        files = [
            path for path in folder.rglob("*") if path.is_file() and folder / "cache" not in path.parents
        ]
        texts = {path.relative_to(folder): clean(content_of(path)) for path in files}
        return {name: hashlib.sha256(text.encode()).hexdigest()[:12] for name, text in texts.items()}

    transcript, before = "", checksums()
    for command in re.findall(r"^\$ (.*)", record, re.MULTILINE):
        done = subprocess.run(
            ["bash", "-c", command], cwd=folder, env=variables, capture_output=True, text=True
        )
        after = checksums()
        lines = clean(done.stdout).splitlines() + [f"! {line}" for line in clean(done.stderr).splitlines()]
        lines += [f"> {name} {after[name]}" for name in sorted(after) if after[name] != before.get(name)]
        transcript += "".join(f"{line}\n" for line in [f"$ {command}", *lines, f"= {done.returncode}", ""])
        before = after
    return transcript


@pytest.mark.parametrize("path", RECORDS, ids=lambda path: path.stem)
def test_the_commands_do_as_recorded(querist, model, tmp_path, path):
    transcript = play(path.read_text(), querist, model, lambda text: portable(text, tmp_path, model))
    if os.environ.get("QUERIST_RECORD"):
        path.write_text(transcript)
        pytest.skip("recorded")
    assert transcript.splitlines() == path.read_text().splitlines()
