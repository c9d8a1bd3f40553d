"""Backups. A backup is always one SQLite file, whatever the site runs on, so it also moves a site between databases."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.color import no_style
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.utils import timezone

from annotation_site.database import copy_sqlite
from annotation_site.database_files import FILE, check, opened, read_rows, write_rows
from annotation_site.drafts import draft_in
from annotation_site.server.occupancy import restoring
from labeling.db import read_snapshot
from labeling.errors import UserError
from labeling.models import Study
from labeling.tables import search_index


def backup(target: Path) -> None:
    """Write the database as it was at one moment, while raters go on working."""
    with draft_in(target.parent) as draft:
        if connection.vendor == "sqlite":
            copy_sqlite(draft)
        else:
            with opened(draft), read_snapshot():
                _copy_rows(DEFAULT_DB_ALIAS, FILE)
        with closing(sqlite3.connect(draft)) as copy:
            copy.execute("PRAGMA journal_mode=DELETE")  # so that it opens on a read-only disk too
        draft.chmod(0o600)
        draft.replace(target)


def restore(source: Path, *, overwrite: bool = False) -> Path | None:
    """Replace the database with a backup, all at once. Returns where the replaced data was put, if there was any."""
    with restoring(overwrite=overwrite), draft_in(settings.TRIGPOINT_HOME) as copy:
        shutil.copyfile(source, copy)
        check(copy, source, "backup")
        kept = _keep_what_is_there(overwrite)
        with opened(copy):
            if connection.vendor == "sqlite":
                connections[FILE].ensure_connection()
                connection.ensure_connection()
                with connection.wrap_database_errors:
                    connections[FILE].connection.backup(connection.connection)
            else:
                _copy_rows(FILE, DEFAULT_DB_ALIAS)
        search_index.forget_all()
    return kept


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


def _copy_rows(source: str, target: str) -> None:
    """Replace every table of one database with the other's, keys and all."""
    models, database = apps.get_models(include_auto_created=True), connections[target]
    with transaction.atomic(using=target), database.cursor() as cursor:
        for statement in database.ops.sql_flush(no_style(), [model._meta.db_table for model in models]):
            cursor.execute(statement)
        for model in models:
            write_rows(model, read_rows(model._base_manager.using(source)), target)
        for statement in database.ops.sequence_reset_sql(no_style(), models):
            cursor.execute(statement)
