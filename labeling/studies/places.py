"""A study's places: one row for each way that its files name one."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.contrib.auth.models import User

from labeling import audit, geo
from labeling.db import insert_rows, lock_round, mark_results_stale, writing
from labeling.errors import Conflict, UserError
from labeling.models import Place, Study
from labeling.rating import rounds
from labeling.wording import counted, listed

Cells = tuple[str, ...]  # a text's city, country and place as its file has them, and then any state
MAX_LENGTH = 200
TEXTS_MOVED = "Some of those texts have been moved or removed meanwhile, so nothing was changed. Choose them again."
_GIVEN = ("given_city", "given_country", "given_place", "given_state")
_REGIONS = ("region", "subregion", "wb_region", "income_group")
_FOUND = ("status", "city", "geonames_id", "country", "country_name", *_REGIONS)
_ROWS_AT_ONCE = 2000


def preview(study: Study | None, cells: Iterable[Cells]) -> dict[Cells, Place | None]:
    """What each spelling would stand for, storing nothing. None is no place, as for empty cells or `XX`.

    A spelling that the study already has keeps its row, and so any choice that an admin made for it.
    """
    known: dict[Cells, Place | None] = {}
    if study:
        known = {place.given: place for place in study.places.filter(is_apart=False)}
    places = {}
    for spelling in dict.fromkeys(cells):
        given = _tidy(spelling)
        if given not in known:
            found = geo.resolve(*given)
            fields = dict(zip(_GIVEN, given, strict=True)) | _fields(found)
            known[given] = None if found.status == "none" else Place(study_id=study.pk if study else 0, **fields)
        places[spelling] = known[given]
    return places


def place_ids(study: Study, cells: Iterable[Cells], seen: dict[Cells, int] | None = None) -> dict[Cells, int | None]:
    """Get or create the place of each spelling. Call it outside a transaction: it looks up, then writes briefly.

    Whoever calls it often passes the same `seen`, at first empty, so that the stored places are read only once.
    """
    spellings, ids = {each: _tidy(each) for each in dict.fromkeys(cells)}, {} if seen is None else seen
    ids |= _stored_after(study, max(ids.values(), default=0))
    new = [place for place in preview(None, (x for x in spellings.values() if x not in ids)).values() if place]
    for start in range(0, len(new), _ROWS_AT_ONCE):
        with writing():
            lock_round(study)  # Another import may be adding the same spellings.
            ids |= _stored_after(study, max(ids.values(), default=0))
            missing = (place for place in new[start : start + _ROWS_AT_ONCE] if place.given not in ids)
            rows = [[study.pk, *(getattr(place, name) for name in (*_GIVEN, *_FOUND))] for place in missing]
            insert_rows(Place, ("study", *_GIVEN, *_FOUND), rows)
    if new:
        ids |= _stored_after(study, max(ids.values(), default=0))
    return {each: ids.get(given) for each, given in spellings.items()}


def town_ids(study: Study, towns: Mapping[int, tuple[str, str]]) -> dict[int, int]:
    """Get or create the place of each GeoNames id, given its name and country as they were when it was drawn.

    Looking the name up could find a namesake, even in the same province.
    """
    new = [town(study, geo.Resolution("resolved", name, number, country)) for number, (name, country) in towns.items()]
    given = {number: place.given_place for number, place in zip(towns, new, strict=True)}
    with writing():
        lock_round(study)
        Place.objects.bulk_create(new, ignore_conflicts=True)
    rows = study.places.filter(given_place__in=given.values(), is_apart=False)
    stored = dict(rows.values_list("given_place", "pk"))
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
    fields = _chosen(geonames_id, country, name)
    with writing():
        round = lock_round(place.study)
        Place.objects.filter(pk=place.pk).update(**fields)
        place.refresh_from_db()
        rounds.rematch(round, place.texts.all())
        mark_results_stale(place.study)
        which = ", for the texts settled apart," if place.is_apart else ""
        audit.record(place.study, user, f"Set the place “{as_written(place)}”{which} to {meaning(place)}")
    return place


def settle_apart(
    place: Place,
    texts: Collection[int],
    *,
    geonames_id: int | None = None,
    country: str = "",
    name: str = "",
    user: User | None = None,
) -> Place:
    """`settle` for some of a place's texts. They keep their spelling, so importing them again changes nothing."""
    fields = dict(zip(_GIVEN, place.given, strict=True)) | _chosen(geonames_id, country, name) | {"is_apart": True}
    with writing():
        lock_round(place.study)
        apart = place.study.places.filter(**fields).first() or place.study.places.create(**fields)
        moved = _move(texts, place, apart.pk)
        audit.record(place.study, user, f"Set the place “{as_written(place)}” to {meaning(apart)}, for {moved} only")
    return apart


