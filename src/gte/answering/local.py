"""Models that run on this computer. Telling which one is meant needs no weights and no torch."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from huggingface_hub import hf_hub_download

from gte.answering.ask import Answer, Ask
from gte.artifacts.pretrained import CONFIG
from gte.core.errors import UserError
from gte.core.files import fingerprint, sha256

if TYPE_CHECKING:
    import torch

    from gte.answering.likelihood import Likelihoods
    from gte.answering.matching import Matches

_DECISIVE = (".safetensors", ".json", ".jinja", ".txt", ".model")  # weights, settings, tokenizer


def _version(name: str) -> dict[str, str]:
    """A folder's checksum, or the commit that a name on the hub stands for today."""
    if (folder := Path(name)).exists() or name.startswith((".", "/", "~")):
        if not (folder / CONFIG).is_file():
            remedy = "Name the folder that holds the model's config.json and its safetensors."
            raise UserError(f"no folder with a {CONFIG} here.", remedy, name)
        files = (file for file in folder.iterdir() if file.suffix in _DECISIVE)
        return {"checksum": fingerprint({file.name: sha256(file) for file in files})}
    try:
        return {"revision": Path(hf_hub_download(name, CONFIG)).parent.name}
    except Exception as error:  # The hub client raises its own, its HTTP library's and OS errors.
        raise UserError(
            f"{name} is no folder, and could not be downloaded ({type(error).__name__}).",
            "Check the name and your connection to huggingface.co. A gated model needs HF_TOKEN.",
        ) from None


class _LocalModel:
    settings: tuple[tuple[str, Any], ...]

    def __init__(self, name: str, device: str) -> None:
        self.name, self.device = name, device
        version = _version(name)
        self.revision = version.get("revision")
        self.identity = dict(self.settings) | {"name": name, **version, "precision": "float32"}

    def _device(self) -> "torch.device":
        from gte.runtime.device import use_device

        try:
            return use_device(self.device)
        except UserError as error:  # Its remedy speaks of params.yaml.
            raise UserError(error.cause, "Leave out --device.") from None


class GenerativeModel(_LocalModel):
    settings = (("kind", "hf"), ("do_image_splitting", False))
    needs_image = False

    @cached_property
    def loaded(self) -> "Likelihoods":
        from gte.answering.likelihood import Likelihoods

        return Likelihoods(self.name, self.revision, self._device())

    def answer(self, asks: Sequence[Ask]) -> Iterator[tuple[int, Answer]]:
        return self.loaded.answer(asks)


class MatchingModel(_LocalModel):
    settings = (("kind", "siglip"),)
    needs_image = True

    @cached_property
    def loaded(self) -> "Matches":
        from gte.answering.matching import Matches

        return Matches(self.name, self.revision, self._device())

    def answer(self, asks: Sequence[Ask]) -> Iterator[tuple[int, Answer]]:
        return self.loaded.answer(asks)
