"""`not_random` and `mixed_rounds`: the rated texts may not be the one random sample that they are taken for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from analysis.stats.gaps import Check, Doubt, Gaps
from analysis.stats.layout import Layout, moments, ratio
from labeling.wording import counted, joined, percent

LEVEL_OF_REFUSAL = 0.001  # over all labels and groups
Scores = Iterable[tuple[str, np.ndarray]]  # each label's name, and each text's score


def why_not_random(model: Scores, sampled: np.ndarray, stratum: np.ndarray, layout: Layout) -> str:
    """A random sample has about its stratum's share of each label that the model gave. Empty if this one has."""
    tests = []
    for name, scores in model:
        known = ~np.isnan(scores)
        if not known.any():
            continue
        high = scores > np.mean(scores[known])  # A tick, or the upper part of a scale.
        size, n_high, n_sampled = (np.bincount(stratum, known & chosen) for chosen in (True, high, sampled))
        partly = known & (n_sampled < size)[stratum]
        chance = np.where(partly & sampled, ratio(n_high, size)[stratum], 0)
        expected = np.bincount(layout.group, chance, len(layout.groups))
        counts = [layout.count(partly), layout.count(partly & sampled), layout.count(partly & sampled & high), expected]
        total, drawn, seen, expected = (np.append(each, each.sum()) for each in counts)
        urn = total, np.round(total * expected / np.maximum(drawn, 1)), drawn
        p = 2 * np.minimum(scipy.stats.hypergeom.cdf(seen, *urn), scipy.stats.hypergeom.sf(seen - 1, *urn))
        tests += [(p[g], name, g, seen[g] / drawn[g], expected[g] / drawn[g]) for g in np.flatnonzero(drawn)]
    if not tests or min(tests)[0] * len(tests) >= LEVEL_OF_REFUSAL:
        return ""
    _, name, g, seen, expected = min(tests)
    where = f" in {layout.groups[g]}" if g < len(layout.groups) else ""
    return f"the model sees {name} in {percent(seen)} of them{where}, against {percent(expected)} of all"


@dataclass(frozen=True)
class UnevenStrata:
    """The raters' own figures weigh every rated text alike, though some strata were rated more than others."""

    shift: np.ndarray  # of each group's estimate, when its texts are weighed by their strata's rates

    @classmethod
    def of(cls, human: np.ndarray, finished: np.ndarray, stratum: np.ndarray, layout: Layout) -> "UnevenStrata":
        by_place = layout if len(layout.cell_group) else layout.unclustered
        rated = ~np.isnan(human) & (by_place.cell >= 0)
        rate = ratio(np.bincount(stratum, finished), np.bincount(stratum))[stratum[rated]]
        cell, n_cells = by_place.cell[rated], len(by_place.cell_group)
        plain, weighted = (
            ratio(np.bincount(cell, w * human[rated], n_cells), np.bincount(cell, w, n_cells))
            for w in (np.ones(len(rate)), 1 / rate)
        )
        used = ~np.isnan(plain)
        return cls(np.nan_to_num(moments((weighted - plain)[used], by_place.cell_group[used], len(layout.groups))[1]))

    def doubt(self, gaps: Gaps, significant: np.ndarray) -> Doubt:
        tests, shift = gaps.tests, gaps.between(self.shift)
        weighted, margin = tests.difference + shift, tests.quantile() * tests.se
        undoes_it = significant & (np.abs(shift) > tests.se / 2) & (weighted * np.sign(tests.difference) < margin)

        def explain(gap: int) -> str:
            return (
                f"Some strata were rated more than others, and allowing for that, {gaps.subject(gap)} is "
                f"{gaps.block.points(weighted[gap])} points, not {gaps.block.points(tests.difference[gap])}. "
                "Have a model label every text and quote the corrected figures, or rate all strata alike."
            )

        note = "No verdict: the strata were rated at different rates."
        return Doubt("not_random", undoes_it | (np.abs(shift) > margin), True, note, explain)


def check_rounds(rounds: np.ndarray) -> list[Check]:
    """`rounds` has the round that finished each text, or 0."""
    counts = Counter(rounds[rounds > 0].tolist())
    if len(counts) < 2:
        return []
    parts = joined([f"{counted(counts[number], 'text')} from round {number}" for number in sorted(counts)])
    message = (
        f"The figures blend {parts}, and raters may have read a label differently in each round. "
        "If its definition changed, use the latest round alone."
    )
    return [Check("mixed_rounds", "", "", False, message)]
