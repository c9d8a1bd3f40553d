"""Stored snapshots of agreement, kept current as ratings arrive."""

import time
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.db.models import Max, Q
from django.utils import timezone

from labeling.db import writing
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import AgreementSnapshot, Job, Rating, Study
from labeling.tables.options import Options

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
    snapshot, now = latest(study), timezone.now()
    if snapshot is None:
        if not Rating.objects.filter(round__study=study).exists():
            return None
    elif snapshot.fingerprint == study.fingerprint():
        return None
    elif not at_once and now < snapshot.created_at + timedelta(seconds=max(15, 20 * snapshot.seconds)):
        return None  # While ratings stream in, spend at most a twentieth of the time on this.
    recently_failed = Q(state=Job.State.FAILED, finished_at__gt=now - timedelta(minutes=5))
    under_way = study.jobs.filter(Q(state=Job.State.RUNNING) | recently_failed, kind=KIND).first()
    return under_way or runner.start(study, KIND, "Work out agreement", routine=True)


def run_unit(work: Work) -> None:
    current(work.job.study)


def measure(data: "StudyData") -> "pd.DataFrame":
    from labeling.reliability import agreement

    return agreement(data.ratings, data.codebook, places=data.texts.set_index("id")["place"])


def take_snapshot(study: Study) -> AgreementSnapshot:
    from labeling.tables.frames import load_selection

    started = time.monotonic()
    data = load_selection(study, Options(), model_labels=False)
    table = measure(data)
    by_round = _by_round(study, data) if study.round.number > 1 else []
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
            rows=_records(table),
            by_round=by_round,
            seconds=time.monotonic() - started,
        )


def _by_round(study: Study, data: "StudyData") -> list[dict[str, Any]]:
    """Each round's agreement on its own ratings, to show whether a revised codebook helped."""
    from labeling.reliability import agreement
    from labeling.tables.answers import answers_frame
    from labeling.tables.reading import raw_rows

    found = []
    for round in study.rounds.select_related("codebook").order_by("number"):
        codebook, counted = round.codebook.content, Rating.objects.counted().filter(round=round)
        keys, answers = answers_frame(
            raw_rows(counted.values_list("text", "member", "values")), ["id", "rater"], codebook
        )
        if len(keys):
            rows = _records(agreement(keys.join(answers), codebook, places=data.texts["place"]))
            found.append(
                {"number": round.number, "version": round.codebook.version, "n_ratings": len(keys), "rows": rows}
            )
    return found


def _records(table: "pd.DataFrame") -> list[dict[str, Any]]:
    return [
        {name: None if value != value else value for name, value in row.items()} for row in table.to_dict("records")
    ]
