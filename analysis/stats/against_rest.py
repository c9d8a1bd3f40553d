"""Each group against all other places, and whether the groups differ at all. See docs/methods.md."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from analysis.stats.differences import TTests
from analysis.stats.estimates import MIN_PLACES, Estimates
from analysis.stats.layout import ratio

PRIOR_DF = 10  # the weight of the pooled variance in each group's own; chosen by simulation


class PlaceMeans(NamedTuple):
    """The means of each group's places, summed up. A group with no estimate has 0 throughout."""

    n: np.ndarray
    mean: np.ndarray
    squares: np.ndarray  # about `mean`
    floor: np.ndarray

    @classmethod
    def of(cls, estimates: Estimates, scope: str) -> "PlaceMeans":
        """In scope `texts`, each text stands in for a place."""
        units = estimates.n_texts if scope == "texts" else estimates.n_places
        count = np.where(np.isnan(estimates.estimate), 0, units)
        squares = np.maximum(estimates.variance - estimates.floor, 0) * count * (count - 1)
        return cls(count, np.nan_to_num(estimates.estimate), np.nan_to_num(squares), estimates.floor * (count > 0))

    @property
    def df(self) -> np.ndarray:
        return np.maximum(self.n - 1, 0)


@dataclass(frozen=True)
class AgainstRest:
    """Each group of `first` against all other places. It offers what `differences.Pairs` does."""

    first: np.ndarray
    count: np.ndarray  # of every group's places

    def test(self, own: Estimates, others: Estimates, scope: str) -> TTests:
        return rest_tests(PlaceMeans.of(own, scope), PlaceMeans.of(others, scope), self.first)

    def opposite(self, by_group: np.ndarray) -> np.ndarray:
        return _weights_of_rest(self.count, self.first) @ np.nan_to_num(by_group)

    def share_opposite(self, relation: np.ndarray) -> np.ndarray:
        return (_weights_of_rest(self.count, self.first) * relation[self.first]).sum(axis=1)


def rest_tests(own: PlaceMeans, others: PlaceMeans, groups: np.ndarray) -> TTests:
    """A tested group's figures come from `own`, and those of its rest from `others`."""
    # Each array below has a row for each tested group, and a column for every group.
    is_own = groups[:, None] == np.arange(len(own.n))
    count, mean, squares, floor = (np.where(is_own, mine, theirs) for mine, theirs in zip(own, others, strict=True))
    weight, df = is_own - _weights_of_rest(others.n, groups), np.maximum(count - 1, 0)
    pooled = ratio(squares.sum(axis=1), df.sum(axis=1))
    moderated = (PRIOR_DF * pooled[:, None] + squares) / (PRIOR_DF + df)
    parts = weight**2 * (moderated / np.maximum(count, 1) + floor)
    variance = np.where(own.n[groups] >= MIN_PLACES, parts.sum(axis=1), np.nan)
    satterthwaite = ratio(variance**2, (parts**2 / (PRIOR_DF + df)).sum(axis=1))
    difference = np.where(own.n[groups] > 0, (weight * mean).sum(axis=1), np.nan)
    return TTests(difference, np.sqrt(variance), np.minimum(df.sum(axis=1), satterthwaite))


def _weights_of_rest(count: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each of `groups`, every other group's share of its rest. NaN if it has no rest."""
    in_rest = np.where(groups[:, None] == np.arange(len(count)), 0, count)
    return ratio(in_rest, in_rest.sum(axis=1, keepdims=True))


def any_gap(means: PlaceMeans) -> float:
    """The p-value of a one-way analysis of variance on the places' means."""
    df_between, df_within = np.count_nonzero(means.n) - 1, means.df.sum()
    if df_between < 1 or not means.squares.sum() > 0:
        return np.nan
    between = means.n @ (means.mean - np.average(means.mean, weights=means.n)) ** 2
    return float(special.fdtrc(df_between, df_within, between / df_between / (means.squares.sum() / df_within)))


def varies_far_more(means: PlaceMeans) -> np.ndarray:
    """Whether a group's places vary at least four times as much as the others', and by more than chance."""
    df_rest = means.df.sum() - means.df
    own, rest = ratio(means.squares, means.df), ratio(means.squares.sum() - means.squares, df_rest)
    times = own / np.maximum(rest, 1e-300)
    return (times >= 4) & (special.fdtrc(means.df, df_rest, times) < 0.01)
