"""`gte swaps`."""

import json
from collections.abc import Collection
from functools import partial
from pathlib import Path

from gte.audit.prompts import fill, template_for
from gte.cli.output import Output
from gte.core.errors import UserError
from gte.core.files import replacing, write_text
from gte.data.benchmark.lmms_eval import write_tasks
from gte.data.benchmark.reader import Benchmark
from gte.data.benchmark.writer import write_conditions
from gte.data.conditions import EMAP, ORIGINAL, REORDERED, Conditions, conditions, picture_files
from gte.data.examples import Examples
from gte.data.sources import Source
from gte.data.swaps import BLANK, NO_IMAGE, AuditSettings


def require_empty(folder: Path) -> None:
    if folder.is_file() or (folder.is_dir() and any(folder.iterdir())):
        raise UserError("this is a file, or a folder that is not empty.", "Name another.", folder)


def _write_pairs(
    examples: Examples, planned: Conditions, folder: Path, final: Path
) -> tuple[dict[str, Path], int]:
    """JSON Lines without gold labels, and the number of pairs whose image is no file."""
    files = picture_files(examples, folder / "images", with_blank=BLANK in planned, may_lack=True)
    paths = {
        picture: str(final / file.relative_to(folder) if folder in file.parents else file)
        for picture, file in files.items()
    }
    for name, rows in planned.items():
        inputs = rows[["pair_id", "premise", "hypothesis"]].assign(image_id=rows["shown"])
        images = (paths.get(shown[0]) if shown else None for shown in rows["shown_pictures"])
        pairs = zip(inputs.to_dict("records"), images, strict=True)
        records = (row | {"image": image} for row, image in pairs)
        write_text(folder / f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in records))
    absent = sum(own not in paths for (own,) in planned[ORIGINAL]["pictures"])
    return {name: folder / f"{name}.jsonl" for name in planned}, absent


def swaps(
    source: Source,
    settings: AuditSettings,
    further: Collection[str],
    features: Path | None,
    out: Path,
) -> Output:
    """A benchmark is written in the form that it came in, and always with `further` conditions."""
    require_empty(out)
    examples = source.examples(needs_pictures=True, needs_gold=False)
    further = [NO_IMAGE, BLANK, REORDERED] if isinstance(examples, Benchmark) else [*further, EMAP]
    planned, absent, commands = conditions(examples, settings, further, features), 0, []
    with replacing(out.resolve()) as folder:
        folder.mkdir()
        if isinstance(examples, Benchmark):
            written = write_conditions(examples, planned, folder, out)
            prompt = partial(fill, template_for(examples, None))
            commands = write_tasks(examples, planned, prompt, folder, out)
        else:
            written, absent = _write_pairs(examples, planned, folder, out.absolute())
    files = {name: str(out / file.name) for name, file in written.items()}
    sizes = {name: len(planned[name]) if name == EMAP else len(examples) for name in files}
    lines = [f"{file}: {sizes[name]:,} rows" for name, file in files.items()]
    if absent:
        lines.append(
            f"{absent:,} pairs have no image file, so `image` is null. --with-image omits them."
        )
    lines.append("Predict each row, keep its id, and give the results to `gte audit`.")
    if source.sampling.limit and not commands:
        lines.append("`gte audit` needs --partial, since this is a sample.")
    if commands:
        lines.append(f"`gte audit` needs --data {files[ORIGINAL]}")
        lines += ["This runs them all in lmms-eval, with your MODEL and ARGS:", *commands]
    result = {"files": files, "pairs": len(examples), "without_image": absent}
    return result | ({"commands": commands} if commands else {}), "\n".join(lines)
