"""The tabs of a study, and the menu of languages."""

from typing import Any

from django.http import HttpRequest
from django.urls import NoReverseMatch, reverse

from labeling.access import ADMIN, RESEARCHER, allows
from labeling.page_language import is_translated
from labeling.tables import explanations
from labeling.tables.local_ratings import has_backgrounds
from labeling.tables.units import lacks_geography

# Each tab is a list of pages: (title, route, role). A tab with several shows them in a second row.
TABS = {
    "Overview": [("Overview", "study", RESEARCHER)],
    "Data": [
        ("Texts", "texts", RESEARCHER),
        ("Upload", "uploads", ADMIN),
        ("Places", "places", ADMIN),
        ("Regroup", "regroupings", ADMIN),
        ("Run a model", "runs", ADMIN),
    ],
    "Rating": [
        ("People", "people", ADMIN),
        ("Packets", "packets", ADMIN),
        ("Sample", "sample", ADMIN),
        ("Codebook", "codebook", RESEARCHER),
        ("Rater quality", "quality", ADMIN),
        ("Adjudicate", "adjudicate", ADMIN),
        ("Crowd", "crowd", ADMIN),
    ],
    "Results": [
        ("Findings", "results", RESEARCHER),
        ("Agreement", "agreement", RESEARCHER),
        ("Raters' words", "raters_words", RESEARCHER),
        ("Model check", "model_check", RESEARCHER),
        ("Perspectives", "perspectives", RESEARCHER),
        ("Each group's words", "group_words", RESEARCHER),
        ("Measures", "measures", RESEARCHER),
        ("Cities named", "mentions", RESEARCHER),
        ("Hypotheses", "hypotheses", RESEARCHER),
        ("Plan", "plan", RESEARCHER),
    ],
    "Export": [("Tables", "exports", RESEARCHER), ("Reports", "reports", RESEARCHER)],
    "Settings": [
        ("Settings", "settings", ADMIN),
        ("Costs", "costs", ADMIN),
        ("Jobs", "jobs", RESEARCHER),
        ("Log", "audit", ADMIN),
        ("Archive or delete", "keep", ADMIN),
    ],
}
# What a study must have for a page to be listed.
ONLY_IF = {"perspectives": has_backgrounds, "raters_words": explanations.asks_for_any}
GEOGRAPHIC = ("places", "mentions")


def language_context(request: HttpRequest) -> dict[str, Any]:
    match = request.resolver_match
    return {
        "has_language_menu": match is not None and is_translated(match.func),
        "address_query": request.META.get("QUERY_STRING", ""),
    }


def study_context(request: HttpRequest) -> dict[str, Any]:
    """Gives every page of a study `study`, `is_admin`, `simulated`, `lacks_geography` and the tabs."""
    study, role = getattr(request, "study", None), getattr(request, "role", "")
    if study is None:
        return {}
    tabs, hidden = [], GEOGRAPHIC if lacks_geography(study, study.unit_column) else ()
    for title, entries in TABS.items():
        pages = []
        for name, route, needed in entries:
            try:
                url = reverse(route, args=[study.slug])
            except NoReverseMatch:
                continue
            if allows(role, needed) and route not in hidden and (route not in ONLY_IF or ONLY_IF[route](study)):
                here = request.path == url if route == "study" else request.path.startswith(url)
                pages.append({"title": name, "url": url, "here": here})
        if pages:
            tabs.append({"title": title, "pages": pages, "here": any(page["here"] for page in pages)})
    return {
        "study": study,
        "is_admin": role == ADMIN,
        "simulated": study.has_simulated_ratings,
        "is_rearranging": role in (ADMIN, RESEARCHER) and study.rearrangements.exists,
        "lacks_geography": bool(hidden),
        "tabs": tabs,
    }
