"""The planner's block: what a design can detect, and what more places, texts or ratings would buy."""

from typing import Any

from analysis.display.tables import Cell, DisplayTable
from analysis.figures.dots import Dot, Panel
from analysis.figures.svg import Heading
from analysis.findings.blocks import Block
from analysis.findings.charts import dots
from analysis.findings.results import Row
from analysis.findings.selection import SIMULATED
from labeling.wording import figure, percent


def planned(inputs: dict[str, Any], *, simulated: bool) -> Block:
    """`inputs` are those of `stats.plan`. For analysis/plan.html."""
    from analysis.findings.records import records
    from analysis.stats import plan

    def times(name: str) -> list[int]:
        return sorted({max(1, round(inputs[name] * factor)) for factor in (0.5, 1, 2, 4, 8)})

    changes = {
        "places": ("Places in each region", times("places")),
        "texts_per_place": ("Texts for each place", times("texts_per_place")),
        "human_share": ("Texts that people rate", sorted({0.1, 0.25, 0.5, 1, inputs["human_share"]})),
    }
    lines, sheets, chosen = {}, [], {}
    head = ["Detectable gap, points", f"Chance to find {100 * inputs['gap']:g} points", "Texts", "Rated", "Rater hours"]
    for name, (title, values) in changes.items():
        rows = records(plan(**inputs | {name: values}))
        chosen = next(row for row in rows if row[name] == inputs[name])
        names = [f"{100 * value:g}%" if name == "human_share" else f"{value:,}" for value in values]
        lines[title] = [(n, [_dot(row, row is chosen)]) for n, row in zip(names, rows, strict=True)]
        body = [[Cell(n, "your plan" * (row is chosen)), *_cells(row)] for n, row in zip(names, rows, strict=True)]
        sheets.append(
            (
                DisplayTable("", [title, *head], body),
                [f"At {n}: {row['note']}" for n, row in zip(names, rows, strict=True) if row["note"]],
            )
        )
    widest = max((dot.estimate for rows in lines.values() for _, (dot,) in rows if dot), default=100)
    panels = [Panel(title, rows, (0, widest)) for title, rows in lines.items()]
    notes = ["The gap between two regions that is found 80% of the time, in percentage points. Smaller is better."]
    heading = Heading("The smallest gap that each design can detect", notes + [SIMULATED] * simulated)
    caption = "Each panel changes one thing and keeps the rest of your plan."
    return {
        "plan": chosen,
        "detectable": chosen["detectable_gap"] and figure(100 * chosen["detectable_gap"], 0),
        "gap": f"{100 * inputs['gap']:g}",
        "figure": dots("plan", panels, heading, {0: "Another design", 2: "Your plan"}, caption, 3),
        "sheets": sheets,
    }


def _dot(row: Row, is_chosen: bool) -> Dot | None:
    if (size := row["detectable_gap"]) is None:
        return None
    return Dot(
        2 * is_chosen, 100 * size, None, None, figure(100 * size, 0), f"{figure(row['rater_hours'], 0)} rater hours"
    )


def _cells(row: Row) -> list[Cell]:
    size = row["detectable_gap"] and 100 * row["detectable_gap"]
    counts = [figure(row[key], 0) for key in ("n_texts", "n_rated")]
    return [Cell(words) for words in (figure(size, 1), percent(row["power"]), *counts, figure(row["rater_hours"], 1))]
