"""Stored snapshots of agreement, kept current as ratings arrive. This is the job "labeling.agreement"."""

import time
from datetime import timedelta
from typing import TYPE_CHECKING

from django.db.models import Max
from django.utils import timezone

from labeling.models import AgreementSnapshot, Job, Rating, Study
from labeling.services import jobs
from labeling.services.leases import Work
from labeling.services.writing import writing

if TYPE_CHECKING:
    import pandas as pd

    from labeling.tables.frames import StudyData

KIND = "labeling.agreement"


def latest(study: Study) -> AgreementSnapshot | None:
    return study.snapshots.select_related("round__codebook").order_by("-pk").first()


def current(study: Study) -> AgreementSnapshot:
    """A snapshot of the ratings as they are now, taken in this process if the stored one is out of date."""
    snapshot = latest(study)
    return snapshot if snapshot and snapshot.fingerprint == study.fingerprint() else take_snapshot(study)


def refresh(study: Study, *, at_once: bool = False) -> Job | None:
    """Ask a worker for a new snapshot if the latest is out of date, and return that job."""
    snapshot = latest(study)
    if (
        snapshot.fingerprint == study.fingerprint()
        if snapshot
        else not study.members.filter(ratings__isnull=False).exists()
    ):
        return None
    # While ratings stream in, spend at most a twentieth of the time on this.
    if (
        snapshot
        and not at_once
        and timezone.now() < snapshot.created_at + timedelta(seconds=max(15, 20 * snapshot.seconds))
    ):
        return None
    last = study.jobs.filter(kind=KIND).order_by("-pk").first()
    if last and (
        last.state == Job.State.RUNNING
        or last.state == Job.State.FAILED
        and timezone.now() < last.created_at + timedelta(minutes=5)
    ):
        return last
    return jobs.start(study, KIND, "Work out agreement", routine=True)


def run_unit(work: Work) -> None:
    current(work.job.study)


def measure(data: "StudyData") -> "pd.DataFrame":
    from labeling.reliability import agreement

    return agreement(data.ratings, data.codebook, places=data.texts.set_index("id")["place"])


def take_snapshot(study: Study) -> AgreementSnapshot:
    from labeling.tables.frames import load_study

    started = time.monotonic()
    data = load_study(study, model_labels=False)
    table = measure(data)
    rows = [
        {name: None if value != value else value for name, value in row.items()} for row in table.to_dict("records")
    ]
    last = Rating.objects.filter(round__study=study).aggregate(last=Max("pk", default=0))["last"]
    round = study.round
    with writing():
        # One snapshot an hour is history enough.
        this_hour = timezone.now().replace(minute=0, second=0, microsecond=0)
        study.snapshots.filter(round=round, created_at__gte=this_hour).delete()
        return AgreementSnapshot.objects.create(
            study=study,
            round=round,
            fingerprint=data.fingerprint,
            n_ratings=len(data.ratings),
            last_rating_id=last,
            simulated=data.simulated,
            columns=list(table.columns),
            rows=rows,
            seconds=time.monotonic() - started,
        )
