"""A dataset's automatic and manual tags: gathered from its files or computed, and stored."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import pandas as pd

from gte.artifacts.formats import Format
from gte.core.console import note
from gte.corpus.find_files import find_tags
from gte.corpus.gold import known_pairs
from gte.tagging.tagger import tag_pairs
from gte.tagging.tags import FILE_KINDS, Tags, read_tags
from gte.tagging.wordnet import WordNet, wordnet_folder

FORMAT = Format("tags", 1)


@dataclass(frozen=True)
class TagSets:
    auto: Tags
    manual: Tags | None  # people's tags on a sample of the test split
    hurt: Tags | None  # their tags on pairs that the image hurt: no sample, so for Table 8 alone

    @classmethod
    def gather(cls, folder: Path, pairs: pd.DataFrame, wordnet: object) -> "TagSets":
        """Read the folder's tag files; with no file of automatic tags, tag `pairs`."""
        known = known_pairs(folder)

        def read(kind: str) -> Tags | None:
            path, names = find_tags(folder, kind), FILE_KINDS[kind]
            if path is None:
                return None
            tags = read_tags(path, names, known)
            if own := sorted(tags.names() - set(names)):
                note(f"{path.name} has tags that the paper lacks: {', '.join(own)}.")
            return tags

        auto = read("auto")
        if auto is None:
            place = wordnet_folder(wordnet, folder)
            auto = tag_pairs(pairs.drop_duplicates("pair_id"), WordNet(place) if place else None)
        for tag, reason in auto.not_computed.items():
            note(f"{tag} is not computed: {reason}")
        return cls(auto, read("manual"), read("hurt"))

    def sampled(self) -> dict[str, Tags]:
        """Those whose pairs were not chosen by any model's answers."""
        return {"auto": self.auto, **({"manual": self.manual} if self.manual else {})}

    def write(self, path: Path) -> None:
        FORMAT.write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> "TagSets":
        stored = FORMAT.read_json(path)
        return cls(*(stored[kind.name] and Tags(**stored[kind.name]) for kind in fields(cls)))
