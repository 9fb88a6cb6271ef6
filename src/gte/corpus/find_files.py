"""Finding the files of a dataset's folder, by their names and where those fail by their content."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from gte.core.errors import UserError, examples
from gte.core.schema import SPLIT_NAMES
from gte.corpus.dataset_yaml import NAME, inside, read_dataset_yaml
from gte.corpus.recognise import holds_regions, may_hold_pairs, starts_with_vector
from gte.io.archives import archive_of, is_clutter, member_paths

_DEPTH = 3
_PACKED = re.compile(r"\.(gz|zip)$", re.IGNORECASE)
_KINDS = re.compile(
    r"\.(jsonl?|ndjson|csv|tsv|tab|txt|parquet|vec|emb|bin)(\.\d+)?$", re.IGNORECASE
)
_OFFICIAL = re.compile(r"snli_1\.0_(train|dev|test|test_hard)\.(jsonl|txt)", re.IGNORECASE)
_SHARD = re.compile(r"(^|-)\d+(-of-\d+(-[0-9a-f]+)?)?$")
_NOT_PAIRS = re.compile(
    r"tags|preds?|predictions?|results?|submission|log|readme|licen[cs]e|notice|infos?"
)
_VECTOR_NAME = re.compile(r"glove|vectors|word2vec|w2v|fasttext|embeddings|\.vec$", re.IGNORECASE)


def _in_zip(archive: Path) -> list[Path]:
    try:
        paths = member_paths(archive)
    except UserError:  # It may be no part of the dataset. If it is, reading it says what is wrong.
        return [archive]
    inner = [path for path in paths if _KINDS.search(_unpacked(path))]
    # A zip of one table goes by its own name.
    return [archive] if len(inner) == len(paths) == 1 else inner


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_clutter(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry), depth - 1) if depth else ()
        elif entry.name.lower().endswith(".zip"):
            yield from _in_zip(Path(entry))
        elif _KINDS.search(_PACKED.sub("", entry.name)):
            yield Path(entry)


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        cause = "this is a file, not a folder." if folder.is_file() else "no such folder."
        raise UserError(cause, "Give the folder that holds the dataset.", folder)
    return list(_walk(folder, _DEPTH))


def _unpacked(path: Path) -> str:
    return _PACKED.sub("", path.name)


def _stem(path: Path) -> str:
    return _KINDS.sub("", _unpacked(path)).lower()


def _nearest(paths: list[Path]) -> list[Path]:
    """Those that lie least deep, and of a file and its packed copy the former."""
    depths = {path: (archive_of(path) is not None, len(path.parts)) for path in paths}
    shallowest = min(depths.values(), default=None)
    least = [path for path in paths if depths[path] == shallowest]
    loose = {
        name for p in least if not _PACKED.search(p.name) for name in (p.name.lower(), _stem(p))
    }
    return [p for p in least if not (_PACKED.search(p.name) and _unpacked(p).lower() in loose)]


def _holds_vectors(path: Path) -> bool:
    name = _unpacked(path)
    if re.search(r"\.(jsonl?|csv|parquet)$", name, re.IGNORECASE):
        return False
    named = _VECTOR_NAME.search(name) and not name.lower().endswith(".tsv")
    return bool(named) or starts_with_vector(path, 8)


def tables(folder: Path) -> list[Path]:
    """The files that may hold pairs: those that look so, or if none does, all that could."""
    found = [
        path
        for path in _files(folder)
        if not any(map(_NOT_PAIRS.fullmatch, re.split(r"[\W_]+", _stem(path))))
        and not _unpacked(path).lower().endswith(".bin")
        and not _holds_vectors(path)
        and not holds_regions(path)
    ]
    own = read_dataset_yaml(folder).columns.get("hypothesis")
    likely = [path for path in found if may_hold_pairs(path, [own] if own else [])]
    # A file that is plainly named as a split is never passed over, however faulty it is.
    plain = [
        path
        for path in found
        if _OFFICIAL.fullmatch(_unpacked(path))
        or (_stem(path) in SPLIT_NAMES and path.parent == folder)
    ]
    return [path for path in found if path in likely + plain] if likely else found


def _split_of(path: Path, folder: Path) -> str | None:
    for name in (_stem(path), path.relative_to(folder).parent.name.lower()):
        named = {SPLIT_NAMES[word] for word in re.split(r"[\W_\d]+", name) if word in SPLIT_NAMES}
        if "hard" in named or len(named) == 1:
            return "hard" if "hard" in named else named.pop()
    return None


def _one_table(paths: list[Path], split: str, folder: Path) -> list[Path]:
    """One file, or all the shards of one."""
    if len(paths) < 2:
        shards = paths
    elif len({_SHARD.sub("#", _stem(path)) for path in paths}) == 1 and _SHARD.search(
        _stem(paths[0])
    ):
        shards = paths if len(set(map(_stem, paths))) == len(paths) else []
    else:
        shards = []
    if paths and not shards:
        raise UserError(
            f"several files could hold the {'' if split == 'all' else split + ' '}pairs: "
            f"{examples(path.name for path in paths)}.",
            f"Keep one, or name it in a {NAME} there, as in files: {{{split}: {paths[0].name}}}.",
            folder,
        )
    if (
        shards
        and (count := re.search(r"-of-(\d+)", shards[0].name))
        and int(count[1]) != len(shards)
    ):
        cause = f"only {len(shards)} of this table's {int(count[1])} parts are here."
        raise UserError(cause, "Download the rest.", shards[0])
    return shards


def find_pairs(folder: Path, split: str) -> list[Path]:
    """The parts of a split's table. Split `all` is the one table of a folder that names none."""
    given = {
        str(k): inside(folder, name, "the pairs")
        for k, name in read_dataset_yaml(folder).files.items()
    }
    if split in given or ("all" in given and split != "hard"):
        return [given[split]] if split in given else []
    found = [path for path in tables(folder) if path not in given.values()]
    if split == "all":
        if given.keys() - {"hard"} or any(
            _split_of(p, folder) in ("train", "dev", "test") for p in found
        ):
            return []
        rest = [path for path in found if not _split_of(path, folder)]
        rest = [path for path in rest if path.suffix != ".txt"] or rest
        return _one_table(_nearest(rest), split, folder)
    named = [path for path in found if _split_of(path, folder) == split]
    if official := _nearest([path for path in named if _OFFICIAL.fullmatch(_unpacked(path))]):
        return sorted(official)[:1]  # The release has each as .jsonl and as .txt.
    named = _nearest(named)
    exact = [path for path in named if _SHARD.sub("", _stem(path)) in SPLIT_NAMES]
    return _one_table(exact or named, split, folder)


