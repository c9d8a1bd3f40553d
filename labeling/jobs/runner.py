"""Starting, running and steering jobs. The database is the record; Celery only carries it out."""

import errno
import logging
import math
import time
from collections.abc import Callable, Iterable
from typing import Any

from django.contrib.auth.models import User
from django.db import InterfaceError, OperationalError, connection
from django.utils import timezone
from django.utils.translation import gettext_noop

from labeling import audit
from labeling.db import is_web_process, writing
from labeling.errors import Conflict, UserError
from labeling.jobs import leases
from labeling.jobs.leases import Interrupted, Work
from labeling.jobs.registry import all_kinds, kind_of
from labeling.models import Job, Study, Unit

logger = logging.getLogger(__name__)
ACTIONS = ["pause", "resume", "cancel"]
MAX_ATTEMPTS = 20  # A restart of the site counts too, and a long job may see many.
PAGE_WAITS_SECONDS = 4
HAS_TAKEN_EFFECT = "has_taken_effect"  # in a job's params, from when it is too late to stop it
DISK_FULL = gettext_noop("The disk is full, so nothing more could be stored. Free some space and try again.")


def start(
    study: Study,
    kind: str,
    title: str,
    *,
    params: dict[str, Any] | None = None,
    units: Iterable[dict[str, Any]] = ({},),
    user: User | None = None,
    **fields: Any,
) -> Job:
    """Record a job for a worker to take. A command passes `foreground=True`, then calls `run_now`.

    `fields` are other fields of `Job`: total, next_url, foreground, routine.
    """
    with writing():
        job = Job.objects.create(
            study=study, kind=kind, title=title[:300], params=params or {}, created_by=user, **fields
        )
        Unit.objects.bulk_create(Unit(job=job, params=unit) for unit in units)
        _finish_if_complete(job)
    return job


def run_now(job: Job, on_progress: Callable[[Job], None] | None = None) -> Job:
    """Do a job in this process. Raises `UserError` if it does not finish."""
    try:
        while job.state == Job.State.RUNNING:
            waiting = job.units.filter(finished=False).order_by("pk").values_list("pk", flat=True)
            if not any(run_unit(pk, on_progress) for pk in waiting):
                time.sleep(0.2)  # others hold what is left
            job.refresh_from_db()
    except Job.DoesNotExist:
        raise UserError("The job, or its whole study, was deleted meanwhile.") from None
    except KeyboardInterrupt:
        pause(job, "Interrupted.")
        raise
    if job.state != Job.State.DONE:
        raise UserError(job.message, job.problems)
    return job


def run_while_they_wait(job: Job) -> None:
    """As `run_now`. But a page cannot wait for minutes, so a web process leaves the rest of a long job to a worker."""
    if not is_web_process():
        run_now(job)
        return
    deadline = time.monotonic() + PAGE_WAITS_SECONDS
    waiting = Unit.objects.filter(job=job.pk, finished=False, job__state=Job.State.RUNNING)
    while (left := deadline - time.monotonic()) > 0 and (unit := waiting.first()):
        if not run_unit(unit.pk, seconds=left):
            time.sleep(0.05)


