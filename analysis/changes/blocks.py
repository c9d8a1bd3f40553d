"""What the page and the report show of the changes."""

import math
from dataclasses import dataclass

from analysis.changes.results import Change, ChangeResults, Level
from analysis.changes.sentences import sentences
from analysis.changes.stored import change_results, changes
from analysis.display.plots import dot_figure
from analysis.display.sections import Section, no_rows
from analysis.display.tables import NO_TABLE, Cell, DisplayTable
from analysis.display.words import ADJUSTMENTS, heading
from analysis.figures.dots import Dot, Panel
from analysis.figures.svg import Figure
from analysis.findings.display_tables import gap_cell, verdict_cell
from analysis.findings.results import LabelInfo
from analysis.findings.selection import nouns_of, source_name
from labeling.errors import UserError
from labeling.tables.subsets import Subset

MOST_PANELS = 12
MOST_CAUTIONS = 8


@dataclass(frozen=True)
class Shown:
    """For analysis/second_look.html: two conditions, with one label in detail."""

    before: str
    after: str
    label: LabelInfo
    sentences: list[str]
    warnings: list[str]
    figure: Figure | None
    tables: list[DisplayTable]
    cautions: list[str]
    method: str


def shown(results: ChangeResults, before: str = "", after: str = "", label: str = "") -> Shown | None:
    """By default, the last two conditions that can be tested, and the best supported label. None if none pair."""
    pairs = list(dict.fromkeys((row.before, row.after) for row in results.changes))
    if not pairs:
        return None
    tested = {(row.before, row.after, bool(row.versus)) for row in results.changes if row.is_tested}

    def rank(pair: tuple[str, str]) -> list[int]:
        return [(*pair, True) in tested, (*pair, False) in tested, *map(results.conditions.index, reversed(pair))]

    latest = max(pairs, key=rank)
    pair = next((each for each in pairs if set(each) == {before, after}), latest)
    rows = [row for row in results.changes if (row.before, row.after) == pair]
    strongest = min(rows, key=lambda row: (not row.significant, not row.versus, row.p if row.is_tested else math.inf))
    info = results.labels[label if any(row.label == label for row in rows) else strongest.label]
    own = [row for row in rows if row.label == info.key]
    return Shown(
        *pair,
        label=info,
        sentences=sentences(results, rows),
        warnings=results.warnings,
        figure=_figure(results, info, own),
        tables=[_table(results, [row for row in own if row.versus == versus]) for versus in ("rest", "")],
        cautions=_cautions(results, own),
        method=_method(results),
    )


def section(subset: Subset) -> Section:
    """It comes unasked when the texts have several models."""
    results = _worth_reporting(subset)
    block = shown(results) if results else None
    if not results or not block:
        return Section("Changes", "analysis/second_look.html", None, {"changes": no_rows}, {"changes": NO_TABLE})
    rows = [row for row in results.changes if (row.before, row.after) == (block.before, block.after)]
    latex = {"changes": _table(results, [row for row in rows if row.versus or row.is_overall], with_labels=True)}
    title = f"From {block.before} to {block.after}"
    return Section(title, "analysis/second_look.html", block, {"changes": changes}, latex, is_appendix=False)


def _worth_reporting(subset: Subset) -> ChangeResults | None:
    if subset.options.compare:
        return change_results(subset)
    if subset.data.texts["model"].replace("", None).nunique() < 2:
        return None
    try:
        return change_results(subset)
    except UserError:  # Nobody asked for this, so a study whose models cannot be paired still gets its report.
        return None


def _levels_on_the_same_places(results: ChangeResults, rows: list[Change]) -> list[Level]:
    """Conditions that cover other places would show a change that is not there."""
    label, before = rows[0].label, rows[0].before
    if any(row.n_left_out for row in rows):
        return [
            Level(label, condition, row.group, row.versus, estimate, math.nan, math.nan)
            for row in rows
            if row.versus or row.is_overall
            for condition, estimate in ((row.before, row.estimate_before), (row.after, row.estimate_after))
        ]
    alike = [
        (row.before, row.after)
        for row in results.changes
        if row.label == label and row.is_overall and not row.n_left_out
    ]
    conditions = {name for pair in alike if before in pair for name in pair}
    return [level for level in results.levels if level.label == label and level.condition in conditions]


