"""Read CSV and its kin, whatever the separator."""

import csv
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice

from labeling.files import limits
from labeling.files.formula_guard import is_guarded, unguard
from labeling.files.grid import first_rows, grid_table
from labeling.files.input_table import HEADER_SEARCH, InputTable, Notes, RawRow, count_known, find_header
from labeling.files.text_file import TextFile

# In a file of one column, commas are part of the text.
_NONE = "\x1f"
_SEPARATORS = {_NONE: "one column", ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
_FENCE = re.compile(r"```\w*\s*")


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quotes: bool = True
    padded: bool = False


def read_csv(file: TextFile, known: Collection[str], notes: Notes) -> InputTable:
    csv.field_size_limit(limits.ROW_CHARACTERS)
    dialect, header = _sniff(file, known)
    named = max((position for position, cell in enumerate(header, start=1) if cell.strip()), default=0)
    if named > 1 and all(cell[:1] == " " for cell in header[1:named]):
        dialect = replace(dialect, padded=True)
    guarded = is_guarded(header)

    def raw() -> Iterator[RawRow]:
        rows = _check_short_rows(_parse(file, dialect), header[:named], file.name, notes)
        if not guarded:
            return rows
        return (
            (n, list(map(unguard, row)) if isinstance(row, list) and "'" in "".join(row) else row) for n, row in rows
        )

    separator = _SEPARATORS.get(dialect.separator, repr(dialect.separator))
    table = grid_table(file.name, raw, f"CSV, {separator}, {file.encoding}", known, notes)
    table.share_read = file.share_read
    return table


def _sniff(file: TextFile, known: Collection[str]) -> tuple[_Dialect, list[str]]:
    """Try each separator on the first rows. The best finds familiar column names, and rows as wide as their header."""
    stated = re.fullmatch(r'"?sep=(.)"?\s*', next(file.lines(), ""))
    dialects = [_Dialect(separator) for separator in ([stated[1]] if stated else _SEPARATORS)]
    trials = []
    for dialect in [*dialects, *([] if stated else [_Dialect("\t", quotes=False)])]:
        raw = list(islice(_parse(file, dialect), HEADER_SEARCH * 5))
        if not (top := first_rows(raw)):
            continue
        position = find_header(top, known)
        header = top[position][1]
        unread = sum(isinstance(cells, str) for _, cells in raw)
        if not dialect.quotes and len(header) == 1:
            continue
        even = sum(len(cells) == len(header) for _, cells in top[position:])
        # Dropping the quotes must explain every row, or it would hide a quote that was left open.
        if dialect.quotes or even == len(top) - position:
            share = even / (len(top) + unread)
            fit = (count_known(header, known) * share, len(header) > 1, share, len(header))
            trials.append((fit, dialect, header))
    return max(trials, key=lambda trial: trial[0])[1:] if trials else (_Dialect(","), [])


def _parse(file: TextFile, dialect: _Dialect) -> Iterator[RawRow]:
    lines = file.lines()
    first = next(lines, "")
    fenced = _FENCE.fullmatch(first)
    reader = csv.reader(
        chain(["" if fenced or re.match('"?sep=', first) else first], lines),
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
        if not (len(cells) == 1 and (cells[0] == "\x1a" or (fenced and _FENCE.fullmatch(cells[0])))):
            yield number, [cell.strip(" ") for cell in cells] if dialect.padded else cells


def _check_short_rows(rows: Iterator[RawRow], header: list[str], name: str, notes: Notes) -> Iterator[RawRow]:
    """Some programs leave out empty cells at the end of a row. A row broken in two is a fault."""
    width = len(header)
    started = warned = False
    short = 0
    for number, cells in rows:
        if isinstance(cells, list) and not started:
            started = [cell.strip(' "') for cell in cells[:width]] == [cell.strip(' "') for cell in header]
        elif isinstance(cells, list) and len(cells) >= width:
            short = 0
        elif isinstance(cells, list) and any(map(str.strip, cells)):
            if short + len(cells) - 1 == width:
                yield number, "seems to go on from the row above. Put quotes around a cell that holds a line break."
                short = 0
                continue
            if not warned:
                notes.warn(f"{name}, row {number}: has fewer cells than the header. Missing cells are read as empty.")
            short, warned = len(cells), True
        yield number, cells
