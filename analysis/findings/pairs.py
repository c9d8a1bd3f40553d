"""Cutting a comparison, whose tests can run to millions, down to what a reader can take in."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.findings.results import (
    MATRIX_GROUPS,
    ChangedVerdict,
    Compared,
    Contrast,
    Estimate,
    Key,
    PairTest,
    Sensitivity,
)
from analysis.stats import Comparison
from analysis.stats.contrast_table import UNSTEADY
from analysis.stats.differences import Pairs
from analysis.stats.gaps import Gaps
from analysis.stats.tables import UNCORRECTED
from labeling.tables.records import records
from labeling.wording import PLACE, Unit

STRONGEST = 20
LISTED_CHANGES = 10
_KEY = ["label", "source", "scope"]


@dataclass(frozen=True)
class Verdicts:
    """The little of a comparison that it takes to set it against another of the same groups."""

    estimates: pd.Series
    of_pairs: np.ndarray
    of_contrasts: np.ndarray

    @classmethod
    def of(cls, comparison: Comparison) -> "Verdicts":
        return cls(comparison.prevalence["estimate"], _signs(comparison.tests), _signs(comparison.contrasts))


def _signs(tests: pd.DataFrame) -> np.ndarray:
    """For each test: 1 or -1 if its first group is significantly higher or lower, else 0."""
    return np.where(tests["significant"].fillna(False), np.sign(tests["difference"]), 0).astype(np.int8)


def estimates_by_label(prevalence: pd.DataFrame) -> dict[Key, list[Estimate]]:
    found: dict[Key, list[Estimate]] = {}
    # Every sentence on a model's labels says this already.
    prevalence = prevalence.assign(note=[note.removeprefix(UNCORRECTED).strip() for note in prevalence["note"]])
    keys = prevalence[_KEY].itertuples(index=False, name=None)
    for key, estimate in zip(keys, records(prevalence, Estimate), strict=True):
        found.setdefault(key, []).append(estimate)
    return found


def by_label(comparison: Comparison, *, student: bool, unit: Unit = PLACE) -> dict[Key, Compared]:
    """With many groups, the pairs kept are the strongest of any scope, so that scopes can be compared."""
    found = {key: Compared(estimates) for key, estimates in estimates_by_label(comparison.prevalence).items()}
    tests, many = comparison.tests, comparison.prevalence["group"].nunique() > MATRIX_GROUPS
    for (label, source), rows in tests.groupby(["label", "source"], observed=True).indices.items():
        scopes = {
            scope: block.reset_index(drop=True) for scope, block in tests.take(rows).groupby("scope", observed=True)
        }
        pairs = sorted({pair for block in scopes.values() for pair in (_notable(block) if many else block.index)})
        for scope, block in scopes.items():
            found[label, source, scope] = replace(
                found[label, source, scope],
                tests=records(block.loc[pairs], PairTest),
                n_tests=int(block["p"].count()),
                n_significant=int(block["significant"].sum()),
                family_size=int(block["family_size"].iloc[0]),
            )
    if len(tests) and not many:
        for key, size in _ruled_out(comparison, student):
            found[key] = replace(found[key], ruled_out=size)
    if scope := _scope_of_contrasts(comparison):
        contrasts = comparison.contrasts.assign(
            is_unsteady=[unit.say(UNSTEADY) in note for note in comparison.contrasts["note"]]
        )
        for (label, source), rows in contrasts.groupby(["label", "source"]):
            found[label, source, scope] = replace(found[label, source, scope], contrasts=records(rows, Contrast))
    return found


def _ruled_out(comparison: Comparison, student: bool) -> Iterator[tuple[Key, float]]:
    first, second = np.triu_indices(len(comparison.groups), 1)
    for block in comparison.blocks:
        for scope in block.scopes:
            sizes = Gaps(block, scope, Pairs(first, second, student), comparison.groups).ruled_out
            yield (block.label, block.source, scope), float(np.fmax.reduce(sizes, initial=np.nan))


def sensitivity(comparison: Comparison, other: Verdicts) -> dict[Key, Sensitivity]:
    """The verdicts are those that the findings lead with: against the rest in its scope, and else of pairs."""
    prevalence, own, scope = comparison.prevalence, Verdicts.of(comparison), _scope_of_contrasts(comparison)
    shifts = (other.estimates - own.estimates).abs().groupby([prevalence[name] for name in _KEY]).max().dropna()
    found = {key: Sensitivity(float(shift)) for key, shift in shifts.items()}
    differs = (other.of_pairs != own.of_pairs) & (comparison.tests["scope"] != scope).to_numpy()
    pairs = comparison.tests[differs].assign(is_significant=other.of_pairs[differs] != 0)
    contrasts = comparison.contrasts.rename(columns={"group": "group_a"})
    contrasts = contrasts.assign(group_b="", scope=scope, is_significant=other.of_contrasts != 0)
    for changed in (pairs, contrasts[other.of_contrasts != own.of_contrasts]):
        for key, rows in changed.groupby(_KEY, observed=True):
            listed = records(rows.head(LISTED_CHANGES), ChangedVerdict)
            found[key] = replace(found[key], n_changed=len(rows), changed=listed)
    return found


def _scope_of_contrasts(comparison: Comparison) -> str:
    """Empty with two groups, whose one pair says it all."""
    return comparison.blocks[0].widest_scope if comparison.blocks and len(comparison.groups) > 2 else ""


def _notable(block: pd.DataFrame) -> list[int]:
    p = block["p"].dropna()
    strongest = [p.nsmallest(STRONGEST), p[block["significant"].fillna(False)].nsmallest(1)]
    return [pair for some in (*strongest, p[block["withheld_by"] != ""].nsmallest(1)) for pair in some.index]
