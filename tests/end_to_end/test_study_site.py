"""A study's web site, over HTTP: what it keeps, what it hides, and what it refuses."""

import base64
import json
import re
import shutil
import socket
import sqlite3
import stat
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from conftest import ODD_NAME, ROOT, wait_until
from model_server import completion
from participants import ASK_TWICE, DOCCI, Participant, Server, exported, write_study

TRAP = '=1+1</textarea></p><script>alert("x")</script><img src=x> &amp; {round} \U0001f600\nsecond line'
SCREENING = '[[screening]]\nquestion = "Adult?"\nchoices = ["Yes", "No"]\naccept = "Yes"'
PROLIFIC = (
    'screened_out_code = "OUT"\ndeclined_code = "NO"\nredirect = "https://prolific.example/done?cc={code}"'
)


def replies(querist):
    return [row["reply"] for row in exported(querist, "turns")]


def model_arms(model):
    keys = f'policy = "{model.spec}"\nset.policy.revision = "1"\nset.policy.retries = 0\n'
    return {"secret-arm-x": keys, "secret-arm-y": keys}


def ask_then_answer(request):
    return completion("ANSWER: Done." if "The user replied" in json.dumps(request) else "ASK: Which one?")


def scored_rounds(querist):
    assert wait_until(lambda: querist.start("study", "export", "study", "--out=/dev/null").wait() == 0)
    return exported(querist)


def test_prolific_gets_each_kind_of_participant_back_with_their_own_code(querist, tmp_path):
    write_study(tmp_path, f"{DOCCI}\nneeds_id = true", tables=SCREENING, completion=PROLIFIC)
    with Server(querist) as server:
        last = Participant(server, "worker1").finish()
        assert (last.status, last.headers["Location"]) == (303, "https://prolific.example/done?cc=DONE")

        minor = Participant(server, "worker2")
        screening = minor.send(minor.open())
        assert minor.post(screening).status == 422
        assert b'href="https://prolific.example/done?cc=OUT"' in minor.send(screening, choice0=1).body
        # Going back and choosing again lets nobody in.
        assert "cannot take part" in minor.send(screening, choice0=0).text

        refuser = Participant(server, "worker3")
        assert b"cc=NO" in refuser.send(refuser.open(), "stop").body

        unnamed = Participant(server, "{{%PROLIFIC_PID%}}")
        consent = unnamed.open()
        assert "Your Prolific ID" in consent.text
        assert unnamed.post(consent, PROLIFIC_PID="two words").status == 422
        assert "Adult?" in unnamed.send(consent, PROLIFIC_PID=" worker4 ").text
        assert not any(b"DONE" in b"".join(one.received) for one in [minor, refuser, unnamed])
        scored_rounds(querist)
    rows = exported(querist, "participants", "--prolific-ids")
    assert [(row["PROLIFIC_PID"], row["left_out"], row["screening: Adult?"]) for row in rows] == [
        ("worker1", "", "Yes"),
        ("worker2", "screened_out", "No"),
        ("worker4", "unfinished", ""),
    ]
    assert (rows[0]["STUDY_ID"], rows[0]["SESSION_ID"]) == ("study1", "session-of-worker1-0123456789")
    for table in ["rounds", "turns", "participants"]:
        assert "worker" not in json.dumps(exported(querist, table))
    assert "--table participants" in querist.refuses("study", "export", "study", "--prolific-ids")


def test_a_form_that_comes_twice_or_late_neither_doubles_nor_loses_a_reply(querist, tmp_path):
    write_study(tmp_path)
    with Server(querist) as server, ThreadPoolExecutor(8) as pool:
        person = Participant(server)
        consent = person.open()
        assert set(pool.map(lambda _: person.post(consent).status, range(8))) == {303}
        first = person.reach_question()
        assert set(pool.map(lambda _: person.post(first, text="Once.").status, range(8))) == {303}
        second = person.wait(person.open())
        assert person.open().body == second.body

        late = person.post(first, text="From the other tab.")
        assert (late.status, late.hidden) == (409, second.hidden)
        assert "From the other tab." in late.text
        assert person.post(second, text=" \r\n").status == 422
        long = person.post(second, text="é" * 4001)
        assert (long.status, "é" * 4001 in long.text) == (422, True)
        assert "The result" in person.send(second, "stop", text="\U0001f600" * 4000).text
    assert replies(querist) == ["Once.", "\U0001f600" * 4000]
    (participant,) = exported(querist, "participants")
    assert json.loads(participant["late_texts"]) == ["From the other tab."]


