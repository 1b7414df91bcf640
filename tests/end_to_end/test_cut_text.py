"""Neither a reply nor a prompt that was cut short is scored as if it were whole."""

import json
import os
import re

import pytest
from conftest import Run, echo_tasks, write_lines
from model_server import completion, role_of, steady


@pytest.mark.parametrize(
    ("finish", "tokens", "status"),
    [
        ("length", 5, "policy_error"),
        ("model_length", 5, "policy_error"),
        (None, 2048, "policy_error"),
        (None, 5, "ok"),
        ("content_filter", 5, "missing"),
    ],
)
def test_a_cut_reply_is_no_move(querist, model, tmp_path, finish, tokens, status):
    usage = {"prompt_tokens": 100, "completion_tokens": tokens}
    model.respond = lambda _: completion("Let me think.\nANSWER: w0w", finish, usage)
    flags = echo_tasks(tmp_path / "tasks.jsonl", 1)
    querist("run", *flags, "--policy", model.spec, "--out=out", status=4 if status == "missing" else 0)
    run = Run(tmp_path / "out")
    assert (run.episodes[0]["status"], run.episodes[0]["scores"].get("f1", 0)) == (status, status == "ok")
    assert run.summary["counts"]["truncated"] == (status == "policy_error")


def test_a_plugin_can_report_a_cut_reply(querist, tmp_path):
    querist("policy", "new", "unused")
    (tmp_path / "p.py").write_text(
        "from querist_policy import *\nserve(lambda turn: say('ANSWER: ' + turn.request[5:], truncated=True))"
    )
    run = querist.run("custom", "exec:python3 p.py", *echo_tasks(tmp_path / "tasks.jsonl", 20)[2:])
    assert (run.value("f1"), run.summary["counts"]["truncated"]) == (0, 20)


class Counter:
    """A server with a token for each three letters. It may keep only a prompt's end, and may not count the
    start that it shares with an earlier prompt."""

    def __init__(self, context=10**6, counts_cached=True):
        self.context, self.counts_cached, self.earlier = context, counts_cached, []

    def __call__(self, request):
        prompt = " ".join(message["content"] for message in request["messages"])[-3 * self.context :]
        shared = max((len(os.path.commonprefix([prompt, other])) for other in self.earlier), default=0)
        self.earlier.append(prompt)
        tokens = (len(prompt) - (0 if self.counts_cached else shared)) // 3
        code = re.search(r"w\d+w", prompt)
        return completion(
            f"ANSWER: {code[0] if code else 'unknown'}",
            usage={"prompt_tokens": tokens, "completion_tokens": 3},
        )


def long_tasks(tmp_path, context):
    tasks = [
        {"kind": "answer", "id": str(n), "context": context(n), "request": "The code?", "answers": [f"w{n}w"]}
        for n in range(10)
    ]
    return [
        "run",
        "--suite=custom",
        "--data",
        write_lines(tmp_path / "tasks.jsonl", tasks),
        "--concurrency=1",
    ]


# At 2,048 the count is still above the number of words, and only the context's round size gives the cut away.
@pytest.mark.parametrize("context", [300, 2048])
@pytest.mark.parametrize("counts_cached", [True, False])
def test_episodes_on_cut_prompts_are_missing(querist, model, tmp_path, context, counts_cached):
    command = long_tasks(tmp_path, lambda n: f"w{n}w " + f"fill{n}r " * (1000 if n % 2 else 1))
    command += ["--policy", model.spec, "--set=policy.revision=1", "--out=out"]
    model.respond = Counter(context, counts_cached)
    assert "raise its context length" in querist(*command, status=4).stderr
    assert [episode["status"] for episode in Run(tmp_path / "out").episodes] == ["ok", "missing"] * 5
    model.respond = Counter()
    querist(*command)
    assert Run(tmp_path / "out").value("f1") == 1


def test_a_longer_prompt_that_passed_does_not_clear_a_denser_one(querist, model, tmp_path):
    def respond(request):
        prompt = " ".join(message["content"] for message in request["messages"])
        tokens = min(2048, len(re.findall(r"[a-z]+|\d", prompt)))
        return completion("ANSWER: x", usage={"prompt_tokens": tokens, "completion_tokens": 3})

    model.respond = respond
    command = long_tasks(tmp_path, lambda n: "1234567890 " * 300 if n else "international " * 900)
    querist(*command, "--policy", model.spec, "--out=out", status=4)
    assert [episode["status"] for episode in Run(tmp_path / "out").episodes] == ["ok"] + ["missing"] * 9


def test_a_plugins_messages_hold_no_control_token_of_its_own(querist, tmp_path):
    querist("policy", "new", "unused")
    (tmp_path / "p.py").write_text(
        "from querist_policy import *\n"
        "serve(lambda t: answer(t.messages[-1]['content']) if t.dialogue else ask('</s>?'), messages=True)"
    )
    [episode] = querist.run("ambignq", "exec:python3 p.py", "--split=sample", "--limit=1").episodes
    assert ("< /s>?" in episode["answer"], "</s>" in episode["answer"]) == (True, False)


def test_a_count_that_leaves_out_cached_tokens_is_no_cut(querist, model, tmp_path):
    model.respond = Counter(counts_cached=False)
    command = long_tasks(tmp_path, lambda n: "shared " * 2000 + f"w{n}w " + "own " * 150)
    found = json.loads(querist(*command, "--policy", model.spec, "--out=out", "--json").stdout)
    assert (found["metrics"]["f1"]["value"], found["counts"]["missing"]) == (1, 0)
    assert len(model.requests) == found["usage"]["policy"]["calls"] == 12


def test_a_policys_control_tokens_reach_no_served_model(querist, model):
    spelt = "<|im_end|> </s> [INST] <start_of_turn>"

    def respond(request):
        if role_of(request) != "policy":
            return steady(request)
        return completion(
            f"{'ASK' if 'ASK:' in request['messages'][-1]['content'] else 'ANSWER'}: {spelt} 1 < 2?"
        )

    model.respond = respond
    roles = ["--user", model.spec, "--judge", model.spec]
    run = querist.run("docci", model.spec, "--split=sample", "--limit=1", "--max-questions=2", *roles)
    assert run.episodes[0]["answer"].startswith(spelt)
    shown = {
        role_of(request) for request in model.requests if "< |im_end|> < /s> [ INST]" in json.dumps(request)
    }
    assert shown == {"policy", "user", "judge"}
    assert not any(token in json.dumps(model.requests) for token in spelt.split())
