"""Ratings as arrays of numbers, which every statistic here starts from."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labeling.codebook import Column
from labeling.errors import UserError
from labeling.reliability.labels import answers_of, read_codes, read_keys, require


class Votes(NamedTuple):
    """The answers given for one column: an entry each, with text and rater as positions in `Ratings`."""

    text: np.ndarray
    rater: np.ndarray
    code: np.ndarray
    n_texts: int
    n_codes: int

    def counts(self) -> np.ndarray:
        """How many raters gave each answer: a row per text and a column per code."""
        cells = np.bincount(self.text * self.n_codes + self.code, minlength=self.n_texts * self.n_codes)
        return cells.reshape(self.n_texts, self.n_codes)


class Ratings:
    """A ratings table with its texts and raters numbered once, for all its columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        require(frame, "ratings", "id", "rater")
        self.frame = frame
        self.text, self.ids = read_keys(frame["id"])
        self.rater, self.raters = read_keys(frame["rater"])
        for name, positions in (("id", self.text), ("rater", self.rater)):
            if (positions < 0).any():
                raise UserError(f"Row {positions.argmin() + 1} of the ratings has no {name}.")
        seat = self.text * len(self.raters) + self.rater
        in_order = np.sort(seat)  # A hash table of the seats would take several times the memory.
        self._repeated = np.flatnonzero(np.isin(seat, in_order[1:][in_order[1:] == in_order[:-1]]))

    def votes(self, column: Column) -> Votes:
        return self.votes_from(read_codes(self.frame, column), len(answers_of(column)))

    def votes_from(self, codes: np.ndarray, n_codes: int) -> Votes:
        kept = self.is_vote(codes)
        if kept.all():
            return Votes(self.text, self.rater, codes, len(self.ids), n_codes)
        return Votes(self.text[kept], self.rater[kept], codes[kept], len(self.ids), n_codes)

    def is_vote(self, codes: np.ndarray) -> np.ndarray:
        """Whether each row has an answer, and is its rater's last for that text."""
        kept = codes >= 0
        repeated = self._repeated[kept[self._repeated]]
        seat = self.text[repeated] * len(self.raters) + self.rater[repeated]
        kept[repeated[pd.Index(seat).duplicated(keep="last")]] = False
        return kept

    def raters_per_text(self) -> np.ndarray:
        return self.votes_from(np.zeros(len(self.frame), dtype=np.int16), 1).counts()[:, 0]
