"""What the pages of measures, cities and words show, stored so that no page reads every text.

This is the job "analysis.summaries".
"""

import hashlib
import json
import time
from dataclasses import asdict
from datetime import timedelta

from django.utils import timezone

from analysis.measure_models import Summary
from labeling.models import Job, Study
from labeling.services import jobs
from labeling.services.leases import Work
from labeling.services.writing import writing
from labeling.tables.options import Options
from labeling.tables.reading import one_moment

KIND = "analysis.summaries"
LAYOUT = 1  # Raise it when a summary's parts or statistics change, so that older ones are passed over.
KEPT = 15


def latest(study: Study, subject: str, options: Options) -> Summary | None:
    return study.summaries.filter(key=_key(subject, options)).first()


def refresh(study: Study, subject: str, options: Options, stored: Summary | None, *, at_once: bool) -> Job | None:
    """Ask a worker for a new summary if `stored` is out of date. Returns that job, or the last one if it failed."""
    fingerprint, key = study.fingerprint(), _key(subject, options)
    if stored and stored.fingerprint == fingerprint:
        return None
    last = study.jobs.filter(kind=KIND, params__summary=key).order_by("-pk").first()
    if last and last.state == Job.State.RUNNING:
        return last
    if not at_once:
        if last and last.state == Job.State.FAILED and last.params["fingerprint"] == fingerprint:
            return last
        # While ratings stream in, a summary is out of date as soon as it is made. The page must not reload forever.
        if stored and timezone.now() < stored.created_at + timedelta(seconds=max(3, 3 * stored.seconds)):
            return None
    params = {"summary": key, "fingerprint": fingerprint, "subject": subject, "options": asdict(options)}
    return jobs.start(study, KIND, "Work out the results", params=params, routine=True)


def run_unit(work: Work) -> None:
    from analysis.tables.summaries import summarise

    study, params, started = work.job.study, work.job.params, time.monotonic()
    with one_moment():
        fingerprint = study.fingerprint()
        content = json.dumps(summarise(study, params["subject"], Options(**params["options"])), allow_nan=False)
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        study.summaries.filter(key=params["summary"]).delete()
        study.summaries.filter(
            pk__in=list(study.summaries.order_by("-pk").values_list("pk", flat=True)[KEPT:])
        ).delete()
        seconds = time.monotonic() - started
        study.summaries.create(key=params["summary"], fingerprint=fingerprint, seconds=seconds, content=content)


def _key(subject: str, options: Options) -> str:
    return hashlib.sha256(json.dumps([LAYOUT, subject, asdict(options)], sort_keys=True).encode()).hexdigest()
