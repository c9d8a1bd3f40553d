"""Checking a form that a rater sent, from the site or in a packet."""

import json
from collections.abc import Callable
from functools import lru_cache

from django.db import connection

from labeling.codebook import Codebook
from labeling.codebook.highlights import read_highlights
from labeling.models import Member, Rating, Round


def read_form(round: Round, member: Member, answers: object, highlights: object, body: Callable[[], str]) -> Rating:
    """The form as an unsaved rating. `body` gives the text, which is fetched only if something in it is marked."""
    codebook = _codebook_of(round)
    values, free_answers = codebook.read_answers(answers)
    sent, length = ([] if highlights is None else highlights), len(body()) if highlights else 0
    rating = Rating(round=round, member=member, values=values)
    rating.explain(read_highlights(sent, codebook, values, length), free_answers)
    if member.erased:
        rating.forget_typed_words()
    return rating


def _codebook_of(round: Round) -> Codebook:
    """Read each time, since a version can be edited, but parsed only when it has been."""
    with connection.cursor() as sql:
        sql.execute("SELECT CAST(spec AS TEXT) FROM labeling_codebookversion WHERE id = %s", [round.codebook_id])
        return _parsed(sql.fetchone()[0])


@lru_cache(maxsize=32)
def _parsed(spec: str) -> Codebook:
    return Codebook.from_dict(json.loads(spec))
