"""Running a network over a dataset's pictures: batched, decoded ahead, and resumable."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from gte.console import note, progress
from gte.data.pictures import Picture, open_picture
from gte.distributed import World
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


def _ids(batches: list[list[Picture]]) -> list[str]:
    return [picture.image_id for batch in batches for picture in batch]


def _fill(
    writers: Mapping[str, StoreWriter],
    extractor: Extractor,
    root: Path,
    batches: list[list[Picture]],
    world: World,
) -> None:
    # Resume at a batch's edge, so that every batch is the one an unbroken run would make.
    edges = np.cumsum([0, *map(len, batches)])
    written = min(writer.written for writer in writers.values())
    first = int(np.searchsorted(edges, written, side="right")) - 1
    done, total = int(edges[first]), int(edges[-1])
    for writer in writers.values():
        writer.truncate(done)
    if done:
        note(f"Resuming after {done:,} of {total:,} images.")
    label = " and ".join(writers)
    with progress(None, label, "image", total=total, initial=done, disable=not world.leads) as bar:
        for pixels in _decoded(extractor, root, batches[first:]):
            features = extractor(pixels.to(world.device))
            for kind, writer in writers.items():
                writer.append(features[kind].cpu().numpy())
            bar.update(len(pixels))


@torch.inference_mode()
def extract(
    extractor: Extractor,
    root: Path,
    pictures: list[Picture],
    stores: Mapping[str, Path],
    scratch: Path,
    world: World,
) -> None:
    """Write each kind of feature in `stores` to its folder, from one pass over `pictures`.

    Each process takes a run of the batches, so the stores are the same however many there are.
    """
    extractor.to(world.device).eval()
    batches = _batches(extractor, pictures)
    cuts = [len(batches) * rank // world.size for rank in range(world.size + 1)]
    shards = [batches[start:end] for start, end in pairwise(cuts)]
    blank = extractor(extractor.pixels(Image.new("RGB", (64, 64)))[None].to(world.device))
    inputs = extractor.source, extractor.batch_size, pictures
    with world.scratch(scratch, inputs) as folder:

        def writers(rank: int) -> dict[str, StoreWriter]:
            # The first shard's files become the stores, and the others are appended to them.
            ids = _ids(shards[rank] if rank else batches)
            shapes = {kind: blank[kind].shape[1:] for kind in stores}
            return {k: StoreWriter(folder / f"{k}-{rank}", ids, shapes[k]) for k in stores}

        own = writers(world.rank)
        _fill(own, extractor, root, shards[world.rank], world)
        world.wait()
        if world.leads:
            for rank in range(1, world.size):
                for kind, shard in writers(rank).items():
                    own[kind].absorb(shard)
            for kind, writer in own.items():
                writer.finish(stores[kind], extractor.source)
            note(f"Encoded {len(pictures):,} images with {extractor.source['network']}.")
