"""Pausing and excluding raters, and undoing either."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils import timezone

from labeling import audit
from labeling.db import lock_round, mark_results_stale, writing
from labeling.errors import UserError
from labeling.models import Member, Study
from labeling.models.crowd import Participant
from labeling.rating import queue, rounds

ACTIVE, PAUSED, EXCLUDED = Member.Status.ACTIVE, Member.Status.PAUSED, Member.Status.EXCLUDED
_LOGGED = {ACTIVE: "Made active again", PAUSED: "Paused", EXCLUDED: "Excluded"}


def set_status(study: Study, members: Iterable[Member], status: str, by: User | None = None, reason: str = "") -> int:
    """Returns how many changed. No rating is ever deleted: an excluded rater's only lose their seats."""
    if status not in Member.Status.values:
        raise UserError(f"The status must be one of: {', '.join(Member.Status.values)}.")
    with writing():
        round = lock_round(study)
        changed = list(study.members.filter(pk__in=[member.pk for member in members]).exclude(status=status))
        if status == PAUSED and (excluded := next((m for m in changed if m.status == EXCLUDED), None)):
            raise UserError(f"{excluded} is excluded. Pausing would put their ratings back in the results.")
        moves_results = any(EXCLUDED in (member.status, status) for member in changed)
        for member in changed:
            member.status, member.status_reason = status, "" if status == ACTIVE else reason[:300]
            member.save(update_fields=["status", "status_reason"])
            if status == ACTIVE:
                Participant.objects.filter(member=member).update(reviewed_at=timezone.now())
            else:
                queue.give_up_hold(round, member)
            audit.record(study, by, _LOGGED[Member.Status(status)], member)
        if moves_results:
            # Earlier rounds still supply the ratings of texts that the newest has not finished.
            for each in study.rounds.all():
                rounds.reseat(each, changed)
            mark_results_stale(study)
    return len(changed)


def waive_test(member: Member, by: User | None = None) -> None:
    """Let in a rater who failed the qualifying test."""
    with writing():
        lock_round(member.study)
        if Participant.objects.filter(member=member, outcome="failed").update(outcome="", qualified=True):
            audit.record(member.study, by, "Let in despite the test", member)
