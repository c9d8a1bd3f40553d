"""The figure that the findings open with: every label in every group, coloured where it stands out."""

from functools import partial

from analysis.display.words import p_equals
from analysis.figures.dots import PHONE, WIDTH
from analysis.figures.grid import Square, grid
from analysis.figures.svg import Figure
from analysis.findings.results import MATRIX_GROUPS, CheckedTest, Contrast, LabelInfo
from analysis.findings.selection import Selection

MOST_ACROSS = 8  # With more groups than this, they go down and the labels across.
MOST_ON_A_PHONE = 6


def standing_out(shown: Selection) -> Figure | None:
    """None unless groups are tested against the rest, or there are just two."""
    tests = {label.key: _tests_by_group(shown, label) for label in shown.labels}
    if not any(tests.values()):
        return None
    groups = list(shown.groups)
    if len(groups) > MATRIX_GROUPS:
        tested = sorted((test.p, group) for own in tests.values() for group, (test, _) in own.items())
        strongest = list(dict.fromkeys(group for _, group in tested))[:MATRIX_GROUPS]
        groups = [group for group in groups if group in strongest]
    squares = {
        (row, column): _square(shown, label, group, tests[label.key].get(group))
        for row, label in enumerate(shown.labels)
        for column, group in enumerate(groups)
    }
    rows, columns = [label.name for label in shown.labels], [shown.groups[group] for group in groups]
    if len(groups) > max(MOST_ACROSS, len(rows)):
        rows, columns, squares = columns, rows, {(column, row): each for (row, column), each in squares.items()}
    rest = "the rest" if len(shown.groups) > 2 else "the other"
    meanings = {
        "above": f"Significantly above {rest}",
        "below": f"Significantly below {rest}",
        "withheld": "No verdict",
    }
    states = {square.state for square in squares.values()}
    legend = {state: meaning for state, meaning in meanings.items() if state in states}
    notes = [f"{shown.source_name(shown.source)}; scope “{shown.scope_name}”."]
    if not legend:
        notes.append("No verdict is given." if shown.source == "model" else "Nothing stands out significantly.")
    if len(groups) < len(shown.groups):
        notes.append(f"Only the {len(groups)} {shown.groups_noun} with the strongest tests are shown.")
    draw = partial(grid, rows, columns, squares, shown.heading(f"Each label by {shown.group_noun}", *notes), legend)
    caption = f"Each figure is the share of that {shown.group_noun}'s texts with the label."
    if any(label.scale for label in shown.labels):
        caption += " A scale shows its mean."
    return Figure("standing_out", draw(WIDTH), caption, draw(PHONE) if len(columns) <= MOST_ON_A_PHONE else "")


def _tests_by_group(shown: Selection, label: LabelInfo) -> dict[str, tuple[CheckedTest, float]]:
    """Each group's test, and how far the group lies above the other side."""
    found: dict[str, tuple[CheckedTest, float]] = {}
    for test in shown.verdicts(label):
        if isinstance(test, Contrast):
            found[test.group] = test, test.difference
        elif len(shown.groups) == 2:
            found = {test.group_a: (test, test.difference), test.group_b: (test, -test.difference)}
    return found


def _square(shown: Selection, label: LabelInfo, group: str, tested: tuple[CheckedTest, float] | None) -> Square:
    estimate, tip, state = shown.estimates(label).get(group), f"{label.name}, {shown.groups[group]}", ""
    if estimate is None:
        return Square("–", state, f"{tip}: no estimate")
    tip += f": {label.level(estimate.estimate, 1)}"
    test, above = tested or (None, 0)
    if test and test.withheld_by:
        tip, state = f"{tip}, no verdict", "withheld"
    elif test and test.significant is not None:
        tip += f", adjusted {p_equals(test.p_adjusted)}"
        if test.significant:
            state = "above" if above > 0 else "below"
    href = shown.link_to_texts(label, shown.source_of(label), group=group)
    return Square(label.level(estimate.estimate), state, tip, href)
