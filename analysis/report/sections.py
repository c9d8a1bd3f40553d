"""The report's sections. To add one, write a function that returns a `Section`, and list it in `SECTIONS`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from analysis.display.tables import Cell, DisplayTable
from analysis.findings import blocks, model_check
from analysis.findings.blocks import Block
from analysis.findings.results import Results
from analysis.findings.selection import Selection
from analysis.findings.tables import check_models, compare_groups
from analysis.report import text_sections
from labeling.models import Study
from labeling.rating.agreement import measure
from labeling.tables.options import Options
from labeling.tables.table import Table, from_frame

if TYPE_CHECKING:
    from labeling.tables.frames import StudyData


@dataclass(frozen=True)
class Subject:
    """What a report is about. `results` came from `data`, so tables made from it agree with the text."""

    study: Study
    options: Options
    data: "StudyData"
    results: Results

    @property
    def shown(self) -> Selection:
        return Selection.of(self.results)


@dataclass(frozen=True)
class Section:
    title: str
    template: str  # sees the block as `it`; every `Figure` in the block is also saved as files
    block: Block
    tables: Callable[[], Iterator[tuple[str, Table]]] = lambda: iter(())  # each saved as NAME.csv
    sheets: dict[str, DisplayTable] = field(default_factory=dict)  # each saved as NAME.tex


def _findings(subject: Subject) -> Section:
    def tables() -> Iterator[tuple[str, Table]]:
        comparison = compare_groups(subject.data, subject.options)
        yield "prevalence", from_frame(comparison.prevalence, simulated=subject.data.simulated)
        yield "tests", from_frame(comparison.tests, simulated=subject.data.simulated)

    block = blocks.overview(subject.shown)
    sheets = {"coverage": block["coverage"]} | (
        {"prevalence": blocks.by_label(subject.shown)} if "advice" in block else {}
    )
    return Section("Findings", "analysis/overview.html", block, tables, sheets)


def _labels(subject: Subject) -> Section:
    shown = subject.shown
    details = [blocks.detail(shown, label) for label in shown.labels]
    rows = [[Cell(detail["label"]["name"]), *row] for detail in details for row in detail["tests"].rows]
    sheets = {}
    if rows:
        first = details[0]["tests"]
        caption = f"t-tests between {shown.groups_noun}. {first.caption.partition(' t-tests. ')[2]}"
        sheets["tests"] = replace(first, caption=caption, head=["Label", *first.head], rows=rows, names=3)
    return Section(
        "Label by label", "analysis/report_labels.html", {"labels": details} if details else {}, sheets=sheets
    )


def _agreement(subject: Subject) -> Section:
    def tables() -> Iterator[tuple[str, Table]]:
        yield "agreement", from_frame(measure(subject.data), simulated=subject.data.simulated)

    sheet = blocks.agreement(subject.shown)
    sheets = {"agreement": sheet} if sheet.rows else {}
    return Section("Agreement between raters", "analysis/report_agreement.html", sheets, tables, sheets)


def _model_check(subject: Subject) -> Section:
    def tables() -> Iterator[tuple[str, Table]]:
        checked = check_models(subject.data, replace(subject.options, model=""))
        yield "model_check", from_frame(checked, simulated=subject.data.simulated)

    block = model_check.model_check(subject.shown)
    sheets = {"model_check": block["sheet"]} if block["sheet"] else {}
    return Section("Model check", "analysis/model_check.html", block if sheets else {}, tables, sheets)


def _methods(subject: Subject) -> Section:
    return Section("Methods", "analysis/methods.html", blocks.method(subject.shown))


# A section with an empty block is left off the page, though its tables are still written.
SECTIONS: list[Callable[[Subject], Section]] = [
    _findings,
    _labels,
    _agreement,
    _model_check,
    *text_sections.SECTIONS,
    _methods,
]
