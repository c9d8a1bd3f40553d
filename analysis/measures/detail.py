"""One measure or label against the indicators: its sentences, scatter plots and map."""

from dataclasses import dataclass

from analysis.display.plots import map_figure
from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import p_equals, p_value
from analysis.figures.dots import PHONE, WIDTH
from analysis.figures.scatter import Point, scatter
from analysis.figures.svg import Figure
from analysis.figures.world import Mark
from analysis.measures.attribute import Attribute
from analysis.measures.blocks import corpus_name, indicator_name
from analysis.measures.gaps import Gaps, gaps_by
from analysis.measures.results import GROUPINGS, Correlation, CountryMean
from labeling import geo
from labeling.wording import counted, figure, joined


@dataclass(frozen=True)
class AgainstIndicator:
    sentence: str
    figure: Figure | None
    significant: bool


@dataclass(frozen=True)
class AttributeDetail:
    """For analysis/measure_detail.html."""

    name: str
    corpus: str
    meaning: str
    flat: str  # said in place of the rest, if every country has the same mean
    against: list[AgainstIndicator]
    map: Figure | None
    gaps: list[Gaps]
    countries: DisplayTable


def detail(attribute: Attribute) -> AttributeDetail:
    corpus, means = attribute.corpus, attribute.means
    varies = len({round(each.mean, 12) for each in means}) > 1
    is_flat = not varies and len(means) > 1
    against = [
        AgainstIndicator(_sentence(attribute, row), _scatter(attribute, row), row.is_significant)
        for row in attribute.results.correlations
        if (row.model, row.task, row.attribute) == (corpus.model, corpus.task, attribute.key) and not is_flat
    ]
    gaps = [gaps_by(attribute, grouping) for grouping in GROUPINGS] if varies else []
    return AttributeDetail(
        name=attribute.name,
        corpus=corpus_name(corpus.model, corpus.task),
        meaning=attribute.meaning,
        flat=f"It is {attribute.write(means[0].mean)} for every country." if is_flat else "",
        against=against,
        map=_map(attribute) if varies else None,
        gaps=[each for each in gaps if each],
        countries=_countries(attribute),
    )


def _sentence(attribute: Attribute, row: Correlation) -> str:
    name, left_out = indicator_name(row.indicator), [_country(code) for code in row.left_out.split()]
    without = f" Left out for having no value of it: {joined(left_out, 12)}." if left_out else ""
    if not row.is_known:
        return f"No correlation with {name}. {row.note}{without}"
    if row.is_significant:
        verdict = f"is {'higher' if row.r > 0 else 'lower'} where {name} is higher"
    else:
        verdict = f"has no significant correlation with {name} after adjustment"
    logged = f", and r with its logarithm is {figure(row.r_log)}" if row.has_log else ""
    return (
        f"{attribute.name} {verdict}: r = {figure(row.r)} (95% interval {figure(row.low)} to {figure(row.high)}; "
        f"{row.n} countries; {p_equals(row.p)}, adjusted {p_value(row.p_adjusted)}). "
        f"By ranks it is {figure(row.spearman)}{logged}.{without}"
    )


def _scatter(attribute: Attribute, row: Correlation) -> Figure | None:
    if not row.is_known:
        return None
    indicators, name = attribute.results.indicators, indicator_name(row.indicator)
    indicator, points = indicators[row.indicator], []
    for each in attribute.means:
        if each.country in indicator.by_country:
            x, country = indicator.by_country[each.country], geo.countries()[each.country]
            tip = f"{_tip(attribute, each)}; {name} {x:,.6g}"
            points.append(Point(x, each.mean, country.name, country.region, tip, attribute.link_to_texts(each.country)))
    titles, caption = [f"r = {figure(row.r)}"], "Each mark is a country."
    if row.has_log:
        titles.append(f"r = {figure(row.r_log)}")
        caption += " A few extreme countries can decide r on the plain axis, so compare the two."
    heading = attribute.heading(
        f"{attribute.name} against {name}",
        f"Means of {row.n} countries, with the least-squares line.",
        f"{name}: {indicator.source.rstrip('.')}.",
    )
    wide, narrow = (
        scatter(points, titles, name, heading, is_share=attribute.is_share, width=width) for width in (WIDTH, PHONE)
    )
    number = list(indicators).index(row.indicator) + 1
    return Figure(attribute.file_name(f"indicator{number}"), wide, caption, narrow)


def _map(attribute: Attribute) -> Figure:
    marks = [
        Mark(each.country, each.mean, _tip(attribute, each), attribute.link_to_texts(each.country))
        for each in attribute.means
    ]
    heading = attribute.heading(f"{attribute.name} by country", "Each country's mean.")
    caption = "Darker means more. The colours show no uncertainty."
    return map_figure(attribute.file_name("map"), marks, heading, caption, is_share=attribute.is_share)


def _countries(attribute: Attribute) -> DisplayTable:
    rows = [
        [
            Cell(_country(each.country), href=attribute.link_to_texts(each.country)),
            Cell(attribute.write(each.mean)),
            Cell(f"{each.n_texts:,}"),
        ]
        for each in sorted(attribute.means, key=lambda each: -each.mean)
    ]
    return DisplayTable("", ["Country", attribute.name, "Texts"], rows)


def _tip(attribute: Attribute, mean: CountryMean) -> str:
    return f"{_country(mean.country)}: {attribute.write(mean.mean)} ({counted(mean.n_texts, 'text')})"


def _country(code: str) -> str:
    return geo.countries()[code].name
