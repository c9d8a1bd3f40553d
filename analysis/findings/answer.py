"""What the findings and the report open with: the hypotheses, what stands out, and what is in doubt."""

import math
from dataclasses import dataclass, replace

from analysis.display.words import p_equals, paragraph
from analysis.figures.svg import Figure
from analysis.findings import advice, cautions, grid
from analysis.findings.results import Contrast, LabelInfo, PlannedTest, Threat
from analysis.findings.selection import Selection
from analysis.findings.sentences import REASONS, Finding, finding
from labeling.tables.options import DEFAULTS
from labeling.wording import counted, joined

MOST_SENTENCES = 5
MOST_UNCHECKED = 3
# Options that do not reach a hypothesis, or only say whose labels to correct.
_NO_DEPARTURE = ("by", "split", "adjust", "t_test", "epsilon", "model", "compare", "control")


@dataclass(frozen=True)
class Outcome:
    """A hypothesis with its result."""

    statement: str
    verdict: str
    evidence: str
    history: str


@dataclass(frozen=True)
class Answer:
    """For analysis/answer.html."""

    not_to_quote: str
    hypotheses: list[Outcome]
    about_hypotheses: str
    withdrawn: list[str]
    lead: str
    leading: list[Finding]
    summary: list[str]  # of the other labels
    checks: list[Threat]
    further_checks: list[Threat]
    warnings: list[str]
    figure: Figure | None


def answer(shown: Selection) -> Answer:
    found = [finding(shown, label) for label in shown.labels]
    findings, strongest_first = shown.findings, sorted(found, key=lambda each: each.p)
    significant = [each for each in strongest_first if each.significant]
    lead, leading = "", significant[:MOST_SENTENCES]
    summary = _summary(shown, significant, [each for each in found if not each.significant])
    if shown.source == "model":
        leading = strongest_first[:MOST_UNCHECKED]
        lead = advice.advice(shown).source_reason if findings.to_quote.source == "model" else ""
    elif not any(map(shown.verdicts, shown.labels)):  # Nothing has a test, as when there is one group.
        leading = found[:MOST_SENTENCES]
    checks, further_checks = cautions.failed_checks(shown, shown.labels)
    return Answer(
        not_to_quote=advice.not_to_quote(shown),
        hypotheses=[_outcome(shown, test, findings.labels.get(test.label)) for test in findings.hypotheses],
        about_hypotheses=_about_hypotheses(shown),
        withdrawn=findings.withdrawn,
        lead=lead,
        leading=leading,
        summary=summary,
        checks=checks,
        further_checks=further_checks,
        warnings=findings.warnings,
        figure=grid.standing_out(shown),
    )


def _summary(shown: Selection, significant: list[Finding], others: list[Finding]) -> list[str]:
    lines = []
    if further := significant[MOST_SENTENCES:]:
        lines.append(f"There are also significant gaps in {_names(further)}.")
    for check in dict.fromkeys(each.withheld_by for each in others if each.withheld_by):
        withheld = [each for each in others if each.withheld_by == check]
        which = "Every label has" if len(withheld) == len(shown.labels) > 1 else f"{_names(withheld)} {_has(withheld)}"
        lines.append(f"{which} gaps that get no verdict, because {REASONS[check]}.")
    tested = [each for each in others if not each.withheld_by and _has_verdict(shown, each.label)]
    if tested:
        lines.append(_nothing_significant(shown, tested))
    estimated = {group for label in shown.labels for group in shown.estimates(label)}
    if absent := [name for group, name in shown.groups.items() if group not in estimated]:
        lines.append(f"Nothing is said here of {joined(absent)}, for lack of finished texts.")
    if (tested or significant) and (untested := _untested(shown)):
        units = "places" if shown.scope == "general" else "texts"
        lines.append(f"{joined(untested)} {'has' if len(untested) == 1 else 'have'} too few {units} for a test.")
    return lines


