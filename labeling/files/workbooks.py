"""Open a workbook, and choose the sheets that hold the table."""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from labeling.errors import UserError
from labeling.files.grid import first_rows, grid_table, merged_cells_fault, number_text
from labeling.files.input_table import InputTable, Notes, NumberedRow, RawRow, count_known, find_header
from labeling.files.xlsx_writer import CONTINUED
from labeling.wording import listed

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

ALL_SHEETS = "*"
Sheets = Mapping[str, Callable[[], Iterator[RawRow]]]  # by title, a function that reads the sheet from its top


def read_xlsx(path: Path, name: str, sheet: str, known: Collection[str], notes: Notes) -> Iterator[InputTable]:
    from labeling.files.xlsx_cells import visible_sheets

    with path.open("rb") as file:
        opened = visible_sheets(file)
        sheets: Sheets = {title: each.rows for title, each in opened.items()}
        if not opened:  # openpyxl takes neither Strict Open XML nor a flaw in the styles.
            sheets = _open_with_calamine(path, name, is_xlsx=True)
            notes.warn(
                f"{name}: its number formats and formulas could not be read, so an id shown as 007 may be read as 7. "
                "If that matters, save it again as an ordinary Excel workbook."
            )
        for title, table in _tables(sheets, name, sheet, known, notes):
            yield replace(table, share_read=opened[title].share_read) if opened else table


def read_xls_or_ods(path: Path, name: str, sheet: str, known: Collection[str], notes: Notes) -> Iterator[InputTable]:
    for _, table in _tables(_open_with_calamine(path, name, is_xlsx=False), name, sheet, known, notes):
        yield table


def _open_with_calamine(path: Path, name: str, *, is_xlsx: bool) -> Sheets:
    """In xlsx, hidden sheets are passed over and merged cells are refused."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        return {
            about.name: partial(_calamine_rows, book.get_sheet_by_name(about.name), refuse_merged=is_xlsx)
            for about in book.sheets_metadata
            if about.visible == SheetVisibleEnum.Visible or not is_xlsx
        }
    except CalamineError as error:
        raise UserError(f"{name} is damaged, has a password, or is not a spreadsheet ({error}).") from None


def _calamine_rows(sheet: "CalamineSheet", *, refuse_merged: bool) -> Iterator[RawRow]:
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
        yield number, [number_text(cell) if isinstance(cell, float) else str(cell) for cell in row]
    if refuse_merged:
        for (top, _), (bottom, _) in sheet.merged_cell_ranges or []:
            if top < bottom:
                yield bottom + 1, merged_cells_fault(f"of rows {top + 1} to {bottom + 1}")


def _tables(
    sheets: Sheets, name: str, wanted: str, known: Collection[str], notes: Notes
) -> Iterator[tuple[str, InputTable]]:
    """The chosen sheets and those that continue them, each with its title."""
    tops = {title: first_rows(read_rows()) for title, read_rows in sheets.items()}
    tops = {title: top for title, top in tops.items() if top}
    if not tops:
        raise UserError(f"{name} is empty.")
    first_sheet_of = {title: _continued_from(title, tops) or title for title in tops}
    titles = list(dict.fromkeys(first_sheet_of.values()))
    if len(titles) > 1:
        notes.sheets |= dict.fromkeys(titles)
    if wanted:
        chosen = _named_sheets(titles, wanted, name)
    else:
        chosen = [_most_familiar_sheet({title: tops[title] for title in titles}, known, name, notes)]
    for title in tops:
        if first_sheet_of[title] in chosen:
            label = f"{name}, sheet {title}" if len(tops) > 1 else name
            yield title, join_continued(grid_table(label, sheets[title], "Spreadsheet", known, notes))


def _named_sheets(titles: list[str], wanted: str, name: str) -> list[str]:
    if wanted == ALL_SHEETS:
        return titles
    chosen = [title for title in titles if title.casefold() == wanted.casefold()]
    if not chosen:
        raise UserError(f"{name} has no sheet {wanted!r}. Its sheets are: {listed(titles)}.")
    return chosen


def _most_familiar_sheet(tops: Mapping[str, list[NumberedRow]], known: Collection[str], name: str, notes: Notes) -> str:
    """The title of the sheet whose header has the most names that the caller knows."""
    familiar = {}
    for title, top in tops.items():
        _, header = top[find_header(top, known)]
        familiar[title] = count_known(header, known)
    best = [title for title in tops if familiar[title] == max(familiar.values())]
    if len(best) > 1:
        raise UserError(
            f"{name} has several sheets that could hold the table: {listed(best)}. "
            f"Choose one (--sheet NAME), or all of them (--sheet '{ALL_SHEETS}')."
        )
    if others := [title for title in tops if title not in best]:
        notes.warn(f"{name}: read the sheet {best[0]!r}, and passed over {listed(others)}.")
    return best[0]


def _continued_from(name: str, names: Collection[str]) -> str | None:
    """`text` for `text (continued 1)`, if that is one of `names`."""
    found = CONTINUED.fullmatch(name)
    return found["start"] if found and found["start"] in names else None


def join_continued(table: InputTable) -> InputTable:
    """Put together again the texts that were too long for one cell."""
    first_column_of = {}
    for position, column in enumerate(table.columns):
        if start := _continued_from(column, table.columns):
            first_column_of[position] = table.columns.index(start)
    if not first_column_of:
        return table
    kept = [position for position in range(len(table.columns)) if position not in first_column_of]

    def rows() -> Iterator[NumberedRow]:
        for number, cells in table.rows():
            for position, first in first_column_of.items():
                cells[first] += cells[position]
            yield number, [cells[position] for position in kept]

    return replace(table, columns=[table.columns[position] for position in kept], rows=rows)
