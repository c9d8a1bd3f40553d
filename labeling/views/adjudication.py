"""The adjudicator's page. Like a rater, they see no id, model or region, and no rater's name."""

from typing import Any

from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from labeling.access import ADMIN, StudyRequest, study_role
from labeling.codebook import Codebook, Label
from labeling.models import Study
from labeling.rating import adjudication
from labeling.studies import accounts
from labeling.views.rating import KEY_ROWS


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
    for dispute in adjudication.disputes(study.round, after, **_choice(request)):
        if dispute.votes.keys() - dispute.decided.keys():
            return redirect(f"{reverse('dispute', args=[study.slug, dispute.slot.position])}?{query}")
    return redirect(f"{reverse('adjudicate', args=[study.slug])}?finished=1&{query}")


@study_role(ADMIN)
def dispute(request: StudyRequest, study: Study, position: int) -> HttpResponse:
    round = study.round
    slot = get_object_or_404(round.slots, position=position)
    found = next(adjudication.disputes(round, position - 1, **_choice(request)), None)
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
    context = {"text": slot.text, "position": position, "questions": _questions(round.codebook.content, found)}
    return render(request, "labeling/adjudicate.html", context)


def _choice(request: StudyRequest) -> dict[str, Any]:
    return {"ties_only": request.GET.get("which") == "ties", "column": request.GET.get("label", "")}


def _questions(codebook: Codebook, dispute: adjudication.Dispute) -> list[dict[str, Any]]:
    """The disputed part of each question, set to the earlier decision or else to the majority."""
    keys, questions = iter("".join(KEY_ROWS)), []

    def choice(label: Label, column: str, answer: int | str) -> dict[str, Any]:
        votes = dispute.votes[column]
        checked = dispute.decided.get(column, adjudication.majority_of(votes)) == answer
        tally = f"{votes[answer]} of {votes.total()}"
        return {
            "label": label,
            "column": column,
            "value": answer,
            "votes": tally,
            "checked": checked,
            "key": next(keys, ""),
        }

    for question in codebook.questions:
        if question.kind == "many":
            choices = [choice(label, label.key, 1) for label in question.labels if label.key in dispute.votes]
        else:
            choices = [
                choice(label, question.key, label.key) for label in question.labels if question.key in dispute.votes
            ]
        if choices:
            questions.append({"question": question, "choices": choices})
    return questions
