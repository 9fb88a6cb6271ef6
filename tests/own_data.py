"""Synthetic datasets in users' formats, and the pipeline's stages run in this process."""

import base64
import json
import runpy

import numpy as np
import pandas as pd
import yaml
from builders import write_image
from source_imports import ROOT

from gte.core.schema import LABELS

_VERBS = ("runs", "sleeps", "sings")


def pair_table(count=60, images=20):
    """The verb gives away most labels, so a hypothesis-only model is right on some pairs."""
    numbers = range(count)
    return pd.DataFrame(
        {
            "premise": [f'Dog {n % images} is out, and it\'s "fine".' for n in numbers],
            "hypothesis": [f"Animal {n} {_VERBS[(n + (n % 5 == 0)) % 3]}." for n in numbers],
            "label": [LABELS[n % 3] for n in numbers],
            "image": [f"café {n % images}.jpg" for n in numbers],
        }
    )


def write_pictures(folder, names):
    for number, name in enumerate(dict.fromkeys(names)):
        write_image(folder / name, number)


def region_row(name, count, width=6, seed=0):
    """A line of a bottom-up file, and its features."""
    features = np.random.default_rng(seed).random((count, width), dtype=np.float32)
    boxes = np.tile(np.float32([10, 5, 30, 15]), (count, 1))
    encoded = (base64.b64encode(array.tobytes()).decode() for array in (boxes, features))
    return "\t".join([name, "40", "20", str(count), *encoded]) + "\n", features


def run_stages(folder, models, weights=None, more=None, epochs=3, siglip=None, encoder=None):
    """Every stage of dvc.yaml, in its order, on data/mine of the current folder."""
    params = yaml.safe_load((ROOT / "params.yaml").read_text())
    params |= {
        "dataset": "mine",
        "data_root": "data",
        "preset": "quick",
        "model": models[0],
        "device": "cpu",
    }
    params["models"] = {name: params["models"][name] | {"enabled": True} for name in models}
    params["models"] |= more or {}
    quick = params["presets"]["quick"]
    quick["features"]["weights"] = quick["regions"]["weights"] = weights and str(weights)
    quick["siglip"]["weights"] = siglip and str(siglip)
    params["settings"]["cross_encoder"]["quick"]["weights"] = encoder and str(encoder)
    for presets in params["settings"].values():
        presets["quick"]["epochs"] = epochs
    (folder / "params.yaml").write_text(
        yaml.safe_dump(json.loads(json.dumps(params)), sort_keys=False)
    )
    for name, stage in yaml.safe_load((ROOT / "dvc.yaml").read_text())["stages"].items():
        if name.startswith("code_"):  # They have no script.
            continue
        main = runpy.run_path(f"{ROOT}/stages/{name}.py")["main"]
        for arguments in [[model] for model in params["models"]] if "foreach" in stage else [[]]:
            main(*arguments)
