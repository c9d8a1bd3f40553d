"""Read Parquet a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path

from labeling.files.input_table import InputTable, NumberedRow, name_columns
from labeling.files.json_reader import cell_text
from labeling.files.other_tools import CHAT, simplify


def read_parquet(path: Path, name: str) -> Iterator[InputTable]:
    import pyarrow.parquet as pq

    with path.open("rb") as source, pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
        keys = [key for key in file.schema_arrow.names if not key.startswith("__index_level_")]
        chat = "messages" in keys and "text" not in keys
        if chat:
            keys = list(dict.fromkeys(["text", "prompt", "system", *(key for key in keys if key != "messages")]))
        number = 0

        def rows() -> Iterator[NumberedRow]:
            nonlocal number
            number = 0
            for batch in file.iter_batches(500, use_threads=False):
                for record in batch.to_pylist():
                    number += 1
                    if chat:
                        [record] = simplify(record, CHAT, "texts")
                    yield number, [cell if type(cell := record.get(key)) is str else _text(cell) for key in keys]

        total = max(1, file.metadata.num_rows)
        yield InputTable(name, name_columns(name, keys), rows, "Parquet", share_read=lambda: number / total)


def _text(cell: object) -> str:
    return cell.decode() if isinstance(cell, bytes) else cell_text(cell)
