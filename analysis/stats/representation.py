"""How often replies name a city of each of the UN's 22 subregions."""

import numpy as np
import pandas as pd
import scipy

from analysis.stats.layout import ratio
from labeling import geo

COLUMNS = ["subregion", "n_texts", "p", "unique_cities", "top_city", "top_city_share", "low", "high", "n_searched"]
MIN_PROMPTS = 3
TOO_FEW_PROMPTS = f"The interval holds for these prompts only: it takes {MIN_PROMPTS} known prompts to speak of others."
BANDS = ((0, "never"), (0.1, "up to 10%"), (0.25, "over 10%, up to 25%"), (1, "over 25%"))


def representation(mentions: pd.DataFrame, n_searched: int, prompts: pd.Series | None = None) -> pd.DataFrame:
    """`mentions` has `id` (the reply), `city`, `subregion`, and `geonames_id` to tell namesakes apart.

    `n_texts` of the `n_searched` replies name a city of the subregion, and `p` is that share. A city counts once in a
    reply. Cities that tie for the top are all named.

    `prompts` has each searched reply's prompt, by its id. With 3 or more different ones, `scope` is "general", and the
    95% interval from `low` to `high` holds for prompts like these. Otherwise `scope` is "these_prompts", and it is
    Wilson's over the replies, as `low_these_prompts` and `high_these_prompts` always are.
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
            low, high = scipy.stats.binomtest(row["n_texts"], n_searched).proportion_ci(method="wilson")
            p = row["n_texts"] / n_searched
            row |= {"p": p, "low": low, "high": high, "band": next(name for most, name in BANDS if p <= most)}
        rows.append(
            row | {"n_searched": n_searched, "note": TOO_FEW_PROMPTS if n_searched else "No text has been searched."}
        )
    table = pd.DataFrame(rows, columns=[*COLUMNS, "band", "note"])
    table = table.astype(dict.fromkeys(["p", "top_city_share", "low", "high"], float) | {"band": "str"})
    n_prompts = 0 if prompts is None else prompts.nunique()
    table = table.assign(
        scope="these_prompts", n_prompts=n_prompts, low_these_prompts=table["low"], high_these_prompts=table["high"]
    )
    if prompts is None or n_prompts < MIN_PROMPTS:
        return table
    low, high = _for_like_prompts(named, prompts)
    return table.assign(low=low, high=high, scope="general", note="")


def _for_like_prompts(named: pd.DataFrame, prompts: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Each subregion's Wilson interval, on the number of unrelated replies that would tell as much as these do."""
    prompt = pd.Series(pd.factorize(prompts, use_na_sentinel=False)[0], prompts.index)
    sizes, once_each = np.bincount(prompt), named.drop_duplicates(["id", "subregion"])
    n, n_prompts = len(prompts), len(sizes)
    naming = (prompt[once_each["id"][once_each["subregion"] == name]] for name in geo.subregions())
    hits = np.array([np.bincount(each, minlength=n_prompts) for each in naming])
    p = hits.sum(axis=1) / n
    if_unrelated = p * (1 - p) / n
    variance = n_prompts / (n_prompts - 1) * ((hits - np.outer(p, sizes)) ** 2).sum(axis=1) / n**2
    # A subregion that few prompts bring up looks steady by luck. The others show how alike one prompt's replies are.
    # If no subregion varies, nothing shows that a second reply to a prompt adds anything.
    pooled = variance.sum() / if_unrelated.sum() if if_unrelated.any() else sizes @ sizes / n
    design_effect = np.fmax(ratio(variance, if_unrelated), max(pooled, 1))
    s = scipy.stats.t.ppf(0.975, n_prompts - 1) ** 2 * design_effect / n
    margin = np.sqrt(s * p * (1 - p) + s**2 / 4)
    return np.clip((p + s / 2 - margin) / (1 + s), 0, p), np.clip((p + s / 2 + margin) / (1 + s), p, 1)
