"""How each group, and each gap, changes from one condition to another, paired by place. See docs/methods.md."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.crossing import CrossedMeans, Crossing
from analysis.stats.differences import TTests, Weighted, df_cap, welch_df
from analysis.stats.estimates import MIN_PLACES
from analysis.stats.gaps import Doubt, Gaps
from analysis.stats.layout import moments, ratio
from analysis.stats.threats.raters import MATTERS_IN_REST
from analysis.stats.verdicts import Rows, verdicts_table
from labeling.errors import UserError
from labeling.reliability.labellers import ModelLabels

COLUMNS = ["label", "source", "a", "b", "group", "versus", "n_places", "n_left_out", "estimate_a", "estimate_b"]
ALL = -1  # as a group: every place
ALONE, REST = -2, -1  # as the other side
MOST_PAIRED = 25  # With more groups than this, each is set against the rest only.
MOST_ROWS = 1_000_000


def changes(
    texts: pd.DataFrame,
    ratings: pd.DataFrame | None = None,
    model_labels: ModelLabels | None = None,
    *,
    compare: str,
    **options: Any,
) -> pd.DataFrame:
    """Set each two values of the column `compare` against each other, in the places that have both.

    It takes the arguments of `compare`, and `measures`: numeric columns of `texts` to treat as labels, under the source
    `measure`. The texts need no groups.

    Columns: label, source, a, b, group, versus, n_places, n_left_out (places that have only one of the two),
    estimate_a, estimate_b, and those of a test, whose difference is a - b. With `versus` empty, a row is the group's
    own change, and "all" is a group too. With "rest" or another group, it is the change in that gap, and the estimates
    are the gap under each condition. Those three kinds of row are a source's three families.
    """
    crossing = Crossing(texts, compare, ratings=ratings, model_labels=model_labels, **options)
    return changes_table(crossing, crossing.means())


def changes_table(crossing: Crossing, every_label: Iterable[CrossedMeans]) -> pd.DataFrame:
    first, second = _every_row(len(crossing.groups))
    pairs = list(combinations(range(len(crossing.conditions)), 2))
    if len(first) * len(pairs) * (3 * len(crossing.study.labels) + len(crossing.study.measures)) > MOST_ROWS:
        raise UserError(
            f"{len(crossing.conditions)} values of {crossing.column} in {len(crossing.groups):,} groups make too many "
            "comparisons. Choose fewer groups, or filter the texts first."
        )
    family, parts = np.minimum(second, 0).astype(str), []
    for means in every_label:
        for a, b in pairs:
            found = Changes.of(crossing, means, (a, b), first, second)
            cells = _sides_named(crossing, first, second) | {"a": crossing.conditions[a], "b": crossing.conditions[b]}
            cells |= {"n_places": found.own.n, "n_left_out": found.n_left_out}
            cells |= dict(zip(["estimate_a", "estimate_b"], found.levels, strict=True))
            parts.append(Rows(found, cells, family, found.same_as(second)))
    return verdicts_table(parts, COLUMNS, crossing.study.adjust)


def levels_table(crossing: Crossing, means: CrossedMeans) -> pd.DataFrame:
    """Under each condition: the mean of all places, and each group's gap from the rest, with 95% intervals."""
    first, second = _every_row(len(crossing.groups))
    kept = (first == ALL) | (second == REST)
    first, second, tables = first[kept], second[kept], []
    # A level is its change from a condition in which everything is 0.
    padded: dict[str, Any] = {
        name: np.pad(getattr(means, name), [(0, 0), (0, 1)]) for name in ("by_cell", "by_place", "floor")
    }
    for number, name in enumerate(crossing.conditions):
        tests = Changes.of(crossing, replace(means, **padded), (number, -1), first, second).tests
        low, high = tests.interval()
        figures = {"condition": name, "estimate": tests.difference, "low": low, "high": high}
        tables.append(pd.DataFrame(_sides_named(crossing, first, second) | figures))
    return pd.concat(tables).assign(label=means.block.label, source=means.block.source)


def _sides_named(crossing: Crossing, first: np.ndarray, second: np.ndarray) -> dict[str, Any]:
    groups = crossing.groups
    return {"group": np.array([*groups, "all"])[first], "versus": np.array([*groups, "", "rest"])[second]}


