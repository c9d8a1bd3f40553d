"""A study's places: one row for each way that its files name one."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.contrib.auth.models import User

from labeling import audit, geo
from labeling.db import insert_rows, lock_round, mark_results_stale, writing
from labeling.errors import UserError
from labeling.models import Place, Study

Cells = tuple[str, str, str]  # a text's city, country and place, as its file has them
MAX_LENGTH = 200
_GIVEN = ("given_city", "given_country", "given_place")
_REGIONS = ("region", "subregion", "wb_region", "income_group")
_FOUND = ("status", "city", "geonames_id", "country", "country_name", *_REGIONS)
_ROWS_AT_ONCE = 2000


def preview(study: Study | None, cells: Iterable[Cells]) -> dict[Cells, Place | None]:
    """What each triple would stand for, storing nothing. None is no place, as for empty cells or `XX`.

    A spelling that the study already has keeps its row, and so any choice that an admin made for it.
    """
    known: dict[Cells, Place | None] = {}
    if study:
        known = {(p.given_city, p.given_country, p.given_place): p for p in study.places.all()}
    places = {}
    for triple in dict.fromkeys(cells):
        given = _tidy(triple)
        if given not in known:
            found = geo.resolve(*given)
            fields = dict(zip(_GIVEN, given, strict=True)) | _fields(found)
            known[given] = None if found.status == "none" else Place(study_id=study.pk if study else 0, **fields)
        places[triple] = known[given]
    return places


def place_ids(study: Study, cells: Iterable[Cells]) -> dict[Cells, int | None]:
    """Get or create the place of each triple. Call it outside a transaction: it looks up first, then writes briefly."""
    spellings, ids = {triple: _tidy(triple) for triple in dict.fromkeys(cells)}, _stored_after(study, 0)
    new = [place for place in preview(None, (x for x in spellings.values() if x not in ids)).values() if place]
    for start in range(0, len(new), _ROWS_AT_ONCE):
        with writing():
            lock_round(study)  # Another import may be adding the same spellings.
            ids |= _stored_after(study, max(ids.values(), default=0))
            missing = (place for place in new[start : start + _ROWS_AT_ONCE] if _given(place) not in ids)
            rows = [[study.pk, *(getattr(place, name) for name in (*_GIVEN, *_FOUND))] for place in missing]
            insert_rows(Place, ("study", *_GIVEN, *_FOUND), rows)
    if new:
        ids |= _stored_after(study, max(ids.values(), default=0))
    return {triple: ids.get(given) for triple, given in spellings.items()}


def town_ids(study: Study, towns: Mapping[int, tuple[str, str]]) -> dict[int, int]:
    """Get or create the place of each GeoNames id, given its name and country as they were when it was drawn.

    Looking the name up could find a namesake, even in the same province.
    """
    new = [town(study, geo.Resolution("resolved", name, number, country)) for number, (name, country) in towns.items()]
    given = {number: place.given_place for number, place in zip(towns, new, strict=True)}
    with writing():
        lock_round(study)
        Place.objects.bulk_create(new, ignore_conflicts=True)
    stored = dict(study.places.filter(given_place__in=given.values()).values_list("given_place", "pk"))
    return {geonames_id: stored[name] for geonames_id, name in given.items()}


def town(study: Study, found: geo.Resolution) -> Place:
    """The unsaved place of a town that a design drew."""
    given = {"given_city": found.city, "given_country": found.country, "given_place": f"GeoNames {found.geonames_id}"}
    return Place(study=study, **given, **_fields(found))


def settle(
    place: Place, *, geonames_id: int | None = None, country: str = "", name: str = "", user: User | None = None
) -> Place:
    """Say what a spelling stands for, and so move all its texts.

    Give a city's `geonames_id`; or a `country`, with the `name` of a place in it that GeoNames lacks; or nothing,
    for a name that is no place on the map.
    """
    if geonames_id is not None:
        if not (city := geo.city_by_id(geonames_id)):
            raise UserError(f"There is no city with the GeoNames id {geonames_id}.")
        name, country = city.name, city.country
    if country and country not in geo.countries():
        raise UserError(f"{country!r} is not a country's two-letter code.")
    name = _tidy((name, "", ""))[0] if country else ""
    fields = _fields(geo.Resolution("resolved", name, geonames_id, country)) | {"status": Place.Status.CHOSEN}
    with writing():
        Place.objects.filter(pk=place.pk).update(**fields)
        place.refresh_from_db()
        mark_results_stale(place.study)
        meaning = place if country else "no place"
        audit.record(place.study, user, f"Set the place “{as_written(place)}” to {meaning}")
    return place


def candidates(place: Place) -> list[geo.Candidate]:
    """What the spelling could mean, likeliest first."""
    return list(geo.resolve(*_given(place)).candidates)


def as_written(place: Place) -> str:
    return ", ".join(filter(None, [place.given_city, place.given_place, place.given_country]))


def _given(place: Place) -> Cells:
    return place.given_city, place.given_country, place.given_place


def _stored_after(study: Study, last: int) -> dict[Cells, int]:
    rows = study.places.filter(pk__gt=last).values_list("given_city", "given_country", "given_place", "pk")
    return {(city, country, place): pk for city, country, place, pk in rows}


def _tidy(cells: Cells) -> Cells:
    city, country, place = (" ".join(cell.split()) for cell in cells)
    for cell in (city, country, place):
        if len(cell) > MAX_LENGTH or "\0" in cell:
            raise UserError(f"{cell[:40]!r}... cannot be a place's name, which has up to {MAX_LENGTH} characters.")
    return city, country, place


def _fields(found: geo.Resolution) -> dict[str, Any]:
    country = geo.countries().get(found.country)
    return {
        "status": found.status,
        "city": found.city,
        "geonames_id": found.geonames_id,
        "country": found.country,
        "country_name": country.name if country else "",
        **{name: getattr(country, name, "") for name in _REGIONS},
    }
