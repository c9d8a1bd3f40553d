"""The changes as a stored result, and as a table. Only computing them loads pandas."""

from analysis.changes.results import ChangeResults
from labeling.jobs.results import ResultStore
from labeling.tables.subsets import Subset, once
from labeling.tables.table import Table, from_frame


@once
def change_results(subset: Subset) -> ChangeResults:
    from analysis.changes.compute import compute

    return compute(subset)


def changes(subset: Subset) -> Table:
    """How each group, and each gap, changes between models or other conditions, paired by place."""
    from analysis.changes.compute import paired, warnings_of

    return from_frame(paired(subset).table, simulated=subset.data.simulated, warnings=warnings_of(subset))


CHANGE_RESULTS = ResultStore("analysis.changes", ChangeResults, change_results)