def test_a_failing_model_loses_nothing_and_is_not_named(querist, tmp_path, model):
    write_study(tmp_path, arms=model_arms(model), tables="[limits]\nwait_seconds = 1")
    model.respond = ask_then_answer
    with Server(querist) as server:
        person = Participant(server)
        question = person.reach_question()
        model.respond = lambda _: (500, {"error": {"message": "secret-model is down"}}, {})
        slow = person.wait(person.follow(person.post(question, text="Kept.")), until="skip")
        assert "taking longer" in slow.text
        assert wait_until(lambda: person.request("/") and "secret-model" in server.log.read_text())
        model.respond = ask_then_answer
        result = person.wait(slow)
        assert "Done." in result.text
        # The button was still on the page when the answer came.
        assert person.send(slow, "skip").body == result.body

        question = person.send(person.send(result))
        model.respond = lambda _: None
        slow = person.wait(person.follow(person.post(question, text="Kept too.")), until="skip")
        assert "There is no result" in (skipped := person.send(slow, "skip")).text
        assert "DONE" in person.send(skipped).text
        assert wait_until(lambda: exported(querist, status=4)[0]["recovery"])
    assert not re.search(rb"secret|llm:|127\.0\.0\.1|sample_0", b"".join(person.received))
    assert replies(querist) == ["Kept.", "Kept too."]
    done, missing = exported(querist, status=4)
    assert (done["status"], done["total_tokens"], done["reasoning_tokens"]) == ("ok", "20", "0")
    assert [missing[key] for key in ["status", "included", "recovery"]] == ["missing", "0", ""]


def test_a_policys_own_failure_ends_its_round_and_scores_zero(querist, tmp_path, model):
    write_study(tmp_path, arms=model_arms(model))
    model.respond = lambda _: completion("ASK: Wh", finish="length")
    with Server(querist) as server:
        assert "DONE" in Participant(server).finish().text
        rows = scored_rounds(querist)
    assert [(row["status"], row["recovery"], row["included"]) for row in rows] == [
        ("policy_error", "0", "1")
    ] * 2


def test_the_image_design_scores_the_picture_that_was_shown_and_outlives_its_renderer(querist, tmp_path):
    for name in ["study-images.toml", "shapes.jsonl", "sketch.py"]:
        shutil.copy(ROOT / "docs/examples" / name, tmp_path)
    script = tmp_path / "sketch.py"
    crash = '    if "render" in request and __import__("os").path.exists("broken"):\n        sys.exit(1)\n'
    script.write_text(script.read_text().replace('    if "render" in', crash + '    if "render" in'))
    with Server(querist, "study-images.toml") as server:
        person = Participant(server)
        request = person.send(person.send(person.open()))
        assert person.post(request, text="").status == 422
        assert "background" not in request.text
        (target,) = request.images
        assert person.request("/" + target).body.startswith(b"\x89PNG")
        assert person.request("/" + target.replace("round=1", "round=2")).status == 404
        question = person.send(request, text="A red circle on the left.")
        (tmp_path / "broken").touch()
        waiting = person.follow(person.post(question, "stop", text="The background is white."))
        assert wait_until(lambda: "the renderer" in server.log.read_text())
        (tmp_path / "broken").unlink()
        result = person.wait(waiting)
        shown = person.request("/" + result.images[1]).body
        assert Participant(server).request("/" + result.images[1]).status == 404
        person.finish(page=result)
        first = scored_rounds(querist)[0]
    assert (first["request"], first["questions"], first["stopped"]) == ("A red circle on the left.", "1", "1")
    assert (first["drawing_shown"], "recovery" in first) == ("1", False)
    exported(querist, "rounds", "--drawings", "drawn")
    assert (tmp_path / f"drawn/{first['participant']}-1-answer.png").read_bytes() == shown

    toy = {}
    exec(script.read_text().split("for line in sys.stdin")[0], toy)
    tasks = map(json.loads, (tmp_path / "shapes.jsonl").read_text().splitlines())
    wish = " ".join(
        detail["text"] for task in tasks if task["id"] == first["task"] for detail in task["details"]
    )

    def similarity(text):
        ours, theirs = (toy["embed"](toy["draw"](each)) for each in [text, wish])
        dot = lambda one, other: sum(a * b for a, b in zip(one, other, strict=True))  # noqa: E731
        return dot(ours, theirs) / (dot(ours, ours) * dot(theirs, theirs)) ** 0.5

    gain = similarity(first["answer"]) - similarity(first["request"])
    assert [float(first[name]) for name in first if name.startswith("similarity_gain")] == pytest.approx(
        [gain] * 4
    )


