"""Changes that reach too many rows for one transaction.

An action stores what was decided, with a `Rearrangement` that says what follows from it. That is then carried out in
short steps, by the process that decided it or, if that dies, by a worker. A small one is done in the same transaction.

Meanwhile raters go on, and each slot that they meet is brought up to date first. Whatever rests on the whole study
waits for the end, in `snapshot`, `settled` or `planned`. A study's rearrangements are carried out in their order.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from contextvars import ContextVar
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from django.db.models import QuerySet
from django.utils import timezone

from labeling.db import (
    after_writing,
    is_reading,
    is_web_process,
    is_writing,
    lock_round,
    mark_results_stale,
    read_snapshot,
    writing,
)
from labeling.errors import UserError
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.jobs.registry import REARRANGEMENTS, all_kinds
from labeling.models import Job, Rearrangement, Round, Study
from labeling.steps import Item, Transaction, in_steps

Plan = TypeVar("Plan")

KIND = "labeling.rearranging"
AT_ONCE = 1000  # texts
_ATTEMPTS = 3
_FAILURE_STANDS = timedelta(minutes=1)
_is_carrying_out = ContextVar("is_carrying_out", default=False)


class _Overtaken(Exception):
    """Another process has carried out the rest, inside a transaction of its own."""


class Steps:
    """What the function of a rearrangement gets. It runs again after a crash, so every step must bear repeating."""

    def __init__(self, row: Rearrangement, transaction: Transaction = nullcontext) -> None:
        self.study, self.params = row.study, row.params
        self.is_at_once = row.pk is None
        self._stored = Rearrangement.objects.filter(pk=row.pk)
        self._transaction = transaction

    @contextmanager
    def commit(self) -> Iterator[None]:
        """A transaction that holds the round's lock."""
        with self._transaction():
            if not self.is_at_once:
                lock_round(self.study)
                if not self._stored.exists():
                    raise _Overtaken
            yield

    def write(self, items: Sequence[Item], write: Callable[[Sequence[Item]], object]) -> None:
        in_steps(items, write, self.commit)

    def remember(self, **facts: Any) -> None:
        """For a fact that the steps themselves will blur."""
        self.params |= facts
        with self.commit():
            self._stored.update(params=self.params)

    def end(self) -> None:
        """Inside `commit`, for a last step that must not be repeated. Otherwise returning does it."""
        self._stored.delete()


def begin(study: Study, kind: str, params: dict[str, Any], *, is_small: bool) -> None:
    """The caller holds the round's lock. The steps follow its outermost `writing()`."""
    row = Rearrangement(study=study, kind=kind, params=params)
    mark_results_stale(study)
    if is_small and not is_under_way(study):
        _carry_out(row, nullcontext)
    else:
        row.save()
        if not _is_carrying_out.get():  # Otherwise it comes next in any case.
            after_writing(partial(_go_ahead, study))


def are_few(rows: QuerySet[Any]) -> bool:
    return not rows[AT_ONCE : AT_ONCE + 1].exists()


def is_under_way(study: Study) -> bool:
    return study.rearrangements.exists()


def finish(study: Study) -> None:
    """Return once the study has no rearrangement left, having done those that nobody else is doing."""
    while is_under_way(study) and not is_reading():  # A snapshot would never see the end.
        if is_writing():  # Nobody else can, while this transaction has the lock.
            lock_round(study)
            _carry_out_all(study, nullcontext)
        elif job := _job(study):
            _run(job, runner.run_now)


def _go_ahead(study: Study) -> None:
    if is_under_way(study) and (job := _job(study)):
        _run(job, runner.run_while_they_wait)
    if not is_web_process():
        finish(study)  # A job that was just ending may have missed it.


def _run(job: Job, run: Callable[[Job], object]) -> None:
    with suppress(UserError):
        run(job)
    if failed := Job.objects.filter(pk=job.pk, state=Job.State.FAILED).first():
        raise UserError(f"A change to the study is stored, and will be carried out later. {failed.message}")


@contextmanager
def snapshot(study: Study) -> Iterator[None]:
    """`read_snapshot`, at a moment when no change to the study is half done."""
    is_inside_another = is_reading()
    while True:
        finish(study)
        with read_snapshot():
            if is_inside_another or not is_under_way(study):
                yield
                return


@contextmanager
def settled(study: Study) -> Iterator[Round]:
    """`writing` with `lock_round`, at a moment when no change to the study is half done."""
    while True:
        finish(study)
        with writing():
            if not (round := lock_round(study)).is_rearranging:
                yield round
                return


@contextmanager
def planned(
    study: Study, make: Callable[[Round], Plan], still_holds: Callable[[Round, Plan], bool] = lambda *_: True
) -> Iterator[tuple[Round, Plan]]:
    """`settled`, with a plan that was made beforehand, without the lock.

    It is made again if an admin changed the study in between. What raters did meanwhile is for `still_holds` to judge.
    """
    revision = Study.objects.filter(pk=study.pk).values_list("revision", flat=True)
    for _ in range(0 if is_writing() else _ATTEMPTS):
        with snapshot(study):
            seen, plan = revision.get(), make(study.round)
        with writing():
            round = lock_round(study)
            if revision.get() == seen and still_holds(round, plan):
                yield round, plan
                return
    with settled(study) as round:
        yield round, make(round)


def run_unit(work: Work) -> None:
    before = _is_carrying_out.set(True)
    try:
        _carry_out_all(work.job.study, work.commit)
    finally:
        _is_carrying_out.reset(before)


def keep_going(study: Study) -> None:
    """A worker takes over a job whose process has died. This is for one that failed, or was never started."""
    if is_under_way(study):
        just_failed = study.jobs.filter(state=Job.State.FAILED, finished_at__gt=timezone.now() - _FAILURE_STANDS)
        if not just_failed.filter(kind=KIND).exists():
            _job(study)


def _job(study: Study) -> Job | None:
    with writing():
        lock_round(study)
        if not is_under_way(study):
            return None
        job = study.jobs.filter(kind=KIND, state__in=[Job.State.RUNNING, Job.State.PAUSED, Job.State.FAILED]).first()
        if job and job.state != Job.State.RUNNING:
            runner.resume(job)
        return job or runner.start(study, KIND, "Carry out a change", routine=True)


def _carry_out_all(study: Study, transaction: Transaction) -> None:
    while row := study.rearrangements.order_by("pk").first():
        with suppress(_Overtaken):
            _carry_out(row, transaction)
        with transaction():
            lock_round(study)  # A rater may be reading it.
            Rearrangement.objects.filter(pk=row.pk).delete()


def _carry_out(row: Rearrangement, transaction: Transaction) -> None:
    all_kinds()
    REARRANGEMENTS[row.kind](Steps(row, transaction))
