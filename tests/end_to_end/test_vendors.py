"""Vendors' habits, played by a mock from their docs, their source or their users' reports."""

import time

import pytest
from conftest import FIXTURES, Run, echo_tasks, write_lines
from model_server import completion, role_of
from test_gains import WALL


def error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}, {}


def with_one_fault(querist, model, fault, *flags, status):
    """The server gives the fault for task 3 of 6, until `fault` returns None."""

    def respond(request):
        word = request["messages"][-1]["content"].split("Echo ")[1].split()[0]
        return (word == "w3w" and fault()) or completion(f"ANSWER: {word}")

    model.respond = respond
    tasks = echo_tasks(querist.folder / "tasks.jsonl", 6)
    done = querist("run", *tasks, *FIXTURES, "--policy", model.spec, "--out=out", *flags, status=status)
    return done.stderr, [episode["status"] for episode in Run(querist.folder / "out").episodes]


REFUSALS = {
    "Azure": error(400, "The response was filtered", param="prompt", code="content_filter"),
    "OpenAI": error(400, "Invalid prompt: your prompt was flagged", code="invalid_prompt"),
    "OpenRouter's moderation": error(403, "Flagged", code=403, metadata={"reasons": ["violence"]}),
    "OpenRouter's guardrail": error(403, "Request blocked", code=403, metadata={"patterns": ["x"]}),
    "Gemini": {"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]},
    "Gemini, part way": completion("ANSWER: w3w", "content_filter: RECITATION"),
    "Groq's limit a minute": error(413, "Request too large for model", code="rate_limit_exceeded"),
}
OVERFLOWS = {
    "SGLang": (400, {"message": "The input (9 tokens) is longer than the model's context length (8)."}, {}),
    "Anthropic": error(400, "prompt is too long: 9 tokens > 8 maximum"),
    "LM Studio": (400, {"error": "The number of tokens to keep is greater than the context length"}, {}),
    "inside a success": error(200, "This endpoint's maximum context length is 8192 tokens", code=400),
}
PASSING = {
    "inside a success": error(200, "Provider returned error", code=429),
    "inside a choice": {"choices": [{"finish_reason": "error", "error": {"code": 502, "message": "Down"}}]},
    "a 402 with a wait": (402, {"error": {"message": "Too much in flight"}}, {"Retry-After": "0"}),
}


@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_one_refused_prompt_is_one_missing_episode(querist, model, refusal):
    _, statuses = with_one_fault(querist, model, lambda: refusal, status=4)
    assert (statuses, len(model.requests)) == (["ok"] * 3 + ["missing"] + ["ok"] * 2, 6)


@pytest.mark.parametrize("overflow", OVERFLOWS.values(), ids=OVERFLOWS)
def test_one_prompt_beyond_the_context_is_one_policy_error(querist, model, overflow):
    _, statuses = with_one_fault(querist, model, lambda: overflow, status=0)
    assert statuses == ["ok"] * 3 + ["policy_error"] + ["ok"] * 2


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_an_error_that_passes_is_tried_again(querist, model, fault):
    faults = iter([fault])
    _, statuses = with_one_fault(querist, model, lambda: next(faults, None), status=0)
    assert (statuses, len(model.requests)) == (["ok"] * 6, 7)


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        (error(200, "Rate limit exceeded: free-models-per-day", code=429), 4, "used up: HTTP 429: Rate"),
        (error(200, "No such model", code=404), 2, "No such model"),
        (error(200, "Upstream is asleep"), 4, "Upstream is asleep"),
        (error(403, "Key limit exceeded", code=403), 2, "api_key_env"),
    ],
)
def test_a_lasting_error_shows_the_servers_words(querist, model, fault, status, words):
    flags = ["--set=policy.retries=1", "--concurrency=1"]
    assert words in with_one_fault(querist, model, lambda: fault, *flags, status=status)[0]


def test_a_wait_in_geminis_body_is_kept_to(querist, model):
    details = [{"violations": [{"quotaId": "RequestsPerMinute"}]}, {"retryDelay": "1.5s"}]
    times = []

    def busy_once():
        times.append(time.monotonic())
        return len(times) == 1 and (
            429,
            [{"error": {"code": 429, "message": "Busy", "details": details}}],
            {},
        )

    with_one_fault(querist, model, busy_once, status=0)
    assert times[1] - times[0] >= 1.5


def test_half_an_emoji_loses_no_answer(querist, model):
    reply = completion("ANSWER: w3w", reasoning_content="Easy \ud83d so answer")
    with_one_fault(querist, model, lambda: reply, status=0)
    assert Run(querist.folder / "out").value("em") == 1
    querist("verify", "out")


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        ("[THINK]Keep the ribbons back.[/THINK]It is pink.", True),
        ("<|channel|>analysis<|message|>ribbons<|end|><|channel|>final<|message|>It is pink.", True),
        ("<|channel>thought\nKeep the ribbons back.", False),
        ("thought\nKeep the ribbons back.It is pink.", False),
    ],
)
def test_a_users_reasoning_never_reaches_the_policy(querist, model, tmp_path, reply, heard):
    def respond(request):
        asks = "You asked:" not in request["messages"][-1]["content"]
        return completion(
            reply if role_of(request) == "user" else "ASK: Color?" if asks else "ANSWER: A wall."
        )

    model.respond = respond
    flags = ["--data", write_lines(tmp_path / "wall.jsonl", [WALL]), "--user", model.spec, "--judge=lexical"]
    querist("run", "--suite=custom", *flags, "--policy", model.spec, "--out=out", status=0 if heard else 4)
    (episode,) = Run(tmp_path / "out").episodes
    assert [exchange["reply"] for exchange in episode["dialogue"]] == ["It is pink."] * heard
    assert "ribbons" not in str(model.requests) + str(episode)
