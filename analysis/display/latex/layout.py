"""Fit a table to the page: wrap its cells, cut it into parts if it is too wide, and cut rows that are too tall.

Lengths are in points, for the narrowest page of the class `article`. On a wider one, the columns grow.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, zip_longest

from analysis.display.latex.lines import Text, text_of, unbroken_width, wrapped
from analysis.display.tables import Cell, DisplayTable

UPRIGHT, SIDEWAYS = 345, 540  # the width of the page
GAP = 6  # the least, between columns
_PROSE = 110  # A cell that is wider holds a sentence, and no column needs more to be readable.
_MOST_LINES = 12  # in one row. LaTeX cannot turn the page inside a row.

Row = Sequence[Text]


@dataclass(frozen=True)
class Column:
    head: Text
    cells: list[Text]
    is_name: bool

    @cached_property
    def widest_cell(self) -> float:
        return max(map(unbroken_width, self.cells), default=0)

    @cached_property
    def unwrapped(self) -> float:
        return max(self.widest_cell, unbroken_width(self.head), self.least)

    @cached_property
    def least(self) -> float:
        """Room for its longest word, and for a sentence to be more than a word to a line."""
        word = max((piece.width for text in (self.head, *self.cells) for piece in text), default=1)
        return max(word, min(max(self.widest_cell, unbroken_width(self.head)) / 4, _PROSE))

    @property
    def is_words(self) -> bool:
        return self.is_name or self.widest_cell > _PROSE


@dataclass(frozen=True)
class Part:
    """Columns that fit side by side."""

    columns: list[Column]
    page_width: int

    @property
    def unwrapped(self) -> float:
        return _across([column.unwrapped for column in self.columns])

    @property
    def must_wrap(self) -> bool:
        return self.unwrapped > self.page_width

    @cached_property
    def widths(self) -> list[float]:
        """Spare room goes to the cells first, and then to the heads."""
        widths = [column.least for column in self.columns]
        widths = _widened(widths, [column.widest_cell for column in self.columns], self.page_width)
        return _widened(widths, [column.unwrapped for column in self.columns], self.page_width)

    @cached_property
    def head(self) -> list[Row]:
        return self._cut([column.head for column in self.columns])

    @cached_property
    def rows(self) -> list[Row]:
        whole = zip(*(column.cells for column in self.columns), strict=True)
        return [row for cells in whole for row in self._cut(cells)]

    def n_lines(self, row: Row) -> int:
        return max(1, *(len(wrapped(text, width)) for text, width in zip(row, self.widths, strict=True)))

    def _cut(self, row: Row) -> list[Row]:
        """What does not fit in one row goes on in the next."""
        cells = []
        for text, width in zip(row, self.widths, strict=True):
            lines = wrapped(text, width) or [[]]
            cells.append([list(chain(*lines[n : n + _MOST_LINES])) for n in range(0, len(lines), _MOST_LINES)])
        return list(zip_longest(*cells, fillvalue=[]))


def parts_of(table: DisplayTable, page_width: int) -> list[Part]:
    """If there are several, each starts with the columns that tell the rows apart."""
    cells = zip_longest(map(Cell, table.head), *table.rows, fillvalue=Cell(""))
    columns = [
        Column(text_of(head), [text_of(cell) for cell in body], is_name=position < table.names)
        for position, (head, *body) in enumerate(cells)
    ]
    if _least(columns) <= page_width:
        return [Part(columns, page_width)]
    n_repeated = table.names
    while _least(columns[:n_repeated]) > 0.55 * page_width:
        n_repeated -= 1
    repeated, others = columns[:n_repeated], columns[n_repeated:]
    if len({tuple(cell.text for cell in row[:n_repeated]) for row in table.rows}) < len(table.rows):
        numbers = [text_of(Cell(str(n + 1))) for n in range(len(table.rows))]
        repeated.insert(0, Column(text_of(Cell("Row")), numbers, is_name=True))
    # The narrowest page that needs no further part spreads the columns most evenly.
    ways = [_shared_out(repeated, others, room) for room in range(page_width // 2, page_width + 1)]
    fewest = len(ways[-1])
    return [Part([*repeated, *some], page_width) for some in next(way for way in ways if len(way) == fewest)]


def _shared_out(repeated: list[Column], others: list[Column], room: float) -> list[list[Column]]:
    shares: list[list[Column]] = []
    for column in others:
        if not shares or _least([*repeated, *shares[-1], column]) > room:
            shares.append([])
        shares[-1].append(column)
    return shares


def _least(columns: Sequence[Column]) -> float:
    return _across([column.least for column in columns])


def _across(widths: Sequence[float]) -> float:
    return sum(widths) + GAP * (len(widths) - 1)


def _widened(widths: list[float], wanted: list[float], page_width: int) -> list[float]:
    """Share the spare room equally among the columns that want more."""
    widths, spare = widths.copy(), page_width - _across(widths)
    modest_first = sorted(range(len(widths)), key=lambda n: wanted[n] - widths[n])
    for served, n in enumerate(modest_first):
        more = max(0, min(wanted[n] - widths[n], spare / (len(widths) - served)))
        widths[n] += more
        spare -= more
    return widths
