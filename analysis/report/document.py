"""The report: one HTML file that needs nothing else, with its figures and tables as files beside it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from analysis.adjusted import blocks as adjusted
from analysis.changes import blocks as changes
from analysis.display.latex import latex
from analysis.display.sections import Section
from analysis.figures.svg import PRINT_FORMATS, Figure, figures_in
from analysis.findings import sections as findings
from analysis.findings.results import Findings
from analysis.findings.selection import Selection
from analysis.findings.stored import findings_of
from analysis.findings.warnings import with_checks
from analysis.group_words import blocks as group_words
from analysis.keywords import blocks as keywords
from analysis.measures import section as measures
from analysis.mentions import blocks as mentions
from analysis.perspectives import blocks as perspectives
from analysis.straying import blocks as straying
from labeling.exports.labels import majority, merged, ratings_for_report, texts
from labeling.files.saving import write_file
from labeling.jobs import rearranging
from labeling.models import Study
from labeling.tables.options import Options
from labeling.tables.subsets import Subset
from labeling.tables.table import Table
from labeling.tables.units import lacks_geography

PAGE = "report.html"
STYLES = ("site.css", "results.css", "measures.css")
FINDINGS_SECTIONS: list[Callable[[Selection], Section]] = [
    findings.results,
    findings.method,
    findings.overview,
    findings.labels,
    findings.agreement,
    findings.model_check,
]
SECTIONS: list[Callable[[Subset], Section]] = [
    changes.section,
    adjusted.section,
    perspectives.section,
    keywords.section,
    group_words.section,
]
GEOGRAPHIC_SECTIONS: list[Callable[[Subset], Section]] = [measures.measures, mentions.section, straying.section]
# As large as the study itself, so they go in a folder but not in every stored report.
DATA_TABLES = {"texts": texts, "ratings": ratings_for_report, "majority": majority, "merged": merged}


@dataclass(frozen=True)
class Document:
    """Its sections and tables all come from one `Subset`, so they agree, and each result is computed once."""

    subset: Subset
    sections: list[Section]
    description: str

    @classmethod
    def of(cls, subset: Subset, source: str = "", scope: str = "") -> "Document":
        """With no source or scope, it has those that should be quoted."""
        with rearranging.snapshot(subset.study):
            shown = Selection.of(findings_of(subset), source, scope)
            sections = [section(shown) for section in FINDINGS_SECTIONS] + [section(subset) for section in SECTIONS]
            for section in (each(subset) for each in GEOGRAPHIC_SECTIONS):
                is_hidden = lacks_geography(subset.study, subset.options.cluster)
                sections.append(replace(section, block=None, latex={}) if is_hidden else section)
        return cls(subset, sections, shown.description)

    @property
    def findings(self) -> Findings:
        return findings_of(self.subset)

    @property
    def figures(self) -> list[Figure]:
        return [figure for section in self.sections for figure in figures_in(section.block)]

    def files(self) -> Iterator[tuple[str, Iterable[bytes] | None]]:
        """Each file's path and bytes, or None for a table with no rows. Read one before asking for the next.

        The figures are only SVG, since the other formats take long and the page needs none.
        """
        yield from _figure_files(self.figures, ["svg"])
        for section in self.sections:
            for name, table_of in section.csv.items():
                yield f"{name}.csv", _unless_empty(table_of(self.subset))
            for name, table in section.latex.items():
                yield f"{name}.tex", [latex(table, simulated=self.findings.facts.simulated)] if table.rows else None
        yield PAGE, [self._page().encode()]

    def _page(self) -> str:
        context = {
            "study": self.subset.study,
            "options": self.description,
            "lacks_geography": lacks_geography(self.subset.study, self.subset.options.cluster),
            "simulated": self.findings.facts.simulated,
            "sections": [section for section in self.sections if section.block and not section.is_appendix],
            "appendix": [section for section in self.sections if section.block and section.is_appendix],
            "css": "\n".join(Path(str(finders.find(name))).read_text("utf-8") for name in STYLES),
        }
        return render_to_string("analysis/report.html", context)


def write_report(study: Study, options: Options, folder: Path, source: str = "", scope: str = "") -> list[str]:
    """Write the report and the study's data, all as of one moment. Returns the warnings."""
    subset = Subset(study, options)
    with rearranging.snapshot(study):
        document = Document.of(subset, source, scope)
        _write_files(document.files(), folder)
        figures, warnings = document.figures, with_checks(subset)
        del document
        subset.computed.clear()  # The tables below need its memory, and none of its results.
        _write_files(((f"{name}.csv", _unless_empty(table(subset))) for name, table in DATA_TABLES.items()), folder)
    _write_files(_figure_files(figures, PRINT_FORMATS), folder)
    return warnings


def _figure_files(figures: list[Figure], formats: Sequence[str]) -> Iterator[tuple[str, list[bytes]]]:
    return ((f"figures/{figure.name}.{format}", [figure.file(format)]) for figure in figures for format in formats)


def _write_files(files: Iterable[tuple[str, Iterable[bytes] | None]], folder: Path) -> None:
    for name, pieces in files:
        path = folder / name
        if pieces is None:
            path.unlink(missing_ok=True)  # An earlier report's table would pass for this one's.
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_file(path, pieces)


def _unless_empty(table: Table) -> Iterable[bytes] | None:
    rows = iter(table.rows)
    first = next(rows, None)
    return None if first is None else replace(table, rows=chain([first], rows)).write("csv")
