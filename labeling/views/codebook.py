"""Reading and editing the codebook."""

import re
from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from labeling.access import ADMIN, RESEARCHER, StudyRequest, study_role
from labeling.codebook import Codebook, toml_file
from labeling.codebook.kinds import KINDS, kind_of
from labeling.errors import UserError
from labeling.models import Study
from labeling.studies import codebooks


@study_role(RESEARCHER)
def codebook(request: StudyRequest, study: Study) -> HttpResponse:
    round, version = study.round, codebooks.newest(study)
    questions = [(question, kind_of(question)) for question in version.content.questions]
    context = {"round": round, "version": version, "is_waiting": version != round.codebook, "questions": questions}
    return render(request, "labeling/codebook.html", context)


@study_role(RESEARCHER)
def download(request: StudyRequest, study: Study) -> HttpResponse:
    text = toml_file.write_codebook(codebooks.newest(study).content)
    headers = {"Content-Disposition": f'attachment; filename="{study.slug}-codebook.toml"'}
    return HttpResponse(text, content_type="application/toml; charset=utf-8", headers=headers)


@study_role(ADMIN)
def edit(request: StudyRequest, study: Study) -> HttpResponse:
    spec, error = codebooks.newest(study).spec, None
    if request.method == "POST":
        try:
            if file := request.FILES.get("file"):
                revised = toml_file.parse_codebook(file.read(toml_file.MAX_BYTES + 1), str(file.name))
            else:
                spec = _from_form(request.POST, _keys_ever_used(study))
                revised = _rekeyed(study, toml_file.check_codebook(spec))
            if codebooks.revise(study, revised, request.user) == study.round.codebook:
                messages.success(request, "Saved. Raters see the change when they next open the rating page.")
            return redirect("codebook", study.slug)
        except UserError as refusal:
            error = refusal
    blank = {"key": "", "kind": "", "text": "", "labels": []}
    context = {
        "guidelines": spec["guidelines"],
        "questions": [*spec["questions"], blank],
        "kinds": KINDS.values(),
        "error": error,
    }
    return render(request, "labeling/codebook_edit.html", context)


@study_role(ADMIN)
@require_POST
def open_round(request: StudyRequest, study: Study) -> HttpResponse:
    size = request.POST.get("size", "").strip()
    if size and not re.fullmatch("[0-9]{1,9}", size):
        raise UserError("The number of texts must be a whole number, or empty for all of them.")
    round = codebooks.open_round(study, int(size) if size else None, request.user)
    messages.success(request, f"Round {round.number} is open.")
    return redirect("study", study.slug)


def _from_form(form: QueryDict, taken: set[str]) -> dict[str, Any]:
    """The form as a codebook's table. New labels and questions get their keys from their names."""
    questions = []
    for n, key in enumerate(form.getlist("question")):
        text = form.get(f"{n}-text", "")
        labels = _kept_labels(form, n) + _added_labels(form, n, taken)
        is_being_added = not key and text.strip()
        if labels or is_being_added:
            name = form.get(f"{n}-name") or " ".join(text.split()[:4])
            questions.append(
                {"key": key or _new_key(name, taken), "kind": form.get(f"{n}-kind"), "text": text, "labels": labels}
            )
    return {"guidelines": form.get("guidelines", "").replace("\r\n", "\n"), "questions": questions}


def _kept_labels(form: QueryDict, n: int) -> list[dict[str, str]]:
    rows = zip(form.getlist(f"{n}-key"), form.getlist(f"{n}-name"), form.getlist(f"{n}-help"), strict=False)
    removed = form.getlist(f"{n}-remove")
    return [{"key": key, "name": name, "help": help} for key, name, help in rows if key not in removed]


def _added_labels(form: QueryDict, n: int, taken: set[str]) -> list[dict[str, str]]:
    kind = KINDS.get(form.get(f"{n}-kind", ""))
    # Labels that are not columns need keys that differ only from each other.
    scope = taken if kind and kind.labels_are_columns else set(form.getlist(f"{n}-key"))
    labels = []
    for line in filter(str.strip, form.get(f"{n}-more", "").splitlines()):
        name, _, help = line.partition(":")
        labels.append({"key": _new_key(name, scope), "name": name, "help": help})
    return labels


def _keys_ever_used(study: Study) -> set[str]:
    books = [version.content for version in study.codebooks.all()]
    keys = {key for book in books for key in [*book.columns, *(question.key for question in book.questions)]}
    return {key.lower() for key in keys} | toml_file.RESERVED


def _new_key(name: str, taken: set[str]) -> str:
    if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", name.strip()):
        stem = name.strip()  # A number is its own key, which gives a scale's step its points.
    else:
        stem = slugify(name, allow_unicode=True).replace("-", "_")[:50] or "label"
    key, number = stem, 1
    while key in taken:
        number += 1
        key = f"{stem}_{number}"
    taken.add(key)
    return key


def _rekeyed(study: Study, codebook: Codebook) -> Codebook:
    """A question with new choices is a new question, and the form has no place to give it a key."""
    changed, taken = codebooks.changed_meanings(study, codebook), _keys_ever_used(study)
    questions = [replace(q, key=_new_key(q.key, taken)) if q.key in changed else q for q in codebook.questions]
    return replace(codebook, questions=tuple(questions))
