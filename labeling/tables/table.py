"""A table on its way to a file."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from labeling.files.writers import write_table
from labeling.tables.records import cells
from labeling.tables.wide import with_columns

if TYPE_CHECKING:
    import pandas as pd

_TYPES = {"b": bool, "i": int, "u": int, "f": float}


@dataclass
class Table:
    columns: list[str]
    rows: Iterable[Sequence[object]]  # can be read once
    types: dict[str, type] = field(default_factory=dict)  # str unless named
    warnings: list[str] = field(default_factory=list)  # for whoever asked; no part of the file

    def write(self, format: str, *, excel: bool = False) -> Iterator[bytes]:
        return write_table(self.columns, self.rows, format, self.types, excel=excel)


def from_frame(frame: "pd.DataFrame", *, simulated: bool = False, warnings: Sequence[str] = ()) -> Table:
    """With `simulated`, a last column says on every row that simulated ratings went into the table."""
    if simulated:
        frame = with_columns(frame, {"simulated": True})
    types = {name: _TYPES[dtype.kind] for name, dtype in frame.dtypes.items() if dtype.kind in _TYPES}
    return Table(list(frame.columns), _frame_rows(frame), types, list(warnings))


def _frame_rows(frame: "pd.DataFrame") -> Iterator[tuple[Any, ...]]:
    for start in range(0, len(frame), 5000):
        piece = frame.iloc[start : start + 5000]
        yield from zip(*(cells(column) for _, column in piece.items()), strict=True)
