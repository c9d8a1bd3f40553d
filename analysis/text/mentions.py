"""The cities that an English text names."""

import re
from dataclasses import dataclass
from itertools import pairwise

from analysis.text.evidence import follows_article, is_city, is_gone_to, is_landmark, is_person, may_stand_alone
from analysis.text.names import Area, Name, Reading, look_up
from analysis.text.phrases import Phrase, phrases
from labeling.geo import City
from labeling.geo.choice import METROPOLIS, WELL_KNOWN

CLEAR_LEAD = 5  # A namesake in another country that comes closer than this makes a mention unsure.
_IN_A_LIST = re.compile(r"[*_]*(?:,|;|,? and|,? or|,? &) [*_]*")
_QUALIFIES = re.compile(r"[*_]*(?:, | \(| | in )[*_]*(?:the )?")


@dataclass(frozen=True)
class Mention:
    """`text[start:end]` is the name as written."""

    start: int
    end: int
    city: City
    unsure: bool = False


def find_cities(text: str, country: str = "") -> list[Mention]:
    """Every naming of a city, in order. `country` is the code of the country that the text is about, if any.

    >>> [(m.city.name, m.city.country) for m in find_cities("Try **Bombay**, or Paris, Texas. Nice idea!")]
    [('Mumbai', 'IN'), ('Paris', 'US')]
    """
    return _read(text, country)[0]


def place_names(text: str) -> list[str]:
    """The cities, states and countries, as written. It stands in for spaCy, but knows no rivers, hills or buildings."""
    mentions, areas = _read(text, "")
    spans = {(each.start, each.end) for each in mentions} | {(each.start, each.end) for each in areas}
    return [text[start:end] for start, end in sorted(spans)]


def _read(text: str, country: str) -> tuple[list[Mention], list[Phrase]]:
    if only := _whole_reply(text):
        found, inside = [only], set[str]()
    else:
        found, inside = phrases(text)
    people = {phrase.name.key for phrase in found if is_person(phrase)}
    settled, qualifiers = _qualified(text, found, people)
    areas = [
        phrase
        for n, phrase in enumerate(found)
        if n in qualifiers
        or (n not in settled and phrase.name.is_area and phrase.name.key not in people and _is_plainly_an_area(phrase))
    ]
    around = {area for phrase in areas for area in phrase.name.areas} | {(country, "")}
    open_ = {
        n: phrase
        for n, phrase in enumerate(found)
        if n not in settled and n not in qualifiers and phrase.name.readings and not is_landmark(phrase)
    }
    known = {found[n].name.key: reading for n, reading in reversed(settled.items()) if reading}
    cities = set(known) | {
        phrase.name.key
        for phrase in open_.values()
        if (phrase is only and may_stand_alone(phrase.name))
        or is_city(phrase, around, country, person=phrase.name.key in people, part=phrase.name.key in inside)
    }
    # A name in a list of cities is one too.
    pairs = [(a, b) for a, b in pairwise(found) if _IN_A_LIST.fullmatch(text, a.end, b.start)]
    for a, b in [*pairs, *((b, a) for a, b in reversed(pairs))]:
        if a.name.key in cities and b.name.key not in people and may_stand_alone(b.name):
            cities.add(b.name.key)

    chosen = {n: phrase for n, phrase in open_.items() if phrase.name.key in cities and _fits(phrase, people)}
    # Only a city that is beyond doubt vouches for its country, or two doubtful names could swap theirs.
    alone = {phrase.name.key: _choose(phrase.name, around, country, set()) for phrase in chosen.values()}
    company = {key: city.country for key, (city, unsure) in alone.items() if not unsure}
    company |= {key: reading.city.country for key, reading in known.items()}
    mentions = [Mention(found[n].start, found[n].end, reading.city) for n, reading in settled.items() if reading]
    for phrase in chosen.values():
        key = phrase.name.key
        others = {code for other, code in company.items() if other != key}
        city, unsure = (known[key].city, False) if key in known else _choose(phrase.name, around, country, others)
        mentions.append(Mention(phrase.start, phrase.end, city, unsure))
    return sorted(mentions, key=lambda mention: mention.start), areas


def _whole_reply(text: str) -> Phrase | None:
    """A reply that is nothing but a name, in any case."""
    found = re.fullmatch(r"[\W_]*([^\W_][^,\n]{1,40}?)[\W_]*", text) if len(text) < 60 else None
    name = look_up(found[1]) if found else None
    return Phrase(*found.span(1), name, "", "", True) if found and name else None


def _qualified(text: str, found: list[Phrase], people: set[str]) -> tuple[dict[int, Reading | None], set[int]]:
    """By position, the names that an area after them settles (None if as no city), and those areas."""
    settled: dict[int, Reading | None] = {}
    qualifiers: set[int] = set()
    for n, (phrase, area) in enumerate(pairwise(found)):
        name, between = phrase.name, text[phrase.end : area.start]
        if n in qualifiers or not (name.readings and area.name.areas and _QUALIFIES.fullmatch(between)):
            continue
        if is_person(phrase) or (" in " in between and (name.is_person or name.is_word or name.key in people)):
            continue
        inside = [reading for reading in name.readings if reading.inside(area.name.areas)]
        is_state_there = name.is_area and any((code, "") in area.name.areas for code, _ in name.areas)
        if is_state_there and not any(reading.main and reading.inside(name.areas) for reading in inside):
            settled[n] = None  # "Bali, Indonesia"
            continue
        listed = re.match(r",? (?:and|or) [A-Z]|, [A-Z]", area.after) or re.search(r"[A-Z]\w+, $", phrase.before)
        if not inside:
            if area.name.is_area and name.readings[0].weight < METROPOLIS and between.endswith(", ") and not listed:
                settled[n] = None  # It lies where we know no such town.
            continue
        stretched = inside[0].weight * 10 < name.readings[0].weight or name.is_area
        if stretched and (listed or not inside[0].main) and (name.is_area or not area.name.is_area):
            continue  # "Rome, New York and Tokyo", "Peru, Mexico and Chile"
        settled[n] = inside[0]
        qualifiers.add(n + 1)
    return settled, qualifiers


def _is_plainly_an_area(phrase: Phrase) -> bool:
    name = phrase.name
    is_country = any(not state for _, state in name.areas)
    return (
        (is_country and len(name.key) > 3)
        or name.key in ("us", "usa", "uk", "uae")
        or (len(name.key) > 3 and not (name.is_word or name.is_person))
    )


def _fits(phrase: Phrase, people: set[str]) -> bool:
    """Whether this use of a name is the city, in a text that names the city somewhere."""
    if phrase.name.key in people:
        return is_gone_to(phrase)
    return not (phrase.name.is_word and phrase.name.size < METROPOLIS and follows_article(phrase))


def _choose(name: Name, around: set[Area], home: str, countries: set[str]) -> tuple[City, bool]:
    """The likeliest namesake, given the areas and the other cities that the text names, and if it is a close call."""

    def weight(reading: Reading) -> float:
        if reading.main and reading.city.country == home and name.size < METROPOLIS:
            return reading.renown * 1000
        if reading.inside(around):
            return reading.renown * 12
        return reading.renown * (3 if reading.city.country in countries else 1)

    best = max(name.readings, key=weight)
    rival = max((weight(each) for each in name.readings if each.city.country != best.city.country), default=0)
    return best.city, rival * CLEAR_LEAD > weight(best) or (best.weight < WELL_KNOWN and not best.inside(around))
