"""The findings' sections of the report."""

from analysis.display.sections import Section
from analysis.findings import blocks, display_tables, paper, tables
from analysis.findings.comparing import every_model_checked
from analysis.findings.methods import methods
from analysis.findings.model_checks import checked_models
from analysis.findings.selection import Selection
from labeling.rating.agreement import agreement_frame
from labeling.tables.subsets import Subset
from labeling.tables.table import Table, from_frame


def results(shown: Selection) -> Section:
    csv = {"hypotheses": tables.hypotheses, "contrasts": tables.contrasts, "checks": tables.checks}
    latex = {"hypotheses": display_tables.hypotheses(shown)}
    if not shown.has_estimates:
        return Section("Results", "analysis/nothing_yet.html", blocks.overview(shown), csv, latex, is_appendix=False)
    latex["contrasts"] = display_tables.contrasts_of_all_labels(shown)
    return Section("Results", "analysis/report_results.html", paper.results(shown), csv, latex, is_appendix=False)


def method(shown: Selection) -> Section:
    return Section("Methods", "analysis/methods.html", methods(shown))


def overview(shown: Selection) -> Section:
    latex = {"coverage": display_tables.coverage(shown)}
    if shown.has_estimates:
        latex["prevalence"] = display_tables.all_labels(shown)
    csv = {"prevalence": tables.prevalence, "accounting": tables.accounting}
    block = blocks.overview(shown) if shown.has_estimates else None
    return Section("All labels", "analysis/overview.html", block, csv, latex)


def labels(shown: Selection) -> Section:
    details = [blocks.detail(shown, label) for label in shown.labels]
    latex = {"tests": display_tables.tests_of_all_labels(shown)} if details else {}
    return Section("Label by label", "analysis/report_labels.html", details or None, {"tests": tables.tests}, latex)


def agreement(shown: Selection) -> Section:
    table, csv = display_tables.agreement(shown), {"agreement": _agreement_table}
    block = table if table.rows else None
    return Section("Agreement between raters", "analysis/report_agreement.html", block, csv, {"agreement": table})


def model_check(shown: Selection) -> Section:
    block = checked_models(shown)
    latex = {"model_check": block.table} if block else {}
    return Section("Model check", "analysis/model_check.html", block, {"model_check": _every_models_check}, latex)


def _agreement_table(subset: Subset) -> Table:
    """Never the stored agreement, which may be newer than the rest of the report."""
    return from_frame(agreement_frame(subset), simulated=subset.data.simulated)


def _every_models_check(subset: Subset) -> Table:
    return from_frame(every_model_checked(subset).table, simulated=subset.data.simulated)
