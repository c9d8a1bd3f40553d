"""Which group and which place each text belongs to."""

import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy import sparse

from labeling.reliability.labels import read_ids, read_keys, require
from labeling.wording import PLACE, Unit


@dataclass(frozen=True)
class Layout:
    """Texts that have a group. A *cell* is the part of a place that lies in one group."""

    ids: pd.Index
    rows: np.ndarray  # each text's row in the table it came from
    groups: list[str]
    group: np.ndarray
    cell: np.ndarray  # -1 for a text with no place
    cell_group: np.ndarray
    cell_place: np.ndarray
    unit: Unit = PLACE  # what notes call a place

    def count(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each group's texts are chosen."""
        return np.bincount(self.group[chosen], minlength=len(self.groups))

    def counts_in(self, scope: str) -> np.ndarray:
        """Whether each text plays a part in a scope. Those that rest on places leave out the texts with none."""
        return np.full(len(self.cell), True) if scope == "texts" else self.cell >= 0

    def count_places(self, chosen: np.ndarray) -> np.ndarray:
        """How many of each group's places have a chosen text."""
        used = np.bincount(self.cell[chosen] + 1, minlength=len(self.cell_group) + 1)[1:] > 0
        return np.bincount(self.cell_group[used], minlength=len(self.groups))

    @cached_property
    def unclustered(self) -> "Layout":
        """The same texts with each group as a single place, which gives every text of a group the same weight."""
        each = np.arange(len(self.groups))
        return Layout(self.ids, self.rows, self.groups, self.group, self.group, each, each, self.unit)

    @cached_property
    def overlap(self) -> np.ndarray:
        """Whether each two groups have a place in common."""
        shape = (len(self.groups), self.cell_place.max(initial=0) + 1)
        member = sparse.csr_array((np.ones(len(self.cell_group)), (self.cell_group, self.cell_place)), shape)
        return (member @ member.T).toarray() > 0


def read_layout(texts: pd.DataFrame, by: str, cluster: str | None, unit: Unit = PLACE) -> Layout:
    """Groups come in alphabetical order. The default cluster column, `place`, may be absent."""
    ids = read_ids(texts, "texts")
    require(texts, "texts", by)
    positions, names = read_keys(texts[by])
    groups = sorted(names, key=alphabetical)
    rows = np.flatnonzero(positions >= 0)
    group = pd.Index(groups).get_indexer(names)[positions[rows]]
    place = np.full(len(rows), -1)
    if cluster is not None and (cluster != "place" or cluster in texts):
        require(texts, "texts", cluster)
        place = read_keys(texts[cluster])[0][rows]
    cell = np.full(len(rows), -1)
    n_groups = max(len(groups), 1)
    cells, cell[place >= 0] = np.unique((place * n_groups + group)[place >= 0], return_inverse=True)
    return Layout(ids[rows], rows, groups, group, cell, cells % n_groups, cells // n_groups, unit)


def alphabetical(name: str) -> tuple[str, str]:
    """A key to sort by, under which case and accents matter least."""
    return unicodedata.normalize("NFKD", name.casefold()), name


def moments(values: np.ndarray, unit: np.ndarray, n_units: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The count, mean and sample variance of the values of each unit, NaN where undefined."""
    n = np.bincount(unit, minlength=n_units)
    mean = ratio(np.bincount(unit, values, n_units), n)
    return n, mean, ratio(np.bincount(unit, (values - mean[unit]) ** 2, n_units), n - 1)


def summing(unit: np.ndarray, weights: np.ndarray) -> sparse.csc_array:
    """The matrix that adds up the weighted rows of each unit. It shares the arrays that it is given."""
    return sparse.csc_array((weights, unit, np.arange(len(unit) + 1)))


def ratio(top: np.ndarray | float, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, or NaN where `bottom` is not positive."""
    return top / np.where(bottom > 0, bottom, np.nan)
