"""The measures that need only the text itself, for a batch of texts."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from analysis.text.absence import admission
from analysis.text.entities import beyond_prompt, find_entities
from analysis.text.language import language
from analysis.text.mentions import find_cities
from analysis.text.richness import moving_ttr, ttr
from analysis.text.tokens import tokens


class Item(NamedTuple):
    text: str
    place: Sequence[str] = ()  # the names of the place that it is about
    country: str = ""
    entities: list[str] | None = None  # if they are known already


def measure_batch(items: Sequence[Item], *, only: Collection[str], kind: str, pipeline: str) -> list[dict[str, Any]]:
    """The language is always found, since the other measures cannot be read without it."""
    unknown = [item.text for item in items if item.entities is None and "geo_entities" in only]
    entities, rows = iter(find_entities(unknown, pipeline)), []
    for item in items:
        row: dict[str, Any] = {"language": language(item.text)}
        if "ttr" in only:
            words = tokens(item.text, kind)
            row |= {"n_words": len(words), "ttr": ttr(words), "moving_ttr": moving_ttr(words)}
        if "no_information" in only:
            # The rules are English, so for another language they say nothing, not "no".
            said = admission(item.text) if row["language"] in ("en", "") else None
            row |= {"no_information": None if said is None else bool(said), "admission": said or ""}
        if "geo_entities" in only:
            found = next(entities) if item.entities is None else item.entities
            row |= {"entities": found, "geo_entities": len(beyond_prompt(found, item.place, item.country))}
        if "mentions" in only:
            row["mentions"] = find_cities(item.text, item.country)
        rows.append(row)
    return rows
