"""Stored results, so that no page recounts the ratings."""

import hashlib
import json
import time
from dataclasses import asdict

from analysis.findings.refreshing import refresh_stored
from analysis.models import Result
from labeling.db import writing
from labeling.jobs.leases import Work
from labeling.models import Job, Study
from labeling.tables.options import Options

KIND = "analysis.results"
LAYOUT = 1  # Raise it when the stored parts or any statistic change, so that older results are passed over.
KEPT = 12  # for each study, beside its default results
DEFAULTS = Options()


def key_of(options: Options, split: str) -> str:
    return hashlib.sha256(json.dumps([LAYOUT, asdict(options), split], sort_keys=True).encode()).hexdigest()


def latest(study: Study, options: Options = DEFAULTS, split: str = "") -> Result | None:
    return Result.objects.filter(study=study, key=key_of(options, split)).first()


def store(study: Study, options: Options = DEFAULTS, split: str = "") -> Result:
    """Work out the results in this process, unless the stored ones are current."""
    from analysis.findings.compute import compute

    stored = latest(study, options, split)
    if stored and stored.fingerprint == study.fingerprint():
        return stored
    started, key = time.monotonic(), key_of(options, split)
    results, data = compute(study, options, split)
    seconds = time.monotonic() - started
    with writing():
        # Locking the study's row lets two workers that finish together store one after the other.
        Study.objects.select_for_update(no_key=True).get(pk=study.pk)
        mine = Result.objects.filter(study=study)
        others = mine.exclude(key__in=[key, key_of(DEFAULTS, "")]).order_by("-pk").values_list("pk", flat=True)
        (mine.filter(key=key) | mine.filter(pk__in=list(others[KEPT - 1 :]))).delete()
        return mine.create(study=study, key=key, fingerprint=data.fingerprint, seconds=seconds, content=results.content)


def refresh(study: Study, stored: Result | None, options: Options, split: str, *, at_once: bool = False) -> Job | None:
    """Ask a worker for new results if `stored` is out of date. Returns that job, or the last one if it failed."""
    params = {"options": asdict(options), "split": split}
    return refresh_stored(study, KIND, key_of(options, split), params, stored, at_once)


def run_unit(work: Work) -> None:
    store(work.job.study, Options(**work.job.params["options"]), work.job.params["split"])
