"""The report: one HTML file that needs nothing else, with its figures and tables as files beside it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from analysis.display.sections import Section
from analysis.display.tables import latex
from analysis.exports import TABLES
from analysis.figures.svg import FORMATS, figures_in
from analysis.findings import sections as findings
from analysis.findings.results import Findings
from analysis.findings.sentences import describe_options
from analysis.findings.stored import findings_of
from analysis.keywords import blocks as keywords
from analysis.measures import section as measures
from analysis.mentions import blocks as mentions
from labeling.db import read_snapshot
from labeling.files.saving import write_file
from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.subsets import Subset

PAGE = "report.html"
STYLES = ("site.css", "results.css", "measures.css")
SECTIONS: list[Callable[[Subset], Section]] = [
    findings.overview,
    findings.labels,
    findings.agreement,
    findings.model_check,
    keywords.section,
    measures.measures,
    mentions.section,
    findings.method,
]
# As large as the study itself, so they go in a folder but not in every stored report.
DATA_TABLES = ("texts", "ratings", "majority", "merged")


@dataclass(frozen=True)
class Document:
    """Its sections and tables all come from one `Subset`, so they agree, and each result is computed once."""

    subset: Subset
    sections: list[Section]

    @classmethod
    def of(cls, subset: Subset) -> "Document":
        with read_snapshot():
            return cls(subset, [section(subset) for section in SECTIONS])

    @property
    def findings(self) -> Findings:
        return findings_of(self.subset)

    def files(self) -> Iterator[tuple[str, Iterable[bytes]]]:
        """Each file's path and bytes. Read one before asking for the next. The page comes last."""
        for section in self.sections:
            for figure in figures_in(section.block):
                for format in FORMATS:
                    yield f"figures/{figure.name}.{format}", [figure.file(format)]
            for name, table_of in section.csv.items():
                yield f"{name}.csv", table_of(self.subset).write("csv")
            for name, table in section.latex.items():
                yield f"{name}.tex", [latex(table, simulated=self.findings.facts.simulated)]
        yield PAGE, [self._page().encode()]

    def _page(self) -> str:
        context = {
            "study": self.subset.study,
            "options": describe_options(self.findings.options),
            "simulated": self.findings.facts.simulated,
            "sections": [section for section in self.sections if section.block],
            "css": "\n".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLES),
        }
        return render_to_string("analysis/report.html", context)


def write_report(study: Study, options: Options, folder: Path) -> list[str]:
    """Write the report and the study's data, all as of one moment. Returns the warnings."""
    subset = Subset(study, options)
    with read_snapshot():
        warnings = _write_document(Document.of(subset), folder)
        subset.computed.clear()  # The tables below need its memory, and none of its results.
        for name in DATA_TABLES:
            write_file(folder / f"{name}.csv", TABLES[name].function(subset).write("csv"))
    return warnings


def _write_document(document: Document, folder: Path) -> list[str]:
    (folder / "figures").mkdir(parents=True, exist_ok=True)
    for path, pieces in document.files():
        write_file(folder / path, pieces)
    return document.findings.warnings
