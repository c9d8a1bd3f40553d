"""The findings and the model check."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse

from analysis.findings import blocks
from analysis.findings import model_check as checks
from analysis.findings.selection import SCOPES, SOURCES, Selection
from analysis.findings.sentences import SCOPE_MEANINGS
from analysis.views.result_page import results_page
from labeling.access import RESEARCHER, StudyRequest, study_role
from labeling.models import Study


@study_role(RESEARCHER)
def results(request: StudyRequest, study: Study) -> HttpResponseBase:
    def block(shown: Selection) -> dict[str, Any]:
        return blocks.overview(shown) | blocks.method(shown) | _switches(shown)

    return results_page(request, "analysis/results_page.html", "Findings", block)


@study_role(RESEARCHER)
def label(request: StudyRequest, study: Study) -> HttpResponseBase:
    def block(shown: Selection) -> dict[str, Any] | HttpResponse:
        chosen = next((each for each in shown.labels if each["key"] == request.GET.get("label")), None)
        if chosen is None:  # A filter may have left it with no answers.
            return redirect(shown.link("results") or reverse("results", args=[study.slug]))
        return blocks.detail(shown, chosen) | _switches(shown, chosen["key"])

    return results_page(request, "analysis/label_page.html", "Findings", block)


@study_role(RESEARCHER)
def model_check(request: StudyRequest, study: Study) -> HttpResponseBase:
    return results_page(
        request, "analysis/model_check_page.html", "Can the model stand in for a rater?", checks.model_check
    )


def _switches(shown: Selection, label: str = "") -> dict[str, Any]:
    """Links to the other labels, sources and scopes. Each is (name, address, is current, is the one to quote)."""
    about, here = shown.results.about, {"label": label, "source": shown.source, "scope": shown.scope}

    def to(**changed: str) -> str:
        query = {name: value for name, value in (here | changed).items() if value}
        return shown.link("result_label" if "label" in query else "results", **query)

    quoted = about["source"] != "model"
    pages = [("All labels", ""), *((each["name"], each["key"]) for each in shown.labels)]
    return {
        "label_links": [(name, to(label=key), key == label, False) for name, key in pages],
        "source_links": [
            (SOURCES[key], to(source=key), key == shown.source, quoted and key == about["source"])
            for key in about["sources"]
        ],
        "scope_links": [
            (SCOPES[key], to(scope=key), key == shown.scope, quoted and key == about["scope"])
            for key in about["scopes"]
        ],
        "scope_meaning": SCOPE_MEANINGS[shown.scope] if shown.scope == about["scope"] else "",
    }
