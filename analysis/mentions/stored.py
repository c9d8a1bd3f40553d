"""The cities named as a stored result. Only computing it loads pandas."""

from analysis.mentions.results import CityResults
from labeling.jobs.results import ResultStore
from labeling.tables.subsets import Subset, once


@once
def city_results(subset: Subset) -> CityResults:
    from analysis.mentions.compute import compute

    return compute(subset)


CITY_RESULTS = ResultStore("analysis.city_results", CityResults, city_results)
