"""Findings in plain sentences, each computed from the numbers."""

import re
from dataclasses import dataclass

from analysis.display.words import p_equals, paragraph
from analysis.findings.results import Estimate, LabelInfo, PairTest, Sensitivity
from analysis.findings.selection import SCOPES, Selection
from labeling.rating.agreement import TENTATIVE
from labeling.tables.options import Options
from labeling.wording import counted, figure, joined

_ROUNDING = 1e-12  # Estimates that are closer than this are equal.
_MOST_CAUTIONS, _MOST_CHANGES = 12, 20
SCOPE_MEANINGS = {
    "general": "Would other places like these differ too? Each place counts once.",
    "these_places": "Do just the places in this study differ? Each place counts once, and nothing follows for others.",
    "texts": "The usual t-test over texts. It treats texts about one place as unrelated, so as a claim about "
    "regions it finds differences that are not there.",
}
_SOURCE_ADVICE = {
    "all_rated": "Raters have finished every text, so there is nothing to correct.",
    "some_rated": "There are no model labels, so the figures rest on the {n_rated:,} texts that raters have finished.",
    "corrected": "They use the model's labels on {n_labelled:,} texts, and remove its errors with the {n_rated:,} that "
    "raters have finished. That is more precise than the raters alone, and unlike the model alone it is not misled "
    "if the model errs more for one {group}.",
    "refused": "The model's labels cannot yet be corrected in every {group}, so the figures rest on the {n_rated:,} "
    "texts that raters have finished.",
    "unrated": "These are model labels that no rater has checked. A model that errs more for one {group} invents a "
    "gap, so no difference is called significant. Have a random sample rated, at least 20 texts in each {group}.",
    "few_rated": "Raters have finished too few texts ({n_rated:,}) to check the model's labels. A model that errs more "
    "for one {group} invents a gap, so no difference is called significant. Have at least 20 randomly drawn texts "
    "rated in each {group}.",
}
_SCOPE_ADVICE = {
    "general": "Texts about one place resemble each other. Only this scope allows for that, so only it supports a "
    "claim about {groups} as a whole.",
    "these_places": "Most {groups} here have under 3 places, too few to speak for others. Claim only that the places "
    "in the study differ.",
    "one_place": "Each {group} here is a single place, so a test says whether those two differ, and nothing of others.",
    "texts": "These texts have no places, so the test over texts is the only one. It assumes that they are unrelated.",
}


@dataclass(frozen=True)
class Advice:
    source: str
    source_reason: str
    scope: str
    scope_reason: str


@dataclass(frozen=True)
class Finding:
    label: LabelInfo
    sentence: str  # follows the label's name
    significant: bool
    warnings: list[str]
    href: str


def advice(shown: Selection) -> Advice:
    to_quote, facts = shown.findings.to_quote, shown.findings.facts
    words = {
        "n_rated": facts.n_rated,
        "n_labelled": facts.n_labelled,
        "group": shown.group_noun,
        "groups": shown.groups_noun,
    }
    are_places = to_quote.scope == "these_places" and all(row.places <= 1 for row in shown.findings.coverage)
    quote = {"human": "Quote the raters' figures.", "merged": "Quote the corrected figures."}
    return Advice(
        source=quote.get(to_quote.source, "Nothing here can be quoted as a finding yet."),
        source_reason=_SOURCE_ADVICE[to_quote.reason].format(**words),
        scope=SCOPES[to_quote.scope].lower(),
        scope_reason=_SCOPE_ADVICE["one_place" if are_places else to_quote.scope].format(**words),
    )


def not_to_quote(shown: Selection) -> str:
    """A warning when the reader has left what should be quoted."""
    to_quote, lines = shown.findings.to_quote, []
    if shown.source != to_quote.source:
        lines.append(f"You are looking at: {shown.source_name(shown.source)}. These are not the figures to quote.")
    if shown.scope != to_quote.scope:
        lines.append(f"“{SCOPES[shown.scope]}” is not the scope to quote. {SCOPE_MEANINGS[shown.scope]}")
    return paragraph(*lines)


def finding(shown: Selection, label: LabelInfo) -> Finding:
    return Finding(
        label=label,
        sentence=_sentence(shown, label),
        significant=shown.compared(label).n_significant > 0,
        warnings=_label_warnings(shown, label),
        href=shown.link("result_label", label=label.key, source=shown.source, scope=shown.scope),
    )


