"""Write a synthetic benchmark in VLMEvalKit's form, with a JPEG in each row. See docs/speed.md."""

import argparse
import csv
from base64 import b64encode
from io import BytesIO
from pathlib import Path

import numpy as np
from PIL import Image


def picture(seed: int) -> str:
    """About 51 kB before it is encoded as text."""
    pixels = np.random.default_rng(seed).integers(256, size=(100, 130, 3), dtype=np.uint8)
    Image.fromarray(pixels).resize((400, 300)).save(jpeg := BytesIO(), "JPEG", quality=80)
    return b64encode(jpeg.getvalue()).decode()


def write_table(path: Path, questions: int) -> None:
    with path.open("x", encoding="utf-8", newline="") as file:
        table = csv.writer(file, delimiter="\t")
        table.writerow(["index", "question", *"ABCD", "answer", "image"])
        for n in range(questions):
            options = ["a pen", "a cup", "a key", "a hat"]
            table.writerow([n, f"What is in box {n}?", *options, "ABCD"[n % 4], picture(n)])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="a new TSV file")
    parser.add_argument("--questions", type=int, default=15_000, metavar="N")
    arguments = parser.parse_args()
    write_table(arguments.file, arguments.questions)
