"""Results that a worker computes and stores, and that pages only read.

A `ResultStore` turns one function into such a result. The stored copy is out of date once the study's fingerprint has
changed, and is passed over altogether once the code has.
"""

import hashlib
import json
import time
import zlib
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cache
from importlib.metadata import version
from typing import Any, Generic, TypeVar

import msgspec
from django.db.models import QuerySet
from django.utils import timezone

from labeling.bundled import SOURCE
from labeling.db import lock_study, writing
from labeling.errors import UserError
from labeling.jobs import rearranging, runner
from labeling.jobs.leases import Work
from labeling.models import Job, StoredResult, Study
from labeling.tables.options import Options
from labeling.tables.subsets import Subset, with_first_model
from labeling.tables.units import default_options

Content = TypeVar("Content")

KEPT = 12  # of one kind for each study, beside the one with the default options
FAILURE_STANDS = timedelta(minutes=5)


@cache
def code_version() -> str:
    """A hash of the source and its libraries' versions, so that no result outlives the code that made it."""
    digest = hashlib.sha256(json.dumps([version(name) for name in ("numpy", "pandas", "scipy")]).encode())
    for package in ("analysis", "labeling"):
        for path in sorted((SOURCE / package).rglob("*.py")):
            digest.update(path.read_text("utf-8").encode())
    return digest.hexdigest()


@dataclass(frozen=True)
class Stored(Generic[Content]):
    content: Content
    created_at: datetime
    is_current: bool


@dataclass(frozen=True)
class ResultStore(Generic[Content]):
    kind: str  # of its rows and its job. List it in `job_kinds`.
    content_type: type[Content]  # a dataclass of plain values
    compute: Callable[[Subset], Content]  # only reads, and sees the study at one moment
    fingerprint: Callable[[Study], str] = Study.fingerprint
    on_store: Callable[[StoredResult, Content], None] | None = None  # in the transaction that stores it

    def latest(self, study: Study, options: Options | None = None) -> Stored[Content] | None:
        row = self._readable(study, options or default_options(study)).first()
        if row is None:
            return None
        content = msgspec.msgpack.decode(zlib.decompress(row.content), type=self.content_type)
        return Stored(content, row.created_at, row.fingerprint == self.fingerprint(study))

    def current(self, study: Study, options: Options | None = None) -> Content:
        """The result as it is now, computed in this process if the stored one is out of date."""
        options = options or default_options(study)
        stored = self.latest(study, options)
        if stored and stored.is_current:
            return stored.content
        started = time.monotonic()
        with rearranging.snapshot(study):
            fingerprint = self.fingerprint(study)
            content = self.compute(Subset(study, with_first_model(study, options)))
        self._store(study, options, content, fingerprint, time.monotonic() - started)
        return content

    def refresh(
        self, study: Study, options: Options | None = None, *, at_once: bool = False, retry: bool = False
    ) -> Job | None:
        """For a page: have a worker compute the result if it is out of date. Returns that job, or one that failed.

        While ratings stream in, a result is out of date as soon as it is made, and a page that follows the job would
        reload forever. So a new result is left for a moment, unless it is wanted `at_once`.
        """
        options = options or default_options(study)
        row, fingerprint = self._readable(study, options).defer("content").first(), self.fingerprint(study)
        if row and row.fingerprint == fingerprint:
            return None
        last = self._last_job(study, options)
        if last and last.state == Job.State.RUNNING:
            return last
        if last and _has_just_failed(last) and last.params["fingerprint"] == fingerprint and not retry:
            return last
        if row and not at_once and _is_newer_than(row, seconds=max(3, 3 * row.seconds)):
            return None
        params = {
            "options": asdict(options),
            "key": _key(options),
            "fingerprint": fingerprint,
            "code_version": code_version(),
        }
        return runner.start(study, self.kind, "Work out the results", params=params, routine=True)

    def keep_current(self, study: Study) -> None:
        """Refresh the result though nobody is looking, in at most a twentieth of a worker's time."""
        options = default_options(study)
        row, last = self._readable(study, options).defer("content").first(), self._last_job(study, options)
        if (row and _is_newer_than(row, seconds=max(15, 20 * row.seconds))) or (last and _has_just_failed(last)):
            return
        self.refresh(study)

    def forget(self, study: Study) -> None:
        """Inside a transaction: have pages wait for a new result, where the old one would mislead."""
        study.stored_results.filter(kind=self.kind).delete()

    def run_unit(self, work: Work) -> None:
        # The page that asked could not read what other code stores, and would ask again forever.
        if work.job.params.get("code_version", code_version()) != code_version():
            raise UserError("The site and its worker run different versions of Trigpoint. Restart both.")
        self.current(work.job.study, Options.of_job(work.job.params))

    def _readable(self, study: Study, options: Options) -> QuerySet[StoredResult]:
        return study.stored_results.filter(kind=self.kind, key=_key(options), code_version=code_version())

    def _last_job(self, study: Study, options: Options) -> Job | None:
        asked = study.jobs.filter(kind=self.kind, params__key=_key(options), params__code_version=code_version())
        return asked.order_by("-pk").first()

    def _store(self, study: Study, options: Options, content: Content, fingerprint: str, seconds: float) -> None:
        row = StoredResult(
            study=study,
            kind=self.kind,
            key=_key(options),
            code_version=code_version(),
            fingerprint=fingerprint,
            seconds=seconds,
            content=zlib.compress(msgspec.msgpack.encode(content, enc_hook=_plain_number), level=1),
        )
        with writing():
            lock_study(study)  # Two workers may finish together.
            of_kind = study.stored_results.filter(kind=self.kind)
            of_kind.filter(key=row.key).delete()
            row.save()
            newest_first = (
                of_kind.exclude(key=_key(default_options(study))).order_by("-pk").values_list("pk", flat=True)
            )
            of_kind.filter(pk__in=list(newest_first[KEPT:])).delete()
            if self.on_store:
                self.on_store(row, content)


def _key(options: Options) -> str:
    return hashlib.sha256(json.dumps(asdict(options), sort_keys=True).encode()).hexdigest()


def _has_just_failed(job: Job) -> bool:
    is_recent = job.finished_at is not None and timezone.now() < job.finished_at + FAILURE_STANDS
    return job.state == Job.State.FAILED and is_recent


def _is_newer_than(row: StoredResult, seconds: float) -> bool:
    return timezone.now() < row.created_at + timedelta(seconds=seconds)


def _plain_number(numpy_scalar: Any) -> object:
    return numpy_scalar.item()
