"""Inviting people to a study, changing their roles and removing them."""

from collections import Counter

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Max
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from labeling.access import ADMIN, StudyRequest, study_role
from labeling.crowd import rater_status
from labeling.crowd.roster import RosterEntry, everyone
from labeling.db import writing
from labeling.models import Invitation, Member, Packet, Study
from labeling.studies import accounts
from labeling.views.forms import errors_to, keep_for_reload, posted, shown_before

LISTED_BESIDE_LINKS = 20  # With more people, the page that shows new links lists only those who got them.


class InviteForm(forms.Form):
    names = forms.CharField(help_text="One person a line.", widget=forms.Textarea({"rows": 3}))
    role = forms.ChoiceField(
        initial=Member.Role.RATER,
        widget=forms.RadioSelect,
        choices=[
            ("rater", "Rater: rates texts, and sees nothing else"),
            ("researcher", "Researcher: also sees results and exports them"),
            ("admin", "Admin: also uploads, invites and changes the study"),
        ],
    )


@study_role(ADMIN)
def people(request: StudyRequest, study: Study) -> HttpResponse:
    if paths := shown_before(request):
        return _page(request, study, InviteForm(), paths)
    form = InviteForm(**posted(request))
    if form.is_valid():
        names = Counter(" ".join(line.split()) for line in form.cleaned_data["names"].splitlines() if line.strip())
        with errors_to(form), writing():
            members = [accounts.add_newcomer(study, name, form.cleaned_data["role"], request.user) for name in names]
            for name in (name for name, count in names.items() if count > 1):
                advice = "If there are two people of that name, invite the other with an initial."
                messages.warning(request, f"{name} is in your list more than once, and got one link. {advice}")
            return _invite(request, study, members)
    return _page(request, study, form, [])


@study_role(ADMIN)
@require_POST
def change_member(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if paths := shown_before(request):
        return _page(request, study, InviteForm(), paths)
    member = get_object_or_404(study.members, pk=pk, simulated=False, erased=False)
    if "link" in request.POST:
        return _invite(request, study, [member])
    if "remove" in request.POST:
        rater_status.remove(member, request.user)
        messages.success(request, f"{member.name} is removed. Their ratings and decisions stay in the study.")
    elif "restore" in request.POST:
        rater_status.restore(member, request.user)
        messages.success(request, f"{member.name} is back in the study, as {member.role}.")
    else:
        accounts.set_role(member, request.POST.get("role", ""), request.user)
        messages.success(request, f"The role of {member.name} is now {member.role}.")
    return redirect("people", study.slug)


def _invite(request: StudyRequest, study: Study, members: list[Member]) -> HttpResponse:
    paths = [accounts.invite(member, request.user) for member in members]
    keep_for_reload(request, paths)
    return _page(request, study, InviteForm(), paths)


def _page(request: StudyRequest, study: Study, form: InviteForm, link_paths: list[str]) -> HttpResponse:
    site = settings.TRIGPOINT_URL or request.build_absolute_uri("/").rstrip("/")
    open_links = Invitation.objects.filter(expires_at__gt=timezone.now())
    # By the time of a reload, a link may have been used or replaced.
    made = open_links.filter(digest__in=map(accounts.digest_of_link, link_paths)).select_related("member")
    owners = {link.digest: link.member for link in made if link.member and link.member.study_id == study.pk}
    links = [(owner, site + path) for path in link_paths if (owner := owners.get(accounts.digest_of_link(path)))]
    n_members = study.members.count()
    only = [owner.pk for owner, _ in links] if links and n_members > LISTED_BESIDE_LINKS else None
    listed = study.members.all() if only is None else only
    invited = dict(open_links.filter(member__in=listed).values_list("member").annotate(Max("expires_at")))
    entries = sorted(everyone(study, only=only), key=_invited_first)
    rows = [(entry, invited.get(entry.member.pk)) for entry in entries]
    context = {
        "form": form,
        "links": links,
        "rows": rows,
        "by_packet": set(Packet.objects.filter(member__in=listed).values_list("member", flat=True)),
        "n_others": n_members - len(rows),
        "roles": Member.Role.choices,
        "days": accounts.INVITATION_DAYS,
    }
    return render(
        request, "labeling/people.html", context | {"is_local": "//127.0.0.1" in site or "//localhost" in site}
    )


def _invited_first(entry: RosterEntry) -> tuple[bool, bool, bool]:
    return entry.member.simulated, entry.came_by_link, entry.member.removed
