"""Who is using the site: one `serve` for each folder and any number of workers, or else one restore.

Each takes its own lock before it looks at the others', so of two that start together, at least one gives way.
The system frees these locks however a process ends.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from filelock import BaseFileLock, FileLock, Timeout

from labeling.errors import UserError

_ADVISORY_LOCK = 0x7369_7465
_RESTORING = "A restore is under way. Try again when it has ended."
_RUNNING = "The site or one of its workers is running, so nothing was changed. Stop it first."


@contextmanager
def serving() -> Iterator[None]:
    refusal = (
        f"Trigpoint is already serving {settings.TRIGPOINT_HOME}. "
        "Stop that one, or set TRIGPOINT_HOME to another folder."
    )
    with _holding("serve", refusal), _unless_restoring():
        yield


@contextmanager
def working() -> Iterator[None]:
    # The first number that is free, so that lock files do not pile up.
    lock = next(filter(None, (_take(f"worker-{number}", seconds=0) for number in count(1))))
    try:
        with _unless_restoring():
            yield
    finally:
        lock.release()


@contextmanager
def restoring(*, overwrite: bool) -> Iterator[None]:
    """A running site that has no data yet may be restored into, as it has nothing to lose."""
    with _holding("restore", _RESTORING):
        if not overwrite:
            yield
            return
        for name in ["serve", *(path.stem for path in settings.TRIGPOINT_HOME.glob("worker-*.lock"))]:
            with _holding(name, _RUNNING):
                pass
        with _across_machines("pg_try_advisory_lock", _RUNNING):
            yield


@contextmanager
def _unless_restoring() -> Iterator[None]:
    with _holding("restore", _RESTORING):
        pass
    with _across_machines("pg_try_advisory_lock_shared", _RESTORING):
        yield


@contextmanager
def _holding(name: str, refusal: str) -> Iterator[None]:
    # Another process may hold it for an instant, only to see whether it is free.
    if not (lock := _take(name, seconds=0.5)):
        raise UserError(refusal)
    try:
        yield
    finally:
        lock.release()


def _take(name: str, seconds: float) -> BaseFileLock | None:
    lock = FileLock(settings.TRIGPOINT_HOME / f"{name}.lock")
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        return None
    return lock


@contextmanager
def _across_machines(try_lock: str, refusal: str) -> Iterator[None]:
    """Other folders may use the same PostgreSQL database. The lock lasts as long as a connection of its own."""
    if connection.vendor != "postgresql":
        yield
        return
    with closing(connections.create_connection(DEFAULT_DB_ALIAS)) as own:
        with own.cursor() as cursor:
            cursor.execute(f"SELECT {try_lock}(%s)", [_ADVISORY_LOCK])
            if not cursor.fetchone()[0]:
                raise UserError(refusal)
        yield
