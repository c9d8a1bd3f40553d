"""The findings as a stored result. Only computing them loads pandas."""

from analysis.findings.results import Findings
from labeling.jobs.results import ResultStore
from labeling.tables.subsets import Subset, once


@once
def findings_of(subset: Subset) -> Findings:
    from analysis.findings.compute import compute

    return compute(subset)


FINDINGS = ResultStore("analysis.results", Findings, findings_of)
