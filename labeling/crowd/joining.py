"""Joining a study by its open link, coming back, and leaving with a code.

A platform's id is no secret, so it never opens an account by itself. Coming back takes one of: a browser that is
still signed in, the session id that came with the first visit, or the rater's personal link.
"""

import re
import secrets
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote

from django.contrib.auth.models import User
from django.db.models import F, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac
from django.utils.translation import gettext

from labeling import audit
from labeling.crowd.consent import agreed_form
from labeling.db import lock_round, writing
from labeling.errors import UserError
from labeling.models import Member, Study
from labeling.models.crowd import Crowd, Participant, new_link
from labeling.rating import training
from labeling.studies import accounts

SHORTEST_SESSION_ID = 12
MAX_WRONG_SESSIONS = 10
_PLACEHOLDER = re.compile(r"[{}%$<>\[\]\ufffd]|^(null|none|undefined)$", re.IGNORECASE)


class Visitor(NamedTuple):
    """What the address says of whoever opened it."""

    platform_id: str = ""
    session_id: str = ""
    study_id: str = ""  # Prolific's STUDY_ID


def crowd_of(study: Study) -> Crowd:
    """The study's settings, or the defaults, unsaved."""
    return Crowd.objects.filter(study=study).first() or Crowd(study_id=study.pk)


def change_settings(study: Study, by: User | None = None, **fields: object) -> Crowd:
    with writing():
        lock_round(study)
        crowd = crowd_of(study)
        changed = {name: value for name, value in fields.items() if getattr(crowd, name) != value}
        for name, value in changed.items():
            setattr(crowd, name, value)
        crowd.save()
        study.crowd, study.has_crowd = crowd, True
        study.save(update_fields=["has_crowd"])
        if "gold_every" in changed:
            Participant.objects.filter(member__study=study).update(next_check=None)
        if changed:
            # Researchers' words and the codes stay out of the log.
            told = [name.replace("_", " ") + (f" {v}" if isinstance(v, int) else "") for name, v in changed.items()]
            audit.record(study, by, f"Changed the crowd's settings: {', '.join(told)}")
    return crowd


def replace_link(study: Study, by: User | None = None) -> Crowd:
    return change_settings(study, by, link=new_link())


def joined(study: Study) -> QuerySet[Participant]:
    return Participant.objects.filter(member__study=study).exclude(quota=None).select_related("member__user")


def read_visitor(crowd: Crowd, query: Mapping[str, str]) -> Visitor:
    if not crowd.id_parameter:
        return Visitor()
    given = {name.casefold(): value.strip() for name, value in query.items()}
    platform_id, session_id = (given.get(name.casefold(), "") for name in (crowd.id_parameter, crowd.session_parameter))
    if not platform_id:
        problem = gettext("This address should hold your participant id as {name}, but has none.")
        raise _bad_address(problem, crowd.id_parameter)
    for name, value in ((crowd.id_parameter, platform_id), (crowd.session_parameter, session_id)):
        if _PLACEHOLDER.search(value) or value.casefold() == name.casefold() != "":
            raise _bad_address(gettext("In this address {name} is a placeholder that was never filled in."), name)
        if len(value) > 200 or not value.isprintable():
            raise _bad_address(gettext("In this address {name} is too long, or holds characters that no id has."), name)
    return Visitor(platform_id, session_id if len(session_id) >= SHORTEST_SESSION_ID else "", given.get("study_id", ""))


def _bad_address(problem: str, parameter: str) -> UserError:
    advice = gettext("Open the study from the site where you found it. If that fails, tell the researcher.")
    return UserError(f"{problem.format(name=parameter)} {advice}")


def why_closed(crowd: Crowd) -> str:
    """Why no newcomer can join, if that is so."""
    round = crowd.study.round
    if not crowd.is_open:
        return gettext("This study is not taking new raters.")
    free = round.n_wanted - round.holds.filter(is_ahead=False, expires_at__gt=timezone.now()).count()
    # Where raters are matched to texts, many may be turned away while seats stay open.
    gone = [Participant.Outcome.RETURNED, *([Participant.Outcome.FULL] if round.is_matched else [])]
    n_places = joined(crowd.study).exclude(outcome__in=gone).count()
    if free <= 0 or n_places >= crowd.max_raters:
        return gettext("This study has all the raters that it needs.")
    return ""


def link_rater(user: User) -> Participant | None:
    """The rater behind an account that a link may open: one that a link made, and that has gained nothing since."""
    if user.is_superuser or user.has_usable_password() or not user.is_active or user.memberships.count() != 1:
        return None
    made = Participant.objects.filter(member__user=user, member__role=Member.Role.RATER).exclude(quota=None)
    return made.select_related("member__study").first()


def is_same_person(rater: Participant, crowd: Crowd, visitor: Visitor) -> bool:
    """Whether a signed-in rater is the one whom the address names."""
    named = visitor.platform_id.casefold()
    return rater.member.study_id == crowd.study_id and named in ("", rater.platform_id.casefold())


