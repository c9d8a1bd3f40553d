"""When a page asks a worker to work out afresh what it has stored."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from analysis.models import Result
from analysis.models.measures import Summary
from labeling.jobs import runner
from labeling.models import Job, Study


def refresh_stored(
    study: Study, kind: str, key: str, params: dict[str, Any], stored: Result | Summary | None, at_once: bool
) -> Job | None:
    """Start a job if `stored` is out of date. Returns that job, or the last one if it failed on this very data."""
    fingerprint = study.fingerprint()
    if stored and stored.fingerprint == fingerprint:
        return None
    last = study.jobs.filter(kind=kind, params__key=key).order_by("-pk").first()
    if last and last.state == Job.State.RUNNING:
        return last
    if not at_once:
        if last and last.state == Job.State.FAILED and last.params["fingerprint"] == fingerprint:
            return last
        # While ratings stream in, results are out of date as soon as they are made. The page must not reload forever.
        if stored and timezone.now() < stored.created_at + timedelta(seconds=max(3, 3 * stored.seconds)):
            return None
    params = params | {"key": key, "fingerprint": fingerprint}
    return runner.start(study, kind, "Work out the results", params=params, routine=True)
