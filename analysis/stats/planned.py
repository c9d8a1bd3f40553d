"""Hypotheses that were stated in advance, tested as a family of their own."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy import special

from analysis.stats.comparison import Comparison
from analysis.stats.differences import LEVEL, Pairs
from analysis.stats.gaps import Gaps, checks_named, family_verdicts
from analysis.stats.layout import ratio
from analysis.stats.tables import FIGURES, NO_VARIANCE, UNCORRECTED, sentences
from labeling.errors import UserError

REST = "rest"
EXPECTATIONS = ("higher", "lower", "different", "same")
COLUMNS = ["label", "group", "versus", "expect", "margin", "source", *FIGURES, "significant", "note", "outcome"]
COLUMNS += ["scope", "estimate", "other", "ruled_out", "withheld_by", "warned_by", "family_size"]
_NUMBERS = ["margin", *FIGURES, "estimate", "other", "ruled_out"]


@dataclass(frozen=True)
class Hypothesis:
    """`label` is as `expect` says in `group`, against another group or the rest. `same` means within `margin`."""

    label: str
    group: str
    versus: str = REST
    expect: str = "different"
    margin: float | None = None

    def __post_init__(self) -> None:
        if self.expect not in EXPECTATIONS:
            raise UserError(f"A hypothesis expects one of {', '.join(EXPECTATIONS)}, not {self.expect!r}.")
        if self.expect == "same" and not (self.margin or 0) > 0:
            raise UserError("A hypothesis that expects the same needs a margin above 0.")


def hypotheses(comparison: Comparison, stated: Sequence[Hypothesis], source: str = "human") -> pd.DataFrame:
    """A row for each hypothesis, with Holm's adjustment over these alone.

    `outcome` is "supported", "contradicted", "undecided", or "" where there is no verdict. For `same`, `p` is that of
    two one-sided tests, so `significant` means that the gap lies within the margin.
    """
    return judge(stated, [find_gap(comparison, hypothesis, source) for hypothesis in stated])


def find_gap(comparison: Comparison, hypothesis: Hypothesis, source: str, scope: str = "") -> Gaps | str:
    """The gap that a hypothesis is about, or why there is none. `scope` is for a pair of groups."""
    groups = comparison.groups
    block = next((b for b in comparison.blocks if (b.label, b.source) == (hypothesis.label, source)), None)
    if block is None:
        return "No test: no text has an answer for this label."
    named = [hypothesis.group] if hypothesis.versus == REST else [hypothesis.group, hypothesis.versus]
    if absent := [name for name in named if name not in groups]:
        return f"No test: no text is in the group {absent[0]}."
    first, *second = (np.array([groups.index(name)]) for name in named)
    if second:
        return Gaps(block, scope or block.widest_scope, Pairs(first, second[0]), groups)
    return Gaps.against_rest(block, groups, first, student=False)


def judge(stated: Sequence[Hypothesis], found: Sequence[Gaps | str]) -> pd.DataFrame:
    p = np.array([_p_values(*each) for each in zip(stated, found, strict=True)]).reshape(-1, 2)
    p_adjusted, significant = family_verdicts(p[:, 0], p[:, 1], "holm")
    rows = []
    for n, (hypothesis, gaps) in enumerate(zip(stated, found, strict=True)):
        row = (
            asdict(hypothesis)
            | {"source": "", "scope": "", "outcome": "", "note": gaps}
            | dict.fromkeys(["withheld_by", "warned_by"], "")
        )
        if isinstance(gaps, Gaps):
            row |= _result(hypothesis, gaps, bool(significant[n]))
        rows.append(row | {"p": p[n, 0], "p_adjusted": p_adjusted[n], "family_size": np.sum(~np.isnan(p[:, 0]))})
    return pd.DataFrame(rows, columns=COLUMNS).astype({"significant": "boolean"} | dict.fromkeys(_NUMBERS, float))


def _p_values(hypothesis: Hypothesis, gaps: Gaps | str) -> tuple[float, float]:
    """The two that `family_verdicts` takes."""
    if isinstance(gaps, str):
        return np.nan, np.nan
    tests = gaps.tests
    if hypothesis.expect != "same":
        return tests.p[0], gaps.p_with_places_fixed[0]
    p = special.stdtr(tests.df, ratio(np.abs(tests.difference) - hypothesis.margin, tests.se))[0]
    return p, p


def _result(hypothesis: Hypothesis, gaps: Gaps, significant: bool) -> dict[str, object]:
    block, tests, outcome = gaps.block, gaps.tests, _outcome(hypothesis, gaps, significant)
    is_the_same = outcome == "supported" and hypothesis.expect == "same"
    # The figures of one that expects the same can show a gap too.
    shows_a_gap = not is_the_same and tests.p[0] < LEVEL if hypothesis.expect == "same" else significant
    doubts = gaps.doubts(np.array([shows_a_gap]))
    notes = [doubt.explain(0) if doubt.explain else doubt.note for doubt in doubts]
    withheld_by, warned_by = (names[0] for names in checks_named(doubts, 1).values())
    if is_the_same and not withheld_by:
        if any(doubt.check == "mixed_conditions" for doubt in doubts):  # Opposite gaps are no sameness.
            withheld_by = "mixed_conditions"
        elif gaps.ruled_out[0] >= hypothesis.margin:
            notes, withheld_by = ["No verdict: lost texts could carry the gap past the margin.", *notes], "lost_texts"
    if np.isnan(tests.difference[0]):
        notes.append("No test: one of the two sides has no estimate.")
    if block.source == "model":
        notes.append(f"{UNCORRECTED} No verdict is given.")
    if tests.se[0] == 0:
        notes.append(NO_VARIANCE)
    has_verdict = not (np.isnan(tests.p[0]) or withheld_by or block.source == "model")
    return {name: values[0] for name, values in tests.columns().items()} | {
        "source": block.source,
        "scope": gaps.scope,
        "estimate": gaps.levels[0][0],
        "other": gaps.levels[1][0],
        "significant": significant if has_verdict else None,
        "outcome": outcome if has_verdict else "",
        "ruled_out": gaps.ruled_out[0] if has_verdict and outcome == "undecided" else np.nan,
        "withheld_by": withheld_by,
        "warned_by": warned_by,
        "note": sentences(*notes, *gaps.notes(0)),
    }


def _outcome(hypothesis: Hypothesis, gaps: Gaps, significant: bool) -> str:
    difference = gaps.tests.difference[0]
    if hypothesis.expect == "same":
        low, high = gaps.reach(1 - LEVEL)
        is_beyond = max(low[0], -high[0]) > hypothesis.margin
        return "supported" if significant else "contradicted" if is_beyond else "undecided"
    if not significant:
        return "undecided"
    is_opposite = hypothesis.expect == ("lower" if difference > 0 else "higher")
    return "contradicted" if is_opposite else "supported"
