"""What the page and the report show of the adjusted gaps."""

import math
from dataclasses import dataclass

from analysis.adjusted.results import AdjustedGap, AdjustedResults
from analysis.adjusted.stored import adjusted, adjusted_results
from analysis.display.plots import dot_figure
from analysis.display.sections import Section, no_rows
from analysis.display.tables import NO_TABLE, Cell, DisplayTable
from analysis.display.words import ADJUSTMENTS, heading, p_equals, paragraph
from analysis.figures.dots import Dot, Panel
from analysis.figures.svg import Figure
from analysis.findings.display_tables import gap_cell, verdict_cell
from analysis.findings.results import MATRIX_GROUPS, LabelInfo
from analysis.findings.selection import nouns_of, source_name
from analysis.findings.sentences import REASONS
from labeling.tables.subsets import Subset
from labeling.wording import counted, joined

MOST_SENTENCES = 6
MOST_CAUTIONS = 8
SHRUNK = 2 / 3  # of the raw gap
_RAW, _ADJUSTED = 1, 0  # styles of dot


@dataclass(frozen=True)
class Shown:
    """For analysis/second_look.html: all labels in sentences, and one in detail."""

    label: LabelInfo
    sentences: list[str]
    warnings: list[str]
    figure: Figure | None
    tables: list[DisplayTable]
    cautions: list[str]
    method: str


def shown(results: AdjustedResults, label: str = "") -> Shown | None:
    """By default, the label that the sentences start with. None if there is no gap."""
    if not results.gaps:
        return None
    leading = _leading(results)
    info = results.labels.get(label) or results.labels[next(iter(leading), results.gaps[0]).label]
    own = _rows_of(results, info)
    return Shown(
        label=info,
        sentences=_sentences(results, leading),
        warnings=results.warnings,
        figure=_figure(results, info, own),
        tables=[_table(results, own)],
        cautions=[f"{results.groups[row.group]}: {row.note}" for row in own if row.note][:MOST_CAUTIONS],
        method=_method(results),
    )


def section(subset: Subset) -> Section:
    results = adjusted_results(subset) if subset.options.control else None
    block = shown(results) if results else None
    if not results or not block:
        return Section("Adjusted", "analysis/second_look.html", None, {"adjusted": no_rows}, {"adjusted": NO_TABLE})
    rows = [row for label in results.labels.values() for row in _rows_of(results, label)]
    title, latex = f"Adjusted for {_controls(results)}", {"adjusted": _table(results, rows, with_labels=True)}
    return Section(title, "analysis/second_look.html", block, {"adjusted": adjusted}, latex, is_appendix=False)


def _controls(results: AdjustedResults) -> str:
    return joined(list(results.controls), most=12)


def _rows_of(results: AdjustedResults, label: LabelInfo) -> list[AdjustedGap]:
    """With many groups, those with the strongest tests."""
    rows = [row for row in results.gaps if row.label == label.key]
    if len(rows) > MATRIX_GROUPS:
        return sorted(rows, key=lambda row: row.p if row.is_tested else math.inf)[:MATRIX_GROUPS]
    return rows


def _leading(results: AdjustedResults) -> list[AdjustedGap]:
    """Each label's widest gap among those that are significant with the controls or without. Shares come first."""
    found = [row for row in results.gaps if row.significant or row.was_significant]
    widest: dict[str, AdjustedGap] = {}
    for row in sorted(
        found, key=lambda row: (bool(results.labels[row.label].scale), -max(abs(row.raw), abs(row.difference)))
    ):
        widest.setdefault(row.label, row)
    return list(widest.values())


def _sentences(results: AdjustedResults, leading: list[AdjustedGap]) -> list[str]:
    lines, told = [_sentence(results, row) for row in leading[:MOST_SENTENCES]], {row.label for row in leading}
    if further := leading[MOST_SENTENCES:]:
        lines.append(f"There are significant gaps, raw or adjusted, in {_names(results, further)} too.")
    others = [row for row in results.gaps if row.label not in told and row.is_tested]
    for check in dict.fromkeys(row.withheld_by for row in others if row.withheld_by):
        labels = _names(results, [row for row in others if row.withheld_by == check])
        lines.append(f"Gaps in {labels} get no verdict, because {REASONS[check]}.")
    doubted = {row.label for row in others if row.significant is None}
    if steady := [row for row in others if row.label not in doubted]:
        noun = nouns_of(results.options.by)[0]
        n_left_out = max(row.n_left_out for row in steady)
        how = "once adjusted" if n_left_out else "with the adjustment or without"
        lines.append(f"No {noun} stands out in {_names(results, steady, 'or')}, {how}.")
        if n_left_out:
            lines.append(f"That leaves out {counted(n_left_out, 'text')} with no value of a control.")
    if unchecked := [row for row in others if row.source == "model"]:
        lines.append(f"The gaps in {_names(results, unchecked)} are by uncorrected model labels, and get no verdict.")
    return lines or ["No gap can be tested."]


