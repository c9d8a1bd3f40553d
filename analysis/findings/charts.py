"""The figures of the findings."""

import math
import re
from collections.abc import Sequence

from analysis.display.plots import dot_figure, map_figure
from analysis.display.words import p_value
from analysis.figures.dots import Dot, Panel
from analysis.figures.matrix import Tile, matrix
from analysis.figures.svg import Figure, Heading, ticks
from analysis.figures.world import Mark
from analysis.findings.results import ByPlace, Estimate, LabelInfo, Mean, PairTest, PlaceMean
from analysis.findings.selection import SOURCES, Selection
from analysis.findings.sentences import REASONS
from labeling import geo
from labeling.wording import counted, joined

STYLE = {"human": 0, "model": 1, "merged": 2}
_MEANS = {
    "general": "Means of places, with 95% intervals for places like these.",
    "these_places": "Means of places, with 95% intervals for these places.",
    "texts": "Means over texts, with 95% intervals.",
}
_ENDS = "Only the two ends of the ranking are shown; others may tie with them."


def overview(shown: Selection) -> Figure | None:
    """Every label by group. With many groups, each label's highest and lowest."""
    many, panels = shown.findings.many_groups, []
    for label in shown.labels:
        if groups := _groups_to_draw(shown, label, each_end=5):
            panels.append(Panel(label.name, _lines(shown, label, groups, [shown.source_of(label)]), label.scale))
    legend = _legend(shown, sorted(map(shown.source_of, shown.labels)))
    title = (
        f"Each label's highest and lowest {shown.groups_noun}"
        if many
        else f"Each label by {shown.group_noun}, with its interval"
    )
    notes = [
        *_lone_series(legend),
        shown.unit.say(_MEANS[shown.scope]),
        _ENDS if many else "",
        _withheld(shown, shown.labels),
    ]
    caption = "A dot is the estimate and its line the 95% interval: the longer the line, the less is known."
    columns = 2 if many or len(panels) == 4 else 3
    return dot_figure("prevalence", panels, shown.heading(title, *notes), legend, caption, columns)


def sources(shown: Selection, label: LabelInfo) -> Figure | None:
    """One label by group, with the sources side by side."""
    drawn, estimates = [source for source in SOURCES if shown.estimates(label, source)], shown.estimates(label)
    groups = _groups_to_draw(shown, label, each_end=10 if len(drawn) == 1 else 6)
    if not groups or not drawn:
        return None
    if len(groups) > 8:  # Past a handful, an order by size reads better than the alphabet.
        groups.sort(key=lambda group: -estimates[group].estimate if group in estimates else math.inf)
    legend = _legend(shown, drawn)
    title, notes = (
        f"{label.name} by {shown.group_noun}",
        [*_lone_series(legend), shown.unit.say(_MEANS[shown.scope]), _withheld(shown, [label])],
    )
    if len(groups) < len(estimates):
        title += f": highest and lowest of {len(estimates):,}"
        notes.append(_ENDS)
    caption = "A dot is the estimate and its line the 95% interval."
    if "merged" in drawn:
        caption += " The corrected figure is the model's, moved by its errors on the rated texts."
    panel = Panel("", _lines(shown, label, groups, drawn), label.scale)
    return dot_figure(_file_name(shown, label, "prevalence"), [panel], shown.heading(title, *notes), legend, caption, 1)


def split(shown: Selection, label: LabelInfo) -> Figure | None:
    """One label by group, with a panel for each value of the column to split by."""
    source, groups = _split_source(shown, label), _groups_to_draw(shown, label, each_end=6)
    if not groups:
        return None
    panels = []
    for value, rows in _split_estimates(shown, label, source).items():
        known, lines = {row.group: row for row in rows if row.is_known}, []
        for group in groups:
            href = shown.link_to_texts(label, source, group=group, part=value)
            lines.append((shown.groups[group], [_dot(label, source, known[group], href) if group in known else None]))
        panels.append(Panel(value, lines, label.scale))
    column, legend = shown.findings.options.split.replace("_", " "), _legend(shown, [source])
    heading = shown.heading(
        f"{label.name} by {shown.group_noun}, for each {column}",
        *_lone_series(legend),
        shown.unit.say(_MEANS[shown.scope]),
        "A dash means too few texts for an estimate.",
    )
    caption = f"Each panel uses only the texts with that {column}."
    if source != shown.source_of(label):
        caption += " Too few of those are rated to correct the model in each panel."
    return dot_figure(_file_name(shown, label, "split"), panels, heading, legend, caption, 2)


