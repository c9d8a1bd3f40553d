"""Backups. A backup is always one SQLite file, whatever the site runs on, so it also moves a site between databases."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.utils import timezone

from annotation_site.database import copy_sqlite, refuse_newer
from annotation_site.drafts import draft_in
from annotation_site.server.occupancy import restoring
from labeling.db import insert_rows, read_snapshot
from labeling.errors import UserError
from labeling.models import Study

FILE = "backup_file"  # the file's alias among Django's databases


def backup(target: Path) -> None:
    """Write the database as it was at one moment, while raters go on working."""
    with draft_in(target.parent) as draft:
        if connection.vendor == "sqlite":
            copy_sqlite(draft)
        else:
            with _opened(draft), read_snapshot():
                _copy_rows(DEFAULT_DB_ALIAS, FILE)
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode=DELETE")  # so that it opens on a read-only disk too
        draft.chmod(0o600)
        draft.replace(target)


def restore(source: Path, *, overwrite: bool = False) -> Path | None:
    """Replace the database with a backup, all at once. Returns where the replaced data was put, if there was any."""
    with restoring(overwrite=overwrite), draft_in(settings.TRIGPOINT_HOME) as copy:
        shutil.copyfile(source, copy)
        _check(copy, source)
        kept = _keep_what_is_there(overwrite)
        with _opened(copy):
            if connection.vendor == "sqlite":
                connections[FILE].ensure_connection()
                connection.ensure_connection()
                with connection.wrap_database_errors:
                    connections[FILE].connection.backup(connection.connection)
            else:
                _copy_rows(FILE, DEFAULT_DB_ALIAS)
    return kept


def _check(copy: Path, name: Path) -> None:
    try:
        with closing(sqlite3.connect(copy)) as file:
            applied = set(file.execute("SELECT app, name FROM django_migrations"))
            file.execute("SELECT slug FROM labeling_study")
            (verdict,) = file.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        verdict = str(error)
    if verdict != "ok":
        raise UserError(f"{name} is damaged, or is not a Trigpoint backup ({verdict}). Nothing was changed.")
    refuse_newer(applied)


def _keep_what_is_there(overwrite: bool) -> Path | None:
    if not (Study.objects.exists() or User.objects.exists()):
        return None
    if not overwrite:
        raise UserError(
            "This site already has data, so nothing was changed. To replace all of it, add --overwrite. "
            "To open the backup beside it, set TRIGPOINT_HOME to a new folder."
        )
    kept = settings.TRIGPOINT_HOME / "backups" / f"before-restore-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
    kept.parent.mkdir(exist_ok=True)
    backup(kept)
    return kept


@contextmanager
def _opened(path: Path) -> Iterator[None]:
    """Reach a SQLite file as `FILE`, migrated to this version."""
    entry = {DEFAULT_DB_ALIAS: {"ENGINE": "django.db.backends.sqlite3", "NAME": path}}
    connections.settings[FILE] = connections.configure_settings(entry)[DEFAULT_DB_ALIAS]
    try:
        call_command("migrate", database=FILE, verbosity=0, interactive=False, skip_checks=True)
        yield
    finally:
        connections[FILE].close()
        del connections[FILE], connections.settings[FILE]


def _copy_rows(source: str, target: str) -> None:
    """Replace every table of one database with the other's, keys and all."""
    models, database = apps.get_models(include_auto_created=True), connections[target]
    with transaction.atomic(using=target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
        for model in models:
            fields = model._meta.concrete_fields
            names = [field.attname for field in fields]
            rows = model._base_manager.using(source).order_by("pk").values_list(*names).iterator(200)
            stored = ([f.get_db_prep_save(cell, database) for f, cell in zip(fields, row, strict=True)] for row in rows)
            insert_rows(model, names, stored, using=target)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
