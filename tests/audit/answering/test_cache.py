import json
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from builders import write_image
from source_imports import ROOT

from gte.audit.answering.ask import Answer, Ask
from gte.audit.answering.cache import CachedAnswers
from gte.core.errors import UserError

ASKS = [Ask(f"question {number}", ("A", "B"), ("a", "b"), ()) for number in range(5)]


class Echo:
    """Answers from the last ask to the first."""

    needs_image = False

    def __init__(self, name="echo"):
        self.identity, self.asked = {"name": name}, []

    def answer(self, asks):
        for position, ask in reversed(list(enumerate(asks))):
            self.asked.append(ask)
            yield position, Answer(ask.prompt, (-0.1, len(ask.prompt) / 3))


def test_each_distinct_ask_is_made_once_and_answers_keep_their_order(tmp_path, monkeypatch):
    def progress(made, *_, total):
        return (ticks.append(total) or one for one in made)

    monkeypatch.setattr("gte.audit.answering.cache.progress", progress)
    asks, ticks = [*ASKS, *ASKS[:2], replace(ASKS[0], prompt="\0 \ud800 é")], []
    cache = CachedAnswers(model := Echo(), tmp_path / "cache")
    assert cache.missing(asks) == 6
    first = cache.answers(asks)
    assert [answer.text for answer in first] == [ask.prompt for ask in asks]
    assert (len(model.asked), ticks) == (6, [6] * 6)

    later = CachedAnswers(model := Echo(), tmp_path / "cache")
    assert (later.missing(asks), later.answers(asks), model.asked) == (0, first, [])


def test_the_key_is_the_model_the_wording_and_the_images_content(tmp_path):
    write_image(image := tmp_path / "a.png", size=(9, 9))
    ask = replace(ASKS[0], images=(image,))
    (cache := CachedAnswers(Echo(), tmp_path)).answers([ask])
    assert cache.missing([replace(ask, images=(shutil.copy(image, tmp_path / "copy.png"),))]) == 0
    for change in ({"prompt": "?"}, {"choices": ("B", "A")}, {"texts": ("a",)}, {"images": ()}):
        assert cache.missing([replace(ask, **change)]) == 1
    assert CachedAnswers(Echo("other"), tmp_path).missing([ask]) == 1
    write_image(image, size=(8, 8))
    assert cache.missing([ask]) == 1


def test_the_order_of_several_images_is_in_the_key(tmp_path):
    images = tuple(write_image(tmp_path / f"{seed}.png", seed) for seed in range(2))
    (cache := CachedAnswers(Echo(), tmp_path)).answers([replace(ASKS[0], images=images)])
    others = [replace(ASKS[0], images=shown) for shown in (images, images[::-1], images[:1])]
    assert cache.missing(others) == 2
    assert (cache.served_by, cache.tokens_used) == ({}, {})


def test_audits_may_start_together_on_a_new_folder(tmp_path):
    together = threading.Barrier(4, timeout=60)

    def audit(folder):
        together.wait()
        return [answer.text for answer in CachedAnswers(Echo(), folder).answers(ASKS)]

    with ThreadPoolExecutor(4) as pool:
        for folder in (tmp_path / str(attempt) for attempt in range(5)):
            assert list(pool.map(audit, [folder] * 4)) == [[ask.prompt for ask in ASKS]] * 4
            assert {file.name for file in folder.iterdir()} == {"answers.sqlite", "format.json"}


def test_a_killed_process_keeps_every_answer_that_it_had(tmp_path):
    script = f"""
import os, pathlib
from gte.audit.answering.cache import Answer, Ask, CachedAnswers
class Dies:
    identity = {{"name": "echo"}}
    def answer(self, asks):
        yield from [(0, Answer("paid")), (3, Answer("paid"))]
        os._exit(9)
CachedAnswers(Dies(), pathlib.Path({str(tmp_path)!r})).answers({ASKS!r})
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=ROOT / "src").returncode == 9
    answers = CachedAnswers(model := Echo(), tmp_path).answers(ASKS)
    assert model.asked == [ASKS[4], ASKS[2], ASKS[1]]
    assert answers[0] == answers[3] == Answer("paid")


def test_a_damaged_or_newer_cache_is_refused(tmp_path):
    (tmp_path / "answers.sqlite").write_text("something else, and long enough to be read")
    with pytest.raises(UserError, match=r"answers\.sqlite: .*not a database"):
        CachedAnswers(Echo(), tmp_path).missing(ASKS)
    (tmp_path / "format.json").write_text(json.dumps({"format": "gte-answers", "version": 3}))
    with pytest.raises(UserError, match="version 3 is unknown"):
        CachedAnswers(Echo(), tmp_path)
