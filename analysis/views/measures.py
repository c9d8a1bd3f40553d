"""The automatic measures, the texts behind them, and each label's words."""

import json
from collections.abc import Callable
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from analysis.display.marked import rarest_words
from analysis.findings.results import Row
from analysis.findings.selection import no_link
from analysis.measures import blocks as report
from analysis.measures import measuring, stored_summaries
from analysis.measures.detail import Detail
from analysis.mentions import blocks
from analysis.text.entities import beyond_prompt
from analysis.text.language import NAMES
from analysis.views.result_page import Asked, figure_download
from labeling import geo
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study

Link = Callable[..., str]


def summary_page(
    request: StudyRequest, subject: str, title: str, block_of: Callable[[Row, Link], Row]
) -> HttpResponseBase:
    """Show the stored summary at once, and have it refreshed if it is out of date."""
    study, query = request.study, request.GET
    asked = Asked.read(study, query)
    stored = stored_summaries.latest(study, subject, asked.options)
    job = stored_summaries.refresh(study, subject, asked.options, stored, at_once="refresh" in query)
    if "refresh" in query:
        rest = query.copy()
        del rest["refresh"]
        return redirect(f"{request.path}?{rest.urlencode()}")
    context: dict[str, Any] = {"title": title, "stored": stored, "job": job, "where": asked.options.where}
    context["measuring"] = measuring.unfinished(study).first()
    if stored:
        summary, link = json.loads(stored.content), asked.linker()
        block = block_of(summary, no_link if "figure" in query else link)
        if "figure" in query:
            return figure_download(request, block)
        context |= {"it": block, "summary": summary, "is_old": stored.fingerprint != study.fingerprint()}
    return render(request, f"analysis/{subject}_page.html", context)


@study_role(RESEARCHER)
def measures(request: StudyRequest, study: Study) -> HttpResponseBase:
    def block(summary: Row, link: Link) -> Row:
        corpora, asked = [corpus for corpus in summary["corpora"] if corpus["means"]], request.GET
        if not corpora:
            return {}
        chosen = (asked.get("writer"), asked.get("task"))
        corpus = next((each for each in corpora if (each["model"], each["task"]) == chosen), corpora[0])
        key = asked.get("attribute", "") if asked.get("attribute") in corpus["means"] else next(iter(corpus["means"]))

        def to(corpus: Row, key: str) -> str:
            return link("measures", writer=corpus["model"], task=corpus["task"], attribute=key) + "#detail"

        examples = study.measures.filter(text__in=corpus["examples"] if key == "uniqueness" else [])
        return {
            "correlations": report.table_one(summary, link),
            "absence_check": report.rule_check(summary),
            "detail": Detail(summary, corpus, key, link).block(),
            "corpus_links": [(report.corpus_name(each), to(each, key), each is corpus, False) for each in corpora],
            "attribute_links": [
                (report.attribute_name(summary, k), to(corpus, k), k == key, False) for k in corpus["means"]
            ],
            "examples": [rarest_words(each) for each in examples.order_by("-uniqueness")],
            "methods": report.methods(summary),
        }

    return summary_page(request, "measures", "Are texts about richer countries richer?", block)


@study_role(RESEARCHER)
def keywords(request: StudyRequest, study: Study) -> HttpResponseBase:
    def block(summary: Row, link: Link) -> Row:
        sheet = blocks.keywords(summary, lambda pk: reverse("text", args=[study.slug, pk]))
        return {"sheet": sheet, "warnings": summary["warnings"]}

    return summary_page(request, "keywords", "Each label's words", block)


@study_role(RESEARCHER)
def measured_texts(request: StudyRequest, study: Study) -> HttpResponse:
    """The texts of one country, model and task."""
    asked = {name: request.GET.get(name, "").replace("\0", "") for name in ("country", "writer", "task", "order")}
    places = list(study.places.filter(country=asked["country"]).values_list("pk", flat=True))
    texts = study.texts.filter(place__in=places, model=asked["writer"], task=asked["task"])
    order = [F(f"measures__{asked['order']}").desc(nulls_last=True)] if asked["order"] in report.MEASURES else []
    texts = texts.select_related("place", "measures").defer("body", "prompt", "extra").order_by(*order, "pk")
    country = geo.countries().get(asked["country"])
    context = {
        "page": Paginator(texts, 50).get_page(request.GET.get("page")),
        "country": country.name if country else "no known country",
        "corpus": report.corpus_name({"model": asked["writer"], "task": asked["task"]}),
        "corpora": list(study.corpora.values_list("key", flat=True)),
    }
    return render(request, "analysis/measured_texts.html", context)


@study_role(RESEARCHER)
def measured_text(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.measures, text=pk, text__batch__published=True)
    place = found.text.place
    entities = beyond_prompt(found.entities or [], measuring.place_names(place), place.country if place else "")
    context = {"measures": found, "example": rarest_words(found), "entities": entities}
    return render(
        request, "analysis/measured_text.html", context | {"language": NAMES.get(found.language, found.language)}
    )
