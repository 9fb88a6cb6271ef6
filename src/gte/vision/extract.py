"""Running a network over a dataset's pictures: batched, decoded ahead, and resumable."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from gte.console import note, progress
from gte.data.pictures import Picture, open_picture
from gte.files import resumable
from gte.vision.store import StoreWriter


class Extractor(nn.Module):
    """Maps a batch of equally sized pictures, uint8 [batch, height, width, 3], to features."""

    source: dict[str, Any]  # names the network, its weights and its settings
    batch_size: int

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        raise NotImplementedError

    def forward(self, pixels: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def pixels(self, image: Image.Image) -> Tensor:
        resized = image.resize(self.size_for(*image.size), Image.Resampling.BILINEAR)
        return torch.from_numpy(np.array(resized))


def _batches(extractor: Extractor, pictures: list[Picture]) -> list[list[Picture]]:
    """Batches of one size each: with no padding, batch mates cannot change a picture's features."""

    def size(picture: Picture) -> tuple[int, int]:
        return extractor.size_for(picture.width, picture.height)

    step = extractor.batch_size
    groups = (list(group) for _, group in groupby(sorted(pictures, key=size), key=size))
    return [group[start : start + step] for group in groups for start in range(0, len(group), step)]


def _decoded(extractor: Extractor, root: Path, batches: list[list[Picture]]) -> Iterator[Tensor]:
    def decode(picture: Picture) -> Tensor:
        return extractor.pixels(open_picture(root / picture.path))

    with ThreadPoolExecutor() as pool:
        ahead = None
        for batch in batches:
            current, ahead = ahead, pool.map(decode, batch)
            if current is not None:
                yield torch.stack(list(current))
        if ahead is not None:
            yield torch.stack(list(ahead))


@torch.inference_mode()
def extract(
    extractor: Extractor,
    root: Path,
    pictures: list[Picture],
    stores: Mapping[str, Path],
    scratch: Path,
    device: torch.device,
) -> None:
    """Write each kind of feature in `stores` to its folder, from one pass over `pictures`."""
    extractor.to(device).eval()
    batches = _batches(extractor, pictures)
    ids = [picture.image_id for batch in batches for picture in batch]
    blank = extractor(extractor.pixels(Image.new("RGB", (64, 64)))[None].to(device))
    with resumable(scratch, extractor.source, extractor.batch_size, pictures) as folder:
        writers = {kind: StoreWriter(folder / kind, ids, blank[kind].shape[1:]) for kind in stores}
        # Resume at a batch's edge, so that every batch is the one an unbroken run would make.
        edges = np.cumsum([0, *map(len, batches)])
        written = min(writer.written for writer in writers.values())
        first = int(np.searchsorted(edges, written, side="right")) - 1
        done = int(edges[first])
        for writer in writers.values():
            writer.truncate(done)
        if done:
            note(f"Resuming after {done:,} of {len(ids):,} images.")
        with progress(None, " and ".join(stores), "image", total=len(ids), initial=done) as bar:
            for pixels in _decoded(extractor, root, batches[first:]):
                features = extractor(pixels.to(device))
                for kind, writer in writers.items():
                    writer.append(features[kind].cpu().numpy())
                bar.update(len(pixels))
        for kind, writer in writers.items():
            writer.finish(stores[kind], extractor.source)
    note(f"Encoded {len(ids):,} images with {extractor.source['network']}.")
