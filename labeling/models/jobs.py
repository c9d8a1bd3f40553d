from django.conf import settings
from django.db import models

from labeling.models.studies import Study


class Job(models.Model):
    """The record of a piece of background work. See `labeling.jobs`."""

    class State(models.TextChoices):
        RUNNING = "running"
        PAUSED = "paused"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    study = models.ForeignKey(Study, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=60)
    title = models.CharField(max_length=300)
    params = models.JSONField(default=dict)
    state = models.CharField(max_length=12, choices=State, default=State.RUNNING, db_index=True)
    foreground = models.BooleanField(default=False)  # a command is running it, so workers leave it alone
    routine = models.BooleanField(default=False)  # upkeep that nobody asked for: unlisted, and deleted once old
    done = models.PositiveBigIntegerField(default=0)
    total = models.PositiveBigIntegerField(default=0)
    message = models.TextField(blank=True)  # the current step, the outcome, or why it stopped
    problems = models.JSONField(default=list)  # errors or warnings, a line each
    next_url = models.CharField(max_length=500, blank=True)  # the page that shows its outcome
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)

    @property
    def percent(self) -> int:
        return 100 if self.state == self.State.DONE else min(99, 100 * self.done // (self.total or 1))


class Unit(models.Model):
    """A part of a job that one worker does at a time, under a lease."""

    job = models.ForeignKey(Job, models.CASCADE, related_name="units")
    params = models.JSONField(default=dict)
    finished = models.BooleanField(default=False)
    attempts = models.PositiveIntegerField(default=0)
    owner = models.CharField(max_length=300, blank=True)
    leased_until = models.DateTimeField(null=True)
    published_at = models.DateTimeField(null=True)


class Rearrangement(models.Model):
    """What is still to do of a change that is too large for one transaction. See `jobs/rearranging.py`."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="rearrangements")
    kind = models.CharField(max_length=60)
    created_at = models.DateTimeField(auto_now_add=True)
    # Last, so that SQLite reads the other columns without paging through it.
    params = models.JSONField(default=dict)
