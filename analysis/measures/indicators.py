"""The indicators that measures are correlated with."""

import re
from collections.abc import Mapping

from django.contrib.auth.models import User
from django.db.models import Q

from analysis.models.measures import Indicator
from labeling import audit, geo
from labeling.db import mark_results_stale, writing
from labeling.errors import UserError
from labeling.models import Study

GDP = "gdp_per_capita"


def indicators_of(study: Study) -> dict[str, Indicator]:
    """Of two with one name, the study's own wins over the site's, and that over the built-in one."""
    values = {code: country.gdp_per_capita for code, country in geo.countries().items() if country.gdp_per_capita}
    stored = Indicator.objects.filter(Q(study=study) | Q(study=None))
    ranked = sorted(stored, key=lambda each: (each.study_id is not None, each.name))
    return {each.name: each for each in [Indicator(name=GDP, source=geo.GDP_BASIS, by_country=values), *ranked]}


def check_name(name: str) -> None:
    if not re.fullmatch(r"\w[\w .-]{0,59}(?<! )", name):
        raise UserError(f"{name!r} cannot name an indicator. Use up to 60 letters, digits, spaces, _ or -.")


def store(name: str, values: Mapping[str, float], source: str, study: Study | None, user: User | None = None) -> None:
    """Add an indicator, or replace the one of that name. With no study, it serves every study of the site."""
    check_name(name)
    with writing():
        _changed(study, user, f"Imported the indicator {name}")
        Indicator.objects.filter(study=study, name=name).delete()
        Indicator.objects.create(study=study, name=name, source=source, by_country=dict(values))


def remove(name: str, study: Study | None, user: User | None = None) -> None:
    with writing():
        if not Indicator.objects.filter(study=study, name=name).delete()[0]:
            raise UserError(f"No indicator named {name!r} was imported for {'this study' if study else 'the site'}.")
        _changed(study, user, f"Removed the indicator {name}")


def _changed(study: Study | None, user: User | None, action: str) -> None:
    for each in [study] if study else Study.objects.order_by("pk"):
        mark_results_stale(each)
        each.summaries.all().delete()
        audit.record(each, user, action)
