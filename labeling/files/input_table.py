"""What every reader gives: a table of strings, and notes on what was wrong or surprising."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from labeling.errors import UserError
from labeling.files import limits
from labeling.wording import counted, quoted


class _Absent(str):
    __slots__ = ()


# Reads as an empty cell, but `is ABSENT` tells a JSON key that was left out from one that holds nothing.
ABSENT = _Absent()

NumberedRow = tuple[int, list[str]]
# A reader gives a message in place of the cells of a row that it could not read.
RawRow = tuple[int, list[str] | str]

HEADER_SEARCH = 40
_SHOWN, _SHOWN_ALIKE = 1000, 50
_NOT_A_LETTER = re.compile(r"[\W_]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]+)?")


@dataclass
class InputTable:
    """`rows()` starts again at each call, and works until the next table is asked for."""

    name: str
    columns: list[str]
    rows: Callable[[], Iterator[NumberedRow]]
    description: str
    unit: str = "row"
    tool: str = ""
    share_read: Callable[[], float] = lambda: 0.0

    def where(self, number: int) -> str:
        return f"{self.name}, {self.unit} {number}"


@dataclass
class Notes:
    """Problems stop an import, all together at its end. Warnings are only shown."""

    problems: dict[str, None] = field(default_factory=dict)
    warnings: dict[str, None] = field(default_factory=dict)
    sheets: dict[str, None] = field(default_factory=dict)
    encodings: dict[str, None] = field(default_factory=dict)
    _causes: Counter[str] = field(default_factory=Counter)
    _unlisted: int = 0

    def problem(self, where: str, cause: str) -> None:
        line = f"{where}: {cause}" if where else cause
        if line in self.problems:
            return
        if len(self.problems) < _SHOWN and self._causes[cause] < _SHOWN_ALIKE:
            self.problems[line] = None
            self._causes[cause] += 1
        else:
            self._unlisted += 1

    def warn(self, warning: str) -> None:
        self.warnings[warning] = None

    def check(self) -> None:
        if count := len(self.problems) + self._unlisted:
            more = [f"... and {self._unlisted:,} more."] if self._unlisted else []
            raise UserError(f"Found {counted(count, 'problem')}, so nothing was stored.", [*self.problems, *more])


def tidy(cell: str) -> str:
    """A name or a code without what cannot be seen: outer spaces, and the way that its accents were stored."""
    if cell.isascii():
        return cell.strip()
    return unicodedata.normalize("NFC", cell).strip().strip("\ufeff\u200b").strip()


def bare_name(name: str) -> str:
    """What `Story ID`, `story_id` and `StoryId` have in common."""
    return _NOT_A_LETTER.sub("", unicodedata.normalize("NFKC", name).casefold())


def to_number(cell: str) -> float | None:
    """A number with a decimal point or comma. `1,234` could be either, so it is not a number here."""
    cell = unicodedata.normalize("NFKC", cell).strip().replace("−", "-")
    if not _NUMBER.fullmatch(cell) or re.fullmatch(r"[-+]?[1-9][0-9]{0,2},[0-9]{3}", cell):
        return None
    return float(cell.replace(",", "."))


def count_known(cells: Iterable[str], known: Collection[str]) -> int:
    return len({name for cell in cells if len(cell) < 100 and (name := bare_name(cell)) in known})


def find_header(rows: Sequence[NumberedRow], known: Collection[str]) -> int:
    """Which of a file's first filled rows names the columns. Those above it are titles."""
    filled = [sum(1 for cell in cells if cell.strip()) for _, cells in rows]
    hits = [count_known(cells, known) for _, cells in rows]
    best = max(range(len(rows)), key=lambda i: (hits[i], filled[i] * 2 > max(filled), -i))
    # One familiar word may be a cell of data, so the rows above it must also look like titles.
    set_apart = best == 0 or max(filled[:best]) < filled[best] or rows[best - 1][0] < rows[best][0] - 1
    if hits[best] > 1 or (hits[best] and set_apart):
        return best
    return next(i for i, count in enumerate(filled) if count * 2 > max(filled))


def name_columns(name: str, header: Sequence[str]) -> list[str]:
    if len(header) > limits.COLUMNS:
        raise UserError(f"{name} has {len(header):,} columns. The limit is {limits.COLUMNS:,}.")
    columns = [tidy(cell) or f"column {position}" for position, cell in enumerate(header, start=1)]
    if twice := [column for column, count in Counter(columns).items() if count > 1]:
        raise UserError(f"{name} has more than one column named {quoted(twice[0])}. Rename or delete one.")
    if any("\0" in column for column in columns):
        raise UserError(f"{name} has a NUL character in its header, so it may be damaged.")
    return columns