def _sentence(shown: Selection, label: LabelInfo) -> str:
    ranked = sorted(shown.estimates(label).values(), key=lambda row: row.estimate)
    if not ranked:
        return "has no estimate in this scope."
    if ranked[-1].estimate - ranked[0].estimate < _ROUNDING:
        return _all_alike(shown, label, ranked)
    tests = [test for test in shown.compared(label).tests if test.is_tested]
    if significant := [test for test in tests if test.significant]:
        return _significant_gap(shown, label, ranked, significant)
    return _no_significant_gap(shown, label, ranked, tests)


def _all_alike(shown: Selection, label: LabelInfo, ranked: list[Estimate]) -> str:
    row, by_model = ranked[-1], _by_model(shown, label)
    value = label.level(row.estimate)
    amount = f"averages {value}" if label.scale else f"appears in {value} of texts"
    if len(ranked) > 1:
        which = " with an estimate" if len(ranked) < len(shown.groups) else ""
        return f"{amount} in every {shown.group_noun}{which}{by_model}."
    interval = f" (95% interval {label.span(row)})" if row.has_interval else ""
    lacking = "other" if len(shown.groups) == 1 else "estimate for another"
    return (
        f"{amount} for {shown.groups[row.group]}{interval}{by_model}. "
        f"There is no {lacking} {shown.group_noun} to compare."
    )


def _significant_gap(shown: Selection, label: LabelInfo, ranked: list[Estimate], significant: list[PairTest]) -> str:
    compared, names, widest = shown.compared(label), shown.groups, _widest(significant)
    high, low = (f"{names[row.group]} ({label.level(row.estimate)})" for row in _high_and_low(shown, label, widest))
    sentence = f"is {'higher' if label.scale else 'more common'} for {high} than for {low}, by {_size(label, widest)}."
    if len(ranked) > 2:
        sentence += f" Significant: {compared.n_significant:,} of {counted(compared.n_tests, 'pair')}."
        for row, side in ((ranked[-1], "above"), (ranked[0], "below")):
            n_apart = sum(row.group in (test.group_a, test.group_b) for test in significant)
            if n_apart == len(names) - 1:
                sentence += f" {names[row.group]} is significantly {side} every other {shown.group_noun}."
    return sentence


def _no_significant_gap(shown: Selection, label: LabelInfo, ranked: list[Estimate], tests: list[PairTest]) -> str:
    lowest, highest = ranked[0], ranked[-1]

    def end(row: Estimate) -> str:
        level_with = [shown.groups[other.group] for other in ranked if abs(other.estimate - row.estimate) < _ROUNDING]
        who = joined(level_with) if len(level_with) <= 2 else f"{len(level_with):,} {shown.groups_noun}"
        return f"{label.level(row.estimate)} ({who})"

    ranges = f"ranges from {end(lowest)} to {end(highest)}{_by_model(shown, label)}."
    if not tests:
        return f"{ranges} No two {shown.groups_noun} can be tested in this scope."
    widest, which = _widest(tests), ""
    # The ends of the range may have too few places for a test.
    if abs(widest.difference) <= highest.estimate - lowest.estimate - _ROUNDING:
        high, low = _high_and_low(shown, label, widest)
        which = f" that can be tested, between {shown.groups[high.group]} and {shown.groups[low.group]},"
    if shown.source_of(label) == "model":
        size = _size(label, widest, with_p=False)
        return f"{ranges} The widest gap{which} is {size}, and may come from the model's own errors."
    return f"{ranges} No gap is significant; the widest{which} is {_size(label, widest)}."


def _by_model(shown: Selection, label: LabelInfo) -> str:
    return " by the model's labels" if shown.source_of(label) == "model" else ""


def _widest(tests: list[PairTest]) -> PairTest:
    return max(tests, key=lambda test: abs(test.difference))


def _high_and_low(shown: Selection, label: LabelInfo, test: PairTest) -> tuple[Estimate, Estimate]:
    estimates = shown.estimates(label)
    a, b = estimates[test.group_a], estimates[test.group_b]
    return (a, b) if test.difference > 0 else (b, a)


def _size(label: LabelInfo, test: PairTest, *, with_p: bool = True) -> str:
    """How far the higher group lies above the lower."""
    low, high = (test.low, test.high) if test.difference > 0 else (-test.high, -test.low)
    p = f"; adjusted {p_equals(test.p_adjusted)}" if with_p else ""
    return f"{label.gap(abs(test.difference))} points (95% interval {label.gap(low)} to {label.gap(high)}{p})"


