"""The paper's 14 tables, under its numbers."""

from gte.audit.study import Study
from gte.core.schema import SPLITS
from gte.report import tag_tables
from gte.report.accuracy_tables import accuracy_table, confusion_table, foil_table
from gte.report.table import BLANK, Cell, Panel, Row, Table

_MAIN = ("lstm_h", "lstm", "v_lstm", "bimpm", "v_bimpm")
_APPENDIX = ("lstm_h", "lstm", "v_lstm", "vqa", "bimpm", "v_bimpm")
VISUAL = ("v_lstm", "v_bimpm", "vqa")  # The main text leaves the last out.


def size_table(study: Study) -> Table:
    rows: list[Row] = []
    for split in SPLITS:
        if split in study.counts:
            counts = [study.counts[split][label] for label in study.labels]
            rows.append([split, *map(Cell.count, (*counts, sum(counts)))])
        else:
            rows.append([split, *[BLANK] * len(study.labels), BLANK])
    panel = Panel(["Split", *map(str.capitalize, study.labels), "Total"], rows)
    notes = [f"Missing: the whole {split} split." for split in SPLITS if split not in study.counts]
    return Table("table01", "Pairs in each split.", [panel], notes + study.notes)


def paper_tables(study: Study) -> list[Table]:
    return [
        size_table(study),
        tag_tables.wrong_label_table(study),
        tag_tables.tag_example_table(study),
        tag_tables.frequency_table(study),
        accuracy_table(study, "table05", "test", _MAIN),
        accuracy_table(study, "table06", "hard", _MAIN),
        tag_tables.tag_accuracy_table(study),
        tag_tables.hurt_table(study),
        foil_table(study, "table09", VISUAL[:2]),
        confusion_table(study, "table10", VISUAL[:2]),
        accuracy_table(study, "table11", "test", _APPENDIX),
        accuracy_table(study, "table12", "hard", _APPENDIX),
        foil_table(study, "table13", VISUAL),
        confusion_table(study, "table14", VISUAL),
    ]
