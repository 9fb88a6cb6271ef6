"""Turning a dataset's files of bottom-up features into the stores that a detector would fill."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gte.core.errors import UserError
from gte.core.files import fingerprint, resumable, source_checksum
from gte.core.stored.features import StoreWriter
from gte.data.corpus.region_files import RegionList, numbered_lines, parse_row

NETWORK = "bottom-up files"


def import_regions(
    root: Path, listed: RegionList, stores: Mapping[str, Path], scratch: Path
) -> None:
    """An image with fewer boxes than the most gets rows of zeros, which attention leaves out."""
    ids = sorted(listed.rows, key=lambda image: listed.rows[image])  # as the rows will be read
    widths = {"regions": listed.width, "boxes": 4}
    with resumable(scratch, source_checksum("data/corpus"), listed.files, ids) as folder:
        writers = {k: StoreWriter(folder / k, ids, (listed.most_boxes, widths[k])) for k in stores}
        done = min(writer.written for writer in writers.values())
        for writer in writers.values():
            writer.truncate(done)
        waiting = {tuple(listed.rows[image]) for image in ids[done:]}
        for name in dict.fromkeys(listed.rows[image][0] for image in ids[done:]):
            for line, text in numbered_lines(root / name):
                if (name, line) in waiting and (row := parse_row(text)):
                    padding = (0, listed.most_boxes - len(row.boxes)), (0, 0)
                    writers["regions"].append(np.pad(row.features, padding)[None])
                    writers["boxes"].append(np.pad(row.boxes, padding)[None])
        if writers["boxes"].written != len(ids):
            raise UserError("its region files have changed.", "Run `dvc repro`.", root)
        source = {"network": NETWORK, "files": fingerprint(sorted(listed.files.values()))}
        for kind, writer in writers.items():
            writer.finish(stores[kind], source)
