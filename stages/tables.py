"""Write the tables, the metrics and the page that shows them."""

from gte.artifacts.features import FeatureStore
from gte.core.console import note
from gte.core.errors import friendly_errors
from gte.core.params import load_run
from gte.report.page import write_report
from gte.report.provenance import describe_run
from gte.scoring.study import load_study


@friendly_errors()
def main() -> None:
    params, paths = load_run()
    study = load_study(params, audited=True)
    kinds = "vector", "regions", "siglip/images", "siglip/text"
    stores = {kind: paths.features(kind) for kind in kinds}
    networks = {k: FeatureStore.open(store).source for k, store in stores.items() if store.is_dir()}
    write_report(study, describe_run(params, study.tags, networks), paths.reports)
    note(f"The report is {paths.reports / 'README.md'}.")


if __name__ == "__main__":
    main()
