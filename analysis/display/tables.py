"""Tables for reading, rounded and named. One `DisplayTable` is shown as HTML and written as LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe


class Cell(NamedTuple):
    text: str
    hint: str = ""  # in smaller type: an interval, or a verdict
    href: str = ""
    strong: bool = False


@dataclass(frozen=True)
class DisplayTable:
    caption: str
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    names: int = 1  # how many columns at the left hold words

    def html(self) -> SafeString:
        """The rows. A template takes seconds over the thousands of cells of a report by country."""
        rows = ("".join(self._cell(position, cell) for position, cell in enumerate(row)) for row in self.rows)
        return mark_safe("\n".join(f"<tr>{row}</tr>" for row in rows))

    def _cell(self, position: int, cell: Cell) -> str:
        content = f"<strong>{escape(cell.text)}</strong>" if cell.strong else escape(cell.text)
        content = f'<a href="{escape(cell.href)}">{content}</a>' if cell.href else content
        content += f" <small>{escape(cell.hint)}</small>" if cell.hint else ""
        if position == 0:
            return f'<th scope="row">{content}</th>'
        return f"<td>{content}</td>" if position < self.names else f'<td class="n">{content}</td>'


NO_TABLE = DisplayTable("", [], [])