def put_back(place: Place, texts: Collection[int] | None = None, user: User | None = None) -> None:
    """Undo `settle_apart`, for these texts or for all: they stand for whatever the others of their spelling do."""
    others = place_ids(place.study, [place.given])[place.given]
    with writing():
        lock_round(place.study)
        moved = _move(texts, place, others)
        audit.record(place.study, user, f"Put {moved} back with the others that name “{as_written(place)}”")


def candidates(place: Place) -> list[geo.Candidate]:
    """What the spelling could mean, likeliest first."""
    abroad = contradiction(place)
    return list(dict.fromkeys([*filter(None, [abroad]), *geo.resolve(*place.given).candidates]))


def contradiction(place: Place) -> geo.Candidate | None:
    """The city that the place seems to be, if its texts count for another country and nobody has settled that."""
    if place.status != Place.Status.UNRESOLVED or not place.country:
        return None
    return geo.contradiction(*place.given)


def as_written(place: Place) -> str:
    return ", ".join(filter(None, [place.given_city, place.given_place, place.given_state, place.given_country]))


def meaning(place: Place) -> str:
    return str(place) if place.country else "no place"


def _chosen(geonames_id: int | None, country: str, name: str) -> dict[str, Any]:
    if geonames_id is not None:
        if not (city := geo.city_by_id(geonames_id)):
            raise UserError(f"There is no city with the GeoNames id {geonames_id}.")
        name, country = city.name, city.country
    if country and country not in geo.countries():
        raise UserError(f"{country!r} is not a country's two-letter code.")
    name = _tidy((name,))[0] if country else ""
    return _fields(geo.Resolution("resolved", name, geonames_id, country)) | {"status": Place.Status.CHOSEN}


def _move(texts: Collection[int] | None, source: Place, target: int | None) -> str:
    """Call this in a transaction. Returns the texts' ids, for the log."""
    moving = source.texts.all() if texts is None else source.texts.filter(pk__in=texts)
    keys = list(moving.order_by("pk").values_list("key", flat=True))
    if not keys or len(keys) < len(set(texts or ())):
        raise Conflict(TEXTS_MOVED)
    moving.update(place=target)
    rounds.rematch(source.study.round, source.study.texts.filter(place=target))
    mark_results_stale(source.study)
    return f"{counted(len(keys), 'text')} ({listed(keys, 10)})"


def _stored_after(study: Study, last: int) -> dict[Cells, int]:
    rows = study.places.filter(pk__gt=last, is_apart=False).values_list(*_GIVEN, "pk")
    return {row[:-1]: row[-1] for row in rows}


def _tidy(cells: Cells) -> Cells:
    """All four cells."""
    for cell in (tidied := tuple(" ".join(cell.split()) for cell in cells)):
        if len(cell) > MAX_LENGTH or "\0" in cell:
            raise UserError(f"{cell[:40]!r}... cannot be a place's name, which has up to {MAX_LENGTH} characters.")
    return tidied + ("",) * (len(_GIVEN) - len(tidied))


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
