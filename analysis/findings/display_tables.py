"""The findings as tables for reading."""

import math

from analysis.display.tables import Cell, DisplayTable
from analysis.display.words import p_value
from analysis.findings.results import MATRIX_GROUPS, CheckedTest, Estimate, LabelInfo
from analysis.findings.selection import SOURCES, Selection
from labeling.wording import figure, percent

_CONTRAST_HEADINGS = ["Estimate", "The rest", "Gap, points", "Adjusted p", "Largest gap not ruled out"]
_COUNTS = {"human": "Rated texts", "model": "Model-labelled texts"}


def coverage(shown: Selection) -> DisplayTable:
    findings, rows = shown.findings, []
    by_group = {row.group: row for row in findings.coverage}
    # A group whose every request failed has no texts, and so no name.
    named = [(shown.groups.get(group, group), by_group[group]) for group in dict.fromkeys([*shown.groups, *by_group])]
    if findings.ungrouped:
        named.append((f"No {shown.group_noun}", findings.ungrouped))
    for name, row in named:
        texts = Cell(f"{row.texts:,}", href=shown.link("result_texts", group=row.group) if row.group else "")
        before, after = (row.places, row.requested, row.failed), (row.drawn, row.skipped, row.finished, row.labelled)
        rows.append([Cell(name), *(Cell(f"{n:,}") for n in before), texts, *(Cell(f"{n:,}") for n in after)])
    places = "Countries" if findings.facts.cluster == "country" else shown.unit.say("Places")
    head = [places, "Requested", "Failed", "Texts", "Drawn for raters", "Skipped", "Finished by raters"]
    caption = f"What became of each {shown.group_noun}'s texts. Skipped texts are those that are still unfinished."
    return DisplayTable(caption, [_group_heading(shown), *head, "Model-labelled"], rows)


def hypotheses(shown: Selection) -> DisplayTable:
    rows = []
    for test in shown.findings.hypotheses:
        label = shown.findings.labels.get(test.label)
        gap = gap_cell(label, test) if label else Cell("–")
        p, outcome = p_value(test.p_adjusted) if test.outcome else "–", test.outcome or "no verdict"
        doubt = (test.withheld_by or test.warned_by).replace("_", " ")
        verdict = Cell(outcome, f"check: {doubt}" if doubt else "", strong=outcome == "supported" and not doubt)
        rows.append([Cell(test.statement), verdict, gap, Cell(p)])
    caption = "The hypotheses, with 95% intervals. The p-values are adjusted by Holm's method over these alone."
    return DisplayTable(caption, ["Hypothesis", "Outcome", "Gap, points", "Adjusted p"], rows, names=2)


def contrasts(shown: Selection, label: LabelInfo) -> DisplayTable:
    caption = f"{label.name}: each {shown.group_noun} against the rest. {_about_contrasts(shown, label)}"
    return DisplayTable(caption, [_group_heading(shown), *_CONTRAST_HEADINGS], _contrast_rows(shown, label))


def contrasts_of_all_labels(shown: Selection) -> DisplayTable:
    rows = [[Cell(label.name), *row] for label in shown.labels for row in _contrast_rows(shown, label)]
    caption = f"Each {shown.group_noun} against the rest. {_about_contrasts(shown, shown.labels[0])}"
    return DisplayTable(caption, ["Label", _group_heading(shown), *_CONTRAST_HEADINGS], rows, names=2)


def _about_contrasts(shown: Selection, label: LabelInfo) -> str:
    return f"{shown.source_name(shown.source_of(label))}; scope “{shown.scope_name}”, with 95% intervals."


def _contrast_rows(shown: Selection, label: LabelInfo) -> list[list[Cell]]:
    """With many groups, the strongest tests."""
    by_group = {row.group: row for row in shown.compared(label).contrasts if row.has_difference}
    chosen = [by_group[group] for group in shown.groups if group in by_group]
    if shown.findings.many_groups:
        chosen = sorted((row for row in chosen if row.is_tested), key=lambda row: row.p)[:MATRIX_GROUPS]
    return [
        [
            Cell(shown.groups[row.group], href=shown.link_to_texts(label, shown.source_of(label), group=row.group)),
            Cell(label.level(row.estimate, 1)),
            Cell(label.level(row.rest, 1)),
            gap_cell(label, row),
            verdict_cell(row),
            Cell(label.gap(row.ruled_out)),
        ]
        for row in chosen
    ]


def all_labels(shown: Selection) -> DisplayTable:
    """Groups go across if they fit, and otherwise down."""
    names, grid = [], []
    for label in shown.labels:
        estimates, source = shown.estimates(label), shown.source_of(label)
        names.append(label.name if source == shown.source else f"{label.name} ({SOURCES[source].lower()})")
        grid.append([_estimate(shown, label, source, estimates.get(group)) for group in shown.groups])
    caption = f"Estimates with 95% intervals. {shown.source_name(shown.source)}; scope “{shown.scope_name}”."
    if len(shown.groups) <= max(8, len(names)):
        rows = [[Cell(name), *row] for name, row in zip(names, grid, strict=True)]
        return DisplayTable(caption, ["Label", *shown.groups.values()], rows)
    rows = [[Cell(name), *row] for name, *row in zip(shown.groups.values(), *grid, strict=True)]
    return DisplayTable(caption, [_group_heading(shown), *names], rows)


