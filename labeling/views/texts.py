"""Reading a study's texts, with every label that they were given."""

from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.codebook import Codebook, Values
from labeling.models import Adjudication, ModelLabel, Rating, Skip, Study, Text
from labeling.tables.texts import text_columns, text_rows

PAGE = 25
SHOW = {"": "All texts", "complete": "Fully rated", "open": "Still needing ratings", "skipped": "Skipped or flagged"}


@study_role(RESEARCHER)
def texts(request: StudyRequest, study: Study) -> HttpResponse:
    """Pages by primary key and counts nothing, so a search stops at its first screenful."""
    found, query = _filtered(study, request), request.GET
    if query.get("after", "").isdecimal():
        found = found.filter(pk__gt=int(query["after"][:18]))
    pks = list(found.order_by("pk").values_list("pk", flat=True)[: PAGE + 1])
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
    found, codebook = get_object_or_404(study.texts, pk=pk), study.codebook
    columns = [name for name in text_columns(study) if name != "text"]
    ((_, cells),) = text_rows(study, columns, study.texts.filter(pk=pk))
    ratings = Rating.objects.filter(text=found).exclude(state=Rating.State.SUPERSEDED).select_related("member", "round")
    answers = [(rating.member.name, _standing(rating), rating.values) for rating in ratings.order_by("round", "pk")]
    labels = ModelLabel.objects.filter(text=found).select_related("labeller").order_by("pk")
    answers += [(label.labeller.name, "model", label.values) for label in labels]
    answers += [(d.member.name, "adjudication", d.values) for d in Adjudication.objects.filter(text=found)]
    context = {
        "text": found,
        "cells": [(name, cell) for name, cell in zip(columns, cells, strict=True) if cell],
        "answers": [(who, what, describe(codebook, values)) for who, what, values in answers],
        "skips": found.skips.select_related("member"),
    }
    return render(request, "labeling/text.html", context)


def describe(codebook: Codebook, values: Values) -> list[str]:
    """The names of the labels that were given."""
    names = []
    for key, column in codebook.columns.items():
        if column.kind == "many":
            names += [column.name] if values.get(key) else []
        else:
            names += [
                f"{column.name}: {label.name}" for label in column.question.labels if label.key == values.get(key)
            ]
    return names


def _standing(rating: Rating) -> str:
    notes = {
        "simulated": rating.member.simulated,
        "excluded": rating.member.status == "excluded",
        "surplus, not counted": rating.state == Rating.State.SURPLUS,
        f"round {rating.round.number}": rating.round.number > 1,
    }
    return ", ".join(note for note, applies in notes.items() if applies)


def _filtered(study: Study, request: StudyRequest) -> QuerySet[Text]:
    found, round, show = study.texts.all(), study.round, request.GET.get("show")
    if words := request.GET.get("q", "").strip()[:500]:
        places = study.places.filter(
            Q(city__iexact=words)
            | Q(country_name__iexact=words)
            | Q(given_city__iexact=words)
            | Q(given_place__iexact=words)
        )
        found = found.filter(Q(key=words) | Q(place__in=places) | Q(body__icontains=words))
    if region := request.GET.get("region"):
        found = found.filter(Q(region=region) | Q(region="", place__in=study.places.filter(region=region)))
    if show == "complete":
        found = found.filter(slots__round=round, slots__n_ratings__gte=round.raters)
    elif show == "open":
        found = found.filter(slots__round=round, slots__drawn=True, slots__n_ratings__lt=round.raters)
    elif show == "skipped":
        found = found.filter(pk__in=Skip.objects.filter(round__study=study).values("text"))
    return found


def _rows(study: Study, pks: list[int]) -> list[dict[str, Any]]:
    found = study.texts.select_related("place").defer("body").annotate(start=Left("body", 320)).in_bulk(pks)
    counts = dict(study.round.slots.filter(text__in=pks).values_list("text", "n_ratings"))
    return [{"text": found[pk], "n_ratings": counts.get(pk, 0)} for pk in pks if pk in found]
