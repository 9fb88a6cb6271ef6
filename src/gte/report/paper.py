"""The paper's 14 tables, under its numbers."""

from gte.report import data_tables, tag_tables
from gte.report.accuracy_tables import accuracy_table, confusion_table, foil_table
from gte.report.table import Table
from gte.scoring.study import Study

_MAIN = ("lstm_h", "lstm", "v_lstm", "bimpm", "v_bimpm")
_APPENDIX = ("lstm_h", "lstm", "v_lstm", "vqa", "bimpm", "v_bimpm")
VISUAL = ("v_lstm", "v_bimpm", "vqa")  # The main text leaves the last out.


def paper_tables(study: Study) -> list[Table]:
    return [
        data_tables.size_table(study),
        data_tables.wrong_label_table(study),
        data_tables.tag_example_table(study),
        tag_tables.frequency_table(study),
        accuracy_table(study, "table05", "test", _MAIN),
        accuracy_table(study, "table06", "hard", _MAIN),
        tag_tables.tag_accuracy_table(study),
        data_tables.hurt_table(study),
        foil_table(study, "table09", VISUAL[:2]),
        confusion_table(study, "table10", VISUAL[:2]),
        accuracy_table(study, "table11", "test", _APPENDIX),
        accuracy_table(study, "table12", "hard", _APPENDIX),
        foil_table(study, "table13", VISUAL),
        confusion_table(study, "table14", VISUAL),
    ]
