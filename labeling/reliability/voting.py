"""One answer per text from several ratings."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from labeling.codebook import Codebook, Column
from labeling.errors import UserError
from labeling.reliability.dawid_skene import dawid_skene
from labeling.reliability.labels import (
    ComparedLabel,
    answers_of,
    codes_by_id,
    compared_labels,
    infer_codebook,
    look_up,
    score_codes,
)
from labeling.reliability.votes import Ratings

METHODS = ("majority", "dawid-skene")


class Outcome(NamedTuple):
    """How the raters settled one column, with an entry or a row for each rated text."""

    column: Column
    counts: np.ndarray
    shares: np.ndarray  # of the votes, or Dawid-Skene's probabilities; NaN until the text has all its ratings
    winner: np.ndarray  # -1 if tied or incomplete
    decision: np.ndarray  # -1 unless adjudicated

    @property
    def final(self) -> np.ndarray:
        return np.where(self.decision >= 0, self.decision, self.winner)

    @property
    def tied(self) -> np.ndarray:
        return (self.final < 0) & ~np.isnan(self.shares[:, 0]) & (not self.column.is_scale)

    def scores(self, label: ComparedLabel) -> np.ndarray:
        mean = self.shares @ score_codes(np.arange(self.shares.shape[1]), label)
        settled = self.decision if self.column.is_scale else self.final
        return np.where(settled >= 0, score_codes(settled, label), mean)


def majority(
    ratings: pd.DataFrame,
    codebook: Codebook | None = None,
    raters: int | pd.Series = 3,
    *,
    adjudications: pd.DataFrame | None = None,
    method: str = "majority",
) -> pd.DataFrame:
    """A row per rated text: `id`, `n_raters`, and LABEL and LABEL_votes for each column of the codebook.

    LABEL is the answer of more than half of the text's raters. It is empty if there is no such answer, or if fewer
    than `raters` have answered: a number, or a Series by text id, in which an absent text needs just one rating.
    LABEL_votes counts the ticks of a tick-all label, and otherwise the raters who gave the commonest answer.
    A scale also gets LABEL_mean, the mean of its ratings, once they are all in.
    A follow-up is settled among the raters who were shown it, and only where the text's result leads to it.

    With `method="dawid-skene"`, LABEL is instead the likeliest answer, except on a scale.
    A decision in `adjudications` (`id` and label columns) replaces LABEL, once the text has all its ratings.
    Each label that has any decision then also
    gets LABEL_raters, which keeps the raters' own result.
    """
    table = Ratings(ratings)
    codebook = codebook or infer_codebook(ratings, adjudications)
    columns = {"id": table.ids, "n_raters": table.raters_per_text()}
    for outcome in outcomes(table, codebook, raters, adjudications, method):
        column, counts = outcome.column, outcome.counts
        votes = counts[:, 1] if column.is_tick else counts.max(axis=1)
        columns[column.key] = _as_answers(outcome.final, column)
        columns[f"{column.key}_votes"] = pd.arrays.IntegerArray(votes.astype(np.int32), ~counts.any(axis=1))
        if column.is_scale:
            columns[f"{column.key}_mean"] = outcome.shares @ answers_of(column)
        if (outcome.decision >= 0).any():
            columns[f"{column.key}_raters"] = _as_answers(outcome.winner, column)
    return pd.DataFrame(columns, copy=False)


def consensus(
    ratings: pd.DataFrame,
    codebook: Codebook | None = None,
    raters: int | pd.Series = 3,
    *,
    adjudications: pd.DataFrame | None = None,
    method: str = "majority",
) -> pd.DataFrame:
    """The scores that comparisons use, indexed by text id, with a column for each of `compared_labels`.

    A label or choice scores 1 or 0 by `majority`, whose arguments these are. With no majority, each answer scores its
    share of the votes: 0.5 for a tied tick, and a third each for three different choices. A scale scores the mean of
    its ratings, so it has no ties. A text that still lacks ratings scores NaN.
    """
    table = Ratings(ratings)
    codebook = codebook or infer_codebook(ratings, adjudications)
    scores = {
        name: outcome.scores(label)
        for outcome in outcomes(table, codebook, raters, adjudications, method)
        for name, label in compared_labels(codebook).items()
        if label.column is outcome.column
    }
    return pd.DataFrame(scores, index=table.ids.rename("id"), copy=False)


def outcomes(
    table: Ratings, codebook: Codebook, raters: int | pd.Series, adjudications: pd.DataFrame | None, method: str
) -> Iterator[Outcome]:
    if method not in METHODS:
        raise UserError(f"There is no consensus method {method!r}. Choose {' or '.join(METHODS)}.")
    needed = look_up(raters, table.ids).astype(float).fillna(1).to_numpy() if isinstance(raters, pd.Series) else raters
    decisions = {} if adjudications is None else codes_by_id(adjudications, "adjudications", codebook, table.ids)
    openers = {question.condition[0] for question in codebook.questions if question.condition}
    earlier: dict[str, Outcome] = {}
    for key, column in codebook.columns.items():
        outcome = _settle(table, column, needed, decisions.get(key, -1), method, earlier)
        if key in openers:
            earlier[key] = outcome
        yield outcome


def _settle(
    table: Ratings,
    column: Column,
    needed: int | np.ndarray,
    decision: int | np.ndarray,
    method: str,
    earlier: dict[str, Outcome],
) -> Outcome:
    votes = table.votes(column)._replace(n_codes=max(len(answers_of(column)), 1))
    counts = votes.counts()
    size = np.bincount(votes.text, minlength=votes.n_texts)
    if condition := column.question.condition:
        complete = _follow_up_is_complete(earlier[condition[0]], condition[1], size, needed)
    else:
        complete = size >= np.maximum(needed, 1)
    if method == "dawid-skene" and not column.is_scale:
        shares = dawid_skene(votes, smooth=True).posteriors
        settled = (shares > shares.max(axis=1, keepdims=True) - 1e-6).sum(axis=1) == 1
    else:
        shares = counts / np.maximum(size, 1)[:, None]
        settled = (shares > 0.5).any(axis=1)
    winner = np.where(complete & settled, shares.argmax(axis=1), -1)
    shares[~complete] = np.nan
    return Outcome(column, counts, shares, winner, np.where(complete, decision, -1))


def _follow_up_is_complete(opener: Outcome, value: int | str, size: np.ndarray, needed: int | np.ndarray) -> np.ndarray:
    """Asking for every rater's answer would leave only the texts on which all had chosen the label before it."""
    code = answers_of(opener.column).index(opener.column.to_frame_value(value))
    return (opener.final == code) & (size >= np.maximum(np.minimum(opener.counts[:, code], needed), 1))


def _as_answers(codes: np.ndarray, column: Column) -> pd.api.extensions.ExtensionArray:
    answers = answers_of(column)
    if column.is_choice:
        return pd.Categorical.from_codes(codes, answers)
    dtype = "Int32" if all(float(answer).is_integer() for answer in answers) else "float64"
    return pd.array(answers, dtype=dtype).take(codes, allow_fill=True)
