"""The tables about raters. They are for admins. Each function's first line describes it to users."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from django.db.models import Count, Sum

from labeling.crowd import quality
from labeling.models import Cursor, Member, Rating, Skip, Study
from labeling.models.crowd import Participant, QualitySnapshot, Trial
from labeling.tables.options import Options
from labeling.tables.table import Table

BREAK = 15 * 60  # seconds


def roster(study: Study, snapshot: QualitySnapshot | None) -> list[dict[str, Any]]:
    """Everyone who rates: their standing and totals as they are now, and their figures as last stored."""
    rated = dict(Cursor.objects.filter(round__study=study).values_list("member").annotate(Sum("n_ratings")))
    skipped = dict(Skip.objects.filter(round__study=study).values_list("member").annotate(Count("pk")))
    taking_part = {rater.member_id: rater for rater in Participant.objects.filter(member__study=study)}
    rows = []
    for member in study.members.order_by("name"):
        rater, n_rated = taking_part.get(member.pk), rated.get(member.pk, 0)
        if member.role == Member.Role.RATER or n_rated or member.pk in skipped or member.status != "active":
            figures = snapshot.raters.get(str(member.pk), {}) if snapshot else {}
            now = {"member": member, "participant": rater, "rated": n_rated, "skipped": skipped.get(member.pk, 0)}
            rows.append({"flags": [], **figures, **now})
    return rows


def rater_quality(study: Study, options: Options) -> Table:
    """Each rater's volume, speed, gold score and agreement with the others, and their flags."""
    figures = {"median_seconds": float, "too_fast": float, "same_answer": float, "n_gold": int, "gold": float}
    figures |= {"n_compared": int, "kappa": float}
    labels = list(study.codebook.columns)
    types = {"simulated": bool, "rated": int, "skipped": int, "test_score": float, **figures}
    types |= {f"kappa_{key}": float for key in labels}
    rows = [
        [
            *(row["member"].name, row["member"].status, row["member"].status_reason, "; ".join(row["flags"])),
            *(row["member"].simulated, row["rated"], row["skipped"]),
            row["participant"] and row["participant"].test_score,
            *map(row.get, figures),
            *map(row.get("labels", {}).get, labels),
        ]
        for row in roster(study, quality.current(study))
    ]
    return Table(["rater", "status", "status_reason", "flags", *types], rows, types)


def time_worked(study: Study, options: Options) -> Table:
    """How long each rater worked, training included, with their platform id, for paying them."""
    actions = _actions(study)
    training = Trial.objects.filter(item__study=study).exclude(item__kind="gold").exclude(answered_at=None)
    trained = dict(training.values_list("member").annotate(Count("pk")))

    def rows() -> Iterator[list[object]]:
        for row in roster(study, None):
            member, rater = row["member"], row["participant"] or Participant()
            mine = sorted(actions[member.pk], key=lambda action: action[0])
            if mine or rater.quota:
                span = [mine[n][0].isoformat(timespec="seconds") if mine else "" for n in (0, -1)]
                consented = rater.consented_at.isoformat(timespec="seconds") if rater.consented_at else ""
                about = [member.name, rater.platform_id, member.status, rater.outcome, consented, *span]
                counts = [trained.get(member.pk, 0), row["rated"], rater.n_checks, row["skipped"]]
                on_texts = sum(min(seconds or 0, BREAK) for _, seconds in mine)
                worked = seconds_worked(mine, member.created_at if rater.quota else None)
                yield [*about, *counts, on_texts / 60, worked / 60]

    types: dict[str, type] = dict.fromkeys(["n_training", "n_ratings", "n_gold", "n_skips"], int)
    types |= dict.fromkeys(["minutes_on_texts", "minutes_worked"], float)
    about = ["rater", "platform_id", "status", "outcome", "consented_at", "first_action", "last_action"]
    return Table([*about, *types], rows(), types)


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
        trials.values_list("member", "answered_at", "seconds"),
        Skip.objects.filter(round__study=study).values_list("member", "created_at"),
    ):
        for member, at, *seconds in rows.iterator():
            actions[member].append((at, seconds[0] if seconds else None))
    return actions


ADMIN_TABLES: dict[str, Callable[[Study, Options], Table]] = {t.__name__: t for t in (rater_quality, time_worked)}
