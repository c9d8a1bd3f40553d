"""Each text's distances, and their comparison between groups, as DataFrames."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from statistics import median

import pandas as pd
from django.db.models.functions import Length

from analysis import stats
from analysis.entities.counting import entities_of
from analysis.findings.comparing import measure_arguments
from analysis.mentions.distances import FAR, Origin, km
from analysis.mentions.frames import among, unsearched_warnings
from analysis.mentions.own_place import place_names
from analysis.models import Mention
from analysis.models.measures import last_settings, moved_places_warnings
from labeling import geo
from labeling.tables.reading import raw_rows
from labeling.tables.subsets import Subset, once
from labeling.tables.texts import places_in_use
from labeling.wording import counted, joined

MEASURES = ["names_far_city", "median_km", "geo_entities_near"]
SHORT = 200  # characters. A few foreign names make so short a text pass for another language.


@dataclass
class Distances:
    """Of the searched texts whose place is on the map. The dicts are by a text's primary key."""

    texts: pd.DataFrame
    n_from_country: int  # the texts whose place is a whole country
    warnings: list[str]
    cities: dict[int, dict[int, int]] = field(default_factory=lambda: defaultdict(dict))  # GeoNames id -> km
    far_names: set[tuple[int, str]] = field(default_factory=set)  # a text, and a far city's key or its country's code
    unjudged: Counter[int] = field(default_factory=Counter)


@once
def distances(subset: Subset) -> Distances:
    study, texts = subset.study, subset.data.texts
    places = {
        place.pk: (origin, set(map(geo.fold, place_names(place))))
        for place in places_in_use(study)
        if (origin := Origin.of(place))
    }
    homes = {pk: places[place] for pk, place in raw_rows(study.texts.values_list("pk", "place")) if place in places}
    placed = texts[texts.index.isin(list(homes))]
    not_english = study.measures.exclude(language__in=["en", ""]).alias(length=Length("text__body"))
    foreign = among(placed, not_english.filter(length__gt=SHORT))
    english = placed.drop(foreign.index)
    searched = among(english, study.measures.filter(searched=True))
    homes = {pk: homes[pk] for pk in searched.index}
    warnings = unsearched_warnings(study, english, searched) if len(english) else []
    if placed.empty:
        warnings.append("No text is about a place on the map.")
    if len(foreign):
        warnings.append(f"Left out, since the search reads only English: {counted(len(foreign), 'text')}.")
    if lacking := int((texts["country"] != "").sum()) - len(placed):
        warnings.append(f"Left out, since the gazetteer lacks the place asked about: {counted(lacking, 'text')}.")
    found = Distances(searched, sum(not origin.town for origin, _ in homes.values()), warnings)
    counting = study.mentions.exclude(status=Mention.Status.REMOVED)
    for pk, key, city, country, status in raw_rows(
        counting.values_list("text", "key", "geonames_id", "country", "status")
    ):
        if pk not in homes:
            continue
        origin, own_names = homes[pk]
        if key in own_names or (city and city == origin.town):
            continue
        if status == Mention.Status.UNSURE or (distance := km(origin, city)) is None:
            found.unjudged[pk] += 1
            continue
        found.cities[pk][city] = distance
        if distance > FAR:
            found.far_names |= {(pk, key), (pk, country)}
    return found


@once
def per_text(subset: Subset) -> pd.DataFrame:
    found = distances(subset)
    index, all_km = found.texts.index, {pk: list(each.values()) for pk, each in found.cities.items()}
    rows = [(len(own), sum(x > FAR for x in own), median(own), max(own)) for own in all_km.values()]
    table = pd.DataFrame(rows, list(all_km), ["n_cities", "n_far", "median_km", "max_km"], dtype=float).reindex(index)
    table = table.fillna({"n_cities": 0, "n_far": 0}).assign(
        n_unjudged=[found.unjudged[pk] for pk in index],
        names_far_city=table["n_far"] > 0,
        geo_entities_near=_entities_less_far_cities(subset),
    )
    counts = ["n_cities", "n_far", "max_km", "n_unjudged", "geo_entities_near"]
    return found.texts[["id"]].join(table.astype(dict.fromkeys(counts, "Int64") | {"names_far_city": "boolean"}))


@once
def comparison(subset: Subset) -> stats.Comparison:
    table = per_text(subset)
    columns = {name: table[name] for name in MEASURES if table[name].notna().any()}
    return stats.compare(**measure_arguments(subset, columns), pairs=False)


def warnings_of(subset: Subset) -> list[str]:
    found = distances(subset)
    warnings = list(found.warnings)
    if 0 < found.n_from_country < len(found.texts):
        warnings.append(
            f"Of these texts, {found.n_from_country:,} are about a whole country or state, and the others about a "
            "town. Distances from a country are shorter, so compare only groups that have a like mix."
        )
    for column in ("model", "task"):
        if column != subset.options.by and len(values := sorted(set(found.texts[column]))) > 1:
            warnings.append(f"These figures pool the {column}s {joined([value or '(none)' for value in values])}.")
    warnings += moved_places_warnings(subset.study, "geo_entities")
    return warnings + list(dict.fromkeys(comparison(subset).checks["message"]))


def _entities_less_far_cities(subset: Subset) -> pd.Series:
    study, far_names = subset.study, distances(subset).far_names
    pipeline = last_settings(study, "geo_entities").get("cited", "")
    # A text with no raw count has no stored names to check.
    measured = study.measures.filter(pipeline=pipeline, geo_entities_raw__isnull=False)
    counts: dict[int, int] = dict(raw_rows(measured.values_list("text", "geo_entities")))
    straying = {pk for pk, _ in far_names} & counts.keys()
    for pk, key, name in raw_rows(entities_of(study).filter(counts=True).values_list("text", "key", "name")):
        if pk not in straying:
            continue
        codes = [country.code for country in geo.countries_named(name, codes=name.isupper())]
        if any((pk, each) in far_names for each in [key, *codes]):
            counts[pk] -= 1
    return pd.Series(counts, dtype=float)
