"""The measures as a stored result. Only computing it loads pandas."""

from analysis.measures.results import MeasureResults
from labeling.jobs.results import ResultStore
from labeling.tables.subsets import Subset, once


@once
def measure_results(subset: Subset) -> MeasureResults:
    from analysis.measures.compute import compute

    return compute(subset)


MEASURE_RESULTS = ResultStore("analysis.measure_results", MeasureResults, measure_results)