def _label_warnings(shown: Selection, label: LabelInfo) -> list[str]:
    findings, warnings = shown.findings, []
    if shown.source_of(label) == "model":
        uneven = [
            shown.groups[check.cell]
            for check in findings.model_checks
            if check.cell and check.errs_more and (check.model, check.label) == (findings.options.model, label.column)
        ]
        return [f"The model errs more for {joined(uneven)}."] if uneven else []
    alpha = next((row.alpha for row in findings.agreement if row.label == label.column), None)
    if alpha is not None and alpha < TENTATIVE:
        warnings.append(f"Raters agree poorly on it (alpha {figure(alpha)}).")
    change = _sensitivity_of(shown, label)
    if change and change.n_changed:
        warnings.append(f"{_other_consensus(shown)} changes {counted(change.n_changed, 'verdict')}.")
    return warnings


def cautions(shown: Selection, labels: list[LabelInfo]) -> list[str]:
    """The notes on the estimates that are shown, each said once with the groups that it applies to."""
    cases_of: dict[str, list[tuple[str, str]]] = {}
    for label in labels:
        for row in shown.compared(label).estimates:
            for note in filter(None, re.split(r"(?<=\.) ", row.note)):
                cases_of.setdefault(note, []).append((shown.groups[row.group], label.name))
    commonest_first = sorted(cases_of.items(), key=lambda item: -len(item[1]))
    lines = [f"{_whom(shown, cases, len(labels))}: {note}" for note, cases in commonest_first]
    if len(lines) > _MOST_CAUTIONS:
        return [*lines[:_MOST_CAUTIONS], "The prevalence table has further notes."]
    return lines


def _whom(shown: Selection, cases: list[tuple[str, str]], n_labels: int) -> str:
    """In few words, the pairs of a group and a label that a caution applies to."""
    groups = list(dict.fromkeys(group for group, _ in cases))
    labels = list(dict.fromkeys(label for _, label in cases))
    if len(cases) < len(groups) * len(labels):
        return f"{counted(len(cases), 'estimate')}, named under their labels"
    who = f"Every {shown.group_noun}" if len(groups) == len(shown.groups) > 1 else joined(groups)
    return f"{who}, for {joined(labels)}" if len(labels) < n_labels else who


def sensitivity(shown: Selection, labels: list[LabelInfo]) -> list[str]:
    """Whether the findings change with the consensus: a summary, then each change. Empty if raters play no part."""
    changes = [(label, change) for label in labels if (change := _sensitivity_of(shown, label))]
    if not changes:
        return []
    # Both methods take a scale's mean, so only shares can move.
    shift = 100 * max(change.shift for _, change in changes)
    total = sum(change.n_changed for _, change in changes)
    outcome = f"changes {counted(total, 'verdict')}" if total else "changes no verdict"
    moves = "The estimates stay the same."
    if shift >= 0.05:
        moves = f"The estimate that moves most does so by {figure(shift, 1)} points."
    lines = []
    for label, change in changes:
        for pair in change.changed:
            now = "becomes significant" if pair.is_significant else "is no longer significant"
            lines.append(f"{label.name}, {shown.groups[pair.group_a]} against {shown.groups[pair.group_b]}: {now}.")
    return [f"{_other_consensus(shown)} {outcome}. {moves}", *lines[:_MOST_CHANGES]]


def _sensitivity_of(shown: Selection, label: LabelInfo) -> Sensitivity | None:
    source = shown.source_of(label)
    return None if source == "model" else shown.findings.sensitivity.get((label.key, source, shown.scope))


def _other_consensus(shown: Selection) -> str:
    return "Using Dawid-Skene" if shown.findings.options.consensus == "majority" else "Using the majority"


def describe_options(options: Options) -> str:
    parts = [f"By {options.by}", *(f"only {name} = {value}" for name, value in options.where.items())]
    if options.split:
        parts.append(f"split by {options.split}")
    if options.cluster:
        parts.append(f"places from {options.cluster}")
    if options.model:
        parts.append(f"model labels from {options.model}")
    unusual = {"dawid-skene": "Dawid-Skene", "bh": "Benjamini-Hochberg", "student": "Student's t-test"}
    parts += [unusual[choice] for choice in (options.consensus, options.adjust, options.t_test) if choice in unusual]
    return ", ".join(parts)
