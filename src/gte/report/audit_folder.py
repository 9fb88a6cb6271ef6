"""What `gte audit` leaves: files to publish, and under LOCAL those that hold the data."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from gte.audit.judging import Audited
from gte.audit.result import write_audits
from gte.audit.stored_answers import ANSWERS_FILE, EXAMPLES_FILE, write_answers
from gte.core.files import fingerprint, sha256, write_text
from gte.data.answers import score_column
from gte.data.conditions import ORIGINAL, is_random, picture_files
from gte.data.examples import Examples, each_example
from gte.data.join import as_shown
from gte.data.swaps import BLANK, NO_IMAGE
from gte.report.explorer.answers import answers_page
from gte.report.explorer.page import Page, write_page
from gte.report.method import data_words
from gte.report.one_page import REPORT_FILES, TITLES, write_report
from gte.report.owned_files import OwnedFiles
from gte.report.render import csv_text
from gte.scoring.outcomes import UNPARSED

LOCAL = "local"
_STAMP = {"format": "gte-model-audit", "version": 1}
_RECORDS, _EXPLORER = f"{LOCAL}/records.csv", f"{LOCAL}/explorer"
_FILES = (*REPORT_FILES, "audit.json", _RECORDS, _EXPLORER, EXAMPLES_FILE, ANSWERS_FILE)


def claim(folder: Path, examples: Examples, model: object) -> OwnedFiles:
    """An audit replaces only an earlier one of the same data and `model`, which is any JSON."""
    data = examples.checksum or sha256(examples.source)
    owned = OwnedFiles(folder, _FILES, {"data": fingerprint(data), "model": fingerprint(model)})
    owned.check()
    if not (ignore := folder / LOCAL / ".gitignore").exists():
        write_text(ignore, "*\n")
    return owned


def _records(audited: Audited) -> Iterator[list[str]]:
    answers, examples = audited.answered.answers, audited.answered.examples
    header = ["condition", "id", "context", "question", "options", "image", "shown", "gold"]
    header += ["prediction", "reply", *(f"p_{label}" for label in examples.labels)]
    yield [*header, *audited.groups, "mark", "seed"]
    chances = answers.reindex(columns=list(map(score_column, examples.labels))).to_numpy(float)
    groups = audited.groups.reindex(answers["pair_id"]).to_numpy().tolist()
    for example, answer, own_chances, own_groups in zip(
        each_example(as_shown(examples, answers)),
        answers.to_dict("records"),
        chances,
        groups,
        strict=True,
    ):
        yield [
            *(answer["condition"], example.pair_id, example.premise, example.hypothesis),
            *(example.listed_options, example.image_id, answer["shown"], example.label),
            answer["prediction"] or answer["failure"] or UNPARSED,
            "" if pd.isna(answer["reply"]) else answer["reply"],
            *("" if pd.isna(chance) else f"{chance:.6g}" for chance in own_chances),
            *(*own_groups, f"{answer['mark']:g}", answer["seed"]),
        ]


def _page(model: str, audited: Audited, files: Mapping[str, Path]) -> Page:
    audit, answered = audited.audit, audited.answered
    titles = {ORIGINAL: "Its own image"}
    for name in answered.by_condition:
        if is_random(name) or name in TITLES:
            titles[name] = f"{TITLES['random']} ({name})" if is_random(name) else TITLES[name]
    start = {"model": ORIGINAL, "versus": list(titles)[1]}
    page = answers_page(
        answered, titles, files, f"The answers of {model}", data_words(audit), start
    )
    blind = [name for name in (NO_IMAGE, BLANK) if name in titles]
    twin = min(blind, key=lambda name: audit.unparsed.get(name, 0), default=None)
    own = replace(page.models[0], twin=twin, verdict=audit.evidence)  # A refusal shows no help.
    tags = dict(zip(audited.groups.index, audited.groups.to_numpy().tolist(), strict=True))
    return replace(page, models=[own, *page.models[1:]], tags=tags)


def write_audit(model: str, audited: Audited, owned: OwnedFiles, cache: Path) -> None:
    """Fills in what the audit's `setup` says of the data, too."""
    audit, examples = audited.audit, audited.answered.examples
    audit.setup = audit.setup | {
        "data": examples.source.resolve().name,
        "notice": examples.notice,
        "noun": examples.noun,
        "drawn_from": examples.total,
        "sampled": len(examples),
        "answers": len(audited.answered.by_condition[ORIGINAL]),
        "left_out": examples.unusable,
        "images": len({picture for own in examples.rows["pictures"] for picture in own}),
        **_STAMP,
    }
    files = picture_files(examples, cache / "pictures", may_lack=True)
    with owned.replaced() as folder:
        write_audits(folder / "audit.json", {model: audit})
        write_report(model, audit, list(audited.groups.columns), folder)
        write_text(folder / _RECORDS, csv_text(_records(audited)))
        write_answers(audited, files, folder)
        write_page(_page(model, audited, files), folder / _EXPLORER)
