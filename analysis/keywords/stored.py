"""Each label's words as a stored result. Only computing it loads pandas."""

from analysis.keywords.results import KeywordResults
from labeling.jobs.results import ResultStore
from labeling.tables.subsets import Subset, once


@once
def keyword_results(subset: Subset) -> KeywordResults:
    from analysis.keywords.compute import compute

    return compute(subset)


KEYWORD_RESULTS = ResultStore("analysis.keyword_results", KeywordResults, keyword_results)
