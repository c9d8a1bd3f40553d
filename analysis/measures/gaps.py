"""One measure between World Bank regions, or between income groups."""

import math
from dataclasses import dataclass

from analysis.display.plots import dot_figure
from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import p_value
from analysis.figures.dots import Dot, Panel
from analysis.figures.svg import Figure
from analysis.findings.results import Estimate
from analysis.measures.attribute import Attribute
from analysis.measures.results import GROUPINGS, Gap
from labeling.wording import percent

INCOMES = ["High income", "Upper middle income", "Lower middle income", "Low income"]
_VERDICTS = {
    True: "is significant",
    False: "is not significant",
    None: "cannot be tested, as that takes 3 countries a side, and some variation among them",
}


@dataclass(frozen=True)
class Gaps:
    sentence: str
    figure: Figure | None
    tests: DisplayTable


def gaps_by(attribute: Attribute, grouping: str) -> Gaps | None:
    """None unless two groups have an estimate."""
    key = (grouping, attribute.key)
    known = [row for row in attribute.corpus.estimates.get(key, []) if row.is_known]
    if len(known) < 2:
        return None
    ranked = sorted(known, key=lambda row: -row.estimate)
    gaps = [gap for gap in attribute.corpus.gaps[key] if gap.has_difference]
    return Gaps(
        sentence=_sentence(attribute, grouping, ranked[0], ranked[-1], gaps),
        figure=_figure(attribute, grouping, ranked),
        tests=_table(attribute, gaps),
    )


def _sentence(attribute: Attribute, grouping: str, top: Estimate, bottom: Estimate, gaps: list[Gap]) -> str:
    widest = next(gap for gap in gaps if {gap.group_a, gap.group_b} == {top.group, bottom.group})
    highest, lowest = attribute.write(top.estimate), attribute.write(bottom.estimate)
    if highest == lowest:
        return f"By {GROUPINGS[grouping]}, it is {highest} in every group."
    less = f", which is {_relative(bottom.estimate / top.estimate - 1)}" if top.estimate > 0 else ""
    n_significant, n_tested = sum(bool(gap.significant) for gap in gaps), sum(gap.is_tested for gap in gaps)
    return (
        f"By {GROUPINGS[grouping]}, it runs from {highest} ({top.group}) down to {lowest} ({bottom.group}){less}. "
        f"That gap {_VERDICTS[widest.significant]}. "
        f"Significant gaps in all: {n_significant} of the {n_tested} that can be tested. "
        "These tests take countries as unrelated, so where neighbours are alike they find gaps too readily."
    )


def _relative(change: float) -> str:
    """Such as "25% less"."""
    if math.isnan(change):
        return "–"
    if abs(change) <= 0.005:
        return "about the same"
    return f"{percent(abs(change))} {'more' if change > 0 else 'less'}"


def _figure(attribute: Attribute, grouping: str, rows: list[Estimate]) -> Figure | None:
    if grouping == "income_group":
        rows = sorted(rows, key=lambda row: INCOMES.index(row.group) if row.group in INCOMES else len(INCOMES))
    lines, ends = [], []
    for row in rows:
        value = attribute.write(row.estimate)
        lines.append((f"{row.group} ({row.n_places})", [Dot(0, row.estimate, *row.interval, value, value)]))
        ends.append(row.estimate)
        # An interval from two or three countries is so wide that it would squash all the others.
        if row.n_places > 3 and row.has_interval:
            ends += [row.low, row.high]
    panel = Panel("", lines, None if attribute.is_share else (max(0, min(ends)), max(ends)))
    heading = attribute.heading(
        f"{attribute.name} by {GROUPINGS[grouping]}",
        "Means of countries with 95% intervals, cut at the ends of the axis. The number of countries is in brackets.",
    )
    caption = "A dot is the mean and its line the 95% interval."
    return dot_figure(attribute.file_name(grouping), [panel], heading, {}, caption, 1)


def _table(attribute: Attribute, gaps: list[Gap]) -> DisplayTable:
    rows = []
    for gap in gaps:
        interval = f"{attribute.write_gap(gap.low)} to {attribute.write_gap(gap.high)}" if gap.is_tested else ""
        size, p = Cell(attribute.write_gap(gap.difference), interval), p_value(gap.p_adjusted)
        verdict = Cell(p, strong=bool(gap.significant))
        rows.append([Cell(gap.group_a), Cell(gap.group_b), size, Cell(_relative(gap.relative)), verdict])
    caption = (
        f"Welch's t-tests with each country as one case, adjusted over the {gaps[0].family_size} tests of all "
        "measures. Bold is significant."
    )
    difference = "A minus B, in points" if attribute.is_share else "A minus B"
    return DisplayTable(caption, ["A", "B", difference, "A against B", "Adjusted p"], rows, 2)
