"""The figures of the results."""

import math
import re
from collections.abc import Sequence
from functools import partial

from analysis.figures.dots import PHONE, WIDTH, Dot, Panel, dot_plot
from analysis.figures.matrix import Tile, matrix
from analysis.figures.svg import Figure, Heading, ticks
from analysis.figures.world import Mark, world_map
from analysis.findings.results import Row
from analysis.findings.selection import SCOPES, SOURCES, Selection, gap, level, p_value, span
from labeling import geo
from labeling.wording import counted

STYLE = {"human": 0, "model": 1, "merged": 2}
_MEANS = {
    "general": "Means of places, with 95% intervals for places like these.",
    "these_places": "Means of places, with 95% intervals for these places.",
    "texts": "Means over texts, with 95% intervals.",
}


_ENDS = "Only the two ends of the ranking are shown; others may tie with them."


def overview(shown: Selection) -> Figure | None:
    """Every label by group. With many groups, each label's highest and lowest."""
    many, panels = shown.results.many_groups, []
    for label in shown.labels:
        source = shown.source_of(label)
        if groups := _groups(shown, label, 5):
            panels.append(_panel(label, label["name"], _rows(shown, label, groups, [source])))
    legend = {STYLE[source]: shown.source_name(source) for source in sorted(map(shown.source_of, shown.labels))}
    title = f"Each label's highest and lowest {shown.groups_noun}" if many else f"Each label by {shown.group_noun}"
    heading = shown.heading(title, *_single(legend), _MEANS[shown.scope], "Each label has its own axis.", _ENDS * many)
    caption = "A dot is the estimate and its line the 95% interval: the longer the line, the less is known."
    columns = 2 if many or len(panels) == 4 else 3
    return dots("prevalence", panels, heading, legend, caption, columns, same_axis=False)


def sources(shown: Selection, label: Row) -> Figure | None:
    found = [source for source in SOURCES if shown.estimates(label, source)]
    groups = _groups(shown, label, 10 if len(found) == 1 else 6)
    if len(groups) > 8:  # Past a handful, an order by size reads better than the alphabet.
        size = {group: row["estimate"] for group, row in shown.estimates(label).items()}
        groups.sort(key=lambda group: -size.get(group, -math.inf))
    legend = {STYLE[source]: shown.source_name(source) for source in found}
    some = (
        f": highest and lowest of {len(shown.estimates(label)):,}" if len(groups) < len(shown.estimates(label)) else ""
    )
    heading = shown.heading(
        f"{label['name']} by {shown.group_noun}{some}", *_single(legend), _MEANS[shown.scope], _ENDS * bool(some)
    )
    caption = "A dot is the estimate and its line the 95% interval."
    if "merged" in found:
        caption += " The corrected figure is the model's, moved by its errors on the rated texts."
    panels = [_panel(label, "", _rows(shown, label, groups, found))] if groups and found else []
    return dots(file_name(shown, label, "prevalence"), panels, heading, legend, caption, 1)


def split(shown: Selection, label: Row) -> Figure | None:
    source, names = _split_source(shown, label), shown.results.groups
    column = shown.results.about["split"].replace("_", " ")
    groups, panels = _groups(shown, label, 6), []
    for value, rows in shown.results.part(f"split/{source}/{shown.scope}").get(label["key"], {}).items():
        found = {row["group"]: row for row in rows if row["estimate"] is not None}
        lines = [
            (names[group], [_dot(label, source, found.get(group), shown.texts(label, source, group=group, part=value))])
            for group in groups
        ]
        panels.append(_panel(label, value, lines))
    legend = {STYLE[source]: shown.source_name(source)}
    title = f"{label['name']} by {shown.group_noun}, for each {column}"
    heading = shown.heading(title, *_single(legend), _MEANS[shown.scope], "A dash means too few texts for an estimate.")
    caption = f"Each panel uses only the texts with that {column}."
    if source != shown.source_of(label):
        caption += " Too few of those are rated to correct the model in each panel."
    return dots(file_name(shown, label, "split"), panels if groups else [], heading, legend, caption, 2)


