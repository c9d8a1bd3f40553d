"""The locking rules, written once.

- Every write happens inside `writing()`, and keeps it short: raters wait for it.
- Work that grows with the study is done in short steps: see `steps.py` and `jobs/rearranging.py`.
- Whatever changes seats, holds or ratings first takes the round with `lock_round`.
- Whatever else can move a result calls `mark_results_stale`. Where both are needed, the round is locked first.
- No file is parsed and no model is called inside a transaction.
- Jobs and commands wait for a lock as long as it takes. A web process gives up on a holder that is stuck.
"""

import errno
import json
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from itertools import chain, islice
from pathlib import Path
from typing import Any

from django.db import DEFAULT_DB_ALIAS, DatabaseError, connection, connections, models, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.utils.translation import gettext_noop

from labeling.files import turns
from labeling.models import Round, Study
from labeling.models.plain_sql import select

READ_ONLY = gettext_noop("The database is read-only, so nothing could be stored. Make it writable and try again.")
_ROUNDS_LOCK = 0x726F_756E  # the first key of PostgreSQL's advisory lock; the second is the study's
_ROWS_A_STATEMENT = 50
_impatient = threading.Event()
_afterwards = ContextVar[list[Callable[[], object]] | None]("afterwards", default=None)


@contextmanager
def writing() -> Iterator[None]:
    if is_writing():
        with transaction.atomic():
            yield
        return
    waiting: list[Callable[[], object]] = []
    _afterwards.set(waiting)
    try:
        with _turn_to_write(), transaction.atomic():
            yield
    finally:
        _afterwards.set(None)
    for action in waiting:
        action()


def is_writing() -> bool:
    return _afterwards.get() is not None


def after_writing(action: Callable[[], object]) -> None:
    """As `transaction.on_commit`, but once the turn has been given up too, so that the action may write."""
    waiting = _afterwards.get()
    assert waiting is not None, "Call this inside writing()."
    waiting.append(action)


def _turn_to_write() -> AbstractContextManager[None]:
    """Queue for SQLite's single write lock. Its own waiting is a sleep that grows, so busy writers starve others."""
    if sys.platform == "win32" or connection.vendor != "sqlite" or connection.in_atomic_block:
        return nullcontext()
    return turns.turn(_turn_file(), patient=not _impatient.is_set())


def _turn_file() -> Path:
    return Path(f"{connection.settings_dict['NAME']}-turn")


def give_up_on_stuck_writers() -> None:
    """For a web process, whose few threads must not all wait for one suspended command."""
    _impatient.set()
    connection_created.connect(_limit_waiting)


def is_web_process() -> bool:
    return _impatient.is_set()


def _limit_waiting(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET lock_timeout = '{turns.STUCK_SECONDS}s'")


def stuck_writer(study: Study | None = None) -> str:
    """A sentence about whoever keeps raters waiting, in that study or in any. Empty if nobody does."""
    if connection.vendor == "sqlite":
        return turns.who_is_stuck(_turn_file())
    holders = """
        SELECT pid, objid, extract(epoch FROM clock_timestamp() - xact_start)
        FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE locktype = 'advisory' AND classid = %s AND granted AND datname = current_database()
            AND xact_start IS NOT NULL
    """
    with connection.cursor() as cursor:
        cursor.execute(holders, [_ROUNDS_LOCK])
        for pid, study_id, seconds in cursor.fetchall():
            if seconds > turns.STUCK_SECONDS and (study is None or study.pk == study_id):
                return (
                    f"PostgreSQL session {pid} has been writing for {seconds:.0f} seconds. "
                    "If it belongs to a suspended command, resume that or end it."
                )
    return ""


def is_read_only(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.EACCES, errno.EROFS) and str(error.filename) == str(_turn_file())
    return isinstance(error, DatabaseError) and any(s in str(error) for s in ("readonly database", "read-only trans"))


def lock_round(study: Study) -> Round:
    """The study's newest round, locked until the transaction ends."""
    newest = "WHERE study_id = %s ORDER BY number DESC LIMIT 1"
    if connection.vendor == "postgresql":
        _lock_all_rounds(study)
        # The same lock that an UPDATE takes, so that rows which merely point at the round need not wait for it.
        newest += " FOR NO KEY UPDATE"
    is_rearranging = "EXISTS (SELECT 1 FROM labeling_rearrangement a WHERE a.study_id = labeling_round.study_id)"
    return select(Round, newest, [study.pk], is_rearranging=is_rearranging)[0]


def _lock_all_rounds(study: Study) -> None:
    """Locks on the rows alone would be taken in both orders.

    Which round is the newest can change during the wait, and a late rating writes to an older one.
    """
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_xact_lock(%s, %s)", [_ROUNDS_LOCK, study.pk])
        if cursor.fetchone()[0]:
            return
        if _impatient.is_set() and (complaint := stuck_writer(study)):
            raise turns.Stuck(complaint)
        cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [_ROUNDS_LOCK, study.pk])


