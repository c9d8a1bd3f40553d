"""Warn where a few names make up most of a finding about geo-entities, since one misread name could then be all of it.

A gap and a covariance are both weighted sums of countries' means, so each splits exactly into a part for each name.
"""

from collections.abc import Iterator

import pandas as pd

from analysis.entities.counting import entities_of
from analysis.measures import frames
from analysis.measures.blocks import corpus_name, indicator_name
from analysis.models.indicators import indicators_of
from labeling.tables.frames import frame_of
from labeling.tables.reading import raw_rows
from labeling.tables.subsets import Subset, once
from labeling.wording import joined, percent

MEASURE = "geo_entities"
FEW, MOST = 3, 0.5  # names, and their share of the finding


@once
def carried_findings(subset: Subset) -> list[str]:
    """A sentence for each model and task: on the significant finding of which a few names make up the most."""
    measured = frames.measured_texts(subset)
    if MEASURE not in measured.measures:
        return []
    stored = raw_rows(entities_of(subset.study).filter(counts=True).values_list("text", "key", "name"))
    entities = frame_of(stored, {"text": "int64", "key": "str", "name": "str"})
    if entities.empty:
        return []
    names, frame, warnings = entities.groupby("key")["name"].first(), measured.frame, []
    corpora = frame[frame["kept"] & frame[MEASURE].notna() & (frame["country"] != "")].groupby(["model", "task"])
    for (model, task), texts in corpora:
        own = entities.assign(country=entities["text"].map(texts["country"])).groupby(["country", "key"]).size()
        per_text = own.div(texts["country"].value_counts(), level="country")
        cases = []
        for finding, weights in _findings(subset, model, task, texts):
            parts = per_text.mul(weights, level="country").groupby("key").sum()
            if total := parts.sum():
                largest = (parts / total).nlargest(FEW)
                cases.append((largest.sum(), finding, [f"“{names[key]}”" for key in largest.index[largest > 0]]))
        if cases and (worst := max(cases))[0] >= MOST:
            share, finding, few = worst
            prefix = f"{corpus_name(model, task)}: " if corpora.ngroups > 1 else ""
            warnings.append(
                f"{prefix}{'All' if share >= 0.995 else percent(share)} of {finding} comes from {joined(few)}. "
                "Read their sentences under Measures, Geo-entities before you quote it."
            )
    return warnings


def _findings(subset: Subset, model: str, task: str, texts: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    """Each significant one in words, with its weight for each country."""

    def significant(table: pd.DataFrame, column: str) -> pd.DataFrame:
        is_own = (table["model"] == model) & (table["task"] == task) & (table[column] == MEASURE)
        return table[is_own & table["significant"].eq(True).fillna(False)]

    gaps, countries = frames.gaps_between_groups(subset)[1], texts.groupby("country").first()
    for gap in significant(gaps[gaps["scope"] == "general"], "measure").itertuples():
        a, b = (countries[gap.by] == group for group in (gap.group_a, gap.group_b))
        yield f"the gap in geo-entities between {gap.group_a} and {gap.group_b}", a / a.sum() - b / b.sum()
    indicators = indicators_of(subset.study)
    for name in significant(frames.correlations_with_indicators(subset), "attribute")["indicator"]:
        values = pd.Series(indicators[name].by_country).reindex(countries.index).dropna()
        yield f"the correlation of geo-entities with {indicator_name(name)}", values - values.mean()
