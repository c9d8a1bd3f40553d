"""Numbers, lists and users' words, as messages and pages write them."""

import math
from collections.abc import Iterable, Sequence

_LONGEST_NAME = 60


def counted(count: int, noun: str, plural: str = "") -> str:
    """1 text, or 1,200 texts."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def quoted(cell: str) -> str:
    return repr(_shortened(cell))


def listed(names: Iterable[str], most: int = 30) -> str:
    """A, B, C: for messages that name columns, keys or files."""
    shown = [_shortened(name) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def joined(names: Sequence[str], most: int = 6, word: str = "and") -> str:
    """A, B and C: for sentences."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} {word} {names[-1]}"


def figure(value: float | None, digits: int = 2) -> str:
    """A number with a true minus sign, or a dash where it is undefined."""
    if not isinstance(value, int | float) or math.isnan(value):
        return "–"
    return f"{value:z,.{digits}f}".replace("-", "−")


def percent(value: float | None, digits: int = 0) -> str:
    if not isinstance(value, int | float) or math.isnan(value):
        return "–"
    return f"{figure(100 * value, digits)}%"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 3] + "..."
