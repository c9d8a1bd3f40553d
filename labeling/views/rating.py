"""The rating page. Its script does the rest, through `api.labelling`."""

from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.csrf import ensure_csrf_cookie

from labeling.access import RATER, StudyRequest, View, study_role
from labeling.codebook import Codebook
from labeling.crowd import joining
from labeling.models import Skip, Study
from labeling.studies import accounts

KEY_ROWS = ("1234567890", "qwertyuiop", "asdfghjkl", "zxcvbnm")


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
    by_link = joining.link_rater(request.user) if study.has_crowd else None
    context = {
        "way_back": by_link and request.build_absolute_uri(joining.personal_link(by_link)),
        "member": request.member or accounts.join_as_site_admin(study, request.user),
        "version": version,
        "questions": with_keys(version.content),
        "reasons": Skip.Reason.choices,
    }
    return render(request, "labeling/rate.html", context)


def with_keys(codebook: Codebook) -> list[dict[str, Any]]:
    """Each question with its (label, key) pairs. A question gets a row of the keyboard, if they all fit that way."""
    keys: dict[str, str] = {}
    rows = list(KEY_ROWS)
    # Pressing 4 to answer "3" would invite mistakes, so numbered labels get their own digits.
    if numbered := next((q for q in codebook.questions if set(q.keys) <= set(KEY_ROWS[0])), None):
        keys[numbered.key] = "".join(numbered.keys)
        rows.pop(0)
    others = [question for question in codebook.questions if question is not numbered]
    fits = len(others) <= len(rows) and all(len(q.labels) <= len(row) for q, row in zip(others, rows, strict=False))
    free = "".join(rows)
    for n, question in enumerate(others):
        keys[question.key], free = rows[n] if fits else free[: len(question.labels)], free[len(question.labels) :]
    return [
        {"question": q, "labels": [(label, keys[q.key][n : n + 1]) for n, label in enumerate(q.labels)]}
        for q in codebook.questions
    ]
