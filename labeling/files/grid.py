"""Find the table in a grid of cells, as a CSV file or a sheet has it."""

from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import islice

from labeling.errors import UserError
from labeling.files.input_table import (
    HEADER_SEARCH,
    InputTable,
    Notes,
    NumberedRow,
    RawRow,
    find_header,
    name_columns,
    tidy,
)
from labeling.wording import counted, quoted


def first_rows(raw: Iterable[RawRow]) -> list[NumberedRow]:
    filled = ((number, cells) for number, cells in raw if isinstance(cells, list) and _is_filled(cells))
    return list(islice(filled, HEADER_SEARCH))


def grid_table(
    name: str, raw: Callable[[], Iterator[RawRow]], description: str, known: Collection[str], notes: Notes
) -> InputTable:
    top = first_rows(raw())
    if not top:
        unread = next((f", row {number}: {cells}" for number, cells in raw() if isinstance(cells, str)), " is empty.")
        raise UserError(name + unread)
    position = find_header(top, known)
    start, header = top[position]
    if position:
        first = next(cell for cell in top[0][1] if cell.strip())
        notes.warn(f"{name}: passed over {counted(position, 'row')} above the header, from {quoted(first)}.")
    columns = name_columns(name, header)
    width = len(columns)
    names = [tidy(cell) for cell in header]

    def rows() -> Iterator[NumberedRow]:
        for number, cells in raw():
            if number <= start:
                continue
            if isinstance(cells, str):
                notes.problem(table.where(number), cells)
            elif len(cells) > width and _is_filled(cells[width:]):
                notes.problem(
                    table.where(number),
                    f"has {len(cells)} cells, but the header names {width}. "
                    "Name every column, and in a CSV file put quotes around a cell that holds the separator.",
                )
            elif _is_filled(cells) and not (width > 1 and cells[-1].strip() == names[-1] and _repeats(cells, names)):
                yield number, cells if len(cells) == width else (cells + [""] * width)[:width]

    table = InputTable(name, columns, rows, description)
    return table


def number_text(number: float) -> str:
    """A spreadsheet's number as it was typed. Past 15 digits it has been rounded, which the exponent gives away."""
    if not number.is_integer():
        return repr(number)
    return str(int(number)) if abs(number) < 1e15 else f"{number:.16E}"


def merged_cells_fault(which: str) -> str:
    return f"the cells {which} are merged. Unmerge them, and give each row its own value."


def _is_filled(cells: list[str]) -> bool:
    return any(map(str.strip, cells))


def _repeats(cells: list[str], header: list[str]) -> bool:
    """Files that were joined end to end have their header again in the middle."""
    return [tidy(cell).strip('"') for cell in cells] == header
