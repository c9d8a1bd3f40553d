"""The adjudicator's page. Like a rater, they see no id, model or region, and no rater's name."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from labeling.access import ADMIN, StudyRequest, study_role
from labeling.codebook import Codebook
from labeling.codebook.columns import Box, Menu
from labeling.models import Round, Study
from labeling.rating import adjudication
from labeling.studies import accounts
from labeling.views.rating import KEY_ROWS


@dataclass(frozen=True)
class DisputedBox:
    box: Box
    votes: str
    is_checked: bool
    shortcut: str


@dataclass(frozen=True)
class DisputedMenu:
    menu: Menu
    choices: list[DisputedBox]


@study_role(ADMIN)
def start(request: StudyRequest, study: Study) -> HttpResponse:
    decisions = study.round.adjudications.all()
    latest = list(decisions.select_related("member").order_by("-decided_at")[:10])
    positions = dict(study.round.slots.filter(text__in=[d.text_id for d in latest]).values_list("text", "position"))
    context = {
        "columns": study.codebook.columns.values(),
        "n_decided": decisions.count(),
        "latest": [(decision, positions[decision.text_id]) for decision in latest],
        "has_complete": study.round.n_complete > 0,
    }
    return render(request, "labeling/adjudicate_start.html", context)


@study_role(ADMIN)
def following(request: StudyRequest, study: Study, after: int = -1) -> HttpResponse:
    """Go on to the next dispute that has not been decided."""
    query = request.GET.urlencode()
    for dispute in _disputes(request, study.round, after):
        if dispute.votes.keys() - dispute.decided.keys():
            return redirect(f"{reverse('dispute', args=[study.slug, dispute.slot.position])}?{query}")
    return redirect(f"{reverse('adjudicate', args=[study.slug])}?finished=1&{query}")


@study_role(ADMIN)
def dispute(request: StudyRequest, study: Study, position: int) -> HttpResponse:
    round = study.round
    slot = get_object_or_404(round.slots, position=position)
    found = next(_disputes(request, round, position - 1), None)
    if found and found.slot != slot:
        found = None
    if request.method == "POST":
        member = request.member or accounts.join_as_site_admin(study, request.user)
        if "withdraw" in request.POST:
            adjudication.withdraw(study, slot, member)
            return redirect("adjudicate", study.slug)
        if found:
            adjudication.decide(member, found, {key: request.POST.get(f"answer-{key}", "0") for key in found.votes})
        return redirect(f"{reverse('next_dispute', args=[study.slug, position])}?{request.GET.urlencode()}")
    if found is None:
        raise Http404
    context = {"text": slot.text, "position": position, "menus": _disputed_menus(round.codebook.content, found)}
    return render(request, "labeling/adjudicate.html", context)


def _disputes(request: StudyRequest, round: Round, after: int) -> Iterator[adjudication.Dispute]:
    """The disputes that the adjudicator asked for."""
    ties_only, column = request.GET.get("which") == "ties", request.GET.get("label", "")
    return adjudication.disputes(round, after, ties_only=ties_only, column=column)


def _disputed_menus(codebook: Codebook, dispute: adjudication.Dispute) -> list[DisputedMenu]:
    shortcuts, menus = iter("".join(KEY_ROWS)), []
    for menu in codebook.menus:
        boxes = [box for box in menu.boxes if box.column in dispute.votes]
        if boxes:
            menus.append(DisputedMenu(menu, [_disputed_box(box, dispute, next(shortcuts, "")) for box in boxes]))
    return menus


def _disputed_box(box: Box, dispute: adjudication.Dispute, shortcut: str) -> DisputedBox:
    """Set to the earlier decision, or else to the majority."""
    votes = dispute.votes[box.column]
    standing = dispute.decided.get(box.column, adjudication.majority_of(votes))
    return DisputedBox(box, f"{votes[box.value]} of {votes.total()}", standing == box.value, shortcut)
