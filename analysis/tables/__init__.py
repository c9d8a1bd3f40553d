"""Every table that can be exported. To add one, write `name(study, options) -> Table` and list it here.

The first line of its docstring describes it to users.
"""

from collections.abc import Callable

from analysis.tables import measures
from analysis.tables.comparisons import model_check, prevalence, tests
from labeling.models import Study
from labeling.tables import exports, runs
from labeling.tables.options import Options
from labeling.tables.table import Table

TABLES: dict[str, Callable[[Study, Options], Table]] = exports.TABLES | {
    table.__name__: table for table in (prevalence, tests, model_check, runs.model_failures, runs.model_replies)
}
TABLES |= measures.TABLES
