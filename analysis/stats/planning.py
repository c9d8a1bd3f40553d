"""What a study of a given size can detect, and what it costs in rater hours."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from analysis.stats.differences import LEVEL
from analysis.stats.estimates import MIN_PLACES
from analysis.stats.merging import FEW_HUMAN, MIN_HUMAN
from analysis.stats.planned import EXPECTATIONS, REST
from analysis.stats.power import Design, chance_to_find, chance_to_show_same
from labeling.errors import UserError

Numbers = float | Sequence[float]
Words = str | Sequence[str]
TARGET_POWER = 0.8
COLUMNS = ["places", "texts_per_place", "prevalence", "correlation", "gap", "human_share", "miss_rate"]
COLUMNS += ["false_alarm_rate", "raters", "seconds_per_rating", "groups", "labels", "power", "detectable_gap"]
COLUMNS += ["n_texts", "n_rated", "rater_hours", "note", "versus", "hypotheses", "expect", "other_places", "n_tests"]
COLUMNS += ["correlation_high", "cautious_power", "cautious_gap"]
_CHOICES = {"versus": ("group", REST), "expect": EXPECTATIONS}
_LEAST = {"places": 1, "other_places": 1, "texts_per_place": 1, "raters": 1, "groups": 2, "labels": 1, "hypotheses": 0}


class Prediction(NamedTuple):
    power: float = np.nan
    detectable_gap: float = np.nan
    note: str = ""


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
    versus: Words = "group",
    hypotheses: Numbers = 0,
    expect: Words = "different",
    other_places: Numbers | None = None,
    correlation_high: Numbers | None = None,
) -> pd.DataFrame:
    """The power of a test in scope `general`. Any input may be a list; each combination gets a row.

    A group of `places` places, whose texts have the within-place `correlation`, is tested `versus` another "group", or
    the "rest" of `groups`. That other side has `other_places` in all, or else `places` in each group. A label has
    `prevalence` there, and differs by `gap` in the group: "higher" or "lower" as `expect` says, or else towards a half.
    If `expect` is "same", there is truly no gap, and `gap` is the margin to be shown.

    Raters label `human_share` of the texts. Below 1, a model labels them all, missing `miss_rate` of the raters' ticks
    and ticking `false_alarm_rate` of the other texts. `raters` and `seconds_per_rating` set only the cost.

    The level is 5% divided by `n_tests`, which is what Holm's adjustment asks of a lone true gap. If the test is one
    of so many stated `hypotheses`, it is their number. Otherwise it is `labels` times the groups, or their pairs.

    Columns: the inputs; `power` (to find `gap`) and `detectable_gap` (found with 80% power); the same two at
    `correlation_high`, as `cautious_power` and `cautious_gap`; `n_texts`, `n_rated` and `rater_hours` (of all groups
    together); `n_tests` and `note`.
    """
    given: list[Any] = [places, texts_per_place, prevalence, correlation, gap, human_share, miss_rate, false_alarm_rate]
    given += [raters, seconds_per_rating, groups, labels, versus, hypotheses, expect, other_places, correlation_high]
    combinations = product(*(np.atleast_1d(value).tolist() for value in given))
    return pd.DataFrame([_row(Design(*values), high) for *values, high in combinations], columns=COLUMNS)


def _row(p: Design, correlation_high: float | None) -> dict[str, Any]:
    for name, value in p._asdict().items():
        if name != "other_places" or value is not None:
            _check(name, value)
    if p.expect == "same" and not p.hypotheses:
        raise UserError("Only a stated hypothesis is tested for being the same, so hypotheses must be 1 or more.")
    p = p._replace(other_places=p.other_places or p.places * p.other_groups)
    row = p._asdict() | _predict(p)._asdict() | _cost(p) | {"n_tests": round(p.n_tests)}
    if correlation_high is None or pd.isna(correlation_high):
        return row
    _check("correlation_high", correlation_high)
    power, gap, _ = _predict(p._replace(correlation=correlation_high))
    return row | {"correlation_high": correlation_high, "cautious_power": power, "cautious_gap": gap}


def _cost(p: Design) -> dict[str, float]:
    """Groups that lie outside a pair are taken to be of the pair's mean size."""
    sizes = [(1, p.places), (p.other_groups, p.other_places / p.other_groups)]
    sizes.append((p.groups - 1 - p.other_groups, (p.places + p.other_places) / 2))
    n_texts = round(sum(n_groups * places for n_groups, places in sizes) * p.texts_per_place)
    n_rated = n_texts if p.human_share == 1 else round(sum(n_groups * p.rated(places) for n_groups, places in sizes))
    return {"n_texts": n_texts, "n_rated": n_rated, "rater_hours": n_rated * p.raters * p.seconds_per_rating / 3600}


def _predict(p: Design) -> Prediction:
    rated = p.rated(min(p.places, p.other_places / p.other_groups))
    if obstacle := _obstacle(p, rated):
        return Prediction(note=obstacle)
    if p.expect == "same":
        chance, widest, aim = chance_to_show_same, 1.0, "No margin can be shown"
    else:
        chance, widest, aim = chance_to_find, p.prevalence if p.is_lower else 1 - p.prevalence, "No gap can be found"
    power, detectable_gap, notes = np.nan, np.nan, []
    if p.gap <= widest:
        power = chance(p, p.gap)
    else:
        notes.append(f"From this prevalence, no gap can be wider than {widest:g} ({100 * widest:g} points).")
    if chance(p, widest) > TARGET_POWER:
        detectable_gap = scipy.optimize.brentq(lambda gap: chance(p, gap) - TARGET_POWER, 0, widest, xtol=1e-5)
    else:
        notes.append(f"{aim} with {TARGET_POWER:.0%} power. Add places.")
    if p.human_share < 1 and rated < FEW_HUMAN:
        notes.append(f"Only {rated} rated texts in each group; {FEW_HUMAN} or more are safer.")
    return Prediction(power, detectable_gap, " ".join(notes))


def _obstacle(p: Design, rated: int) -> str:
    """Why there would be no test, or no telling its power."""
    if p.places < MIN_PLACES or (p.other_groups == 1 and p.other_places < MIN_PLACES):
        return f"A test that generalises needs at least {MIN_PLACES} places in each group."
    if p.other_places < p.other_groups:
        return f"The {p.other_groups:,.0f} other groups need at least one place each."
    if p.human_share < 1 and rated < MIN_HUMAN:
        return f"Correcting the model needs {MIN_HUMAN} rated texts in each group, not {rated}."
    if not chance_to_find(p, 0) < 3 * LEVEL:  # With no gap, the power should be the level.
        return "The label would vary on too few texts or places to predict the power. Add places."
    return ""


def _check(name: str, value: object) -> None:
    if name in _CHOICES:
        sound, wanted = value in _CHOICES[name], f"one of {', '.join(_CHOICES[name])}"
    elif not isinstance(value, int | float) or not np.isfinite(value):
        sound, wanted = False, "a number"
    elif name in _LEAST:
        sound = _LEAST[name] <= value <= 1e6 and value % 1 == 0
        wanted = f"a whole number from {_LEAST[name]} to a million"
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