def pairs(shown: Selection, label: Row) -> Figure | None:
    """Groups are in order of their estimates, so each cell says how far its row lies above its column."""
    estimates, names, source = shown.estimates(label), shown.results.groups, shown.source_of(label)
    tests = [test for test in shown.compared(label)["tests"] if test["difference"] is not None]
    if shown.results.many_groups or len(estimates) < 3 or not any(test["p"] is not None for test in tests):
        return None
    order = sorted(estimates, key=lambda group: estimates[group]["estimate"])
    axis = ticks(0, max(0.1, *(abs(test["difference"]) for test in tests)), 4)
    tiles = {}
    for test in tests:
        low, high = sorted(order.index(test[side]) for side in ("group_a", "group_b"))
        size = abs(test["difference"])
        value = gap(label, size, 1 if len(order) <= 8 else 0)
        value = f"({value})" if test["p"] is None else value + "*" * bool(test["significant"])
        tip = f"{names[order[high]]} minus {names[order[low]]}: adjusted p {p_value(test['p_adjusted'])}"
        tiles[high - 1, low] = Tile(size / axis[-1], value, bool(test["significant"]), tip)
    unit = "points of the scale" if label["kind"] == "scale" else "percentage points"
    heading = shown.heading(
        f"{label['name']}: gaps between {shown.groups_noun}",
        f"Row minus column, in {unit}. {shown.source_name(source)}.",
        "No verdict is given."
        if source == "model"
        else "*\N{NO-BREAK SPACE}Significant after adjustment, in the scope",
        "" if source == "model" else f"“{SCOPES[shown.scope].lower()}”.",
        "Gaps in brackets cannot be tested." * any(test["p"] is None for test in tests),
    )
    ordered = [names[group] for group in order]
    legend = [f"{tick if label['kind'] == 'scale' else 100 * tick:g}" for tick in axis]
    svg = matrix(ordered[1:], ordered[:-1], tiles, heading, legend)
    return Figure(
        file_name(shown, label, "tests"),
        svg,
        f"Each cell is how far its row's {shown.group_noun} lies above its column's.",
    )


def extremes(shown: Selection, label: Row) -> Figure | None:
    source, found = _by_place(shown, label)
    if not found.get("highest"):
        return None

    def panel(title: str, rows: list[Row]) -> Panel:
        lines = []
        for row in rows:
            dot = _dot(label, source, row, shown.texts(label, source, place=row["place"]))
            lines.append((_place_name(shown, row), [dot and dot._replace(value=f"{dot.value} ({row['n_texts']:,})")]))
        return _panel(label, title, lines)

    legend = {STYLE[source]: shown.source_name(source)}
    ties = f"{counted(found['n_tied'], 'further place')} tied with the last of a list." if found["n_tied"] else ""
    means = "Means with 95% intervals, and the number of texts in brackets."
    if any(row["low"] is None for row in found["highest"] + found["lowest"]):
        means += " A dot with no line rests on too little for an interval."
    title = f"{label['name']}: the highest and lowest of {found['n_places']:,} places"
    heading = shown.heading(title, *_single(legend), means, ties)
    caption = "Places with few texts reach the extremes by chance, so read the intervals before naming one."
    panels = [panel("Highest", found["highest"]), panel("Lowest", found["lowest"])]
    return dots(file_name(shown, label, "places"), panels, heading, legend, caption, 1)


def world(shown: Selection, label: Row) -> Figure | None:
    source, found = _by_place(shown, label)
    marks, countries = [], geo.countries()
    for row in found.get("marks", []):
        kind = "place" if "at" in row else "country"
        name = countries[row[kind]].name if kind == "country" and row[kind] in countries else row[kind]
        tip = f"{name}: {level(label, row['estimate'])} ({counted(row['n_texts'], 'text')})"
        where = (row["at"][0], row["at"][1]) if "at" in row else row[kind]
        marks.append(Mark(where, row["estimate"], tip, shown.texts(label, source, **{kind: row[kind]})))
    if not marks:
        return None
    unit = "city" if "at" in found["marks"][0] else "country"
    what = "Mean score" if label["kind"] == "scale" else "Share of texts with the label"
    heading = shown.heading(f"{label['name']} by {unit}", f"{what}. {shown.source_name(source)}.")
    caption = "Darker means more. The colours span this label's own range, and show no uncertainty."
    return atlas(file_name(shown, label, "map"), marks, heading, caption, is_share=label["kind"] != "scale")


