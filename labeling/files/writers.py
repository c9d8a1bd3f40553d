"""Write a table as CSV, JSONL, xlsx or Parquet, or files as a zip, a piece at a time."""

import codecs
import json
import math
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from labeling.errors import UserError
from labeling.files.formula_guard import guard
from labeling.files.sink import Sink
from labeling.files.xlsx_writer import write_xlsx

FORMATS = {
    "csv": "text/csv; charset=utf-8",
    "jsonl": "application/jsonl; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "parquet": "application/vnd.apache.parquet",
}
_PIECE_BYTES = 1 << 18
_CSV_BATCH = 500  # rows
_ROW_GROUP_BYTES = 1 << 23
_PLAIN_TYPES = frozenset({str, int, bool, type(None)})


def write_table(
    columns: Sequence[str],
    rows: Iterable[Sequence[object]],
    format: str,
    types: Mapping[str, type] | None = None,
    *,
    excel: bool = False,
) -> Iterator[bytes]:
    """Yield the file's bytes. Cells are str, int, float, bool or None; NaN and infinity are written as None.

    `types` gives Parquet each column's type (default str). `excel` starts a CSV with the byte-order mark that Excel
    needs to read UTF-8, and ends its lines with CRLF.
    """
    if format not in FORMATS:
        raise UserError(f"There is no format {format!r}. Choose from: {', '.join(FORMATS)}.")
    plain = ([cell if type(cell) in _PLAIN_TYPES else _plain(cell) for cell in row] for row in rows)
    if format == "xlsx":
        return write_xlsx(columns, plain)
    if format == "parquet":
        return _parquet(columns, plain, types or {})
    if format == "jsonl":
        return _in_pieces(_json_lines(columns, plain))
    return _csv(columns, rows, excel)


def write_zip(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """Yield the bytes of a zip of these files, each given as its name and its pieces."""
    sink = Sink()
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in files:
            # A file's size is not known until it ends, and past 2 GB it needs ZIP64.
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece)
                    if packed := sink.drain():
                        yield packed
    yield sink.drain()


def _plain(cell: Any) -> object:
    if hasattr(cell, "item"):  # NumPy's scalars
        cell = cell.item()
    if isinstance(cell, float):
        return cell if math.isfinite(cell) else None
    return cell if type(cell) in _PLAIN_TYPES else str(cell)


def _in_pieces(lines: Iterable[str]) -> Iterator[bytes]:
    held: list[bytes] = []
    size = 0
    for line in lines:
        held.append(line.encode())
        size += len(line)
        if size > _PIECE_BYTES:
            yield b"".join(held)
            held, size = [], 0
    if held:
        yield b"".join(held)


def _csv(columns: Sequence[str], rows: Iterable[Sequence[object]], excel: bool) -> Iterator[bytes]:
    if excel:
        yield codecs.BOM_UTF8
    line_end = "\r\n" if excel else "\n"
    yield from _in_pieces(_csv_lines(chain([columns], rows), line_end))


def _csv_lines(rows: Iterator[Sequence[object]], line_end: str) -> Iterator[str]:
    while batch := list(islice(rows, _CSV_BATCH)):
        columns = map(_csv_cells, zip(*batch, strict=True))
        for line in map(",".join, zip(*columns, strict=True)):
            yield (line or '""') + line_end  # A lone empty cell is quoted, or it would be a blank line.


def _csv_cells(cells: Sequence[object]) -> Iterable[str]:
    """Part of a column. Ticks, votes and names repeat, so each distinct one is written once."""
    types = set(map(type, cells))
    if not types <= _PLAIN_TYPES or types >= {int, bool}:  # As keys, 1, 1.0 and True would be one.
        return map(_csv_cell, cells)
    written = {cell: _csv_cell(cell) for cell in set(cells)}
    return map(written.__getitem__, cells)


def _csv_cell(cell: object) -> str:
    if type(cell) not in _PLAIN_TYPES:
        cell = _plain(cell)
    # The csv module inspects each character in turn, which is several times slower on long texts.
    if isinstance(cell, str):
        cell = guard(cell)
        if "," in cell or '"' in cell or "\n" in cell or "\r" in cell or ";" in cell or "\t" in cell or cell[:1] == " ":
            return '"' + cell.replace('"', '""') + '"'
        return cell
    if isinstance(cell, bool):
        return "true" if cell else "false"
    return "" if cell is None else repr(cell)


def _json_lines(columns: Sequence[str], rows: Iterable[list[object]]) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode
    for row in rows:
        line = encode(dict(zip(columns, row, strict=True)))
        if not line.isascii():  # Some readers take these three for line ends.
            line = line.replace("\x85", r"\u0085").replace("\u2028", r"\u2028").replace("\u2029", r"\u2029")
        yield line + "\n"


def _parquet(columns: Sequence[str], rows: Iterable[list[object]], types: Mapping[str, type]) -> Iterator[bytes]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    arrow = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
    kinds = [types.get(column, str) for column in columns]
    schema = pa.schema([(column, arrow[kind]) for column, kind in zip(columns, kinds, strict=True)])
    sink = Sink()
    with pq.ParquetWriter(sink, schema) as writer:
        for group in _row_groups(rows):
            arrays = [
                pa.array([cell if cell is None else _converted(kind, cell) for cell in cells], arrow[kind])
                for kind, cells in zip(kinds, zip(*group, strict=True), strict=True)
            ]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
            yield sink.drain()
    yield sink.drain()


def _converted(kind: type, cell: object) -> object:
    if type(cell) is kind:
        return cell
    converted = kind(cell)
    if kind is not str and converted != cell:
        raise TypeError(f"{cell!r} does not fit a column of {kind.__name__}")
    return converted


def _row_groups(rows: Iterable[list[object]]) -> Iterator[list[list[object]]]:
    group, size = [], 0
    for row in rows:
        group.append(row)
        size += 32 * len(row) + sum([len(cell) for cell in row if type(cell) is str])
        if size > _ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
