"""A cell's text as the pieces between which a line may break, measured in points."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from analysis.display.latex.letters import Letter, letters
from analysis.display.tables import Cell

SIZE = 8  # of the type
LONGEST_WORD = 85  # A longer one may break anywhere.
_SHORT_FIGURES = 72  # Such as "< 0.001" and "(12.1 to 30.5)", which stay on one line.
_BOLD = 1.17
_SPACE, _TIE = Letter(" ", 0.36), Letter("~", 0.36)
_BREAK = Letter(r"\allowbreak{}", 0)
_STAND_IN = 1.4  # the width of "[?]", in ems


class Piece(NamedTuple):
    before: Letter  # what parts it from the last piece
    letters: Sequence[Letter]
    is_bold: bool
    width: float


Text = list[Piece]


@lru_cache(maxsize=4096)
def text_of(cell: Cell) -> Text:
    return [*_pieces(cell.text, cell.strong), *_pieces(f"({cell.hint})" if cell.hint else "", False)]


def _pieces(phrase: str, is_bold: bool) -> Iterator[Piece]:
    words = [letters(word) for word in re.split(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff]+", phrase)]
    words = [word for word in words if word]
    if re.search(r"\d", phrase):
        tied = [letter for word in words for letter in (_TIE, *word)][1:]
        words = [tied] if _width(tied, is_bold) <= _SHORT_FIGURES else words
    for word in words:
        parts = [word] if _width(word, is_bold) <= LONGEST_WORD else [[letter] for letter in word]
        for n, part in enumerate(parts):
            yield Piece(_BREAK if n else _SPACE, part, is_bold, _width(part, is_bold))


def _width(word: Sequence[Letter], is_bold: bool) -> float:
    ems = 0.0
    for is_foreign, run in groupby(word, lambda letter: letter.is_foreign):
        ems += max(sum(letter.width for letter in run), _STAND_IN * is_foreign)
    return ems * SIZE * (_BOLD if is_bold else 1)


def unbroken_width(text: Text) -> float:
    return sum(piece.width for piece in text) + SIZE * sum(piece.before.width for piece in text[1:])


def wrapped(text: Text, room: float) -> list[Text]:
    """Its lines. TeX needs no more than these, since the widths err on the wide side."""
    lines: list[Text] = []
    used = 0.0
    for piece in text:
        used += SIZE * piece.before.width + piece.width
        if not lines or used > room + 0.01:
            lines.append([])
            used = piece.width
        lines[-1].append(piece)
    return lines


def written(text: Text) -> str:
    parts = []
    for is_bold, pieces in groupby(text, lambda piece: piece.is_bold):
        words = _joined([letter for piece in pieces for letter in (piece.before, *piece.letters)][1:])
        parts.append(rf"\textbf{{{words}}}" if is_bold else words)
    return " ".join(parts)


def _joined(run: Sequence[Letter]) -> str:
    """A stretch of another script goes into one command, with its spaces, so that it can be set right to left."""
    kinds = "".join("f" if letter.is_foreign else " " if letter in (_SPACE, _BREAK) else "l" for letter in run)
    parts = []
    for stretch in re.finditer("(f(?: ?f)*)|[^f]+", kinds):
        words = "".join(letter.latex for letter in run[stretch.start() : stretch.end()])
        # TeX would join a repeated mark into a dash or a quotation mark.
        parts.append(rf"\TrigpointScript{{{words}}}" if stretch[1] else re.sub(r"([-',])(?=\1)", r"\1\\kern0pt", words))
    return "".join(parts)
