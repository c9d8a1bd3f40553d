"""How long each rater worked, for paying them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from labeling.crowd.roster import RosterEntry
from labeling.models import Rating, RemovedWork, Skip, Study, Trial, TrialCorrection

BREAK = 15 * 60  # seconds


class Action(NamedTuple):
    """Something that a rater sent. A study may have a million of them."""

    at: datetime
    seconds: float | None  # as the browser measured them
    is_correction: bool = False


def actions_by_rater(study: Study) -> dict[int, list[Action]]:
    """Each member's actions, oldest first."""
    actions = defaultdict(list)
    for member, action in _actions(study):
        actions[member].append(action)
    return {member: sorted(own, key=lambda action: action.at) for member, own in actions.items()}


def minutes_worked(entry: RosterEntry, actions: Sequence[Action]) -> float:
    return seconds_worked(actions, entry.member.created_at if entry.came_by_link else None) / 60


def seconds_on_text(action: Action) -> float:
    return min(action.seconds or 0, BREAK)


def seconds_worked(actions: Sequence[Action], start: datetime | None) -> float:
    """The server's time from each action to the next, which covers guidelines, feedback and a slow connection.

    Only the time that the browser measured counts after a break, and for the corrections that end a sitting.
    """
    total = 0.0
    around_corrections = 0.0  # owed only if new work follows without a break
    for action in actions:
        gap = (action.at - start).total_seconds() if start else None
        start = action.at
        if gap is None or gap > BREAK:
            total += seconds_on_text(action)
            around_corrections = 0
        elif action.is_correction:
            own = min(seconds_on_text(action), gap)
            total += own
            around_corrections += gap - own
        else:
            total += gap + around_corrections
            around_corrections = 0
    return total


def _actions(study: Study) -> Iterator[tuple[int, Action]]:
    ratings = Rating.objects.filter(round__study=study, batch=None, member__simulated=False)
    for work in (ratings, RemovedWork.objects.filter(round__study=study)):
        for member, at, seconds, revision in work.values_list("member", "created_at", "seconds", "revision").iterator():
            yield member, Action(at, seconds, is_correction=revision > 1)
    trials = Trial.objects.filter(item__study=study)
    for member, answered_at, seconds in trials.values_list("member", "answered_at", "seconds"):
        if answered_at:
            yield member, Action(answered_at, seconds)
    corrections = TrialCorrection.objects.filter(trial__item__study=study)
    for member, at, seconds in corrections.values_list("trial__member", "created_at", "seconds"):
        yield member, Action(at, seconds, is_correction=True)
    for member, at in Skip.objects.filter(round__study=study).values_list("member", "created_at"):
        yield member, Action(at, None)
