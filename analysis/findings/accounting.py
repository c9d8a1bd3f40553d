"""What became of every text, group by group."""

import numpy as np
import pandas as pd

from analysis.findings.comparing import comparison
from analysis.findings.evidence import failed_requests
from analysis.stats.threats.nesting import with_countries_as_places
from labeling.tables.frames import CLUSTER, rounds_in_use
from labeling.tables.reading import raw_rows
from labeling.tables.scores import label_scores
from labeling.tables.subsets import Subset, once

COLUMNS = ["group", "places", "requested", "failed", "texts", "drawn", "skipped", "finished", "labelled"]


@once
def accounts(subset: Subset) -> pd.DataFrame:
    """A row for each group, and one with an empty name for the texts that have none.

    `drawn` are the texts that raters get or have met. `skipped` are those that a rater passed over and that are still
    unfinished. `places` are those that the tests count, so they may be countries.
    """
    data, by, scored = subset.data, subset.options.by, has_scores(subset)
    slots = rounds_in_use(subset.study, subset.options)[-1].slots.filter(drawn=True)
    is_skipped = (data.design["skipped"] != "") & ~scored["human"]
    is_drawn = data.texts.index.isin(np.fromiter((pk for (pk,) in raw_rows(slots.values_list("text"))), "int64"))
    each_text = {
        "texts": 1,
        "drawn": is_drawn | is_skipped | (data.design["round"] > 0),
        "skipped": is_skipped,
        "finished": scored["human"],
        "labelled": scored.get("model", False),
    }
    groups = data.texts[by].fillna("")
    table = pd.DataFrame(each_text, index=data.texts.index).groupby(groups).sum()
    table["places"] = places_as_tested(subset).groupby(groups).nunique()
    table = table.join(failed_requests(subset)[by].value_counts().rename("failed"), how="outer").fillna(0).astype(int)
    table["requested"] = table["texts"] + table["failed"]
    return table.rename_axis("group").reset_index()[COLUMNS]


def places_as_tested(subset: Subset) -> pd.Series:
    texts = subset.data.texts
    if comparison(subset).by_country:
        return with_countries_as_places(texts)["place"]
    return texts[CLUSTER]


def has_scores(subset: Subset) -> dict[str, pd.Series]:
    """By source, whether each text has a score for any label."""
    return {source: scores.notna().any(axis=1) for source, scores in label_scores(subset).items()}
