"""The block that checks models against the raters."""

from analysis.display.tables import Cell, DisplayTable
from analysis.figures.matrix import Tile, matrix
from analysis.figures.svg import Figure, tick_label, ticks
from analysis.findings.blocks import Block
from analysis.findings.results import MATRIX_GROUPS, Row
from analysis.findings.selection import Selection
from labeling.wording import counted, figure, joined, percent

_FIGURES = ["Texts", "Differ", "Precision", "Recall", "Kappa"]


def model_check(shown: Selection) -> Block:
    """For analysis/model_check.html."""
    results = shown.results
    names = {label["column"]: label["column_name"] for label in results.labels.values()}
    order = list(names)
    rows = sorted((row for row in results.part("model_check") if row["n"]), key=lambda row: order.index(row["label"]))
    overall, grouped = [row for row in rows if row["group"] == "all"], [row for row in rows if row["group"] != "all"]
    models = list(dict.fromkeys(row["model"] for row in overall))
    return {
        "about": results.about,
        "group": shown.group_noun,
        "epsilon": results.options["epsilon"],
        "sheet": _overall(shown, overall, names) if overall else None,
        "summaries": [(model, _summary(shown, [r for r in rows if r["model"] == model], names)) for model in models],
        "flags": [
            {"what": f"{row['model']}, {names[row['label']]}, {_group(shown, row)}", "href": _differences(shown, row)}
            | {"note": row["note"].partition(" elsewhere.")[0] + " elsewhere."}
            for row in grouped
            if row["errs_more"]
        ][:30],
        "figures": [_errors(shown, n, model, grouped, names) for n, model in enumerate(models, start=1)],
        "by_label": [
            _by_group(shown, name, some)
            for key, name in names.items()
            if (some := [row for row in grouped if row["label"] == key])
        ],
    }


def _summary(shown: Selection, rows: list[Row], names: dict[str, str]) -> str:
    overall = [row for row in rows if row["group"] == "all"]
    ranked = sorted((row for row in overall if row["kappa"] is not None), key=lambda row: row["kappa"])
    ends = [f"{figure(row['kappa'])} ({names[row['label']]})" for row in ranked]
    lines = [f"was checked on up to {counted(max(row['n'] for row in overall), 'text')}."]
    if ends:
        lines.append(f"Its kappa with the raters is {f'from {ends[0]} to {ends[-1]}' if len(ends) > 1 else ends[0]}.")
    if tested := [row for row in overall if row["passes"] is not None]:
        passed = [row for row in tested if row["passes"]]
        lines.append(f"It passes the alt-test on {len(passed)} of {counted(len(tested), 'label')}.")
        if trivial := [names[row["label"]] for row in passed if row["baseline_winning_rate"] >= 0.5]:
            lines.append(f"For {joined(trivial)}, so does always giving the commonest answer.")
    else:
        lines.append("There is no alt-test yet: it needs a rater with 30 texts that someone else has rated too.")
    if uneven := list(dict.fromkeys(_group(shown, row) for row in rows if row["errs_more"])):
        lines.append(f"It errs significantly more for {joined(uneven)}, so do not compare by its labels uncorrected.")
    elif len(shown.results.groups) > 1:
        lines.append(f"No {shown.group_noun} stands out for its errors, though a small sample can hide that.")
    return " ".join(lines)


def _overall(shown: Selection, rows: list[Row], names: dict[str, str]) -> DisplayTable:
    def alt_test(row: Row, key: str) -> Cell:
        return Cell("–") if row[key] is None else Cell(percent(row[key]), "passes" if row[key] >= 0.5 else "fails")

    body = [
        [Cell(names[row["label"]]), Cell(row["model"]), *_figures(shown, row)]
        + [alt_test(row, "winning_rate"), alt_test(row, "baseline_winning_rate"), Cell(figure(row["advantage"]))]
        for row in rows
    ]
    head = ["Label", "Model", *_FIGURES, "Alt-test", "Baseline", "Advantage"]
    return DisplayTable("Model labels against the raters' consensus.", head, body, names=2)


def _by_group(shown: Selection, name: str, rows: list[Row]) -> DisplayTable:
    caption = f"{name}: model labels against the raters' consensus, by {shown.group_noun}."
    if shown.results.many_groups:
        rows = sorted(rows, key=lambda row: (not row["errs_more"], -row["error_rate"], -row["n"]))[:MATRIX_GROUPS]
        caption += " Only those with the highest rates of error are listed."
    else:
        rows = sorted(rows, key=lambda row: _group(shown, row))
    body = [
        [Cell(_group(shown, row), "errs more" * row["errs_more"]), Cell(row["model"]), *_figures(shown, row)]
        for row in rows
    ]
    return DisplayTable(caption, ["Group", "Model", *_FIGURES], body, names=2)


def _figures(shown: Selection, row: Row) -> list[Cell]:
    differ = Cell(percent(row["error_rate"], 1), href=_differences(shown, row), strong=row["errs_more"])
    return [Cell(f"{row['n']:,}"), differ, *(Cell(figure(row[key])) for key in ("precision", "recall", "kappa"))]


def _errors(shown: Selection, number: int, model: str, rows: list[Row], names: dict[str, str]) -> Figure | None:
    rows = [row for row in rows if row["model"] == model]
    labels, groups = (list(dict.fromkeys(row[key] for row in rows)) for key in ("label", "group"))
    if not 1 < len(groups) <= MATRIX_GROUPS:
        return None
    groups.sort()
    axis = ticks(0, max(0.2, *(row["error_rate"] for row in rows)), 4)
    tiles = {
        (labels.index(row["label"]), groups.index(row["group"])): Tile(
            row["error_rate"] / axis[-1],
            percent(row["error_rate"]) + "*" * row["errs_more"],
            row["errs_more"],
            f"{counted(row['n'], 'text')}, kappa {figure(row['kappa'])}",
            _differences(shown, row),
        )
        for row in rows
    }
    heading = shown.heading(
        f"Where {model} differs from the raters",
        "Share of rated texts on which the model's label differs from the consensus.",
        f"*\N{NO-BREAK SPACE}One kind of error is significantly more common than in the other {shown.groups_noun}.",
    )
    columns, legend = [shown.results.groups.get(g, g) for g in groups], [tick_label(tick, True) for tick in axis]
    svg = matrix([names[label] for label in labels], columns, tiles, heading, legend)
    return Figure(
        f"model-errors-{number}", svg, "A column darker than the others can fake a gap in the model's labels."
    )


def _group(shown: Selection, row: Row) -> str:
    return shown.results.groups.get(row["group"], str(row["group"]))


def _differences(shown: Selection, row: Row) -> str:
    group = {} if row["group"] == "all" else {"group": row["group"].replace("all (the group)", "all")}
    return shown.link("model_differences", of=row["model"], label=row["label"], **group)
