"""Backups and archives are SQLite files with the site's own tables, so migrations bring an old one up to date."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.backends.sqlite3.base import DatabaseWrapper

from annotation_site.database import refuse_newer
from labeling.db import insert_rows
from labeling.errors import UserError

FILE = "file"  # the open file's alias among Django's databases
Row = dict[str, Any]  # by `attname`


@contextmanager
def opened(path: Path) -> Iterator[None]:
    """Reach a SQLite file as `FILE`, migrated to this version. Each thread has its own."""
    entry = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections[FILE] = DatabaseWrapper(connections.configure_settings(entry)[DEFAULT_DB_ALIAS], FILE)
    try:
        call_command("migrate", database=FILE, verbosity=0, interactive=False, skip_checks=True)
        yield
    finally:
        connections[FILE].close()
        del connections[FILE]


def check(copy: Path, name: Path | str, what: str) -> None:
    """`what` it should be: a backup or an archive."""
    try:
        with closing(sqlite3.connect(copy)) as file:
            applied = set(file.execute("SELECT app, name FROM django_migrations"))
            file.execute("SELECT slug FROM labeling_study")
            (verdict,) = file.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise UserError(f"{name} is damaged, or is not a Trigpoint {what} ({verdict}). Nothing was changed.")
    refuse_newer(applied)


def read_rows(rows: models.QuerySet[Any]) -> Iterator[Row]:
    return rows.order_by("pk").values().iterator(200)


def write_rows(model: type[models.Model], rows: Iterable[Row], using: str) -> None:
    insert_rows(model, field_names(model), as_stored(model, rows, using), using=using)


def field_names(model: type[models.Model]) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


def as_stored(model: type[models.Model], rows: Iterable[Row], using: str) -> Iterator[list[object]]:
    """For `insert_rows`. Keys and times go in as they are."""
    fields, database = model._meta.concrete_fields, connections[using]
    return ([field.get_db_prep_save(row[field.attname], database) for field in fields] for row in rows)
