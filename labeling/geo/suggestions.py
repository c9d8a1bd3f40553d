"""Places to offer someone who is settling a name. Loose matches are safe here, because a person chooses."""

from difflib import get_close_matches

from labeling.geo.choice import Candidate
from labeling.geo.country_table import countries, countries_named
from labeling.geo.gazetteer import cities_named, city_by_id, keys_starting
from labeling.geo.names import fold
from labeling.geo.resolver import resolve


def suggest(query: str, limit: int = 15) -> list[Candidate]:
    """Exact matches first, then names that begin so or are spelt nearly so. Takes "City, Country" too."""
    name, _, rest = query.partition(",")
    key = fold(name)
    if not key:
        return []
    exact = resolve(place=query)
    found = list(exact.candidates)
    if exact.status == "resolved":
        city = city_by_id(exact.geonames_id or 0)
        found.insert(0, Candidate.of_city(city) if city else Candidate(exact.city, None, exact.country))

    by_key = {fold(n): country.code for country in countries().values() for n in (country.name, *country.other_names)}
    loose = [Candidate("", None, by_key[near]) for near in get_close_matches(key, by_key, 3, 0.8)]
    keys = [key]
    if len(key) >= 3:
        keys += keys_starting(key)[:5] + get_close_matches(key, keys_starting(key[:2], min_digits=5), 5, 0.8)
    loose += [Candidate.of_city(city) for near in keys for city, _ in cities_named(near)]
    within = {country.code for country in countries_named(rest)}
    found += loose
    if within:
        found.sort(key=lambda candidate: candidate.country not in within)
    return list(dict.fromkeys(found))[:limit]
