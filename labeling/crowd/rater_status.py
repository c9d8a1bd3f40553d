"""Pausing, excluding and removing people, and undoing each."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.utils import timezone

from labeling import audit
from labeling.db import lock_round, writing
from labeling.errors import UserError
from labeling.models import Member, Study
from labeling.models.crowd import Participant
from labeling.rating import queue, reseating
from labeling.studies import accounts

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
            if status == EXCLUDED:
                _check_may_exclude(member, by)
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
                reseating.reseat(each, rated_by=changed)
    return len(changed)


def _check_may_exclude(member: Member, by: User | None) -> None:
    if by and by.pk == member.user_id and not by.is_superuser:
        raise UserError("You cannot exclude yourself, since that would shut you out of the study.")
    accounts.check_not_last_admin(member)


def remove(member: Member, by: User | None = None) -> None:
    """Shut a person out of the study. Their ratings and decisions stay as they are."""
    if by and by.pk == member.user_id:
        raise UserError("You cannot remove yourself. Ask another admin.")
    if accounts.is_site_admin(member):
        raise UserError(f"{member.name} is an admin of the whole site, and so can open every study.")
    if member.role == Member.Role.RATER and Participant.objects.filter(member=member).exclude(quota=None).exists():
        raise UserError(f"{member.name} came by the open link. Pause or exclude them, so that they can get their code.")
    with writing():
        round = lock_round(member.study)
        accounts.check_not_last_admin(member)
        if Member.objects.filter(pk=member.pk, removed=False).update(removed=True):
            queue.give_up_hold(round, member)
            member.invitations.all().delete()
            audit.record(member.study, by, "Removed from the study", member)


def restore(member: Member, by: User | None = None) -> None:
    """Undo `remove`."""
    with writing():
        if Member.objects.filter(pk=member.pk, removed=True).update(removed=False):
            audit.record(member.study, by, "Let back in", member)


def waive_test(member: Member, by: User | None = None) -> None:
    """Let in a rater who failed the qualifying test."""
    with writing():
        lock_round(member.study)
        if Participant.objects.filter(member=member, outcome="failed").update(outcome="", qualified=True):
            audit.record(member.study, by, "Let in despite the test", member)
