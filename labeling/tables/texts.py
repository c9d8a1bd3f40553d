"""A study's texts with their places, groupings and other columns."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.expressions import Combinable

from labeling import geo
from labeling.errors import UserError
from labeling.geo.subdivisions import code_of_subdivision
from labeling.models import Place, Study, Text
from labeling.tables.measured import MeasuredColumn, all_measurers, measurable_names
from labeling.tables.reading import raw_rows

PLACE_COLUMNS = ("city", "country", "region", "subregion", "wb_region", "income_group")
FIXED_COLUMNS = ("id", "text", *PLACE_COLUMNS, "model", "prompt", "task", "place")
# The prompt without its place's name. Prompts that name their place are nearly all different, and so make no groups.
TEMPLATE = "prompt_template"
_PLACE_NAME = " place"  # as results give it. No file's column can start with a space.


def extra_columns(study: Study) -> list[str]:
    """The other columns of the study's files, in the order in which they came."""
    listed = study.batches.filter(published=True).order_by("pk").values_list("columns", flat=True)
    return [name for name in dict.fromkeys(name for names in listed for name in names) if name not in FIXED_COLUMNS]


def text_columns(study: Study) -> list[str]:
    """The columns of the `texts` table."""
    groupings = study.groupings.order_by("pk").values_list("name", flat=True)
    regroupings = study.regroupings.order_by("pk").values_list("name", flat=True)
    return list(dict.fromkeys([*FIXED_COLUMNS, *groupings, *extra_columns(study), *regroupings]))


def measured_columns(study: Study) -> dict[str, MeasuredColumn]:
    """They are not in the `texts` table, and give way to any column of the same name that is."""
    own = text_columns(study)
    found = {name: column for measurer in all_measurers() for name, column in measurer.columns(study).items()}
    return {name: column for name, column in found.items() if name not in own}


def measures_behind(study: Study) -> dict[str, str]:
    """Each column whose cells come from a measure, directly or regrouped, with the name of that measure."""
    measured = measured_columns(study)
    regrouped = {each.name: each.column for each in study.regroupings.all() if each.column in measured}
    return {name: name for name in measured} | regrouped


def places_in_use(study: Study) -> QuerySet[Place]:
    """A place's row can outlast its texts, when they are corrected or taken out."""
    return study.places.filter(Exists(Text.objects.filter(place=OuterRef("pk"))))


def place_cells(study: Study, columns: Sequence[str]) -> dict[int | None, dict[str, str]]:
    """For each place, the cells that it gives its texts."""
    groupings, places = list(study.groupings.all()), list(Place.objects.filter(study=study))
    names = place_names(places) if _PLACE_NAME in columns else {}
    return {None: {}} | {
        place.pk: {name: getattr(place, name) for name in PLACE_COLUMNS}
        | ({"place": fuller_name(place)} if "place" in columns else {})
        | ({_PLACE_NAME: names[place.pk]} if place.pk in names else {})
        | {grouping.name: grouping.group_of(place) for grouping in groupings}
        for place in places
    }


def fuller_name(place: Place) -> str:
    """The export's `place`, filled only where `city` and `country` would not import again as the same place."""
    if not place.country:
        return ", ".join(filter(None, [place.given_place or place.given_city, place.given_state, place.given_country]))
    is_as_given = place.given == (place.city, place.country, "", "")
    if not place.city or (is_as_given and place.status == Place.Status.RESOLVED):
        return ""
    if geo.resolve(place.city, place.country).geonames_id == place.geonames_id:
        return ""
    if place.geonames_id:
        city = geo.city_by_id(place.geonames_id)
        return f"{place.city}, {city.state}" if city and city.state else ""
    # It is no town that we know, but would come back as one: the state of New York, or a Houston in Ohio.
    if place.status == Place.Status.UNRESOLVED:
        return f"{place.city}, {place.given_state}" if place.given_state else ""
    return code_of_subdivision(place.country, place.city)


