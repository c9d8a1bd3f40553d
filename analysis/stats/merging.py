"""Correct a model's labels with a random sample of human labels: a form of prediction-powered inference."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.estimates import Estimates, explain, over_places
from analysis.stats.layout import Layout, moments, ratio
from labeling.errors import UserError
from labeling.reliability.labels import positions_in, read_ids, read_keys
from labeling.wording import counted

MIN_HUMAN = 20
FEW_HUMAN = 50
FEW_POSITIVES = 5


class SampleDesign(NamedTuple):
    """How the human sample was drawn, with an entry per text of a layout."""

    stratum: np.ndarray  # numbered across groups, so that each lies in one group
    random: np.ndarray
    is_refuted: bool = False  # The model's labels show that a sample which was declared random is not.


def read_design(design: pd.DataFrame | None, random_sample: bool, layout: Layout) -> SampleDesign:
    stratum, random = np.full(len(layout.ids), -1), np.full(len(layout.ids), random_sample)
    if design is not None:
        rows = positions_in(read_ids(design, "design's rows"), layout.ids)
        if "stratum" in design:
            stratum = np.append(read_keys(design["stratum"])[0], -1)[rows]
        if "random" in design:
            if not design["random"].dropna().isin([True, False]).all():
                raise UserError("The design's column 'random' can hold only True or False.")
            random = np.append(design["random"].astype("boolean").fillna(random_sample), random_sample)[rows]
    return SampleDesign(pd.factorize((stratum + 1) * len(layout.groups) + layout.group)[0], random.astype(bool))


def merged_scopes(
    human: np.ndarray, model: np.ndarray, layout: Layout, design: SampleDesign, step: float | None
) -> tuple[dict[str, Estimates], np.ndarray]:
    """The corrected estimates, and the texts' values that the widest scope averages.

    `step` is the smallest possible error on a scale, and None for a share.
    """
    scopes = {}
    weight = values = None
    if len(layout.cell_group):
        scopes["these_places"], scopes["general"], values = merge(human, model, layout, design, step)
        if (layout.cell >= 0).all():
            weight = scopes["general"].model_weight
    over_texts, _, unclustered = merge(human, model, layout.unclustered, design, step, weight)
    scopes = {"texts": over_texts, **scopes}
    explain(scopes, np.ones(len(human), dtype=bool), layout)
    return scopes, unclustered if values is None else values


def set_rating_worth(merged: dict[str, Estimates], human: dict[str, Estimates]) -> None:
    """The raters-alone variance over the corrected variance. Ratings that do not vary give no figure."""
    for scope, estimates in merged.items():
        alone = human[scope].variance
        estimates.rating_worth = ratio(np.where(alone > 0, alone, np.nan), estimates.variance)


def merge(
    human: np.ndarray,
    model: np.ndarray,
    layout: Layout,
    design: SampleDesign,
    step: float | None,
    weight: float | None = None,
    least: int = MIN_HUMAN,
) -> tuple[Estimates, Estimates, np.ndarray]:
    """The scopes `these_places` and `general`, and each text's corrected value. A group needs `least` drawn texts."""
    n_groups = len(layout.groups)
    inside = layout.cell >= 0
    rated = inside & ~np.isnan(human)
    drawn, unlabelled = rated & design.random, inside & np.isnan(model)
    # Each stratum of the draw splits in three: model-labelled, not model-labelled, and rated outside the draw.
    # The last is wholly rated, so its texts speak for themselves alone.
    stratum = design.stratum * 3 + np.where(rated & ~drawn, 2, unlabelled)
    n_strata = 3 * (design.stratum.max(initial=0) + 1)
    stratum_group = np.zeros(n_strata, dtype=int)
    stratum_group[stratum] = layout.group
    size, n_rated = (np.bincount(stratum[chosen], minlength=n_strata) for chosen in (inside, rated))
    n_texts, n_human, n_drawn = layout.count(inside), layout.count(rated), layout.count(drawn)
    partly = n_human < n_texts

    thin = np.flatnonzero((n_rated < size) & (n_rated < 2))
    refusals = _refusals(partly, n_human, n_drawn, stratum_group[thin], thin % 3 == 1, layout.count(unlabelled), least)
    if design.is_refuted:
        refusals[partly & (n_drawn == 0)] = "No corrected estimate: the rated texts are no random sample."
    refused = refusals != ""
    use = inside & ~refused[layout.group]
    # In the usual notation: h is a text's stratum, f the model's score, y the raters', w its weight in its group,
    # and pi a stratum's share of rated texts. With an s, they are of the rated texts only.
    h, sampled, f, y = stratum[use], rated[use], np.nan_to_num(model[use]), human[use]
    cell, group = layout.cell[use], layout.group[use]
    n_places = layout.count_places(inside)
    w = 1 / (n_places[group] * np.bincount(cell)[cell])
    pi = ratio(n_rated, size)
    hs, fs, ys = h[sampled], f[sampled], y[sampled]
    mean_f, mean_y = (ratio(np.bincount(hs, values, n_strata), n_rated) for values in (fs, ys))

    if weight is None:  # One weight serves all groups: tuned on each group's few labels, it overfits.
        covariance = ratio(np.bincount(hs, (fs - mean_f[hs]) * (ys - mean_y[hs]), n_strata), n_rated - 1)
        importance = (ratio(1, pi) - 1) * np.bincount(h, w**2, n_strata)
        weight = _tuned_weight(importance, covariance, moments(f, h, n_strata)[2], n_rated=len(ys))
    guess = weight * f + (mean_y - weight * mean_f)[h]
    pis, error = pi[hs], ys - guess[sampled]
    values, spread = np.full(len(human), np.nan), np.full(len(human), np.nan)
    values[use] = spread[use] = guess
    # Written as y plus a correction, so that a wholly rated stratum keeps its values to the last bit.
    values[use & rated] = ys + error * (1 / pis - 1)
    spread[use & rated] = ys + error * (np.sqrt(1 + (1 - pis) / np.maximum(n_rated[hs] - 1, 1)) / pis - 1)

    # A sample can miss every one of the model's errors, so the variance allows for at least one.
    leverage = (1 - pis) * (w[sampled] / pis) ** 2
    one_error = np.bincount(group[sampled], leverage, n_groups) / np.maximum(n_drawn, 1) * (step or 1) ** 2
    floor = np.maximum(0, one_error - np.bincount(group[sampled], leverage * error**2, n_groups))

    these, general = over_places(values, layout, spread, floor)
    df = n_human - np.where(partly, np.bincount(stratum_group[size > 0], minlength=n_groups), 1)
    these.df = np.where((df > 0) & ~refused, df, np.nan)
    positives = np.bincount(layout.group[drawn], human[drawn], n_groups)
    for estimates in (these, general):
        estimates.n_texts, estimates.n_places, estimates.n_human = n_texts, n_places, n_human
        estimates.model_weight, estimates.notes = weight, refusals.tolist()
        _warn(estimates, partly & ~refused, n_drawn, None if step else positives, layout.count(unlabelled))
    return these, general, values


