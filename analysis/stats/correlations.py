"""Country means of texts' measures, and their correlations with indicators such as GDP per capita."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy

from analysis.stats.differences import LEVEL, adjusted
from labeling import geo
from labeling.reliability.labels import require

KEYS = ["model", "task", "attribute"]
FIGURES = ["r", "p", "p_adjusted", "low", "high", "spearman", "spearman_p", "r_log", "p_log"]
CLUSTERED = ["low_clustered", "high_clustered", "p_clustered", "p_clustered_adjusted"]
MIN_COUNTRIES = 3
MIN_SUBREGIONS = 3
UNCORRECTED = "No verdict for uncorrected model labels: a pattern may come from the labelling model's own errors."


def country_means(texts: pd.DataFrame, attributes: Sequence[str]) -> pd.DataFrame:
    """Average texts to places, places to countries, and countries over seeds, for each model and task.

    `texts` has `country`, the attributes, and if it likes `place`, `seed`, `model` and `task`. Texts with no country,
    and missing values, are passed over. Gives model, task, attribute, country, mean, n_texts and n_places.
    """
    require(texts, "texts", "country", *attributes)
    names = ["model", "task", "country", "seed", "place"]
    keys = pd.DataFrame({name: _as_categories(cells) for name, cells in texts.reindex(columns=names).items()})
    has_country = (keys["country"] != "").to_numpy()
    parts = []
    for attribute in attributes:
        frame = keys.assign(value=texts[attribute].astype("Float64").to_numpy(dtype=float, na_value=np.nan))
        frame = frame[frame["value"].notna() & has_country]
        means = frame.groupby(names, observed=True)["value"].mean()
        for depth in (4, 3):
            means = means.groupby(names[:depth], observed=True).mean()
        counts = frame.groupby(names[:3], observed=True)["place"].agg(n_texts="size", n_places="nunique")
        parts.append(counts.assign(mean=means, attribute=attribute).reset_index())
    columns = [*KEYS, "country", "mean", "n_texts", "n_places"]
    table = pd.concat(parts)[columns] if parts else pd.DataFrame(columns=columns)
    table = table.astype(dict.fromkeys(columns[:4], str) | {"mean": float, "n_texts": int, "n_places": int})
    return table.sort_values(["model", "task"], kind="stable", ignore_index=True)


def _as_categories(cells: pd.Series) -> pd.Series:
    """An empty cell is "". Strings are left as they are, since an object for each would take much memory."""
    return (cells if cells.dtype == "str" else cells.astype(object)).fillna("").astype("category")


def correlations(
    means: pd.DataFrame,
    indicators: Mapping[str, Mapping[str, float]],
    adjust: str = "holm",
    *,
    withheld: Mapping[tuple[str, str, str], str] | None = None,
) -> pd.DataFrame:
    """Correlate `country_means` with each indicator, which maps ISO alpha-2 codes to values.

    `r` is Pearson's, with Fisher's 95% interval, and `r_log` is Pearson's with the indicator's logarithm. `left_out`
    lists the countries that have a mean but no value of the indicator.

    `p`, `p_adjusted`, `low` and `high` take countries as unrelated, but neighbours resemble each other. The columns
    named `clustered` allow for that, and `significant` rests on them. It is NA for too few subregions, where `means`
    has a column `source` that says "model", and where `withheld` has a reason for the model, task and attribute. The
    last two are no part of the family of adjustment, which is otherwise the whole table. The reason is in the column
    `withheld`, and opens `note`.
    """
    rows, withheld = [], withheld or {}
    for key, group in means.groupby(KEYS, sort=False):
        is_uncorrected = "source" in group and (group["source"] == "model").any()
        reason = withheld.get(key) or (UNCORRECTED if is_uncorrected else "")
        subregions = np.array([_subregion(code) for code in group["country"]])
        for name, values in indicators.items():
            x = np.array([values.get(code, np.nan) for code in group["country"]], dtype=float)
            known = ~np.isnan(x)
            x, y = x[known], group["mean"].to_numpy()[known]
            row = (
                dict(zip(KEYS, key, strict=True)) | {"indicator": name, "n": len(x), "withheld": ""} | _correlate(x, y)
            )
            row |= {"left_out": " ".join(sorted(group["country"][~known])), "n_subregions": len(set(subregions[known]))}
            if "r" in row:
                row |= {"withheld": reason} if reason else _among_neighbours(x, y, subregions[known], row)
                row["note"] = f"{row['withheld']} {row['note']}".strip()
            rows.append(row | {"p_in_family": np.nan if reason else row.get("p")})
    return _with_verdicts(rows, adjust)


def _with_verdicts(rows: list[dict[str, Any]], adjust: str) -> pd.DataFrame:
    columns = [*KEYS, "indicator", "n", *FIGURES, "left_out", "note", "n_subregions", *CLUSTERED, "withheld"]
    table = pd.DataFrame(rows, columns=columns)
    table = table.astype(dict.fromkeys([*FIGURES, *CLUSTERED], float) | {"n": int, "n_subregions": int})
    clustered = adjusted(table["p_clustered"].to_numpy(), adjust)
    return table.assign(
        p_adjusted=adjusted(np.array([row["p_in_family"] for row in rows], dtype=float), adjust),
        p_clustered_adjusted=clustered,
        significant=pd.arrays.BooleanArray(clustered < LEVEL, np.isnan(clustered)),
    )


def _subregion(code: str) -> str:
    """A code that is no known country's has no neighbours."""
    country = geo.countries().get(code)
    return country.subregion if country and country.subregion else code


