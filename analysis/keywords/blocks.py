"""What the page and the report show of each label's words."""

from collections.abc import Callable
from dataclasses import dataclass

from analysis.display.sections import Section
from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import LABELLED_BY
from analysis.keywords import tables
from analysis.keywords.results import KeywordResults
from analysis.keywords.stored import keyword_results
from labeling.tables.subsets import Subset


@dataclass(frozen=True)
class Keywords:
    """For analysis/keywords.html."""

    table: DisplayTable
    warnings: list[str]


def keywords(results: KeywordResults, link_to_text: Callable[[int], str] = lambda pk: "") -> Keywords:
    rows = []
    for label in results.labels.values():
        n_texts = label.n_with + label.n_without
        name = Cell(label.name, f"{label.n_with:,} of {n_texts:,}, by {LABELLED_BY[label.source]}")
        if example := label.example:
            text = Cell(example.id, href=link_to_text(example.pk))
            rows.append([name, Cell(", ".join(label.words)), Cell(example.excerpt), text])
        else:
            rows.append([name, Cell("Too few texts with it, or without it."), Cell(""), Cell("")])
    caption = (
        "The words and word pairs that most set the texts with a label apart from those without it, strongest first, "
        "by log-odds with an informative Dirichlet prior."
    )
    table = DisplayTable(caption, ["Label", "Representative words", "Example", "Text"], rows, 4)
    return Keywords(table, results.warnings)


def section(subset: Subset) -> Section:
    results = keyword_results(subset)
    block = keywords(results) if any(label.words for label in results.labels.values()) else None
    latex = {"keywords": block.table} if block else {}
    return Section("Each label's words", "analysis/keywords.html", block, {"keywords": tables.keywords}, latex)
