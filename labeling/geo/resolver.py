"""From a file's city, country and place cells to a place, or to the candidates where that would be a guess."""

import re
from dataclasses import replace
from functools import lru_cache

from labeling.geo.choice import Candidate, Resolution, choose, ranked, unresolved
from labeling.geo.country_table import REGIONS, countries, countries_named
from labeling.geo.gazetteer import cities_named, states_named
from labeling.geo.names import fold

_BLANKS = {"", "xx", "xxx", "zz", "none", "null", "nan", "unknown", "unspecified", "default", "nocountry"}
_WIDE_AREAS = (*REGIONS, "America", "South America", "Central America", "Middle East", "Sahel", "Earth", "World")
_DIRECTIONS = ("North", "South", "East", "West", "Centre", "Central", "Northern", "Southern", "Eastern", "Western")
_NOT_TOWNS = {fold(name) for name in (*_WIDE_AREAS, *_DIRECTIONS)}
_CITY_STATES = {"SG", "MC", "VA", "GI", "HK", "MO"}
# Certain in a country column, but not in a cell that may hold any kind of place.
_ALSO_ELSEWHERE = {"georgia", "la", "macedonia", "antigua", "sainthelena", "saintmartin"}
_SEPARATOR = re.compile(r"[,;，、()/|]| [-–—] ")

Area = tuple[str, str]  # A country's code and a state's, which is empty for the whole country.


def resolve(city: str = "", country: str = "", place: str = "") -> Resolution:
    """Work out which place the three cells name.

    >>> resolve(place="Paris, TX").country, resolve(country="NA").country, resolve(city="Valencia").status
    ('US', 'NA', 'unresolved')
    """
    city, country, place = ("" if _blank(cell) else " ".join(cell.split()) for cell in (city, country, place))
    stated = [found.code for found in countries_named(country)]
    named = [] if city else _countries_in_place(place)
    if agreed := [code for code in named if code in stated]:
        return _country_or_city_state(agreed)
    if named and not country and fold(place) not in _ALSO_ELSEWHERE:
        return _country_or_city_state(named)
    if not city and not place:
        if country and not stated:
            return Resolution("unresolved", candidates=tuple(ranked([], states_named(country))))
        return _country(stated) if country else Resolution("none")

    written = city or place
    name, *qualifiers = _split(written)
    if city and place:
        qualifiers += [part for part in _split(place) if fold(part) != fold(name) and _areas(part)]
    if country and not stated:
        qualifiers.append(country)
    if not qualifiers and not stated:
        return _bare(name, is_city=bool(city))
    found = _qualified(name, qualifiers, stated, is_city=bool(city))
    # Without its qualifier, "Paris, Narnia" would pass for Paris.
    return found if found.status == "resolved" or (found.country and not stated) else replace(found, city=written)


def _blank(cell: str) -> bool:
    key = fold(cell)
    return key in _BLANKS or (key == "na" and not cell.strip().isalpha())


def _split(cell: str) -> list[str]:
    parts = [part.strip() for part in _SEPARATOR.split(cell) if fold(part) and not part.strip().isdecimal()]
    for start in range(1, len(parts) - 1):  # "Kinshasa, Congo, Dem. Rep." ends in one name.
        if countries_named(tail := ", ".join(parts[start:]), codes=False):
            parts = [*parts[:start], tail]
            break
    for end in range(min(len(parts), 4), 1, -1):  # "Frankfurt (Oder), Germany" begins with one.
        head = " ".join(parts[:end])
        if not _areas(parts[1]) and any(main for _, main in cities_named(head)):
            return [head, *parts[end:]]
    return parts or [cell]


def _countries_in_place(cell: str) -> list[str]:
    # Only capitals make a code here: Mar, Ben and Bol are towns.
    return [found.code for found in countries_named(cell, codes=cell.isupper())]


def _country(codes: list[str]) -> Resolution:
    if len(codes) == 1:
        return Resolution("resolved", country=codes[0])
    return Resolution("unresolved", candidates=tuple(Candidate("", None, code) for code in codes))