def _untested(shown: Selection) -> list[str]:
    """The groups that have an estimate, but no test in any label."""
    known, tested = set[str](), set[str]()
    for label in shown.labels:
        known.update(shown.estimates(label))
        for test in shown.verdicts(label):
            tested.update([test.group] if isinstance(test, Contrast) else [test.group_a, test.group_b])
    # With many groups, only the strongest pairs are at hand.
    if shown.findings.many_groups and not any(shown.compared(label).contrasts for label in shown.labels):
        return []
    return [name for group, name in shown.groups.items() if group in known - tested]


def _has_verdict(shown: Selection, label: LabelInfo) -> bool:
    return any(test.significant is not None for test in shown.verdicts(label))


def _nothing_significant(shown: Selection, found: list[Finding]) -> str:
    has_contrasts = any(shown.compared(each.label).contrasts for each in found)
    none = f"No {shown.group_noun} stands out" if has_contrasts else "No gap is significant"
    where = "any label" if len(found) == len(shown.labels) > 1 else _names(found, "or")
    # Points of a scale and percentage points do not go in one range.
    shares = [each for each in found if not each.label.scale and not math.isnan(each.ruled_out)]
    scales = [each for each in found if each.label.scale and not math.isnan(each.ruled_out)]
    ruled_out = [_largest(some, unit) for some, unit in ((shares, "points"), (scales, "points of a scale")) if some]
    differing = [each for each in found if cautions.differs_by(shown, each.label)]
    return paragraph(
        f"{none} in {where}.",
        *(f"The data rule out gaps of more than {size}." for size in ruled_out),
        f"For {_names(differing)} that holds only for the pooled texts: see the checks." if differing else "",
    )


def _largest(found: list[Finding], unit: str) -> str:
    most = max(found, key=lambda each: each.ruled_out)
    return f"{most.label.gap(most.ruled_out)} {unit}"


def _names(found: list[Finding], word: str = "and") -> str:
    return joined([each.label.name for each in found], most=12, word=word)


def _has(found: list[Finding]) -> str:
    return "has" if len(found) == 1 else "have"


def _outcome(shown: Selection, test: PlannedTest, label: LabelInfo | None) -> Outcome:
    if label is None or not test.has_difference:
        return Outcome(test.statement, "Not tested", _reason(test.note), test.history)
    own, other = label.levels(test.estimate, test.other)
    evidence = f"{own} against {other}, a difference of {label.gap(test.difference)} points"
    if test.compare:
        before, after = label.signed_gap(test.other), label.signed_gap(test.estimate)
        evidence = f"It goes from {before} to {after}, a change of {label.gap(test.difference)} points"
    elif test.control:
        evidence = f"The adjusted gap is {label.gap(test.difference)} points"
    if test.outcome:
        purpose = " for lying within the margin" if test.expect == "same" else ""
        interval = f"95% interval {label.gap(test.low)} to {label.gap(test.high)}"
        evidence += f" ({interval}; adjusted {p_equals(test.p_adjusted)}{purpose})"
    remarks = [
        "" if math.isnan(test.ruled_out) else f"The data rule out more than {label.gap(test.ruled_out)} points.",
        f"This holds for {shown.name_of(test.scope)} only." if test.outcome and test.scope != "general" else "",
        _reason(test.note),
    ]
    verdict = test.outcome.capitalize() or "No verdict"
    return Outcome(test.statement, verdict, paragraph(f"{evidence}.", *remarks), test.history)


def _reason(note: str) -> str:
    """A table's note, without the opening that the verdict beside it has said already."""
    rest = note.removeprefix("No verdict: ").removeprefix("No test: ").removeprefix("No test. ")
    return rest[:1].upper() + rest[1:]


def _about_hypotheses(shown: Selection) -> str:
    options, tested = shown.findings.options, [test for test in shown.findings.hypotheses if test.outcome]
    if not tested:
        return ""
    sources = joined([shown.source_name(source) for source in dict.fromkeys(test.source for test in tested)])
    as_planned = replace(
        DEFAULTS, cluster=shown.findings.usual_cluster, **{name: getattr(options, name) for name in _NO_DEPARTURE}
    )
    return paragraph(
        f"{sources}; Holm's adjustment over {counted(tested[0].family_size, 'hypothesis', 'hypotheses')}.",
        "" if options == as_planned else "The filter or the statistical choices here are not those of the plan.",
    )
