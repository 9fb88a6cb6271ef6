"""A dataset's automatic and manual tags: gathered from its files or computed, and stored."""

from dataclasses import asdict, dataclass, fields
from pathlib import Path

import pandas as pd

from gte.core.stored.formats import Format
from gte.data.corpus.find_files import find_tags
from gte.data.corpus.gold import known_pairs
from gte.scoring.tagging.tagger import tag_pairs
from gte.scoring.tagging.tags import FILE_KINDS, Tags, read_tags
from gte.scoring.tagging.wordnet import WordNet, wordnet_folder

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
            path = find_tags(folder, kind)
            return read_tags(path, FILE_KINDS[kind], known) if path else None

        auto = read("auto")
        if auto is None:
            place = wordnet_folder(wordnet, folder)
            auto = tag_pairs(pairs.drop_duplicates("pair_id"), WordNet(place) if place else None)
        return cls(auto, read("manual"), read("hurt"))

    @classmethod
    def of(cls, source: Path, pairs: pd.DataFrame) -> "TagSets":
        """For pairs from a folder, or from a file, which has no tags or parses beside it."""
        if source.is_dir():
            return cls.gather(source, pairs, None)
        parses = [side + kind for side in ("premise", "hypothesis") for kind in ("_tree", "_parse")]
        return cls(tag_pairs(pairs.assign(**dict.fromkeys(parses, "")), None), None, None)

    def remarks(self) -> list[str]:
        """What someone who wants the tables of tags should know."""
        lines = self.auto.why_not_computed()
        for kind, expected in FILE_KINDS.items():
            tags = getattr(self, kind)
            if tags and (own := sorted(tags.names() - set(expected))):
                lines.append(f"{tags.source} has tags that the paper lacks: {', '.join(own)}.")
        return lines

    def sampled(self) -> dict[str, Tags]:
        """Those whose pairs were not chosen by any model's answers."""
        return {"auto": self.auto, **({"manual": self.manual} if self.manual else {})}

    def write(self, path: Path) -> None:
        FORMAT.write_json(path, asdict(self))

    @classmethod
    def read(cls, path: Path) -> "TagSets":
        stored = FORMAT.read_json(path)
        return cls(*(stored[kind.name] and Tags(**stored[kind.name]) for kind in fields(cls)))