def pairs(shown: Selection, label: LabelInfo) -> Figure | None:
    """Groups are in order of their estimates, so each cell says how far its row lies above its column."""
    estimates = shown.estimates(label)
    tests = [test for test in shown.compared(label).tests if test.has_difference]
    if shown.findings.many_groups or len(estimates) < 3 or not any(test.is_tested for test in tests):
        return None
    order = sorted(estimates, key=lambda group: estimates[group].estimate)
    names = [shown.groups[group] for group in order]
    axis = ticks(0, max(0.1, *(abs(test.difference) for test in tests)), 4)
    tiles = {}
    for test in tests:
        low, high = sorted([order.index(test.group_a), order.index(test.group_b)])
        value = label.gap(abs(test.difference), 1 if len(order) <= 8 else 0)
        if not test.is_tested:
            value = f"({value})"
        elif test.withheld_by:
            value += " ?"
        elif test.significant:
            value += "*"
        verdict = "no verdict" if test.withheld_by else f"adjusted p {p_value(test.p_adjusted)}"
        tip = f"{names[high]} minus {names[low]}: {verdict}"
        tiles[high - 1, low] = Tile(abs(test.difference) / axis[-1], value, bool(test.significant), tip)
    legend = [f"{tick if label.scale else 100 * tick:g}" for tick in axis]
    svg = matrix(names[1:], names[:-1], tiles, _pairs_heading(shown, label, tests), legend)
    caption = f"Each cell is how far its row's {shown.group_noun} lies above its column's."
    return Figure(_file_name(shown, label, "tests"), svg, caption)


def _pairs_heading(shown: Selection, label: LabelInfo, tests: list[PairTest]) -> Heading:
    source, unit = shown.source_of(label), "points of the scale" if label.scale else "percentage points"
    notes = [f"Row minus column, in {unit}. {shown.source_name(source)}."]
    if source == "model":
        notes.append("No verdict is given.")
    else:
        notes.append(f"*\N{NO-BREAK SPACE}Significant after adjustment, in the scope “{shown.scope_name}”.")
    if any(test.withheld_by for test in tests):
        notes.append("?\N{NO-BREAK SPACE}A check withholds the verdict.")
    if not all(test.is_tested for test in tests):
        notes.append("Gaps in brackets cannot be tested.")
    return shown.heading(f"{label.name}: gaps between {shown.groups_noun}", *notes)


def extremes(shown: Selection, label: LabelInfo) -> Figure | None:
    source, by_place = _by_place(shown, label)
    if by_place is None or not by_place.highest:
        return None

    def panel(title: str, places: list[PlaceMean]) -> Panel:
        lines = []
        for place in places:
            dot = _dot(label, source, place, shown.link_to_texts(label, source, place=place.name))
            lines.append((_place_name(shown, place), [dot._replace(value=f"{dot.value} ({place.n_texts:,})")]))
        return Panel(title, lines, label.scale)

    legend = _legend(shown, [source])
    notes = [*_lone_series(legend), "Means with 95% intervals, and the number of texts in brackets."]
    if not all(place.has_interval for place in by_place.highest + by_place.lowest):
        notes.append("A dot with no line rests on too little for an interval.")
    if by_place.n_tied:
        notes.append(shown.unit.say(f"{counted(by_place.n_tied, 'further place')} tied with the last of a list."))
    title = f"{label.name}: the highest and lowest of {by_place.n_places:,} {shown.unit.several}"
    heading = shown.heading(title + _uncorrected(source), *notes, _withheld(shown, [label]))
    caption = shown.unit.say(
        "Places with few texts reach the extremes by chance, so read the intervals before naming one."
    )
    panels = [panel("Highest", by_place.highest), panel("Lowest", by_place.lowest)]
    name = _file_name(shown, label, "places" if shown.unit.is_place else "ranking")
    return dot_figure(name, panels, heading, legend, caption, 1)


def world(shown: Selection, label: LabelInfo) -> Figure | None:
    source, by_place = _by_place(shown, label)
    if by_place is None or not by_place.mapped:
        return None
    cities, countries, marks = shown.findings.coordinates, geo.countries(), []
    for place in by_place.mapped:
        amount = f"{label.level(place.estimate)} ({counted(place.n_texts, 'text')})"
        if cities:
            href = shown.link_to_texts(label, source, place=place.name)
            marks.append(Mark(cities[place.name], place.estimate, f"{place.name}: {amount}", href))
        else:
            name = countries[place.name].name if place.name in countries else place.name
            href = shown.link_to_texts(label, source, country=place.name)
            marks.append(Mark(place.name, place.estimate, f"{name}: {amount}", href))
    what = "Mean score" if label.scale else "Share of texts with the label"
    title = f"{label.name} by {'city' if cities else 'country'}"
    heading = shown.heading(
        title + _uncorrected(source), f"{what}. {shown.source_name(source)}.", _withheld(shown, [label])
    )
    caption = "Darker means more. The colours span this label's own range, and show no uncertainty."
    return map_figure(_file_name(shown, label, "map"), marks, heading, caption, is_share=not label.scale)


def uncorrected_places(shown: Selection, label: LabelInfo) -> str:
    """A warning, if the ranking and the map rest on a model's labels while the figures above them are corrected."""
    if shown.source_of(label) != "merged" or _by_place(shown, label)[0] != "model":
        return ""
    model, corrected = shown.estimates(label, "model"), shown.estimates(label, "merged")
    errors = {group: model[group].estimate - corrected[group].estimate for group in corrected if group in model}
    worst = max(errors, key=lambda group: abs(errors[group]), default="")
    example = ""
    if worst:
        by_model, after = label.levels(model[worst].estimate, corrected[worst].estimate)
        example = f" For {shown.groups[worst]}, the model gives {by_model} and the corrected figure is {after}."
    if not shown.findings.texts_by_country and not shown.unit.is_place:
        return (
            f"The ranking is not corrected, since a single {shown.unit.one} has too few rated texts. "
            f"It shows the model's errors along with any real gap, so do not quote it.{example}"
        )
    return (
        f"The ranking and the map are not corrected, since a single {shown.unit.one} has too few rated texts. "
        f"They show the model's errors along with any real gap, so do not quote them.{example}"
    )


