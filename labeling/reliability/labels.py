"""Read the label columns of a DataFrame against a codebook."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from labeling.codebook import Codebook, Column, Label, Question
from labeling.codebook.columns import ScaleColumn
from labeling.codebook.kinds import PickOne, Scale, TickAll
from labeling.errors import UserError


class ComparedLabel(NamedTuple):
    """One number per text: a tick-all label, a scale, or one `choice` of a pick-one question."""

    column: Column
    choice: str | None = None

    @property
    def name(self) -> str:
        return self._option.name if self._option else self.column.name

    @property
    def full_name(self) -> str:
        """With its question's name, if it is a choice, and with what leads to it, if it is a follow-up."""
        condition = self.column.question.only_if.replace("_", " ").replace(":", " is ")
        return f"{self.name_in_question} (if {condition})" if condition else self.name_in_question

    @property
    def name_in_question(self) -> str:
        return f"{self.column.name}: {self.name}" if self.choice else self.name

    @property
    def can_be_corrected(self) -> bool:
        """A model and the raters reach a follow-up on different texts, so the one cannot stand in for the other."""
        return not self.column.question.only_if

    @property
    def help(self) -> str:
        return self._option.help if self._option else self.column.help

    @property
    def _option(self) -> Label | None:
        return self.column.chosen_label(self.choice)


def compared_labels(codebook: Codebook) -> dict[str, ComparedLabel]:
    """The labels of the `prevalence` and `tests` tables, in order, by name.

    A choice goes by its key, or by `question:choice` where that key names something else too.
    """
    labels: list[ComparedLabel] = []
    for column in codebook.columns.values():
        if column.is_choice:
            labels += [ComparedLabel(column, choice) for choice in answers_of(column)]
        else:
            labels.append(ComparedLabel(column))
    uses = Counter([*codebook.columns, *(label.choice for label in labels)])

    def name(column: Column, choice: str | None) -> str:
        if choice is None:
            return column.key
        return choice if uses[choice] == 1 else f"{column.key}:{choice}"

    return {name(*label): label for label in labels}


def answers_of(column: Column) -> list[Any]:
    """The values that a column can hold. A value's position here is its *code*."""
    return column.frame_values


def read_codes(frame: pd.DataFrame, column: Column) -> np.ndarray:
    """The code of each row's answer, or -1 where there is none."""
    if column.key not in frame:
        return np.full(len(frame), -1, dtype=np.int16)
    positions, values = pd.factorize(frame[column.key], size_hint=16)  # or it makes room for a value in every row
    return np.array([*(_code(value, column) for value in values), -1], dtype=np.int16)[positions]


def score_codes(codes: np.ndarray, label: ComparedLabel) -> np.ndarray:
    """What each answer is worth in a comparison, or NaN where there is none."""
    answers = answers_of(label.column)
    worth = answers if label.choice is None else [answer == label.choice for answer in answers]
    return np.array([*worth, np.nan], dtype=float)[codes]


def require(frame: pd.DataFrame, what: str, *columns: str) -> None:
    if absent := [column for column in columns if column not in frame]:
        raise UserError(f"The {what} have no column {absent[0]!r}. Their columns are: {', '.join(map(str, frame))}.")


