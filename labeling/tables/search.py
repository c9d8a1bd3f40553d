"""Finding words in any letter case. SQLite knows the cases of ASCII letters alone, as may PostgreSQL's locale."""

import re

from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from django.db.models.lookups import Exact

from labeling.models import Study, Text
from labeling.tables import search_index

# Letters that have more than two forms, so that `lower` and `upper` do not lead from each to all the others.
_MORE_FORMS = {"i": "İı", "İ": "iIı", "σ": "ς", "ß": "ẞ"}
_PLACE_NAMES = ("city", "country_name", "given_city", "given_place")


def first_texts(study: Study, among: QuerySet[Text], words: str, after: int, most: int) -> list[int]:
    """The first primary keys over `after` of the texts that hold the words, or whose id or place they are."""

    def keys(which: Q) -> list[int]:
        return list(among.filter(which).order_by("pk").values_list("pk", flat=True)[:most])

    if not words:
        return keys(Q(pk__gt=after))
    places = study.places.filter(Q(*(equals(name, words) for name in _PLACE_NAMES), _connector=Q.OR))
    named = keys(Q(key=words, pk__gt=after)) + (keys(Q(place__in=places, pk__gt=after)) if places.exists() else [])
    # A screenful by name leaves only the texts before its last one to read.
    in_time = Q(pk__lt=max(named)) if len(set(named)) >= most else Q()
    holding: list[int] = []
    for part in search_index.where_to_look(study, words, after):
        holding += keys(part & in_time & contains("body", words))
        if len(holding) >= most:
            break
    return sorted({*named, *holding})[:most]


def contains(field: str, words: str) -> Q:
    if words.isascii():  # The database does these by itself, several times as fast.
        return Q(**{f"{field}__icontains": words})
    return Q(**{f"{field}__regex": _in_any_case(words)})


def equals(field: str, words: str) -> Q:
    # The length spares SQLite a call into Python for nearly every row.
    return Q(Exact(Length(field), len(words)), **{f"{field}__regex": f"^{_in_any_case(words)}$"})


def _in_any_case(words: str) -> str:
    return "".join(map(_any_form_of, words))


def _any_form_of(letter: str) -> str:
    forms = {form for form in (letter, letter.lower(), letter.upper(), letter.upper().lower()) if len(form) == 1}
    forms |= {more for form in forms for more in _MORE_FORMS.get(form, "")}
    return f"[{''.join(sorted(forms))}]" if len(forms) > 1 else re.escape(letter)