def _every_row(n_groups: int) -> tuple[np.ndarray, np.ndarray]:
    rows = [(group, ALONE) for group in (ALL, *range(n_groups))]
    if n_groups > 1:
        rows += [(group, REST) for group in range(n_groups)]
    if n_groups <= MOST_PAIRED:
        rows += combinations(range(n_groups), 2)
    first, second = np.array(rows).T
    return first, second


class _Side(NamedTuple):
    """The changes of one side's places, for each row."""

    n: np.ndarray
    mean: np.ndarray
    variance: np.ndarray  # of the mean


@dataclass(frozen=True)
class Changes(Gaps):
    """Some changes between two conditions. To the checks, a "group" is one of the crossing's layout."""

    sides: Weighted
    crossing: Crossing = field(kw_only=True)
    means: CrossedMeans = field(kw_only=True)
    conditions: tuple[int, int] = field(kw_only=True)
    own: _Side = field(kw_only=True)
    other: _Side = field(kw_only=True)
    n_left_out: np.ndarray = field(kw_only=True)
    is_alone: np.ndarray = field(kw_only=True)
    under_a: np.ndarray = field(kw_only=True)

    @classmethod
    def of(
        cls, crossing: Crossing, means: CrossedMeans, conditions: tuple[int, int], first: np.ndarray, second: np.ndarray
    ) -> "Changes":
        under_a, under_b = means.by_cell[:, conditions].T
        is_paired, n_buckets = ~np.isnan(under_a - under_b), crossing.shape[0]
        bucket, change = crossing.unit_bucket[is_paired], (under_a - under_b)[is_paired]
        count, mean, variance = (np.nan_to_num(each) for each in moments(change, bucket, n_buckets))
        floor = means.floor[:, conditions].sum(axis=1)

        def side(is_member: np.ndarray) -> tuple[np.ndarray, _Side]:
            n = is_member @ count
            weights = np.nan_to_num(ratio(is_member * count, n[:, None]))
            level = weights @ mean
            squares = is_member @ (variance * (count - 1)) + (is_member * count * (mean - level[:, None]) ** 2).sum(
                axis=1
            )
            return weights, _Side(n, level, ratio(_unless_rounding(squares, under_a), n * (n - 1)) + weights**2 @ floor)

        buckets = np.arange(n_buckets)
        is_own = (first[:, None] == buckets) | (first[:, None] == ALL)
        is_rest = (second[:, None] == REST) & ~is_own & (buckets < len(crossing.groups))
        (own_weights, own), (other_weights, other) = side(is_own), side(is_rest | (second[:, None] == buckets))
        is_single = np.isnan(under_a) != np.isnan(under_b)
        n_left_out = is_own @ np.bincount(crossing.unit_bucket[is_single], minlength=n_buckets)
        level_a = (own_weights - other_weights) @ np.nan_to_num(moments(under_a[is_paired], bucket, n_buckets)[1])
        if len(means.by_cell) > np.count_nonzero(np.bincount(crossing.place)):
            # A place that lies in several groups is still one place among all.
            whole_a, whole_b = means.by_place[:, conditions].T
            n, pooled, spread = moments((whole_a - whole_b)[(both := ~np.isnan(whole_a - whole_b))], 0 * both[both], 1)
            whole = _Side(n, pooled, ratio(spread, n) + own_weights**2 @ floor)
            own = _Side(*(np.where(first == ALL, new, old) for new, old in zip(whole, own, strict=True)))
            level_a = np.where(first == ALL, ratio(whole_a[both].sum(), n), level_a)
        return cls(
            means.block,
            "general",
            Weighted(first, own_weights, other_weights),
            crossing.groups,
            crossing=crossing,
            means=means,
            conditions=conditions,
            own=own,
            other=other,
            n_left_out=n_left_out,
            is_alone=second == ALONE,
            under_a=level_a,
        )

    @cached_property
    def tests(self) -> TTests:
        """A paired t-test for a side that stands alone, and otherwise Welch's on the places' changes."""
        own, other = self.own, self.other
        fewest = np.where(self.is_alone, own.n, np.minimum(own.n, other.n))
        variance = own.variance + np.where(self.is_alone, 0, other.variance)
        df_own, df_other = (np.where(side.n > 1, side.n - 1, np.nan) for side in (own, other))
        df = np.fmin(welch_df(own.variance, df_own, other.variance, df_other), df_cap(own.n, other.n))
        if self.means.slopes:
            variance = variance + self.means.slopes.explained(self)[1] ** 2
        return TTests(
            np.where(fewest > 0, own.mean - other.mean, np.nan),
            np.where(fewest >= MIN_PLACES, np.sqrt(variance), np.nan),
            np.where(fewest >= MIN_PLACES, np.where(self.is_alone, df_own, df), np.nan),
        )

    @cached_property
    def extremes(self) -> tuple[TTests, TTests]:
        (a, b), fall, rise, tests = self.conditions, self.means.could_fall, self.means.could_rise, self.tests
        down, up = fall[:, a] + rise[:, b], rise[:, a] + fall[:, b]
        lowest = tests.difference - self.sides.own @ down - self.sides.other @ up
        highest = tests.difference + self.sides.own @ up + self.sides.other @ down
        return replace(tests, difference=lowest), replace(tests, difference=highest)

    @property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        under_a = np.where(np.isnan(self.tests.difference), np.nan, self.under_a)
        return under_a, under_a - self.tests.difference

    def between(self, by_group: np.ndarray) -> np.ndarray:
        under_a, under_b = self._under_each(by_group)
        return (self.sides.own - self.sides.other) @ (under_a - under_b)

    def variance_between(self, by_group: np.ndarray) -> np.ndarray:
        return (self.sides.own - self.sides.other) ** 2 @ sum(self._under_each(by_group))

    def _under_each(self, by_group: np.ndarray) -> list[np.ndarray]:
        crossed = np.nan_to_num(by_group).reshape(*self.crossing.shape, *by_group.shape[1:])
        return [crossed[:, condition] for condition in self.conditions]

    def same_as(self, second: np.ndarray) -> np.ndarray:
        """With two groups, the second against the rest is the first over again."""
        positions = np.arange(len(second))
        tested = np.flatnonzero((second == REST) & ~np.isnan(self.tests.difference))
        if len(tested) == 2:
            positions[tested[1]] = tested[0]
        return positions

    def doubts(self, significant: np.ndarray) -> list[Doubt]:
        found = [doubt._replace(explain=None) for doubt in super().doubts(significant)]
        is_apart = self.crossing.raters_apart[:, *self.conditions]
        applies = (np.maximum(self.sides.own @ is_apart, self.sides.other @ is_apart) >= MATTERS_IN_REST) & ~np.isnan(
            self.tests.p
        )
        if applies.any() and self.block.source in ("human", "merged"):
            found.insert(
                0, Doubt("separate_raters", applies, True, "No verdict: the two conditions had different raters.")
            )
        return found

    def notes(self, gap: int) -> list[str]:
        notes, unit = [], self.crossing.study.unit
        if np.isnan(self.tests.se[gap]):
            notes.append(
                f"No test: it takes {unit.counted(MIN_PLACES)}{'' if self.is_alone[gap] else ' a side'} with both."
            )
        if self.n_left_out[gap]:
            notes.append(f"Leaves out {unit.counted(self.n_left_out[gap])} with only one of the two.")
        group = self.sides.first[gap]
        own = self.means.notes[:, self.conditions] if group == ALL else self.means.notes[group, self.conditions]
        return notes + list(dict.fromkeys(own.ravel()))[:3]


def _unless_rounding(squares: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(squares > (1e-10 * np.fmax.reduce(np.abs(values), initial=0)) ** 2, squares, 0)


def change_in_gap(
    crossing: Crossing, means: CrossedMeans, conditions: Sequence[str], group: str, versus: str
) -> Changes:
    """One row: the first condition minus the second, for `group` against another group or "rest"."""
    a, b = map(crossing.conditions.index, conditions)
    second = REST if versus == "rest" else crossing.groups.index(versus)
    return Changes.of(crossing, means, (a, b), np.array([crossing.groups.index(group)]), np.array([second]))