def _is_constant(values: np.ndarray) -> bool:
    return np.ptp(values) <= 1e-12 * np.abs(values).max()  # Averaging equal values leaves rounding error.


def _fishers_z(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.arctanh(np.clip(np.corrcoef(x, y)[0, 1], -1 + 1e-12, 1 - 1e-12)))


def _among_neighbours(x: np.ndarray, y: np.ndarray, subregions: np.ndarray, plain: dict[str, Any]) -> dict[str, Any]:
    """The clustered figures, by a jackknife that leaves out each subregion. They are never surer than the `plain` ones.

    A regression's clustered error would not do: one very rich country moves a slope far more than it moves r.
    """
    others = [subregions != name for name in np.unique(subregions)]
    if len(others) < MIN_SUBREGIONS or len(x) <= MIN_COUNTRIES:
        needed = f"{MIN_COUNTRIES + 1} countries from {MIN_SUBREGIONS} subregions"
        return {"withheld": f"No verdict: neighbours resemble each other, so a test needs at least {needed}."}
    if any(_is_constant(x[kept]) or _is_constant(y[kept]) for kept in others):
        return {"withheld": "No verdict: the pattern rests on only one subregion."}
    z, df = _fishers_z(x, y), len(others) - 1
    se = np.sqrt(df * np.mean([(_fishers_z(x[kept], y[kept]) - z) ** 2 for kept in others]))
    margin = scipy.stats.t.ppf(1 - LEVEL / 2, df) * se
    return {
        "low_clustered": min(np.tanh(z - margin), plain["low"]),
        "high_clustered": max(np.tanh(z + margin), plain["high"]),
        "p_clustered": max(2 * scipy.stats.t.sf(abs(z) / se, df) if se else 0, plain["p"]),
    }


def _correlate(x: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    if len(x) < MIN_COUNTRIES:
        return {"note": f"A correlation needs at least {MIN_COUNTRIES} countries with both values."}
    for values, what in ((y, "attribute"), (x, "indicator")):
        if _is_constant(values):
            return {"note": f"The {what} is the same for every country."}
    # Rounding error must not break a tie either.
    pearson, spearman = scipy.stats.pearsonr(x, y), scipy.stats.spearmanr(x, np.round(y / np.abs(y).max(), 12))
    low, high = pearson.confidence_interval()
    row = {"r": pearson.statistic, "p": pearson.pvalue, "low": low, "high": high}
    row |= {"spearman": spearman.statistic, "spearman_p": spearman.pvalue}
    if x.min() <= 0:
        return row | {"note": "The indicator is not positive everywhere, so it has no logarithm."}
    logged = scipy.stats.pearsonr(np.log(x), y)
    return row | {"r_log": logged.statistic, "p_log": logged.pvalue, "note": ""}
