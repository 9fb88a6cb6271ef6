"""Recompute the paper's tables from its authors' files. Runs in `published/`."""

from pathlib import Path

from gte.audit.result import write_audits
from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.files import replacing
from gte.core.params import Params
from gte.report.page import write_report
from gte.report.paper import paper_tables
from gte.report.plots import write_plots
from gte.report.published.comparison import tagger_table, tally, write_comparison
from gte.report.published.printed import Printed, check_print
from gte.report.published.study import Sources, describe_published, load_published, read_snli
from gte.scoring.tagging.wordnet import wordnet_folder


@friendly_errors()
def main() -> None:
    params = Params.read()
    sources = params.section(Sources, "sources")
    wordnet = wordnet_folder(params.get("wordnet"), sources.data)
    snli = read_snli(sources.data)
    study = load_published(sources, snli)
    checks = list(check_print(Printed.read(Path("printed.yaml")), study, paper_tables(study)))
    lead = (
        f"{tally(checks)} [comparison.md](comparison.md) says which, and why. "
        "The authors' V-BiMPM also lacks one of BiMPM's matching streams, so the difference "
        "between those two is not the image's alone."
    )
    with replacing(Path("../reports/published")) as folder:
        write_comparison(checks, tagger_table(study, wordnet), folder)
        write_audits(folder / "audit.json", study.audits)
        write_plots(study, folder / "plots")
        write_report(study, describe_published(sources, snli, study), folder, lead)
    note(f"{tally(checks)} The tables are in reports/published.")


if __name__ == "__main__":
    main()
