"""Answers are stored as they arrive, so that none is paid for twice."""

import hashlib
import json
import sqlite3
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from gte.audit.answering.ask import Answer, Answerer, Ask, without_folders
from gte.core.console import note, progress
from gte.core.errors import UserError
from gte.core.files import sha256
from gte.core.stored.formats import Format

ANSWERS = Format("answers", 2)
_MAY_BE_CUT_OFF = 1000  # characters; version 1 did not record whether its 1,024 tokens ran out
_ENOUGH_REJECTED = 5  # prompts, and as many pictures, before a majority stops the audit
_SAMPLE = 8  # stored replies that are asked for again, when the first leaves doubt of the model
_CHANCE = 0.25  # the share of them that may change although the model has not


class CachedAnswers:
    """Several models, and several audits at once, may share one folder."""

    def __init__(self, answerer: Answerer, folder: Path) -> None:
        self.answerer = answerer
        self.file, self.stamp = folder / "answers.sqlite", folder / "format.json"
        self.tokens_used: Counter[str] = Counter()  # what a server counted in this run
        self._is_server = answerer.identity.get("kind") == "openai"
        self._limit = answerer.identity.get("max_tokens")
        self._given: dict[str, Answer] = {}  # by key, all that this run has been given
        self._model: str | None = None  # as the server names it
        self._is_checked = False
        self._check_failure: UserError | None = None
        if not self.stamp.exists():
            ANSWERS.write_json(self.stamp, {})
        ANSWERS.read_json(self.stamp)

    @property
    def served_by(self) -> dict[str, Any]:
        """What a server said of itself in the answers so far. A null temperature is its default."""
        served = [answer for answer in self._given.values() if answer.model is not None]
        if not served:
            return {}
        return {
            "model": without_folders(self._model or ""),  # llama.cpp gives the path of its file.
            "fingerprints": sorted({answer.fingerprint for answer in served if answer.fingerprint}),
            "temperatures": list(dict.fromkeys(answer.temperature for answer in served)),
        }

    def missing(self, asks: Sequence[Ask]) -> int:
        """How many distinct predictions are still to make."""
        keys = set(self._keys(asks)) - self._given.keys()
        return len(keys) - len(self._stored(keys))

    def answers(self, asks: Sequence[Ask]) -> list[Answer]:
        """An answer for each ask, in order."""
        keys = self._keys(asks)
        ask_of = dict(zip(keys, asks, strict=True))
        stored = self._stored(key for key in ask_of if key not in self._given)
        for key, answer in stored.items():
            self._take(key, answer)
        if self._is_server and not self._is_checked:
            self._check_model({ask_of[key]: x for key, x in stored.items() if not x.failure})
        if wanted := {key: ask for key, ask in ask_of.items() if key not in self._given}:
            self._make(wanted)
        return [self._given[key] for key in keys]

    def _make(self, wanted: dict[str, Ask]) -> None:
        if self._check_failure:
            raise self._check_failure
        ANSWERS.write_json(self.stamp, {})  # An earlier release could not read the new rows.
        keys, rejected = list(wanted), []
        with self._database() as database, closing(self._pay_for([*wanted.values()])) as made:
            for position, answer in progress(made, "predictions", "prediction", total=len(keys)):
                self._take(key := keys[position], answer)
                if answer.failure == "rejected":  # It is not stored, so the next run tries again.
                    rejected.append(wanted[key])
                    _stop_if_most_are_rejected(rejected, len(self._given), answer.reason)
                else:
                    row = key, json.dumps(asdict(answer) | {"max_tokens": self._limit})
                    database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", row)

    def _pay_for(self, asks: Sequence[Ask]) -> Generator[tuple[int, Answer], None, None]:
        for position, answer in self.answerer.answer(asks):
            self.tokens_used += Counter(prompt=answer.prompt_tokens or 0)
            self.tokens_used += Counter(completion=answer.completion_tokens or 0)
            yield position, answer

    def _take(self, key: str, answer: Answer) -> None:
        self._model = self._model or answer.model
        if answer.model and answer.model != self._model:
            raise self._changed(f'some replies are by "{self._model}", some by "{answer.model}"')
        self._given[key] = answer

    def _check_model(self, stored: dict[Ask, Answer]) -> None:
        if not stored:
            return
        self._is_checked = True
        try:
            sign = self._sign_of_change(stored)
        except UserError as error:  # An audit that is wholly cached still runs.
            note(f"warning: the server's model cannot be compared with the cache: {error.cause}")
            self._check_failure = error
            return
        if sign:
            raise self._changed(sign)

    def _sign_of_change(self, stored: dict[Ask, Answer]) -> str | None:
        """One request settles it, unless its fingerprint is new or its reply differs.

        Neither proves a change: a hosted model has several fingerprints at once, and some models
        sample. Nor does the name rule one out, since many servers only repeat the name asked for.
        """

        def again(asks: list[Ask]) -> dict[Ask, Answer]:
            return {asks[position]: answer for position, answer in self._pay_for(asks)}

        # Long replies tell models apart best, and pictures show whether they are still seen.
        asks = sorted(stored, key=lambda x: (not x.images, -len(stored[x].text or "")))[:_SAMPLE]
        fresh = again(asks[:1])
        new, old = fresh[asks[0]], stored[asks[0]]
        if new.model and old.model and new.model != old.model:
            return f'it was "{old.model}", and is now "{new.model}"'
        backends = {(answer.model, answer.fingerprint) for answer in stored.values()}
        if (new.model, new.fingerprint) in backends and new.text == old.text:
            return None
        fresh |= again(asks[1:])
        # A model that merely samples would not repeat its new reply either.
        repeated = again([ask for ask in asks if fresh[ask].text != stored[ask].text]).items()
        changed = sum(x.failure != "rejected" and x.text == fresh[ask].text for ask, x in repeated)
        if changed > _CHANCE * len(asks):
            return f"it now gives other replies to {changed} of {len(asks)} stored questions"
        return None

    def _changed(self, sign: str) -> UserError:
        return UserError(
            f"the model behind the name {self.answerer.identity['name']} has changed: {sign}.",
            "An audit must be of one model. Name a new --cache for the new one.",
            self.file.parent,
        )

    def _keys(self, asks: Sequence[Ask]) -> list[str]:
        # A finished reply is the same under any limit. The fixed values keep version 1's keys.
        identity = dict(self.answerer.identity)
        identity |= {"max_tokens": 1024} if "max_tokens" in identity else {}
        identity |= {"temperature": 0} if self._is_server else {}
        checksums = {path: sha256(path) for path in {path for ask in asks for path in ask.images}}
        shown = {ask: " ".join(checksums[path] for path in ask.images) or None for ask in asks}
        parts = ([identity, ask.prompt, ask.choices, ask.texts, shown[ask]] for ask in asks)
        texts = (json.dumps(part, sort_keys=True) for part in parts)
        return [hashlib.sha256(text.encode()).hexdigest() for text in texts]

    def _stored(self, keys: Iterable[str]) -> dict[str, Answer]:
        with self._database() as database:
            query = "SELECT key, answer FROM answers WHERE key = ?"
            rows = [row for key in keys for row in database.execute(query, [key])]
        return {key: answer for key, text in rows if (answer := self._usable(json.loads(text)))}

    def _usable(self, row: Any) -> Answer | None:
        """None for a reply that is to be asked for again, since it might now finish."""
        if isinstance(row, list):  # version 1
            answer = Answer(*row)
            if self._is_server and not 0 < len(answer.text or "") < _MAY_BE_CUT_OFF:
                return None
        else:
            limit = row.pop("max_tokens")
            answer = Answer(**row)
            if answer.failure == "cut_off" and limit != self._limit:
                return None
        return replace(answer, scores=answer.scores and tuple(answer.scores))

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        try:
            # With no isolation level, each statement is committed by itself.
            with closing(sqlite3.connect(self.file, timeout=60, isolation_level=None)) as database:
                database.execute("CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, answer)")
                yield database
        except sqlite3.Error as error:
            raise UserError(
                f"the cache of answers cannot be used ({error}).",
                "Check the disk's space and permissions. If the file is damaged, move it away.",
                self.file,
            ) from None


def _stop_if_most_are_rejected(rejected: list[Ask], total: int, reason: str) -> None:
    """One picture, or one question, that a filter dislikes is in many requests."""
    if 2 * len(rejected) <= total:
        return
    spread = min(len({ask.prompt for ask in rejected}), len({ask.images for ask in rejected}))
    if spread >= _ENOUGH_REJECTED:
        cause = f"the server rejected {len(rejected):,} of the first {total:,} requests ({reason})."
        raise UserError(cause, "Check that the model takes such prompts and pictures.")
