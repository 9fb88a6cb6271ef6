"""The names that every part of the project shares."""

from enum import StrEnum

LABELS = ("entailment", "contradiction", "neutral")  # in the order of the paper's tables
SPLITS = ("train", "dev", "test", "hard")
SCORED_SPLITS = ("dev", "test", "hard")
SPLIT_NAMES = {  # as files and columns spell them
    **{split: split for split in SPLITS},
    **dict.fromkeys(("val", "valid", "validation", "development"), "dev"),
    **{"training": "train", "testing": "test", "test_hard": "hard"},
    **{f"{split}set": split for split in SPLITS},
}
# SemEval's and HANS's. They are ordinary words too, so any of the names above comes first.
RARER_SPLIT_NAMES = {"trial": "dev", "evaluation": "test"}
FOILED_SPLITS = {"test_foil": "test", "hard_foil": "hard"}  # the same pairs, with foil images


class Grounding(StrEnum):
    """What a model reads, and which sentences meet the image."""

    H = "h"  # blind, and without the premise
    NONE = "none"  # blind
    HYPOTHESIS = "hypothesis"
    BOTH = "both"
    HI = "hi"  # hypothesis and image, without the premise

    @property
    def reads_premise(self) -> bool:
        return self not in (Grounding.H, Grounding.HI)

    @property
    def reads_image(self) -> bool:
        return self not in (Grounding.H, Grounding.NONE)
