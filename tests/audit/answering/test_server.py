"""The official client, against a scripted server on loopback."""

import base64
import hashlib
import io
import itertools
import json
import socket
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from builders import write_image
from PIL import ExifTags, Image

from gte.audit.answering import server
from gte.audit.answering.ask import Answer, Ask, counts_no_pictures, drops_pictures
from gte.audit.answering.cache import CachedAnswers
from gte.audit.answering.choose import open_answerer
from gte.core.errors import UserError

SECRET = "sk-made/up-0123456789"
ASKS = [Ask(f"q{number}", ("A", "B"), (), ()) for number in range(6)]


def completion(content, ending="stop", refusal=None, **more):
    choice = {"message": {"content": content, "refusal": refusal}, "finish_reason": ending}
    return 200, json.dumps({"choices": [choice], **more})


def usage(prompt, completion):
    return {"prompt_tokens": prompt, "completion_tokens": completion}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append({"path": self.path, "key": self.headers["Authorization"], **body})
        if reply := self.server.script(body["messages"][0]["content"][-1]["text"]):
            self.send_response(reply[0])
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(reply[1].encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def mock(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.seen, mock.script = [], completion
        mock.address = f"http://127.0.0.1:{mock.server_port}/v1"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def new_run(mock, tmp_path):
    def start(requests=1, **options):
        mock.seen.clear()
        model = open_answerer("openai:org/m:7b", mock.address, requests=requests, **options)
        return CachedAnswers(model, tmp_path)

    return start


@pytest.fixture
def cache(new_run):
    return new_run(requests=3)


@pytest.fixture
def pictured(tmp_path):
    """Eight questions, each with each of eight pictures."""
    images = [write_image(tmp_path / f"{seed}.png", seed, (4, 4)) for seed in range(8)]
    return [Ask(f"q{number}", (), (), (image,)) for image in images for number in range(8)]


def test_the_request_holds_the_prompt_and_the_upright_picture(mock, cache, tmp_path):
    plain = write_image(tmp_path / "plain.jpg")
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 3
    Image.open(plain).save(turned := tmp_path / "turned.jpg", exif=exif)
    for image, turns in ((plain, 0), (turned, 2)):
        assert cache.answers([Ask("Is it?", (), (), (image,))])[0].text == "Is it?"
        url = mock.seen[-1]["messages"][0]["content"][0]["image_url"]["url"]
        sent = Image.open(io.BytesIO(base64.b64decode(url.partition(",")[2])))
        assert np.array_equal(sent, np.rot90(Image.open(image), turns))
        assert url.startswith(f"data:{sent.get_format_mimetype()};base64,")
    expected = {"path": "/v1/chat/completions", "model": "org/m:7b", "temperature": 0}
    assert expected.items() <= mock.seen[0].items()


def test_as_many_requests_are_in_flight_as_allowed_and_no_more(mock, cache, monkeypatch):
    together, ahead = threading.Barrier(3, timeout=20), []

    def script(prompt):
        together.wait()
        return completion(prompt)

    def progress(made, *_, **__):
        for one in made:
            yield one
            ahead.append(len(mock.seen) - len(ahead))

    mock.script = script
    monkeypatch.setattr("gte.audit.answering.cache.progress", progress)
    answers = cache.answers(ASKS)
    assert [answer.text for answer in answers] == [ask.prompt for ask in ASKS]
    assert max(ahead) == 3


def test_a_passing_fault_is_retried(mock, cache, capsys):
    replies = [completion("A"), (503, "busy"), (429, "slow down")]
    mock.script = lambda _: replies.pop()
    assert cache.answers(ASKS[:1])[0].text == "A"
    assert "HTTP 429; trying again" in capsys.readouterr().err


@pytest.mark.parametrize("stop", [UserError, KeyboardInterrupt])
def test_answers_in_flight_at_a_stop_are_kept(stop, mock, cache, monkeypatch):
    stopped, wait = threading.Event(), server.wait

    def script(prompt):
        if prompt == "q0":
            return 404, "no"
        stopped.wait(20)
        return completion(prompt)

    def first_wait(*arguments, **options):
        monkeypatch.setattr(server, "wait", wait)
        result = wait(*arguments, **options)
        stopped.set()
        if stop is KeyboardInterrupt:
            raise stop
        return result

    mock.script = script
    monkeypatch.setattr(server, "wait", first_wait)
    with pytest.raises(stop):
        cache.answers(ASKS)
    assert (len(mock.seen), cache.missing(ASKS[1:3])) == (3, 0)
    mock.script = completion
    cache.answers(ASKS)
    assert len(mock.seen) == 3 + 4


def test_a_broken_picture_is_named_and_other_answers_are_kept(mock, cache, tmp_path):
    (broken := tmp_path / "broken.png").write_text("no picture")
    asks = [Ask("?", (), (), (image,)) for image in (write_image(tmp_path / "a.png"), broken)]
    with pytest.raises(UserError, match=r"broken\.png: unreadable"):
        cache.answers(asks)
    assert cache.missing(asks) == 1


@pytest.mark.parametrize(
    ("reply", "message", "tries"),
    [
        ((429, "quota"), "limits the rate", 6),
        ((500, "oops\x1b[2J"), r"failed \(HTTP 500: oops\[2J\)", 6),
        ((400, "m is not a multimodal model"), "reads no images", 1),
        ((400, "API key not valid"), "rejects every request .*key not valid", 2),
        (completion("A", "error"), "rejects every request .*ended with error", 2),
        ((401, ""), "wants a key", 1),
        ((404, ""), "no such model or path", 1),
        ((200, "<html>"), r"no chat completion \(<html>\)", 1),
        ((200, '{"choices": []}'), "no chat completion", 1),
        (completion(["A"]), "no chat completion", 1),
    ],
)
def test_a_fault_is_named_and_not_cached(reply, message, tries, mock, cache):
    mock.script = lambda _: reply
    with pytest.raises(UserError, match=message):
        cache.answers(ASKS[:1])
    assert (len(mock.seen), cache.missing(ASKS[:1])) == (tries, 1)


def test_a_slow_server_and_one_that_is_down_are_named(mock, cache, monkeypatch):
    monkeypatch.setattr(server, "RETRIES", 0)
    with socket.socket() as deaf:  # Bound, so the port is ours, and not listening.
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match=r"down .*refused"):
            list(
                open_answerer("openai:m", f"http://127.0.0.1:{deaf.getsockname()[1]}").answer(ASKS)
            )
    monkeypatch.setattr(server, "TIMEOUT", 0.05)
    released = threading.Event()
    mock.script = lambda _: released.wait(20) and None
    with pytest.raises(UserError, match="too slow"):
        cache.answers(ASKS)
    released.set()


def test_an_empty_reply_and_a_refusal_are_answers(mock, cache):
    mock.script = {"q0": completion(None), "q1": completion(None, refusal="I can't.")}.get
    assert [answer.text for answer in cache.answers(ASKS[:2])] == ["", "I can't."]


def test_several_pictures_are_sent_in_order(mock, cache, tmp_path):
    images = tuple(write_image(tmp_path / f"{seed}.jpg", seed) for seed in (2, 1))
    cache.answers([Ask("Which?", (), (), images)])
    urls = [part["image_url"]["url"] for part in mock.seen[0]["messages"][0]["content"][:-1]]
    assert [base64.b64decode(url.split(",")[1]) for url in urls] == [x.read_bytes() for x in images]


def test_content_in_parts_is_read_without_its_thinking(mock, cache):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "A, or"}], "text": "A"}
    parts = [thought, {"type": "text", "text": "It is "}, {"type": "text", "text": "B."}]
    refused = [{"type": "refusal", "refusal": "No."}]
    mock.script = {"q0": completion(parts), "q1": completion(refused)}.get
    assert [answer.text for answer in cache.answers(ASKS[:2])] == ["It is B.", "No."]


