"""A grid of coloured, numbered cells."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from analysis.figures.svg import INK, Heading, blend, colour_bar, fit, frame, linked, tag, text, width_of

# ColorBrewer's blues: one hue, so any colour vision and a grey print read them alike.
COLOURS = ["#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b"]


class Tile(NamedTuple):
    share: float  # how far along the colours
    value: str
    marked: bool
    tip: str
    href: str = ""


def matrix(
    rows: Sequence[str],
    columns: Sequence[str],
    tiles: Mapping[tuple[int, int], Tile],
    heading: Heading,
    legend: Sequence[str],
) -> str:
    """`tiles` is keyed by row and column. `legend` labels the colours, evenly from first to last."""
    room = min(max(map(width_of, rows)) + 1, 190)
    roomy = len(columns) <= 7
    wide, high, size = (72, 32, 12.5) if roomy else (36, 24, 10.5)
    left, bottom = room + 10, high * len(rows)
    body = [text(room, high * (n + 0.5), fit(name, room), anchor="end") for n, name in enumerate(rows)]
    level = all(width_of(word, 11.5) <= wide and len(name.split()) <= 2 for name in columns for word in name.split())
    for n, name in enumerate(columns):
        x = left + wide * (n + 0.5)
        if level:
            body += [text(x, bottom + 11 + 13 * row, word, 11.5, "middle") for row, word in enumerate(name.split())]
        else:
            turned = f"translate({x:.1f} {bottom + 8}) rotate(-45)"
            body.append(text(0, 0, fit(name, room, 11.5), 11.5, "end", transform=turned))
    for (row, column), tile in tiles.items():
        x, y, fill = left + wide * column, high * row, blend(COLOURS, tile.share)
        # Neither of these is a colour that dark pages swap, since the tiles stay as they are.
        ink = "#fefefe" if sum(bytes.fromhex(fill[1:])) < 390 else "#111111"
        edge = {"stroke": INK, "stroke_width": 1.5} if tile.marked else {}
        cell = tag("rect", x=x + 1.5, y=y + 1.5, width=wide - 3, height=high - 3, fill=fill, **edge)
        weight = "bold" if tile.marked else "normal"
        label = text(x + wide / 2, y + high / 2, tile.value, size, "middle", ink, font_weight=weight)
        body.append(linked(cell + label, tile.tip, tile.href))
    bottom += 40 if level else round(22 + 0.68 * min(max(width_of(name, 11.5) for name in columns), room))
    body.append(colour_bar(left, bottom, 200, COLOURS, legend, 10.5))
    return frame("".join(body), max(left + wide * len(columns), left + 240, 400), bottom + 26, heading)
