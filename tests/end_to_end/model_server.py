"""A mock of an OpenAI-compatible server. It injects faults, and is no proof that a real server works."""

import hashlib
import http.server
import json
import threading


def completion(content, finish="stop", usage=None, **message):
    return {
        "choices": [{"message": {"content": content, **message}, "finish_reason": finish}],
        "usage": usage or {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110},
    }


def echoed(request):
    """A language model of words: one that has come before has log-probability -1, and a new one -5."""
    words = [*request["prompt"].split(), "generated"]
    values = [None] + [-1.0 if word in words[:at] else -5.0 for at, word in enumerate(words)][1:]
    return {
        "choices": [{"logprobs": {"tokens": words, "token_logprobs": values}}],
        "usage": {"prompt_tokens": len(words) - 1, "completion_tokens": 1},
    }


def role_of(request):
    if "response_format" in request:
        return "judge"
    return "user" if "You play a person" in request["messages"][0]["content"] else "policy"


def steady(request):
    """A reply that depends on all of the request, and on nothing else."""
    mark = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).hexdigest()[:6]
    prompt = request["messages"][-1]["content"]
    if role_of(request) == "judge":
        return completion(json.dumps({"delivered": mark < "8"}))
    if role_of(request) == "user":
        return completion(f"It is {mark}.")
    asks = "ASK:" in prompt and ("ANSWER:" not in prompt or mark < "a")
    return completion(f"ASK: What about {mark}?" if asks else f"ANSWER: {mark}")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        self.server.connections.add(self.client_address)
        reply = self.server.respond(request)
        if reply is None:
            self.close_connection = True
            return
        status, body, headers = reply if isinstance(reply, tuple) else (200, reply, {})
        payload = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(payload)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def log_message(self, *_):
        pass


class ModelServer(http.server.ThreadingHTTPServer):
    """`respond` returns a completion, or (status, body, headers), or None to drop the connection."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.respond, self.requests, self.keys, self.connections = steady, [], set(), set()
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.spec = f"llm:m@{self.url}"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def handle_error(self, *_):
        """A killed client resets its connections."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
