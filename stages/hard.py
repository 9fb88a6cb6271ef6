"""Take the dataset's hard split, or make one from a hypothesis-only model's errors."""

from gte.artifacts.pairs import PAIRS, read_pairs
from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.params import load_run


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    if (pairs := read_pairs(paths.given_hard)).empty:
        # Imported here because PyTorch takes seconds, and a given split does without it.
        from gte.inference.hard_split import hard_pairs
        from gte.runtime.distributed import join_world

        with join_world(params.get("device")) as world:
            pairs = hard_pairs(params, world)
        note(f"The hard split is the {len(pairs):,} test pairs that lstm_h gets wrong.")
    PAIRS.write_parquet(paths.pairs("hard"), pairs)


if __name__ == "__main__":
    main()
