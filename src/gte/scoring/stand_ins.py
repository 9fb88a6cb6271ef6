"""How few pictures stand in for all the rest under a swap."""

from typing import Any

from gte.scoring.outcomes import Outcomes


def concentration(swapped: Outcomes) -> dict[str, Any] | None:
    """None if the predictions do not name the pictures that were shown."""
    if "shown" not in swapped.pairs or swapped.pairs["shown"].equals(swapped.pairs["image_id"]):
        return None
    counts = swapped.pairs["shown"].value_counts()
    return {
        "images": swapped.pairs["image_id"].nunique(),
        "distinct": len(counts),
        "largest_share": round(100 * int(counts.max()) / len(swapped), 4),  # of the pairs
    }


def describe_concentration(found: dict[str, Any], split: str) -> str:
    return (
        f"the {found['images']:,} images of {split} have {found['distinct']:,} stand-ins, and one "
        f"picture covers {found['largest_share']:.1f}% of the pairs"
    )
