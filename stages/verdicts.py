"""Judge from the audit's records whether each visual model uses the image."""

from gte.analysis.study import load_study
from gte.analysis.study_audit import audit_study
from gte.console import note
from gte.errors import friendly_errors
from gte.files import write_json
from gte.params import load_run


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    audits = audit_study(load_study(params), params)
    write_json(paths.reports / "audit.json", audits)
    for model, entry in audits.items():
        note(f"{model}: {entry['verdict']}")


if __name__ == "__main__":
    main()
