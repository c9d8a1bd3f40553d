"""`not_random` and `mixed_rounds`: the rated texts may not be the one random sample that they are taken for."""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from scipy import stats

from analysis.stats.gaps import Check
from analysis.stats.layout import Layout, ratio
from labeling.wording import counted, joined, percent

LEVEL_OF_REFUSAL = 0.001  # over all labels and groups
Scores = Iterable[tuple[str, np.ndarray]]  # each label's name, and each text's score


def check_randomness(model: Scores, sampled: np.ndarray, stratum: np.ndarray, layout: Layout) -> list[Check]:
    """A random sample has about its stratum's share of each label that the model gave."""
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
        p = 2 * np.minimum(stats.hypergeom.cdf(seen, *urn), stats.hypergeom.sf(seen - 1, *urn))
        tests += [(p[g], name, g, seen[g] / drawn[g], expected[g] / drawn[g]) for g in np.flatnonzero(drawn)]
    if not tests or min(tests)[0] * len(tests) >= LEVEL_OF_REFUSAL:
        return []
    _, name, g, seen, expected = min(tests)
    group = layout.groups[g] if g < len(layout.groups) else ""
    message = (
        f"The rated texts were declared a random sample, but cannot be one: the model sees {name} in {percent(seen)} "
        f"of them{f' in {group}' if group else ''}, against {percent(expected)} of all, so nothing is corrected or "
        "tested. If they were drawn within strata, give the texts a column “stratum” that names each one's."
    )
    return [Check("not_random", "", group, True, message)]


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
