"""Cutting the `tests` table, which can have millions of rows, down to what a reader can take in."""

import numpy as np
import pandas as pd

from analysis.findings.records import records
from analysis.findings.results import MATRIX_GROUPS, Row
from analysis.stats import Comparison

STRONGEST = 20
LISTED_CHANGES = 10
TEST = ["group_a", "group_b", "difference", "low", "high", "t", "df", "p", "p_adjusted", "significant", "note"]


def kept(comparison: Comparison) -> dict[tuple[str, str, str], Row]:
    """By label, source and scope: its counts, and its tests.

    With many groups, the pairs kept are the strongest and the widest of each scope, so that scopes can be compared.
    """
    tests, found = comparison.tests, {}
    many = comparison.prevalence["group"].nunique() > MATRIX_GROUPS
    for (label, source), rows in tests.groupby(["label", "source"], observed=True).indices.items():
        scopes = {
            scope: block.reset_index(drop=True) for scope, block in tests.take(rows).groupby("scope", observed=True)
        }
        pairs = sorted({pair for block in scopes.values() for pair in (_notable(block) if many else block.index)})
        for scope, block in scopes.items():
            found[label, source, scope] = {
                "tests": records(block.loc[pairs, TEST]),
                "n_tests": int(block["p"].count()),
                "n_significant": int(block["significant"].sum()),
                "family_size": int(block["family_size"].iloc[0]),
            }
    return found


def _notable(block: pd.DataFrame) -> list[int]:
    tested = block[block["p"].notna()]
    gaps = tested["difference"].abs()
    widest = [gaps.nlargest(1), gaps[tested["significant"].fillna(False)].nlargest(1)]
    return [pair for some in (tested["p"].nsmallest(STRONGEST), *widest) for pair in some.index]


def verdicts(comparison: Comparison) -> np.ndarray:
    """For each test: 1 or -1 if its first group is significantly higher or lower, else 0."""
    tests = comparison.tests
    return np.where(tests["significant"].fillna(False), np.sign(tests["difference"]), 0).astype(np.int8)


def changes(prevalence: pd.DataFrame, before: np.ndarray, other: Comparison) -> Row:
    """How `other`, made with the other consensus, differs: by "source/scope" and label."""
    keys = ["source", "scope", "label"]
    shifts = (other.prevalence["estimate"] - prevalence["estimate"]).abs()
    found: Row = {}
    for (source, scope, label), shift in shifts.groupby([prevalence[key] for key in keys]).max().dropna().items():
        found.setdefault(f"{source}/{scope}", {})[label] = {"shift": shift, "n_changed": 0, "changed": []}
    changed = other.tests.loc[verdicts(other) != before, [*keys, "group_a", "group_b", "significant"]]
    for (source, scope, label), rows in changed.groupby(keys, observed=True):
        listed = records(rows.head(LISTED_CHANGES).drop(columns=keys))
        found[f"{source}/{scope}"][label] |= {"n_changed": len(rows), "changed": listed}
    return found
