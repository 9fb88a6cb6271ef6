"""A chat model's log-likelihood of each choice, or its greedy reply to an open question."""

import copy
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import torch
from PIL import Image
from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers import BatchFeature

from gte.audit.answering.ask import Answer, Ask, by_images, cut_off
from gte.audit.answering.chat_model import load_chat_model
from gte.audit.answering.turns import (
    Turn,
    common_length,
    model_inputs,
    tokenize,
    with_ids,
    write_chat,
)
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.images import open_picture

BATCH = 8  # prompts that run at once
_MOST_PADDING = 16  # tokens; to pad a prompt by more takes longer than a pass of its own
_TOLERANCE = 2e-3  # in nats; float32 rounds far more finely

Pictures = list[Image.Image]


class _InFloat32(TorchFunctionMode):
    """Widens each operation's 16-bit inputs as it runs, so the model takes no more memory."""

    def __torch_function__(self, func: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widened(value: Any) -> Any:
            is_narrow = isinstance(value, Tensor) and value.dtype in (torch.bfloat16, torch.float16)
            return value.float() if is_narrow else value

        return func(*map(widened, args), **{k: widened(v) for k, v in (kwargs or {}).items()})


class Decoder:
    def __init__(
        self, name: str, revision: str | None, device: torch.device, precision: str, max_tokens: int
    ) -> None:
        self.name, self.device, self.precision = name, device, precision
        self.max_tokens = max_tokens
        self.model, self.processor = load_chat_model(name, revision, device, precision)
        tokenizer = self.processor.tokenizer
        added = tokenizer.added_tokens_decoder.values()
        self.control_words = [token.content for token in added if token.special]
        ends = self.model.generation_config.eos_token_id
        self.ends = {*(ends if isinstance(ends, list) else [ends]), tokenizer.eos_token_id} - {None}
        self.can_share: dict[int, bool] = {}  # for each number of pictures, once it has been tried

    @torch.inference_mode()
    def answer(self, asks: Sequence[Ask]) -> Iterator[tuple[int, Answer]]:
        for prompt in {ask.prompt for ask in asks}:
            if word := next((word for word in self.control_words if word in prompt), None):
                cause = f"the model would take {word} for a control token, in {prompt[:200]!r}."
                raise UserError(cause, "Remove it from the question or the template.", self.name)
        try:
            self.model.to(self.device)
            for images, positions in by_images(asks).items():
                turns = {at: tokenize(self.processor, asks[at]) for at in positions}
                positions.sort(key=lambda at: len(turns[at].context))  # less padding
                pictures = [open_picture(image) for image in images]
                answers = self._answers([turns[at] for at in positions], pictures)
                yield from zip(positions, answers, strict=True)
        except torch.OutOfMemoryError:
            remedy = "Use --device cpu, or put the model on a server, for openai:NAME."
            cause = f"the GPU is too small for it in {self.precision}."
            raise UserError(cause, remedy, self.name) from None

    def _answers(self, turns: list[Turn], pictures: Pictures) -> Iterator[Answer]:
        if len(turns) > 1 and len(pictures) not in self.can_share:
            self.can_share[len(pictures)] = self._sharing_is_exact(turns, pictures)
        if len(turns) > 1 and self.can_share[len(pictures)]:
            return self._together(turns, pictures)
        return (self._alone(turn, pictures) for turn in turns)

    def _sharing_is_exact(self, turns: list[Turn], pictures: Pictures) -> bool:
        """Architectures number positions and mask in their own ways, so each is put to the test."""
        chats = (write_chat(self.processor, "PROMPT", count) for count in (len(pictures), 0))
        are_pictures_first = len({chat.partition("PROMPT")[2] for chat in chats}) == 1
        asks = (replace(turn.ask, choices=turn.ask.choices or ("Yes", "No")) for turn in turns[:2])
        trial = [tokenize(self.processor, ask) for ask in asks]
        with _InFloat32():  # bfloat16's rounding moves a score as far as a fault would.
            expected = self._alone(trial[0], pictures).scores or ()
            with suppress(AttributeError, IndexError, RuntimeError, TypeError, ValueError):
                shared = next(self._together(trial, pictures)).scores or ()
                if are_pictures_first and math.dist(shared, expected) < _TOLERANCE:
                    return True
        note(f"{self.name} cannot share work among prompts, so it reads each from the start.")
        return False

    def _alone(self, turn: Turn, pictures: Pictures) -> Answer:
        """The library's plain way, which suits every architecture."""
        inputs = self._inputs(turn, pictures)
        ids = inputs["input_ids"][0].tolist()
        self._check_length(len(ids), turn)
        if not turn.replies:
            greedy = {"do_sample": False, "num_beams": 1, "repetition_penalty": 1.0}
            limits = {"max_new_tokens": self.max_tokens, "eos_token_id": list(self.ends)}
            written = self.model.generate(**inputs, **greedy, **limits)
            return self._written(written[0, len(ids) :].tolist())
        logits = {}
        for stem in turn.stems:
            whole = with_ids(inputs, (*ids, *stem))
            logits[stem] = self._logits(len(stem) + 1, **whole, use_cache=False)[0]
        return Answer(scores=turn.scores(logits))

    def _together(self, turns: list[Turn], pictures: Pictures) -> Iterator[Answer]:
        """Run the pictures and the words that all prompts start with once, and continue from it."""
        length = common_length([turn.context[:-1] for turn in turns])
        inputs, rest = self._inputs(turns[0], pictures), turns[0].context[length:]
        ids = tuple(inputs["input_ids"][0].tolist())
        if ids[-len(rest) :] != rest:  # The processor splits the words in another way.
            yield from (self._alone(turn, pictures) for turn in turns)
            return
        start, cache = ids[: -len(rest)], None
        for turn in turns:
            self._check_length(len(start) + len(turn.context) - length, turn)
        if pictures:  # Without one, the start has too few tokens to be worth keeping.
            output = self.model(**with_ids(inputs, start), use_cache=True, logits_to_keep=1)
            start, cache = (), output.cache
        for batch in _batches(turns):
            unread = [replace(turn, context=start + turn.context[length:]) for turn in batch]
            if batch[0].replies:
                yield from self._score_from(copy.deepcopy(cache), unread)
            elif pictures:
                yield self._write_from(copy.deepcopy(cache), unread[0])
            else:
                yield self._alone(batch[0], [])

    def _score_from(self, cache: Any, batch: list[Turn]) -> Iterator[Answer]:
        """Each turn's context is what follows the tokens in `cache`, which is used up."""
        rows = [turn.context + stem for turn in batch for stem in turn.stems]
        # No token attends to later ones, so padding on the right needs no mask.
        width = max(map(len, rows))
        padded = [row + row[-1:] * (width - len(row)) for row in rows]
        if cache is not None:
            cache.reorder_cache(torch.zeros(len(rows), dtype=torch.long, device=self.device))
        kept = width - min(len(turn.context) for turn in batch) + 1
        ids = torch.tensor(padded, device=self.device)
        logits = self._logits(kept, input_ids=ids, cache=cache, use_cache=cache is not None)
        ends = (logits.shape[1] - (width - len(row)) for row in rows)
        unpadded = (row[:end] for row, end in zip(logits, ends, strict=True))
        for turn in batch:
            yield Answer(scores=turn.scores({stem: next(unpadded) for stem in turn.stems}))

    def _write_from(self, cache: Any, turn: Turn) -> Answer:
        unread, reply = turn.context, []
        for _ in range(self.max_tokens):
            ids = torch.tensor([unread], device=self.device)
            token = int(self._logits(1, input_ids=ids, cache=cache, use_cache=True)[0, -1].argmax())
            reply.append(token)
            unread = (token,)
            if token in self.ends:
                break
        return self._written(reply)

    def _written(self, reply: list[int]) -> Answer:
        if reply[-1] not in self.ends:
            return cut_off(self.max_tokens)
        return Answer(self.processor.tokenizer.decode(reply[:-1], skip_special_tokens=True).strip())

    def _logits(self, kept: int, **inputs: Any) -> Tensor:
        logits = self.model(**inputs, logits_to_keep=kept).logits  # [row, position, vocabulary]
        if logits.sum().isnan():
            cause = "the model gives scores that are not numbers."
            raise UserError(cause, "Check its weights, or try --precision float32.", self.name)
        return logits

    def _inputs(self, turn: Turn, pictures: Pictures) -> dict[str, Any]:
        inputs = BatchFeature(model_inputs(self.processor, turn, pictures))
        return dict(inputs.to(device=self.device, dtype=getattr(torch, self.precision)))

    def _check_length(self, tokens: int, turn: Turn) -> None:
        limit = getattr(self.model.config.get_text_config(), "max_position_embeddings", math.inf)
        if tokens > limit:
            cause = f"it reads {limit:,} tokens, and {turn.ask.prompt[:80]!r} takes {tokens:,}."
            raise UserError(cause, "Shorten the question, or scale its picture down.", self.name)


def _batches(turns: list[Turn]) -> Iterator[list[Turn]]:
    """Runs of turns with about the same length. An open question goes by itself."""
    batch = turns[:1]
    for turn in turns[1:]:
        padding = len(turn.context) - len(batch[0].context)
        if len(batch) < BATCH and padding <= _MOST_PADDING and turn.replies and batch[0].replies:
            batch.append(turn)
        else:
            yield batch
            batch = [turn]
    yield batch
