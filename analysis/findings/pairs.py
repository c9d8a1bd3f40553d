"""Cutting a comparison, whose tests can run to millions, down to what a reader can take in."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from analysis.findings.results import MATRIX_GROUPS, ChangedVerdict, Compared, Estimate, Key, PairTest, Sensitivity
from analysis.stats import Comparison
from analysis.stats.tables import UNCORRECTED
from labeling.tables.records import records

STRONGEST = 20
LISTED_CHANGES = 10
_KEY = ["label", "source", "scope"]


@dataclass(frozen=True)
class Verdicts:
    """The little of a comparison that it takes to set it against another of the same groups."""

    estimates: pd.Series
    signs: np.ndarray  # for each test: 1 or -1 if its first group is significantly higher or lower, else 0

    @classmethod
    def of(cls, comparison: Comparison) -> "Verdicts":
        tests = comparison.tests
        signs = np.where(tests["significant"].fillna(False), np.sign(tests["difference"]), 0)
        return cls(comparison.prevalence["estimate"], signs.astype(np.int8))


def estimates_by_label(prevalence: pd.DataFrame) -> dict[Key, list[Estimate]]:
    found: dict[Key, list[Estimate]] = {}
    # Every sentence on a model's labels says this already.
    prevalence = prevalence.assign(note=[note.removeprefix(UNCORRECTED).strip() for note in prevalence["note"]])
    keys = prevalence[_KEY].itertuples(index=False, name=None)
    for key, estimate in zip(keys, records(prevalence, Estimate), strict=True):
        found.setdefault(key, []).append(estimate)
    return found


def by_label(comparison: Comparison) -> dict[Key, Compared]:
    """With many groups, the pairs kept are the strongest and widest of any scope, so that scopes can be compared."""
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
    return found


def sensitivity(comparison: Comparison, other: Verdicts) -> dict[Key, Sensitivity]:
    prevalence, own = comparison.prevalence, Verdicts.of(comparison)
    shifts = (other.estimates - own.estimates).abs().groupby([prevalence[name] for name in _KEY]).max().dropna()
    found = {key: Sensitivity(float(shift)) for key, shift in shifts.items()}
    differs = other.signs != own.signs
    changed = comparison.tests[differs].assign(is_significant=other.signs[differs] != 0)
    for key, rows in changed.groupby(_KEY, observed=True):
        listed = records(rows.head(LISTED_CHANGES), ChangedVerdict)
        found[key] = replace(found[key], n_changed=len(rows), changed=listed)
    return found


def _notable(block: pd.DataFrame) -> list[int]:
    tested = block[block["p"].notna()]
    gaps = tested["difference"].abs()
    widest = [gaps.nlargest(1), gaps[tested["significant"].fillna(False)].nlargest(1)]
    return [pair for some in (tested["p"].nsmallest(STRONGEST), *widest) for pair in some.index]