def run_unit(unit_id: int, on_progress: Callable[[Job], None] | None = None, seconds: float = math.inf) -> bool:
    """Do a unit if it is free to take, and say whether it was. A repeated message finds it taken."""
    unit = leases.claim(unit_id)
    if unit is None:
        return False
    work = Work(unit, on_progress, seconds)
    try:
        if unit.attempts > MAX_ATTEMPTS:
            raise UserError(f"The work was cut short {MAX_ATTEMPTS} times. The machine may be short of memory.")
        with leases.kept_alive(unit):
            kind_of(unit.job).run_unit(work)
            with work.commit():
                work.finish()
                _finish_if_complete(Job.objects.get(pk=unit.job_id))
    except Interrupted:
        if Job.objects.filter(pk=unit.job_id, state=Job.State.CANCELLED).exists():
            _abandon(unit.job)
    except UserError as error:
        _fail(unit.job, error.message, error.problems)
    except Exception as error:
        if is_disk_full(error):
            _fail(unit.job, DISK_FULL)
        elif isinstance(error, OperationalError | InterfaceError):
            logger.warning("The database did not answer (%s). Job %s will go on.", error, unit.job_id)
            connection.close()
        elif Job.objects.filter(pk=unit.job_id).exists():  # Otherwise its study was deleted under it.
            logger.exception("Job %s failed", unit.job_id)
            _fail(unit.job, f"A fault in Trigpoint stopped this job ({type(error).__name__}). The log has the details.")
    finally:
        leases.release(unit)
    return True


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return isinstance(error, OperationalError) and any(s in str(error) for s in ("disk is full", "No space left"))


def pause(job: Job, message: str = "Paused.") -> None:
    _stop(job, [Job.State.RUNNING], state=Job.State.PAUSED, message=message)


def resume(job: Job, *, foreground: bool = False) -> None:
    """Go on with a paused or failed job. Finished units are not done again."""
    stopped = [Job.State.PAUSED, Job.State.FAILED]
    with writing():
        if _move(
            job, stopped, state=Job.State.RUNNING, message="", problems=[], finished_at=None, foreground=foreground
        ):
            job.units.filter(finished=False).update(attempts=0, published_at=None)
            _finish_if_complete(job)


def cancel(job: Job) -> None:
    unfinished = [Job.State.RUNNING, Job.State.PAUSED, Job.State.FAILED]
    moved = _stop(job, unfinished, state=Job.State.CANCELLED, message="Cancelled.", finished_at=timezone.now())
    # A unit under way clears up for itself when it notices.
    if moved and not leases.is_being_worked_on(job):
        _abandon(job)


def control(job: Job, action: str, user: User) -> None:
    """Do one of `ACTIONS` for an admin."""
    if action not in ACTIONS:
        raise UserError("A job can be paused, resumed or cancelled.")
    before = job.state
    if action == "pause":
        pause(job)
    elif action == "resume":
        resume(job)
    else:
        cancel(job)
    audit.record(job.study, user, f"Asked to {action} the job: {job.title}")
    if action != "resume" and job.params.get(HAS_TAKEN_EFFECT) and job.state != before:
        raise Conflict(f"It was too late to {action} this job. {job.message}")


def _stop(job: Job, allowed: list[Job.State], **fields: Any) -> bool:
    """A job whose outcome already stands is done, and must not seem to have been held back."""
    with writing():
        params = Job.objects.select_for_update(no_key=True).filter(pk=job.pk).values_list("params", flat=True).first()
        if not (params or {}).get(HAS_TAKEN_EFFECT):
            return _move(job, allowed, **fields)
        _move(job, allowed, state=Job.State.DONE, finished_at=timezone.now())
    return False


def _fail(job: Job, message: str, problems: Iterable[str] = ()) -> None:
    # Clear up first: on a full disk, that frees the room to record the failure.
    _abandon(job)
    fields = {"message": message, "problems": list(problems), "finished_at": timezone.now()}
    _move(job, [Job.State.RUNNING], state=Job.State.FAILED, **fields)


def _finish_if_complete(job: Job) -> None:
    if not job.units.filter(finished=False).exists():
        kind_of(job).finish(job)
        _move(job, [Job.State.RUNNING], state=Job.State.DONE, finished_at=timezone.now())


def _move(job: Job, allowed: list[Job.State], **fields: Any) -> bool:
    with writing():
        moved = Job.objects.filter(pk=job.pk, state__in=allowed).update(**fields)
    if moved:
        job.refresh_from_db()
    return bool(moved)


def _abandon(job: Job) -> None:
    if kind := all_kinds().get(job.kind):
        kind.abandon(job)
