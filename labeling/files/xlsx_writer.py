"""Write a table as a workbook, with XlsxWriter in constant memory.

A text too long for a cell goes on in extra columns, and a table too long for a sheet goes on in extra sheets. Both are
named "NAME (continued N)", and the reader joins them again.
"""

import pickle
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

CONTINUED = re.compile(r"(?P<start>.*) \(continued [0-9]+\)", re.DOTALL)
SHEET_ROWS = 1_048_576
_SHEET_BYTES = 1_500_000_000  # A sheet of 2 GB needs ZIP64, which Excel reads unreliably.
_MARKUP_BYTES = 60  # around each cell
_CELL_UNITS = 32_767  # Excel counts UTF-16 units.
_EXACT_BELOW = 10**15  # Excel keeps 15 digits.
_PIECE_BYTES = 1 << 20


def write_xlsx(columns: Sequence[str], rows: Iterator[list[object]]) -> Iterator[bytes]:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with tempfile.TemporaryDirectory(prefix="trigpoint-") as folder:
        path = Path(folder, "table.xlsx")
        try:
            with Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
                _fill_sheet(book.add_worksheet("Table"), columns, rows)
                while (next_row := next(rows, None)) is not None:
                    sheet = book.add_worksheet(f"Table (continued {len(book.worksheets())})")
                    _fill_sheet(sheet, columns, chain([next_row], rows))
        except FileCreateError as error:
            raise error.args[0] from None  # The OSError inside, by which callers know a full disk.
        with path.open("rb") as file:
            while piece := file.read(_PIECE_BYTES):
                yield piece


def _fill_sheet(sheet: "Worksheet", columns: Sequence[str], rows: Iterator[list[object]]) -> None:
    """Take as many rows as fit. They wait on disk, since the header comes first but depends on the longest texts."""
    header = list(columns)
    with tempfile.TemporaryFile() as waiting:
        count = _set_aside(_split_long_texts(rows, header), waiting)
        waiting.seek(0)
        sheet.freeze_panes(1, 0)
        _write_row(sheet, 0, header)
        for number in range(1, count + 1):
            _write_row(sheet, number, pickle.load(waiting))


def _set_aside(rows: Iterable[list[object]], waiting: IO[bytes]) -> int:
    count = size = 0
    for row in islice(rows, SHEET_ROWS - 1):
        count += 1
        size += waiting.write(pickle.dumps(row)) + _MARKUP_BYTES * len(row)
        if size > _SHEET_BYTES:
            break
    return count


def _split_long_texts(rows: Iterable[list[object]], header: list[str]) -> Iterator[list[object]]:
    """Move what does not fit a cell to further columns, whose names are added to `header`."""
    extra_columns: dict[tuple[int, int], int] = {}  # (the text's column, which part of it) -> that part's column
    for row in rows:
        for column, cell in enumerate(row.copy()):
            if not isinstance(cell, str) or len(cell) <= _CELL_UNITS // 2:
                continue
            row[column], *rest = _split(cell)
            for number, part in enumerate(rest, start=1):
                if (column, number) not in extra_columns:
                    extra_columns[column, number] = len(header)
                    header.append(f"{header[column]} (continued {number})")
                row += [None] * (len(header) - len(row))
                row[extra_columns[column, number]] = part
        yield row


def _split(text: str) -> list[str]:
    units = len(text.encode("utf-16-le")) // 2
    if units <= _CELL_UNITS:
        return [text]
    step = _CELL_UNITS if units == len(text) else _CELL_UNITS // 2  # An emoji takes two units.
    return [text[start : start + step] for start in range(0, len(text), step)]


def _write_row(sheet: "Worksheet", number: int, row: Sequence[object]) -> None:
    """Each cell is written by its type, since `sheet.write` would make formulas and links of texts."""
    for column, cell in enumerate(row):
        if cell is None or cell == "":
            continue
        if isinstance(cell, bool):
            sheet.write_boolean(number, column, cell)
        elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < _EXACT_BELOW):
            sheet.write_number(number, column, cell)
        else:
            sheet.write_string(number, column, str(cell))
