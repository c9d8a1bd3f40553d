"""The rating page. Its script does the rest, through `api.labelling`."""

from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.csrf import ensure_csrf_cookie

from labeling.access import RATER, StudyRequest, View, study_role
from labeling.codebook import Codebook, Column, Label, Question
from labeling.codebook.kinds import Kind, kind_of
from labeling.codebook.shortcuts import shortcuts
from labeling.crowd import joining
from labeling.models import Skip, Study
from labeling.rating.page_owner import page_owner
from labeling.studies import accounts


@dataclass(frozen=True)
class ShownQuestion:
    """What the template of a kind of question is given, as `item`."""

    question: Question
    kind: Kind
    number: int  # from 1, to name its inputs by
    columns: list[Column]
    labels: list[tuple[Label, str]]  # each with its key on the keyboard, or "" if those ran out


def _crowd_has_no_password(view: View) -> View:
    @wraps(view)
    def checked(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "crowd" in request.GET and not request.user.is_authenticated:
            return redirect("signed_out")
        return view(request, **kwargs)

    return checked


@_crowd_has_no_password
@study_role(RATER)
@ensure_csrf_cookie
def rate(request: StudyRequest, study: Study) -> HttpResponse:
    version = study.round.codebook
    member = request.member or accounts.join_as_site_admin(study, request.user)
    by_link = joining.link_rater(request.user) if study.has_crowd else None
    context = {
        "way_back": by_link and request.build_absolute_uri(joining.personal_link(by_link)),
        "member": member,
        "owner": page_owner(member),
        "version": version,
        "questions": _shown_questions(version.content),
        "reasons": Skip.Reason.choices,
    }
    return render(request, "labeling/rate.html", context)


def _shown_questions(codebook: Codebook) -> list[ShownQuestion]:
    keys, shown = shortcuts(codebook), []
    for number, question in enumerate(codebook.questions, start=1):
        labels = [(label, keys.get((question.key, label.key), "")) for label in question.labels]
        shown.append(ShownQuestion(question, kind_of(question), number, codebook.columns_of(question), labels))
    return shown
