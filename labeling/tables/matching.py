"""Which of a study's texts a filter keeps. Every table comes down to this."""

from dataclasses import dataclass

from labeling.models import Place, Study
from labeling.tables.filters import Filter, Rule
from labeling.tables.reading import raw_rows
from labeling.tables.texts import check_column, fuller_name, place_names, text_rows


@dataclass(frozen=True)
class Matches:
    ids: dict[int, str]  # of the texts that are kept, by primary key
    unknown: list[Rule]  # each value of the filter that no text has, which may be a slip of the pen


def texts_matching(study: Study, filter: Filter) -> Matches:
    for rule in filter.rules:
        check_column(study, rule.column)
    unseen = {rule.column: set(rule.values) for rule in filter.rules}
    on_cells = [rule for rule in filter.rules if rule.column != "place"]
    kept = set()
    for pk, row in text_rows(study, [rule.column for rule in on_cells]):
        is_kept = True
        for rule, cell in zip(on_cells, row, strict=True):
            unseen[rule.column].discard(cell)
            is_kept = is_kept and rule.keeps(cell)
        if is_kept:
            kept.add(pk)
    places = None
    if on_place := next((rule for rule in filter.rules if rule.column == "place"), None):
        names = _names_of_places(study)
        unseen["place"].difference_update(*names.values())
        places = {pk for pk, own in names.items() if on_place.keeps(*own)}
    ids = {
        pk: key
        for pk, key, place in raw_rows(study.texts.values_list("pk", "key", "place"))
        if pk in kept and (places is None or place in places)
    }
    return Matches(ids, [Rule(column, (value,)) for column in unseen for value in sorted(unseen[column]) if value])


def names_to_filter_by(place: Place | None, name: str) -> list[str]:
    """The `name` that results give a place, which is empty for no place, and the `texts` table's cell if it has one."""
    fuller = fuller_name(place) if place else ""
    return [name, fuller] if fuller else [name]


def _names_of_places(study: Study) -> dict[int | None, list[str]]:
    places = list(study.places.all())
    names = place_names(places)
    return {None: [""]} | {place.pk: names_to_filter_by(place, names.get(place.pk, "")) for place in places}
