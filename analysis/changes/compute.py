"""From a study's frames to its `ChangeResults`."""

import re
from dataclasses import replace
from typing import NamedTuple

import pandas as pd
from django.db.models import Min

from analysis.changes.results import Change, ChangeResults, Level
from analysis.findings import facts
from analysis.findings.comparing import arguments
from analysis.findings.compute import group_names
from analysis.findings.contradictions import contradiction_warnings
from analysis.findings.evidence import failed_requests
from analysis.findings.results import MATRIX_GROUPS
from analysis.measures.as_labels import keyed, measure_columns, quoted_rows
from analysis.stats.changing import changes_table, levels_table
from analysis.stats.crossing import CrossedMeans, Crossing
from labeling.tables.records import records
from labeling.tables.subsets import Subset, once
from labeling.wording import joined


class Paired(NamedTuple):
    crossing: Crossing
    means: list[CrossedMeans]
    table: pd.DataFrame


@once
def paired(subset: Subset) -> Paired:
    measures = measure_columns(subset)
    crossing = Crossing(
        compare=subset.options.compare or "model", measures=list(measures), **arguments(subset, measures)
    )
    means = list(crossing.means())
    return Paired(crossing, means, changes_table(crossing, means))


def warnings_of(subset: Subset) -> list[str]:
    crossing, _, table = paired(subset)
    if len(crossing.conditions) < 2:
        return [f"These texts have fewer than two values of {crossing.column}, so there is nothing to compare."]
    if table.empty:
        return ["There are no ratings, model labels or measures to compare yet."]
    if not table["n_places"].any():
        return [
            f"No {subset.unit.one} has labelled texts with two values of {crossing.column}, so nothing can be paired."
        ]
    # A check about one gap between groups has its own row in `checks`. These are about the study as a whole.
    warnings = list(dict.fromkeys(check.message for check in crossing.study.checks))[:5]
    failed = failed_requests(subset)[crossing.column].value_counts()
    if losses := [f"{count:,} under {name}" for name, count in failed.items() if name and warnings]:
        warnings.append(f"Requests that gave no text: {joined(losses)}.")
    if subset.options.control:
        warnings.append("The changes are not adjusted for any control. To adjust one, state it as a hypothesis.")
    return warnings + contradiction_warnings(subset)


def compute(subset: Subset) -> ChangeResults:
    crossing, means, table = paired(subset)
    conditions, (rows, labels) = _in_order(subset, crossing), quoted_rows(subset, table)
    shown = set(zip(rows["label"], rows["source"], strict=True))
    levels = [keyed(levels_table(crossing, each)) for each in means if _key_of(each) in shown]
    rows = _from_earlier_to_later(rows[rows["versus"].isin(["", "rest"])], conditions)
    if len(crossing.groups) > MATRIX_GROUPS:
        rows = rows[rows["is_overall"] | rows["p"].notna()]
    return ChangeResults(
        options=replace(subset.options, model=subset.model),
        unit=subset.unit,
        column=crossing.column,
        conditions=conditions,
        groups=group_names(subset.options.by, crossing.groups),
        labels=labels,
        changes=records(rows, Change),
        levels=records(pd.concat(levels).dropna(subset="estimate"), Level) if levels else [],
        by_country=crossing.study.by_country,
        simulated=subset.data.simulated,
        warnings=warnings_of(subset) + subset.warnings,
        columns=facts.columns_to_group_by(subset),
    )


def _key_of(means: CrossedMeans) -> tuple[str, str]:
    label, source = means.block.label, means.block.source
    return f"measure:{label}" if source == "measure" else label, source


def _in_order(subset: Subset, crossing: Crossing) -> list[str]:
    """By the import or run that first brought each. Those of one file go by name, with 2 before 10."""
    starts = sorted(subset.study.texts.values("batch").annotate(first=Min("pk")).values_list("first", flat=True))
    texts = subset.data.texts
    first_text = texts.index.to_series().groupby(texts[crossing.column].str.strip()).min()

    def rank(name: str) -> tuple[int, list[str]]:
        batch = sum(start <= first_text.get(name, 0) for start in starts)
        return batch, [part.zfill(20) if part.isdigit() else part for part in re.split("([0-9]+)", name.casefold())]

    return sorted(crossing.conditions, key=rank)


def _from_earlier_to_later(rows: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    position = {name: number for number, name in enumerate(conditions)}
    as_is = rows["a"].map(position) > rows["b"].map(position)
    sign = as_is * 2 - 1

    def either(if_as_is: pd.Series, if_turned: pd.Series) -> pd.Series:
        return if_as_is.where(as_is, if_turned)

    return rows.assign(
        before=either(rows["b"], rows["a"]),
        after=either(rows["a"], rows["b"]),
        estimate_before=either(rows["estimate_b"], rows["estimate_a"]),
        estimate_after=either(rows["estimate_a"], rows["estimate_b"]),
        difference=sign * rows["difference"],
        t=sign * rows["t"],
        low=either(rows["low"], -rows["high"]),
        high=either(rows["high"], -rows["low"]),
        # The first row of each label and pair is that of all places, whatever the groups are called.
        is_overall=(rows["group"] == "all") & ~rows.duplicated(["label", "a", "b"]),
    )
