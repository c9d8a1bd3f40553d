"""The life of an import's batch: staged out of sight, published whole, and perhaps undone."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Max, Q, QuerySet

from labeling import audit
from labeling.db import lock_round, mark_results_stale, writing
from labeling.errors import Conflict
from labeling.jobs import leases, runner
from labeling.jobs.leases import Work
from labeling.models import Batch, Cursor, Hold, Job, Member, ModelLabel, Rating, Slot, Study, Text
from labeling.rating import rounds
from labeling.wording import counted, listed

KIND = "labeling.importing"
_ROWS_AT_ONCE = 900


@dataclass(frozen=True)
class Staging:
    """Where an import puts its rows until it is published. A preview or a dry run has none."""

    work: Work
    batch: Batch


def imports_of(study: Study) -> QuerySet[Batch]:
    """The finished imports from files, newest first."""
    return study.batches.filter(published=True, summary__has_key="imported").order_by("-pk")


def begin(work: Work, kind: str, files: list[str]) -> Batch:
    """Wait until no other import of the study is under way, and clear away what earlier ones left half done."""
    study = work.job.study
    while True:
        with work.commit():
            lock_round(study)
            others = Job.objects.filter(batches__in=_unfinished(study)).exclude(pk=work.job.pk)
            if not any(map(leases.is_being_worked_on, others)):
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


def _discard(batch: Batch) -> None:
    """Delete an unpublished batch, in short transactions. It may be cut off, and done again."""
    for model in (Rating, ModelLabel, Text):
        rows = model.with_staged.filter(batch=batch)
        while chunk := list(rows.values_list("pk", flat=True)[:_ROWS_AT_ONCE]):
            with writing():
                if model is Text:  # A paused import may have staged ratings of them. It starts afresh when resumed.
                    Rating.with_staged.filter(text__in=chunk).delete()
                model.with_staged.filter(pk__in=chunk).only("pk").delete()
    study = batch.study
    with writing():
        lock_round(study)
        deleted, _ = Batch.objects.filter(pk=batch.pk).delete()
        if not deleted:  # Another process got there first.
            return
        # In format 1, the queue passed over texts that an import was about to give a rater's rating.
        Cursor.objects.filter(round__study=study).update(position=-1)
        # Raters whom the import added stay only if they have since rated or been invited.
        added = study.members.filter(pk__in=batch.summary.get("members", []), user=None, invitations=None)
        added.exclude(pk__in=Rating.with_staged.filter(member__in=added).values("member")).delete()
        study.labellers.filter(pk=batch.summary.get("labeller"), labels=None).delete()
        places_until = batch.summary.get("places_until", last_place(study))
        added_places = study.places.filter(pk__gt=batch.summary["places_after"], pk__lte=places_until)
        added_places.filter(texts=None).exclude(status="chosen").delete()


def why_not_undo(batch: Batch) -> str:
    if Rating.objects.filter(text__batch=batch).exclude(batch=batch).exists():
        return "Its texts have been rated."
    labels = ModelLabel.objects.filter(text__batch=batch).exclude(batch=batch)
    if labels.exists():
        return "A model has labelled its texts."
    return ""


def undo(batch: Batch, user: User | None = None) -> Job:
    """Take an import out of the study at once. The job that is returned then deletes its rows."""
    study = batch.study
    with writing():
        current = lock_round(study)
        _check_can_undo(batch)
        rated_in = Rating.objects.filter(batch=batch).values("round")
        affected = list(study.rounds.filter(Q(pk=current.pk) | Q(pk__in=rated_in)))
        Hold.objects.filter(slot__text__batch=batch).delete()
        slots = Slot.objects.filter(text__in=Text.with_staged.filter(batch=batch))
        slots._raw_delete(slots.db)  # `delete` would first load every slot, while raters wait.
        Batch.objects.filter(pk=batch.pk).update(published=False, job=None)
        _reset_raters(batch)
        for round in affected:
            rounds.reseat(round)
        mark_results_stale(study)
        audit.record(study, user, f"Undid the import of {counted(len(batch.files), 'file')}: {listed(batch.files, 3)}")
        return runner.start(study, KIND, "Clear away an undone import", routine=True)


def _check_can_undo(batch: Batch) -> None:
    if not imports_of(batch.study).filter(pk=batch.pk).exists():
        raise Conflict("That import has already been undone.")
    for job in batch.study.jobs.filter(state=Job.State.RUNNING, routine=False):
        if leases.is_being_worked_on(job):
            raise Conflict(f"Wait for “{job.title}” to finish, then undo the import.")
    if reason := why_not_undo(batch):
        raise Conflict(f"This import cannot be undone. {reason}")


def clear_away(study: Study, is_stale: Callable[[Batch], bool]) -> None:
    # Newest first, since a later batch may hold ratings of an earlier one's texts.
    for batch in _unfinished(study).order_by("-pk"):
        if is_stale(batch):
            _discard(batch)


def _reset_raters(batch: Batch) -> None:
    """The study stops counting as simulated as soon as its last simulated ratings are out."""
    emptied = Member.objects.filter(study=batch.study, simulated=True, user=None, ratings__batch=batch)
    emptied.exclude(pk__in=Rating.objects.filter(member__simulated=True).values("member")).update(simulated=False)


def _unfinished(study: Study) -> QuerySet[Batch]:
    return study.batches.filter(published=False, summary__has_key="imported")
