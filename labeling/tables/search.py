"""Finding words in any letter case. SQLite knows the cases of ASCII letters alone, as may PostgreSQL's locale."""

import re

from django.db.models import Q

# Letters that have more than two forms, so that `lower` and `upper` do not lead from each to all the others.
_MORE_FORMS = {"i": "İı", "İ": "iIı", "σ": "ς", "ß": "ẞ"}


def contains(field: str, words: str) -> Q:
    if words.isascii():  # The database does these by itself, several times as fast.
        return Q(**{f"{field}__icontains": words})
    return Q(**{f"{field}__regex": _in_any_case(words)})


def equals(field: str, words: str) -> Q:
    return Q(**{f"{field}__regex": f"^{_in_any_case(words)}$"})


def _in_any_case(words: str) -> str:
    return "".join(map(_any_form_of, words))


def _any_form_of(letter: str) -> str:
    forms = {form for form in (letter, letter.lower(), letter.upper(), letter.upper().lower()) if len(form) == 1}
    forms |= {more for form in forms for more in _MORE_FORMS.get(form, "")}
    return f"[{''.join(sorted(forms))}]" if len(forms) > 1 else re.escape(letter)