def estimates(shown: Selection, label: LabelInfo) -> DisplayTable:
    """The sources side by side."""
    sources = [source for source in SOURCES if shown.compared(label, source).estimates]
    by_source = {source: {row.group: row for row in shown.compared(label, source).estimates} for source in sources}
    counted = [source for source in _COUNTS if source in sources]
    rows = []
    for group, name in shown.groups.items():
        own = {source: by_source[source][group] for source in sources}
        rows.append(
            [
                Cell(name),
                *(_estimate(shown, label, source, own[source]) for source in sources),
                *(Cell(f"{own[source].n_texts:,}") for source in counted),
                Cell(f"{max(row.n_places for row in own.values()):,}"),
            ]
        )
    titles = [SOURCES[source] for source in sources] + [_COUNTS[source] for source in counted]
    head = [_group_heading(shown), *titles, shown.unit.say("Places")]
    return DisplayTable(f"{label.name}: estimates with 95% intervals, scope “{shown.scope_name}”.", head, rows)


def tests(shown: Selection, label: LabelInfo) -> DisplayTable:
    """Each pair's test in the chosen scope, and its adjusted p in every scope. The strongest come first."""
    which = "the strongest" if shown.findings.many_groups else "all"
    caption = f"{label.name}: {which} t-tests. {_about_tests(shown, label)}"
    return DisplayTable(caption, _test_headings(shown), _test_rows(shown, label), names=2)


def tests_of_all_labels(shown: Selection) -> DisplayTable:
    rows = [[Cell(label.name), *row] for label in shown.labels for row in _test_rows(shown, label)]
    caption = f"t-tests between {shown.groups_noun}. {_about_tests(shown, shown.labels[0])}"
    return DisplayTable(caption, ["Label", *_test_headings(shown)], rows, names=3)


def agreement(shown: Selection) -> DisplayTable:
    names, rows = shown.findings.column_names, []
    for row in shown.findings.agreement:
        interval = "" if row.alpha_low is None else f"{figure(row.alpha_low)} to {figure(row.alpha_high)}"
        rows.append(
            [
                Cell(names.get(row.label, f"All {row.label} together")),
                Cell(figure(row.alpha), interval),
                Cell(percent(row.percent)),
                Cell(percent(row.prevalence)),
                Cell(figure(row.fleiss_kappa)),
                Cell(figure(row.ac1)),
                Cell(f"{row.n_texts:,}"),
            ]
        )
    head = ["Label", "Alpha", "Pairs that agree", "Ticked", "Fleiss' kappa", "Gwet's AC1", "Texts"]
    return DisplayTable("Agreement between raters: Krippendorff's alpha with its 95% interval.", head, rows)


def _about_tests(shown: Selection, label: LabelInfo) -> str:
    source = shown.source_name(shown.source_of(label))
    return f"{source}. Gaps, 95% intervals, t, df and p are for the scope “{shown.scope_name}”."


def _test_headings(shown: Selection) -> list[str]:
    adjusted = [f"Adjusted p: {shown.name_of(scope)}" for scope in shown.findings.to_quote.scopes]
    return ["A", "B", "A − B, points", "t", "df", "p", *adjusted]


def _test_rows(shown: Selection, label: LabelInfo) -> list[list[Cell]]:
    source, own = shown.source_of(label), shown.compared(label).tests
    by_scope = [shown.compared(label, scope=scope).tests for scope in shown.findings.to_quote.scopes]
    rows = []
    for position, test in sorted(enumerate(own), key=lambda item: item[1].p if item[1].is_tested else math.inf):
        if not test.has_difference:
            continue
        pair = [
            Cell(shown.groups[group], href=shown.link_to_texts(label, source, group=group))
            for group in (test.group_a, test.group_b)
        ]
        figures = [Cell(figure(test.t)), Cell(figure(test.df, 1)), Cell("–" if test.withheld_by else p_value(test.p))]
        rows.append([*pair, gap_cell(label, test), *figures, *(verdict_cell(tests[position]) for tests in by_scope)])
    return rows


def _estimate(shown: Selection, label: LabelInfo, source: str, row: Estimate | None) -> Cell:
    if row is None or not row.is_known:
        return Cell("–")
    return Cell(label.level(row.estimate, 1), label.span(row, 1), shown.link_to_texts(label, source, group=row.group))


def gap_cell(label: LabelInfo, test: CheckedTest) -> Cell:
    """A withheld gap has no interval, which would pass for a verdict."""
    interval = f"{label.gap(test.low)} to {label.gap(test.high)}" if test.is_tested and not test.withheld_by else ""
    return Cell(label.gap(test.difference), interval)


def verdict_cell(test: CheckedTest) -> Cell:
    if test.withheld_by:
        return Cell("withheld", test.withheld_by.replace("_", " "))
    if test.significant:
        return Cell(p_value(test.p_adjusted), f"significant{_but(test)}", strong=not test.warned_by)
    # Scope `general` gives no verdict of its own unless the listed places differ too.
    is_overruled = test.significant is False and test.p_adjusted < 0.05
    return Cell(p_value(test.p_adjusted), "not significant here" if is_overruled else "")


def _but(test: CheckedTest) -> str:
    return f", but see {test.warned_by.replace('_', ' ')}" if test.warned_by else ""


def _group_heading(shown: Selection) -> str:
    return shown.group_noun[:1].upper() + shown.group_noun[1:]
