"""Frames with a column for each label, of which there may be hundreds."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def with_columns(frame: "pd.DataFrame", columns: Mapping[str, object]) -> "pd.DataFrame":
    """As `frame.assign`, which warns of fragmentation past 100 columns, and wants them copied into one block."""
    import pandas as pd

    return pd.DataFrame({**dict(frame.items()), **columns}, index=frame.index, copy=False)