def _country_or_city_state(codes: list[str]) -> Resolution:
    if len(codes) == 1 and codes[0] in _CITY_STATES:
        return _namesake_city(countries()[codes[0]].name, codes) or _country(codes)
    return _country(codes)


def _namesake_city(name: str, codes: list[str]) -> Resolution | None:
    """The city that bears its country's name, such as Singapore, Luxembourg or Djibouti."""
    for city, main in cities_named(name):
        # A village may bear it too, so ask for a twentieth of the country's people.
        if main and city.country in codes and city.population * 20 > countries()[city.country].population:
            return Resolution("resolved", city.name, city.id, city.country)
    return None


@lru_cache(maxsize=4096)
def _areas(qualifier: str) -> set[Area]:
    """Everything that the words after a comma can mean. "CA" is both Canada and California."""
    states = {(state.country, state.code) for state in states_named(qualifier)}
    whole = {(found.code, "") for found in countries_named(qualifier)}
    if any(country == "GB" for country, _ in states):  # Wales names the United Kingdom, but only a part of it.
        whole.discard(("GB", ""))
    return states | whole


def _inside(country: str, state: str, areas: set[Area]) -> bool:
    return (country, "") in areas or (country, state) in areas


def _qualified(name: str, qualifiers: list[str], stated: list[str], *, is_city: bool) -> Resolution:
    everywhere = cities_named(name)
    limits = [_areas(qualifier) for qualifier in qualifiers]
    if stated:
        limits.append({(code, "") for code in stated})
    if not limits[-1]:
        return unresolved(name, "", ranked(everywhere))
    # A county or an abbreviation that we do not know narrows nothing, and may point at any of several namesakes.
    understood = all(limits)
    limits = [areas for areas in limits if areas]
    matches = [m for m in everywhere if all(_inside(m[0].country, m[0].state_code, areas) for areas in limits)]
    states = [s for s in states_named(name) if all(_inside(s.country, s.code, areas) for areas in limits)]
    found = choose(name, matches, states, is_city=is_city, narrowed=True)
    if found.status == "resolved" and (understood or len(matches) <= 1):
        return found

    possible = set.intersection(*({country for country, _ in areas} for areas in limits))
    if len(stated) == 1:
        possible = set(stated)
    elif found.candidates:
        possible = {candidate.country for candidate in found.candidates}
    elif not stated:
        last = qualifiers[-1]
        if len(fold(last)) == 2 and everywhere and not countries_named(last, codes=False) and fold(last) != "us":
            possible = set()  # "Recife, PE" is in Pernambuco, not Peru.
        elif fold(last) not in _ALSO_ELSEWHERE and (named := countries_named(last, codes=False)):
            possible &= {country.code for country in named}
    country = possible.pop() if len(possible) == 1 else ""
    if country and not matches and _countries_in_place(name) == [country]:
        return _country([country])
    return unresolved(name, country, found.candidates or sorted(ranked(everywhere), key=lambda c: c.country != country))


def _bare(name: str, *, is_city: bool) -> Resolution:
    matches, states = cities_named(name), states_named(name, abbreviations=False)
    if fold(name) in _NOT_TOWNS:
        return unresolved(name, "", ranked(matches))
    if named := _countries_in_place(name):
        if is_city and (namesake := _namesake_city(name, named)):
            return namesake
        if not matches and fold(name) not in _ALSO_ELSEWHERE and (not is_city or len(fold(name)) > 3):
            return _country(named)
        others = ranked(matches, [state for state in states if state.country not in named])
        return unresolved(name, "", [*(Candidate("", None, code) for code in named), *others])
    if not matches and not states:
        words = name.split()
        for cut in range(max(1, len(words) - 3), len(words)):  # "Paris France", "Austin TX"
            found = _qualified(" ".join(words[:cut]), [" ".join(words[cut:])], [], is_city=True)
            if found.geonames_id and fold(found.city) == fold(" ".join(words[:cut])):
                return found
    return choose(name, matches, states, is_city=is_city, narrowed=False)
