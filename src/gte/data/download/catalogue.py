"""What each name of `gte download` fetches. The addresses and checksums are in catalogue.yaml."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import yaml

from gte.core.archives import members
from gte.core.console import note
from gte.core.errors import UserError
from gte.core.files import replacing
from gte.data.corpus.find_images import has_pictures
from gte.data.download.transfer import Remote, fetch

PAPER = ("snli", "hard", "glove", "wordnet", "tags", "flickr30k")
_WORDNET = re.compile(r"LICENSE|data\.(noun|verb|adj|adv)|(noun|verb|adj|adv)\.exc")
_FLICKR30K = (
    "Ask for it with the form at https://shannon.cs.illinois.edu/DenotationGraph/, and put the "
    "folder or the archive that you get in this folder. Its terms allow non-commercial research "
    "and education."
)


def _remotes(entry: dict[str, Any]) -> dict[str, Remote]:
    fallbacks = _remotes(entry["fallback"]) if "fallback" in entry else {}
    return {
        entry.get("folder", "") + path: Remote(entry["from"] + path, size, sha, fallbacks.get(path))
        for path, (size, sha) in entry["files"].items()
    }


def catalogue() -> dict[str, dict[str, Remote]]:
    """For each name, its files by their paths in the dataset's folder."""
    listed = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8"))
    return {name: _remotes(entry) for name, entry in listed.items()}


def _served_at(url: str, remote: Remote) -> Remote:
    """A mirror may hold the file from either of its sources."""
    return replace(remote, url=url, fallback=remote.fallback and _served_at(url, remote.fallback))


def _unpack_wordnet(archive: Path, folder: Path) -> None:
    with replacing(folder) as partial:
        partial.mkdir()
        for path, content in members(archive, lambda path: bool(_WORDNET.fullmatch(path.name))):
            if content is not None:
                (partial / path.name).write_bytes(content)


def download_named(names: Sequence[str], folder: Path, mirror: str | None = None) -> list[Path]:
    """`mirror` is the address of a copy of such a folder, to use in place of the sources."""
    if mirror is not None and urlsplit(mirror).scheme not in ("http", "https"):
        remedy = "Give an address that starts with http:// or https://."
        raise UserError(f'--mirror is "{mirror}".', remedy)
    wanted = dict.fromkeys(one for name in names for one in (PAPER if name == "paper" else [name]))
    known, paths = catalogue(), []
    for name in (name for name in wanted if name != "flickr30k"):
        for file, remote in known[name].items():
            source = _served_at(f"{mirror.rstrip('/')}/{file}", remote) if mirror else remote
            note(f"{'Checking' if (folder / file).exists() else 'Downloading'} {file}")
            fetch(source, folder / file)
            paths.append(folder / file)
        if name == "wordnet" and not (folder / "wordnet").exists():
            _unpack_wordnet(paths[-1], folder / "wordnet")
    if "flickr30k" in wanted and not has_pictures(folder):
        cause = "Flickr30K is not here, and cannot be downloaded for you."
        raise UserError(cause, _FLICKR30K, folder)
    return paths
