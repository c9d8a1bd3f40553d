"""Each group's estimate and its variance, in the three scopes."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from analysis.stats.layout import Layout, moments, ratio
from labeling.wording import counted

SCOPES = ("texts", "these_places", "general")
MIN_PLACES = 3
FEW_PLACES = 5
PATCHY = 0.75  # A label is patchy if under this share of places have it.


@dataclass
class Estimates:
    """One label, source and scope, with an entry per group. A NaN variance allows no interval and no test."""

    n_texts: np.ndarray
    n_places: np.ndarray
    n_human: np.ndarray
    estimate: np.ndarray
    variance: np.ndarray
    df: np.ndarray
    model_weight: float = np.nan
    rating_worth: np.ndarray | float = np.nan  # only source `merged` has it
    floor: np.ndarray | float = 0.0  # the part of `variance` that allows for a model's unseen errors
    is_patchy: bool = False  # few places have the label, or few lack it. Only scope `general` says.
    notes: list[str] = field(init=False)

    def __post_init__(self) -> None:
        self.notes = [""] * len(self.estimate)

    def add_note(self, where: np.ndarray, note: str | Callable[[int], str]) -> None:
        for group in np.flatnonzero(where).tolist():
            self.notes[group] = f"{self.notes[group]} {note if isinstance(note, str) else note(group)}".strip()


def estimate_scopes(values: np.ndarray, layout: Layout, absent: str) -> dict[str, Estimates]:
    """Estimates from the texts that have a value. `absent` is the note for a group in which none has."""
    scopes = {"texts": over_places(values, layout.unclustered)[0]}
    if len(layout.cell_group):
        scopes["these_places"], scopes["general"] = over_places(values, layout)
    known = ~np.isnan(values)
    explain(scopes, known, layout)
    for estimates in scopes.values():
        estimates.add_note(layout.count(known) == 0, absent)
    return scopes


def over_places(
    values: np.ndarray, layout: Layout, spread: np.ndarray | None = None, floor: np.ndarray | float = 0.0
) -> tuple[Estimates, Estimates]:
    """The mean of the places' means, for scopes `these_places` and `general`.

    `spread` stands in for `values` in the variance within places, and `floor` is added to both variances.
    """
    n_groups, n_cells = len(layout.groups), len(layout.cell_group)
    known = ~np.isnan(values) & layout.counts_in("general")
    cell, kept = layout.cell[known], values[known]
    size, mean, within = moments(kept, cell, n_cells)
    spread = kept if spread is None else spread[known]
    if spread is not kept:
        within = moments(spread, cell, n_cells)[2]
    if (size == 1).any():  # A lone text shows no spread. Its group's includes that between places, so errs wide.
        within = np.where(size == 1, moments(spread, layout.group[known], n_groups)[2][layout.cell_group], within)
    used = size > 0
    group = layout.cell_group[used]
    n_places, estimate, between = moments(mean[used], group, n_groups)
    n_texts = np.bincount(group, size[used], n_groups).astype(int)
    rounding = (1e-12 * np.abs(kept).max(initial=0)) ** 2

    def scope(variance: np.ndarray, df: np.ndarray) -> Estimates:
        variance = np.where(variance <= rounding, 0, variance) + floor
        return Estimates(n_texts, n_places, 0 * n_texts, estimate, variance, np.where(df > 0, df, np.nan), floor=floor)

    these = ratio(np.bincount(group, within[used] / size[used], n_groups), n_places**2)
    general = scope(ratio(between, n_places), n_places - 1)
    general.is_patchy = max(np.sum(mean == 0), np.sum(mean == 1)) > (1 - PATCHY) * used.sum()
    return scope(these, n_texts - 1), general


def explain(scopes: dict[str, Estimates], known: np.ndarray, layout: Layout) -> None:
    """Note what the texts and places behind each estimate leave out or rule out."""
    n_known, unplaced = layout.count(known), layout.count(known & (layout.cell < 0))
    scopes["texts"].n_places = places = layout.count_places(known)
    all_places = np.bincount(layout.cell_group, minlength=len(places))
    sizes = np.bincount(layout.cell[known] + 1, minlength=len(layout.cell_group) + 1)[1:]
    lone = np.bincount(layout.cell_group[sizes == 1], minlength=len(places))
    unit, say = layout.unit, layout.unit.say
    for scope, estimates in scopes.items():
        note, given = estimates.add_note, ~np.isnan(estimates.estimate)
        if scope != "general":
            note(given & (estimates.n_texts == 1), "Only one text, so there is no interval or test.")
        if scope == "texts":
            continue
        note((n_known > 0) & (places == 0), say("No labelled text has a place, so only the test over texts applies."))
        note(given & (unplaced > 0), lambda g: f"Leaves out {counted(unplaced[g], 'text')} with no {unit.one}.")
        note(given & (places < all_places), lambda g: f"Covers {places[g]:,} of {all_places[g]:,} {unit.several}.")
        if scope == "these_places":
            note(
                given & (lone > 0) & (estimates.n_texts > 1),
                lambda g: f"The group's spread stands in for that of {unit.counted(lone[g])} with a single text.",
            )
        else:
            note(
                given & (places == 1),
                say("Only 1 place, too few to generalise from: an interval needs 2 and a test 3."),
            )
            note(given & (places == 2), say("Only 2 places, too few to generalise from: a test needs 3."))
            note(
                given & (places >= MIN_PLACES) & (places < FEW_PLACES),
                lambda g: say(
                    f"Only {places[g]} places, so a test can find a false difference more than 5% of the time."
                ),
            )


def interval(estimates: Estimates, is_share: bool) -> tuple[np.ndarray, np.ndarray]:
    """The 95% interval: Wilson's on an effective count for a share, and Student's for any other mean."""
    t, variance = special.stdtrit(estimates.df, 0.975), estimates.variance
    if not is_share:
        margin = t * np.sqrt(np.where(variance > 0, variance, np.nan))
        return estimates.estimate - margin, estimates.estimate + margin
    p = np.clip(estimates.estimate, 0, 1)
    labelled = np.where(estimates.n_human > 0, estimates.n_human, estimates.n_texts)
    effective = np.where((p * (1 - p) < 1e-12) | (variance == 0), labelled, ratio(p * (1 - p), variance))
    if estimates.is_patchy:
        # A group whose places happen to lack the label looks steady. The other groups show how it clusters.
        effective = np.minimum(effective, estimates.n_texts / _design_effect(estimates, p))
    s = ratio(t**2, effective)
    margin = np.sqrt(s * p * (1 - p) + s**2 / 4)
    return np.clip((p + s / 2 - margin) / (1 + s), 0, p), np.clip((p + s / 2 + margin) / (1 + s), p, 1)


def _design_effect(estimates: Estimates, p: np.ndarray) -> float:
    """How many texts it takes to tell as much as one unrelated text would, pooled over the groups."""
    seen = np.nansum(estimates.df * estimates.variance * estimates.n_texts)
    if_unrelated = np.nansum(estimates.df * p * (1 - p))
    return max(1.0, seen / if_unrelated) if if_unrelated > 0 else 1.0
