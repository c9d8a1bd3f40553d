"""What the pages and the report show of the findings: all labels at a glance, and one label in detail."""

from dataclasses import dataclass

from analysis.display.tables import DisplayTable
from analysis.display.words import ADJUSTMENTS
from analysis.figures.svg import Figure
from analysis.findings import charts, display_tables, sentences
from analysis.findings.results import Facts, LabelInfo
from analysis.findings.selection import SCOPES, Selection
from analysis.findings.sentences import Advice, Finding


@dataclass(frozen=True)
class Differences:
    advice: Advice
    significant: list[Finding]
    rest: list[Finding]
    has_verdicts: bool
    unlabelled: list[str]  # the labels that no text has an answer for
    cautions: list[str]
    sensitivity: list[str]
    figure: Figure | None
    table: DisplayTable | None


@dataclass(frozen=True)
class Overview:
    """For analysis/overview.html."""

    facts: Facts
    group_noun: str
    groups_noun: str
    n_groups: int
    split: str
    columns: list[str]  # the others to group by
    warnings: list[str]
    outdated: list[str]
    coverage: DisplayTable
    differences: Differences | None  # None while there is nothing to compare
    map: Figure | None  # of the texts, in their place


@dataclass(frozen=True)
class LabelDetail:
    """For analysis/label.html."""

    label: LabelInfo
    finding: Finding
    groups_noun: str
    has_many_groups: bool
    is_model: bool
    cautions: list[str]
    sensitivity: list[str]
    sources: Figure | None
    estimates: DisplayTable
    split: Figure | None
    matrix: Figure | None
    tests: DisplayTable
    family_size: int
    adjustment: str
    scopes: list[tuple[str, str]]  # each one's name and meaning
    extremes: Figure | None
    map: Figure | None


def overview(shown: Selection) -> Overview:
    findings = shown.findings
    differences = _differences(shown) if shown.labels and shown.groups else None
    return Overview(
        facts=findings.facts,
        group_noun=shown.group_noun,
        groups_noun=shown.groups_noun,
        n_groups=len(shown.groups),
        split=findings.options.split,
        columns=list(findings.columns),
        warnings=findings.warnings,
        outdated=findings.outdated,
        coverage=display_tables.coverage(shown),
        differences=differences,
        map=None if differences else charts.texts_map(shown),
    )


def _differences(shown: Selection) -> Differences:
    labels = shown.labels
    found = [sentences.finding(shown, label) for label in labels]
    return Differences(
        advice=sentences.advice(shown),
        significant=[finding for finding in found if finding.significant],
        rest=[finding for finding in found if not finding.significant],
        has_verdicts=any(shown.source_of(label) != "model" and shown.compared(label).n_tests for label in labels),
        unlabelled=[label.name for label in shown.findings.labels.values() if not label.sources],
        cautions=sentences.cautions(shown, labels),
        sensitivity=sentences.sensitivity(shown, labels),
        figure=charts.overview(shown),
        table=None if shown.findings.many_groups else display_tables.all_labels(shown),
    )


def detail(shown: Selection, label: LabelInfo) -> LabelDetail:
    return LabelDetail(
        label=label,
        finding=sentences.finding(shown, label),
        groups_noun=shown.groups_noun,
        has_many_groups=len(shown.groups) > 8,
        is_model=shown.source_of(label) == "model",
        cautions=sentences.cautions(shown, [label]),
        sensitivity=sentences.sensitivity(shown, [label]),
        sources=charts.sources(shown, label),
        estimates=display_tables.estimates(shown, label),
        split=charts.split(shown, label),
        matrix=charts.pairs(shown, label),
        tests=display_tables.tests(shown, label),
        family_size=shown.compared(label).family_size,
        adjustment=ADJUSTMENTS[shown.findings.options.adjust],
        scopes=[(SCOPES[scope], sentences.SCOPE_MEANINGS[scope]) for scope in shown.findings.to_quote.scopes],
        extremes=charts.extremes(shown, label),
        map=charts.world(shown, label),
    )
