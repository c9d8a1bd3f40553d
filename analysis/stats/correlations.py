"""Country means of texts' measures, and their correlations with indicators such as GDP per capita."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from analysis.stats.differences import adjusted
from labeling.reliability.labels import require

KEYS = ["model", "task", "attribute"]
FIGURES = ["r", "p", "p_adjusted", "low", "high", "spearman", "spearman_p", "r_log", "p_log"]
MIN_COUNTRIES = 3


def country_means(texts: pd.DataFrame, attributes: Sequence[str]) -> pd.DataFrame:
    """Average texts to places, places to countries, and countries over seeds, for each model and task.

    `texts` has `country`, the attributes, and if it likes `place`, `seed`, `model` and `task`. Texts with no country,
    and missing values, are passed over. Gives model, task, attribute, country, mean, n_texts and n_places.
    """
    require(texts, "texts", "country", *attributes)
    names = ["model", "task", "country", "seed", "place"]
    keys = texts.reindex(columns=names).astype(object).fillna("").astype("category")
    parts = []
    for attribute in attributes:
        frame = keys.assign(value=texts[attribute].astype("Float64").to_numpy(dtype=float, na_value=np.nan))
        frame = frame[frame["value"].notna() & (frame["country"] != "")]
        means = frame.groupby(names, observed=True)["value"].mean()
        for depth in (4, 3):
            means = means.groupby(names[:depth], observed=True).mean()
        counts = frame.groupby(names[:3], observed=True)["place"].agg(n_texts="size", n_places="nunique")
        parts.append(counts.assign(mean=means, attribute=attribute).reset_index())
    columns = [*KEYS, "country", "mean", "n_texts", "n_places"]
    table = pd.concat(parts)[columns] if parts else pd.DataFrame(columns=columns)
    table = table.astype(dict.fromkeys(columns[:4], str) | {"mean": float, "n_texts": int, "n_places": int})
    return table.sort_values(["model", "task"], kind="stable", ignore_index=True)


def correlations(
    means: pd.DataFrame, indicators: Mapping[str, Mapping[str, float]], adjust: str = "holm"
) -> pd.DataFrame:
    """Correlate `country_means` with each indicator, which maps ISO alpha-2 codes to values.

    `r` is Pearson's, with Fisher's 95% interval, and `r_log` is Pearson's with the indicator's logarithm. The family of
    `p_adjusted` is the whole table. `left_out` lists the countries that have a mean but no value of the indicator.
    """
    rows = []
    for key, group in means.groupby(KEYS, sort=False):
        for name, values in indicators.items():
            x = np.array([values.get(code, np.nan) for code in group["country"]], dtype=float)
            known = ~np.isnan(x)
            row = dict(zip(KEYS, key, strict=True)) | {"indicator": name, "n": int(known.sum())}
            row["left_out"] = " ".join(sorted(group["country"][~known]))
            rows.append(row | _correlate(x[known], group["mean"].to_numpy()[known]))
    table = pd.DataFrame(rows, columns=[*KEYS, "indicator", "n", *FIGURES, "left_out", "note"])
    table = table.astype(dict.fromkeys(FIGURES, float) | {"n": int})
    return table.assign(p_adjusted=adjusted(table["p"].to_numpy(), adjust))


def _correlate(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    if len(x) < MIN_COUNTRIES:
        return {"note": f"A correlation needs at least {MIN_COUNTRIES} countries with both values."}
    for values, what in ((y, "attribute"), (x, "indicator")):
        if np.ptp(values) <= 1e-12 * np.abs(values).max():  # Averaging equal values leaves rounding error.
            return {"note": f"The {what} is the same for every country."}
    # Rounding error must not break a tie either.
    pearson, spearman = stats.pearsonr(x, y), stats.spearmanr(x, np.round(y / np.abs(y).max(), 12))
    low, high = pearson.confidence_interval()
    row = {"r": pearson.statistic, "p": pearson.pvalue, "low": low, "high": high}
    row |= {"spearman": spearman.statistic, "spearman_p": spearman.pvalue}
    if x.min() <= 0:
        return row | {"note": "The indicator is not positive everywhere, so it has no logarithm."}
    logged = stats.pearsonr(np.log(x), y)
    return row | {"r_log": logged.statistic, "p_log": logged.pvalue, "note": ""}
