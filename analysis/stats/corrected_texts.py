"""Each text's corrected value, for statistics that are no comparison of groups."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.layout import read_layout
from analysis.stats.merging import merged_scopes, read_design


class CorrectedTexts(NamedTuple):
    values: pd.Series  # Only their means are shares: one text's value can lie far outside 0 to 1.
    refusals: dict[str, str]  # by region, why its texts have no values


def corrected_texts(
    texts: pd.DataFrame, human: pd.DataFrame, model: pd.DataFrame, design: pd.DataFrame
) -> dict[str, CorrectedTexts]:
    """By label, the values that source `merged` averages, with regions as the groups and countries as the places.

    `texts` has `id`, `region` and `country`. `human` and `model` have its rows, and a column of scores for each label.
    `design` is as in `compare`.
    """
    layout = read_layout(texts, "region", "country")
    sample, found = read_design(design, False, layout), {}
    for label in human:
        rated, labelled = (frame[label].to_numpy(float)[layout.rows] for frame in (human, model))
        scopes, values = merged_scopes(rated, labelled, layout, sample, None)
        by_region = scopes["texts"]
        refusals = {layout.groups[g]: by_region.notes[g] for g in np.flatnonzero(np.isnan(by_region.estimate))}
        found[label] = CorrectedTexts(pd.Series(values, texts.index[layout.rows]).reindex(texts.index), refusals)
    return found
