"""The agreement table, and Cohen's kappa for pairs of raters."""

from typing import Any

import numpy as np
import pandas as pd
import scipy

from labeling.codebook import Codebook, Column
from labeling.codebook.columns import Menu
from labeling.reliability.alpha import alpha, masi_distances
from labeling.reliability.labels import infer_codebook, look_up, read_codes, read_keys
from labeling.reliability.votes import Ratings, Votes

FIGURES = ["prevalence", "percent", "alpha", "alpha_low", "alpha_high", "fleiss_kappa", "ac1"]
COLUMNS = ["label", "n_texts", "n_ratings", *FIGURES, "note", "n_shared", "level", "resampled"]
MAX_SETS = 4096
MAX_SHIFT = 0.02  # by which texts with a single rating may move kappa or AC1
SHARED_ONLY = "Kappa and AC1 leave out the texts with one rating, whose answers differ from those of the shared texts."


def agreement(
    ratings: pd.DataFrame, codebook: Codebook | None = None, *, places: pd.Series | None = None, seed: int = 0
) -> pd.DataFrame:
    """How well the raters agree: a row per column of the codebook.

    Given a codebook, each tick-all question also gets a row under its own key, after its labels, with MASI alpha.
    `places` maps text ids to places. With 10 or more, alpha's 95% interval resamples places instead of texts.

    Columns: `label`; `n_texts` and `n_ratings` that answer it; `prevalence` (mean share of ticks) and `percent` (share
    of pairs of raters that agree), both from 0 to 1; `alpha`, `alpha_low`, `alpha_high`; `fleiss_kappa`; `ac1`;
    `note` ("", a caution, or why a figure is NaN); `n_shared` (texts with two or more ratings);
    `level` (nominal, ordinal or masi); `resampled` (places, texts or "").
    """
    table = Ratings(ratings)
    book = codebook or infer_codebook(ratings)
    place = _place_numbers(table, places)
    rows = []
    for menu in book.menus:
        rows += [_column_row(table, column, place, seed) for column in menu.columns]
        if codebook and menu.takes_several and menu.key not in book.columns:
            rows.append(_whole_question_row(table, menu, place, seed))
    frame = pd.DataFrame(rows, columns=COLUMNS).astype(dict.fromkeys(FIGURES, float))
    return frame.assign(resampled=[row.get("resampled", "") for row in rows])


def cohen_kappa(ratings: pd.DataFrame, codebook: Codebook | None = None) -> pd.DataFrame:
    """Cohen's kappa for each label and each pair of raters who share a text. A scale's points count as plain choices.

    Columns: label, rater_a, rater_b, n_texts, percent (from 0 to 1), kappa, note.
    """
    table = Ratings(ratings)
    rows = []
    for column in (codebook or infer_codebook(ratings)).columns.values():
        votes = table.votes(column)
        k = votes.n_codes
        given = scipy.sparse.csr_array(
            (np.ones(len(votes.text)), (votes.text, votes.rater * k + votes.code)),
            (votes.n_texts, len(table.raters) * k),
        )
        if not given.nnz:
            continue
        crossed = scipy.sparse.bsr_array(given.T @ given, blocksize=(k, k))
        first = np.repeat(np.arange(len(table.raters)), np.diff(crossed.indptr))
        pairs = zip(table.raters[first], table.raters[crossed.indices], crossed.data, strict=True)
        for a, b, confusion in sorted((pair for pair in pairs if pair[0] < pair[1]), key=lambda pair: pair[:2]):
            n, kappa = confusion.sum(), kappa_of(confusion)
            note = "Both gave the same answer throughout, so kappa is undefined." if np.isnan(kappa) else ""
            rows.append((column.key, a, b, int(n), confusion.trace() / n, kappa, note))
    return pd.DataFrame(rows, columns=["label", "rater_a", "rater_b", "n_texts", "percent", "kappa", "note"])


def kappa_of(confusion: np.ndarray) -> float:
    """Cohen's kappa from a square table of counts, or NaN if chance alone would give full agreement."""
    n = float(confusion.sum())
    chance = float(confusion.sum(axis=0) @ confusion.sum(axis=1))
    return (n * confusion.trace() - chance) / (n * n - chance) if chance < n * n else np.nan


def _place_numbers(table: Ratings, places: pd.Series | None) -> np.ndarray:
    """A number for each text's place, or -1. Places are numbered by name, so that row order changes no draw."""
    if places is None:
        return np.full(len(table.ids), -1)
    positions, names = read_keys(look_up(places, table.ids))
    ranks = names.argsort().argsort()
    return np.append(ranks, -1)[positions]  # The position -1, of a text with no place, finds the appended -1.


def _column_row(table: Ratings, column: Column, place: np.ndarray, seed: int) -> dict[str, Any]:
    level = "ordinal" if column.is_scale else "nominal"
    row = _row(table.votes(column), level, place, seed) | {"label": column.key, "level": level}
    if not column.is_tick:
        row |= {"prevalence": np.nan, "note": f"{row['note']} Only tick-all labels have a prevalence.".strip()}
    return row