def _sentence(results: AdjustedResults, row: AdjustedGap) -> str:
    label = results.labels[row.label]
    size = label.signed_gap(row.raw) + label.unit
    raw = f"The gap in {label.name} between {results.groups[row.group]} and the rest is {size}."
    if row.significant is None:
        return paragraph(raw, row.note)
    interval = f"95% interval {label.gap(row.low)} to {label.gap(row.high)}; adjusted {p_equals(row.p_adjusted)}"
    if row.significant:
        verdict = "still significant" if row.was_significant else "significant"
    elif row.difference / row.raw < SHRUNK:
        verdict = "no longer significant"
    else:
        verdict = "hardly smaller. This test does not find it significant, but the control does not explain it"
    after = f"Allowing for {_controls(results)}, it is {label.signed_gap(row.difference)} ({interval}), and {verdict}."
    return paragraph(raw, after, row.note)


def _names(results: AdjustedResults, rows: list[AdjustedGap], word: str = "and") -> str:
    return joined(list(dict.fromkeys(results.labels[row.label].name for row in rows)), most=12, word=word)


def _figure(results: AdjustedResults, label: LabelInfo, rows: list[AdjustedGap]) -> Figure | None:
    times = 1 if label.scale else 100

    def dots(row: AdjustedGap) -> list[Dot | None]:
        raw = Dot(_RAW, times * row.raw, None, None, label.signed_gap(row.raw), "Raw")
        if not row.has_difference:
            return [raw, None]
        low, high = (times * row.low, times * row.high) if row.is_tested else (None, None)
        return [raw, Dot(_ADJUSTED, times * row.difference, low, high, label.signed_gap(row.difference), "Adjusted")]

    ends = [0, *(times * x for row in rows for x in (row.raw, row.difference, row.low, row.high) if not math.isnan(x))]
    panel = Panel("", [(results.groups[row.group], dots(row)) for row in rows], (min(ends), max(ends)))
    title = f"{label.name}: each {nouns_of(results.options.by)[0]}'s gap from the rest"
    notes = [
        f"{source_name(results.options, rows[0].source)}.",
        "" if label.scale else "Gaps are in percentage points.",
    ]
    head = heading(title, *notes, where=results.options.where, simulated=results.simulated)
    legend = {_RAW: "Raw", _ADJUSTED: "Adjusted, with its 95% interval"}
    return dot_figure("adjusted", [panel], head, legend, f"Adjusted for {_controls(results)}.", 1)


def _table(results: AdjustedResults, rows: list[AdjustedGap], *, with_labels: bool = False) -> DisplayTable:
    cells = []
    for row in rows:
        label = results.labels[row.label]
        raw = Cell(label.gap(row.raw), "significant" if row.was_significant else "")
        own = [Cell(results.groups[row.group]), Cell(f"{row.n_places:,}"), raw, gap_cell(label, row), verdict_cell(row)]
        cells.append([Cell(label.name), *own] if with_labels else own)
    head = [
        nouns_of(results.options.by)[0].capitalize(),
        results.unit.say("Places"),
        "Raw gap",
        "Adjusted gap",
        "Adjusted p",
    ]
    caption = (
        f"Gaps from the rest, raw and adjusted for {_controls(results)}, with 95% intervals. "
        f"{source_name(results.options, rows[0].source)}. Gaps in shares are in percentage points."
    )
    return DisplayTable(caption, ["Label", *head] if with_labels else head, cells, names=1 + with_labels)


def _method(results: AdjustedResults) -> str:
    entered = [f"{name} ({'a number' if is_number else 'categories'})" for name, is_number in results.controls.items()]
    return f"Each text's value is regressed on its group and on {joined(entered, most=12)}, " + results.unit.say(
        "with each place weighing the "
        "same. The errors are CR2, clustered by place, with Satterthwaite's degrees of freedom. The p-values are "
        f"adjusted by {ADJUSTMENTS[results.options.adjust]} over all labels and groups, and the intervals are not. "
        "If the place itself causes a control, as it may cause a text's length, adjusting takes away part of its real "
        "effect. So report both gaps."
    )
