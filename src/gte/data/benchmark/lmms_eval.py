"""A task of lmms-eval for each condition. Each needs its own: no picture is in its cache's key."""

import json
import os
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path

import pandas as pd

from gte.core.files import write_text
from gte.data.benchmark.writer import with_every_row
from gte.data.conditions import picture_files
from gte.data.examples import Example, Examples, each_example

_FOLDER = "lmms-eval"
# `bypass` gives no marks, so `gte audit` reads the replies, as it does those of any other model.
_TASK = """\
task: {task}
dataset_path: json
dataset_kwargs:
  data_files:
    test: {data}
test_split: test
output_type: generate_until
doc_to_visual: !function gte_task.pictures
doc_to_text: !function gte_task.prompt
doc_to_target: !function gte_task.answer
generation_kwargs:
  max_new_tokens: 1024
  temperature: 0
  do_sample: false
  until: []
metric_list:
  - metric: bypass
    aggregation: bypass
    higher_is_better: true
"""
_FUNCTIONS = '''\
"""What the tasks in this folder call. A question is passed on as it is, and is no template."""

from pathlib import Path

from PIL import Image, ImageOps


def _as_seen(path):
    """Upright, with transparent parts on white."""
    picture = ImageOps.exif_transpose(Image.open(Path(__file__).parent / path)).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def pictures(doc):
    return [_as_seen(path) for path in doc["pictures"]]


def prompt(doc):
    return doc["prompt"]


def answer(doc):
    return doc["answer"]
'''


def write_tasks(
    examples: Examples,
    conditions: Mapping[str, pd.DataFrame],
    prompt: Callable[[Example], str],
    folder: Path,
    final: Path,
) -> list[str]:
    """The command that runs them, for the user's MODEL and ARGS. `folder` will become `final`."""
    tasks, final = folder.absolute() / _FOLDER, final.absolute()
    write_text(tasks / "gte_task.py", _FUNCTIONS)
    images = folder.absolute() / "images"
    paths = {
        checksum: os.path.relpath(file, tasks) if file.parent == images else str(file)
        for checksum, file in picture_files(examples, images, with_blank=True).items()
    }
    stem, names = re.sub(r"\W+", "_", examples.source.stem, flags=re.ASCII), []
    for condition, rows in conditions.items():
        names.append(task := f"gte_{stem}_{condition}")
        rows = with_every_row(examples, rows)
        docs = (
            {"prompt": prompt(row), "answer": row.label, "pictures": [paths[x] for x in shown]}
            for row, shown in zip(each_example(rows), rows["shown_pictures"], strict=True)
        )
        write_text(tasks / f"{task}.jsonl", "".join(json.dumps(doc) + "\n" for doc in docs))
        write_text(tasks / f"{task}.yaml", _TASK.format(task=task, data=f"{task}.jsonl"))
    command = ["python", "-m", "lmms_eval", "--model", "MODEL", "--model_args", "ARGS"]
    command += ["--include_path", str(final / _FOLDER), "--tasks", ",".join(names)]
    return [shlex.join([*command, "--log_samples", "--output_path", str(final / "results")])]
