"""A grid of figures in which only those that stand out are coloured."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from analysis.figures.svg import INK, LAND, SOFT, Heading, fit, frame, line, linked, tag, text, width_of

# Okabe and Ito's vermilion and blue, each with its own shape so that a grey print can be read too.
_MARKS = {"above": ("#b34700", "M0-4L4.2 3.4H-4.2z"), "below": ("#005a8d", "M0 4L4.2-3.4H-4.2z")}
_ON_COLOUR = "#fefefe"  # not a colour that dark pages swap
_HIGH, _HEAD_LINE = 25, 13


class Square(NamedTuple):
    value: str
    state: str  # "above", "below", "withheld" or ""
    tip: str
    href: str = ""


def grid(
    rows: Sequence[str],
    columns: Sequence[str],
    squares: Mapping[tuple[int, int], Square],
    heading: Heading,
    legend: Mapping[str, str],
    width: float,
) -> str:
    """`squares` is keyed by row and column, and `legend` by state. It is wider than `width` only if it must be."""
    room = min(max(map(width_of, rows)) + 1, 0.32 * width)
    least = max(width_of(square.value, 11) + (16 if square.state else 6) for square in squares.values())
    wide = min(max((width - room - 8) / len(columns), least), 96)
    left = room + 8
    body, top = _column_names(columns, left, wide)
    for n, name in enumerate(rows):
        body.append(line(0, top + _HIGH * n, left + wide * len(columns), top + _HIGH * n, width=0.7))
        body.append(text(room, top + _HIGH * (n + 0.5), fit(name, room), anchor="end"))
    for (row, column), square in squares.items():
        body.append(linked(_square(square, left + wide * column, top + _HIGH * row, wide), square.tip, square.href))
    bottom, x = top + _HIGH * len(rows) + 10, 0.0
    full_width = max(left + wide * len(columns), min(width, 440))
    for state, meaning in legend.items():
        if x and x + 30 + width_of(meaning, 11) > full_width:
            x, bottom = 0, bottom + _HIGH
        body += [_square(Square("", state, ""), x, bottom, 24), text(x + 28, bottom + _HIGH / 2, meaning, 11)]
        x += 42 + width_of(meaning, 11)
    return frame("".join(body), full_width, bottom + (_HIGH if legend else -8), heading)


def _column_names(names: Sequence[str], left: float, wide: float) -> tuple[list[str], float]:
    """Level if they fit in three lines, and otherwise upright. Also gives their height."""
    wrapped = [textwrap.wrap(name, max(1, int(wide / 6)), break_long_words=False) or [""] for name in names]
    middles = [left + wide * (n + 0.5) for n in range(len(names))]
    if all(len(lines) <= 3 and width_of(part, 11) <= wide for lines in wrapped for part in lines):
        height = _HEAD_LINE * max(map(len, wrapped)) + 5
        return [
            text(x, height - 11 - _HEAD_LINE * n, part, 11, "middle")
            for x, lines in zip(middles, wrapped, strict=True)
            for n, part in enumerate(reversed(lines))
        ], height
    room = min(max(width_of(name, 11) for name in names), 150) + 1
    return [
        text(0, 0, fit(name, room, 11), 11, transform=f"translate({x:.1f} {room:.1f}) rotate(-90)")
        for x, name in zip(middles, names, strict=True)
    ], room + 6


def _square(square: Square, x: float, y: float, wide: float) -> str:
    middle, level = x + wide / 2, y + _HIGH / 2
    box = {"x": x + 1, "y": y + 2, "width": wide - 2, "height": _HIGH - 4, "rx": 3}
    if square.state in _MARKS:
        colour, shape = _MARKS[square.state]
        at = middle - (width_of(square.value, 11) / 2 + 1 if square.value else 0)
        mark = tag("path", d=shape, fill=_ON_COLOUR, transform=f"translate({at:.1f} {level:.1f})")
        value = text(middle + 5.5, level, square.value, 11, "middle", _ON_COLOUR, font_weight="bold")
        return tag("rect", **box, fill=colour) + mark + value
    if square.state == "withheld":
        edge = tag("rect", **box, fill=LAND, stroke=SOFT, stroke_dasharray="3 2")
        return edge + text(middle, level, f"{square.value} ?".strip(), 11, "middle", INK)
    return text(middle, level, square.value, 11, "middle", INK)
