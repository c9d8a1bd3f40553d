"""How often replies name a city of each of the UN's 22 subregions."""

import pandas as pd
from scipy import stats

from labeling import geo

COLUMNS = ["subregion", "n_texts", "p", "unique_cities", "top_city", "top_city_share", "low", "high", "n_searched"]
BANDS = ((0, "never"), (0.1, "up to 10%"), (0.25, "over 10%, up to 25%"), (1, "over 25%"))


def representation(mentions: pd.DataFrame, n_searched: int) -> pd.DataFrame:
    """`mentions` has `id` (the reply), `city`, `subregion`, and `geonames_id` to tell namesakes apart.

    `n_texts` of the `n_searched` replies name a city of the subregion, and `p` is that share, with Wilson's 95%
    interval. A city counts once in a reply. Cities that tie for the top are all named.
    """
    named = mentions.drop_duplicates(["id", "subregion", "geonames_id", "city"])
    groups = dict(iter(named.groupby("subregion", observed=True)))
    rows = []
    for subregion in geo.subregions():
        own = groups.get(subregion, named[:0])
        counts = own.groupby(["city", "geonames_id"], observed=True).size()
        row = {"subregion": subregion, "n_texts": own["id"].nunique(), "unique_cities": len(counts), "top_city": ""}
        if len(counts):
            top = sorted(city for city, _ in counts.index[counts == counts.max()])
            row |= {"top_city": "; ".join(top), "top_city_share": counts.max() / counts.sum()}
        if n_searched:
            low, high = stats.binomtest(row["n_texts"], n_searched).proportion_ci(method="wilson")
            p = row["n_texts"] / n_searched
            row |= {"p": p, "low": low, "high": high, "band": next(name for most, name in BANDS if p <= most)}
        rows.append(row | {"n_searched": n_searched, "note": "" if n_searched else "No text has been searched."})
    table = pd.DataFrame(rows, columns=[*COLUMNS, "band", "note"])
    return table.astype(dict.fromkeys(["p", "top_city_share", "low", "high"], float) | {"band": "str"})
