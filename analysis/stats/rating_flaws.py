"""The checks on a study's ratings as a whole, for statistics that are no comparison of groups."""

import pandas as pd

from analysis.stats.layout import read_layout
from analysis.stats.merging import read_design
from analysis.stats.threats.screening import Screening
from labeling.codebook import Codebook
from labeling.reliability.votes import Ratings


def rating_flaws(
    texts: pd.DataFrame,
    ratings: pd.DataFrame,
    model: pd.DataFrame,
    *,
    codebook: Codebook,
    raters: int | pd.Series,
    design: pd.DataFrame,
) -> set[str]:
    """The names of those that would withhold verdicts between regions.

    `model` has the rows of `texts`, and a column of scores for each label. The other arguments are as in `compare`.
    """
    texts = texts[["id", "region"]]
    layout = read_layout(texts, "region", None)
    if ratings.empty or not layout.groups:
        return set()
    screening = Screening(texts, layout, codebook, by="region", cluster=None, design=design, failed=None)
    table, scores = Ratings(ratings), ((label, model[label].to_numpy(float)[layout.rows]) for label in model)
    screening.check_ratings(table, raters)
    screening.check_design(read_design(design, False, layout), table, scores)
    return {check.check for check in screening.checks if check.withholds and not check.source}
