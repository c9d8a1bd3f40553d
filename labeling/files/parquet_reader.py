"""Read Parquet a few rows at a time."""

from collections.abc import Iterator
from pathlib import Path

from labeling.files.input_table import InputTable, NumberedRow, name_columns
from labeling.files.json_reader import cell_text
from labeling.files.other_tools import CHAT, simplify

_CHAT_COLUMNS = ["text", "prompt", "system"]


def read_parquet(path: Path, name: str) -> Iterator[InputTable]:
    import pyarrow.parquet as pq

    with path.open("rb") as source, pq.ParquetFile(source, buffer_size=1 << 20, pre_buffer=False) as file:
        keys = [key for key in file.schema_arrow.names if not key.startswith("__index_level_")]
        is_chat = "messages" in keys and "text" not in keys
        if is_chat:
            keys = _CHAT_COLUMNS + [key for key in keys if key not in ("messages", *_CHAT_COLUMNS)]
        number = 0

        def rows() -> Iterator[NumberedRow]:
            nonlocal number
            number = 0
            for batch in file.iter_batches(500, use_threads=False):
                for record in batch.to_pylist():
                    number += 1
                    if is_chat:
                        [record] = simplify(record, CHAT, "texts")
                    yield number, [_text(record.get(key)) for key in keys]

        total = max(1, file.metadata.num_rows)
        yield InputTable(name, name_columns(name, keys), rows, "Parquet", share_read=lambda: number / total)


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    return cell.decode() if isinstance(cell, bytes) else cell_text(cell)
