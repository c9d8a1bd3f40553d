"""Figures laid out twice: for a page, and for a phone."""

from collections.abc import Sequence
from functools import partial

from analysis.figures.dots import PHONE, WIDTH, Panel, dot_plot
from analysis.figures.svg import Figure, Heading
from analysis.figures.world import Mark, world_map


def dot_figure(
    name: str,
    panels: Sequence[Panel],
    heading: Heading,
    legend: dict[int, str],
    caption: str,
    columns: int,
) -> Figure | None:
    if not panels:
        return None
    draw = partial(dot_plot, panels, heading, legend)
    wide = draw(columns=columns, width=WIDTH if min(columns, len(panels)) > 1 else 580)
    return Figure(name, wide, caption, draw(columns=1, width=PHONE))


def map_figure(name: str, marks: Sequence[Mark], heading: Heading, caption: str, *, is_share: bool) -> Figure:
    wide, narrow = (world_map(marks, heading, is_share=is_share, width=width) for width in (WIDTH, PHONE))
    return Figure(name, wide, caption, narrow)
