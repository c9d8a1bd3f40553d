"""A study's texts with their places, groupings and other columns."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from labeling import geo
from labeling.errors import UserError
from labeling.models import Place, Study, Text
from labeling.tables.reading import raw_rows

PLACE_COLUMNS = ("city", "country", "region", "subregion", "wb_region", "income_group")
FIXED_COLUMNS = ("id", "text", *PLACE_COLUMNS, "model", "prompt", "task", "place")
# The prompt without its place's name. Prompts that name their place are nearly all different, and so make no groups.
TEMPLATE = "prompt_template"


def extra_columns(study: Study) -> list[str]:
    """The other columns of the study's files, in the order in which they came."""
    listed = study.batches.filter(published=True).order_by("pk").values_list("columns", flat=True)
    return [name for name in dict.fromkeys(name for names in listed for name in names) if name not in FIXED_COLUMNS]


def text_columns(study: Study) -> list[str]:
    """The columns of the `texts` table."""
    groupings = study.groupings.order_by("pk").values_list("name", flat=True)
    return list(dict.fromkeys([*FIXED_COLUMNS, *groupings, *extra_columns(study)]))


def places_in_use(study: Study) -> QuerySet[Place]:
    """A place's row can outlast its texts, when they are corrected or taken out."""
    return study.places.filter(Exists(Text.objects.filter(place=OuterRef("pk"))))


def place_cells(study: Study, columns: Sequence[str]) -> dict[int | None, dict[str, str]]:
    """For each place, the cells that it gives its texts."""
    groupings = list(study.groupings.all())
    return {None: {}} | {
        place.pk: {name: getattr(place, name) for name in PLACE_COLUMNS}
        | ({"place": fuller_name(place)} if "place" in columns else {})
        | {grouping.name: grouping.group_of(place) for grouping in groupings}
        for place in Place.objects.filter(study=study)
    }


def fuller_name(place: Place) -> str:
    """The export's `place`, filled only where `city` and `country` would not import again as the same place."""
    if not place.country:
        return ", ".join(filter(None, [place.given_place or place.given_city, place.given_country]))
    is_as_given = (place.given_city, place.given_country, place.given_place) == (place.city, place.country, "")
    if is_as_given and place.status == Place.Status.RESOLVED:
        return ""
    if place.geonames_id and geo.resolve(place.city, place.country).geonames_id != place.geonames_id:
        city = geo.city_by_id(place.geonames_id)
        return f"{place.city}, {city.state}" if city and city.state else ""
    return ""


def text_rows(
    study: Study, columns: Sequence[str], texts: QuerySet[Text] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Stream the primary key of each text with its cells, in the order of import. A missing cell is ""."""
    places, extras = place_cells(study, columns), set(extra_columns(study)) & set(columns)
    stored = {"id": "key", "text": "body", "region": "region", "model": "model", "prompt": "prompt", "task": "task"}
    patterns = _name_patterns(study) if TEMPLATE in columns and TEMPLATE not in text_columns(study) else None
    if patterns is not None:
        stored[TEMPLATE], template = "prompt", columns.index(TEMPLATE)
    own = [(position, stored[name]) for position, name in enumerate(columns) if name in stored]
    other = [(position, name) for position, name in enumerate(columns) if name in extras]
    blanks = {pk: [cells.get(name, "") for name in columns] for pk, cells in places.items()}
    texts = study.texts.all() if texts is None else texts
    fields = [field for _, field in own]
    if other:
        fields.append("extra")
    for pk, place, *values in raw_rows(texts.order_by("pk").values_list("pk", "place", *fields), size=500):
        row = blanks[place].copy()
        for (position, _), value in zip(own, values, strict=False):
            if value:
                row[position] = value
        if other:
            extra = json.loads(values[-1])
            for position, name in other:
                row[position] = extra.get(name) or row[position]
        if patterns and place in patterns:
            row[template] = patterns[place].sub("[place]", row[template])
        yield pk, row


def _name_patterns(study: Study) -> dict[int, re.Pattern[str]]:
    return {place.pk: pattern for place in study.places.all() if (pattern := name_pattern(place))}


def name_pattern(place: Place) -> re.Pattern[str] | None:
    """What matches a place's names in a prompt, with "Lagos, Nigeria" as one name."""
    names = {place.given_place, place.given_city, place.given_country, place.city, place.country_name} - {""}
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?:{name})(?:, (?:{name}))*(?!\w)") if name else None


def word_counts(study: Study) -> Iterator[tuple[int, int]]:
    """Each text's primary key, and how many runs of characters lie between its spaces."""
    return ((pk, len(body.split())) for pk, body in raw_rows(study.texts.values_list("pk", "body"), size=500))


def group_columns(study: Study) -> list[str]:
    """The columns to group, filter or split by."""
    return list(dict.fromkeys([*(name for name in text_columns(study) if name != "text"), TEMPLATE]))


def check_column(study: Study, name: str) -> None:
    known = group_columns(study)
    if name not in known:
        raise UserError(f"The texts have no column {name!r} to group by. They have: {', '.join(known)}.")


def column_by_text(study: Study, name: str) -> dict[int, str]:
    check_column(study, name)
    return {pk: row[0] for pk, row in text_rows(study, [name])}


def place_names(places: Iterable[Place]) -> dict[int | None, str]:
    """Name each place so that spellings of one city share a name, and namesakes in one country do not."""
    names = {place: str(place) for place in places}
    namesakes: dict[str, set[int]] = {}
    for place, name in names.items():
        namesakes.setdefault(name, set()).add(place.geonames_id or 0)
    return {
        place.pk: f"{name} ({place.geonames_id})" if place.geonames_id and len(namesakes[name]) > 1 else name
        for place, name in names.items()
        if place.country or place.given_city or place.given_place
    }


def texts_matching(study: Study, where: Mapping[str, str]) -> dict[int, str]:
    """The id of each text that has all these cells, by its primary key. Every filter comes down to this.

    A `place` is known by the name that results give it, and by the `texts` table's cell where that is filled.
    """
    for name in where:
        check_column(study, name)
    cells = {name: value for name, value in where.items() if name != "place"}
    wanted = list(cells.values())
    rows = text_rows(study, list(cells))
    matching = {pk for pk, row in rows if row == wanted}
    places = _places_called(study, where["place"]) if "place" in where else None
    return {
        pk: key
        for pk, key, place in raw_rows(study.texts.values_list("pk", "key", "place"))
        if pk in matching and (places is None or place in places)
    }


def _places_called(study: Study, name: str) -> set[int | None]:
    """An empty name stands for having no place."""
    places = list(study.places.all())
    names = place_names(places)
    if not name:
        return {None, *(place.pk for place in places if place.pk not in names)}
    return {place.pk for place in places if name in (names.get(place.pk), fuller_name(place))}
