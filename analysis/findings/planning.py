"""What the planner shows: what a design can detect, and what a hypothesis or more places, texts or ratings buy."""

from dataclasses import dataclass, replace
from typing import Any

from analysis.display.plots import dot_figure
from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import heading
from analysis.figures.dots import Dot, Panel
from analysis.figures.svg import Figure
from labeling.tables.records import records
from labeling.wording import PLACE, Unit, figure, percent

_OTHER, _CHOSEN = 0, 2  # styles of dot

Inputs = dict[str, Any]  # of `stats.plan`


@dataclass(frozen=True)
class Forecast:
    """A row of `stats.plan`."""

    power: float | None
    detectable_gap: float | None
    n_texts: float
    n_rated: float
    rater_hours: float
    other_places: float
    n_tests: int
    note: str

    @property
    def points(self) -> float | None:
        """The detectable gap in percentage points."""
        return None if self.detectable_gap is None else 100 * self.detectable_gap

    @property
    def chance(self) -> str:
        """No study is certain to succeed."""
        return "over 99%" if self.power is not None and self.power > 0.99 else percent(self.power)


@dataclass(frozen=True)
class Variant:
    """The plan with one thing changed."""

    name: str
    forecast: Forecast
    is_chosen: bool


@dataclass(frozen=True)
class Planned:
    """For analysis/plan.html."""

    forecast: Forecast
    gap: str
    sides: str
    supposes_sizes: bool  # the cost counts groups whose size was not given
    is_stated: bool
    is_same: bool  # the aim is to show that there is no gap
    if_stated: Forecast  # as the only hypothesis
    stating: DisplayTable
    figure: Figure | None
    tables: list[tuple[DisplayTable, list[str]]]  # each with its notes


def planned(inputs: Inputs, *, simulated: bool, unit: Unit = PLACE) -> Planned:
    shares = sorted({0.1, 0.25, 0.5, 1, inputs["human_share"]})
    variants = {
        unit.say("Places in the group"): [_with_places(inputs, places) for places in _multiples(inputs["places"])],
        unit.say("Texts for each place"): [
            _variant(inputs, f"{n:,}", texts_per_place=n) for n in _multiples(inputs["texts_per_place"])
        ],
        "Texts rated": [_variant(inputs, f"{100 * share:g}%", human_share=share) for share in shares],
    }
    gap, is_same = f"{100 * inputs['gap']:g}", inputs["expect"] == "same"
    forecast, is_pair = _forecast(inputs), inputs["versus"] != "rest"
    other = "another group" if is_pair else "the rest"
    own_size, other_size = (unit.counted(round(n)) for n in (inputs["places"], forecast.other_places))
    if is_same:
        head = ["Smallest margin, points", f"Chance to show a gap under {gap} points"]
    else:
        head = ["Detectable gap, points", f"Chance to find {gap} points"]
    return Planned(
        forecast=replace(forecast, note=unit.say(forecast.note)),
        gap=gap,
        sides=f"one group ({own_size}) and {other} ({other_size})",
        supposes_sizes=is_pair and inputs["groups"] > 2,
        is_stated=inputs["hypotheses"] > 0,
        is_same=is_same,
        if_stated=_forecast(inputs | {"hypotheses": 1}),
        stating=_stating(inputs, head),
        figure=_figure(variants, f"one group and {other}", is_same, simulated),
        tables=[
            (_table([title, *head], some), [unit.say(note) for note in _notes(some)])
            for title, some in variants.items()
        ],
    )


def _forecast(inputs: Inputs) -> Forecast:
    from analysis.stats import plan

    return records(plan(**inputs), Forecast)[0]


def _variant(inputs: Inputs, name: str, **changed: float) -> Variant:
    return Variant(name, _forecast(inputs | changed), is_chosen=inputs | changed == inputs)


def _multiples(count: int) -> list[int]:
    return sorted({max(1, round(count * factor)) for factor in (0.5, 1, 2, 4, 8)})


def _with_places(inputs: Inputs, places: int) -> Variant:
    """The other side grows in step."""
    if inputs["other_places"] is None:
        return _variant(inputs, f"{places:,}", places=places)
    others = max(1, round(inputs["other_places"] * places / inputs["places"]))
    return _variant(inputs, f"{places:,} against {others:,}", places=places, other_places=others)


def _stating(inputs: Inputs, head: list[str]) -> DisplayTable:
    """The same study, with the test stated in advance or not. Sameness is tested only if it is stated."""
    names = {0: "Not stated", 1: "The only hypothesis"}
    counts = sorted({0, 1, 2, 5, inputs["hypotheses"]} - ({0} if inputs["expect"] == "same" else set()))
    variants = [_variant(inputs, names.get(n, f"One of {n} hypotheses"), hypotheses=n) for n in counts]
    rows = [[*_leading_cells(variant), Cell(figure(variant.forecast.n_tests, 0))] for variant in variants]
    return DisplayTable("", ["The test is", *head, "Tests to allow for"], rows)


def _figure(variants: dict[str, list[Variant]], sides: str, is_same: bool, simulated: bool) -> Figure | None:
    gaps = [variant.forecast.points for some in variants.values() for variant in some]
    widest = max((gap for gap in gaps if gap is not None), default=100)
    panels = [
        Panel(title, [(variant.name, [_dot(variant)]) for variant in some], (0, widest))
        for title, some in variants.items()
    ]
    if is_same:
        words, what = "The smallest margin that each design can show", f"The margin between {sides} that is shown"
    else:
        words, what = "The smallest gap that each design can detect", f"The gap between {sides} that is found"
    note = f"{what} 80% of the time, in percentage points. Smaller is better."
    title = heading(words, note, where={}, simulated=simulated)
    caption = "Each panel changes one thing and keeps the rest of your plan. The other groups grow in step."
    return dot_figure("plan", panels, title, {_OTHER: "Another design", _CHOSEN: "Your plan"}, caption, 3)


def _dot(variant: Variant) -> Dot | None:
    points, hours = variant.forecast.points, variant.forecast.rater_hours
    if points is None:
        return None
    style = _CHOSEN if variant.is_chosen else _OTHER
    return Dot(style, points, None, None, figure(points, 0), f"{figure(hours, 0)} rater hours")


def _table(head: list[str], variants: list[Variant]) -> DisplayTable:
    rows = [
        [
            *_leading_cells(variant),
            Cell(figure(variant.forecast.n_texts, 0)),
            Cell(figure(variant.forecast.n_rated, 0)),
            Cell(figure(variant.forecast.rater_hours, 1)),
        ]
        for variant in variants
    ]
    return DisplayTable("", [*head, "Texts", "Rated", "Rater hours"], rows)


def _leading_cells(variant: Variant) -> list[Cell]:
    name = Cell(variant.name, "your plan" if variant.is_chosen else "")
    return [name, Cell(figure(variant.forecast.points, 1)), Cell(variant.forecast.chance)]


def _notes(variants: list[Variant]) -> list[str]:
    return [f"At {variant.name}: {variant.forecast.note}" for variant in variants if variant.forecast.note]
