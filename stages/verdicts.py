"""Judge from the audit's records whether each visual model uses the image."""

from gte.audit.study_models import audit_study
from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.files import write_json
from gte.core.params import load_run
from gte.scoring.study import load_study


@friendly_errors()
def main() -> None:
    _, paths = load_run()
    audits = audit_study(load_study(paths), paths)
    write_json(paths.reports / "audit.json", audits)
    for model, entry in audits.items():
        note(f"{model}: {entry['verdict']}")


if __name__ == "__main__":
    main()
