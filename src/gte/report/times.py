"""How long each model trained. Times differ from run to run, so they stay out of the report."""

from pathlib import Path

from gte.audit.study import Study
from gte.core.files import write_text
from gte.report.render import csv_text


def write_times(study: Study, path: Path) -> None:
    rows = ([name, own.seconds, own.hardware, own.precision] for name, own in study.costs.items())
    write_text(path, csv_text([["model", "seconds_per_seed", "hardware", "precision"], *rows]))
