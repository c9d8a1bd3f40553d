"""Lay out estimates as the `prevalence` and `tests` tables."""

import numpy as np
import pandas as pd

from analysis.stats.differences import LEVEL, Pairs, adjusted
from analysis.stats.estimates import SCOPES, interval
from analysis.stats.gaps import CHECKS, Gaps, LabelEstimates, first_check
from analysis.stats.layout import Layout

PREVALENCE = ["label", "source", "scope", "group", "n_texts", "n_places", "n_human", "estimate", "low", "high", "note"]
PREVALENCE += ["se", "df", "n_ties", "model_weight", "bound_low", "bound_high", "rating_worth"]
FIGURES = ["difference", "se", "t", "df", "p", "p_adjusted", "low", "high"]
# Past this many groups, notes that named them would be the bulk of the table.
MAX_NAMED_GROUPS = 30

UNCORRECTED = "Uncorrected model labels: a gap may come from the model's own errors."
NO_INTERVAL = "The values do not vary, so there is no interval."
NO_VARIANCE = "No test: neither group varies."
SHARED_PLACES = "The groups share places but are tested as if independent, which usually overstates the uncertainty."
OVERRULED = "Not significant, because the listed places themselves do not differ significantly."


def prevalence_table(blocks: list[LabelEstimates], layout: Layout) -> pd.DataFrame:
    parts: dict[str, list[np.ndarray]] = {name: [] for name in PREVALENCE}
    for block in blocks:
        tied = np.zeros(len(layout.ids), dtype=bool) if block.tied is None else block.tied
        for scope, estimates in block.scopes.items():
            low, high = interval(estimates, block.is_share)
            flat = (estimates.variance == 0) & (not block.is_share)
            lead = UNCORRECTED if block.source == "model" else ""
            notes = [
                sentences(lead, note, NO_INTERVAL if is_flat else "")
                for note, is_flat in zip(estimates.notes, flat, strict=True)
            ]
            columns = vars(estimates) | {"label": block.label, "source": block.source, "scope": scope}
            columns |= {"group": layout.groups, "low": low, "high": high, "se": np.sqrt(estimates.variance)}
            columns |= {"note": notes, "n_ties": layout.count(tied & layout.counts_in(scope))}
            bounds = [filled[scope].estimate for filled in block.filled] if block.filled else [np.nan, np.nan]
            columns |= {"bound_low": bounds[0], "bound_high": bounds[1]}
            for name, part in parts.items():
                part.append(np.broadcast_to(columns[name], len(layout.groups)))
    return pd.DataFrame({name: np.concatenate(part) if part else [] for name, part in parts.items()})