def texts_map(shown: Selection) -> Figure | None:
    countries = geo.countries()
    counts = {code: n for code, n in shown.results.part("texts_by_country").items() if code in countries}
    marks = [
        Mark(code, n, f"{countries[code].name}: {counted(n, 'text')}", shown.link("result_texts", country=code))
        for code, n in counts.items()
    ]
    heading = shown.heading("Texts about each country")
    return atlas("texts", marks, heading, "Darker means more texts.", is_share=False) if marks else None


def dots(
    name: str,
    panels: Sequence[Panel],
    heading: Heading,
    legend: dict[int, str],
    caption: str,
    columns: int,
    *,
    same_axis: bool = True,
) -> Figure | None:
    if not panels:
        return None
    draw = partial(dot_plot, panels, heading, legend, same_axis=same_axis)
    wide = draw(columns=columns, width=WIDTH if min(columns, len(panels)) > 1 else 580)
    return Figure(name, wide, caption, draw(columns=1, width=PHONE))


def atlas(name: str, marks: Sequence[Mark], heading: Heading, caption: str, *, is_share: bool) -> Figure:
    wide, narrow = (world_map(marks, heading, is_share=is_share, width=width) for width in (WIDTH, PHONE))
    return Figure(name, wide, caption, narrow)


def file_name(shown: Selection, label: Row, kind: str) -> str:
    """Keys that are not plain get their position too, so that no two labels share a file on any disk."""
    key = label["key"]
    plain = re.sub(r"[^a-z0-9_]+", "-", key.lower()).strip("-")[:60]
    return (
        f"{kind}-{plain}"
        if plain == key and "-" not in key
        else f"{kind}-{list(shown.results.labels).index(key) + 1}-{plain}"
    )


def _groups(shown: Selection, label: Row, each_end: int) -> list[str]:
    if not shown.results.many_groups:
        return list(shown.results.groups)
    estimates = shown.estimates(label)
    ranked = sorted(estimates, key=lambda group: -estimates[group]["estimate"])
    return ranked if len(ranked) <= 2 * each_end else ranked[:each_end] + ranked[-each_end:]


def _rows(shown: Selection, label: Row, groups: list[str], found: list[str]) -> list[tuple[str, list[Dot | None]]]:
    estimates = {source: shown.estimates(label, source) for source in found}
    return [
        (
            shown.results.groups[group],
            [
                _dot(label, source, estimates[source].get(group), shown.texts(label, source, group=group))
                for source in found
            ],
        )
        for group in groups
    ]


def _dot(label: Row, source: str, row: Row | None, href: str) -> Dot | None:
    if row is None:
        return None
    interval = f" ({span(label, row, 1)})" if row["low"] is not None else ""
    tip = f"{SOURCES[source]}: {level(label, row['estimate'], 1)}{interval}, {counted(row['n_texts'], 'text')}"
    return Dot(STYLE[source], row["estimate"], row["low"], row["high"], level(label, row["estimate"]), tip, href)


def _panel(label: Row, title: str, rows: Sequence[tuple[str, Sequence[Dot | None]]]) -> Panel:
    return Panel(title, rows, (label["range"][0], label["range"][1]) if label["kind"] == "scale" else None)


def _single(legend: dict[int, str]) -> list[str]:
    """A lone series is named in the notes, in place of a legend."""
    return [f"{name}." for name in legend.values()] if len(legend) == 1 else []


def _split_source(shown: Selection, label: Row) -> str:
    """A sample that can correct a whole group is often too small once it is split."""

    def filled(source: str) -> int:
        panels = shown.results.part(f"split/{source}/{shown.scope}").get(label["key"], {})
        return sum(row["estimate"] is not None for rows in panels.values() for row in rows)

    source = shown.source_of(label)
    return "human" if source == "merged" and 2 * filled("merged") < filled("human") else source


def _by_place(shown: Selection, label: Row) -> tuple[str, Row]:
    """A place has too few rated texts to correct, so the raters speak for it only if they have read most of them."""
    found, source = shown.results.part(f"places/{label['key']}"), shown.source_of(label)
    if source == "merged":
        sizes = {name: part["n_texts"] for name, part in found.items()}
        source = "human" if 2 * sizes.get("human", 0) >= sizes.get("model", 0) else "model"
    return source, found.get(source, {})


def _place_name(shown: Selection, row: Row) -> str:
    """The city with its group, as that is what the figure is read for."""
    if not row["group"] or shown.results.options["by"] in ("city", "country", "place"):
        return row["place"]
    return f"{row['place'].split(', ')[0]} ({row['group']})"
