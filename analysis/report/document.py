"""The report: one HTML file that needs nothing else, with its figures and tables as files beside it."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from analysis.display.tables import latex
from analysis.exports import TABLES
from analysis.figures.svg import FORMATS, figures_in
from analysis.findings.compute import compute
from analysis.findings.sentences import describe_options
from analysis.report.sections import SECTIONS, Subject
from labeling.db import read_snapshot
from labeling.files.saving import write_file
from labeling.models import Study
from labeling.tables.options import Options

PAGE = "report.html"
STYLES = ("site.css", "results.css", "measures.css")
# As large as the study itself, so they go in a folder but not in every stored report.
DATA_TABLES = ("texts", "ratings", "majority", "merged")


def prepare(study: Study, options: Options, split: str = "") -> Subject:
    results, data = compute(study, options, split)
    options.with_model_from(list(data.model_labels))  # A page can offer the other models; a report must be told.
    return Subject(study, options, data, results)


def report_files(subject: Subject) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each file's path and bytes. Read one before asking for the next. The page comes last."""
    sections, simulated = [section(subject) for section in SECTIONS], subject.data.simulated
    for section in sections:
        for figure in figures_in(section.block):
            for format in FORMATS:
                yield f"figures/{figure.name}.{format}", [figure.file(format)]
        for name, table in section.tables():
            yield f"{name}.csv", table.write("csv")
        for name, sheet in section.sheets.items():
            yield f"{name}.tex", [latex(sheet, simulated=simulated)]
    context = {
        "study": subject.study,
        "options": describe_options(subject.results.options, subject.results.about["split"]),
        "simulated": simulated,
        "sections": [section for section in sections if section.block],
        "css": "\n".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLES),
    }
    yield PAGE, [render_to_string("analysis/report.html", context).encode()]


def write_report(study: Study, options: Options, split: str, folder: Path) -> list[str]:
    """Write the report and the study's data, all as of one moment. Returns the warnings."""
    with read_snapshot():
        subject = prepare(study, options, split)
        (folder / "figures").mkdir(parents=True, exist_ok=True)
        for path, pieces in report_files(subject):
            write_file(folder / path, pieces)
        warnings = subject.results.about["warnings"]
        del subject  # Each of these tables loads its own frames.
        for name in DATA_TABLES:
            write_file(folder / f"{name}.csv", TABLES[name](study, options).write("csv"))
    return warnings
