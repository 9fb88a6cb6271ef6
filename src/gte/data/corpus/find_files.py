"""Finding the files of a dataset's folder, by their names and where those fail by their content."""

import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from gte.core.archives import archive_of, is_archive, is_clutter, member_paths
from gte.core.errors import UserError, examples
from gte.core.schema import RARER_SPLIT_NAMES, SPLIT_NAMES
from gte.data.corpus.dataset_yaml import NAME, DatasetYaml, inside, read_dataset_yaml, yaml_line
from gte.data.corpus.known_names import PREFERRED_FILES, ROUND, SPLIT_FILES
from gte.data.corpus.pair_table import may_hold_pairs
from gte.data.tables import workbook
from gte.data.tables.text import first_text

_DEPTH = 3
_KEEP_ONE = f"Keep one, or name it in a {NAME} there, as in {{}}."
_PACKED = re.compile(r"\.(gz|zip)$", re.IGNORECASE)
_KINDS = re.compile(
    r"\.(jsonl?|ndjson|csv|tsv|tab|txt|parquet|xls[xmb]?|ods|vec|emb|bin)(\.\d+)?$", re.IGNORECASE
)
_OTHER_DATA = re.compile(
    r"\.(arrow|feather|pkl|pickle|xml|h5|hdf5|sqlite|db|dta|sav|rds|numbers|tfrecord|7z|rar"
    r"|(jsonl?|csv|tsv|txt)\.(bz2|xz|zst))$",
    re.IGNORECASE,
)
_OFFICIAL = re.compile(r"snli_1\.0_(train|dev|test|test_hard)\.(jsonl|txt)", re.IGNORECASE)
_SHARD = re.compile(r"(^|-)\d+(-of-\d+(-[0-9a-f]+)?)?$")
_NOT_PAIRS = re.compile(
    r"tags|preds?|predictions?|results?|submission|log|readme|licen[cs]e|notice|infos?"
)
_VECTOR_NAME = re.compile(r"glove|vectors|word2vec|w2v|fasttext|embeddings|\.vec$", re.IGNORECASE)
_VECTOR_ROW = re.compile(  # perhaps after a count header
    r"\s*(\d+ \d+\s+)?\S+([ \t]+[-+]?\d*[.,]?\d+(e[-+]?\d+)?){8}(\s|$)", re.IGNORECASE
)
_REGION_ROW = re.compile(r"^[^\t\n]+(\t\d+){3}\t(b')?[\w+/]{16}", re.MULTILINE)


def _is_data(name: str) -> bool:
    name = _PACKED.sub("", name)
    is_lock_file = name.startswith("~$")  # Excel keeps one beside an open workbook.
    return bool(_KINDS.search(name) or _OTHER_DATA.search(name)) and not is_lock_file


def _in_zip(archive: Path) -> list[Path]:
    try:
        paths = list(member_paths(archive))
    except UserError:  # It may be no part of the dataset. If it is, reading it says what is wrong.
        return [archive]
    inner = [path for path in paths if _is_data(path.name)]
    # A zip of one table goes by its own name.
    if len(inner) == len(paths) == 1 and inner[0].suffix.lower() not in workbook.ENDINGS:
        return [archive]
    return inner