def text_rows(
    study: Study, columns: Sequence[str], texts: QuerySet[Text] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Stream the primary key of each text with its cells, in the order of import. A missing cell is ""."""
    by_name = {regrouping.name: regrouping for regrouping in study.regroupings.all()}
    regrouped = [(position, by_name[name]) for position, name in enumerate(columns) if name in by_name]
    if not regrouped:
        yield from _rows_before_regrouping(study, columns, texts)
        return
    sources = [source_column(regrouping.column) for _, regrouping in regrouped]
    for pk, row in _rows_before_regrouping(study, [*columns, *sources], texts):
        for (position, regrouping), value in zip(regrouped, row[len(columns) :], strict=True):
            row[position] = row[position] or regrouping.group_of(value)  # A file's own cell wins, as over a grouping.
        yield pk, row[: len(columns)]


def source_column(name: str) -> str:
    """What to ask `text_rows` for, to get the values of this column that a regrouping goes by."""
    return _PLACE_NAME if name == "place" else name


def _rows_before_regrouping(
    study: Study, columns: Sequence[str], texts: QuerySet[Text] | None
) -> Iterator[tuple[int, list[str]]]:
    places, extras = place_cells(study, columns), set(extra_columns(study)) & set(columns)
    stored = {"id": "key", "text": "body", "region": "region", "model": "model", "prompt": "prompt", "task": "task"}
    templates: list[int] = []
    if TEMPLATE in columns and TEMPLATE not in text_columns(study):
        stored[TEMPLATE], templates = "prompt", [position for position, name in enumerate(columns) if name == TEMPLATE]
    pattern_of = _name_patterns(study) if templates else None
    own = [(position, stored[name]) for position, name in enumerate(columns) if name in stored]
    measures = measured_columns(study) if set(columns) & set(measurable_names()) else {}
    measured = [(position, measures[name]) for position, name in enumerate(columns) if name in measures]
    other = [(position, name) for position, name in enumerate(columns) if name in extras]
    blanks = {pk: [cells.get(name, "") for name in columns] for pk, cells in places.items()}
    texts = study.texts.all() if texts is None else texts
    fields: list[str | Combinable] = [*(field for _, field in own), *(column.value for _, column in measured)]
    if other:
        fields.append("extra")
    sources = [(position, source) for source, (position, _) in enumerate(own, start=2)]
    for values in raw_rows(texts.order_by("pk").values_list("pk", "place", *fields), size=500):
        pk, place = values[:2]
        row = blanks[place].copy()
        for position, source in sources:
            if values[source]:
                row[position] = values[source]
        if measured:
            for (position, column), value in zip(measured, values[2 + len(own) :], strict=False):
                row[position] = "" if value is None else column.cell(value)
        if other:
            extra = json.loads(values[-1])
            for position, name in other:
                row[position] = extra.get(name) or row[position]
        for position in templates:
            if row[position] and pattern_of and (pattern := pattern_of(place)):
                row[position] = pattern.sub("[place]", row[position])
        yield pk, row


def _name_patterns(study: Study) -> Callable[[int | None], re.Pattern[str] | None]:
    """By a place's key. Thousands take seconds to compile, and texts with no prompt need none."""
    places = {place.pk: place for place in study.places.all()}
    return cache(lambda pk: name_pattern(places[pk]) if pk in places else None)


def name_pattern(place: Place) -> re.Pattern[str] | None:
    """What matches a place's names in a prompt, with "Lagos, Nigeria" as one name."""
    names = {*place.given, place.city, place.country_name} - {""}
    name = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.compile(rf"(?<!\w)(?:{name})(?:, (?:{name}))*(?!\w)") if name else None


def word_counts(study: Study) -> Iterator[tuple[int, int]]:
    """Each text's primary key, and how many runs of characters lie between its spaces."""
    return ((pk, len(body.split())) for pk, body in raw_rows(study.texts.values_list("pk", "body"), size=500))


def group_columns(study: Study) -> list[str]:
    """The columns to group, filter or split by."""
    own = [name for name in text_columns(study) if name != "text"]
    return list(dict.fromkeys([*own, TEMPLATE, *measured_columns(study)]))


def offered_columns(study: Study) -> list[str]:
    """Those of `group_columns` that a form lists, since many texts can share a value."""
    continuous = [name for name, column in measured_columns(study).items() if column.is_continuous]
    return [name for name in group_columns(study) if name not in ("id", "place", *continuous)]


def check_column(study: Study, name: str) -> None:
    if name in FIXED_COLUMNS and name != "text":  # Every page checks one, and these need no query.
        return
    known = group_columns(study)
    if name not in known:
        remedy = " Measure the texts to get it." if name in measurable_names() else ""
        if name in (study.unit_column, study.group_column):
            if not study.texts.exists():  # It may come with the first of them.
                return
            remedy += " The study's settings name it, so add it to the texts or choose another there."
        raise UserError(f"The texts have no column {name!r}.{remedy} They have: {', '.join(known)}.")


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
        if place.country or place.given_city or place.given_place or place.given_state
    }
