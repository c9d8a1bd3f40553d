"""A world map in the Equal Earth projection, which gives every region its true share of the area."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise
from typing import NamedTuple

from analysis.figures.svg import (
    INK,
    LAND,
    PAPER,
    SOFT,
    Heading,
    blend,
    colour_bar,
    frame,
    linked,
    tag,
    text,
    tick_label,
    ticks,
)
from labeling import geo

# ColorBrewer's yellow to blue, which darkens steadily, so colour-blind readers and grey prints get the same order.
SEQUENTIAL = ["#f5fab8", "#c7e9b4", "#7fcdbb", "#41b6c4", "#1d91c0", "#225ea8", "#0c2c84"]
WIDTH, HEIGHT = 720, 322
CENTRE = 11.5  # so that the map's edge runs through the Bering Strait and leaves the Pacific's islands together
Point = tuple[float, float]


class Mark(NamedTuple):
    where: str | Point  # a country's ISO code, or a longitude and latitude
    value: float
    tip: str
    href: str = ""


def world_map(marks: Sequence[Mark], heading: Heading, *, is_share: bool, width: float = WIDTH) -> str:
    """Countries are shaded. Cities, and countries too small to see, are dots."""
    axis = ticks(min(mark.value for mark in marks), max(mark.value for mark in marks))
    axis = [0, 0.5, 1] if is_share and axis[-1] > 1 else axis
    shapes, countries = _shapes(), geo.countries()
    shaded = {mark.where for mark in marks}
    land = tag("path", d="".join(path for code, path in shapes.items() if code not in shaded), fill=LAND)
    areas, dots = [], []
    for mark in sorted(marks, key=lambda mark: mark.value):
        fill = blend(SEQUENTIAL, (mark.value - axis[0]) / (axis[-1] - axis[0]))
        if not isinstance(mark.where, str):
            (x, y), radius = _project(*_east(mark.where)), 5.0 if width == WIDTH else 7.5
        elif mark.where in shapes:
            areas.append(
                linked(tag("path", d=shapes[mark.where], fill=fill, stroke=SOFT, stroke_width=0.3), mark.tip, mark.href)
            )
            continue
        elif country := countries.get(mark.where):
            (x, y), radius = _project(*_east((country.longitude, country.latitude))), 2.4
        else:
            continue
        if y < HEIGHT - radius:
            edge = {"stroke": INK, "stroke_width": 0.6 if radius > 3 else 0.3}
            dots.append(linked(tag("circle", cx=x, cy=y, r=radius, fill=fill, **edge), mark.tip, mark.href))
    scale = width / WIDTH
    body = tag("g", "".join([land, *areas, *dots]), stroke=PAPER, stroke_width=0.4, transform=f"scale({scale:.4f})")
    top, bar = HEIGHT * scale + 6, min(220, width - 130)
    body += colour_bar(14, top, bar, SEQUENTIAL, [tick_label(tick, is_share) for tick in axis])
    if areas:
        body += tag("rect", x=bar + 50, y=top, width=16, height=9, fill=LAND) + text(
            bar + 71, top + 4.5, "No data", 11, fill=SOFT
        )
    return frame(body, width, top + 26, heading)


def _east(point: Sequence[float]) -> Point:
    return (point[0] + 360 if point[0] < CENTRE - 180 else point[0], point[1])


def _project(longitude: float, latitude: float) -> Point:
    """Šavrič, Patterson and Jenny (2018)."""
    a1, a2, a3, a4 = 1.340264, -0.081106, 0.000893, 0.003796
    t = math.asin(math.sqrt(3) / 2 * math.sin(math.radians(latitude)))
    slope = a1 + 3 * a2 * t**2 + 7 * a3 * t**6 + 9 * a4 * t**8
    x = 2 / math.sqrt(3) * math.radians(longitude - CENTRE) * math.cos(t) / slope
    return 352 + 135 * x, 178 - 135 * (a1 * t + a2 * t**3 + a3 * t**7 + a4 * t**9)


@cache
def _shapes() -> dict[str, str]:
    """Each country's SVG path. Antarctica is left out."""
    topology = geo.world_shapes()
    (sx, sy), (tx, ty) = topology["transform"]["scale"], topology["transform"]["translate"]
    arcs = [
        [(x * sx + tx, y * sy + ty) for x, y in accumulate(arc, lambda at, step: [at[0] + step[0], at[1] + step[1]])]
        for arc in topology["arcs"]
    ]
    paths: dict[str, str] = {}
    for shape in topology["objects"]["countries"]["geometries"]:
        polygons = shape["arcs"] if shape["type"] == "MultiPolygon" else [shape["arcs"]]
        for ring in (ring for polygon in polygons for ring in polygon if shape["id"] != "AQ"):
            points = [point for n in ring for point in (arcs[n] if n >= 0 else arcs[~n][::-1])]
            paths[shape["id"]] = paths.get(shape["id"], "") + _path([_project(*_east(point)) for point in points])
    return paths


def _path(points: list[Point]) -> str:
    tenths = [(round(10 * x), round(10 * y)) for x, y in points]
    steps = (f"{(x - x0) / 10:g} {(y - y0) / 10:g}" for (x0, y0), (x, y) in pairwise(tenths) if (x, y) != (x0, y0))
    outline = " ".join(steps).replace(" -", "-")
    return outline and f"M{tenths[0][0] / 10:g} {tenths[0][1] / 10:g}l{outline}z"