def enter(crowd: Crowd, visitor: Visitor, browser: str, agreed: bool, consent_seen: str = "") -> User:
    """The account of a rater who has proved who they are, or a new one.

    `browser` is a secret that the browser holds until it is signed in, so a form that is sent twice joins once.
    """
    session_digest = _digest_if_any(visitor.session_id)
    browser_digest = accounts.digest(browser)
    with writing():
        lock_round(crowd.study)
        raters = joined(crowd.study)
        if visitor.platform_id:
            known = raters.filter(platform_id__iexact=visitor.platform_id).first()
        else:
            known = raters.filter(platform_id="", browser_digest=browser_digest).first()
        if known is None:
            return _admit(crowd, visitor, session_digest, browser_digest, agreed, consent_seen)
        user = known.member.user
        if user and link_rater(user) and (known.browser_digest == browser_digest or _proves(known, session_digest)):
            note_task(known, visitor)
            return user
        if session_digest:
            Participant.objects.filter(pk=known.pk).update(wrong_sessions=F("wrong_sessions") + 1)
    raise UserError(
        gettext(
            "Someone has already joined with this participant id. If it was you, go on in the browser where you began, "
            "or open your personal link. Failing that, ask the researcher for a new link: your work is saved. "
            "If you have finished and this is a second task, please return it: each person can take part once."
        )
    )


def note_task(rater: Participant, visitor: Visitor) -> None:
    """Record which of the platform's tasks a known rater has come back for, so that their work is paid under one."""
    study_digest, session_digest = _digest_if_any(visitor.study_id), _digest_if_any(visitor.session_id)
    if not study_digest and not session_digest:
        return
    with writing():
        lock_round(rater.member.study)
        rater = training.participant_of(rater.member)
        own_study, own_session = rater.task_study_digest, rater.task_session_digest or rater.session_digest
        is_new = _differ(own_study, study_digest) or _differ(own_session, session_digest)
        if is_new and rater.outcome == Participant.Outcome.FULL:
            training.update(rater, outcome="")  # They have rated nothing, and there may be room by now.
        if rater.outcome:
            training.update(rater, is_repeat=is_new)
        else:
            study_digest, session_digest = study_digest or own_study, session_digest or own_session
            training.update(rater, task_study_digest=study_digest, task_session_digest=session_digest)


def personal_link(rater: Participant) -> str:
    return reverse("come_back", args=[rater.pk, _personal_secret(rater)])


def come_back(pk: int, secret: str) -> User:
    rater = Participant.objects.select_related("member__user").filter(pk=pk).first()
    user = rater.member.user if rater else None
    if rater and user and constant_time_compare(secret, _personal_secret(rater)) and link_rater(user):
        return user
    raise UserError(
        gettext("This personal link does not work. If you have a password, sign in. If not, ask the researcher.")
    )


def way_out(rater: Participant) -> dict[str, str]:
    """Why the rater's work has ended, and for one who came by the link the code and address to take back.

    Each reason has its words in `endings.html`. One who worked and gets no code is given their `name` to quote.
    """
    crowd, reason = rater.member.study.crowd, _reason(rater)
    if rater.quota is None or reason in ("full", "no_match", "repeat", "returned"):
        return {"reason": reason, "code": "", "url": ""}
    is_complete = reason in Participant.COMPLETED
    if is_complete:
        code = rater.completion_code or crowd.completion_code
    else:
        code = crowd.screen_out_code if reason == "failed" else crowd.review_code
    # An address with no gap for the code may be a completion address in itself.
    may_leave = code if "{code}" in crowd.return_url else is_complete
    url = crowd.return_url.replace("{code}", quote(code, safe="")) if may_leave else ""
    way = {"reason": reason, "code": code, "url": url}
    if not code and not url and (crowd.id_parameter or not is_complete):
        way["name"] = rater.member.name
    return way


def _reason(rater: Participant) -> str:
    if not rater.outcome:
        return "in_review" if rater.quota and rater.n_rated >= rater.quota else "paused"
    if rater.is_repeat and not rater.has_returned:
        return "repeat"
    if rater.outcome == Participant.Outcome.FULL and rater.member.trials.exclude(answered_at=None).exists():
        return "full_after_training"
    if rater.outcome == Participant.Outcome.FULL and rater.member.study.round.is_matched:
        return "no_match"
    return rater.outcome


def _admit(
    crowd: Crowd, visitor: Visitor, session_digest: str, browser_digest: str, agreed: bool, consent_seen: str
) -> User:
    if reason := why_closed(crowd):
        raise UserError(reason + " " + gettext("If you came from another site, return the task there."))
    if crowd.consent and not agreed:
        raise UserError(gettext("To take part, tick the box to say that you agree."))
    # The name goes into exports, so it says nothing of the platform's id.
    member = Member.objects.create(study=crowd.study, name=f"crowd-{secrets.token_hex(5)}")
    Participant.objects.create(
        member=member,
        quota=crowd.quota,
        platform_id=visitor.platform_id,
        session_digest=session_digest,
        browser_digest=browser_digest,
        task_study_digest=_digest_if_any(visitor.study_id),
        consented_at=timezone.now() if crowd.consent else None,
        consent_form=agreed_form(crowd, consent_seen) if crowd.consent else None,
    )
    return accounts.ensure_account(member)


def _digest_if_any(value: str) -> str:
    return accounts.digest(value) if value else ""


def _differ(first: str, second: str) -> bool:
    """An id that is missing from either visit says nothing."""
    return bool(first and second) and first != second


def _proves(rater: Participant, session_digest: str) -> bool:
    if not session_digest or session_digest != rater.session_digest or rater.wrong_sessions >= MAX_WRONG_SESSIONS:
        return False
    # A value that two people were given, such as the study's id, proves nothing.
    return joined(rater.member.study).filter(session_digest=session_digest).count() == 1


def _personal_secret(rater: Participant) -> str:
    # An account with no password holds a random string in its place.
    password = rater.member.user.password if rater.member.user else ""
    return salted_hmac("personal link", f"{rater.pk}:{password}", algorithm="sha256").hexdigest()[:32]
