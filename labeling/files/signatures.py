"""Bit-sliced signatures: a file that rules out most of the texts that lack some words, and never one that has them.

Each run of one to four characters is hashed to a row. A text has a column, and sets its bit in its runs' rows.
So a search reads only the rows of its own runs, and keeps the columns that are set in all of them.

SQLite's trigram index would not do: it cannot look for fewer than three characters, as most Chinese words have.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

_LONGEST_RUN = 4
_ROWS_PER_CHARACTER = 4  # which leaves about a third of the bits set
_FEWEST_ROWS, _MOST_ROWS = 1 << 10, 1 << 15
_MOST_ROWS_READ = 64
_MIXER = np.uint64(0x9E37_79B9_7F4A_7C15)


def fold(text: str) -> str:
    """Letters that either database, or `tables/search.py`, takes for the same come out the same."""
    return text.upper().casefold().replace("\N{COMBINING DOT ABOVE}", "")


def build(texts: Iterable[tuple[int, str]], n_columns: int, usual_length: int) -> bytes:
    """Each text comes with its column. `n_columns` is a multiple of 8."""
    n_rows = min(max(_ROWS_PER_CHARACTER * usual_length, _FEWEST_ROWS), _MOST_ROWS)
    bits = np.zeros((n_columns // 8, n_rows), np.uint8)
    for column, text in texts:
        bits[column // 8][_rows_of(text, n_rows)] |= 1 << column % 8
    return bits.T.tobytes()


def columns_that_may_hold(words: str, path: Path, n_columns: int) -> list[int]:
    width = n_columns // 8
    kept = np.full(width, 0xFF, np.uint8)
    with path.open("rb", buffering=0) as file:
        n_rows = file.seek(0, 2) // width
        for row in _rows_of(words, n_rows)[-_MOST_ROWS_READ:].tolist():
            file.seek(row * width)
            kept &= np.frombuffer(file.read(width), np.uint8)
    columns: list[int] = np.flatnonzero(np.unpackbits(kept, bitorder="little")).tolist()
    return columns


def _rows_of(text: str, n_rows: int) -> NDArray[np.int64]:
    """The longest runs come last."""
    codes = np.frombuffer(fold(text).encode("utf-32-le", "surrogatepass"), "<u4").astype(np.uint64)
    hashes = [codes * _MIXER]
    for extra in range(1, _LONGEST_RUN):
        hashes.append((hashes[-1][:-1] + codes[extra:]) * _MIXER)
    return ((np.concatenate(hashes) >> 32) * n_rows >> 32).astype(np.int64)