def test_a_cut_off_reply_is_no_answer_and_a_higher_limit_asks_only_for_those(mock, new_run):
    def script(prompt):
        limit = mock.seen[-1]["max_tokens"]
        if prompt == "q1" and limit < 2000:
            return completion("A, or perhaps", "length", usage=usage(7, limit))
        return completion("B", usage=usage(7, 1))

    mock.script = script
    _, cut, *_ = (first := new_run()).answers(ASKS)
    assert (cut.text, cut.failure, cut.reason) == (None, "cut_off", "the limit of 1,024 tokens")
    assert first.tokens_used == {"prompt": 6 * 7, "completion": 5 + 1024}
    assert new_run().missing(ASKS) == 0

    later = new_run(max_tokens=2000)
    assert [answer.text for answer in later.answers(ASKS)] == ["B"] * 6
    assert len(mock.seen) == 2  # One is the check of the model.
    assert later.tokens_used == {"prompt": 14, "completion": 2}


def test_a_full_context_is_not_blamed_on_the_limit(mock, cache):
    mock.script = lambda _: completion("A", "length", usage=usage(4000, 96))
    assert "server's own limit" in cache.answers(ASKS[:1])[0].reason


def test_a_reasoning_model_gets_the_fields_that_it_takes(mock, new_run):
    def script(_):
        if "max_tokens" in mock.seen[-1]:
            return 400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if "temperature" in mock.seen[-1]:
            return 400, "Unsupported value: 'temperature' does not support 0 with this model."
        return completion("A", model="o-1")

    mock.script = script
    cache = new_run(max_tokens=9000, request_fields={"reasoning_effort": "low"})
    assert [answer.text for answer in cache.answers(ASKS)] == ["A"] * 6
    assert len(mock.seen) == 2 + 6
    assert {"max_completion_tokens": 9000, "reasoning_effort": "low"}.items() < mock.seen[
        -1
    ].items()
    assert cache.served_by == {"model": "o-1", "fingerprints": [], "temperatures": [None]}

    assert new_run(request_fields={"reasoning_effort": "high"}).missing(ASKS) == 6
    with pytest.raises(UserError, match=r"every request .*'temperature'"):
        new_run(request_fields={"temperature": 0.5}).answers(ASKS)
    new_run(request_fields={"temperature": None, "max_completion_tokens": 50}).answers(ASKS)
    assert [request["max_completion_tokens"] for request in mock.seen] == [50] * 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"request_fields": {"stream": True}}, "sets the field stream"),
        ({"request_fields": {"max_tokens": 5}, "max_tokens": 6}, "given twice"),
        ({"max_tokens": 0}, "no reply fits"),
        ({"precision": "float32"}, "--precision is for hf: models only"),
    ],
)
def test_an_option_that_does_not_fit_is_refused(options, message, new_run):
    with pytest.raises(UserError, match=message):
        new_run(**options)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((400, "content filter"), "HTTP 400: content filter"),
        ((413, "too large"), "HTTP 413: too large"),
        (completion("A", "content_filter"), "the reply ended with content_filter"),
        (completion("A", "error"), "the reply ended with error"),
    ],
)
def test_a_rejected_question_stops_nothing_and_is_not_stored(reply, reason, mock, new_run):
    mock.script = lambda prompt: reply if prompt == "q0" else completion("A")
    rejected, *rest = new_run().answers(ASKS)
    assert (rejected.text, rejected.failure, rejected.reason) == (None, "rejected", reason)
    assert [answer.text for answer in rest] == ["A"] * 5
    mock.script = lambda _: completion("A")
    assert new_run().answers(ASKS)[0].text == "A"