def _tuned_weight(importance: np.ndarray, covariance: np.ndarray, model_variance: np.ndarray, n_rated: int) -> float:
    """The weight on the model, from 0 to 1, that gives the least variance. The arrays have an entry per stratum."""
    tuning = importance > 0
    top, bottom = importance[tuning] @ covariance[tuning], importance[tuning] @ model_variance[tuning]
    varies = bottom > importance[tuning].sum() * 1e-20
    return float(np.clip((n_rated - 1) / n_rated * top / bottom, 0, 1)) if varies else 0.0


def _refusals(
    partly: np.ndarray,
    n_human: np.ndarray,
    n_drawn: np.ndarray,
    thin: np.ndarray,
    thin_lacks_model: np.ndarray,
    unlabelled: np.ndarray,
    least: int,
) -> np.ndarray:
    """Why each group can have no corrected estimate, or "". `thin` has the group of each stratum that lacks labels."""
    reasons = np.full(len(partly), "", dtype=object)
    for g in np.flatnonzero(partly):
        if n_human[g] and not n_drawn[g]:
            reasons[g] = (
                "No corrected estimate: the rated texts are not known to be a random sample. "
                "Draw a sample, or, if they were drawn at random, import them again and declare that."
            )
        elif n_drawn[g] < least:
            reasons[g] = (
                f"No corrected estimate: it needs {least} randomly drawn texts with all their ratings, "
                f"and has {n_drawn[g]}. Have more texts rated."
            )
        elif g in thin[thin_lacks_model]:
            reasons[g] = (
                f"No corrected estimate: the model gave no label for {counted(unlabelled[g], 'text')}, and too few "
                "of those are rated to stand for the rest. Run the model on them again, or have them rated."
            )
        elif g in thin:
            reasons[g] = "No corrected estimate: a stratum of the draw has under 2 rated texts. Top up the sample."
    return reasons


def _warn(
    estimates: Estimates, sampled: np.ndarray, n_drawn: np.ndarray, positives: np.ndarray | None, unlabelled: np.ndarray
) -> None:
    note = estimates.add_note
    note(
        sampled & (n_drawn < FEW_HUMAN),
        lambda g: f"The correction rests on only {n_drawn[g]} rated texts; {FEW_HUMAN} or more are safer.",
    )
    note(
        sampled & (unlabelled > 0),
        lambda g: f"Raters alone speak for {counted(unlabelled[g], 'text')} with no model label.",
    )
    if positives is not None:
        for count, verb in ((positives, "have"), (n_drawn - positives, "lack")):
            note(
                sampled & (count < FEW_POSITIVES),
                f"Under {FEW_POSITIVES} sampled texts {verb} this label, so the interval is rough.",
            )
        note(np.abs(estimates.estimate - 0.5) > 0.5 + 1e-9, "Chance has carried the correction outside 0 to 1.")