def unread_tables(folder: Path, read: Collection[Path]) -> list[str]:
    """The tables of pairs that no split took, copies of those that one did aside."""
    stems = set(map(_stem, read))
    rest = (p for p in tables(folder) if _stem(p) not in stems and may_hold_pairs(p, []))
    return [path.relative_to(folder).as_posix() for path in rest]


def find_split(folder: Path, split: str) -> Path | None:
    return next(iter(find_pairs(folder, split)), None)


def no_file(folder: Path, split: str) -> UserError:
    if workbook := next(iter(sorted([*folder.glob("*.xls*"), *folder.glob("*.ods")])), None):
        return UserError(
            f"no file for the {split} split; workbooks are not read.",
            "Save the sheet as CSV.",
            workbook,
        )
    return UserError(
        f"no file for the {split} split.",
        f"Put one there with {split} in its name, such as {split}.csv, or name it under files in a "
        f"{NAME} there. `gte download` fetches SNLI's.",
        folder,
    )


def split_file(folder: Path, split: str) -> Path:
    if (path := find_split(folder, split)) is None:
        raise no_file(folder, split)
    return path


def find_vectors(folder: Path, name: str | None) -> Path | None:
    if (name := name or read_dataset_yaml(folder).vectors) is not None:
        return inside(folder, name, "the word vectors")
    found = _nearest([path for path in _files(folder) if _holds_vectors(path)])
    found = [path for path in found if not _unpacked(path).endswith(".bin")] or found
    found = [path for path in found if not _unpacked(path).endswith(".tsv")] or found
    if len(found) > 1:
        names = [path.relative_to(folder).as_posix() for path in found]
        raise UserError(
            f"several files of word vectors: {examples(names)}.",
            f"Keep one, or name it in a {NAME} there, as in vectors: {names[0]}.",
            folder,
        )
    return found[0] if found else None


def vector_file(folder: Path, name: str | None) -> Path:
    if (path := find_vectors(folder, name)) is None:
        raise UserError("no file of word vectors.", "`gte download glove` fetches one.", folder)
    return path


def find_regions(folder: Path) -> list[Path]:
    """Files of bottom-up features."""
    return [path for path in _files(folder) if holds_regions(path)]


def find_tags(folder: Path, kind: str) -> Path | None:
    """The file of `auto`, `manual` or `hurt` tags, named like VSNLI_1.0_auto_tags.tsv."""
    found = _nearest([p for p in _files(folder) if re.fullmatch(rf"(.*_)?{kind}_tags", _stem(p))])
    if len(found) > 1:
        names = examples(path.name for path in found)
        raise UserError(f"several files of {kind} tags: {names}.", "Keep one.", folder)
    return found[0] if found else None
