"""Gaps in one label, and the doubts that the checks have about them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from analysis.stats.against_rest import AgainstRest, PlaceMeans
from analysis.stats.differences import LEVEL, Pairs, TTests, Weighted, adjusted
from analysis.stats.estimates import Estimates
from labeling.wording import figure

Scopes = dict[str, Estimates]
CHECKS = [
    "",
    "lost_texts",
    "mixed_conditions",
    "separate_raters",
    "uneven_ratings",
    "not_random",
    "length",
    "mixed_rounds",
]


class Check(NamedTuple):
    """A row of the `checks` table. An empty label, group or source stands for all."""

    check: str
    label: str
    group: str
    withholds: bool
    message: str
    source: str = ""
    column: str = ""  # the condition that it is about


class Doubt(NamedTuple):
    """What one check says about some gaps."""

    check: str
    applies: np.ndarray  # to each gap
    withholds: bool
    note: str  # for the rows of those gaps
    explain: Callable[[int], str] | None = None  # one gap, with its numbers. None if the study has a row that does.
    column: str = ""
    p: np.ndarray | None = None  # of its own test, by which its gaps are ranked


class Threat(Protocol):
    def doubt(self, gaps: "Gaps", significant: np.ndarray) -> Doubt: ...


@dataclass(frozen=True)
class LabelEstimates:
    """One label from one source."""

    label: str
    source: str
    scopes: Scopes
    is_share: bool
    tied: np.ndarray | None = None
    name: str = ""  # as readers know it
    filled: tuple[Scopes, Scopes] | None = None  # with every lost text at the lowest score, and at the highest
    threats: Sequence[Threat] = field(default=())

    @property
    def widest_scope(self) -> str:
        return "general" if "general" in self.scopes else "texts"

    def points(self, gap: float) -> str:
        """A difference with its sign: in percentage points, or in a scale's own."""
        written = figure(100 * gap, 1) if self.is_share else figure(gap, 2)
        return written if written.startswith("−") else f"+{written}"


@dataclass(frozen=True)
class Gaps:
    block: LabelEstimates
    scope: str
    sides: Pairs | AgainstRest | Weighted
    groups: list[str]

    @classmethod
    def against_rest(cls, block: LabelEstimates, groups: list[str], first: np.ndarray, student: bool) -> "Gaps":
        """If only two groups have estimates, each one's rest is the other, and the test is that of the pair."""
        scope = block.widest_scope
        count = PlaceMeans.of(block.scopes[scope], scope).n
        known = np.flatnonzero(count)
        if len(known) == 2:
            return cls(block, scope, Pairs(first, np.where(first == known[0], known[1], known[0]), student), groups)
        return cls(block, scope, AgainstRest(first, count), groups)

    @cached_property
    def tests(self) -> TTests:
        return self._test(self.block.scopes, self.block.scopes)

    @cached_property
    def extremes(self) -> tuple[TTests, TTests]:
        """The tests under the filling of lost texts that makes each gap lowest, and under the one that does highest."""
        if self.block.filled is None:
            return self.tests, self.tests
        low, high = self.block.filled
        return self._test(low, high), self._test(high, low)

    def _test(self, own: Scopes, others: Scopes) -> TTests:
        assert not isinstance(self.sides, Weighted)
        return self.sides.test(own[self.scope], others[self.scope], self.scope)

    def reach(self, coverage: float) -> tuple[np.ndarray, np.ndarray]:
        """The ends of each gap's interval, whatever the lost texts held."""
        lowest, highest = self.extremes
        low, high = self.tests.interval(coverage)
        return np.fmin(low, lowest.interval(coverage)[0]), np.fmax(high, highest.interval(coverage)[1])

    @property
    def ruled_out(self) -> np.ndarray:
        """The data rule out a gap larger than this, in either direction."""
        low, high = self.reach(1 - 2 * LEVEL)
        return np.where(np.isnan(self.tests.p), np.nan, np.maximum(-low, high))

    @property
    def p_with_places_fixed(self) -> np.ndarray:
        """Two groups differ in general only if their listed places do. The test against the rest has no such rule."""
        if self.scope == "general" and isinstance(self.sides, Pairs):
            fixed = Gaps(self.block, "these_places", self.sides, self.groups).tests.p
            return np.where(np.isnan(self.tests.p), np.nan, fixed)
        return self.tests.p

    def between(self, by_group: np.ndarray) -> np.ndarray:
        """For each gap, the first side's value minus the other's."""
        return by_group[self.sides.first] - self.sides.opposite(by_group)

    def variance_between(self, by_group: np.ndarray) -> np.ndarray:
        """About that of `between`, from each group's own."""
        other = self.sides.opposite(by_group) / (1 if isinstance(self.sides, Pairs) else len(self.groups) - 1)
        return by_group[self.sides.first] + other

    @property
    def levels(self) -> tuple[np.ndarray, np.ndarray]:
        """The two figures whose difference is tested."""
        own = self.block.scopes[self.scope].estimate[self.sides.first]
        return own, own - self.tests.difference

    def notes(self, gap: int) -> list[str]:
        """On the estimates that a gap rests on."""
        notes, second = self.block.scopes[self.scope].notes, []
        if isinstance(self.sides, Pairs) and (note := notes[self.sides.second[gap]]):
            second = [f"{self.groups[self.sides.second[gap]]}: {note}"]
        return [*second, notes[self.sides.first[gap]]]

    def doubts(self, significant: np.ndarray) -> list[Doubt]:
        """Those that apply to any gap that has a test."""
        found = (threat.doubt(self, significant) for threat in self.block.threats)
        tested = (doubt._replace(applies=doubt.applies & ~np.isnan(self.tests.p)) for doubt in found)
        return [doubt for doubt in tested if doubt.applies.any()]

    def subject(self, gap: int) -> str:
        """Such as "the gap in Economy between Africa and the rest"."""
        other = self.groups[self.sides.second[gap]] if isinstance(self.sides, Pairs) else "the rest"
        return f"the gap in {self.block.name} between {self.groups[self.sides.first[gap]]} and {other}"


def first_check(doubts: list[Doubt], n_gaps: int, *, withholds: bool) -> np.ndarray:
    """For each gap, the position in `CHECKS` of the first that withholds its verdict, or that only warns; or 0."""
    positions = np.zeros(n_gaps, dtype=np.int8)
    for doubt in reversed(doubts):
        if doubt.withholds == withholds:
            positions[doubt.applies] = CHECKS.index(doubt.check)
    return positions


def checks_named(doubts: list[Doubt], n_gaps: int) -> dict[str, np.ndarray]:
    """The columns `withheld_by` and `warned_by`."""
    names = np.array(CHECKS, dtype=object)
    columns = {"withheld_by": True, "warned_by": False}
    return {column: names[first_check(doubts, n_gaps, withholds=kind)] for column, kind in columns.items()}


def family_verdicts(p: np.ndarray, p_fixed: np.ndarray, adjust: str) -> tuple[np.ndarray, np.ndarray]:
    """One family's adjusted p-values, and which are significant. See `Gaps.p_with_places_fixed`."""
    p_adjusted = adjusted(p, adjust)
    return p_adjusted, (p_adjusted < LEVEL) & (adjusted(p_fixed, adjust) < LEVEL)
