"""The chance that a planned study reaches a verdict. It follows the tests of `differences` and `against_rest`."""

from typing import NamedTuple

import numpy as np
import scipy
from scipy import special

from analysis.stats.against_rest import PRIOR_DF
from analysis.stats.differences import LEVEL, df_cap, welch_df

QUANTILES = (np.arange(24) + 0.5) / 24


class Design(NamedTuple):
    """One group against another side. The fields are the arguments of `plan`."""

    places: float
    texts_per_place: float
    prevalence: float
    correlation: float
    gap: float
    human_share: float
    miss_rate: float
    false_alarm_rate: float
    raters: float
    seconds_per_rating: float
    groups: float
    labels: float
    versus: str
    hypotheses: float
    expect: str
    other_places: float

    @property
    def other_groups(self) -> float:
        """How many groups make up the other side."""
        return self.groups - 1 if self.versus == "rest" else 1

    @property
    def n_tests(self) -> float:
        """The size of the family that Holm's adjustment runs over."""
        if self.hypotheses:
            return self.hypotheses
        return self.labels * (self.groups if self.other_groups > 1 else self.groups * (self.groups - 1) / 2)

    @property
    def is_lower(self) -> bool:
        return self.expect == "lower" or (self.expect != "higher" and self.prevalence > 0.5)

    def rated(self, places: float) -> int:
        """The rated texts of so many places."""
        return round(places * self.texts_per_place * self.human_share)


class _Side(NamedTuple):
    """What a study may find for one side. `seen` and `mean` have an entry for each of `QUANTILES`."""

    places: float
    df: float
    rated: int
    seen: np.ndarray  # the estimated variance of its mean
    mean: np.ndarray  # its expected estimate, given that variance
    left: float  # the variance of its estimate about `mean`
    floor: float
    places_fixed: float  # the variance in scope `these_places`


def chance_to_find(design: Design, gap: float, /) -> float:
    """The chance of a significant verdict, if the group truly differs by `gap`."""
    own, other = _sides(design, gap)
    quantile = 1 - LEVEL / (2 * design.n_tests)
    se, df = _test(design, own, other)
    bar = special.stdtrit(df, quantile) * se
    if design.other_groups == 1:  # A pair must differ in scope `these_places` too.
        fixed_se = np.sqrt(own.places_fixed + other.places_fixed)
        bar = np.maximum(bar, special.stdtrit(own.rated + other.rated - 2, quantile) * fixed_se)
    return _beyond(bar, own, other)


def chance_to_show_same(design: Design, margin: float, /) -> float:
    """The chance that two one-sided tests put the gap within `margin`, if there is truly none."""
    own, other = _sides(design, 0)
    se, df = _test(design, own, other)
    return 1 - _beyond(np.maximum(margin - special.stdtrit(df, 1 - LEVEL / design.n_tests) * se, 0), own, other)


def _beyond(bar: np.ndarray, own: _Side, other: _Side) -> float:
    """The chance that the estimated gap passes the bar in either direction."""
    difference, se = own.mean - other.mean[:, None], np.sqrt(own.left + other.left)
    return float(np.mean(special.ndtr((difference - bar) / se) + special.ndtr((-difference - bar) / se)))


def _test(design: Design, own: _Side, other: _Side) -> tuple[np.ndarray, np.ndarray]:
    """The standard error and degrees of freedom, with a column for each `own.seen` and a row for each `other.seen`."""
    if design.other_groups == 1:
        v1, v2 = own.seen + own.floor, other.seen[:, None] + other.floor
        df = welch_df(v1, np.array(own.df), v2, np.array(other.df))
        return np.sqrt(v1 + v2), np.minimum(df, df_cap(np.array(own.places), np.array(other.places)))
    squares, other_squares = own.seen * own.places * own.df, other.seen[:, None] * other.places * other.df
    n_groups, all_df = design.other_groups, own.df + other.df
    prior = PRIOR_DF * (squares + other_squares) / all_df
    df1, df2 = PRIOR_DF + own.df, PRIOR_DF + other.df / n_groups
    v1 = (prior + squares) / df1 / own.places + own.floor
    v2 = (prior + other_squares / n_groups) / df2 / other.places + other.floor
    return np.sqrt(v1 + v2), np.minimum(all_df, welch_df(v1, np.array(df1), v2, np.array(df2 * n_groups)))


def _sides(design: Design, gap: float) -> tuple[_Side, _Side]:
    """The group, and the other side. Each array has an entry for both."""
    p = design
    places, n_groups = np.array([p.places, p.other_places]), np.array([1, p.other_groups])
    share = np.clip([p.prevalence + (-gap if p.is_lower else gap), p.prevalence], 1e-6, 1 - 1e-6)
    spread, n = share * (1 - share), places * p.texts_per_place
    ticked = share * (1 - p.miss_rate) + (1 - share) * p.false_alarm_rate
    covariance, model_spread = spread * (1 - p.miss_rate - p.false_alarm_rate), ticked * (1 - ticked)
    weight = np.clip(places @ covariance / max(places @ model_spread, 1e-12), 0, 1)
    error = np.maximum(spread - 2 * weight * covariance + weight**2 * model_spread, 0)
    sampling = (1 / p.human_share - 1) * error / n
    rated = np.array([p.rated(each) for each in places / n_groups])  # in one group
    floor = (1 - p.human_share) / rated**2 * np.exp(-rated * error) / n_groups  # It applies if no error is seen.
    these = spread * (1 - p.correlation) / n + sampling
    general = these + spread * p.correlation / places

    # Places' rates of a rare label are skewed, so that a group's estimated variance is less steady than a chi-square
    # on df, and rises and falls with its estimate.
    df = places - n_groups
    strength = 1 / np.clip(p.correlation, 1e-3, 1 - 1e-3) - 1
    skew, kurtosis = scipy.stats.betabinom.stats(
        p.texts_per_place, share * strength, (1 - share) * strength, moments="sk"
    )
    signal = 1 - sampling / general  # The sampling error is taken as normal.
    unsteadiness = 2 / np.maximum(df, 1) + kurtosis * signal**2 / places
    luck = special.gammaincinv(1 / unsteadiness[:, None], QUANTILES)
    luck = np.maximum(luck / np.maximum(luck.mean(axis=1, keepdims=True), 1e-300), 1e-9)
    tie = skew * signal**1.5 / np.sqrt(places * unsteadiness)  # The correlation of the two.
    mean = share[:, None] + (tie * np.sqrt(general / unsteadiness))[:, None] * (luck - 1)
    columns = places, df, rated, general[:, None] * luck, mean, general * (1 - tie**2), floor, these + floor
    own, other = (_Side(*values) for values in zip(*columns, strict=True))
    return own, other
