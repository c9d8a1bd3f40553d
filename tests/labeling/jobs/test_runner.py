import errno
import socket
import types
from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.errors import UserError
from labeling.jobs import dispatch, leases, runner
from labeling.jobs.registry import KINDS, JobKind
from labeling.models import AgreementSnapshot, Job, StoredResult, Unit
from tests.helpers import add_member, add_texts, rate, run_jobs


@pytest.fixture
def kind(monkeypatch):
    """A kind of job that records its calls, and does whatever the test puts in `step`."""
    module = types.SimpleNamespace(calls=[], step=lambda work: None)
    module.run_unit = lambda work: (module.calls.append(work.unit.params.get("n")), module.step(work))
    module.finish = lambda job: module.calls.append("finish")
    module.abandon = lambda job: module.calls.append("abandon")
    monkeypatch.setitem(KINDS, "labeling.trial", JobKind(module.run_unit, module.finish, module.abandon))
    return module


@pytest.fixture
def job(study, kind):
    return runner.start(study, "labeling.trial", "Trial", units=[{"n": 1}, {"n": 2}])


def first_unit(job):
    return job.units.order_by("pk")[0].pk


def lease_to(job, owner, seconds):
    Unit.objects.filter(pk=first_unit(job)).update(
        owner=owner, leased_until=timezone.now() + timedelta(seconds=seconds)
    )


def fail_with(error):
    def step(work):
        raise error

    return step


def test_a_repeated_message_does_the_work_once(job, kind):
    for unit in [*job.units.order_by("pk")] * 2:
        runner.run_unit(unit.pk)
    assert kind.calls == [1, 2, "finish"]
    assert Job.objects.get().state == "done"


def test_a_unit_is_taken_over_only_when_its_lease_is_out_or_its_process_dead(job):
    lease_to(job, "elsewhere 1 a", 20)
    assert leases.claim(first_unit(job)) is None
    lease_to(job, "elsewhere 1 a", -1)
    assert leases.claim(first_unit(job))
    assert leases.claim(first_unit(job)) is None
    lease_to(job, f"{socket.gethostname()} {2**22 + 1} a", 20)
    assert leases.claim(first_unit(job))


def test_a_worker_that_lost_its_lease_stores_nothing(job, kind):
    kind.step = lambda work: (lease_to(job, "elsewhere 1 a", 20), work.update(message="Mine"))
    runner.run_unit(first_unit(job))
    assert (Job.objects.get().message, job.units.filter(finished=True).count()) == ("", 0)


def test_a_paused_job_resumes_without_repeating_finished_units(job, kind):
    runner.run_unit(first_unit(job))
    runner.pause(job)
    assert list(dispatch.due_units()) == []
    runner.resume(job)
    runner.run_now(job)
    assert kind.calls == [1, 2, "finish"]


def test_a_job_cancelled_midway_clears_up_once_its_unit_stops(job, kind):
    kind.step = lambda work: runner.cancel(job)
    with pytest.raises(UserError, match="Cancelled"):
        runner.run_now(job)
    assert kind.calls == [1, "abandon"]


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (UserError("Row 3 has no text."), "Row 3 has no text."),
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (KeyError("secret"), r"A fault in Trigpoint stopped this job \(KeyError\)"),
    ],
)
def test_a_failure_names_its_cause_and_clears_up(job, kind, error, message):
    kind.step = fail_with(error)
    with pytest.raises(UserError, match=message):
        runner.run_now(job)
    assert kind.calls == [1, "abandon"]


def test_a_unit_that_keeps_killing_its_worker_fails_the_job(job, kind):
    job.units.update(attempts=runner.MAX_ATTEMPTS)
    with pytest.raises(UserError, match="cut short"):
        runner.run_now(job)
    assert 1 not in kind.calls


def test_a_lost_message_is_sent_again_after_a_while(job):
    assert len(list(dispatch.due_units())) == 2
    assert list(dispatch.due_units()) == []
    job.units.update(published_at=timezone.now() - dispatch.REPUBLISH_AFTER)
    assert len(list(dispatch.due_units())) == 2


def test_a_killed_commands_job_is_paused_not_taken_by_a_worker(job):
    Job.objects.update(foreground=True)
    lease_to(job, "elsewhere 1 a", -1)
    dispatch.upkeep()
    assert (Job.objects.get().state, list(dispatch.due_units())) == ("paused", [])


def test_agreement_snapshots_follow_the_ratings(study):
    add_texts(study, 2)
    a, b = add_member(study, "A"), add_member(study, "B")
    dispatch.upkeep()
    assert not Job.objects.exists()
    rate(a, "joy")
    rate(b, "joy")
    dispatch.upkeep()
    run_jobs()
    rate(a)
    rate(b)
    for stored in (StoredResult, AgreementSnapshot):
        stored.objects.update(created_at=timezone.now() - timedelta(hours=2))
    dispatch.upkeep()
    run_jobs()
    joy = [
        (s.n_ratings, row["alpha"]) for s in study.snapshots.order_by("pk") for row in s.rows if row["label"] == "joy"
    ]
    assert joy == [(2, None), (4, 1.0)]