def _figure(results: ChangeResults, label: LabelInfo, rows: list[Change]) -> Figure | None:
    """Each group's gap under every condition, in order; or with no groups, the level."""
    levels = _levels_on_the_same_places(results, rows)
    tested = sorted((row for row in rows if row.versus and row.is_tested), key=lambda row: row.p)
    strongest = {row.group for row in tested[:MOST_PANELS]}
    panels = {
        name: [x for x in levels if x.versus and x.group == group]
        for group, name in results.groups.items()
        if group in strongest
    }
    is_gap = bool(panels)
    panels = panels or {"": [level for level in levels if not level.versus]}
    times = 100 if is_gap and not label.scale else 1
    ends = [times * x for own in panels.values() for level in own for x in (level.estimate, level.low, level.high)]
    ends = [end for end in ends if not math.isnan(end)] + [0] * is_gap
    if not ends:
        return None

    def dot(level: Level) -> Dot:
        value = label.signed_gap(level.estimate) if is_gap else label.level(level.estimate)
        low, high = (None, None) if math.isnan(level.low) else (times * level.low, times * level.high)
        return Dot(0, times * level.estimate, low, high, value, f"{level.condition}: {value}")

    drawn = {level.condition for level in levels}

    def lines(own: list[Level]) -> list[tuple[str, list[Dot | None]]]:
        known = {level.condition: dot(level) for level in own}
        return [(name, [known.get(name)]) for name in results.conditions if name in drawn]

    axis = (min(ends), max(ends)) if is_gap or label.scale else None
    noun, column = nouns_of(results.options.by)[0], results.column.replace("_", " ")
    title = f"{label.name}: each {noun}'s gap from the rest, by {column}" if is_gap else f"{label.name} by {column}"
    unit = "Gaps are in percentage points." if times == 100 else ""
    notes = [
        f"{source_name(results.options, rows[0].source)}.",
        results.unit.say("Means of the same places under each. A line is a 95% interval."),
        unit,
    ]
    head = heading(title, *notes, where=results.options.where, simulated=results.simulated)
    caption = results.unit.say(
        "Don't judge a change by whether two lines overlap: its test pairs each place with itself."
    )
    return dot_figure("changes", [Panel(name, lines(own), axis) for name, own in panels.items()], head, {}, caption, 3)


def _table(results: ChangeResults, rows: list[Change], *, with_labels: bool = False) -> DisplayTable:
    if not rows:
        return NO_TABLE
    cells = []
    for row in rows:
        label = results.labels[row.label]
        pair = (row.estimate_before, row.estimate_after)
        both = map(label.signed_gap, pair) if row.versus else (label.level(value, 1) for value in pair)
        side = (
            results.unit.say("All places")
            if row.is_overall
            else results.groups[row.group] + (" against the rest" if row.versus else "")
        )
        figures = [Cell(f"{row.n_places:,}"), *map(Cell, both), gap_cell(label, row), verdict_cell(row)]
        cells.append([Cell(label.name), Cell(side), *figures] if with_labels else [Cell(side), *figures])
    first = rows[0]
    head = [
        nouns_of(results.options.by)[0].capitalize() if results.groups else "Texts",
        results.unit.say("Places"),
        first.before,
        first.after,
    ]
    head += ["Change", "Adjusted p"]
    about = f"with 95% intervals. {source_name(results.options, first.source)}."
    if any(not results.labels[row.label].scale for row in rows):
        about += " Gaps in shares are in percentage points."
    if with_labels:
        return DisplayTable(f"Changes from {first.before} to {first.after}, {about}", ["Label", *head], cells, names=2)
    what = "the change in each gap" if first.versus else "each level's own change"
    return DisplayTable(f"{results.labels[first.label].name}: {what}, {about}", head, cells)


def _cautions(results: ChangeResults, rows: list[Change]) -> list[str]:
    named = [
        (results.unit.say("All places") if row.is_overall else results.groups[row.group], row.note)
        for row in rows
        if row.note
    ]
    return [f"{name}: {note}" for name, note in dict.fromkeys(named)][:MOST_CAUTIONS]


def _method(results: ChangeResults) -> str:
    place = "country" if results.by_country else results.unit.one
    return (
        f"Each {place} that has both is set against itself. A level's change is a paired t-test, and the change in a "
        f"gap is Welch's test on those changes. The p-values are adjusted by {ADJUSTMENTS[results.options.adjust]} "
        "over all labels, groups and pairs of conditions, with levels and gaps apart. The intervals are not."
    )