def lock_study(study: Study) -> None:
    """Take turns with other writers of the study, without holding up its raters."""
    Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def mark_results_stale(study: Study) -> None:
    """This also locks the study, as `lock_study` does."""
    Study.objects.filter(pk=study.pk).update(revision=models.F("revision") + 1)


def insert_rows(
    model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[object]], using: str = DEFAULT_DB_ALIAS
) -> None:
    """Insert plain tuples, several times as fast as `bulk_create`.

    Name every column that cannot be null. Give JSON through `to_json`, and times through
    `connection.ops.adapt_datetimefield_value`.
    """
    connection = connections[using]
    quote = connection.ops.quote_name
    by_name = {name: field.column for field in model._meta.concrete_fields for name in (field.name, field.attname)}
    target = f"{quote(model._meta.db_table)} ({', '.join(quote(str(by_name[name])) for name in fields)})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            # Many rows a statement, since after each one the thread must wait its turn for Python's own lock.
            one, remaining = f"({', '.join(['%s'] * len(fields))})", iter(rows)
            while some := list(islice(remaining, _ROWS_A_STATEMENT)):
                cursor.execute(f"INSERT INTO {target} VALUES {', '.join([one] * len(some))}", list(chain(*some)))  # type: ignore[arg-type]


def update_rows(model: type[models.Model], fields: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As `insert_rows`, in place of `bulk_update`. Each row ends with its primary key."""
    quote = connection.ops.quote_name
    columns = {field.name: str(field.column) for field in model._meta.concrete_fields}
    changes = ", ".join(f"{quote(columns[name])} = %s" for name in fields)
    with connection.cursor() as cursor:
        cursor.executemany(f"UPDATE {quote(model._meta.db_table)} SET {changes} WHERE id = %s", list(rows))  # type: ignore[arg-type]


def compact() -> bool:
    """Rewrite a SQLite file, and empty its log. False if a reader is in it."""
    with _turn_to_write(), connection.cursor() as cursor:
        cursor.execute("VACUUM")
        (patience,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute("PRAGMA busy_timeout = 500")  # Writers wait while this waits for readers.
        try:
            return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {patience:d}")


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Make several queries see the database as it was at one moment, without holding up writers."""
    if connection.in_atomic_block or _in_transaction():
        yield
        return
    # Not `atomic`: on SQLite that takes the write lock.
    begin = "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    with connection.cursor() as cursor:
        cursor.execute(begin)
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def is_reading() -> bool:
    """Whether this is inside `read_snapshot`, where nothing can be written."""
    return not connection.in_atomic_block and _in_transaction()


def _in_transaction() -> bool:
    connection.ensure_connection()
    driver = connection.connection
    return bool(driver.in_transaction if connection.vendor == "sqlite" else driver.info.transaction_status)
