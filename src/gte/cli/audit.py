"""`gte swaps` and `gte audit`."""

import json
from argparse import Namespace
from pathlib import Path
from typing import Any

from gte.audit.user_models import BASELINES, EMAP, ORIGINAL, audit_predictions, plans
from gte.cli.outcomes import selection_of
from gte.cli.output import show
from gte.core.errors import UserError
from gte.core.files import write_text
from gte.core.params import parse
from gte.corpus.gold import read_gold
from gte.scoring.stand_ins import describe_concentration
from gte.swaps.plans import LEAST_SIMILAR, MEAN, MOST_SIMILAR, AuditSettings

_FURTHER = (LEAST_SIMILAR, MOST_SIMILAR, MEAN, EMAP, *BASELINES)


def _settings(arguments: Namespace, *names: str) -> AuditSettings:
    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    return parse(AuditSettings, given, "", Path("the options"))


def swaps(arguments: Namespace) -> None:
    folder = arguments.out
    if folder.exists() and any(folder.iterdir()):
        raise UserError("this folder is not empty.", "Name another.", folder)
    gold = read_gold(arguments.data, arguments.split, arguments.with_image)
    settings = _settings(arguments, "swaps", "emap_examples", "seed")
    found = plans(gold, settings, arguments.features, folder / "images")
    for name, rows in found.items():
        records = rows.astype(object).where(rows.notna(), None).to_dict("records")
        write_text(folder / f"{name}.jsonl", "".join(json.dumps(row) + "\n" for row in records))
    absent = int(found[ORIGINAL]["image"].isna().sum())
    lines = [f"{folder / name}.jsonl: {len(rows):,} rows" for name, rows in found.items()]
    if absent:
        lines.append(
            f"{absent:,} pairs have no image file, so `image` is null; --with-image leaves them "
            "out."
        )
    lines.append("Predict each row, keep its pair_id, and give the results to `gte audit`.")
    files = {name: str(folder / f"{name}.jsonl") for name in found}
    show(
        arguments,
        {"files": files, "pairs": len(gold.pairs), "without_image": absent},
        "\n".join(lines),
    )


def _signed(found: dict[str, Any], key: str) -> str:
    return f"{found[key]:+6.2f} [{found['ci'][0]:.2f}, {found['ci'][1]:.2f}]"


def audit(arguments: Namespace) -> None:
    further = {name: path for name in _FURTHER if (path := getattr(arguments, name))}
    settings = _settings(arguments, "margin", "max_flips")
    entry = audit_predictions(
        selection_of(arguments), arguments.predictions, arguments.swapped, further, settings
    )
    lines = [entry["verdict"], entry["evidence"], ""]
    lines.append(
        f"Accuracy is {entry['accuracy']:.2f}% on {entry['n']:,} pairs of {arguments.split} of "
        f"{arguments.data}."
    )
    for name, swap in entry["swaps"].items():
        line = f"{name:<18}{_signed(swap, 'change'):<26}{swap['flipped']:5.1f}% of predictions flip"
        if spread := swap.get("concentration"):
            line += f"; {describe_concentration(spread, arguments.split)}"
        lines.append(line)
    gains = {name: found for name, found in entry["benefits"].items() if name != "random"}
    gains |= {"EMAP": entry["combines"]} if entry["combines"] else {}
    lines += [
        f"Gain over {name.replace('_', ' ')}: {_signed(found, 'gain')}"
        for name, found in gains.items()
    ]
    if entry["wrong_image"]:
        lines.append(
            f"Loss to blind twin with a wrong image: {_signed(entry['wrong_image'], 'loss')}"
        )
    show(arguments, entry, "\n".join(lines))
