"""Finding the work that is due. Every worker does this; two that find the same unit do no harm."""

from collections.abc import Iterator
from datetime import timedelta

from django.utils import timezone

from labeling.db import writing
from labeling.jobs import leases, runner, wiping
from labeling.jobs.registry import all_kinds
from labeling.models import Job, Study, Unit

# A message may be lost with its broker, so one that nobody has claimed is sent again.
REPUBLISH_AFTER = timedelta(seconds=10)
UNITS_IN_FLIGHT = 16


def due_units() -> Iterator[int]:
    """The units to publish now, each noted as published."""
    now = timezone.now()
    for job in Job.objects.filter(state=Job.State.RUNNING, foreground=False):
        waiting = job.units.filter(finished=False).order_by("pk")[:UNITS_IN_FLIGHT]
        due = [
            unit.pk
            for unit in waiting
            if not leases.is_leased(unit) and (unit.published_at is None or unit.published_at < now - REPUBLISH_AFTER)
        ]
        if due:
            with writing():
                Unit.objects.filter(pk__in=due).update(published_at=now)
            yield from due


def upkeep() -> None:
    """Start the jobs that are due unasked, and tidy up after commands that were killed."""
    now = timezone.now()
    for study in Study.objects.all():
        for kind in all_kinds().values():
            kind.upkeep(study)
    for job in Job.objects.filter(state=Job.State.RUNNING, foreground=True):
        if job.units.filter(finished=False).exclude(owner="").exists() and not leases.is_being_worked_on(job):
            runner.pause(job, "The command that was running this job stopped.")
    # Nobody can see a hidden study to resume the job that deletes it.
    for job in Job.objects.filter(study__is_hidden=True, state__in=[Job.State.PAUSED, Job.State.FAILED]):
        runner.resume(job)
    wiping.wipe_if_due()
    old = Job.objects.filter(routine=True, finished_at__lt=now - timedelta(hours=1))
    if old.exists():
        with writing():
            old.delete()
