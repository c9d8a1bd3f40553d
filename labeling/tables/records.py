"""A DataFrame's rows as plain values."""

import math
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import pandas as pd
    from _typeshed import DataclassInstance

Record = TypeVar("Record", bound="DataclassInstance")


def cells(column: "pd.Series") -> list[Any]:
    return column.to_numpy(dtype=object, na_value=None).tolist()


def records(frame: "pd.DataFrame", record_type: type[Record]) -> list[Record]:
    """A dataclass for each row, filled from the columns that its fields name.

    An undefined value is NaN in a field of type `float`, and None in any other.
    """
    columns = [
        frame[field.name].to_numpy(dtype=float, na_value=math.nan).tolist()
        if field.type is float
        else cells(frame[field.name])
        for field in fields(record_type)
    ]
    return [record_type(*row) for row in zip(*columns, strict=True)]
