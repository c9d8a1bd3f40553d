"""The tables that compare groups. Each loads pandas only when it is made."""

from typing import TYPE_CHECKING

from labeling.tables.subsets import Subset
from labeling.tables.table import Table, from_frame

if TYPE_CHECKING:
    import pandas as pd

    from analysis.stats import Comparison


def hypotheses(subset: Subset) -> Table:
    """The hypotheses on record, each with its test and its outcome."""
    from analysis.findings.planned import tested_hypotheses

    return _with_warnings(subset, tested_hypotheses(subset).drop(columns="history"))


def contrasts(subset: Subset) -> Table:
    """Each group against all other places, for each label and source: the tests that the findings lead with."""
    return _with_warnings(subset, _compared(subset).contrasts)


def checks(subset: Subset) -> Table:
    """What the data show that could mislead, and which verdicts that withholds. A sound study has no rows."""
    return from_frame(_compared(subset).checks, simulated=subset.data.simulated)


def accounting(subset: Subset) -> Table:
    """What became of each group's texts: requested, failed, drawn, skipped and finished."""
    from analysis.findings.accounting import accounts

    return from_frame(accounts(subset), simulated=subset.data.simulated)


def prevalence(subset: Subset) -> Table:
    """How common each label is in each group, with intervals: by raters, by the model, and corrected (`merged`)."""
    return _with_warnings(subset, _compared(subset).prevalence)


def tests(subset: Subset) -> Table:
    """A t-test between every two groups, for each label, source and scope."""
    return _with_warnings(subset, _compared(subset).tests)


def model_check(subset: Subset) -> Table:
    """How well each model's labels match the raters', overall and in each group."""
    from analysis.findings.comparing import check_models

    data = subset.data
    table = from_frame(check_models(subset, subset.models).table, simulated=data.simulated)
    if not data.model_labels or data.ratings.empty:
        table.warnings.append("Checking a model takes both ratings and model labels, and the study lacks one of them.")
    return table


def _compared(subset: Subset) -> "Comparison":
    from analysis.findings.comparing import comparison

    return comparison(subset)


def _with_warnings(subset: Subset, frame: "pd.DataFrame") -> Table:
    from analysis.findings.warnings import with_checks

    return from_frame(frame, simulated=subset.data.simulated, warnings=with_checks(subset))
