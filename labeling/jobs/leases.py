"""Who is doing a unit of a job. A worker that has lost its lease can store nothing more."""

import math
import os
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

import psutil
from django.db import Error, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from labeling.db import writing
from labeling.models import Job, Unit

LEASE = timedelta(seconds=30)
SECONDS_BETWEEN_REPORTS = 0.5


class Interrupted(Exception):
    """The job was paused or cancelled, its time here is up, or another worker has taken the unit over."""


class Work:
    """What a job's `run_unit` gets."""

    def __init__(self, unit: Unit, on_progress: Callable[[Job], None] | None = None, seconds: float = math.inf) -> None:
        self.unit, self.job = unit, unit.job
        self._deadline = time.monotonic() + seconds
        self._on_progress = on_progress
        self._reported_at = 0.0

    @contextmanager
    def commit(self, *, even_if_stopped: bool = False) -> Iterator[None]:
        """A transaction that happens only while this worker owns the unit and the job is running."""
        if time.monotonic() > self._deadline:
            raise Interrupted
        with writing():
            # Locking the job's row also makes its units complete one after another.
            state = (
                Job.objects.select_for_update(no_key=True)
                .values_list("state", flat=True)
                .filter(pk=self.job.pk)
                .first()
            )
            stopped = state != Job.State.RUNNING and not even_if_stopped
            if stopped or not _owned(self.unit).update(leased_until=timezone.now() + LEASE):
                raise Interrupted
            yield

    def finish(self) -> None:
        """Inside `commit`, mark the unit finished together with its result. Otherwise returning does it."""
        _owned(self.unit).update(finished=True)

    def progress(self, done: int, total: int, message: str = "") -> None:
        """Report how far the whole job is. Cheap to call often. Raises `Interrupted` if it should stop."""
        if time.monotonic() - self._reported_at >= SECONDS_BETWEEN_REPORTS:
            self.update(done=done, total=total, message=message)

    def update(self, **fields: Any) -> None:
        """Set fields of the job now, such as its last `message`, its `problems`, or `done=F("done") + 1`."""
        self._reported_at = time.monotonic()
        with self.commit():
            Job.objects.filter(pk=self.job.pk).update(**fields)
        if self._on_progress:
            self._on_progress(Job.objects.get(pk=self.job.pk))


def claim(unit_id: int) -> Unit | None:
    free = Unit.objects.filter(pk=unit_id, finished=False, job__state=Job.State.RUNNING)
    unit = free.first()
    if unit is None or is_leased(unit):
        return None
    owner = f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"
    with writing():
        # Of two workers that both saw it free, only the first finds the old lease still in place.
        taken = Unit.objects.filter(
            pk=unit_id, finished=False, owner=unit.owner, leased_until=unit.leased_until
        ).update(owner=owner, leased_until=timezone.now() + LEASE, attempts=F("attempts") + 1)
    return Unit.objects.select_related("job__study").filter(pk=unit_id, owner=owner).first() if taken else None


def release(unit: Unit) -> None:
    # If the database is away, the lease runs out by itself.
    with suppress(Error), writing():
        _owned(unit).update(owner="", leased_until=None, published_at=None)


def is_leased(unit: Unit) -> bool:
    if unit.leased_until is None or unit.leased_until < timezone.now():
        return False
    host, pid, _ = unit.owner.rsplit(" ", 2)
    # A process of this machine that has died need not be waited for.
    return host != socket.gethostname() or _is_alive(int(pid))


def is_being_worked_on(job: Job) -> bool:
    return any(map(is_leased, job.units.filter(finished=False).exclude(owner="")))


@contextmanager
def kept_alive(unit: Unit) -> Iterator[None]:
    over = threading.Event()

    def renew() -> None:
        while not over.wait(LEASE.total_seconds() / 3):
            with suppress(Error), writing():
                _owned(unit).update(leased_until=timezone.now() + LEASE)
            connection.close()

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        over.set()


def _owned(unit: Unit) -> QuerySet[Unit]:
    return Unit.objects.filter(pk=unit.pk, owner=unit.owner)


def _is_alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
