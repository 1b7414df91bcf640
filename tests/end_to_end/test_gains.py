"""Information gain and similarity gain, against mocks whose right answers can be worked out by hand."""

import base64
import math
import sys

import pytest
from conftest import Run, write_lines
from model_server import echoed

SOUP = {
    "kind": "answer",
    "id": "soup",
    "request": "How long does it keep?",
    "clarifying_question": "Where?",
    "readings": [
        {"reply": "In the icebox for weeks", "answers": ["nine weeks"]},
        {"reply": "In the larder for weeks", "answers": ["two weeks"]},
    ],
}
WALL = {
    "kind": "details",
    "id": "wall",
    "request": "A wall.",
    "description": "A wall. It is pink.",
    "details": [{"text": "It is pink.", "question": "Which color?"}],
}
# A text's vector counts "wall" and "pink". A rendering says "pink" twice for each time that it was told.
HELPER = """
import base64, json, sys
print("loading", flush=True)
for line in sys.stdin:
    asked = json.loads(line)
    if "render" in asked:
        reply = {"image": base64.b64encode(asked["render"].replace("pink", "pink pink").encode()).decode()}
    else:
        text = asked.get("text") or base64.b64decode(asked["image"]).decode()
        reply = {"embedding": [text.count("wall"), text.count("pink")]}
    print(json.dumps({"id": asked["id"], **reply}), flush=True)
"""
BY_HAND = {
    "text_text": 1 - 1 / math.sqrt(2),
    "text_image": 3 / math.sqrt(10) - 1 / math.sqrt(5),
    "image_text": 3 / math.sqrt(10) - 1 / math.sqrt(2),
    "image_image": 1 - 1 / math.sqrt(5),
}


@pytest.fixture
def soup(tmp_path):
    return ["--data", write_lines(tmp_path / "soup.jsonl", [SOUP])]


@pytest.fixture
def wall(tmp_path):
    return ["--data", write_lines(tmp_path / "wall.jsonl", [WALL])]


@pytest.fixture
def helper(tmp_path):
    (tmp_path / "helper.py").write_text(HELPER)
    return f"exec:{sys.executable} helper.py"


def gains(run):
    prefix = "similarity_gain_"
    return {k.removeprefix(prefix): v for k, v in run.episodes[0]["scores"].items() if k.startswith(prefix)}


def test_information_gain_is_what_the_reply_adds_to_the_gold_answer(querist, model, soup, tmp_path):
    model.respond = echoed
    plain = querist.run("custom", "oracle", *soup)
    querist("rescore", plain.folder, "--reference", model.spec, "--out", "gain")
    run = Run(tmp_path / "gain")
    # The reply holds "weeks", which goes from -5 to -1. It does not hold the number.
    assert run.value("information_gain") == run.value("information_gain_after_ask") == 4
    assert run.episodes[0]["breakdown"]["information_gain"] == [4]
    assert run.manifest["signature"] == plain.manifest["signature"]
    flags = [*soup, "--reference", model.spec]
    assert querist.run("custom", "oracle", *flags).episode_bytes == run.episode_bytes
    each = querist.run("custom", "oracle", *flags, "--set", "reference.per=token")
    assert each.value("information_gain") == 2
    assert each.manifest["measures"] != run.manifest["measures"]
    assert querist.run("custom", "oracle", *flags, "--ask", "none").value("information_gain") == 0
    model.respond = lambda _: (500, "down", {})
    querist("rescore", run.folder)
    assert run.value("information_gain") == 4


@pytest.mark.parametrize(
    "spoil",
    [
        lambda values: None,
        lambda values: values[-1:],
        lambda values: [0.0] * len(values),
        lambda values: [None] * len(values),
        lambda values: [-9999.0] * len(values),
        lambda values: [-8.0] * len(values),
    ],
)
def test_a_server_without_true_prompt_logprobs_is_refused_first(querist, model, soup, spoil):
    def respond(request):
        reply = echoed(request)
        logprobs = reply["choices"][0]["logprobs"]
        logprobs["token_logprobs"] = spoil(logprobs["token_logprobs"])
        return reply

    model.respond = respond
    command = ["run", "--suite", "custom", "--policy", "oracle", *soup, "--out", "run"]
    assert "vLLM" in querist.refuses(*command, "--reference", model.spec)
    assert len(model.requests) <= 2
    querist(*command)


def test_a_cut_prompt_gives_no_gain_and_a_scored_folder_no_stale_one(querist, model, soup):
    command = [
        "rescore",
        querist.run("custom", "oracle", *soup).folder,
        "--reference",
        model.spec,
        "--out",
        "x",
    ]
    model.respond = lambda request: echoed({"prompt": " ".join(request["prompt"].split()[-25:])})
    assert "cut a prompt short" in querist(*command, status=4).stderr
    model.respond = echoed
    querist(*command, "--resume")
    assert "reference.revision" in querist.refuses(*command)


def test_measures_are_refused_where_they_mean_nothing(querist, model, helper):
    command = ["run", "--policy", "oracle", "--split", "sample", "--out", "run", "--suite"]
    turns = ["pacific", "--set", "suite.protocol=turns"]
    assert "gets none" in querist.refuses(*command, *turns, "--reference", model.spec)
    assert "description" in querist.refuses(*command, "ambignq", "--embedder", helper)
    assert "needs an --embedder" in querist.refuses(*command, "docci", "--renderer", helper)


def test_similarity_gain_over_the_four_pairings(querist, wall, helper, tmp_path):
    flags = [*wall, "--embedder", helper]
    assert gains(querist.run("custom", "oracle", *flags)) == pytest.approx(
        {"text_text": BY_HAND["text_text"]}
    )
    assert gains(querist.run("custom", "oracle", *flags, "--renderer", helper)) == pytest.approx(BY_HAND)
    (tmp_path / "photos").mkdir()
    flags += ["--set", "embedder.images=photos"]
    assert '"wall"' in querist.refuses("run", "--suite", "custom", "--policy", "oracle", "--out", "x", *flags)
    (tmp_path / "photos" / "wall.png").write_text("pink")
    assert gains(querist.run("custom", "oracle", *flags))["text_image"] == pytest.approx(1 / math.sqrt(2))


def test_servers_embed_and_render_too(querist, model, wall):
    def respond(request):
        if "prompt" in request:
            image = request["prompt"].replace("pink", "pink pink").encode()
            return {"data": [{"b64_json": base64.b64encode(image).decode()}]}
        if "input" in request:
            text = request["input"][0]
        else:
            url = request["messages"][0]["content"][0]["image_url"]["url"]
            text = base64.b64decode(url.split(",")[1]).decode()
        return {"data": [{"embedding": [text.count("wall"), text.count("pink")]}]}

    model.respond = respond
    flags = [*wall, "--embedder", model.spec, "--renderer", model.spec]
    assert gains(querist.run("custom", "oracle", *flags)) == pytest.approx(BY_HAND)
    model.respond = lambda r: (400, "moderation_blocked", {}) if "prompt" in r else respond(r)
    querist("run", "--suite", "custom", "--policy", "oracle", *flags, "--out", "blocked", status=4)


def test_a_dead_embedder_stops_the_run_and_scores_nothing(querist, wall, tmp_path):
    flags = [*wall, "--embedder", "exec:echo no torch >&2; exit 3", "--out", "run"]
    assert "no torch" in querist("run", "--suite", "custom", "--policy", "oracle", *flags, status=4).stderr
    assert not (tmp_path / "run" / "summary.json").exists()
