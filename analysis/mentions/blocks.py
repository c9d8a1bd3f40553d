"""Which regions' cities the replies name, and each label's words. They are drawn from a stored summary."""

from collections.abc import Callable

from analysis.display.tables import Cell, DisplayTable
from analysis.figures.dots import Dot, Panel
from analysis.figures.matrix import Tile, matrix
from analysis.figures.svg import Figure, ticks
from analysis.figures.world import Mark
from analysis.findings.charts import atlas, dots
from analysis.findings.results import Row
from analysis.findings.selection import no_link
from analysis.measures.blocks import SOURCES, heading
from labeling import geo
from labeling.wording import counted, figure, joined, percent

SPLITS = {"context": "application context"}


def representation(summary: Row, link: Callable[..., str] = no_link) -> Row:
    rows = sorted(summary["rows"], key=lambda row: -row["p"])
    never, rarely = ([row["subregion"] for row in rows if low < row["p"] <= high] for low, high in ((-1, 0), (0, 0.1)))
    replies, top = counted(summary["n_searched"], "reply", "replies"), rows[0]
    sentence = f"No city was found in the {replies}."
    if top["p"]:
        sentence = (
            f"Of {replies}, {summary['n_naming']:,} name a city, with "
            f"{counted(summary['n_cities'], 'different city', 'different cities')} "
            f"in all. {top['subregion']} comes up most, in {percent(top['p'])} of them. "
            + (f"Never named ({len(never)} of 22): {joined(never, 22)}." if never else "Every subregion is named.")
            + (f" Another {len(rarely)} come up in at most 10%." if len(rarely) > 1 else "")
        )

    def href(row: Row) -> str:
        return link("mention_review", subregion=row["subregion"]) if row["n_texts"] else ""

    lines = [
        (row["subregion"], [Dot(0, row["p"], row["low"], row["high"], percent(row["p"], 1), _tip(row), href(row))])
        for row in rows
    ]
    note = f"Share of {replies} that name at least one of its cities, with Wilson's 95% interval."
    caption = "A reply can name several subregions, so the shares add up to more than 100%."
    cells = [
        [Cell(row["subregion"], href=href(row)), Cell(row["band"]), Cell(_top_city(row))]
        + [
            Cell(figure(row["p"], 3), f"{figure(row['low'], 3)} to {figure(row['high'], 3)}"),
            Cell(f"{row['unique_cities']:,}"),
        ]
        for row in rows
    ]
    about = (
        f"p(region) is the share of the {replies} that name a city of the subregion, with its 95% interval. A "
        "city's share is of its subregion's city counts."
    )
    names = list(dict.fromkeys(row["split"] for row in summary["splits"]))
    return {
        "about": summary,
        "sentence": sentence,
        "figure": dots(
            "representation",
            [Panel("", lines)],
            heading(summary, "How often each subregion is named", note),
            {},
            caption,
            1,
        ),
        "sheet": DisplayTable(about, ["Subregion", "Band", "Most named city", "p(region)", "Unique cities"], cells, 3),
        "splits": [_split(summary, name, [row["subregion"] for row in rows]) for name in names],
        "map": _map(summary),
    }


def keywords(summary: Row, link: Callable[[int], str] = lambda pk: "") -> DisplayTable:
    rows = [
        [
            Cell(
                label["name"],
                f"{label['n_with']:,} of {label['n_with'] + label['n_without']:,}, by {SOURCES[label['source']]}",
            ),
            Cell(", ".join(label["words"]) if "words" in label else "Too few texts with it, or without it."),
            Cell(label.get("example", "")),
            Cell(label["example_id"], href=link(label["pk"])) if "words" in label else Cell(""),
        ]
        for label in summary["labels"]
    ]
    caption = (
        "The words and word pairs that most set the texts with a label apart from those without it, strongest first, "
        "by log-odds with an informative Dirichlet prior."
    )
    return DisplayTable(caption, ["Label", "Representative words", "Example", "Text"], rows, 4)


def _tip(row: Row) -> str:
    return f"{row['subregion']}: {row['n_texts']:,} of {row['n_searched']:,} replies"


def _top_city(row: Row) -> str:
    tied = row["top_city"].split("; ")
    return (
        f"{joined(tied, 3)} ({percent(row['top_city_share'])}{' each' * (len(tied) > 1)})" if row["top_city"] else "–"
    )


def _split(summary: Row, name: str, subregions: list[str]) -> Figure:
    rows = [row for row in summary["splits"] if row["split"] == name]
    values, title = list(dict.fromkeys(row["value"] for row in rows)), SPLITS.get(name, name)
    axis = ticks(0, max(0.1, *(row["p"] for row in rows)), 5)
    tiles = {
        (subregions.index(row["subregion"]), values.index(row["value"])): Tile(
            row["p"] / axis[-1],
            "<1" if 0 < row["p"] < 0.005 else f"{100 * row['p']:.0f}",
            False,
            f"{row['value']}. {_tip(row)}",
        )
        for row in rows
    }
    sizes = sorted({row["n_searched"] for row in rows})
    each = f"{sizes[0]:,}" if len(sizes) == 1 else f"{sizes[0]:,} to {sizes[-1]:,}"
    note = f"Percentage of the column's replies that name a city of the subregion. A column has {each} replies."
    names = [value.replace("_", " ") for value in values]
    svg = matrix(
        subregions,
        names,
        tiles,
        heading(summary, f"Subregions named, by {title}", note),
        [f"{100 * tick:g}%" for tick in axis],
    )
    return Figure(
        f"representation-{name}", svg, f"A row that is dark in one column only comes up for that {title} alone."
    )


def _map(summary: Row) -> Figure | None:
    marks = [
        Mark((city["at"][0], city["at"][1]), city["n_texts"] / summary["n_searched"], tip)
        for city in summary["cities"]
        if city["at"]
        and (
            tip := f"{city['city']}, {geo.countries()[city['country']].name}: "
            f"{counted(city['n_texts'], 'reply', 'replies')}"
        )
    ]
    some = f"The {len(marks)} most named of {summary['n_cities']:,}." if len(marks) < summary["n_cities"] else ""
    title = heading(summary, "The cities named", "Share of the replies that name each.", some)
    return atlas("representation-map", marks, title, "Darker means named more often.", is_share=True) if marks else None
