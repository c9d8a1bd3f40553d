"""Marking a rater's answers against the right ones."""

from collections.abc import Iterable

from labeling.codebook import Codebook, Values


def usable(right: Values, codebook: Codebook) -> Values:
    """The right answers that this version of the codebook still asks for, and still offers."""
    return {
        key: right[key]
        for key, column in codebook.columns.items()
        if right.get(key) in ((0, 1) if column.kind == "many" else column.question.keys)
    }


def score(marked: Iterable[tuple[Values, Values]], codebook: Codebook) -> float | None:
    """Score pairs of given and right answers from 0 to 1. None if there is nothing to mark.

    Most labels of a text are rightly left unticked, so the share of right boxes would reward ticking nothing.
    Ticks are scored instead by their overlap over all the texts (F1). Picks are scored by the share that are right,
    with half for the next step of a scale. The lower of the two counts, so one cannot make up for the other.
    A column that either side lacks came with a later codebook, and is not marked. An empty form is a skip: all wrong.
    """
    shared = ticks = boxes = picks = 0
    credit = 0.0
    for given, right in marked:
        for key, wanted in usable(right, codebook).items():
            column, answer = codebook.columns[key], given.get(key)
            if given and answer is None:
                continue
            if column.kind == "many":
                boxes += 1
                ticks += (answer == 1) + (wanted == 1)
                shared += answer == wanted == 1
            else:
                steps = column.question.keys
                picks += 1
                if answer == wanted:
                    credit += 1
                elif column.kind == "scale" and len(steps) > 3 and answer in steps:
                    credit += 0.5 * (abs(steps.index(answer) - steps.index(wanted)) == 1)
    parts = [2 * shared / ticks if ticks else 1.0] if boxes else []
    return min(parts + ([credit / picks] if picks else []), default=None)


def reaches(result: float | None, mark: int) -> bool:
    """Whether a score is at or above a mark in percent. Rounded, since 0.57 is a hair under 57 / 100 in binary."""
    return result is None or round(100 * result, 6) >= mark
