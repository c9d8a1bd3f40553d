"""The capitalised phrases of an English text that might be places, each with the words around it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from analysis.text.names import Name, look_up


def _words(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


_WORD = re.compile(r"(?:[A-Z]\.){2,}|(?:St|Ste|Ft|Mt)\.|[^\W\d_](?:[^\W\d_]|[\u0300-\u036f]|['’ʻ](?!s\b)(?=\w))*")
# Lower-case words inside names: Rio de Janeiro, Dar es Salaam, Stratford-upon-Avon.
_LINKS = _words("""
    de del da do dos das di du la le les los el al es ad am an im aan den en sur au upon on of y
""")
# Capitalised for starting a sentence or a heading, or saying which part of a city. Any other makes a longer name.
_OPENERS = _words("""
    a about across after although an and around as at back because before beyond both but by consider day definitely
    discover downtown either enjoy experience explore for from greater however if in inside into is like love maybe
    meanwhile near of on once or outside perhaps probably see since so the then though through throughout to today
    tour toward towards try unlike until versus via visit vs welcome what when where whereas while why with within
    yes ancient beautiful central colonial historic medieval metropolitan modern old vibrant north south east west
    northern southern eastern western
""")
_CLOSERS = _words("""
    and at by for from i in is itinerary or to travel trip guide with
""")
_LONGEST = 6


@dataclass
class Phrase:
    start: int
    end: int
    name: Name
    before: str  # the rest of its line, up to some length, without Markdown's emphasis
    after: str
    emphasised: bool
    prefixed: bool = False  # It follows a capitalised word that may be part of it, as "North" is of "North Sea".


def phrases(text: str) -> tuple[list[Phrase], set[str]]:
    """The names that stand alone, and the keys of those that begin or end a longer name, as in "Paris Hilton"."""
    found, inside = list[Phrase](), set[str]()
    for run in _runs(text):
        words = [word[0].lower() for word in run]
        first = 0
        while first < len(run):
            last, name = _longest(text, run, first)
            if name:
                opens = first == 0 or words[first - 1] in _OPENERS or _is_gerund(words, first - 1)
                closes = last == len(run) - 1 or words[last + 1] in _CLOSERS
                following = None if closes else _longest(text, run, last + 1)[1]
                if following and any(reading.inside(following.areas) for reading in name.readings):
                    closes = True  # "Paris France"
                if found and not opens and found[-1].end == run[first - 1].end() and name.areas:
                    opens = True
                if opens and closes:
                    found.append(_phrase(text, run[first].start(), run[last].end(), name, first > 0))
                else:
                    inside.add(name.key)
            first = last + 1
    return found, inside


def _is_gerund(words: list[str], position: int) -> bool:
    return position == 0 and words[0].endswith("ing") and len(words[0]) > 5


def _runs(text: str) -> Iterator[list[re.Match[str]]]:
    """Capitalised words with only a space, a hyphen or a link between them."""
    run: list[re.Match[str]] = []
    for word in _WORD.finditer(text):
        written = word[0]
        capital = not written[0].islower() or (written[1:2] in ("'", "’") and written[2:3].isupper())
        if run and (text[run[-1].end() : word.start()] not in (" ", "-", "\xa0") or not (capital or written in _LINKS)):
            yield _trimmed(run)
            run = []
        if capital or run:
            run.append(word)
    if run:
        yield _trimmed(run)


def _trimmed(run: list[re.Match[str]]) -> list[re.Match[str]]:
    while run[-1][0] in _LINKS:
        run.pop()
    return run


def _longest(text: str, run: list[re.Match[str]], first: int) -> tuple[int, Name | None]:
    word = run[first][0]
    if word in _LINKS:
        return first, None
    for last in range(min(len(run), first + _LONGEST) - 1, first - 1, -1):
        alone = last == first
        if (alone and word.lower() in _OPENERS | _CLOSERS) or run[last][0].lower() in ("the", "and", *_LINKS) * (
            not alone
        ):
            continue
        name = look_up(text[run[first].start() : run[last].end()])
        # Keys hold no spaces, so "To Kyo" and "In Dore" would pass for cities.
        if name and (alone or word.lower() not in _OPENERS or _is_spelt_so(name, word)):
            return last, name
    return first, None


def _is_spelt_so(name: Name, opener: str) -> bool:
    return bool(name.areas) or any(
        reading.city.name.lower().startswith(f"{opener.lower()} ") for reading in name.readings
    )


def _phrase(text: str, start: int, end: int, name: Name, prefixed: bool) -> Phrase:
    before, after = text[max(0, start - 60) : start].rpartition("\n")[2], text[end : end + 80].partition("\n")[0]
    emphasised = before.endswith(("*", "_")) and after.lstrip(":.!").startswith(("*", "_"))
    before, after = (re.sub(r"[*_`]", "", side).replace("’", "'") for side in (before, after))
    return Phrase(start, end, name, before, after, emphasised, prefixed)
