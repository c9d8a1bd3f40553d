"""The one place that decides who may do what.

Roles nest: a researcher can do all that a rater can, and an admin all that a researcher can. A site admin is an admin
of every study. Whoever is excluded has only a rater's rights, and whoever is removed has none.
Each view states its rule with a decorator from here, which leaves it in `view.access_rule`.
"""

from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy

from labeling.models import Member, Study
from labeling.models.plain_sql import select_one

View = Callable[..., HttpResponseBase]
RATER, RESEARCHER, ADMIN = Member.Role.RATER, Member.Role.RESEARCHER, Member.Role.ADMIN
_RANK: dict[str, int] = {RATER: 0, RESEARCHER: 1, ADMIN: 2}
ROLE_NAMES = {
    str(RATER): gettext_lazy("rater"),
    str(RESEARCHER): gettext_lazy("researcher"),
    str(ADMIN): gettext_lazy("admin"),
}
_ONLY_FOR = {
    str(RESEARCHER): gettext_lazy("This is for the study's researchers. Your role in it is {role}."),
    str(ADMIN): gettext_lazy("This is for the study's admins. Your role in it is {role}."),
}


class UserRequest(HttpRequest):
    """The type of a request that has passed `signed_in`."""

    user: User


class StudyRequest(UserRequest):
    """The type of a request that has passed `study_role`."""

    study: Study
    member: Member | None  # a site admin need not be a member
    role: str


def studies_of(user: User) -> QuerySet[Study]:
    if user.is_superuser:
        return Study.objects.all()
    return Study.objects.filter(members__user=user, members__removed=False)


def role_of(member: Member) -> str:
    """The role whose rights the member has. An excluded one can still deliver a rating, and see their ending."""
    return RATER if member.status == Member.Status.EXCLUDED else member.role


def acting_admins() -> QuerySet[Member]:
    """The members, of any study, who can sign in and have an admin's rights."""
    admins = Member.objects.filter(role=ADMIN, removed=False, user__is_active=True)
    return admins.exclude(status=Member.Status.EXCLUDED)


def allows(role: str, needed: str) -> bool:
    return _RANK[role] >= _RANK[needed]


def enter_study(user: User, slug: str, needed: str) -> tuple[Study, Member | None, str]:
    """The study, the user's membership and their role. To outsiders, a study does not exist."""
    study = select_one(Study, "WHERE slug = %s AND NOT is_hidden", [slug])
    member = select_one(Member, "WHERE study_id = %s AND user_id = %s", [study.pk, user.pk]) if study else None
    if study is None or not (user.is_superuser or (member and not member.removed)):
        raise Http404("There is no such study, or you are not a member of it.")
    if member:
        member.study = study
    role = role_of(member) if member and not user.is_superuser else ADMIN
    if not allows(role, needed):
        if member and role != member.role:
            raise PermissionDenied(gettext_lazy("You are excluded from this study. One of its admins can undo that."))
        raise PermissionDenied(format_lazy(_ONLY_FOR[needed], role=ROLE_NAMES[role]))
    return study, member, role


def public(view: View) -> View:
    return _with_rule(view, "public")


def signed_in(view: View) -> View:
    return _with_rule(login_required(view), "signed_in")


def site_admin(view: View) -> View:
    @wraps(view)
    def checked(request: UserRequest, **kwargs: Any) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise PermissionDenied(gettext_lazy("This is for the site's admins."))
        return view(request, **kwargs)

    return _with_rule(signed_in(checked), "site_admin")


def study_role(needed: str) -> Callable[[View], View]:
    """For routes with a `slug`. The view is called as `view(request, study, ...)`."""

    def decorate(view: View) -> View:
        @wraps(view)
        def checked(request: StudyRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            request.study, request.member, request.role = enter_study(request.user, slug, needed)
            return view(request, request.study, **kwargs)

        return _with_rule(signed_in(checked), needed)

    return decorate


def _with_rule(view: View, rule: str) -> View:
    cast(Any, view).access_rule = str(rule)
    return view
