"""t-tests between two groups, and their adjustment for multiple comparisons."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from scipy import special

from analysis.stats.estimates import MIN_PLACES, Estimates
from analysis.stats.layout import ratio
from labeling.errors import UserError

ADJUSTMENTS = ("holm", "bh")
LEVEL = 0.05


@dataclass(frozen=True)
class TTests:
    """An entry per gap. `se` is 0 if neither side varies, and NaN if there can be no test."""

    difference: np.ndarray
    se: np.ndarray
    df: np.ndarray

    @property
    def t(self) -> np.ndarray:
        return ratio(self.difference, self.se)

    @cached_property
    def p(self) -> np.ndarray:
        return 2 * special.stdtr(self.df, -np.abs(self.t))

    def quantile(self, coverage: float = 1 - LEVEL) -> np.ndarray:
        """How many standard errors an interval reaches to each side."""
        distinct, position = np.unique(self.df, return_inverse=True)
        return special.stdtrit(distinct, (1 + coverage) / 2)[position]

    def interval(self, coverage: float = 1 - LEVEL) -> tuple[np.ndarray, np.ndarray]:
        margin = self.quantile(coverage) * self.se
        return self.difference - margin, self.difference + margin

    def columns(self) -> dict[str, np.ndarray]:
        low, high = self.interval()
        figures = {"difference": self.difference, "se": self.se, "t": self.t, "df": self.df, "p": self.p}
        return figures | {"low": low, "high": high}


@dataclass(frozen=True)
class Pairs:
    """Each group of `first` against the one in the same position of `second`."""

    first: np.ndarray
    second: np.ndarray
    student: bool = False

    def test(self, own: Estimates, others: Estimates, scope: str) -> TTests:
        """The first groups' figures come from `own`, and the second groups' from `others`."""
        a, b = self.first, self.second
        v1, v2 = _testable_variance(own, scope)[a], _testable_variance(others, scope)[b]
        df1, df2, n1, n2 = own.df[a], others.df[b], own.n_texts[a], others.n_texts[b]
        variance, df = v1 + v2, welch_df(v1, df1, v2, df2)
        if scope == "general":
            df = np.minimum(df, df_cap(own.n_places[a], others.n_places[b]))
        elif scope == "texts" and self.student:
            plain = (df1 == n1 - 1) & (df2 == n2 - 1)  # A corrected variance is no variance of texts, to be pooled.
            pooled = (v1 * n1 * df1 + v2 * n2 * df2) / (df1 + df2) * (ratio(1, n1) + ratio(1, n2))
            variance, df = np.where(plain, pooled, variance), np.where(plain & (pooled > 0), df1 + df2, df)
        return TTests(own.estimate[a] - others.estimate[b], np.sqrt(variance), df)

    def opposite(self, by_group: np.ndarray) -> np.ndarray:
        """The other side's value, for each gap."""
        return by_group[self.second]

    def share_opposite(self, relation: np.ndarray) -> np.ndarray:
        """How much of the other side is in a relation, which is a matrix of groups by groups, to the first."""
        return relation[self.first, self.second]


@dataclass(frozen=True)
class Weighted:
    """Sides that are mixes of groups. Each matrix has a row for each gap, and a column for each group."""

    first: np.ndarray
    own: np.ndarray
    other: np.ndarray  # all 0 for a side that stands alone

    def opposite(self, by_group: np.ndarray) -> np.ndarray:
        return self.other @ np.nan_to_num(by_group)

    def share_opposite(self, relation: np.ndarray) -> np.ndarray:
        size = len(relation)  # A last column may stand for the texts with no group.
        return (self.own[:, :size] @ relation * self.other[:, :size]).sum(axis=1)


def _testable_variance(estimates: Estimates, scope: str) -> np.ndarray:
    if scope == "general":
        return np.where(estimates.n_places >= MIN_PLACES, estimates.variance, np.nan)
    return estimates.variance


def welch_df(v1: np.ndarray, df1: np.ndarray, v2: np.ndarray, df2: np.ndarray) -> np.ndarray:
    return ratio((v1 + v2) ** 2, v1**2 / df1 + v2**2 / df2)


def df_cap(g1: np.ndarray, g2: np.ndarray) -> np.ndarray:
    """Welch's degrees of freedom if places varied alike in both groups, lest a small group look steady by luck."""
    return welch_df(ratio(1, g1), np.where(g1 > 1, g1 - 1, np.nan), ratio(1, g2), np.where(g2 > 1, g2 - 1, np.nan))


def check_adjustment(adjust: str) -> None:
    if adjust not in ADJUSTMENTS:
        raise UserError(f"There is no adjustment {adjust!r}. Choose {' or '.join(ADJUSTMENTS)}.")


def adjusted(p: np.ndarray, method: str) -> np.ndarray:
    """Holm's or Benjamini and Hochberg's p-values. A NaN is no test, and no part of the family."""
    result = np.full(len(p), np.nan)
    tested = np.flatnonzero(~np.isnan(p))
    if method == "holm":
        order = tested[np.argsort(p[tested])]
        result[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    elif len(tested):
        result[tested] = scipy.stats.false_discovery_control(p[tested])
    return result
