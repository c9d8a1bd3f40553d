"""How bulk reads get their rows."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet


def raw_rows(queryset: QuerySet[Any, Any], size: int = 2000) -> Iterator[tuple[Any, ...]]:
    """Stream a `values_list` just as the database gives it, with no conversion of each cell.

    JSON comes as text. Booleans and times differ between databases, so don't read those this way.
    """
    try:
        sql, params = queryset.query.sql_with_params()
    except EmptyResultSet:  # Django writes no SQL for a filter that nothing can match, such as `pk__in=[]`.
        return
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql, params)
        while rows := cursor.fetchmany(size):
            yield from rows
