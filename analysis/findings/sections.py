"""The findings' sections of the report."""

from analysis.display.sections import Section
from analysis.findings import blocks, display_tables, tables
from analysis.findings.methods import methods
from analysis.findings.model_checks import checked_models
from analysis.findings.selection import Selection
from analysis.findings.stored import findings_of
from labeling.rating.agreement import agreement_frame
from labeling.tables.subsets import Subset
from labeling.tables.table import Table, from_frame


def overview(subset: Subset) -> Section:
    shown = Selection.of(findings_of(subset))
    block = blocks.overview(shown)
    latex = {"coverage": block.coverage}
    if block.differences:
        latex["prevalence"] = display_tables.all_labels(shown)
    csv = {"prevalence": tables.prevalence, "tests": tables.tests}
    return Section("Findings", "analysis/overview.html", block, csv, latex)


def labels(subset: Subset) -> Section:
    shown = Selection.of(findings_of(subset))
    details = [blocks.detail(shown, label) for label in shown.labels]
    has_tests = any(detail.tests.rows for detail in details)
    latex = {"tests": display_tables.tests_of_all_labels(shown)} if has_tests else {}
    return Section("Label by label", "analysis/report_labels.html", details or None, latex=latex)


def agreement(subset: Subset) -> Section:
    table = display_tables.agreement(Selection.of(findings_of(subset)))
    block, latex = (table, {"agreement": table}) if table.rows else (None, {})
    csv = {"agreement": _agreement_table}
    return Section("Agreement between raters", "analysis/report_agreement.html", block, csv, latex)


def model_check(subset: Subset) -> Section:
    block = checked_models(Selection.of(findings_of(subset)))
    latex = {"model_check": block.table} if block else {}
    return Section("Model check", "analysis/model_check.html", block, {"model_check": _every_models_check}, latex)


def method(subset: Subset) -> Section:
    return Section("Methods", "analysis/methods.html", methods(Selection.of(findings_of(subset))))


def _agreement_table(subset: Subset) -> Table:
    """Never the stored agreement, which may be newer than the rest of the report."""
    return from_frame(agreement_frame(subset), simulated=subset.data.simulated)


def _every_models_check(subset: Subset) -> Table:
    return from_frame(tables.every_model_checked(subset).table, simulated=subset.data.simulated)
