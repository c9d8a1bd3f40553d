"""Writing many rows in short transactions, between which raters get their turns."""

import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, TypeVar

from django.db import OperationalError, connection, models
from django.db.models.deletion import get_candidate_relations_to_delete
from django.utils import timezone

from labeling.db import is_writing, writing
from labeling.models import Hold
from labeling.tables.reading import raw_rows

Item = TypeVar("Item")
Transaction = Callable[[], AbstractContextManager[Any]]

FEWEST, MOST = 100, 2500  # items in one step. With fewer, nearly all the time goes to flushing the disk.
STEP_SECONDS = 0.008  # while raters are at work


def in_steps(
    items: Sequence[Item], write: Callable[[Sequence[Item]], object], transaction: Transaction = writing
) -> None:
    """Call `write` on a few of the items at a time, each time in a transaction of its own."""
    start, size = 0, FEWEST
    while start < len(items):
        is_shared = not is_writing() and are_raters_at_work()
        some = items[start : start + (size if is_shared else MOST)]
        with transaction():
            began = time.perf_counter()
            write(some)
        start += len(some)
        if is_shared:
            took = time.perf_counter() - began
            size = min(max(int(len(some) * STEP_SECONDS / took), FEWEST), 2 * size, MOST)
            _stand_back(took / 2)


def are_raters_at_work() -> bool:
    return Hold.objects.filter(packet=None, expires_at__gt=timezone.now()).exists()


def _stand_back(seconds: float) -> None:
    """A lock goes to whoever asks first, which without a pause is the process that has just let go."""
    until = time.perf_counter() + seconds
    if connection.vendor == "sqlite":
        # Otherwise the commit that fills the log copies it into the database, and keeps the lock meanwhile.
        with suppress(OperationalError), connection.cursor() as cursor:  # It is refused in the middle of a read.
            cursor.execute("PRAGMA wal_checkpoint(PASSIVE)")
    time.sleep(max(until - time.perf_counter(), 0))


def keys_of(rows: models.QuerySet[Any], field: str = "pk") -> list[int]:
    return [key for (key,) in raw_rows(rows.values_list(field))]


def sql_list(keys: Sequence[int]) -> str:
    """For `IN`. Thousands of parameters take longer to bind than the query does to run."""
    return f"({','.join(map('{:d}'.format, keys)) or 'NULL'})"


def delete_in_steps(rows: models.QuerySet[Any], transaction: Transaction = writing) -> None:
    """Delete rows that nobody uses any more, and first all that rests on them. It may be cut off, and done again."""
    if not rows.exists():
        return
    for relation in get_candidate_relations_to_delete(rows.model._meta):
        key = relation.field  # type: ignore[attr-defined]
        resting = key.model._base_manager.filter(**{f"{key.name}__in": rows})
        if key.remote_field.on_delete is models.SET_NULL:
            in_steps(keys_of(resting), partial(_set_null, key), transaction)
        elif key.model is not rows.model:  # Within a table, later rows rest on earlier ones.
            delete_in_steps(resting, transaction)
    in_steps(sorted(keys_of(rows), reverse=True), partial(_delete, rows.model), transaction)


def _set_null(key: models.ForeignKey[Any, Any], pks: Sequence[int]) -> None:
    key.model._base_manager.filter(pk__in=pks).update(**{key.name: None})


def _delete(model: type[models.Model], pks: Sequence[int]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {model._meta.db_table} WHERE {model._meta.pk.column} IN {sql_list(pks)}")
