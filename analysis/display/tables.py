"""Tables for reading, rounded and named. One `DisplayTable` is shown as HTML and written as LaTeX."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import NamedTuple

from django.utils.safestring import SafeString, mark_safe

from analysis.display.words import SIMULATED

_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these would be read as part of the line break before them.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "−": "$-$",
    "–": "--",
}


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


def latex(table: DisplayTable, *, simulated: bool) -> bytes:
    def cell(content: Cell) -> str:
        words = rf"\textbf{{{_escaped(content.text)}}}" if content.strong else _escaped(content.text)
        return f"{words} ({_escaped(content.hint)})" if content.hint else words

    caption = f"{table.caption} {SIMULATED}" if simulated else table.caption
    lines = [
        r"% Needs \usepackage{booktabs,longtable}" + (", and a landscape page" if len(table.head) > 6 else ""),
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
        rf"\begin{{longtable}}{{{'l' * table.names}{'r' * (len(table.head) - table.names)}}}",
        rf"\caption{{{_escaped(caption)}}} \\",
    ]
    stacked = (r"\\".join(map(_escaped, textwrap.wrap(name, 14, break_long_words=False))) for name in table.head)
    head = [
        r"\toprule",
        " & ".join(rf"\shortstack[r]{{{x}}}" if r"\\" in x else x for x in stacked) + r" \\",
        r"\midrule",
    ]
    lines += [*head, r"\endfirsthead", *head, r"\endhead"]
    lines += [" & ".join(map(cell, row)) + r" \\" for row in table.rows]
    return "\n".join([*lines, r"\bottomrule", r"\end{longtable}\endgroup", ""]).encode()


def _escaped(words: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in re.sub(r"[\x00-\x20\x7f]+", " ", words))
