"""What the pages of measures, cities and words show, stored so that no page reads every text.

This is the job "analysis.summaries".
"""

import hashlib
import json
import time
from dataclasses import asdict

from analysis.findings.refreshing import refresh_stored
from analysis.models.measures import Summary
from labeling.db import read_snapshot, writing
from labeling.jobs.leases import Work
from labeling.models import Job, Study
from labeling.tables.options import Options

KIND = "analysis.summaries"
LAYOUT = 1  # Raise it when a summary's parts or statistics change, so that older ones are passed over.
KEPT = 15


def latest(study: Study, subject: str, options: Options) -> Summary | None:
    return study.summaries.filter(key=_key(subject, options)).first()


def refresh(study: Study, subject: str, options: Options, stored: Summary | None, *, at_once: bool) -> Job | None:
    """Ask a worker for a new summary if `stored` is out of date. Returns that job, or the last one if it failed."""
    params = {"subject": subject, "options": asdict(options)}
    return refresh_stored(study, KIND, _key(subject, options), params, stored, at_once)


def run_unit(work: Work) -> None:
    from analysis.measures.summaries import summarise

    study, params, started = work.job.study, work.job.params, time.monotonic()
    with read_snapshot():
        fingerprint = study.fingerprint()
        content = json.dumps(summarise(study, params["subject"], Options(**params["options"])), allow_nan=False)
    with writing():
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        study.summaries.filter(key=params["key"]).delete()
        study.summaries.filter(
            pk__in=list(study.summaries.order_by("-pk").values_list("pk", flat=True)[KEPT:])
        ).delete()
        seconds = time.monotonic() - started
        study.summaries.create(key=params["key"], fingerprint=fingerprint, seconds=seconds, content=content)


def _key(subject: str, options: Options) -> str:
    return hashlib.sha256(json.dumps([LAYOUT, subject, asdict(options)], sort_keys=True).encode()).hexdigest()
