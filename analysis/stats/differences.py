"""t-tests between every two groups, and their adjustment for multiple comparisons."""

import numpy as np
from scipy import special, stats

from analysis.stats.estimates import MIN_PLACES, Estimates
from analysis.stats.layout import ratio

ADJUSTMENTS = ("holm", "bh")
LEVEL = 0.05


def t_tests(estimates: Estimates, scope: str, student: bool) -> dict[str, np.ndarray]:
    """Each group minus each later one, in the order of `np.triu_indices`. `se` is 0 if neither group varies."""
    a, b = np.triu_indices(len(estimates.estimate), 1)
    v, dfs, n = estimates.variance, estimates.df, estimates.n_texts
    if scope == "general":
        v = np.where(estimates.n_places >= MIN_PLACES, v, np.nan)
    variance, df = v[a] + v[b], welch_df(v[a], dfs[a], v[b], dfs[b])
    if scope == "general":
        df = np.minimum(df, df_cap(estimates.n_places[a], estimates.n_places[b]))
    elif scope == "texts" and student:
        plain = (dfs == n - 1)[a] & (dfs == n - 1)[b]  # A corrected variance is no variance of texts, to be pooled.
        squares = v * n * dfs
        pooled = (squares[a] + squares[b]) / (dfs[a] + dfs[b]) * (ratio(1, n[a]) + ratio(1, n[b]))
        variance, df = np.where(plain, pooled, variance), np.where(plain & (pooled > 0), dfs[a] + dfs[b], df)
    difference, se = estimates.estimate[a] - estimates.estimate[b], np.sqrt(variance)
    t = ratio(difference, se)
    distinct, position = np.unique(df, return_inverse=True)
    margin = special.stdtrit(distinct, 1 - LEVEL / 2)[position] * se
    p = 2 * special.stdtr(df, -np.abs(t))
    return {"difference": difference, "se": se, "t": t, "df": df, "p": p} | {
        "low": difference - margin,
        "high": difference + margin,
    }


def welch_df(v1: np.ndarray, df1: np.ndarray, v2: np.ndarray, df2: np.ndarray) -> np.ndarray:
    return ratio((v1 + v2) ** 2, v1**2 / df1 + v2**2 / df2)


def df_cap(g1: np.ndarray, g2: np.ndarray) -> np.ndarray:
    """Welch's degrees of freedom if places varied alike in both groups, lest a small group look steady by luck."""
    return welch_df(ratio(1, g1), np.where(g1 > 1, g1 - 1, np.nan), ratio(1, g2), np.where(g2 > 1, g2 - 1, np.nan))


def adjusted(p: np.ndarray, method: str) -> np.ndarray:
    """Holm's or Benjamini and Hochberg's p-values. A NaN is no test, and no part of the family."""
    result = np.full(len(p), np.nan)
    tested = np.flatnonzero(~np.isnan(p))
    if method == "holm":
        order = tested[np.argsort(p[tested])]
        result[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    elif len(tested):
        result[tested] = stats.false_discovery_control(p[tested])
    return result
