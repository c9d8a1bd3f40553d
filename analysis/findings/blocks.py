"""The blocks of the findings: all labels at a glance, and one label in detail."""

from typing import Any

from analysis.display.tables import Cell, DisplayTable
from analysis.findings import charts, sentences
from analysis.findings.methods import methods
from analysis.findings.results import Row
from analysis.findings.selection import SCOPES, SOURCES, Selection, gap, level, p_value, span
from labeling.wording import figure, percent

Block = dict[str, Any]


def overview(shown: Selection) -> Block:
    """For analysis/overview.html."""
    about, labels = shown.results.about, shown.labels if shown.results.groups else []
    block = {"about": about, "group": shown.group_noun, "coverage": coverage(shown)}
    if not labels:
        return block | {"map": charts.texts_map(shown)}
    findings = [sentences.finding(shown, label) for label in labels]
    return block | {
        "advice": sentences.advice(shown),
        "scope": SCOPES[about["scope"]].lower(),
        "showing": showing(shown),
        "found": [finding for finding in findings if finding.significant],
        "rest": [finding for finding in findings if not finding.significant],
        "groups": shown.groups_noun,
        "has_verdicts": any(shown.source_of(x) != "model" and shown.compared(x)["n_tests"] for x in labels),
        "unlabelled": [label["name"] for label in shown.results.labels.values() if not label["sources"]],
        "warnings": about["warnings"],
        "cautions": sentences.cautions(shown, labels),
        "sensitivity": sentences.sensitivity(shown, labels),
        "figure": charts.overview(shown),
        "sheet": None if shown.results.many_groups else by_label(shown),
    }


def detail(shown: Selection, label: Row) -> Block:
    """For analysis/label.html."""
    source = shown.source_of(label)
    compared = shown.compared(label)
    return {
        "label": label,
        "groups": shown.groups_noun,
        "many": len(shown.results.groups) > 8,
        "finding": sentences.finding(shown, label),
        "showing": showing(shown),
        "cautions": sentences.cautions(shown, [label]),
        "sensitivity": sentences.sensitivity(shown, [label]),
        "sources": charts.sources(shown, label),
        "estimates": estimates(shown, label),
        "split": charts.split(shown, label),
        "matrix": charts.pairs(shown, label),
        "tests": tests(shown, label),
        "is_model": source == "model",
        "family": compared["family_size"],
        "adjustment": sentences.ADJUSTMENTS[shown.results.options["adjust"]],
        "scopes": [(SCOPES[scope], sentences.SCOPE_MEANINGS[scope]) for scope in shown.results.about["scopes"]],
        "extremes": charts.extremes(shown, label),
        "map": charts.world(shown, label),
    }


def method(shown: Selection) -> Block:
    """For analysis/methods.html."""
    return {"paragraphs": methods(shown)}


def showing(shown: Selection) -> str:
    """A warning when the reader has left what should be quoted."""
    about = shown.results.about
    lines = []
    if shown.source != about["source"]:
        lines.append(f"You are looking at: {shown.source_name(shown.source)}. These are not the figures to quote.")
    if shown.scope != about["scope"]:
        lines.append(f"“{SCOPES[shown.scope]}” is not the scope to quote. {sentences.SCOPE_MEANINGS[shown.scope]}")
    return " ".join(lines)


def coverage(shown: Selection) -> DisplayTable:
    by_group = {row["group"]: row for row in shown.results.about["coverage"]}
    rows = [
        [Cell(name), Cell(f"{by_group[group]['places']:,}")]
        + [Cell(f"{by_group[group]['texts']:,}", href=shown.link("result_texts", group=group))]
        + [Cell(f"{by_group[group][key]:,}") for key in ("rated", "labelled")]
        for group, name in shown.results.groups.items()
    ]
    head = [_heading(shown.group_noun), "Places", "Texts", "Finished by raters", "Model-labelled"]
    return DisplayTable(f"The texts of each {shown.group_noun}.", head, rows)


def by_label(shown: Selection) -> DisplayTable:
    """Groups go across if they fit, and otherwise down."""
    groups, labels = shown.results.groups, shown.labels
    grid = []
    for label in labels:
        found, source = shown.estimates(label), shown.source_of(label)
        grid.append([_estimate(shown, label, source, found.get(group)) for group in groups])
    names = [
        x["name"] + f" ({SOURCES[shown.source_of(x)].lower()})" * (shown.source_of(x) != shown.source) for x in labels
    ]
    caption = f"Estimates with 95% intervals. {shown.source_name(shown.source)}; scope “{SCOPES[shown.scope].lower()}”."
    if len(groups) <= max(8, len(labels)):
        return DisplayTable(
            caption, ["Label", *groups.values()], [[Cell(n), *row] for n, row in zip(names, grid, strict=True)]
        )
    rows = [[Cell(name), *row] for name, *row in zip(groups.values(), *grid, strict=True)]
    return DisplayTable(caption, [_heading(shown.group_noun), *names], rows)