def _withheld(shown: Selection, labels: list[LabelInfo]) -> str:
    """A figure may be shown apart from the checks."""
    checks = {label.name: test.withheld_by for label in labels for test in shown.verdicts(label) if test.withheld_by}
    if not checks:
        return ""
    return f"Gaps in {joined(list(checks))} get no verdict, because {REASONS[next(iter(checks.values()))]}."


def _uncorrected(source: str) -> str:
    return ", by uncorrected model labels" if source == "model" else ""


def texts_map(shown: Selection) -> Figure | None:
    countries = geo.countries()
    marks = [
        Mark(code, n, f"{countries[code].name}: {counted(n, 'text')}", shown.link("result_texts", country=code))
        for code, n in shown.findings.texts_by_country.items()
        if code in countries
    ]
    heading = shown.heading("Texts about each country")
    return map_figure("texts", marks, heading, "Darker means more texts.", is_share=False) if marks else None


def _file_name(shown: Selection, label: LabelInfo, kind: str) -> str:
    """Keys that are not plain get their position too, so that no two labels share a file on any disk."""
    plain = re.sub(r"[^a-z0-9_]+", "-", label.key.lower()).strip("-")[:60]
    if plain == label.key and "-" not in plain:
        return f"{kind}-{plain}"
    return f"{kind}-{list(shown.findings.labels).index(label.key) + 1}-{plain}"


def _groups_to_draw(shown: Selection, label: LabelInfo, each_end: int) -> list[str]:
    if not shown.findings.many_groups:
        return list(shown.groups)
    estimates = shown.estimates(label)
    ranked = sorted(estimates, key=lambda group: -estimates[group].estimate)
    return ranked if len(ranked) <= 2 * each_end else ranked[:each_end] + ranked[-each_end:]


def _lines(
    shown: Selection, label: LabelInfo, groups: list[str], sources: list[str]
) -> list[tuple[str, list[Dot | None]]]:
    """A line for each group, with a dot for each source."""
    estimates = {source: shown.estimates(label, source) for source in sources}

    def dot(source: str, group: str) -> Dot | None:
        if group not in estimates[source]:
            return None
        return _dot(label, source, estimates[source][group], shown.link_to_texts(label, source, group=group))

    return [(shown.groups[group], [dot(source, group) for source in sources]) for group in groups]


def _dot(label: LabelInfo, source: str, mean: Mean, href: str) -> Dot:
    interval = f" ({label.span(mean, 1)})" if mean.has_interval else ""
    tip = f"{SOURCES[source]}: {label.level(mean.estimate, 1)}{interval}, {counted(mean.n_texts, 'text')}"
    return Dot(STYLE[source], mean.estimate, *mean.interval, label.level(mean.estimate), tip, href)


def _legend(shown: Selection, sources: Sequence[str]) -> dict[int, str]:
    return {STYLE[source]: shown.source_name(source) for source in sources}


def _lone_series(legend: dict[int, str]) -> list[str]:
    """A lone series is named in the notes, in place of a legend."""
    return [f"{name}." for name in legend.values()] if len(legend) == 1 else []


def _split_estimates(shown: Selection, label: LabelInfo, source: str) -> dict[str, list[Estimate]]:
    return shown.findings.splits.get((label.key, source, shown.scope), {})


def _split_source(shown: Selection, label: LabelInfo) -> str:
    """A sample that can correct a whole group is often too small once it is split."""

    def n_known(source: str) -> int:
        return sum(row.is_known for rows in _split_estimates(shown, label, source).values() for row in rows)

    source = shown.source_of(label)
    return "human" if source == "merged" and 2 * n_known("merged") < n_known("human") else source


def _by_place(shown: Selection, label: LabelInfo) -> tuple[str, ByPlace | None]:
    """A place has too few rated texts to correct, so the raters speak for it only if they have read most of them."""
    by_source, source = shown.findings.places[label.key], shown.source_of(label)
    if source == "merged":
        n_texts = {name: by_place.n_texts for name, by_place in by_source.items()}
        source = "human" if 2 * n_texts.get("human", 0) >= n_texts.get("model", 0) else "model"
    return source, by_source.get(source)


def _place_name(shown: Selection, place: PlaceMean) -> str:
    """The city with its group, as that is what the figure is read for."""
    if not place.group or shown.findings.options.by in ("city", "country", "place"):
        return place.name
    if not shown.unit.is_place:  # Only a city's name ends in its country.
        return place.name if place.name == place.group else f"{place.name} ({place.group})"
    return f"{place.name.split(', ')[0]} ({place.group})"
