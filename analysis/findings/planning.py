"""What the planner shows: what a design can detect, and what more places, texts or ratings would buy."""

from dataclasses import dataclass

from analysis.display.plots import dot_figure
from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import heading
from analysis.figures.dots import Dot, Panel
from analysis.figures.svg import Figure
from labeling.tables.records import records
from labeling.wording import figure, percent

_OTHER, _CHOSEN = 0, 2  # styles of dot


@dataclass(frozen=True)
class Forecast:
    """A row of `stats.plan`."""

    power: float | None
    detectable_gap: float | None
    n_texts: float
    n_rated: float
    rater_hours: float
    note: str

    @property
    def points(self) -> float | None:
        """The detectable gap in percentage points."""
        return None if self.detectable_gap is None else 100 * self.detectable_gap


@dataclass(frozen=True)
class Variant:
    """The plan with one input changed."""

    name: str
    forecast: Forecast
    is_chosen: bool


@dataclass(frozen=True)
class Planned:
    """For analysis/plan.html."""

    forecast: Forecast
    gap: str
    figure: Figure | None
    tables: list[tuple[DisplayTable, list[str]]]  # each with its notes


def planned(inputs: dict[str, float], *, simulated: bool) -> Planned:
    """`inputs` are those of `stats.plan`."""
    shares = sorted({0.1, 0.25, 0.5, 1, inputs["human_share"]})
    variants = {
        "Places in each region": _variants(inputs, "places", _multiples(inputs["places"])),
        "Texts for each place": _variants(inputs, "texts_per_place", _multiples(inputs["texts_per_place"])),
        "Texts that people rate": _variants(inputs, "human_share", shares),
    }
    gap = f"{100 * inputs['gap']:g}"
    return Planned(
        forecast=next(variant.forecast for some in variants.values() for variant in some if variant.is_chosen),
        gap=gap,
        figure=_figure(variants, simulated),
        tables=[(_table(title, some, gap), _notes(some)) for title, some in variants.items()],
    )


def _multiples(count: float) -> list[float]:
    return sorted({max(1, round(count * factor)) for factor in (0.5, 1, 2, 4, 8)})


def _variants(inputs: dict[str, float], varied: str, values: list[float]) -> list[Variant]:
    from analysis.stats import plan

    forecasts = records(plan(**inputs | {varied: values}), Forecast)
    return [
        Variant(f"{100 * value:g}%" if varied == "human_share" else f"{value:,}", forecast, value == inputs[varied])
        for value, forecast in zip(values, forecasts, strict=True)
    ]


def _figure(variants: dict[str, list[Variant]], simulated: bool) -> Figure | None:
    gaps = [variant.forecast.points for some in variants.values() for variant in some]
    widest = max((gap for gap in gaps if gap is not None), default=100)
    panels = [
        Panel(title, [(variant.name, [_dot(variant)]) for variant in some], (0, widest))
        for title, some in variants.items()
    ]
    note = "The gap between two regions that is found 80% of the time, in percentage points. Smaller is better."
    title = heading("The smallest gap that each design can detect", note, where={}, simulated=simulated)
    caption = "Each panel changes one thing and keeps the rest of your plan."
    return dot_figure("plan", panels, title, {_OTHER: "Another design", _CHOSEN: "Your plan"}, caption, 3)


def _dot(variant: Variant) -> Dot | None:
    points, hours = variant.forecast.points, variant.forecast.rater_hours
    if points is None:
        return None
    style = _CHOSEN if variant.is_chosen else _OTHER
    return Dot(style, points, None, None, figure(points, 0), f"{figure(hours, 0)} rater hours")


def _table(title: str, variants: list[Variant], gap: str) -> DisplayTable:
    head = [title, "Detectable gap, points", f"Chance to find {gap} points", "Texts", "Rated", "Rater hours"]
    rows = [
        [
            Cell(variant.name, "your plan" if variant.is_chosen else ""),
            Cell(figure(variant.forecast.points, 1)),
            Cell(percent(variant.forecast.power)),
            Cell(figure(variant.forecast.n_texts, 0)),
            Cell(figure(variant.forecast.n_rated, 0)),
            Cell(figure(variant.forecast.rater_hours, 1)),
        ]
        for variant in variants
    ]
    return DisplayTable("", head, rows)


def _notes(variants: list[Variant]) -> list[str]:
    return [f"At {variant.name}: {variant.forecast.note}" for variant in variants if variant.forecast.note]
