"""A Parquet file as a table."""

from collections.abc import Callable, Iterator
from typing import cast

from labeling.files.input_table import InputTable, NumberedRow, name_columns
from labeling.files.parser_process import Book


def read_parquet(book: Book, name: str) -> InputTable:
    [(_, header)] = book.sheets["header"].rows()
    records = book.sheets["rows"]
    rows = cast(Callable[[], Iterator[NumberedRow]], records.rows)  # Parquet has no faulty rows.
    return InputTable(name, name_columns(name, header), rows, "Parquet", share_read=records.share_read)