def _walk(folder: Path, depth: int) -> Iterator[Path]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        if is_clutter(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(Path(entry), depth - 1) if depth else ()
        elif entry.name.lower().endswith(".zip"):
            yield from _in_zip(Path(entry))
        elif _is_data(entry.name) or is_archive(entry.name):
            yield Path(entry)


def _is_readable(path: Path) -> bool:
    return bool(_KINDS.search(_unpacked(path))) or path.suffix.lower() == ".zip"


def _files(folder: Path) -> list[Path]:
    if not folder.is_dir():
        cause = "this is a file, not a folder." if folder.is_file() else "no such folder."
        raise UserError(cause, "Give the folder that holds the dataset.", folder)
    return list(filter(_is_readable, _walk(folder, _DEPTH)))


def _relative(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _unpacked(path: Path) -> str:
    return _PACKED.sub("", path.name)


def _stem(path: Path) -> str:
    return _KINDS.sub("", _unpacked(path)).lower()


def _nearest(paths: list[Path]) -> list[Path]:
    """Those that lie least deep, and of a file and its packed copy the former."""
    depths = {path: (archive_of(path) is not None, len(path.parts)) for path in paths}
    shallowest = min(depths.values(), default=None)
    least = [path for path in paths if depths[path] == shallowest]
    loose = [path for path in least if not _PACKED.search(path.name)]
    names = {name for path in loose for name in (path.name.lower(), _stem(path))}
    return [path for path in least if path in loose or _unpacked(path).lower() not in names]


def _holds_vectors(path: Path) -> bool:
    name = _unpacked(path)
    if re.search(r"\.(jsonl?|csv|parquet|xls[xmb]?|ods)$", name, re.IGNORECASE):
        return False
    named = _VECTOR_NAME.search(name) and not name.lower().endswith(".tsv")
    return bool(named or _VECTOR_ROW.match(first_text(path)))


def _is_official(path: Path) -> bool:
    return bool(_OFFICIAL.fullmatch(_unpacked(path)))


def _is_named_otherwise(path: Path) -> bool:
    return any(map(_NOT_PAIRS.fullmatch, re.split(r"[\W_]+", _stem(path))))


def _holds_numbers(path: Path) -> bool:
    is_binary = _unpacked(path).lower().endswith(".bin")
    return is_binary or _holds_vectors(path) or bool(_REGION_ROW.search(first_text(path)))


def find_tables(folder: Path, layout: DatasetYaml) -> list[Path]:
    """The files that may hold pairs: those that look so, or if none does, all that could."""
    found = [p for p in _files(folder) if not _is_named_otherwise(p) and not _holds_numbers(p)]
    likely = [path for path in found if may_hold_pairs(path, layout)]
    # A file that is plainly named as a split is never passed over, however faulty it is.
    names = SPLIT_NAMES | layout.own_splits
    plain = [p for p in found if _is_official(p) or (_stem(p) in names and p.parent == folder)]
    return [path for path in found if path in likely + plain] if likely else found


def split_of(path: Path, folder: Path, layout: DatasetYaml, rarer: bool = True) -> str | None:
    """The split that a file's name gives, or else its folder's."""
    for spellings in (layout.own_splits, SPLIT_NAMES, RARER_SPLIT_NAMES if rarer else {}):
        for name in (_stem(path), path.relative_to(folder).parent.name.lower()):
            named = {
                split
                for spelling, split in spellings.items()
                if re.search(rf"(?<![^\W_\d]){re.escape(spelling)}(?![^\W_\d])", name)
            }
            if "hard" in named:
                return "hard"
            if len(named) == 1:
                return named.pop()
    return None


def _splits(paths: list[Path], folder: Path, layout: DatasetYaml) -> dict[Path, str | None]:
    """A rarer name only fills a gap among the usual ones: clinical_trial.csv alone is no split."""
    splits = {path: split_of(path, folder, layout, rarer=False) for path in paths}
    taken = {*splits.values(), *layout.files} & {"train", "dev", "test"}
    for path in paths:
        if splits[path] is None and (taken or _stem(path) in SPLIT_FILES):
            split = split_of(path, folder, layout)
            splits[path] = None if split in taken else split
    return splits


def _are_parts(paths: list[Path]) -> bool:
    """Whether these are the shards of one table, or its rounds."""
    stems = [_stem(path) for path in paths]
    if len(set(stems)) == len(stems) and len({_SHARD.sub("#", stem) for stem in stems}) == 1:
        return True
    return len({re.sub(ROUND, "#", path.absolute().as_posix()) for path in paths}) == 1


def _preferred(paths: list[Path]) -> list[Path]:
    for pattern in PREFERRED_FILES:
        if chosen := [p for p in paths if re.search(rf"{pattern}$", p.absolute().as_posix())]:
            return chosen
    # A workbook beside a table is most often what that was exported from.
    return [path for path in paths if path.suffix.lower() not in workbook.ENDINGS] or paths


def _one_table(paths: list[Path], split: str, folder: Path) -> list[Path]:
    """One file, or all the parts of one."""
    if not (paths := _preferred(paths)):
        return []
    if not _are_parts(paths):
        names = [_relative(path, folder) for path in paths]
        pairs = "pairs" if split == "all" else f"{split} pairs"
        cause = f"several files could hold the {pairs}: {examples(names)}."
        line = yaml_line("files", {split: names[0]})
        raise UserError(cause, _KEEP_ONE.format(line), folder)
    if (count := re.search(r"-of-(\d+)", paths[0].name)) and len(paths) < int(count[1]):
        cause = f"only {len(paths)} of this table's {int(count[1])} parts are here."
        raise UserError(cause, "Download the rest.", paths[0])
    return paths


def find_pairs(folder: Path, layout: DatasetYaml, tables: list[Path], split: str) -> list[Path]:
    """The parts of a split's table. Split `all` is the one table of a folder that names none."""
    given = {str(key): inside(folder, name, "the pairs") for key, name in layout.files.items()}
    if split in given or ("all" in given and split != "hard"):
        return [given[split]] if split in given else []
    found = [path for path in tables if path not in given.values()]
    splits = _splits(found, folder, layout)
    if split == "all":
        if given.keys() - {"hard"} or {"train", "dev", "test"} & set(splits.values()):
            return []
        rest = [path for path in found if not splits[path]]
        rest = [path for path in rest if path.suffix != ".txt"] or rest
        return _one_table(_nearest(rest), split, folder)
    named = [path for path in found if splits[path] == split]
    if official := _nearest([path for path in named if _is_official(path)]):
        return sorted(official)[:1]  # The release has each as .jsonl and as .txt.
    named = _nearest(named)
    own = [path for path in named if _stem(path) in layout.own_splits]
    exact = [path for path in named if _SHARD.sub("", _stem(path)) in SPLIT_NAMES]
    return _one_table(own or exact or named, split, folder)


def unread_tables(folder: Path, layout: DatasetYaml, read: Collection[Path]) -> list[Path]:
    """The files that look like data and that no split took. Those that look like pairs lead."""
    likely, others = [], []
    for path in _walk(folder, _DEPTH + 3):
        # A file's packed form is a copy of it, and so is SNLI's release in its other format.
        is_copy = _is_official(path) and _stem(path) in map(_stem, read)
        is_read = path in read or path.with_name(_unpacked(path)) in read or is_copy
        if is_read or (_is_readable(path) and _holds_numbers(path)):
            continue
        # Most archives and texts are pictures and notes, unless their own name gives a split.
        is_vague = is_archive(path.name) or path.suffix.lower() == ".txt"
        if _is_readable(path) and may_hold_pairs(path, layout):
            likely.append(path)
        elif not _is_named_otherwise(path) and (
            not is_vague or split_of(path, path.parent, layout)
        ):
            others.append(path)
    return likely + others


def no_file(folder: Path, split: str) -> UserError:
    found = [_relative(p, folder) for p in _walk(folder, _DEPTH) if _OTHER_DATA.search(p.name)]
    unread = f" These are of a kind that is not read: {examples(found)}." if found else ""
    return UserError(
        f"no file for the {split} split.{unread}",
        f"Put one there with {split} in its name, such as {split}.csv, or name it in a {NAME} "
        f"there, as in files: {{{split}: FILE}}. `gte download` fetches SNLI's.",
        folder,
    )


def find_vectors(folder: Path, name: str | None) -> Path | None:
    if (name := name or read_dataset_yaml(folder).vectors) is not None:
        return inside(folder, name, "the word vectors")
    found = _nearest([path for path in _files(folder) if _holds_vectors(path)])
    found = [path for path in found if not _unpacked(path).endswith(".bin")] or found
    found = [path for path in found if not _unpacked(path).endswith(".tsv")] or found
    if len(found) > 1:
        names = [_relative(path, folder) for path in found]
        cause = f"several files of word vectors: {examples(names)}."
        raise UserError(cause, _KEEP_ONE.format(f"vectors: {names[0]}"), folder)
    return found[0] if found else None


def find_regions(folder: Path) -> list[Path]:
    """Files of bottom-up features."""
    return [path for path in _files(folder) if _REGION_ROW.search(first_text(path))]


def find_tags(folder: Path, kind: str) -> Path | None:
    """The file of `auto`, `manual` or `hurt` tags, named like VSNLI_1.0_auto_tags.tsv."""
    found = _nearest([p for p in _files(folder) if re.fullmatch(rf"(.*_)?{kind}_tags", _stem(p))])
    if len(found) > 1:
        names = examples(path.name for path in found)
        raise UserError(f"several files of {kind} tags: {names}.", "Keep one.", folder)
    return found[0] if found else None
