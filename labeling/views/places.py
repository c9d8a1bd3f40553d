"""What each place name stands for, settling those that are unclear, and an admin's own groupings."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeling import geo
from labeling.access import ADMIN, StudyRequest, study_role
from labeling.errors import UserError
from labeling.imports import uploaded_files
from labeling.models import Grouping, Place, Study, Text
from labeling.studies import groupings, places
from labeling.tables.texts import places_in_use
from labeling.views.forms import errors_to, posted
from labeling.wording import counted

PAGE = 50
_UNRESOLVED = Q(status=Place.Status.UNRESOLVED)
SHOW = {
    "unresolved": ("Need a choice", _UNRESOLVED & Q(country="")),
    "country": ("Only the country is known", _UNRESOLVED & ~Q(country="")),
    "chosen": ("Chosen by an admin", Q(status=Place.Status.CHOSEN)),
    "all": ("All names", Q()),
}


@dataclass(frozen=True)
class Option:
    """A button that settles a place."""

    value: str
    label: str
    about: str
    country: geo.Country


@dataclass(frozen=True)
class PlaceLine:
    place: Place
    written: str
    meaning: str
    n_texts: int
    options: list[Option]


class GroupingForm(forms.Form):
    name = forms.CharField(max_length=60, help_text="The new column's name. A grouping with this name is replaced.")
    file = forms.FileField(help_text="CSV, Excel or any other table that you can upload as texts.")


@study_role(ADMIN)
def place_list(request: StudyRequest, study: Study) -> HttpResponse:
    used = places_in_use(study)
    counts = {key: used.filter(condition).count() for key, (_, condition) in SHOW.items()}
    show = request.GET.get("show", "")
    if not counts.get(show):
        show = next((key for key in ("unresolved", "country") if counts[key]), "all")
    found = used.filter(SHOW[show][1])
    if words := request.GET.get("q", "").strip()[: places.MAX_LENGTH]:
        fields = ("given_city", "given_place", "given_country", "city", "country_name", "region")
        found = found.filter(Q.create([(f"{field}__icontains", words) for field in fields], Q.OR))
    page = Paginator(found.order_by("given_city", "given_place", "given_country"), PAGE).get_page(
        request.GET.get("page")
    )
    pills = [(key, title, counts[key]) for key, (title, _) in SHOW.items() if counts[key]]
    context = {"page": page, "rows": _rows(page), "pills": pills, "show": show}
    return render(request, "labeling/places.html", context)


@study_role(ADMIN)
def place(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.places, pk=pk)
    (row,) = _rows([found])
    if request.method == "POST":
        places.settle(found, user=request.user, **_choice(request, found))
        meaning = found if found.country else "no place"
        messages.success(request, f"“{row.written}” now stands for {meaning}, in {counted(row.n_texts, 'text')}.")
        back = request.GET.copy()
        back.pop("search", None)
        return redirect(f"{reverse('places', args=[study.slug])}?{back.urlencode()}".rstrip("?"))
    search = request.GET.get("search", "").strip()[: places.MAX_LENGTH]
    offered = geo.suggest(search) if search else [*places.candidates(found), *geo.suggest(row.written)]
    context = {
        "search": search,
        "options": [_option(candidate) for candidate in dict.fromkeys(offered)],
        "countries": sorted(geo.countries().values(), key=lambda country: geo.fold(country.name)),
        "example": found.texts.order_by("pk").first(),
    }
    return render(request, "labeling/place.html", vars(row) | context)


@study_role(ADMIN)
def grouping_list(request: StudyRequest, study: Study) -> HttpResponse:
    form = GroupingForm(**posted(request))
    if form.is_valid():
        with errors_to(form):
            paths = uploaded_files.kept(study, uploaded_files.keep(study, [form.cleaned_data["file"]]))
            try:
                grouping = groupings.import_grouping(study, paths[0], form.cleaned_data["name"], request.user)
            finally:
                uploaded_files.forget(paths)
            messages.success(request, f"Results can now be grouped by “{grouping.name}”.")
            return redirect("groupings", study.slug)
    used = list(places_in_use(study))
    listed = [(grouping, _members(grouping, used)) for grouping in study.groupings.order_by("pk")]
    return render(request, "labeling/groupings.html", {"form": form, "groupings": listed})


@study_role(ADMIN)
@require_POST
def remove_grouping(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    groupings.remove_grouping(get_object_or_404(study.groupings, pk=pk), request.user)
    return redirect("groupings", study.slug)


def _rows(found: Iterable[Place]) -> list[PlaceLine]:
    found = list(found)
    counts = dict(Text.objects.filter(place__in=found).values_list("place").annotate(Count("pk")))
    rows = []
    for place in found:
        candidates = places.candidates(place)[:3] if place.status == Place.Status.UNRESOLVED else []
        options = [_option(candidate) for candidate in candidates]
        rows.append(PlaceLine(place, places.as_written(place), _meaning(place), counts.get(place.pk, 0), options))
    return rows


def _meaning(place: Place) -> str:
    if place.geonames_id and (city := geo.city_by_id(place.geonames_id)):
        return geo.Candidate.of_city(city).label
    return str(place) if place.country else ""


def _option(candidate: geo.Candidate) -> Option:
    if candidate.geonames_id:
        value, about = f"city:{candidate.geonames_id}", f"{candidate.population:,} people"
    else:
        value, about = f"in:{candidate.country}:{candidate.city}", "state or province" if candidate.city else "country"
    if candidate.population == 0:
        about = "town"
    return Option(value, candidate.label, about, geo.countries()[candidate.country])


def _choice(request: StudyRequest, place: Place) -> dict[str, Any]:
    """The arguments of `settle`, from a button that `_option` made or from the list of countries."""
    match request.POST.get("choice", "").split(":", 2):
        case ["city", number] if number.isascii() and number.isdecimal() and len(number) < 12:
            return {"geonames_id": int(number)}
        case ["in", country, name] if country:
            return {"country": country, "name": name}
        case ["country"] if request.POST.get("country"):
            return {"country": request.POST["country"], "name": request.POST.get("name", "")}
        case ["none"]:
            return {}
    raise UserError(f"Choose a city or a country for “{places.as_written(place)}”.")


def _members(grouping: Grouping, used: list[Place]) -> list[tuple[str, list[str]]]:
    """Each group with the study's places in it. Those in no group come last."""
    members = defaultdict(set)
    for place in used:
        members[grouping.group_of(place)].add(str(place))
    return [(group, sorted(members[group])) for group in sorted(members, key=lambda group: (not group, group))]
