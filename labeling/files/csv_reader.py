"""Read CSV and its kin, whatever the separator."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from labeling.files import limits
from labeling.files.formula_guard import is_guarded, unguard
from labeling.files.grid import first_rows, grid_table, is_filled
from labeling.files.input_table import HEADER_SEARCH, InputTable, Notes, RawRow, count_known, find_header
from labeling.files.text_file import TextFile

# In a file of one column, commas are part of the text.
_NO_SEPARATOR = "\x1f"
_SEPARATORS = {_NO_SEPARATOR: "one column", ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_CODE_FENCE = re.compile(r"```\w*\s*")
_DOS_END_OF_FILE = "\x1a"


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    padded: bool = False  # a space follows each separator


class _Fit(NamedTuple):
    """How well a dialect explains the first rows. An earlier field counts for more."""

    familiar_names: float
    has_several_columns: bool
    share_of_even_rows: float  # those as wide as the header
    width: int


@dataclass(frozen=True)
class _Trial:
    dialect: _Dialect
    header: list[str]
    fit: _Fit


def read_csv(file: TextFile, known: Collection[str], notes: Notes) -> InputTable:
    csv.field_size_limit(limits.ROW_CHARACTERS)
    dialect, header = _find_dialect(file, known)
    while header and not header[-1].strip():
        header.pop()
    if len(header) > 1 and all(cell.startswith(" ") for cell in header[1:]):
        dialect = replace(dialect, padded=True)

    def raw_rows() -> Iterator[RawRow]:
        rows = _warn_of_short_rows(_parse(file, dialect), header, file.name, notes)
        return _unguarded(rows) if is_guarded(header) else rows

    separator = _SEPARATORS.get(dialect.separator, repr(dialect.separator))
    table = grid_table(file.name, raw_rows, f"CSV, {separator}, {file.encoding}", known, notes)
    table.share_read = file.share_read
    return table


def _find_dialect(file: TextFile, known: Collection[str]) -> tuple[_Dialect, list[str]]:
    """The dialect that fits the first rows best, and the header that it finds."""
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', next(file.lines(), "")):
        dialects = [_Dialect(stated[1])]
    else:
        dialects = [*map(_Dialect, _SEPARATORS), _Dialect("\t", quotes=False)]
    trials = [trial for dialect in dialects if (trial := _try_dialect(file, dialect, known))]
    if not trials:
        return _Dialect(","), []
    best = max(trials, key=lambda trial: trial.fit)
    return best.dialect, best.header


def _try_dialect(file: TextFile, dialect: _Dialect, known: Collection[str]) -> _Trial | None:
    raw = list(islice(_parse(file, dialect), HEADER_SEARCH * 5))
    top = first_rows(raw)
    if not top:
        return None
    table = [cells for _, cells in top[find_header(top, known) :]]
    header = table[0]
    even = sum(len(cells) == len(header) for cells in table)
    # Dropping the quotes must explain every row, or it would hide a quote that was left open.
    if not dialect.quotes and (len(header) == 1 or even < len(table)):
        return None
    unreadable = sum(isinstance(cells, str) for _, cells in raw)
    share = even / (len(top) + unreadable)
    return _Trial(dialect, header, _Fit(count_known(header, known) * share, len(header) > 1, share, len(header)))


def _parse(file: TextFile, dialect: _Dialect) -> Iterator[RawRow]:
    lines = file.lines()
    first_line = next(lines, "")
    is_fenced = _CODE_FENCE.fullmatch(first_line)
    if is_fenced or re.match('"?sep=', first_line):
        first_line = ""  # It still counts as a row.
    reader = csv.reader(
        chain([first_line], lines),
        delimiter=dialect.separator,
        quoting=csv.QUOTE_MINIMAL if dialect.quotes else csv.QUOTE_NONE,
        skipinitialspace=dialect.padded,
        strict=True,
    )
    number = 0
    while True:
        number += 1
        line = reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield (
                number,
                f"a quoted cell that starts on line {line} is not closed properly. "
                'Inside quotes, write each " as "". The file may also have been cut off.',
            )
            continue
        if len(cells) == 1 and (cells[0] == _DOS_END_OF_FILE or (is_fenced and _CODE_FENCE.fullmatch(cells[0]))):
            continue
        yield number, [cell.strip(" ") for cell in cells] if dialect.padded else cells


def _warn_of_short_rows(rows: Iterator[RawRow], header: list[str], name: str, notes: Notes) -> Iterator[RawRow]:
    """Some programs leave out empty cells at the end of a row. The first such row below the header is named."""
    width = len(header)
    below_header = has_warned = False
    for number, cells in rows:
        if isinstance(cells, list) and not has_warned:
            if not below_header:
                below_header = _unquoted(cells[:width]) == _unquoted(header)
            elif len(cells) < width and is_filled(cells):
                notes.warn(f"{name}, row {number}: has fewer cells than the header. Missing cells are read as empty.")
                has_warned = True
        yield number, cells


def _unquoted(cells: list[str]) -> list[str]:
    return [cell.strip(' "') for cell in cells]


def _unguarded(rows: Iterator[RawRow]) -> Iterator[RawRow]:
    for number, cells in rows:
        if isinstance(cells, list) and "'" in "".join(cells):
            cells = [unguard(cell) for cell in cells]
        yield number, cells