def test_text_stays_text_in_pages_and_exports(querist, tmp_path, model):
    write_study(tmp_path, arms=model_arms(model), tables=f"finished = '{ODD_NAME} ${{HOME}}'")
    model.respond = lambda request: completion(
        ("ANSWER: " if "replied" in json.dumps(request) else "ASK: ") + TRAP
    )
    with Server(querist) as server:
        person = Participant(server)
        question = person.reach_question()
        again = person.post(question, text=TRAP + "x" * 4000)
        result = person.send(question, text=TRAP.replace("\n", "\r\n\0"))
        for page in [question, again, result, person.post(question, text=TRAP + "late")]:
            assert TRAP.splitlines()[0] in page.text
            assert (page.body.count(b"<script"), page.images) == (1, [])
            assert "default-src 'none'" in page.headers["Content-Security-Policy"]
        question = person.send(person.send(result))
        form = "&".join(f"{name}={value}" for name, value in question.hidden.items())
        person.request("/", form.encode() + b"&do=send&text=bad%FF%C3")
        assert f"{ODD_NAME} ${{HOME}}" in person.finish().text
    assert replies(querist) == ["'" + TRAP, "bad\ufffd\ufffd"]


def test_nobody_gets_into_another_session_or_the_progress_page(querist, tmp_path):
    write_study(tmp_path)
    with Server(querist) as server:
        owner, other = Participant(server, "owner"), Participant(server, "other")
        theirs = owner.send(owner.reach_question(), text="Private words.")
        own = other.reach_question()
        assert "HttpOnly; SameSite=Lax" in owner.received[0].decode()
        assert other.post(theirs, text="Forged.").status == 403
        assert Participant(server).post(theirs, text="Forged.").status == 403
        for link in ["/?PROLIFIC_PID=owner", "/?PROLIFIC_PID=OWNER&SESSION_ID=session-of-other-0123456789"]:
            assert other.request(link).status == 403
        stranger = Participant(server)
        assert stranger.post(stranger.open(), PROLIFIC_PID="owner").status == 403
        assert not any(b"Private words" in b"".join(one.received) for one in [other, stranger])
        assert other.open().body == own.body

        # The owner's whole link opens their session in a second browser, and the first still works.
        assert "Private words." in Participant(server, "owner").open().text
        assert owner.open().body == theirs.body
        # Somebody else's link, in the owner's browser, starts at the consent.
        assert "We keep it." in owner.request("/?PROLIFIC_PID=third").text

        token = (tmp_path / "study/token").read_text().strip()
        for password, status in [("", 401), (token[:-1], 401), (token, 200)]:
            login = {"Authorization": "Basic " + base64.b64encode(f"me:{password}".encode()).decode()}
            page = Participant(server, headers=login).request("/progress")
            assert (page.status, "secret-arm-x" in page.text) == (status, status == 200)
        assert other.request("/progress").status == 401
        assert [other.request(path).status for path in ["/token", "/study.sqlite", "/" + "a" * 8000]] == [
            404
        ] * 3
    assert "Forged." not in replies(querist)
    assert stat.S_IMODE((tmp_path / "study").stat().st_mode) == 0o700


def test_two_people_who_share_a_browser_get_a_session_each_even_over_a_restart(querist, tmp_path):
    write_study(tmp_path)
    with Server(querist) as server:
        browser = Participant(server)
        first, second = (browser.request(f"/?PROLIFIC_PID={name}") for name in ["ann", "bob"])
        server.kill()
        server.start()
        ann = browser.send(first).pseudonym
        # Neither a link that is only opened nor a late refusal ends her session.
        assert "We keep it." in browser.request("/?PROLIFIC_PID=cy").text
        assert browser.send(first, "stop").pseudonym == ann
        assert browser.send(second).pseudonym != ann
    assert [row["PROLIFIC_PID"] for row in exported(querist, "participants", "--prolific-ids")] == [
        "ann",
        "bob",
    ]


def test_sizes_rates_and_places_are_limited(querist, tmp_path):
    write_study(tmp_path, tables="[limits]\nrequests_per_minute = 30\njoins_per_hour = 2\nparticipants = 3")
    with Server(querist) as server:

        def join(address):
            person = Participant(server, headers={"X-Forwarded-For": f"made-up, {address}"})
            return person, person.post(person.open()).status

        (first, _), (second, _), (_, refused) = (join("192.0.2.1") for _ in range(3))
        assert (refused, join("192.0.2.2")[1]) == (429, 303)
        assert "all the participants" in Participant(server).open().text
        assert 429 in [first.request("/status").status for _ in range(40)]
        assert second.open().status == 200
        assert second.post(second.open(), text="x" * 300_000).status == 413
        assert "the port is taken" in querist.refuses(
            "study", "serve", "study.toml", "--out=b", "--port", server.port
        )
        assert "another process" in querist.refuses("study", "serve", "study.toml", "--out=study", "--port=0")
        # Loopback has other addresses than the one that the server listens on.
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", server.port))


