import re
from xml.etree import ElementTree

import pytest

from analysis.figures.dots import STYLES, Dot, Panel, dot_plot
from analysis.figures.svg import Heading, ticks
from analysis.figures.world import SEQUENTIAL, Mark, world_map

SVG = "{http://www.w3.org/2000/svg}"


def test_a_dot_and_its_interval_lie_where_the_axis_says():
    panel = Panel("", [("A\x0b<&", [Dot(0, 0.3, 0.2, 0.7, "30", "tip")])])
    root = ElementTree.fromstring(dot_plot([panel], Heading("Title"), {}, columns=1))
    x = {text.text: float(text.get("x")) for text in root.iter(f"{SVG}text")}
    (interval,) = [line for line in root.iter(f"{SVG}line") if line.get("stroke") == STYLES[0][0]]
    dot = float(re.findall(r"[\d.]+", next(root.iter(f"{SVG}path")).get("transform"))[0])
    drawn = [float(interval.get("x1")), dot, float(interval.get("x2"))]
    assert drawn == pytest.approx([x["20%"], (x["20%"] + x["40%"]) / 2, (x["60%"] + x["80%"]) / 2], abs=0.11)
    assert "A <&" in x


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [(0, 1, [0, 0.2, 0.4, 0.6, 0.8, 1]), (0.31, 0.68, [0.3, 0.4, 0.5, 0.6, 0.7]), (-2, 2, [-2, -1, 0, 1, 2])],
)
def test_ticks_are_round_and_cover_the_values(low, high, expected):
    assert ticks(low, high) == expected


def test_the_map_shades_countries_and_marks_those_too_small_to_see():
    marks = [Mark("NA", 0, "Namibia"), Mark("SG", 1, "Singapore"), Mark((103.82, 1.35), 1, "A city there")]
    root = ElementTree.fromstring(world_map(marks, Heading("Map"), is_share=True))
    drawn = {group[0].text: group[1] for group in root.iter(f"{SVG}g") if group[0].tag == f"{SVG}title"}
    assert (drawn["Namibia"].tag, drawn["Namibia"].get("fill")) == (f"{SVG}path", SEQUENTIAL[0])
    assert drawn["Singapore"].get("fill") == SEQUENTIAL[-1]
    assert float(drawn["Singapore"].get("cx")) == pytest.approx(float(drawn["A city there"].get("cx")), abs=1)


def test_no_country_is_drawn_across_the_map():
    svg = world_map([Mark("FR", 0.5, "France")], Heading("Map"), is_share=True)
    steps = [float(n) for outline in re.findall(r"l([^a-zA-Z\"]+)z", svg) for n in re.findall(r"-?[\d.]+", outline)]
    assert len(steps) > 5000
    assert max(map(abs, steps)) < 60
