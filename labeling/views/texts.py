"""Reading a study's texts, with every label that they were given."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.codebook.describing import each_in_words, in_words
from labeling.models import Adjudication, CodebookVersion, ModelLabel, Rating, Skip, Study, Text
from labeling.rating import adjudication
from labeling.tables import search
from labeling.tables.explanations import free_questions
from labeling.tables.remarks import Remark, free_answers_of, highlights_of
from labeling.tables.texts import text_columns, text_rows

PAGE = 25
SHOW = {"": "All texts", "complete": "Fully rated", "open": "Still needing ratings", "skipped": "Skipped or flagged"}


@dataclass(frozen=True)
class TextRow:
    text: Text
    n_ratings: int


@dataclass(frozen=True)
class AnswerRow:
    who: str
    standing: str  # empty for a plain rating that counts
    labels: list[str]
    remarks: Sequence[Remark] = ()


@study_role(RESEARCHER)
def texts(request: StudyRequest, study: Study) -> HttpResponse:
    """Pages by primary key and counts nothing, so a search stops at its first screenful."""
    found, query = _filtered(study, request), request.GET
    after = int(query["after"][:18]) if query.get("after", "").isdecimal() else 0
    pks = search.first_texts(study, found, query.get("q", "").strip()[:500], after, PAGE + 1)
    regions = study.places.exclude(region="").order_by("region").values_list("region", flat=True).distinct()
    context = {"rows": _rows(study, pks[:PAGE]), "after": pks[PAGE - 1] if len(pks) > PAGE else None}
    return render(request, "labeling/texts.html", context | {"title": "Texts", "regions": regions, "show": SHOW})


def render_text_list(
    request: StudyRequest, study: Study, pks: Sequence[int], title: str, explanation: str
) -> HttpResponse:
    page = Paginator(pks, PAGE).get_page(request.GET.get("page"))
    context = {"rows": _rows(study, [int(pk) for pk in page]), "page": page, "title": title, "explanation": explanation}
    return render(request, "labeling/texts.html", context)


@study_role(RESEARCHER)
def text(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.texts, pk=pk)
    columns = [name for name in text_columns(study) if name != "text"]
    ((_, cells),) = text_rows(study, columns, study.texts.filter(pk=pk))
    context = {
        "text": found,
        "cells": [(name, cell) for name, cell in zip(columns, cells, strict=True) if cell],
        "answers": _answers(study, found),
        "skips": found.skips.select_related("member"),
    }
    return render(request, "labeling/text.html", context)


def _answers(study: Study, text: Text) -> list[AnswerRow]:
    current = study.round.codebook
    versions = [
        version.content for version in study.codebooks.filter(version__lte=current.version).order_by("-version")
    ]
    ratings = Rating.objects.filter(text=text).exclude(state=Rating.State.SUPERSEDED)
    rows, questions = [], free_questions(study)
    for rating in ratings.select_related("member", "round__codebook").order_by("round", "pk"):
        words = in_words(rating.values, [rating.round.codebook.content])
        remarks = highlights_of(rating, text.body, rating.round.codebook.content) + free_answers_of(rating, questions)
        rows.append(AnswerRow(rating.member.name, _standing(rating, current), words, remarks))
    for label in ModelLabel.objects.filter(text=text).select_related("labeller").order_by("pk"):
        quotes = highlights_of(label, text.body, current.content)
        rows.append(AnswerRow(label.labeller.name, "model", in_words(label.values, versions), quotes))
    for decision in adjudication.review(study, list(Adjudication.objects.filter(text=text).order_by("pk"))):
        for standing, values in [("adjudication", decision.standing), ("adjudication, lapsed", decision.lapsed)]:
            if values:
                rows.append(AnswerRow(decision.stored.member.name, standing, each_in_words(values, versions)))
    return rows


def _standing(rating: Rating, current: CodebookVersion) -> str:
    version = rating.round.codebook
    notes = {
        "simulated": rating.member.simulated,
        "excluded": rating.member.status == "excluded",
        "surplus, not counted": rating.state == Rating.State.SURPLUS,
        "in an extra seat for a local rater": rating.state == Rating.State.LOCAL,
        f"round {rating.round.number}": rating.round.number > 1,
        f"codebook version {version.version}": version != current,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def _filtered(study: Study, request: StudyRequest) -> QuerySet[Text]:
    found, round, show = study.texts.all(), study.round, request.GET.get("show")
    if region := request.GET.get("region"):
        found = found.filter(Q(region=region) | Q(region="", place__in=study.places.filter(region=region)))
    if show == "complete":
        found = found.filter(slots__round=round, slots__n_ratings__gte=round.raters)
    elif show == "open":
        found = found.filter(slots__round=round, slots__drawn=True, slots__n_ratings__lt=round.raters)
    elif show == "skipped":
        found = found.filter(pk__in=Skip.objects.filter(round__study=study).values("text"))
    return found


def _rows(study: Study, pks: list[int]) -> list[TextRow]:
    found = study.texts.select_related("place").defer("body").annotate(start=Left("body", 320)).in_bulk(pks)
    counts = dict(study.round.slots.filter(text__in=pks).values_list("text", "n_ratings"))
    return [TextRow(found[pk], counts.get(pk, 0)) for pk in pks if pk in found]
