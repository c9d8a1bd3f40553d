"""Choose the sheets of a workbook that hold the table."""

import tempfile
import zipfile
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from labeling.errors import UserError
from labeling.files.grid import first_rows, grid_table
from labeling.files.input_table import InputTable, Notes, NumberedRow, RawRow, count_known, find_header
from labeling.files.xlsx_reader import Workbook, number_text
from labeling.files.xlsx_writer import CONTINUED
from labeling.wording import listed

ALL_SHEETS = "*"
Sheets = Mapping[str, Callable[[], Iterator[RawRow]]]


def read_xlsx(path: Path, name: str, sheet: str, known: Collection[str], notes: Notes) -> Iterator[InputTable]:
    with zipfile.ZipFile(path) as archive, tempfile.SpooledTemporaryFile(1 << 24) as spool:
        book = Workbook(archive, spool)
        for table in _tables(book.sheets, name, sheet, known, notes):
            yield replace(table, share_read=book.share_read)


def read_xls_or_ods(path: Path, name: str, sheet: str, known: Collection[str], notes: Notes) -> Iterator[InputTable]:
    from python_calamine import CalamineError, CalamineWorkbook

    def raw(grid: list[list]) -> Iterator[RawRow]:
        for number, row in enumerate(grid, start=1):
            yield number, [number_text(cell) if isinstance(cell, float) else str(cell) for cell in row]

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        grids = {title: book.get_sheet_by_name(title).to_python(skip_empty_area=False) for title in book.sheet_names}
    except CalamineError as error:
        raise UserError(f"{name} is damaged, has a password, or is not a spreadsheet ({error}).") from None
    return _tables({title: partial(raw, grid) for title, grid in grids.items()}, name, sheet, known, notes)


def _tables(sheets: Sheets, name: str, wanted: str, known: Collection[str], notes: Notes) -> Iterator[InputTable]:
    tops = {title: top for title, raw in sheets.items() if (top := first_rows(raw()))}
    if not tops:
        raise UserError(f"{name} is empty.")
    starts = {
        title: found[1] if (found := CONTINUED.fullmatch(title)) and found[1] in tops else title for title in tops
    }
    fit = {title: count_known(top[find_header(top, known)][1], known) for title, top in tops.items()}
    titles = list(dict.fromkeys(starts.values()))
    if len(titles) > 1:
        notes.sheets |= dict.fromkeys(titles)
    if wanted:
        chosen = [title for title in titles if wanted == ALL_SHEETS or title.casefold() == wanted.casefold()]
        if not chosen:
            raise UserError(f"{name} has no sheet {wanted!r}. Its sheets are: {listed(titles)}.")
    else:
        chosen = [title for title in titles if fit[title] == max(fit.values())]
        if len(chosen) > 1:
            raise UserError(
                f"{name} has several sheets that could hold the table: {listed(chosen)}. "
                f"Choose one (--sheet NAME), or all of them (--sheet '{ALL_SHEETS}')."
            )
        if others := [title for title in titles if title not in chosen]:
            notes.warn(f"{name}: read the sheet {chosen[0]!r}, and passed over {listed(others)}.")
    for title in tops:
        if starts[title] in chosen:
            label = f"{name}, sheet {title}" if len(tops) > 1 else name
            yield join_continued(grid_table(label, sheets[title], "Spreadsheet", known, notes))


def join_continued(table: InputTable) -> InputTable:
    """Put together again the texts that were too long for one cell."""
    parts = {
        position: table.columns.index(found[1])
        for position, column in enumerate(table.columns)
        if (found := CONTINUED.fullmatch(column)) and found[1] in table.columns
    }
    if not parts:
        return table
    kept = [position for position in range(len(table.columns)) if position not in parts]

    def rows() -> Iterator[NumberedRow]:
        for number, cells in table.rows():
            for position, start in parts.items():
                cells[start] += cells[position]
            yield number, [cells[position] for position in kept]

    return replace(table, columns=[table.columns[position] for position in kept], rows=rows)
