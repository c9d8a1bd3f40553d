"""What each text gave to the findings, so that a page can list the texts behind any number.

It is packed, since it is as long as the study and most pages never look at it. A text is known by its position.
"""

import zlib
from array import array
from dataclasses import dataclass
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

Value = TypeVar("Value")


@dataclass(frozen=True)
class PackedNumbers:
    data: bytes

    @classmethod
    def of(cls, numbers: "np.ndarray") -> "PackedNumbers":
        return cls(zlib.compress(numbers.astype("int64").tobytes(), level=1))

    def unpack(self) -> list[int]:
        return array("q", zlib.decompress(self.data)).tolist()


@dataclass(frozen=True)
class PackedColumn(Generic[Value]):
    """A value for each text, of which few are distinct."""

    distinct: list[Value]
    codes: PackedNumbers

    @classmethod
    def of(cls, column: "pd.Series") -> "PackedColumn[Value]":
        codes, distinct = column.factorize(use_na_sentinel=False)
        return cls(distinct.tolist(), PackedNumbers.of(codes))

    def unpack(self) -> list[Value]:
        return [self.distinct[code] for code in self.codes.unpack()]


@dataclass(frozen=True)
class TextIndex:
    keys: PackedNumbers  # each text's primary key
    cells: dict[str, PackedColumn[str]]  # its `group`, `place` and `country`, and its `part` of a split
    in_scope: dict[str, PackedColumn[bool]]  # by scope
    scores: dict[tuple[str, str], PackedColumn[float]]  # by label and source; NaN for none
    errors: dict[tuple[str, str], dict[str, PackedNumbers]]  # as in `stats.checking.CheckDetail`