def estimates(shown: Selection, label: Row) -> DisplayTable:
    """The sources side by side."""
    sources = [source for source in SOURCES if shown.compared(label, source)["estimates"]]
    found = {source: {row["group"]: row for row in shown.compared(label, source)["estimates"]} for source in sources}
    counted = [source for source in ("human", "model") if source in sources]
    rows = [
        [Cell(name)]
        + [_estimate(shown, label, source, found[source][group]) for source in sources]
        + [Cell(f"{found[source][group]['n_texts']:,}") for source in counted]
        + [Cell(f"{max(found[source][group]['n_places'] for source in sources):,}")]
        for group, name in shown.results.groups.items()
    ]
    counts = [{"human": "Rated texts", "model": "Model-labelled texts"}[source] for source in counted]
    head = [_heading(shown.group_noun), *(SOURCES[source] for source in sources), *counts, "Places"]
    return DisplayTable(
        f"{label['name']}: estimates with 95% intervals, scope “{SCOPES[shown.scope].lower()}”.", head, rows
    )


def tests(shown: Selection, label: Row) -> DisplayTable:
    """Each pair's test in the chosen scope, and its adjusted p in every scope. The strongest come first."""
    names, scopes = shown.results.groups, shown.results.about["scopes"]
    by_scope = [shown.compared(label, scope=scope)["tests"] for scope in scopes]
    rows = []
    for position, test in sorted(enumerate(shown.compared(label)["tests"]), key=lambda item: _strength(item[1])):
        if test["difference"] is None:
            continue
        interval = "" if test["p"] is None else f"{gap(label, test['low'])} to {gap(label, test['high'])}"
        pair = [
            Cell(names[test[side]], href=shown.texts(label, shown.source_of(label), group=test[side]))
            for side in ("group_a", "group_b")
        ]
        figures = [Cell(gap(label, test["difference"]), interval), Cell(figure(test["t"])), Cell(figure(test["df"], 1))]
        rows.append([*pair, *figures, Cell(p_value(test["p"]))] + [_verdict(each[position]) for each in by_scope])
    head = ["A", "B", "A − B, points", "t", "df", "p", *(f"Adjusted p: {SCOPES[scope].lower()}" for scope in scopes)]
    which = "the strongest" if shown.results.many_groups else "all"
    caption = (
        f"{label['name']}: {which} t-tests. {shown.source_name(shown.source_of(label))}. "
        f"Gaps, 95% intervals, t, df and p are for the scope “{SCOPES[shown.scope].lower()}”."
    )
    return DisplayTable(caption, head, rows, names=2)


def agreement(shown: Selection) -> DisplayTable:
    names = {label["column"]: label["column_name"] for label in shown.results.labels.values()}
    rows = []
    for row in shown.results.part("agreement"):
        interval = "" if row["alpha_low"] is None else f"{figure(row['alpha_low'])} to {figure(row['alpha_high'])}"
        rows.append(
            [Cell(names.get(row["label"], f"All {row['label']} together")), Cell(figure(row["alpha"]), interval)]
            + [Cell(percent(row["percent"])), Cell(percent(row["prevalence"]))]
            + [Cell(figure(row["fleiss_kappa"])), Cell(figure(row["ac1"])), Cell(f"{row['n_texts']:,}")]
        )
    head = ["Label", "Alpha", "Pairs that agree", "Ticked", "Fleiss' kappa", "Gwet's AC1", "Texts"]
    return DisplayTable("Agreement between raters: Krippendorff's alpha with its 95% interval.", head, rows)


def _estimate(shown: Selection, label: Row, source: str, row: Row | None) -> Cell:
    if row is None or row["estimate"] is None:
        return Cell("–")
    return Cell(level(label, row["estimate"], 1), span(label, row, 1), shown.texts(label, source, group=row["group"]))


def _strength(test: Row) -> float:
    return 2 if test["p"] is None else test["p"]


def _verdict(test: Row) -> Cell:
    # Scope `general` gives no verdict of its own unless the listed places differ too.
    overruled = test["significant"] is False and test["p_adjusted"] < 0.05
    hint = "significant" if test["significant"] else "not significant here" * overruled
    return Cell(p_value(test["p_adjusted"]), hint, strong=bool(test["significant"]))


def _heading(noun: str) -> str:
    return noun[:1].upper() + noun[1:]
