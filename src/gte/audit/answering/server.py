"""A model on an OpenAI-compatible chat server, asked through the official client."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice
from typing import Any
from urllib.parse import urlsplit

from gte.audit.answering import completions
from gte.audit.answering.ask import Answer, Ask
from gte.audit.answering.completions import LIMITS, Content, for_reasoning_model
from gte.core.console import note
from gte.core.errors import UserError

KEY = "OPENAI_API_KEY"
RETRIES = 5
TIMEOUT = 120.0  # seconds, for each try
MOST_REQUESTS = 256
_REJECTIONS = (400, 413, 422)  # the statuses that one question can cause

_AGAIN = "Finished answers are kept, and the same command resumes."
_EXAMPLE = "Give --base-url, such as http://localhost:8080/v1."
_TEXT_ONLY = re.compile(  # as llama.cpp, Ollama, vLLM, OpenAI and others put it
    r"image input is not supported|required for image input|not a multimodal"
    r"|image_url is only supported|support (image input|images|vision|multimodal)",
    re.IGNORECASE,
)


def _address(base_url: str | None) -> str:
    """It is never echoed here, since a mistaken one may hold a secret."""
    if not base_url:
        raise UserError("openai: models have no default address.", _EXAMPLE)
    address = base_url.strip().rstrip("/").removesuffix("/chat/completions")
    try:
        parts = urlsplit(address)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not address.isprintable():
        raise UserError("the server's address is not a valid http or https URL.", _EXAMPLE)
    if "@" in parts.netloc or parts.query or parts.fragment:
        cause = "the server's address holds a login or a query, and addresses are recorded."
        raise UserError(cause, f"Remove that part. A key belongs in the variable {KEY}.")
    return address


class ChatServer:
    needs_image = False

    def __init__(
        self,
        name: str,
        base_url: str | None,
        requests: int,
        max_tokens: int | None,
        given_fields: Mapping[str, Any],
    ) -> None:
        if not 1 <= requests <= MOST_REQUESTS:
            cause = f"{requests} requests cannot be in flight."
            raise UserError(cause, f"Give --requests from 1 to {MOST_REQUESTS}.")
        self.name, self.address, self.requests = name, _address(base_url), requests
        self.given_fields = given_fields
        self.fields = completions.request_fields(max_tokens, given_fields)
        self.has_answered = False
        self.identity: dict[str, Any] = {"kind": "openai", "name": name, "base_url": self.address}
        self.identity["max_tokens"] = completions.token_limit(self.fields)
        if further := {key: value for key, value in given_fields.items() if key not in LIMITS}:
            self.identity["request_fields"] = further

    def answer(self, asks: Sequence[Ask]) -> Iterator[tuple[int, Answer]]:
        """After a failure or Ctrl-C nothing more is sent, and what is in flight is still taken."""
        waiting = completions.contents(asks)
        flying: dict[Future[Answer], int] = {}
        failure: BaseException | None = None
        with self._client() as client, ThreadPoolExecutor(self.requests) as pool:
            while True:
                try:
                    room = 0 if failure else self.requests - len(flying)
                    for position, content in islice(waiting, room):
                        flying[pool.submit(self._answer, client, content)] = position
                    if not flying:
                        break
                    for future in wait(flying, return_when=FIRST_COMPLETED).done:
                        yield flying.pop(future), future.result()
                except UserError as error:
                    failure = failure or error
                except KeyboardInterrupt as interrupt:
                    if failure:
                        raise
                    note(f"Waiting for the answers in flight: {len(flying)}.")
                    failure = interrupt
        if failure:
            raise failure

    def _client(self) -> Any:
        import openai  # It takes a second, which a cached audit can save.

        if not (_key().isascii() and _key().isprintable()):
            raise UserError(f"{KEY} holds a character that no key has.", "Set it again.")

        def tell(event: Any) -> None:
            reason = event.reason if event.status_code is None else f"HTTP {event.status_code}"
            note(f"{self.address}: {reason}; trying again in {event.planned_delay:.1f} s.")

        return openai.OpenAI(
            base_url=self.address,
            api_key=_key() or "none",  # The client needs one, and a local server does not.
            timeout=openai.Timeout(TIMEOUT, connect=10),
            max_retries=RETRIES,
            on_retry=tell,
        )

    def _answer(self, client: Any, content: Content) -> Answer:
        answer = self._request(client, content)
        if answer.failure == "rejected" and not self.has_answered:
            # If a harmless prompt is rejected too, the fault is in what all requests share.
            control = self._request(client, [{"type": "text", "text": "Reply with OK."}])
            if control.failure == "rejected":
                cause = f"the server rejects every request ({control.reason})."
                raise self._error(cause, "Check the model's name, the key and --request-field.")
        self.has_answered = True
        return answer

    def _request(self, client: Any, content: Content) -> Answer:
        import openai

        fields = self.fields
        try:
            response = client.chat.completions.with_raw_response.create(
                model=self.name, messages=[{"role": "user", "content": content}], extra_body=fields
            ).http_response
        except openai.APITimeoutError:
            cause = f"the server is too slow: no answer in {TIMEOUT:g} s."
            raise self._error(cause, "Lower --requests, or use a faster server.") from None
        except openai.APIConnectionError as error:
            cause = f"the server is down or out of reach ({_quoted(str(error.__cause__))})."
            raise self._error(cause, "Start it, or correct --base-url.") from None
        except openai.APIStatusError as error:
            status, body = error.status_code, error.response.text
            if status not in _REJECTIONS or _TEXT_ONLY.search(body):
                raise self._error(*self._refusal(status, body)) from None
            if (suited := for_reasoning_model(fields, body, self.given_fields)) != fields:
                self.fields = suited
                return self._request(client, content)
            return Answer(failure="rejected", reason=f"HTTP {status}: {_quoted(body)}")
        try:
            return completions.read_completion(json.loads(_without_key(response.text)), fields)
        except (AttributeError, LookupError, TypeError, ValueError):
            cause = f"the server's reply is no chat completion ({_quoted(response.text)})."
            raise self._error(cause, "Check --base-url, which usually ends in /v1.") from None

    def _refusal(self, status: int, body: str) -> tuple[str, str]:
        said = f"HTTP {status}: {_quoted(body)}"
        if status in (401, 403):  # The body is left out, since servers quote parts of the key.
            problem = f"refuses the key in {KEY}" if _key() else "wants a key"
            return f"the server {problem} (HTTP {status}).", f"Set {KEY} to a valid one."
        if status == 429:
            remedy = "Wait, or lower --requests."
            return f"the server limits the rate or the quota ({said}).", remedy
        if _TEXT_ONLY.search(body):
            return f"{self.name} reads no images ({said}).", "Serve a vision-language model."
        if status == 404:
            remedy = "Check the model's name, and --base-url, which usually ends in /v1."
            return f"the server has no such model or path ({said}).", remedy
        verb = "failed" if status >= 500 else "rejects the request"
        return f"the server {verb} ({said}).", "Its log may say more."

    def _error(self, cause: str, remedy: str) -> UserError:
        return UserError(cause, f"{remedy} {_AGAIN}", self.address)


def _key() -> str:
    return os.getenv(KEY, "").strip()


def _without_key(text: str) -> str:
    """A stand-in such as EMPTY or x is no secret, and to hide it would change answers."""
    if len(key := _key()) < 8:
        return text
    return text.replace(key, "[key]").replace(key.replace("/", "\\/"), "[key]")  # as in JSON


def _quoted(text: str) -> str:
    """A server's words, short and with nothing that a terminal would obey."""
    words = " ".join(_without_key(text).split())[:300]
    return "".join(filter(str.isprintable, words)) or "nothing"
