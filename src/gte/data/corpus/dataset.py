"""A dataset's splits and labels: read from its files, or made where it has none."""

import hashlib
import os
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from gte.core.errors import Faults, UserError, examples
from gte.core.schema import LABELS, SPLITS
from gte.data.corpus.dataset_yaml import NAME, read_dataset_yaml, yaml_line
from gte.data.corpus.find_files import find_pairs, find_tables, no_file, split_of
from gte.data.corpus.find_images import first_copies, picture_checksums
from gte.data.corpus.labels import NONE, in_order, spelling
from gte.data.corpus.pair_file import PairFile, content_ids, image_names, numbered, read_pair_file

_CONTENT = ["premise", "hypothesis", "image_id"]


def _places(sizes: "pd.Series[int]", splits: list[str], share: float, seed: int) -> dict[str, str]:
    """Whole images go to `splits` in a seeded order, until each has its share of the pairs."""
    order = sorted(sizes.index, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
    place_of, waiting = {}, iter(order[:-1])  # Training keeps at least one.
    for split in splits:
        taken = 0
        while taken < share * sizes.sum() and (image := next(waiting, None)) is not None:
            place_of[image], taken = split, taken + sizes[image]
    return place_of


class Dataset:
    """Reads a file only when a split needs it, so that scoring never waits for the training set."""

    def __init__(self, folder: Path) -> None:
        """A file stands for its folder, with that file as the one table of pairs."""
        self.folder = folder.parent if folder.is_file() else folder
        self.layout = read_dataset_yaml(self.folder)
        if folder.is_file():
            self.layout = self.layout.model_copy(update={"files": {"all": folder.name}})
        self.notes: dict[str, str] = {}  # for each split that was made here, how
        self.held_out: list[str] = []
        self.read: list[Path] = []
        self._files: dict[str, PairFile | UserError | None] = {}

    @property
    def notice(self) -> str | None:
        path = self.folder / "NOTICE.txt"
        return path.read_text("utf-8", "replace").strip() if path.is_file() else None

    def _beside_its_images(self, file: PairFile) -> PairFile:
        """In train/pairs.csv, 1.jpg means train/1.jpg if that is there."""
        place = file.path.parent
        if place == self.folder or file.is_snli or "caption_id" not in file.columns:
            return file
        rows, prefix = file.rows, place.relative_to(self.folder).as_posix() + "/"
        ids, names = rows["image_id"], rows["caption_id"]
        beside = [n for n in names.unique() if os.path.isfile(place / n) and not os.path.isabs(n)]
        return file.holding(rows.assign(image_id=ids.mask(names.isin(beside), prefix + ids)))

    @cached_property
    def _tables(self) -> list[Path]:
        return find_tables(self.folder, self.layout)

    def paths(self, split: str) -> list[Path]:
        return find_pairs(self.folder, self.layout, self._tables, split)

    def _load(self, split: str) -> PairFile | None:
        if not (paths := self.paths(split)):
            return None
        layout = self.layout
        parts = [self._beside_its_images(read_pair_file(path, layout, split)) for path in paths]
        self.read += paths
        is_chosen = split == "all" or split in layout.files or "all" in layout.files
        if not is_chosen and not split_of(paths[0], self.folder, layout, rarer=False):
            name = paths[0].relative_to(self.folder)
            parts[0].notes.append(f"{name} is taken for the {split} split.")
        if other := next((part for part in parts if part.columns != parts[0].columns), None):
            cause = f"its columns differ from those of {paths[0].name}."
            raise UserError(cause, "Give all parts the same.", other.path)
        if len(parts) == 1:
            return parts[0]
        rows = pd.concat([part.rows for part in parts], ignore_index=True)
        ids = rows["pair_id"] if "pair_id" in parts[0].columns else content_ids(rows)
        if split not in ("train", "all") and ids.duplicated().any():
            cause = f"its parts repeat pair ids: {examples(ids[ids.duplicated()])}."
            raise UserError(cause, "Give each pair its own id.", paths[0])
        names = [path.relative_to(self.folder).as_posix() for path in paths]
        notes = [note for part in parts for note in part.notes]
        notes.append(f"{len(paths)} files are joined as one table: {examples(names)}.")
        return replace(parts[0], notes=notes).holding(rows.assign(pair_id=ids))

    def _file(self, split: str) -> PairFile | None:
        if split not in self._files:
            try:
                self._files[split] = self._load(split)
            except UserError as error:
                self._files[split] = error
        if isinstance(found := self._files[split], UserError):
            raise found
        return found

    def _given(self, split: str) -> PairFile | None:
        """A competition's test file has no labels, and counts as none."""
        file = self._file(split)
        return file if file and (len(file.labelled) or split != "test") else None

    def _marked(self, pool: PairFile, rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """The rows of each split that the file's own column names."""
        written = rows["split"].str.lower()
        marks = written.map(self.layout.split_names)
        # Beside a test split, "evaluation" may as well mean dev.
        if "evaluation" not in self.layout.own_splits and (written == "test").any():
            marks = marks.mask(written == "evaluation")
        if marks.isna().any():
            name = rows["split"][marks.isna()].iloc[0]
            line = yaml_line("splits", {**self.layout.splits, name: "dev"})
            raise UserError(
                f'split "{name}" is not one of {", ".join(SPLITS)}.',
                f"Say which it is in the folder's {NAME}, as in {line}. Or rename the column to "
                "have the splits made for you.",
                pool.path,
            )
        parts = {str(split): part for split, part in rows.groupby(marks)}
        if "hard" in parts:  # A hard pair may be listed once, or again under test.
            listed = pd.concat([rows[marks == "test"], parts["hard"]])
            again = listed.duplicated(_CONTENT) & (marks[listed.index] == "hard")
            parts["test"] = listed[~again].sort_index()
        return parts

    def _hold_out(
        self, pool: PairFile, rows: pd.DataFrame, splits: list[str]
    ) -> dict[str, pd.DataFrame]:
        """`rows` divided among train and `splits`."""
        groups, seed = rows["image_id"], self.layout.seed
        unit = "premise" if "premise" in pool.columns else "hypothesis"
        if "caption_id" in pool.columns:  # A picture under two names must not be in two splits.
            first = first_copies(picture_checksums(self.folder, image_names(rows)))
            groups, unit = groups.map(lambda image: first.get(image, image)), "image"
        sizes = groups[rows["label"] != NONE].value_counts()
        places = groups.map(_places(sizes, splits, self.layout.held_out, seed)).fillna("train")
        for split in splits:
            if not (count := (places == split).sum()):
                cause = f"too few labelled pairs, or {unit}s, to hold out a {split} split."
                raise UserError(cause, f"Add more, or a {split} file.", pool.path)
            self.held_out.append(split)
            file = self._file(split)
            why = f"{file.path.name} has no labels" if file else f"The data has no {split} split"
            self.notes[split] = (
                f"{why}, so {count:,} pairs of {pool.path.name} were held out as {split}, "
                f"by {unit}, with seed {seed}."
            )
        return {split: rows[places == split] for split in ("train", *splits)}

    @property
    def _pool(self) -> PairFile | None:
        return self._file("train") or self._file("all")

    @cached_property
    def _from_pool(self) -> dict[str, PairFile]:
        """Training, and the splits that must come out of the same file."""
        if (pool := self._pool) is None:
            return {}
        lacking = [split for split in ("test", "dev") if not self._given(split)]
        if not lacking and "split" not in pool.columns:
            return {"train": pool}
        rows = pool.rows
        parts = self._marked(pool, rows) if "split" in rows else {"train": rows}
        if twice := [split for split in ("dev", "test") if split in parts and split not in lacking]:
            cause = f"it marks rows as {twice[0]}, and that split has a file of its own."
            raise UserError(cause, "Keep one of the two.", pool.path)
        lacking = [split for split in lacking if split not in parts]
        if lacking and "train" in parts:
            parts |= self._hold_out(pool, parts["train"], lacking)
        return {split: self._scored(pool, split, part) for split, part in parts.items()}

    def _scored(self, pool: PairFile, split: str, rows: pd.DataFrame) -> PairFile:
        rows = rows.drop(columns="split", errors="ignore")
        if split != "train" and (repeats := int(rows["pair_id"].duplicated().sum())):
            said = f"{repeats:,} repeated pair ids of {split} got an ending such as ~2."
            self.notes[split] = f"{self.notes.get(split, '')} {said}".strip()
            rows = rows.assign(pair_id=numbered(rows["pair_id"]))
        return pool.holding(rows)

    def _with_test_ids(self, hard: PairFile) -> PairFile:
        """Hard is a part of test, so without ids of its own it takes test's."""
        test = self.find("test")
        if test is None or hard.is_snli:
            return hard
        rows, tested = hard.rows, test.rows
        id_of = dict(zip(content_ids(tested), tested["pair_id"], strict=True))
        ids = content_ids(rows)
        if "pair_id" not in hard.columns or ids.isin(list(id_of)).all():
            return hard.holding(rows.assign(pair_id=ids.map(id_of).fillna(ids)))
        known = rows["pair_id"].map(dict(zip(tested["pair_id"], tested["hypothesis"], strict=True)))
        if (other := known.notna() & (known != rows["hypothesis"])).any():
            taken = examples(rows["pair_id"][other])
            cause = f"these ids belong to other pairs in {test.path.name}: {taken}."
            raise UserError(cause, "Use the test split's ids, or none.", hard.path)
        return hard

    def find(self, split: str) -> PairFile | None:
        file = None if split == "train" else self._given(split)
        # Only a file that holds every split can hold a hard one.
        if file is None and (split != "hard" or not self._given("test")):
            file = self._from_pool.get(split)
        return self._with_test_ids(file) if file and split == "hard" else file

    def split(self, split: str) -> PairFile:
        if file := self.find(split):
            return file
        if split == "test" and (unlabelled := self._file(split)):
            remedy = (
                f"Add a column of labels, or name it in {NAME}, as in columns: {{label: NAME}}."
            )
            raise UserError("no pair has a gold label.", remedy, unlabelled.path)
        raise no_file(self.folder, split)

    def labels(self, *known: PairFile) -> tuple[str, ...]:
        """The label set. Other files are read only if those `known` leave it open."""
        used = {label for file in known for label in file.labels}
        if used == set(LABELS) or (used <= set(LABELS) and any(file.is_snli for file in known)):
            return LABELS
        files = [file for split in SPLITS if (file := self.find(split))]
        used = {label for file in files for label in file.labels}
        if len(used) < 2 and not used <= set(LABELS):
            raise UserError(
                f"every labelled pair has the same label, {examples(used)}.",
                f'If "-1" or "{NONE}" is a class, name it under labels in {NAME}.',
                self.folder,
            )
        if (positive := self.layout.positive) and spelling(positive) not in used:
            cause = f'positive is "{positive}", which is no label.'
            raise UserError(cause, f"Use one of: {examples(sorted(used))}.", self.folder / NAME)
        return in_order(used, positive) if len(used) > 1 else LABELS

    def check_agreement(self, files: dict[str, PairFile]) -> None:
        """The files must have the same kinds of column, and training every label."""
        faults = Faults()
        for column, name in (("premise", "premises"), ("caption_id", "images")):
            has = next((file for file in files.values() if column in file.columns), None)
            for file in files.values():
                if has and column not in file.columns and getattr(self.layout, name) is not False:
                    cause = f"no column of {name}, though {has.path.name} has one."
                    remedy = f"Add it, or set {name}: false in {NAME}."
                    faults.add(UserError(cause, remedy, file.path))
        taught = sorted(files["train"].labels) if "train" in files else []
        for file in files.values():
            for label in file.labels:
                if taught and label not in taught and not {label, *taught} <= set(LABELS):
                    cause = f'label "{label}" is not one of training\'s: {examples(taught)}.'
                    line = yaml_line("labels", {**self.layout.labels, label: "LABEL"})
                    remedy = f"Correct it, or say what it means in {NAME}, as in {line}."
                    faults.add(UserError(cause, remedy, file.path, file.lines.get(label)))
        for name in self.layout.keep:
            if not any(name in file.filtered for file in files.values()):
                first = next(iter(files.values()))
                columns = examples([*first.columns.values(), *first.unread], 20)
                cause = f'keep names the column "{name}", which no file has.'
                faults.add(UserError(cause, f"Use one of: {columns}.", self.folder / NAME))
        faults.stop()

    def beside(self, split: str) -> pd.DataFrame | None:
        """Every row of the table that `split` was taken from, if that holds other splits too."""
        has_own_file = split != "train" and self._given("test" if split == "hard" else split)
        pool = None if has_own_file else self._pool
        return pool.rows if pool else None
