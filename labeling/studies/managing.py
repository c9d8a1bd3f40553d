"""Creating a study and changing its settings."""

import re

from django.contrib.auth.models import User

from labeling import audit
from labeling.codebook import Codebook
from labeling.codebook.toml_file import load_codebook
from labeling.db import writing
from labeling.errors import UserError
from labeling.models import CodebookVersion, Member, Study
from labeling.rating import rounds


def create_study(
    slug: str,
    codebook: Codebook | None = None,
    *,
    name: str = "",
    raters: int = 3,
    show_place: bool = False,
    seed: int | None = None,
    user: User | None = None,
) -> Study:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", slug):
        raise UserError(
            f"{slug!r} cannot be a study's short name. Use up to 60 letters, digits, hyphens or underscores."
        )
    if len(name) > 200:
        raise UserError("A study's name can have 200 characters at most.")
    spec = (codebook or load_codebook()).to_dict()
    with writing():
        study, created = Study.objects.get_or_create(
            slug=slug, defaults={"name": name or slug, "show_place": show_place}
        )
        if not created:
            raise UserError(f"There is already a study called {slug!r}.")
        rounds.start_round(study, CodebookVersion.objects.create(study=study, version=1, spec=spec), raters, seed)
        if user:
            Member.objects.create(study=study, user=user, name=user.username, role=Member.Role.ADMIN)
        audit.record(study, user, "Created the study")
    return study


def change_settings(study: Study, *, name: str, raters: int, show_place: bool, hold_minutes: int, user: User) -> None:
    with writing():
        rounds.set_raters(study, raters)
        study.name, study.show_place, study.hold_minutes = name, show_place, hold_minutes
        study.save(update_fields=["name", "show_place", "hold_minutes"])
        place = "shown" if show_place else "hidden"
        audit.record(study, user, f"Saved settings: {raters} raters, place {place}, holds of {hold_minutes} minutes")


def find_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.order_by("slug").values_list("slug", flat=True))
    hint = f"The studies are: {known}." if known else "Make one with `trigpoint create_study`."
    raise UserError(f"There is no study called {slug!r}. {hint}")