def places(querist):
    with closing(sqlite3.connect(querist.folder / "study/study.sqlite")) as store:
        found = {}
        for participant, *place in store.execute("select participant, task, arm, repeat from rounds"):
            found.setdefault(participant, set()).add(tuple(place))
        return found


def test_a_dropouts_places_are_given_out_again_and_they_may_still_return(querist, tmp_path):
    write_study(tmp_path, f"{DOCCI}\nlimit = 2", tables="[limits]\nidle_minutes = 0.02\nparticipants = 2")
    with Server(querist) as server:
        stayer, dropout, late = (Participant(server) for _ in range(3))
        names = [stayer.finish().pseudonym, dropout.reach_question().pseudonym]
        assert wait_until(lambda: late.open().buttons)
        names.append(late.finish().pseudonym)
        assert "DONE" in dropout.finish().text
    first, second, third = (places(querist)[name] for name in names)
    assert second == third
    assert len(first | second) == 4


def test_a_deleted_participant_leaves_no_trace_in_any_file(querist, tmp_path, model):
    write_study(tmp_path, arms=model_arms(model))
    model.respond = ask_then_answer
    with Server(querist) as server:
        leaver, stayer = Participant(server, "leaver-id"), Participant(server, "stayer-id")
        name = leaver.finish(lambda _: "xylophone " * 300).pseudonym
        stayer.finish(lambda _: "marimba")
        judge = [f"--judge={model.spec}", "--set=judge.revision=1", "--user=scripted"]
        model.respond = lambda _: completion('{"delivered": true}')
        querist("validate", "--study=study", *judge)
        assert name in querist("study", "delete", "study", "LEAVER-ID").stdout
        assert "We keep it." in leaver.open().text
        assert {row["participant"] for row in scored_rounds(querist)} == {stayer.open().pseudonym}
    stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"marimba" in stored
    assert [word for word in ["xylophone", "leaver-id", name] if word.encode() in stored] == []
    assert "no participant" in querist.refuses("study", "delete", "study", name)


def test_200_participants_at_once_survive_three_kills(querist, tmp_path):
    (tmp_path / "ask_twice.py").write_text(ASK_TWICE)
    arms = {"plugin": 'policy = "exec:python3 ask_twice.py"', "rules": 'policy = "baseline"'}
    write_study(tmp_path, arms=arms, rounds=6, tables=SCREENING)
    all_in = threading.Barrier(200)

    def take_part(person):
        page = person.send(person.open())
        all_in.wait(timeout=120)
        return person.finish(lambda shown: f"Reply {shown.hidden['step']} of {shown.pseudonym}.", page)

    with Server(querist) as server, ThreadPoolExecutor(200) as pool:
        people = [Participant(server, f"worker{n}") for n in range(200)]
        pages = pool.map(take_part, people)
        for share in [0.02, 0.35, 0.7]:
            while sum(len(person.acknowledged) for person in people) < share * 2400:
                assert server.process.poll() is None
                time.sleep(0.01)
            server.kill()
            server.start()
        names = [page.pseudonym for page in pages]
        rounds = scored_rounds(querist)
    assert sum(person.retries > 0 for person in people) >= 100
    sent = [(name, *each) for name, person in zip(names, people, strict=True) for each in person.acknowledged]
    kept = [(row["participant"], int(row["round"]), row["reply"]) for row in exported(querist, "turns")]
    assert (len(sent), sorted(kept)) == (2400, sorted(sent))
    assert {(row["status"], row["included"]) for row in rounds} == {("ok", "1")}

    def counts(*columns):
        return set(Counter(tuple(row[column] for column in columns) for row in rounds).values())

    assert (counts("participant", "arm"), counts("participant", "task"), counts("round", "arm")) == (
        {3},
        {1},
        {100},
    )
    assert max(counts("task", "arm")) - min(counts("task", "arm")) <= 1

    # SQLite has moved rows about by now, and left copies of them behind.
    for name in names[::4]:
        querist("study", "delete", "study", name)
        assert not any(name.encode() in file.read_bytes() for file in (tmp_path / "study").iterdir())
