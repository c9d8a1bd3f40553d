"""From a study's frames to its `AdjustedResults`."""

from dataclasses import replace

import pandas as pd

from analysis import stats
from analysis.adjusted.results import AdjustedGap, AdjustedResults
from analysis.findings import facts
from analysis.findings.comparing import arguments
from analysis.findings.compute import group_names
from analysis.findings.contradictions import contradiction_warnings
from analysis.findings.control_values import control_values
from analysis.hypotheses.controls import WORDS
from analysis.measures.as_labels import measure_columns, quoted_rows
from labeling.tables.records import records
from labeling.tables.subsets import Subset, once


@once
def _controls(subset: Subset) -> dict[str, pd.Series]:
    return control_values(subset, subset.options.control or [WORDS])


@once
def adjusted_frame(subset: Subset) -> pd.DataFrame:
    controls, measures = _controls(subset), measure_columns(subset)
    return stats.adjusted(controls=list(controls), measures=list(measures), **arguments(subset, controls | measures))


def warnings_of(subset: Subset) -> list[str]:
    lacking = [name for name, values in _controls(subset).items() if values.replace("", None).isna().all()]
    if lacking and len(subset.data.texts):
        return [f"None of these texts has a value of {lacking[0]}, so nothing can be adjusted for it."]
    if adjusted_frame(subset)["raw"].isna().all():
        return ["It takes two groups with ratings, model labels or measures to have a gap to adjust."]
    return contradiction_warnings(subset)


def compute(subset: Subset) -> AdjustedResults:
    table = adjusted_frame(subset)
    # A gap that a control leaves no way to tell still has its raw size, and its reason.
    rows, labels = quoted_rows(subset, table[table["versus"] == "rest"], known="raw")
    return AdjustedResults(
        options=replace(subset.options, model=subset.model),
        unit=subset.unit,
        controls={name: pd.api.types.is_numeric_dtype(values) for name, values in _controls(subset).items()},
        groups=group_names(subset.options.by, list(rows["group"].unique())),
        labels=labels,
        gaps=records(rows.assign(was_significant=rows["raw_significant"].fillna(False)), AdjustedGap),
        simulated=subset.data.simulated,
        warnings=warnings_of(subset) + subset.warnings,
        columns=facts.columns_to_group_by(subset),
    )
