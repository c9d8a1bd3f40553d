"""Model instances to and from plain SQL, for the few queries of every rating.

The ORM takes several times as long to build one of those as the database takes to run it, and even `raw` works out
afresh how to read each column.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from django.db.models.expressions import Col

Row = TypeVar("Row", bound=models.Model)
Values = Sequence[Any] | Mapping[str, Any]
_Converter = tuple[int, Col, Callable[..., Any]]


def select(model: type[Row], clauses: str, values: Values, **extra: str) -> list[Row]:
    """`clauses` follow `SELECT ... FROM` the model's table, and no manager hides any row.

    Each of `extra` is an expression, whose value becomes an attribute of that name.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    columns, names, converters = _how_to_read(model, connection.vendor)
    with connection.cursor() as sql:
        sql.execute(f"SELECT {', '.join([columns, *extra.values()])} FROM {model._meta.db_table} {clauses}", values)
        rows = sql.fetchall()
    found = []
    for cells in map(list, rows):
        for index, column, convert in converters:
            cells[index] = convert(cells[index], column, connection)
        found.append(model.from_db(DEFAULT_DB_ALIAS, names, cells[: len(names)]))
        vars(found[-1]).update(zip(extra, cells[len(names) :], strict=True))
    return found


def select_one(model: type[Row], clauses: str, values: Values) -> Row | None:
    return next(iter(select(model, clauses, values)), None)


def insert(row: models.Model) -> None:
    """As `save` for a new row, but with no signals."""
    connection = connections[DEFAULT_DB_ALIAS]
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    values = [field.get_db_prep_save(field.pre_save(row, add=True), connection) for field in fields]
    with connection.cursor() as sql:
        marks = ", ".join(["%s"] * len(values))
        sql.execute(f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({marks}) RETURNING id", values)
        (row.pk,) = sql.fetchone()
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


@cache
def _how_to_read(model: type[models.Model], vendor: str) -> tuple[str, list[str], list[_Converter]]:
    """The columns, their attributes, and what turns the database's cells into times, truth values and JSON."""
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    fields = model._meta.concrete_fields
    converters = [
        (index, column, convert)
        for index, column in enumerate(field.get_col(table) for field in fields)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    columns = ", ".join(f'{table}."{field.column}"' for field in fields)
    return columns, [field.attname for field in fields], converters
