"""A study's server as a child process, and scripted participants who take it over HTTP."""

import csv
import http.client
import io
import json
import re
import subprocess
import time
import urllib.parse
from dataclasses import dataclass, field
from html.parser import HTMLParser

ASK_TWICE = """
import json, sys
print(json.dumps({"type": "hello", "protocol": 1, "revision": "1", "concurrency": 64}), flush=True)
for line in sys.stdin:
    turn = json.loads(line)
    if turn.get("type") != "turn":
        continue
    replies = [exchange["reply"] for exchange in turn["dialogue"]]
    asks = turn["may_ask"] and len(replies) < 2
    move = {"ask": f"Question {len(replies) + 1}?"} if asks else {"answer": " ".join(replies) or "Nothing."}
    print(json.dumps({"id": turn["id"], **move}), flush=True)
"""
BASELINES = {"secret-arm-x": 'policy = "baseline"', "secret-arm-y": 'policy = "baseline"'}
DOCCI = 'suite = "docci"\nsplit = "sample"\nuser = "scripted"\njudge = "lexical"\nmax_questions = 2'


def write_study(folder, top=DOCCI, arms=BASELINES, rounds=2, tables="", completion=""):
    text = f'title = "A test"\nrounds = {rounds}\n{top}\n'
    text += "".join(f'[[arms]]\nname = "{name}"\n{keys}\n' for name, keys in arms.items())
    text += f'[completion]\ncode = "DONE"\n{completion}\n'
    text += f'[texts]\nconsent = "We keep it."\ninstructions = "Reply."\n{tables}\n'
    (folder / "study.toml").write_text(text)
    return "study.toml"


def exported(querist, table="rounds", *flags, folder="study", status=0):
    text = querist("study", "export", folder, "--table", table, *flags, status=status).stdout
    return list(csv.DictReader(io.StringIO(text)))


class Server:
    def __init__(self, querist, study="study.toml", *flags, out="study"):
        self.querist, self.port = querist, 0
        self.command = ["study", "serve", study, "--out", out, *flags]
        self.log = querist.folder / "server.log"
        self.start()

    def start(self):
        with self.log.open("a") as log:
            self.process = self.querist.start(
                *self.command, "--port", self.port, stdout=subprocess.PIPE, stderr=log
            )
        line = self.process.stdout.readline()
        assert line.startswith("The study is at http://127.0.0.1:"), self.log.read_text()
        self.url = line.split()[-1]
        self.port = urllib.parse.urlsplit(self.url).port

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            self.kill()


@dataclass
class Page(HTMLParser):
    status: int
    headers: http.client.HTTPMessage
    body: bytes
    hidden: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)
    images: list = field(default_factory=list)
    tags: set = field(default_factory=set)
    ids: set = field(default_factory=set)
    text: str = ""

    def __post_init__(self):
        HTMLParser.__init__(self)
        self.feed(self.body.decode() if "html" in self.headers.get("Content-Type", "") else "")

    def handle_starttag(self, tag, attributes):
        values = dict(attributes)
        self.tags.add(tag)
        self.ids.add(values.get("id"))
        if values.get("type") == "hidden":
            self.hidden[values["name"]] = values["value"]
        if tag == "button":
            self.buttons.append(values["value"])
        if tag == "img":
            self.images.append(values["src"])

    def handle_data(self, data):
        self.text += data

    @property
    def is_question(self):
        return "stop" in self.buttons and "textarea" in self.tags

    @property
    def round(self):
        return int(re.search(r"Round (\d+) of", self.text)[1])

    @property
    def pseudonym(self):
        return re.search(r"quote this number: (\w+)", self.text)[1]


class Participant:
    """It has one cookie jar. Like the pages' script, it sends a request again until the server answers."""

    def __init__(self, server, name="", headers=None):
        self.server, self.headers = server, dict(headers or {})
        ids = {"PROLIFIC_PID": name, "STUDY_ID": "study1", "SESSION_ID": f"session-of-{name}-0123456789"}
        self.link = "/?" + urllib.parse.urlencode(ids) if name else "/"
        self.received, self.acknowledged, self.retries = [], [], 0

    def request(self, path, form=None):
        body = form if form is None or isinstance(form, bytes) else urllib.parse.urlencode(form)
        kind = {"Content-Type": "application/x-www-form-urlencoded"} if body else {}
        deadline = time.monotonic() + 120
        while True:
            connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
            try:
                connection.request("POST" if body else "GET", path, body, self.headers | kind)
                response = connection.getresponse()
                page = Page(response.status, response.headers, response.read())
                # A server that is killed between two headers leaves what looks like a whole, empty page.
                if "Content-Length" not in page.headers:
                    raise http.client.IncompleteRead(b"")
                break
            except (OSError, http.client.HTTPException):
                assert time.monotonic() < deadline
                self.retries += 1
                time.sleep(0.1)
            finally:
                connection.close()
        if cookie := page.headers["Set-Cookie"]:
            self.headers["Cookie"] = cookie.split(";")[0]
        self.received.append(str(page.headers).encode() + page.body)
        return page

    def follow(self, page):
        return self.request("/") if page.headers["Location"] == "./" else page

    def open(self):
        return self.follow(self.request(self.link))

    def post(self, page, do="send", **fields):
        return self.request("/", page.hidden | {"do": do} | fields)

    def wait(self, page, until="send"):
        deadline = time.monotonic() + 120
        while "waiting" in page.ids and until not in page.buttons:
            assert time.monotonic() < deadline
            page = self.request("/")
        return page

    def send(self, page, do="send", **fields):
        return self.wait(self.follow(self.post(page, do, **fields)))

    def reach_question(self):
        page = self.open()
        while not page.is_question:
            page = self.send(page, text="A picture.")
        return page

    def finish(self, reply=lambda page: "Red.", page=None):
        """`reply` gives the text for a question's page, or None to stop there."""
        page = self.wait(page or self.open())
        while page.buttons:
            choices = dict.fromkeys(re.findall(r'name="(choice\d+)"', page.body.decode()), 0)
            text = reply(page) if page.is_question else "A picture."
            response = self.post(page, "stop" if text is None else "send", text=text or "", **choices)
            assert response.status == 303, response.text
            if page.is_question and text:
                self.acknowledged.append((page.round, text))
            page = self.wait(self.follow(response))
        return page


def analysis_of(querist, folder="study", *flags, status=0):
    return json.loads(querist("study", "analyse", folder, "--json", *flags, status=status).stdout)
