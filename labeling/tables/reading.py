"""How bulk reads get their rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection
from django.db.models import QuerySet


def raw_rows(queryset: QuerySet[Any, Any], size: int = 2000) -> Iterator[tuple[Any, ...]]:
    """Stream a `values_list` just as the database gives it, with no conversion of each cell.

    JSON comes as text. Booleans and times differ between databases, so don't read those this way.
    """
    sql, params = queryset.query.sql_with_params()
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, params)
        while rows := cursor.fetchmany(size):
            yield from rows


@contextmanager
def one_moment() -> Iterator[None]:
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


def _in_transaction() -> bool:
    connection.ensure_connection()
    driver = connection.connection
    return bool(driver.in_transaction if connection.vendor == "sqlite" else driver.info.transaction_status)
