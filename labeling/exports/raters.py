"""The tables about raters."""

from collections import defaultdict
from datetime import datetime
from typing import Any

from django.db.models import Count

from labeling.crowd.quality import QUALITY
from labeling.crowd.roster import roster
from labeling.models import Item, Participant, Rating, RemovedWork, Skip, Study, Trial
from labeling.tables.subsets import Subset
from labeling.tables.table import Table

BREAK = 15 * 60  # seconds


def rater_quality(subset: Subset) -> Table:
    """Each rater's volume, speed, gold score and agreement with the others, and their flags."""
    study, labels = subset.study, list(subset.study.codebook.columns)
    types: dict[str, type] = {"simulated": bool, "rated": int, "skipped": int, "test_score": float}
    types |= {"median_seconds": float, "too_fast": float, "same_answer": float}
    types |= {"n_gold": int, "gold": float, "n_compared": int, "kappa": float}
    types |= {f"kappa_{key}": float for key in labels}
    rows = []
    for entry in roster(study, QUALITY.current(study)):
        member, figures = entry.member, entry.figures
        test_score = entry.participant.test_score if entry.participant else None
        rows.append(
            [member.name, member.status, member.status_reason, "; ".join(figures.flags)]
            + [member.simulated, entry.rated, entry.skipped, test_score]
            + [figures.median_seconds, figures.too_fast, figures.same_answer]
            + [figures.n_gold, figures.gold, figures.n_compared, figures.kappa]
            + [figures.labels.get(key) for key in labels]
        )
    return Table(["rater", "status", "status_reason", "flags", *types], rows, types)


def time_worked(subset: Subset) -> Table:
    """How long each rater worked, training included, with their platform id, for paying them."""
    study, actions = subset.study, _actions(subset.study)
    training = Trial.objects.filter(item__study=study).exclude(item__kind=Item.Kind.GOLD).exclude(answered_at=None)
    trained = dict(training.values_list("member").annotate(Count("pk")))
    rows = []
    for entry in roster(study):
        member, rater = entry.member, entry.participant or Participant()
        own = sorted(actions[member.pk], key=lambda action: action[0])
        if not own and not rater.quota:
            continue
        first, last = (own[0][0], own[-1][0]) if own else (None, None)
        on_texts = sum(min(seconds or 0, BREAK) for _, seconds in own)
        worked = seconds_worked(own, member.created_at if rater.quota else None)
        rows.append(
            [member.name, rater.platform_id, member.status, rater.outcome]
            + [at.isoformat(timespec="seconds") if at else "" for at in (rater.consented_at, first, last)]
            + [trained.get(member.pk, 0), entry.rated, rater.n_checks, entry.skipped, on_texts / 60, worked / 60]
        )
    types: dict[str, type] = dict.fromkeys(["n_training", "n_ratings", "n_gold", "n_skips"], int)
    types |= dict.fromkeys(["minutes_on_texts", "minutes_worked"], float)
    about = ["rater", "platform_id", "status", "outcome", "consented_at", "first_action", "last_action"]
    return Table([*about, *types], rows, types)


def seconds_worked(actions: list[tuple[datetime, float | None]], start: datetime | None) -> float:
    """The server's time from each action to the next, which covers guidelines, feedback and a slow connection.

    After a break, only the time that the browser measured for that text counts.
    """
    total = 0.0
    for at, seconds in actions:
        gap = (at - start).total_seconds() if start else None
        total += gap if gap is not None and gap <= BREAK else min(seconds or 0, BREAK)
        start = at
    return total


def _actions(study: Study) -> dict[int, list[tuple[datetime, float | None]]]:
    actions: dict[int, list[tuple[Any, float | None]]] = defaultdict(list)
    ratings = Rating.objects.filter(round__study=study, batch=None, member__simulated=False)
    trials = Trial.objects.filter(item__study=study).exclude(answered_at=None)
    for rows in (
        ratings.values_list("member", "created_at", "seconds"),
        RemovedWork.objects.filter(round__study=study).values_list("member", "created_at", "seconds"),
        trials.values_list("member", "answered_at", "seconds"),
        Skip.objects.filter(round__study=study).values_list("member", "created_at"),
    ):
        for member, at, *seconds in rows.iterator():
            actions[member].append((at, seconds[0] if seconds else None))
    return actions