def read_keys(values: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Number the distinct values, read as strings, in order of appearance. An empty cell gets -1."""
    if isinstance(values.dtype, pd.CategoricalDtype):
        positions, codes = pd.factorize(values.cat.codes.where(values.notna()), size_hint=len(values.cat.categories))
        distinct = values.cat.categories[codes.astype(int)]
    else:
        positions, distinct = pd.factorize(values)
    plain = distinct.inferred_type in ("string", "integer")
    keys = distinct.astype(str) if plain else pd.Index(map(_key, distinct), dtype=str)
    if plain and not (keys == "").any():
        return positions, keys
    merged, keys = pd.factorize(keys.where(keys != ""))
    return np.append(merged, -1)[positions], keys


def read_ids(frame: pd.DataFrame, what: str) -> pd.Index:
    """The ids of a table that has one row per text."""
    require(frame, what, "id")
    positions, ids = read_keys(frame["id"])
    if (positions < 0).any():
        raise UserError(f"Row {positions.argmin() + 1} of the {what} has no id.")
    if len(ids) < len(frame):
        raise UserError(f"The {what} have more than one row with the id {ids[np.bincount(positions).argmax()]!r}.")
    return ids


def positions_in(known: pd.Index, wanted: pd.Index) -> np.ndarray:
    """Each wanted id's position among the known ones, or -1. `get_indexer` would keep a Python string of every id."""
    if known.equals(wanted):
        return np.arange(len(known))
    positions = pd.factorize(known.append(wanted))[0][len(known) :]
    return np.where(positions < len(known), positions, -1)


def is_among(ids: pd.Series | pd.Index, others: pd.Series | pd.Index) -> np.ndarray:
    """`ids.isin(others)`, which would make a Python object of each of the others."""
    return positions_in(pd.Index(others.unique()), pd.Index(ids)) >= 0


def look_up(by_id: pd.Series | pd.DataFrame, ids: pd.Index) -> pd.Series | pd.DataFrame:
    """The values or rows of something that is indexed by text id, in the order of `ids`."""
    if by_id.index.equals(ids):
        return by_id.set_axis(ids)
    rows = positions_in(read_ids(pd.DataFrame({"id": by_id.index}), "values given per text"), ids)
    return by_id.reset_index(drop=True).reindex(rows).set_axis(ids)


def codes_by_id(frame: pd.DataFrame, what: str, codebook: Codebook, ids: pd.Index) -> dict[str, np.ndarray]:
    """Each column's codes from a table with one row per text, in the order of `ids`."""
    rows = positions_in(read_ids(frame, what), ids)
    if frame.empty:
        return dict.fromkeys(codebook.columns, np.full(len(ids), -1, dtype=np.int16))
    return {key: np.append(read_codes(frame, column), np.int16(-1))[rows] for key, column in codebook.columns.items()}


def infer_codebook(*frames: pd.DataFrame | None) -> Codebook:
    """A codebook with a question for each column but `id` and `rater`."""
    seen: dict[str, list[Any]] = {}
    categorical = set()
    for frame in frames:
        if frame is None:
            continue
        for key, values in frame.drop(columns=["id", "rater"], errors="ignore").items():
            if isinstance(values.dtype, pd.CategoricalDtype):
                categorical.add(key)
                seen.setdefault(key, []).extend(values.cat.categories)
            else:
                seen.setdefault(key, []).extend(value for value in values.dropna().unique() if value != "")
    return Codebook(tuple(_infer_question(key, found, key in categorical) for key, found in seen.items()))


def _infer_question(key: str, found: list[Any], is_categorical: bool) -> Question:
    if is_categorical or any(isinstance(value, str) for value in found):
        kind, keys = PickOne.name, sorted(set(map(_key, found)))
    elif set(found) <= {0, 1}:
        kind, keys = TickAll.name, [key]
    else:
        kind, keys = Scale.name, [_key(number) for number in sorted(set(found))]
    if len(keys) > 200:
        raise UserError(f"The column {key!r} has too many values to be a label. Drop it, or pass a codebook.")
    return Question(key, kind, key, tuple(Label(each, each) for each in keys))


def _key(value: object) -> str:
    # pandas turns whole numbers into floats as soon as one cell is empty.
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def _code(value: Any, column: Column) -> int:
    answers = answers_of(column)
    if isinstance(value, str) and not value:
        return -1
    if column.is_choice:
        matches = [_key(value) == answer for answer in answers]
    else:
        number = _number(value, column)
        matches = [abs(number - answer) <= 1e-7 * abs(answer) for answer in answers]  # Points may come as float32.
    if not any(matches):
        allowed = ", ".join(map(_key, answers))
        raise UserError(f"The column {column.key!r} holds {_key(value)!r}. It can hold only: {allowed}.")
    return matches.index(True)


def _number(value: Any, column: Column) -> float:
    """The number in a cell, or NaN. A scale's step may be given by its key."""
    if isinstance(column, ScaleColumn) and value in column.points:
        return column.points[value]
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan
