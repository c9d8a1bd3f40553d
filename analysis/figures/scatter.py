"""Countries as points, against an indicator."""

import math
from collections.abc import Sequence
from statistics import linear_regression
from typing import NamedTuple

from analysis.figures.dots import STYLES
from analysis.figures.svg import (
    INK,
    PAPER,
    SOFT,
    Heading,
    fit,
    frame,
    line,
    linked,
    tag,
    text,
    tick_label,
    ticks,
    width_of,
)
from labeling.geo import REGIONS

# More of Okabe and Ito's colours, and a shape for each.
_MORE = [
    ("#cc79a7", "M-3.5-3.5h7v7h-7z"),
    ("#d55e00", "M0 4.8L4.8-3.8H-4.8z"),
    ("#56b4e9", "M-1.5-4.5h3v3h3v3h-3v3h-3v-3h-3v-3h3z"),
]
MARKS = dict(zip(REGIONS, [*STYLES, *_MORE], strict=True))
HEIGHT, LEFT, GAP = 250, 46, 18
NAMED = 7


class Point(NamedTuple):
    x: float
    y: float
    name: str
    region: str
    tip: str
    href: str = ""


def scatter(
    points: Sequence[Point], titles: Sequence[str], x_name: str, heading: Heading, *, is_share: bool, width: float
) -> str:
    """A panel for each title: the first on a plain axis, the second on a logarithmic one. They stack if narrow."""
    body, x, top = [], 0.0, 7.0
    for region in (name for name in REGIONS if any(point.region == name for point in points)):
        if x + 16 + width_of(region, 11.5) > width:
            x, top = 0, top + 17
        body += [_mark(region, x + 5, top), text(x + 14, top, region, 11.5)]
        x += 26 + width_of(region, 11.5)
    across = len(titles) if width > 500 else 1
    size = (width - GAP * (across - 1)) / across
    for n, title in enumerate(titles):
        at = f"translate({LEFT + (size + GAP) * (n % across):.1f} {top + 40 + (HEIGHT + 72) * (n // across):.1f})"
        body.append(tag("g", _panel(points, title, x_name, size - LEFT - 12, bool(n), is_share), transform=at))
    return frame("".join(body), width, top + 8 + (HEIGHT + 72) * (len(titles) // across), heading)


def short(value: float) -> str:
    """12,500 as 12.5k."""
    size, letter = next(
        ((s, k) for s, k in ((1e12, "T"), (1e9, "bn"), (1e6, "M"), (1e3, "k")) if abs(value) >= s), (1, "")
    )
    return f"{value / size:g}{letter}".replace("-", "−")


def _log_steps(decades: float) -> tuple[int, ...]:
    """Where the ticks fall within each power of ten."""
    if decades > 3:
        return (1,)
    return (1, 3) if decades > 1 else (1, 2, 3, 5, 7)


def _panel(points: Sequence[Point], title: str, x_name: str, width: float, logged: bool, is_share: bool) -> str:
    xs, ys = [math.log10(p.x) if logged else p.x for p in points], [p.y for p in points]
    down = ticks(min(ys), max(ys), 6)
    if logged:
        low, high = min(xs) - 0.08, max(xs) + 0.08
        steps = _log_steps(decades=high - low)
        values = [step * 10.0**power for power in range(math.floor(low), math.ceil(high) + 1) for step in steps]
        along = [(math.log10(value), value) for value in values if low <= math.log10(value) <= high]
        along = along[:: len(along) // 8 + 1]
    else:
        along = [(value, value) for value in ticks(min(xs), max(xs), 5)]
        low, high = along[0][0], along[-1][0]

    def at(x: float, y: float) -> tuple[float, float]:
        return width * (x - low) / (high - low), HEIGHT * (1 - (y - down[0]) / (down[-1] - down[0]))

    parts = [text(0, -16, fit(title, width + 10), font_weight="bold")]
    for tick in down:
        y = at(low, tick)[1]
        parts += [line(0, y, width, y), text(-7, y, tick_label(tick, is_share), 10, "end", SOFT)]
    for position, value in along:
        x = at(position, 0)[0]
        parts += [line(x, HEIGHT, x, HEIGHT + 4, SOFT, 0.8), text(x, HEIGHT + 13, short(value), 10, "middle", SOFT)]
    parts.append(line(0, HEIGHT, width, HEIGHT, SOFT, 0.8))
    parts.append(
        text(width / 2, HEIGHT + 30, fit(x_name, width - 70, 11) + (", log scale" if logged else ""), 11, "middle")
    )
    slope, intercept = linear_regression(xs, ys)
    ends = [min(xs), max(xs)]
    if slope:  # The line stops where it leaves the panel.
        first, last = sorted((y - intercept) / slope for y in (down[0], down[-1]))
        ends = [max(ends[0], first), min(ends[1], last)]
    (x1, y1), (x2, y2) = (at(end, intercept + slope * end) for end in ends)
    parts.append(line(x1, y1, x2, y2, INK, 1.2))
    along_line = [(x1 + (x2 - x1) * n / 30, y1 + (y2 - y1) * n / 30) for n in range(31)]
    spots = [at(x, y) for x, y in zip(xs, ys, strict=True)]
    scale = 0.7 if len(points) > 60 else 0.95
    parts += [linked(_mark(p.region, *spot, scale), p.tip, p.href) for p, spot in zip(points, spots, strict=True)]
    return "".join(parts + _names(points, spots, along_line, width))


def _names(
    points: Sequence[Point], spots: list[tuple[float, float]], taken: list[tuple[float, float]], width: float
) -> list[str]:
    """Name the points that lie furthest from the crowd, where a name covers no other point or name."""
    mid_x, mid_y = (sum(values) / len(spots) for values in zip(*spots, strict=True))
    boxes, names = [(x - 3, y - 3, x + 3, y + 3) for x, y in spots + taken], list[str]()
    for n in sorted(range(len(spots)), key=lambda n: -math.hypot(spots[n][0] - mid_x, 1.5 * (spots[n][1] - mid_y)))[
        :20
    ]:
        (x, y), size = spots[n], width_of(points[n].name, 9.5)
        for left, edge, anchor in ((x + 6, x + 6, "start"), (x - 6 - size, x - 6, "end")):
            free = not any(a < left + size and left < c and b < y + 5 and y - 5 < d for a, b, c, d in boxes)
            if free and left >= 0 and left + size <= width + 12 and y < HEIGHT - 4 and len(names) < NAMED:
                boxes.append((left, y - 5, left + size, y + 5))
                names.append(text(edge, y, points[n].name, 9.5, anchor, SOFT))
                break
    return names


def _mark(region: str, x: float, y: float, scale: float = 1) -> str:
    colour, shape = MARKS.get(region, (SOFT, STYLES[0][1]))
    place = f"translate({x:.1f} {y:.1f}) scale({scale})"
    return tag("path", d=shape, fill=colour, stroke=PAPER, stroke_width=0.5, transform=place)
