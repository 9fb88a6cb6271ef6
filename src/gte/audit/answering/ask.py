"""What is put to a model, what comes back, and what every kind of model provides."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

# What may stand before a choice in a reply. Asked for a letter, SmolVLM mostly writes "Answer: B",
# and the little that it leaves to the bare letters hardly depends on the question.
OPENINGS = ("", "Answer: ")
_NOISE = 0.1  # the share of replies that may change by chance, even at a temperature of 0


@dataclass(frozen=True)
class Ask:
    prompt: str  # complete, with the template filled
    choices: tuple[str, ...]  # the replies asked for, such as ("Yes", "No"); none if it is open
    texts: tuple[str, ...]  # what a matching model compares with the image
    images: tuple[Path, ...]  # shown in this order. A blank image is a file like any other.


@dataclass(frozen=True)
class Answer:
    text: str | None = None  # a written reply, unparsed
    scores: tuple[float, ...] | None = None  # each choice's log-likelihood, or each text's logit
    failure: Literal["cut_off", "rejected"] | None = None  # With a failure, there is no text.
    reason: str = ""  # the limit that cut the reply off, or the server's complaint
    prompt_tokens: int | None = None  # as a server counts them
    completion_tokens: int | None = None
    model: str | None = None  # the name in a server's reply, which is "" if it gives none
    fingerprint: str = ""  # of the server's hardware and settings
    temperature: float | None = None  # as sent to the server


def cut_off(max_tokens: int) -> Answer:
    return Answer(failure="cut_off", reason=f"the limit of {max_tokens:,} tokens")


class Answerer(Protocol):
    identity: dict[str, Any]  # all that decides its answers, fit to publish: never a key
    needs_image: bool  # whether it is unable to answer when no image is shown

    def answer(self, asks: Sequence[Ask]) -> Iterator[tuple[int, Answer]]:
        """Each ask's position and answer, as soon as it is done, in the order that is fastest."""


def without_folders(value: Any) -> Any:
    """A report is for others to read, so it names a model's own folder and none above."""
    return Path(value).name if isinstance(value, str) and os.path.isabs(value) else value


def by_images(asks: Sequence[Ask]) -> dict[tuple[Path, ...], list[int]]:
    """The asks' positions for the same images, so that those are prepared once. None come last."""
    groups: dict[tuple[Path, ...], list[int]] = {}
    for position, ask in enumerate(asks):
        groups.setdefault(ask.images, []).append(position)
    return dict(sorted(groups.items(), key=lambda group: not group[0]))


def _with_and_without(
    asks: Sequence[Ask], answers: Sequence[Answer]
) -> list[tuple[Answer, Answer]]:
    """Answers to one prompt with pictures and with none, where the server counted both."""
    counted = [pair for pair in zip(asks, answers, strict=True) if pair[1].prompt_tokens]
    blind = {ask.prompt: answer for ask, answer in counted if not ask.images}
    return [
        (answer, blind[ask.prompt]) for ask, answer in counted if ask.images and ask.prompt in blind
    ]


def counts_no_pictures(asks: Sequence[Ask], answers: Sequence[Answer]) -> bool:
    """Whether most prompts take as many tokens with pictures as without.

    Then the server either drops the pictures, or leaves them out of its count.
    """
    pairs = _with_and_without(asks, answers)
    same = sum(shown.prompt_tokens == blind.prompt_tokens for shown, blind in pairs)
    return 2 * same > len(pairs)


def drops_pictures(asks: Sequence[Ask], answers: Sequence[Answer]) -> bool:
    """Whether pictures change neither the server's count of tokens nor its replies."""
    pairs = _with_and_without(asks, answers)
    changed = sum(shown.text != blind.text for shown, blind in pairs)
    return counts_no_pictures(asks, answers) and changed <= _NOISE * len(pairs)
