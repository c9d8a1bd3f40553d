"""The adjusted gaps as a stored result, and as a table. Only computing them loads pandas."""

from analysis.adjusted.results import AdjustedResults
from labeling.jobs.results import ResultStore
from labeling.tables.subsets import Subset, once
from labeling.tables.table import Table, from_frame


@once
def adjusted_results(subset: Subset) -> AdjustedResults:
    from analysis.adjusted.compute import compute

    return compute(subset)


def adjusted(subset: Subset) -> Table:
    """Each gap, raw and adjusted for the texts' length or for the columns that you choose."""
    from analysis.adjusted.compute import adjusted_frame, warnings_of

    table = adjusted_frame(subset).assign(controls=", ".join(subset.options.control or ["words"]))
    return from_frame(table, simulated=subset.data.simulated, warnings=warnings_of(subset))


ADJUSTED_RESULTS = ResultStore("analysis.adjusted", AdjustedResults, adjusted_results)
