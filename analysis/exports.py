"""Every table that can be exported. To add one, write `name(study, options) -> Table` and list it here.

The first line of its docstring describes it to users.
"""

from collections.abc import Callable

from analysis.findings.tables import model_check, prevalence, tests
from analysis.measures import tables
from labeling.exports import labels, runs
from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.table import Table

TABLES: dict[str, Callable[[Study, Options], Table]] = labels.TABLES | {
    table.__name__: table for table in (prevalence, tests, model_check, runs.model_failures, runs.model_replies)
}
TABLES |= tables.TABLES
