"""A dataset's counts and vector coverage, in words."""

from typing import Any


def describe_split(split: str, counts: dict[str, int]) -> str:
    dropped = ", ".join(
        f"{counts[key]:,} {reason}"
        for key, reason in (
            ("unlabelled", "without a gold label"),
            ("visual_genome", "from Visual Genome"),
            ("missing_image", "whose image is missing"),
            ("unreadable_image", "whose image is unreadable"),
        )
        if counts[key]
    )
    kept = f"{split}: {counts['with_image']:,} of {counts['rows']:,} pairs"
    return f"{kept}, on {counts['images']:,} images; dropped {dropped or 'none'}."


def describe_overlap(shared: dict[str, int]) -> str:
    listed = ", ".join(f"{count:,} in {splits}" for splits, count in shared.items() if count)
    return f"Images shared between splits: {listed or 'none'}. V-SNLI divides captions, not images."


def describe_vectors(vectors: dict[str, Any]) -> str:
    return (
        f"{vectors['file']} has {vectors['width']}-wide vectors for "
        f"{vectors['word_coverage']:.2f}% of the {vectors['words']:,} distinct words and "
        f"{vectors['token_coverage']:.2f}% of the tokens."
    )