def _row(votes: Votes, level: str | np.ndarray, place: np.ndarray, seed: int) -> dict[str, Any]:
    ones = np.ones(len(votes.text), dtype=np.int64)
    counts = scipy.sparse.csr_array((ones, (votes.text, votes.code)), (votes.n_texts, max(votes.n_codes, 1)))
    size = np.bincount(votes.text, minlength=votes.n_texts)
    shared = np.flatnonzero(size >= 2)
    row: dict[str, Any] = {"n_texts": np.count_nonzero(size), "n_ratings": len(ones), "n_shared": len(shared)}
    if not len(ones):
        return row | {"note": "No ratings yet."}
    shares = np.bincount(votes.code, 1 / size[votes.text], votes.n_codes)
    shares = shares / shares.sum()
    row["prevalence"] = shares[-1]
    if not len(shared):
        cause = "There is only one rater" if np.ptp(votes.rater) == 0 else "No text has two ratings"
        return row | {"note": f"{cause}, so agreement is undefined."}
    counts, m = counts[shared], size[shared]
    row["percent"] = observed = np.mean((counts.power(2).sum(axis=1) - m) / (m * (m - 1)))
    if np.count_nonzero(counts.sum(axis=0)) < 2:
        return row | {"note": "The raters gave the same answer throughout, so agreement beyond chance is undefined."}
    row["fleiss_kappa"], row["ac1"], caution = _kappa_and_ac1(observed, shares, (1 / m) @ counts / len(m))
    row["alpha"], draws, resampled = alpha(counts, level, place[shared], seed)
    if len(shared) < 2:
        return row | {"note": f"Only one text has two ratings, so alpha has no interval. {caution}".strip()}
    row["alpha_low"], row["alpha_high"] = np.nanquantile(draws, [0.025, 0.975])
    note = ""
    if observed == 1:
        note = "No disagreement has been seen yet, so the interval understates the uncertainty."
    elif (undefined := np.isnan(draws).mean()) > 0.025:
        note = f"Answers vary on so few texts that {undefined:.0%} of resamples had no alpha. The interval is rough."
    return row | {"note": f"{note} {caution}".strip(), "resampled": resampled}


def _kappa_and_ac1(observed: float, of_rated: np.ndarray, of_shared: np.ndarray) -> tuple[float, float, str]:
    """With a note. The arrays have each answer's mean share, over all rated texts and over the shared ones.

    Gwet takes chance from all rated texts, though agreement is seen only on the shared ones. Where the two kinds of
    text differ, that gives a wrong figure, and even a kappa under -1.
    """

    def beyond_chance(shares: np.ndarray) -> np.ndarray:
        chance = np.array([shares @ shares, shares @ (1 - shares) / (len(shares) - 1)])
        return (observed - chance) / (1 - chance)

    gwets, shared = beyond_chance(of_rated), beyond_chance(of_shared)
    if np.abs(gwets - shared).max() <= MAX_SHIFT and gwets.min() >= -1:
        return gwets[0], gwets[1], ""
    return shared[0], shared[1], SHARED_ONLY


def _number_sets(table: Ratings, menu: Menu) -> tuple[np.ndarray, np.ndarray]:
    """A code for each rating's set of ticks, and a matrix with the ticks of each code in a row.

    A rating that does not answer every label in use gets -1.
    """
    columns = (read_codes(table.frame, column).astype(np.int8) for column in menu.columns)
    ticks = [codes for codes in columns if (codes >= 0).any()]
    whole = np.full(len(table.frame), bool(ticks))
    for codes in ticks:
        whole &= codes >= 0
    numbers = np.zeros(whole.sum(), dtype=np.int64)
    for position, codes in enumerate(ticks, start=1):
        numbers = numbers * 2 + codes[whole]
        if position % 32 == 0:  # Renumber before the bits run out.
            numbers = np.unique(numbers, return_inverse=True)[1]
    _, examples, numbers = np.unique(numbers, return_index=True, return_inverse=True)
    set_codes = np.full(len(whole), -1)
    set_codes[whole] = numbers
    sets = np.array([codes[whole][examples] for codes in ticks]).reshape(len(ticks), len(examples)).T
    return set_codes, sets


def _whole_question_row(table: Ratings, menu: Menu, place: np.ndarray, seed: int) -> dict[str, Any]:
    """Agreement on all the ticks of a question at once: each distinct set of them is one value."""
    set_codes, sets = _number_sets(table, menu)
    votes = table.votes_from(set_codes, len(sets))
    if len(sets) > MAX_SETS:
        size = np.bincount(votes.text)
        row = {"n_texts": (size > 0).sum(), "n_ratings": size.sum(), "n_shared": (size > 1).sum()}
        row["note"] = f"Raters ticked over {MAX_SETS:,} different sets of labels, too many to compare."
    else:
        row = _row(votes, masi_distances(sets), place, seed)
    about_alpha = row["note"].removesuffix(SHARED_ONLY).strip()
    note = f"{about_alpha} The whole question: its labels' rows give prevalence, kappa and AC1.".strip()
    blank = dict.fromkeys(["prevalence", "fleiss_kappa", "ac1"], np.nan)
    return row | blank | {"label": menu.key, "level": "masi", "note": note}
