from typing import Any

import pandas as pd

from analysis.findings.results import Row


def cells(column: pd.Series) -> list[Any]:
    """Plain values, with None for an undefined one."""
    return column.to_numpy(dtype=object, na_value=None).tolist()


def records(frame: pd.DataFrame) -> list[Row]:
    columns = [cells(column) for _, column in frame.items()]
    return [dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)]
