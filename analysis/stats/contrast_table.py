"""Lay out each group against the rest as the `contrasts` table, and the doubts about it as rows of `checks`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.against_rest import PlaceMeans, any_gap, varies_far_more
from analysis.stats.differences import LEVEL, Pairs
from analysis.stats.gaps import Check, Doubt, Gaps, LabelEstimates, checks_named, family_verdicts
from analysis.stats.layout import Layout
from analysis.stats.tables import FIGURES, NO_VARIANCE, OVERRULED, SHARED_PLACES, UNCORRECTED, sentences

CONTRASTS = ["label", "source", "group", "n_places", "estimate", "rest", *FIGURES, "significant", "note", "p_any"]
CONTRASTS += ["ruled_out", "bound_low", "bound_high", "withheld_by", "warned_by", "adjustment", "family_size"]
NO_REST = "No test: no other group has an estimate."
NO_PLACES = "No text has a place, so texts stand in for places, and are taken to be unrelated."
UNSTEADY = "Its places vary at least four times as much as the others', so the p-value may be too small."


def contrasts_table(
    blocks: list[LabelEstimates], layout: Layout, adjust: str, student: bool
) -> tuple[pd.DataFrame, list[Check]]:
    """Each source is one family."""
    every_group, checks = np.arange(len(layout.groups)), list[Check]()
    parts: dict[tuple[str, str], dict[str, Any]] = {}
    for source in dict.fromkeys(block.source for block in blocks if layout.groups):
        family = [Gaps.against_rest(b, layout.groups, every_group, student) for b in blocks if b.source == source]
        p_adjusted, significant, size = _adjust(family, adjust)
        for row, gaps in enumerate(family):
            doubts = gaps.doubts(significant[row])
            checks += _explained(gaps, doubts)
            columns = _columns(gaps, layout, p_adjusted[row], significant[row], doubts)
            parts[gaps.block.label, source] = columns | {"adjustment": adjust, "family_size": size}
    in_order = [parts[block.label, block.source] for block in blocks if parts]
    table = {
        name: np.concatenate([np.broadcast_to(part[name], len(every_group)) for part in in_order] or [np.empty(0)])
        for name in CONTRASTS
    }
    return pd.DataFrame(table).astype({"significant": "boolean"}), checks


def _adjust(family: list[Gaps], adjust: str) -> tuple[np.ndarray, np.ndarray, int]:
    """Adjusted p-values and verdicts, with a row for each label; and the number of tests."""
    # With two groups, the second row is the first over again, so it is no further test.
    origin = np.array([_first_of_pair(gaps) for gaps in family])
    is_a_test = origin == np.arange(origin.shape[1])
    p = np.where(is_a_test, [gaps.tests.p for gaps in family], np.nan)
    p_fixed = np.where(is_a_test, [gaps.p_with_places_fixed for gaps in family], np.nan)
    p_adjusted, significant = (
        np.take_along_axis(each.reshape(p.shape), origin, axis=1)
        for each in family_verdicts(p.ravel(), p_fixed.ravel(), adjust)
    )
    return p_adjusted, significant, int(np.count_nonzero(~np.isnan(p)))


def _first_of_pair(gaps: Gaps) -> np.ndarray:
    sides = gaps.sides
    if isinstance(sides, Pairs):
        return np.where(np.isnan(gaps.tests.difference), sides.first, np.minimum(sides.first, sides.second))
    return sides.first


def _columns(
    gaps: Gaps, layout: Layout, p_adjusted: np.ndarray, significant: np.ndarray, doubts: list[Doubt]
) -> dict[str, Any]:
    block, tests, n = gaps.block, gaps.tests, len(layout.groups)
    estimates = block.scopes[gaps.scope]
    means, is_tested, is_model = PlaceMeans.of(estimates, gaps.scope), ~np.isnan(tests.p), block.source == "model"
    named = checks_named(doubts, n)
    is_withheld = named["withheld_by"] != ""
    has_verdict = is_tested & ~is_withheld & (not is_model)
    remarks = {doubt.note: doubt.applies for doubt in doubts} | {
        f"{UNCORRECTED} No verdict is given.": np.full(n, is_model),
        NO_REST: (means.n > 0) & np.isnan(tests.difference),
        NO_VARIANCE: tests.se == 0,
        layout.unit.say(OVERRULED): has_verdict & (p_adjusted < LEVEL) & ~significant,
        layout.unit.say(NO_PLACES): is_tested & (gaps.scope == "texts"),
        layout.unit.say(SHARED_PLACES): is_tested & (layout.overlap.sum(axis=1) > 1),
        layout.unit.say(UNSTEADY): is_tested & varies_far_more(means) & (not isinstance(gaps.sides, Pairs)),
    }
    lowest, highest = (each.difference if block.filled else np.nan for each in gaps.extremes)
    return tests.columns() | {
        "label": block.label,
        "source": block.source,
        "group": layout.groups,
        "n_places": estimates.n_places,
        "estimate": estimates.estimate,
        "rest": estimates.estimate - tests.difference,
        "p_adjusted": p_adjusted,
        "significant": np.where(has_verdict, significant.astype(object), np.nan),
        "note": [
            sentences(*(remark for remark, applies in remarks.items() if applies[g]), estimates.notes[g])
            for g in range(n)
        ],
        "p_any": np.nan if is_withheld.any() else any_gap(means),
        "ruled_out": np.where(has_verdict & ~significant, gaps.ruled_out, np.nan),
        "bound_low": lowest,
        "bound_high": highest,
        **named,
    }


def _explained(gaps: Gaps, doubts: list[Doubt]) -> Iterator[Check]:
    """The strongest gaps come first."""
    block = gaps.block
    for doubt in doubts:
        for gap in np.argsort(gaps.tests.p if doubt.p is None else doubt.p, kind="stable"):
            if doubt.explain and doubt.applies[gap]:
                group, message = gaps.groups[gap], doubt.explain(gap)
                yield Check(doubt.check, block.label, group, doubt.withholds, message, block.source, doubt.column)