def test_the_audit_stops_early_only_if_most_requests_are_rejected(mock, new_run, pictured):
    def rejecting(count):
        numbers = itertools.count()
        return lambda x: (400, "no") if x[0] == "q" and next(numbers) < count else completion(x)

    mock.script = rejecting(64)
    with pytest.raises(UserError, match=r"rejected 33 of the first 33 requests \(HTTP 400: no"):
        new_run().answers(pictured)
    mock.script = rejecting(16)  # the first two pictures
    assert sum(answer.failure == "rejected" for answer in new_run().answers(pictured)) == 16


def serving(model, fingerprints, reply=lambda prompt: prompt):
    turns = itertools.cycle(fingerprints)
    return lambda prompt: completion(reply(prompt), model=model, system_fingerprint=next(turns))


def test_one_request_checks_a_cache_and_a_model_may_have_several_fingerprints(mock, new_run):
    mock.script = serving("/home/me/m.gguf", ["fp_b", "fp_a"])
    answers = new_run().answers(ASKS)
    later = new_run()
    assert later.answers(ASKS[:4]) + later.answers(ASKS[4:]) == answers
    assert len(mock.seen) == 1
    expected = {"model": "m.gguf", "fingerprints": ["fp_a", "fp_b"], "temperatures": [0]}
    assert later.served_by == expected

    mock.script = serving("/home/me/m.gguf", ["fp_c"])
    assert new_run().answers(ASKS) == answers


@pytest.mark.parametrize(
    ("new_model", "message"),
    [
        (serving("m-2", ["fp_a"]), 'was "m-1", and is now "m-2"'),
        (serving("m-1", ["fp_a"], str.upper), "other replies to 4 of 4"),
        (serving("m-1", ["fp_b"], lambda x: x if x == "q0" else "B"), "other replies to 3 of 4"),
    ],
)
def test_a_new_model_behind_an_old_name_is_refused(new_model, message, mock, new_run):
    mock.script = serving("m-1", ["fp_a"])
    new_run().answers(ASKS[:4])
    mock.script = new_model
    with pytest.raises(UserError, match=message):
        new_run().answers(ASKS)
    assert new_run().missing(ASKS) == 2


def test_a_model_that_samples_is_not_taken_for_a_new_one(mock, new_run):
    numbers = itertools.count()
    mock.script = serving("m-1", ["fp_a"], lambda _: f"thought {next(numbers)}")
    assert new_run().answers(ASKS) == new_run().answers(ASKS)


def test_two_models_are_never_mixed(mock, new_run):
    mock.script = lambda prompt: completion("A", model="m-1" if prompt < "q3" else "m-2")
    with pytest.raises(UserError, match='by "m-1", some by "m-2"'):
        new_run().answers(ASKS)
    new_run().answers(ASKS[3:])
    with pytest.raises(UserError, match='by "m-1", some by "m-2"'):
        new_run().answers(ASKS)


