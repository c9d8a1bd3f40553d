"""Bringing the database up to this version, safely."""

import sqlite3
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone
from filelock import FileLock

from annotation_site.drafts import clear_abandoned_drafts
from labeling.errors import UserError

OWN_APPS = ("labeling", "analysis")
_ADVISORY_LOCK = 0x7472_6967


def prepare_database() -> None:
    for folder in (settings.TRIGPOINT_HOME, settings.TRIGPOINT_HOME / "backups"):
        clear_abandoned_drafts(folder)
    try:
        # One process at a time: two that turn a new SQLite file to WAL at once can lock each other out.
        with _alone():
            executor = MigrationExecutor(connection)
            refuse_newer(set(executor.loader.applied_migrations))
            if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
                return
            if not connection.introspection.table_names():
                _create_tables(executor)
                return
            if executor.loader.applied_migrations and connection.vendor == "sqlite":
                copy = settings.TRIGPOINT_HOME / "backups" / f"before-upgrade-{timezone.now():%Y%m%d-%H%M%S}.sqlite3"
                copy_sqlite(copy)
                print(f"Upgrading the database. The old one is kept as {copy}", file=sys.stderr)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except DatabaseError as error:
        raise UserError(f"Trigpoint cannot use its database: {str(error).strip()}") from error


def _create_tables(executor: MigrationExecutor) -> None:
    """Straight from the models, all or none. Replaying every migration gives the same tables, and takes seconds."""
    with connection.schema_editor() as editor:
        editor.create_model(executor.recorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        for migration, _ in executor.migration_plan(executor.loader.graph.leaf_nodes()):
            executor.record_migration(migration)  # type: ignore[call-arg, arg-type]  # Its stub is out of date.
    emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)


def refuse_newer(applied: set[tuple[str, str]]) -> None:
    from django.db.migrations.loader import MigrationLoader

    known = MigrationLoader(None).disk_migrations
    if unknown := sorted(f"{app}.{name}" for app, name in applied - set(known) if app in OWN_APPS):
        raise UserError(
            f"This data was written by a newer version of Trigpoint (it has {unknown[-1]}). "
            "Upgrade Trigpoint to open it. Nothing was changed."
        )


def copy_sqlite(target: Path) -> None:
    """A consistent copy, even while others write."""
    target.parent.mkdir(parents=True, exist_ok=True)
    connection.ensure_connection()
    try:
        with connection.wrap_database_errors, closing(sqlite3.connect(target)) as copy:
            connection.connection.backup(copy)
    except BaseException:
        target.unlink(missing_ok=True)
        raise


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        with FileLock(settings.TRIGPOINT_HOME / "setup.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [_ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [_ADVISORY_LOCK])
