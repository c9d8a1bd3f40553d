"""What a study of a given size can detect, and what it costs in rater hours."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from analysis.stats.differences import LEVEL, welch_df
from analysis.stats.estimates import MIN_PLACES
from analysis.stats.merging import FEW_HUMAN, MIN_HUMAN
from labeling.errors import UserError

Numbers = float | Sequence[float]
TARGET_POWER = 0.8
QUANTILES = (np.arange(24) + 0.5) / 24


class PlanInputs(NamedTuple):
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

    @property
    def rated(self) -> int:
        """The rated texts of one group."""
        return round(self.places * self.texts_per_place * self.human_share)


def plan(
    *,
    places: Numbers,
    texts_per_place: Numbers,
    prevalence: Numbers,
    correlation: Numbers = 0.1,
    gap: Numbers = 0.1,
    human_share: Numbers = 1.0,
    miss_rate: Numbers = 0.15,
    false_alarm_rate: Numbers = 0.05,
    raters: Numbers = 3,
    seconds_per_rating: Numbers = 30,
    groups: Numbers = 2,
    labels: Numbers = 1,
) -> pd.DataFrame:
    """The power of the headline test (scope `general`). Any input may be a list; each combination gets a row.

    Each of `groups` has `places` places, whose texts have the within-place `correlation`. A label has `prevalence` in
    one group, and differs by `gap` in another: higher, or lower if the prevalence is over a half. Raters label
    `human_share` of the texts. Below 1, a model labels them all, missing `miss_rate` of the raters' ticks and ticking
    `false_alarm_rate` of the other texts. The level is 5% divided among all `labels` and pairs of groups, which is
    what Holm's adjustment asks of a lone true gap. `raters` and `seconds_per_rating` set only the cost.

    Columns: the inputs, then `power` (to find `gap`), `detectable_gap` (found with 80% power), `n_texts`, `n_rated`
    and `rater_hours` (of all groups together), and `note`.
    """
    given = [places, texts_per_place, prevalence, correlation, gap, human_share, miss_rate, false_alarm_rate, raters]
    given += [seconds_per_rating, groups, labels]
    rows = [_row(PlanInputs(*values)) for values in product(*(np.atleast_1d(value).tolist() for value in given))]
    return pd.DataFrame(rows)


def _row(p: PlanInputs) -> dict[str, Any]:
    _check(p)
    row = p._asdict() | {"power": np.nan, "detectable_gap": np.nan, "n_texts": p.groups * p.places * p.texts_per_place}
    row |= {"n_rated": p.groups * p.rated, "rater_hours": p.groups * p.rated * p.raters * p.seconds_per_rating / 3600}
    if p.places < MIN_PLACES:
        return row | {"note": f"A test that generalises needs at least {MIN_PLACES} places in each group."}
    if p.human_share < 1 and p.rated < MIN_HUMAN:
        return row | {"note": f"Correcting the model needs {MIN_HUMAN} rated texts in each group, not {p.rated}."}
    if not _power(p, 0) < 3 * LEVEL:  # With no gap, the power should be the level.
        return row | {"note": "The label would vary on too few texts or places to predict the power. Add places."}
    notes = []
    widest = max(p.prevalence, 1 - p.prevalence)
    if p.gap <= widest:
        row["power"] = _power(p, p.gap)
    else:
        notes.append(f"From this prevalence, no gap can be wider than {widest:g}.")
    if _power(p, widest) > TARGET_POWER:
        row["detectable_gap"] = optimize.brentq(lambda gap: _power(p, gap) - TARGET_POWER, 0, widest, xtol=1e-5)
    else:
        notes.append(f"No gap can be found with {TARGET_POWER:.0%} power. Add places.")
    if p.human_share < 1 and p.rated < FEW_HUMAN:
        notes.append(f"Only {p.rated} rated texts in each group; {FEW_HUMAN} or more are safer.")
    return row | {"note": " ".join(notes)}


def _power(p: PlanInputs, gap: float) -> float:
    """The chance that scopes `general` and `these_places` are both significant, as the verdict requires."""
    share = np.clip([p.prevalence, p.prevalence + (gap if p.prevalence <= 0.5 else -gap)], 1e-6, 1 - 1e-6)
    spread, n = share * (1 - share), p.places * p.texts_per_place
    ticked = share * (1 - p.miss_rate) + (1 - share) * p.false_alarm_rate
    covariance, model_spread = spread * (1 - p.miss_rate - p.false_alarm_rate), ticked * (1 - ticked)
    weight = np.clip(covariance.sum() / max(model_spread.sum(), 1e-12), 0, 1)
    error = np.maximum(spread - 2 * weight * covariance + weight**2 * model_spread, 0)
    sampling = (1 / p.human_share - 1) * error / n
    floor = (1 - p.human_share) / p.rated**2 * np.exp(-p.rated * error)  # It applies if no error is seen.
    these = spread * (1 - p.correlation) / n + sampling
    general = these + spread * p.correlation / p.places

    quantile = 1 - LEVEL / (p.labels * p.groups * (p.groups - 1))
    df = np.array(p.places - 1)
    # Average over a grid of the two estimated variances. Places' rates of a rare label are skewed, so that a group's
    # estimated variance is less steady than a chi-square on df, and rises and falls with its estimate.
    strength = 1 / np.clip(p.correlation, 1e-3, 1 - 1e-3) - 1
    skew, kurtosis = stats.betabinom.stats(p.texts_per_place, share * strength, (1 - share) * strength, moments="sk")
    signal = 1 - sampling / general  # The sampling error is taken as normal.
    unsteadiness = 2 / df + kurtosis * signal**2 / p.places
    luck = special.gammaincinv(1 / unsteadiness[:, None], QUANTILES)
    luck = np.maximum(luck / np.maximum(luck.mean(axis=1, keepdims=True), 1e-300), 1e-9)
    tie = skew * signal**1.5 / np.sqrt(p.places * unsteadiness)  # The correlation of the two.
    drift = (tie * np.sqrt(general / unsteadiness))[:, None] * (luck - 1)
    v1, v2 = general[0] * luck[0, :, None] + floor[0], general[1] * luck[1] + floor[1]
    bar = special.stdtrit(welch_df(v1, df, v2, df), quantile) * np.sqrt(v1 + v2)
    bar = np.maximum(bar, special.stdtrit(2 * (p.rated - 1), quantile) * np.sqrt((these + floor).sum()))
    difference, se = share[1] + drift[1] - share[0] - drift[0, :, None], np.sqrt(general @ (1 - tie**2))
    return float(np.mean(special.ndtr((difference - bar) / se) + special.ndtr((-difference - bar) / se)))


def _check(p: PlanInputs) -> None:
    whole = {"places": 1, "texts_per_place": 1, "raters": 1, "groups": 2, "labels": 1}
    for name, value in p._asdict().items():
        if not isinstance(value, int | float) or not np.isfinite(value):
            sound, wanted = False, "a number"
        elif name in whole:
            sound, wanted = (
                whole[name] <= value <= 1e6 and value % 1 == 0,
                f"a whole number from {whole[name]} to a million",
            )
        elif name == "seconds_per_rating":
            sound, wanted = value >= 0, "0 or more"
        elif name == "prevalence":
            sound, wanted = 0 < value < 1, "above 0 and below 1"
        elif name == "human_share":
            sound, wanted = 0 < value <= 1, "above 0 and at most 1"
        else:
            sound, wanted = 0 <= value <= 1, "from 0 to 1"
        if not sound:
            raise UserError(f"The value of {name} must be {wanted}, not {value!r}.")
