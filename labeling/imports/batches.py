"""The life of an import's batch: staged out of sight, then published whole or cleared away."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Max, Model, QuerySet

from labeling.db import insert_rows, lock_round, writing
from labeling.jobs import leases, rearranging
from labeling.jobs.leases import Work
from labeling.models import Background, Batch, Cursor, Job, ModelLabel, Rating, Repeat, Study, Text
from labeling.rating import reseating, rounds
from labeling.steps import delete_in_steps, in_steps

KIND = "labeling.importing"
# The rows that each kind of import is about, and the field of a `Repeat` that points to one.
ROWS: dict[str, tuple[str, type[Text | Rating | ModelLabel]]] = {
    Batch.Kind.TEXTS: ("text", Text),
    Batch.Kind.RATINGS: ("rating", Rating),
    Batch.Kind.MODEL_LABELS: ("label", ModelLabel),
}


@dataclass(frozen=True)
class Staging:
    """Where an import puts its rows until it is published. A preview or a dry run has none."""

    work: Work
    batch: Batch

    def insert(self, model: type[Model], fields: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
        in_steps(rows, partial(insert_rows, model, fields), self.work.commit)


def imports_of(study: Study) -> QuerySet[Batch]:
    """The finished imports from files, newest first."""
    return study.batches.filter(published=True, summary__has_key="imported").order_by("-pk")


def begin(work: Work, kind: str, files: list[str]) -> Batch:
    """Wait until no other import of the study is under way, and clear away what earlier ones left half done."""
    study = work.job.study
    while True:
        rearranging.finish(study)
        with work.commit():
            round = lock_round(study)
            others = Job.objects.filter(batches__in=_unfinished(study)).exclude(pk=work.job.pk)
            if not round.is_rearranging and not any(map(leases.is_being_worked_on, others)):
                summary = {"imported": "", "places_after": last_place(study)}
                batch = Batch.objects.create(
                    study=study, kind=kind, files=files, summary=summary, job=work.job, created_by=work.job.created_by
                )
                break
        work.progress(0, 0, "Waiting for another import to finish")
        time.sleep(0.3)
    clear_away(study, lambda other: other != batch)
    return batch


def last_place(study: Study) -> int:
    """Places cannot be staged, so a batch notes the range of those that came with it."""
    return study.places.aggregate(last=Max("pk", default=0))["last"]


def remember(work: Work, batch: Batch, **facts: Any) -> None:
    with work.commit():
        batch.summary |= facts
        batch.save(update_fields=["summary"])


def repeats_an_import(batch: Batch) -> bool:
    """Whether a batch that adds nothing can be forgotten, as when a file is sent twice. Otherwise an undo needs it."""
    if batch.kind == Batch.Kind.COLUMNS:
        return True
    given = _backgrounds_in(batch)
    earlier_ones = imports_of(batch.study).filter(kind=batch.kind)
    if given and not any(_backgrounds_in(earlier) == given for earlier in earlier_ones):
        return False
    if batch.kind == Batch.Kind.RATERS:
        return True
    field, model = ROWS[batch.kind]

    def repeated_by(each: Batch) -> QuerySet[Any, Any]:
        return each.repeats.filter(**{f"{field}__isnull": False}).values(field)

    def changes_of(each: Batch) -> QuerySet[Any, Any]:
        return each.repeats.filter(cells__isnull=False).values("text", "cells")

    count = repeated_by(batch).count()
    for earlier in earlier_ones:
        own = model.with_staged.filter(batch=earlier).values("pk")
        if (
            own.count() + repeated_by(earlier).count() == count
            and not repeated_by(batch).difference(own, repeated_by(earlier)).exists()
            and not changes_of(batch).difference(changes_of(earlier)).exists()
        ):
            return True
    return not count


def _backgrounds_in(batch: Batch) -> dict[int, Any]:
    return dict(Background.with_staged.filter(batch=batch).values_list("member", "values"))


def clear_away(study: Study, is_stale: Callable[[Batch], bool]) -> None:
    # Newest first, since a later batch may hold ratings of an earlier one's texts.
    for batch in _unfinished(study).order_by("-pk"):
        # An undo that is under way still needs its rows, and has them cleared away when it is done.
        if is_stale(batch) and not study.rearrangements.filter(kind=reseating.UNDO).exists():
            _discard(batch)


def _discard(batch: Batch) -> None:
    """Delete an unpublished batch, in short transactions. It may be cut off, and done again."""
    # With the texts go any ratings of them that a paused import has staged. It starts afresh.
    for model in (Repeat, Rating, ModelLabel, Text):
        delete_in_steps(model._base_manager.filter(batch=batch))
    study = batch.study
    with writing():
        lock_round(study)
        deleted, _ = Batch.objects.filter(pk=batch.pk).delete()
        if deleted:  # Otherwise another process got there first.
            # In format 1, the queue passed over texts that an import was about to give a rater's rating.
            rounds.walk_again(Cursor.objects.filter(round__study=study))
            _delete_what_came_with(batch)


def _delete_what_came_with(batch: Batch) -> None:
    """Its raters, model and places, unless they have found another use."""
    study, summary = batch.study, batch.summary
    added = study.members.filter(pk__in=summary.get("members", []), user=None, invitations=None, packets=None)
    added = added.exclude(pk__in=Background.with_staged.filter(member__in=added).values("member"))
    added.exclude(pk__in=Rating.with_staged.filter(member__in=added).values("member")).delete()
    study.labellers.filter(pk=summary.get("labeller"), labels=None, runs=None).delete()
    may_come_back = Repeat.objects.filter(batch__study=study, cells__has_key="place").exists()
    if "places_after" in summary and not may_come_back:
        last = summary.get("places_until", last_place(study))
        study.places.filter(pk__gt=summary["places_after"], pk__lte=last, texts=None).exclude(status="chosen").delete()


def _unfinished(study: Study) -> QuerySet[Batch]:
    return study.batches.filter(published=False, summary__has_key="imported")
