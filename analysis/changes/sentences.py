"""The changes between two conditions, in plain sentences."""

import math

from analysis.changes.results import Change, ChangeResults
from analysis.display.words import paragraph
from analysis.findings.cautions import WARNINGS
from analysis.findings.results import LabelInfo
from analysis.findings.sentences import REASONS, size_of
from labeling.wording import joined

MOST_SENTENCES = 4


def sentences(results: ChangeResults, rows: list[Change]) -> list[str]:
    """`rows` are those of one pair of conditions. What changes comes before what does not, and gaps before levels."""
    gaps, overall = [row for row in rows if row.versus], [row for row in rows if row.is_overall]
    of_gaps, steady_gaps = _about(results, gaps, "No gap changes")
    of_levels, steady_levels = _about(results, overall, f"The level over {_all(results, overall)} does not change")
    lines = list(filter(None, [*of_gaps, *of_levels, steady_gaps, steady_levels]))
    needs = results.unit.say("a test takes 3 places with both, and a label that varies")
    tested = {row.group for row in gaps if row.is_tested}
    if not lines:
        return [f"No change can be tested: {needs}."]
    if len(results.groups) > 1 and (untested := [name for key, name in results.groups.items() if key not in tested]):
        lines.append(f"The gap of {joined(untested)} is not tested: {needs}.")
    return lines


def _all(results: ChangeResults, overall: list[Change]) -> str:
    if not any(row.n_left_out for row in overall):
        return f"all {results.unit.several}"
    return f"the {results.unit.counted(max(row.n_places for row in overall))} that have both"


def _about(results: ChangeResults, rows: list[Change], unchanged: str) -> tuple[list[str], str]:
    """The sentences on what changes or is in doubt, and one on the labels that are left."""
    by_label: dict[str, list[Change]] = {}
    for row in sorted((row for row in rows if row.is_tested), key=lambda row: row.p):
        by_label.setdefault(row.label, []).append(row)
    best = {key: next((row for row in own if row.significant), None) for key, own in by_label.items()}
    significant = [row for row in best.values() if row]
    unchecked = [own[0] for own in by_label.values() if own[0].source == "model"]
    lines = [_change(results, row) for row in [*significant[:MOST_SENTENCES], *unchecked[:1]]]
    if further := significant[MOST_SENTENCES:]:
        lines.append(f"There are such changes in {_names(results, [row.label for row in further])} too.")
    reasons = {key: next((row.withheld_by for row in own if row.withheld_by), "") for key, own in by_label.items()}
    what = "change in a gap" if rows and rows[0].versus else f"change over all {results.unit.several}"
    for check in dict.fromkeys(filter(None, reasons.values())):
        labels = _names(results, [key for key, reason in reasons.items() if reason == check])
        lines.append(f"For {labels}, a {what} gets no verdict, because {REASONS[check]}.")
    steady = {key: own for key, own in by_label.items() if all(row.significant is False for row in own)}
    labels = _names(results, [key for key in results.labels if key in steady], "or")
    return lines, paragraph(f"{unchanged} significantly in {labels}.", _ruled_out(results, steady)) if steady else ""


def _change(results: ChangeResults, row: Change) -> str:
    label, is_model = results.labels[row.label], row.source == "model"
    size = size_of(label, row, with_p=not is_model)
    if row.versus:
        before, after = label.signed_gap(row.estimate_before), label.signed_gap(row.estimate_after)
        what = f"The gap in {label.name} between {results.groups[row.group]} and the rest {_verb(row)}"
    else:
        before, after = label.levels(row.estimate_before, row.estimate_after)
        verb = "rises" if row.difference > 0 else "falls"
        what = f"Over {_all(results, [row])}, {label.name} {'goes' if is_model else verb}"
    return paragraph(
        f"{what} from {before} under {row.before} to {after} under {row.after}, a change of {size}.",
        "That is by uncorrected model labels, and gets no verdict." if is_model else "",
        WARNINGS.get(row.warned_by, ""),
    )


def _verb(row: Change) -> str:
    """A gap that ends just past 0 has closed, and has not been shown to turn round."""
    before, after = row.estimate_before, row.estimate_after
    turns_round = before * after < 0 and min(abs(before), abs(after)) > max(abs(before), abs(after)) / 3
    if turns_round or not row.significant:
        return "goes"
    return "narrows" if abs(after) < abs(before) else "widens"


def _ruled_out(results: ChangeResults, steady: dict[str, list[Change]]) -> str:
    """Only shares have a unit in common."""
    sizes = [(max(row.ruled_out for row in own), results.labels[key]) for key, own in steady.items()]
    comparable: list[tuple[float, LabelInfo]] = [each for each in sizes if not each[1].scale or len(sizes) == 1]
    if not comparable or any(math.isnan(size) for size, _ in comparable):
        return ""
    size, label = max(comparable, key=lambda each: each[0])
    which = "" if len(comparable) == len(sizes) else " in the shares among them"
    return f"The data rule out changes of more than {label.gap(size)}{label.unit}{which}."


def _names(results: ChangeResults, keys: list[str], word: str = "and") -> str:
    return joined([results.labels[key].name for key in keys], most=12, word=word)
