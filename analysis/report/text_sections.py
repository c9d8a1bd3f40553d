"""The report's sections on the automatic measures, the cities named and each label's words."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from analysis.display.marked import rarest_words
from analysis.measures import blocks
from analysis.measures.detail import Detail
from analysis.measures.tables import TABLES
from analysis.mentions import blocks as mention_blocks
from labeling.tables.options import Options
from labeling.tables.table import Table, from_frame

if TYPE_CHECKING:
    from analysis.report.sections import Section, Subject

MAX_CORPORA = 3  # Each has some twenty figures.


def keywords_section(subject: "Subject") -> "Section":
    from analysis.keywords.words import label_words
    from analysis.measures import summaries

    words = label_words(subject.data, _options(subject))
    summary = summaries.of_keywords(subject.data, words, _options(subject))
    block = {"sheet": mention_blocks.keywords(summary), "warnings": words.warnings} if len(words.table) else {}
    table = from_frame(words.table, simulated=subject.data.simulated)
    sheets = {"keywords": block["sheet"]} if block else {}
    return _section("Each label's words", "analysis/keywords.html", block, lambda: iter([("keywords", table)]), sheets)


def measures_section(subject: "Subject") -> "Section":
    from analysis.measures import summaries
    from analysis.measures.frames import load_measured

    study, simulated = subject.study, subject.data.simulated
    measured = load_measured(study, subject.data, _options(subject))

    def tables() -> Iterator[tuple[str, Table]]:
        yield "measures", from_frame(measured.per_text())
        yield "country_means", from_frame(measured.means, simulated=simulated)
        yield "correlations", from_frame(measured.correlations(), simulated=simulated)
        yield "measure_gaps", from_frame(measured.gaps()[1])

    if not measured.measures:
        return _section("Measures", "analysis/report_measures.html", {}, tables)
    summary = summaries.of_measures(study, measured)
    # The largest corpus of each task comes before a second model's.
    ranked = sorted(summary["corpora"], key=lambda corpus: -corpus["n_texts"])
    firsts = list({corpus["task"]: corpus for corpus in reversed(ranked)}.values())
    shown = sorted(ranked, key=lambda corpus: corpus not in firsts)[:MAX_CORPORA]
    details = []
    for corpus in shown:
        for key in corpus["means"]:
            detail = Detail(summary, corpus, key).block()
            # A label's map is in the section on that label, and only its clear correlations earn a figure here.
            if key in blocks.MEASURES:
                details.append(detail)
            elif against := [each for each in detail["against"] if each["significant"]]:
                details.append(detail | {"map": None, "against": against})
    examples = [rarest_words(study.measures.get(text=pk)) for pk in shown[0]["examples"]]
    sheets = {"correlations": blocks.table_one(summary), "absence_check": blocks.rule_check(summary)}
    block = sheets | {"warnings": summary["warnings"], "details": details, "examples": examples}
    block |= {"methods": blocks.methods(summary), "n_others": len(ranked) - len(shown)}
    sheets = {name: sheet for name, sheet in sheets.items() if sheet.rows}
    return _section("Measures", "analysis/report_measures.html", block, tables, sheets)


def mentions_section(subject: "Subject") -> "Section":
    from analysis.measures import summaries
    from analysis.mentions.frames import load_named

    named = load_named(subject.study, subject.data, subject.options)

    def tables() -> Iterator[tuple[str, Table]]:
        yield "mentions", TABLES["mentions"](subject.study, subject.options)
        yield "representation", from_frame(named.overall())
        yield "representation_splits", from_frame(named.splits())

    block = (
        mention_blocks.representation(summaries.of_mentions(subject.study, named, subject.options))
        if len(named.texts)
        else {}
    )
    sheets = {"representation": block["sheet"]} if block else {}
    return _section("Cities named", "analysis/representation.html", block, tables, sheets)


SECTIONS = [keywords_section, measures_section, mentions_section]


def _options(subject: "Subject") -> Options:
    return subject.options.with_model_from(list(subject.data.model_labels))


def _section(*fields: Any) -> "Section":
    from analysis.report.sections import Section  # That module lists these sections.

    return Section(*fields)
