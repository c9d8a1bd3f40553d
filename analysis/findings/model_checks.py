"""What the page and the report show of the models' labels against the raters'."""

import math
from dataclasses import dataclass

from analysis.display.tables import Cell, DisplayTable
from analysis.figures.matrix import Tile, matrix
from analysis.figures.svg import Figure, tick_label, ticks
from analysis.findings.results import MATRIX_GROUPS, ModelCheck
from analysis.findings.selection import Selection
from labeling.wording import counted, figure, joined, percent

_FIGURES = ["Texts", "Differ", "Precision", "Recall", "Kappa"]
_MOST_FLAGS = 30


@dataclass(frozen=True)
class Flag:
    """A group in which a model errs more than elsewhere."""

    what: str
    note: str
    href: str


@dataclass(frozen=True)
class ModelChecks:
    """For analysis/model_check.html."""

    group_noun: str
    epsilon: float
    summaries: list[tuple[str, str]]  # a model, and the sentences that follow its name
    flags: list[Flag]
    table: DisplayTable
    figures: list[Figure | None]
    by_label: list[DisplayTable]


def checked_models(shown: Selection) -> ModelChecks | None:
    """None until some text has both a model's labels and all its ratings."""
    names = shown.findings.column_names
    checks = [check for key in names for check in shown.findings.model_checks if check.n and check.label == key]
    overall = [check for check in checks if check.cell is None]
    grouped = [check for check in checks if check.cell is not None]
    if not overall:
        return None
    models = list(dict.fromkeys(check.model for check in overall))
    by_label = {key: [check for check in grouped if check.label == key] for key in names}
    flags = [
        Flag(f"{check.model}, {names[check.label]}, {_group(shown, check)}", check.finding, _link(shown, check))
        for check in grouped
        if check.errs_more
    ]
    return ModelChecks(
        group_noun=shown.group_noun,
        epsilon=shown.findings.options.epsilon,
        summaries=[(model, _summary(shown, _of_model(checks, model))) for model in models],
        flags=flags[:_MOST_FLAGS],
        table=_overall_table(shown, overall),
        figures=[_error_matrix(shown, n, _of_model(grouped, model)) for n, model in enumerate(models, start=1)],
        by_label=[_group_table(shown, names[key], own) for key, own in by_label.items() if own],
    )


def _of_model(checks: list[ModelCheck], model: str) -> list[ModelCheck]:
    return [check for check in checks if check.model == model]


def _summary(shown: Selection, checks: list[ModelCheck]) -> str:
    names, overall = shown.findings.column_names, [check for check in checks if check.cell is None]
    lines = [f"was checked on up to {counted(max(check.n for check in overall), 'text')}."]
    ranked = sorted((check for check in overall if not math.isnan(check.kappa)), key=lambda check: check.kappa)
    kappas = [f"{figure(check.kappa)} ({names[check.label]})" for check in ranked]
    if kappas:
        span = f"from {kappas[0]} to {kappas[-1]}" if len(kappas) > 1 else kappas[0]
        lines.append(f"Its kappa with the raters is {span}.")
    if tested := [check for check in overall if check.passes is not None]:
        passed = [check for check in tested if check.passes]
        lines.append(f"It passes the alt-test on {len(passed)} of {counted(len(tested), 'label')}.")
        if trivial := [names[check.label] for check in passed if check.baseline_winning_rate >= 0.5]:
            lines.append(f"For {joined(trivial)}, so does always giving the commonest answer.")
    else:
        lines.append("There is no alt-test yet: it needs a rater with 30 texts that someone else has rated too.")
    if uneven := list(dict.fromkeys(_group(shown, check) for check in checks if check.errs_more)):
        lines.append(f"It errs significantly more for {joined(uneven)}, so do not compare by its labels uncorrected.")
    elif len(shown.groups) > 1:
        lines.append(f"No {shown.group_noun} stands out for its errors, though a small sample can hide that.")
    return " ".join(lines)


def _overall_table(shown: Selection, checks: list[ModelCheck]) -> DisplayTable:
    def alt_test(winning_rate: float) -> Cell:
        if math.isnan(winning_rate):
            return Cell("–")
        return Cell(percent(winning_rate), "passes" if winning_rate >= 0.5 else "fails")

    names = shown.findings.column_names
    rows = [
        [Cell(names[check.label]), Cell(check.model), *_figures(shown, check)]
        + [alt_test(check.winning_rate), alt_test(check.baseline_winning_rate), Cell(figure(check.advantage))]
        for check in checks
    ]
    head = ["Label", "Model", *_FIGURES, "Alt-test", "Baseline", "Advantage"]
    return DisplayTable("Model labels against the raters' consensus.", head, rows, names=2)


def _group_table(shown: Selection, name: str, checks: list[ModelCheck]) -> DisplayTable:
    caption = f"{name}: model labels against the raters' consensus, by {shown.group_noun}."
    if shown.findings.many_groups:
        checks = sorted(checks, key=lambda check: (not check.errs_more, -check.error_rate, -check.n))[:MATRIX_GROUPS]
        caption += " Only those with the highest rates of error are listed."
    else:
        checks = sorted(checks, key=lambda check: _group(shown, check))
    rows = [
        [Cell(_group(shown, check), "errs more" if check.errs_more else ""), Cell(check.model), *_figures(shown, check)]
        for check in checks
    ]
    return DisplayTable(caption, ["Group", "Model", *_FIGURES], rows, names=2)


def _figures(shown: Selection, check: ModelCheck) -> list[Cell]:
    differ = Cell(percent(check.error_rate, 1), href=_link(shown, check), strong=check.errs_more)
    return [Cell(f"{check.n:,}"), differ, *(Cell(figure(x)) for x in (check.precision, check.recall, check.kappa))]


def _error_matrix(shown: Selection, number: int, checks: list[ModelCheck]) -> Figure | None:
    labels = list(dict.fromkeys(check.label for check in checks))
    groups = sorted({str(check.cell) for check in checks})
    if not 1 < len(groups) <= MATRIX_GROUPS:
        return None
    axis = ticks(0, max(0.2, *(check.error_rate for check in checks)), 4)
    tiles = {
        (labels.index(check.label), groups.index(str(check.cell))): Tile(
            check.error_rate / axis[-1],
            percent(check.error_rate) + ("*" if check.errs_more else ""),
            check.errs_more,
            f"{counted(check.n, 'text')}, kappa {figure(check.kappa)}",
            _link(shown, check),
        )
        for check in checks
    }
    heading = shown.heading(
        f"Where {checks[0].model} differs from the raters",
        "Share of rated texts on which the model's label differs from the consensus.",
        f"*\N{NO-BREAK SPACE}One kind of error is significantly more common than in the other {shown.groups_noun}.",
    )
    rows, columns = [shown.findings.column_names[key] for key in labels], [shown.groups[group] for group in groups]
    svg = matrix(rows, columns, tiles, heading, [tick_label(tick, True) for tick in axis])
    caption = "A column darker than the others can fake a gap in the model's labels."
    return Figure(f"model-errors-{number}", svg, caption)


def _group(shown: Selection, check: ModelCheck) -> str:
    return shown.groups[str(check.cell)]


def _link(shown: Selection, check: ModelCheck) -> str:
    """To the texts on which the model and the raters differ."""
    group = {} if check.cell is None else {"group": check.cell}
    return shown.link("model_differences", of=check.model, label=check.label, **group)