def test_a_wholly_cached_audit_runs_when_the_server_does_not(mock, new_run, capsys):
    answers = new_run().answers(ASKS[:3])
    mock.script = lambda _: (404, "gone")
    later = new_run()
    assert later.answers(ASKS[:3]) == answers
    assert "cannot be compared" in capsys.readouterr().err
    mock.script = completion
    with pytest.raises(UserError, match="no such model"):  # Unchecked answers get no company.
        later.answers(ASKS)


def test_version_1s_replies_are_reused_unless_they_may_have_been_cut_off(mock, new_run, tmp_path):
    identity = {"kind": "openai", "name": "org/m:7b", "base_url": mock.address}
    identity |= {"temperature": 0, "max_tokens": 1024}
    (tmp_path / "format.json").write_text('{"format": "gte-answers", "version": 1}')
    with closing(sqlite3.connect(tmp_path / "answers.sqlite")) as database, database:
        database.execute("CREATE TABLE answers (key PRIMARY KEY, answer)")
        for ask, text in zip(ASKS, ["q0", "q1", "q2", "q3", "", "so " * 1024], strict=True):
            key = json.dumps([identity, ask.prompt, ask.choices, [], None], sort_keys=True)
            row = hashlib.sha256(key.encode()).hexdigest(), json.dumps([text, None])
            database.execute("INSERT INTO answers VALUES (?, ?)", row)
    assert new_run().missing(ASKS) == 2
    assert [answer.text for answer in new_run().answers(ASKS)] == [ask.prompt for ask in ASKS]
    assert json.loads((tmp_path / "format.json").read_text())["version"] == 2


@pytest.mark.parametrize(
    ("shown", "blind", "is_uncounted", "is_dropped"),
    [
        (Answer("A", prompt_tokens=9), Answer("A", prompt_tokens=9), True, True),
        (Answer("B", prompt_tokens=9), Answer("A", prompt_tokens=9), True, False),
        (Answer("A", prompt_tokens=90), Answer("A", prompt_tokens=9), False, False),
        (Answer("A", prompt_tokens=0), Answer("A", prompt_tokens=0), False, False),
        (Answer("A"), Answer("A"), False, False),
    ],
)
def test_pictures_are_dropped_if_they_change_no_count_and_no_reply(
    shown, blind, is_uncounted, is_dropped, tmp_path
):
    asks = [*ASKS, *(replace(ask, images=(tmp_path,)) for ask in ASKS)]
    answers = [blind] * 6 + [shown] * 6
    assert counts_no_pictures(asks, answers) == is_uncounted
    assert drops_pictures(asks, answers) == is_dropped
    assert not drops_pictures(asks[6:], answers[6:])


def test_the_key_is_sent_and_never_stored_or_printed(mock, cache, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", f"{SECRET}\n")
    mock.script = lambda _: completion(f"your key is {SECRET}")
    shown = [cache.answers(ASKS[:1]), cache.answerer.identity]
    assert mock.seen[0]["key"] == f"Bearer {SECRET}"
    echoes = [(401, SECRET[-10:]), (500, "x" * 285 + SECRET), (200, SECRET.replace("/", "\\/"))]
    for reply in echoes:
        mock.script = lambda _, reply=reply: reply
        with pytest.raises(UserError) as error:
            cache.answers(ASKS[:2])
        shown.append(str(error.value))
    monkeypatch.setenv("OPENAI_API_KEY", f"{SECRET}\nmore")
    with pytest.raises(UserError, match="character") as error:
        cache.answers(ASKS)
    shown += [error.value, capsys.readouterr(), *(file.read_bytes() for file in tmp_path.iterdir())]
    assert "sk-made" not in repr(shown)
    assert "0123456789" not in repr(shown)


def test_the_address_is_never_taken_from_the_environment(mock, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{mock.address}/elsewhere")
    for nothing in (None, ""):
        with pytest.raises(UserError, match="no default address"):
            open_answerer("openai:m", nothing)
    list(open_answerer("openai:m", f"{mock.address}/chat/completions/").answer(ASKS[:1]))
    assert mock.seen[0]["path"] == "/v1/chat/completions"


@pytest.mark.parametrize(
    "address",
    ["127.0.0.1:1/{}", "http://127.0.0.1:{}", "http://me:{}@127.0.0.1", "http://127.0.0.1?key={}"],
)
def test_a_bad_address_is_refused_and_not_repeated(address):
    with pytest.raises(UserError, match="address") as error:
        open_answerer("openai:m", address.format("hush"))
    assert "hush" not in str(error.value)
