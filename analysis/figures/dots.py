"""Estimates as dots with their intervals, in one panel or many."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from analysis.figures.svg import GRID, SOFT, Heading, fit, frame, line, linked, tag, text, tick_label, ticks, width_of

# Okabe and Ito's colours, each with its own shape so that a grey print can be read too.
STYLES = [
    ("#0072b2", "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0"),
    ("#e69f00", "M0-4.8L4.8 3.8H-4.8z"),
    ("#009e73", "M0-5L5 0 0 5-5 0z"),
]
WIDTH, PHONE = 720, 330
GAP = 30


class Dot(NamedTuple):
    style: int
    estimate: float
    low: float | None
    high: float | None
    value: str  # written beside it
    tip: str
    href: str = ""


@dataclass(frozen=True)
class Panel:
    title: str
    rows: Sequence[tuple[str, Sequence[Dot | None]]]  # None keeps the place of a series with no estimate
    scale: tuple[float, float] | None = None  # the ends of its axis, unless it shows shares


def dot_plot(
    panels: Sequence[Panel],
    heading: Heading,
    legend: dict[int, str],
    *,
    columns: int,
    width: float = WIDTH,
) -> str:
    """Panels with the same rows name them once, at the left. Panels of shares have one axis."""
    columns = min(columns, len(panels))
    names = [[name for name, _ in panel.rows] for panel in panels]
    shared = all(each == names[0] for each in names)
    longest = max(width_of(name) for each in names for name in each)
    room = min(longest + 1, 0.42 * width if shared else 0.56 * width / columns)
    plot = (width - (room + 10) * (1 if shared else columns) - GAP * (columns - 1)) / columns
    series = max(len(dots) for panel in panels for _, dots in panel.rows)
    pitch = 19 if series == 1 else 12 * series + 12
    values = max([16, *(width_of(dot.value, 10.5) for panel in panels for _, row in panel.rows for dot in row if dot)])
    shares = [panel for panel in panels if not panel.scale]

    body, top = _legend(legend, width) if len(legend) > 1 else ([], 0.0)
    for start in range(0, len(panels), columns):
        band, left = panels[start : start + columns], 0.0
        if any(panel.title for panel in band):
            top += 20
        for position, panel in enumerate(band):
            if position == 0 or not shared:
                for n, (name, _) in enumerate(panel.rows):
                    body.append(text(left + room, top + pitch * (n + 0.5), fit(name, room), anchor="end"))
                left += room + 10
            axis = _axis([panel] if panel.scale else shares, _ticks_that_fit(plot - values))
            body.append(
                tag(
                    "g",
                    _panel(panel, axis, plot, plot - values - 12, pitch),
                    transform=f"translate({left:.1f} {top:.1f})",
                )
            )
            left += plot + GAP
        top += pitch * max(len(panel.rows) for panel in band) + 28
    return frame("".join(body), width, top - 8, heading)


def _ticks_that_fit(width: float) -> int:
    if width > 190:
        return 5
    return 4 if width > 135 else 2


def _axis(panels: Sequence[Panel], steps: int) -> list[float]:
    dots = [dot for panel in panels for _, row in panel.rows for dot in row if dot]
    values = [value for dot in dots for value in (dot.estimate, dot.low, dot.high) if value is not None]
    if scale := panels[0].scale:
        return ticks(*scale, max(steps, 4))
    return ticks(0, min(1, max([0.05, *values])), steps)


def _panel(panel: Panel, axis: list[float], width: float, span: float, pitch: float) -> str:
    """The axis takes `span` of the width, and the values the rest."""
    height = pitch * len(panel.rows)

    def x(value: float) -> float:
        # A corrected share or a scale's interval can pass the end of the axis. The value beside it is exact.
        return 4 + span * min(max((value - axis[0]) / (axis[-1] - axis[0]), 0), 1)

    parts = [text(0, -11, fit(panel.title, width * 0.93), font_weight="bold")] if panel.title else []
    for tick in axis:
        parts.append(line(x(tick), 0, x(tick), height))
        parts.append(text(x(tick), height + 10, tick_label(tick, not panel.scale), 10, "middle", SOFT))
    parts.append(line(x(axis[0]), height, x(axis[-1]), height, SOFT, 0.8))
    for n, (_, dots) in enumerate(panel.rows):
        if n and len(dots) > 1:
            parts.append(line(0, pitch * n, width, pitch * n, GRID, 0.6))
        for slot, dot in enumerate(dots):
            y = pitch * (n + 0.5) + 12 * (slot - (len(dots) - 1) / 2)
            if dot is None:
                parts.append(text(width, y, "–", 10.5, "end", SOFT))
                continue
            mark = _mark(dot.style, x(dot.estimate), y) + text(width, y, dot.value, 10.5, "end", SOFT)
            if dot.low is not None and dot.high is not None:
                mark = line(x(dot.low), y, x(dot.high), y, STYLES[dot.style][0], 1.6) + mark
            parts.append(linked(mark, dot.tip, dot.href))
    return "".join(parts)


def _mark(style: int, x: float, y: float) -> str:
    colour, shape = STYLES[style]
    return tag("path", d=shape, fill=colour, transform=f"translate({x:.1f} {y:.1f})")


def _legend(legend: dict[int, str], width: float) -> tuple[list[str], float]:
    parts, x, y = [], 0.0, 7.0
    for style, name in legend.items():
        size = 16 + width_of(name, 11.5)
        if x and x + size > width:
            x, y = 0, y + 17
        parts += [_mark(style, x + 5, y), text(x + 15, y, name, 11.5)]
        x += size + 14
    return parts, y + 16
