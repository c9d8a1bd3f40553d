"""What a study compares, if not places in regions: its unit, and the columns that its options start from."""

from labeling.models import Study
from labeling.tables.options import DEFAULTS, Options
from labeling.tables.texts import PLACE_COLUMNS, places_in_use
from labeling.wording import PLACE, Unit


def default_options(study: Study) -> Options:
    """The options of this study where none is given."""
    return Options(by=study.group_column or DEFAULTS.by, cluster=study.unit_column)


def unit_of(study: Study, cluster: str) -> Unit:
    """What the values of the column `cluster` are called."""
    if study.unit_name and cluster == study.unit_column:
        return Unit.called(study.unit_name, study.unit_plural)
    return PLACE if _is_geographic(study, cluster) else Unit.called(cluster.replace("_", " "))


def lacks_geography(study: Study, cluster: str) -> bool:
    """Having no places is not enough: texts that were asked to name a city have none, and are about geography."""
    return not _is_geographic(study, cluster) and not places_in_use(study).exists()


def _is_geographic(study: Study, column: str) -> bool:
    if column in ("", "place", *PLACE_COLUMNS) or study.groupings.filter(name=column).exists():
        return True
    regrouping = study.regroupings.filter(name=column).first()
    return regrouping is not None and _is_geographic(study, regrouping.column)