def tests_table(blocks: list[LabelEstimates], layout: Layout, adjust: str, student: bool) -> pd.DataFrame:
    """236 countries make millions of rows, so the columns are filled in place and their words are Categorical."""
    a, b = np.triu_indices(len(layout.groups), 1)
    pairs, keys = Pairs(a, b, student), [(block, scope) for block in blocks for scope in block.scopes]
    shape = (len(keys), len(a))
    figures = {name: np.empty(shape) for name in FIGURES}
    for row, (block, scope) in enumerate(keys):
        for name, values in Gaps(block, scope, pairs, layout.groups).tests.columns().items():
            figures[name][row] = values
    figures["p_adjusted"], family_size = _adjust_by_family(
        figures["p"], [(block.source, scope) for block, scope in keys], adjust
    )
    significant, no_verdict = figures["p_adjusted"] < LEVEL, np.isnan(figures["p"])
    notes: dict[str, int] = {"": 0}
    note_codes, (withholders, warners) = np.empty(shape, dtype=np.int32), np.empty((2, *shape), dtype=np.int8)
    for row, (block, scope) in enumerate(keys):
        remarks = {NO_VARIANCE: figures["se"][row] == 0}
        if block.source == "model":
            no_verdict[row] = True
        if scope == "general":  # The row before is the same label's `these_places`.
            remarks[layout.unit.say(OVERRULED)] = significant[row] & ~significant[row - 1] & ~no_verdict[row]
            remarks[layout.unit.say(SHARED_PLACES)] = layout.overlap[a, b] & ~np.isnan(figures["p"][row])
            significant[row] &= significant[row - 1]
        doubts = Gaps(block, scope, pairs, layout.groups).doubts(significant[row])
        withholders[row] = first_check(doubts, len(a), withholds=True)
        warners[row] = first_check(doubts, len(a), withholds=False)
        no_verdict[row] |= withholders[row] > 0
        remarks = {doubt.note: doubt.applies for doubt in doubts} | remarks
        words, position = _pair_notes(block, scope, layout.groups, remarks)
        note_codes[row] = np.array([notes.setdefault(note, len(notes)) for note in words], dtype=np.int32)[position]

    def repeated(values: list[str]) -> pd.Categorical:
        return pd.Categorical(values, categories=list(dict.fromkeys(values))).repeat(len(a))

    def groups(positions: np.ndarray) -> pd.Categorical:
        return pd.Categorical.from_codes(np.tile(positions.astype(np.int32), len(keys)), layout.groups)

    columns = {
        "label": repeated([block.label for block, _ in keys]),
        "source": repeated([block.source for block, _ in keys]),
        "scope": repeated([scope for _, scope in keys]).set_categories(SCOPES),
        "group_a": groups(a),
        "group_b": groups(b),
        **{name: values.ravel() for name, values in figures.items()},
        "significant": pd.arrays.BooleanArray(significant.ravel(), no_verdict.ravel()),
        "note": pd.Categorical.from_codes(note_codes.ravel(), list(notes)),
        "adjustment": repeated([adjust] * len(keys)),
        "family_size": family_size.repeat(len(a)),
        "withheld_by": pd.Categorical.from_codes(withholders.ravel(), CHECKS),
        "warned_by": pd.Categorical.from_codes(warners.ravel(), CHECKS),
    }
    return pd.DataFrame(columns, copy=False)


def _adjust_by_family(p: np.ndarray, families: list[tuple[str, str]], adjust: str) -> tuple[np.ndarray, np.ndarray]:
    """The adjusted p-values, and the size of each row's family. `families` has each row's source and scope."""
    p_adjusted, sizes = np.empty(p.shape), np.zeros(len(families), dtype=np.int32)
    for family in set(families):
        rows = [row for row, own in enumerate(families) if own == family]
        own_p = p[rows]
        p_adjusted[rows] = adjusted(own_p.ravel(), adjust).reshape(own_p.shape)
        sizes[rows] = np.count_nonzero(~np.isnan(own_p))
    return p_adjusted, sizes


def _pair_notes(
    block: LabelEstimates, scope: str, groups: list[str], remarks: dict[str, np.ndarray]
) -> tuple[list[str], np.ndarray]:
    """The distinct notes of the pairs of groups, and each pair's position among them."""
    a, b = np.triu_indices(len(groups), 1)
    own = block.scopes[scope].notes

    def notes_for(side: str) -> list[str]:
        is_named = len(groups) <= MAX_NAMED_GROUPS
        return [f"{name if is_named else side}: {note}" if note else "" for name, note in zip(groups, own, strict=True)]

    first, second = notes_for("First group"), notes_for("Second group")
    kind = pd.factorize(np.array(first, dtype=object))[0]
    key = kind[a] * len(groups) + kind[b]
    for applies in remarks.values():
        key = key * 2 + applies
    _, examples, position = np.unique(key, return_index=True, return_inverse=True)
    lead = f"{UNCORRECTED} No verdict is given." if block.source == "model" else ""
    return [
        sentences(lead, *(remark for remark, applies in remarks.items() if applies[i]), first[a[i]], second[b[i]])
        for i in examples
    ], position


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))
