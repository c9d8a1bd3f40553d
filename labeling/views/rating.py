"""The rating page. Its script does the rest, through `api.labelling`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import wraps
from itertools import islice
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.csrf import ensure_csrf_cookie

from labeling.access import RATER, StudyRequest, View, study_role
from labeling.codebook import Codebook, Column, Label, Question
from labeling.codebook.kinds import Kind, kind_of
from labeling.crowd import joining
from labeling.models import Skip, Study
from labeling.studies import accounts

DIGITS = "1234567890"
LETTER_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
KEY_ROWS = (DIGITS, *LETTER_ROWS)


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
    by_link = joining.link_rater(request.user) if study.has_crowd else None
    context = {
        "way_back": by_link and request.build_absolute_uri(joining.personal_link(by_link)),
        "member": request.member or accounts.join_as_site_admin(study, request.user),
        "version": version,
        "questions": _shown_questions(version.content),
        "reasons": Skip.Reason.choices,
    }
    return render(request, "labeling/rate.html", context)


def _shown_questions(codebook: Codebook) -> list[ShownQuestion]:
    shortcuts, shown = _shortcuts(codebook.questions), []
    for number, question in enumerate(codebook.questions, start=1):
        keys = iter(shortcuts[question.key])
        labels = [(label, next(keys, "")) for label in question.labels]
        shown.append(ShownQuestion(question, kind_of(question), number, codebook.columns_of(question), labels))
    return shown


def _shortcuts(questions: Sequence[Question]) -> dict[str, str]:
    """The keyboard's keys for the labels of each question, in order."""
    # Pressing 4 to answer "3" would invite mistakes, so numbered labels get their own digits.
    numbered = next((question for question in questions if set(question.keys) <= set(DIGITS)), None)
    if numbered is None:
        return _share_out(KEY_ROWS, questions)
    others = [question for question in questions if question is not numbered]
    return {numbered.key: "".join(numbered.keys)} | _share_out(LETTER_ROWS, others)


def _share_out(rows: Sequence[str], questions: Sequence[Question]) -> dict[str, str]:
    """A row of the keyboard for each question, if they all fit that way. Otherwise, key after key."""
    pairs = list(zip(questions, rows, strict=False))
    if len(questions) <= len(rows) and all(len(question.labels) <= len(row) for question, row in pairs):
        return {question.key: row for question, row in pairs}
    free = iter("".join(rows))
    return {question.key: "".join(islice(free, len(question.labels))) for question in questions}
