"""`mixed_conditions`: texts from several models, tasks, contexts or templates are pooled."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, special

from analysis.stats.against_rest import PlaceMeans, rest_tests
from analysis.stats.differences import Pairs, TTests
from analysis.stats.gaps import Doubt, Gaps, Threat
from analysis.stats.layout import Layout, moments
from analysis.stats.threats.controls import CLEAR, Slopes
from labeling.reliability.labels import read_keys
from labeling.wording import joined, listed, percent

NOUNS = {"model": "model", "task": "task", "context": "context", "template": "template", "prompt_template": "prompt"}
MOST_VALUES = 30
UNEVEN = 0.1  # the share of one side's texts that would have to change for the two mixes to match
LEVEL_OF_DIFFERING = 0.01  # over all labels and groups


class Condition:
    """One column, such as `model`."""

    def __init__(self, column: str, codes: np.ndarray, names: list[str], layout: Layout) -> None:
        self.column, self.noun, self.names, self.layout = column, NOUNS[column], names, layout
        self.codes = codes
        self.indicators = sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))
        place = layout.cell if len(layout.cell_group) else np.arange(len(codes))
        self._is_placed = place >= 0
        # A unit is the texts of one place under one value.
        _, first, self._unit = np.unique(place * len(names) + codes, return_index=True, return_inverse=True)
        self._unit_key = (codes * len(layout.groups) + layout.group)[first]

    def follows(self, parts: np.ndarray) -> bool:
        """Whether the texts of each part all have one value."""
        return len(np.unique(parts * len(self.names) + self.codes)) == len(np.unique(parts))

    def threats(self, values: np.ndarray, n_labels: int) -> list[Threat]:
        apart = self._gaps_apart(values)
        return [
            UnevenMix(self, Slopes.fit(values, self.indicators, self.layout), apart),
            Differing(self, apart, n_labels),
        ]

    def _gaps_apart(self, values: np.ndarray) -> TTests:
        """Each group against the rest, with a row for each value of the column."""
        known, shape = ~np.isnan(values) & self._is_placed, (len(self.names), len(self.layout.groups))
        size, unit_means, _ = moments(values[known], self._unit[known], len(self._unit_key))
        n, mean, variance = moments(unit_means[size > 0], self._unit_key[size > 0], shape[0] * shape[1])
        summed = np.nan_to_num([n, mean, np.round(variance * (n - 1), 20), 0 * n]).reshape(4, *shape)
        by_value = [PlaceMeans(*summed[:, value]) for value in range(shape[0])]
        tests = [rest_tests(means, means, np.arange(shape[1])) for means in by_value]
        return TTests(*(np.array([getattr(each, name) for each in tests]) for name in ("difference", "se", "df")))

    def each_apart(self, apart: TTests, gaps: Gaps, gap: int) -> str:
        """Such as "+23.0 points for a and −26.0 for b"."""
        differences = zip(self.names, apart.difference[:, gaps.sides.first[gap]], strict=True)
        return joined(
            [f"{gaps.block.points(size)} points for {name}" for name, size in differences if not np.isnan(size)]
        )


def conditions_in(texts: pd.DataFrame, layout: Layout, by: str) -> list[Condition]:
    found = []
    for condition in varying_conditions(texts, layout, by):
        # Then it is the very thing that is compared: a template that is grouped by, or a prompt that names its region.
        is_compared = condition.column == "prompt_template" or by in NOUNS or np.triu(layout.overlap, 1).any()
        if not (is_compared and condition.follows(layout.group)):
            found.append(condition)
    return found


def varying_conditions(texts: pd.DataFrame, layout: Layout, but: str) -> Iterator[Condition]:
    """Those columns that split the texts, each in a way of its own."""
    seen = list[np.ndarray]()
    for column in [name for name in NOUNS if name in texts and name != but]:
        positions, values = read_keys(texts[column])
        codes, used = pd.factorize(positions[layout.rows])
        if not 2 <= len(used) <= MOST_VALUES or (column == "prompt_template" and _names_its_place(codes, layout)):
            continue
        if not any(np.array_equal(codes, other) for other in seen):
            seen.append(codes)
            names = [f"“{listed([values[at]])}”" if at >= 0 else f"no {NOUNS[column]}" for at in used]
            yield Condition(column, codes, names, layout)


def _names_its_place(prompts: np.ndarray, layout: Layout) -> bool:
    """No two places share a prompt, as when it names a people or a persona. Then it is no condition of its own."""
    if not len(layout.cell_group):
        return False
    place = np.where(layout.cell >= 0, layout.cell_place[layout.cell], -1)
    return len(np.unique(place * MOST_VALUES + prompts)) == prompts.max() + 1


@dataclass(frozen=True)
class UnevenMix:
    condition: Condition
    mix: Slopes
    apart: TTests | None = None

    def doubt(self, gaps: Gaps, significant: np.ndarray) -> Doubt:
        tests, shares, noun = gaps.tests, gaps.between(self.mix.means), self.condition.noun
        explained, se = self.mix.explained(gaps)
        chance = np.sqrt(np.nan_to_num(gaps.variance_between(self.mix.variances)))
        is_built_in = (np.abs(shares) > 3 * chance + 1e-9).any(axis=1)
        is_inseparable = se > 100 * tests.se
        # A gap that is not significant has less to lose, so there the mix must be able to make or hide a whole one.
        enough = np.where(significant, tests.se / 2, tests.quantile() * tests.se)
        moves_it = (np.abs(explained) > CLEAR * se) & (np.abs(explained) > enough)
        left = (tests.difference - explained) * np.sign(tests.difference)
        undoes_it = significant & (left < tests.quantile() * np.hypot(tests.se, se))
        is_uneven = np.abs(shares).sum(axis=1) / 2 >= UNEVEN
        applies = is_uneven & (undoes_it | is_built_in & (moves_it | is_inseparable))

        def explain(gap: int) -> str:
            value = int(shares[gap].argmax())
            own = self.mix.means[gaps.sides.first[gap], value]
            apart = self.condition.each_apart(self.apart, gaps, gap) if self.apart else ""
            return (
                f"The mix of {noun}s could account for {gaps.subject(gap)}: {percent(own)} of the texts are from "
                f"{self.condition.names[value]} on one side, and {percent(own - shares[gap, value])} on the other. "
                + (f"Look at each {noun} apart: the gap is {apart}." if apart else f"Use each {noun} for every group.")
            )

        note = f"No verdict: the two sides have different mixes of {noun}s. Filter by {self.condition.column}."
        return Doubt("mixed_conditions", applies, True, note, explain, self.condition.column)


@dataclass(frozen=True)
class Differing:
    """Cochran's test of whether a group's gap is the same under each value. Ignoring the pairing makes it cautious."""

    condition: Condition
    apart: TTests
    n_labels: int

    def doubt(self, gaps: Gaps, significant: np.ndarray) -> Doubt:
        is_tested = self.apart.se > 0
        weight = np.where(is_tested, self.apart.se, np.inf) ** -2.0
        difference, df = np.nan_to_num(self.apart.difference), is_tested.sum(axis=0) - 1
        mean = (weight * difference).sum(axis=0) / np.maximum(weight.sum(axis=0), 1e-300)
        spread = (weight * (difference - mean) ** 2).sum(axis=0) / np.maximum(df, 1)
        p = special.fdtrc(df, np.where(is_tested, self.apart.df, np.inf).min(axis=0), spread)
        differs = p * self.n_labels * len(gaps.groups) < LEVEL_OF_DIFFERING
        applies, noun = differs[gaps.sides.first], self.condition.noun
        if isinstance(gaps.sides, Pairs):
            applies = applies | differs[gaps.sides.second]

        def explain(gap: int) -> str:
            apart = self.condition.each_apart(self.apart, gaps, gap)
            return (
                f"The {noun}s differ: {gaps.subject(gap)} is {apart}, and the pooled figure hides that. "
                f"Report each {noun} apart."
            )

        note = f"The {noun}s differ in this gap, and the pooled figure hides that."
        return Doubt("mixed_conditions", applies, False, note, explain, self.condition.column, p[gaps.sides.first])
