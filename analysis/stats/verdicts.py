"""Laying out gaps of several families as the rows of a table, with their verdicts."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from analysis.stats.gaps import Gaps, checks_named, family_verdicts
from analysis.stats.tables import FIGURES, NO_VARIANCE, UNCORRECTED, sentences

VERDICT = [*FIGURES, "significant", "note", "ruled_out", "withheld_by", "warned_by", "adjustment", "family_size"]


class Rows(NamedTuple):
    """Some gaps of one label and source."""

    gaps: Gaps
    cells: dict[str, Any]  # the table's other columns
    family: np.ndarray  # Those of one source that have the same word here are adjusted together.
    same_as: np.ndarray  # for each gap its own position, unless it is an earlier one turned round


def verdicts_table(parts: Sequence[Rows], columns: list[str], adjust: str) -> pd.DataFrame:
    tables: list[dict[str, Any]] = [
        part.cells | _verdicts(part.gaps, p_adjusted, significant) | {"adjustment": adjust, "family_size": size}
        for part, (p_adjusted, significant, size) in zip(parts, _adjusted(parts, adjust), strict=True)
    ]
    lengths = [len(part.family) for part in parts]
    table = {
        name: np.concatenate(
            [np.broadcast_to(t[name], n) for t, n in zip(tables, lengths, strict=True)] or [np.empty(0)]
        )
        for name in [*columns, *VERDICT]
    }
    return pd.DataFrame(table).astype({"significant": "boolean"})


def _adjusted(parts: Sequence[Rows], adjust: str) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Each part's adjusted p-values, whether they are significant, and the sizes of their families."""
    members: dict[tuple[str, str], list[tuple[int, np.ndarray]]] = defaultdict(list)
    for number, part in enumerate(parts):
        is_a_test = part.same_as == np.arange(len(part.same_as))
        for family in set(part.family):
            members[part.gaps.block.source, family].append(
                (number, np.flatnonzero(is_a_test & (part.family == family)))
            )
    found = [
        (np.empty(len(part.family)), np.empty(len(part.family), bool), np.empty(len(part.family), int))
        for part in parts
    ]
    for rows in members.values():
        p = np.concatenate([parts[number].gaps.tests.p[own] for number, own in rows])
        p_fixed = np.concatenate([parts[number].gaps.p_with_places_fixed[own] for number, own in rows])
        p_adjusted, significant = family_verdicts(p, p_fixed, adjust)
        size, start = np.count_nonzero(~np.isnan(p)), 0
        for number, own in rows:
            end = start + len(own)
            for column, values in zip(
                found[number], (p_adjusted[start:end], significant[start:end], size), strict=True
            ):
                column[own] = values
            start = end
    return [(p[part.same_as], s[part.same_as], n[part.same_as]) for part, (p, s, n) in zip(parts, found, strict=True)]


def _verdicts(gaps: Gaps, p_adjusted: np.ndarray, significant: np.ndarray) -> dict[str, Any]:
    tests, is_model, doubts = gaps.tests, gaps.block.source == "model", gaps.doubts(significant)
    named = checks_named(doubts, len(significant))
    has_verdict = ~np.isnan(tests.p) & (named["withheld_by"] == "") & (not is_model)
    notes = [
        sentences(
            f"{UNCORRECTED} No verdict is given." if is_model else "",
            *(doubt.note for doubt in doubts if doubt.applies[gap]),
            NO_VARIANCE if tests.se[gap] == 0 else "",
            *gaps.notes(gap),
        )
        for gap in range(len(significant))
    ]
    return tests.columns() | {
        "label": gaps.block.label,
        "source": gaps.block.source,
        "p_adjusted": p_adjusted,
        "significant": np.where(has_verdict, significant.astype(object), np.nan),
        "note": np.array(notes, dtype=object),
        "ruled_out": np.where(has_verdict & ~significant, gaps.ruled_out, np.nan),
        **named,
    }
