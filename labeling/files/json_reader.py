"""Read JSON and JSONL a record at a time. Numbers keep their digits."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from labeling.errors import UserError
from labeling.files import limits
from labeling.files.input_table import ABSENT, InputTable, Notes, NumberedRow, name_columns
from labeling.files.other_tools import Content, Record, simplify, tool_of
from labeling.files.text_file import TextFile
from labeling.wording import quoted

_PIECE = 1 << 20
_BETWEEN = re.compile(r"(?:[\s,]+|(?://|```)[^\r\n]*)*")
_WRAPPERS = ("meta", "metadata", "answers")
_TOO_DEEP = f"is nested more than {limits.JSON_DEPTH} levels deep."


class _Number(str):
    __slots__ = ()


class _Fault(ValueError):
    pass


def _object(pairs: list[tuple[str, Any]]) -> Record:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        raise _Fault(
            f"has the key {quoted(next(a for a, b in zip(keys, [*record, None], strict=False) if a != b))} twice."
        )
    return record


_DECODER = json.JSONDecoder(
    parse_int=_Number, parse_float=_Number, parse_constant=lambda _: None, object_pairs_hook=_object, strict=False
)


def is_json(file: TextFile) -> bool:
    return re.match(r'\{\s*["}]|\[\s*[\]{"]', _opening(file)) is not None


def read_json(file: TextFile, content: Content, notes: Notes, sample: int | None) -> InputTable:
    """Any record may bring a new key, so the file is read once for its columns before it is read for its rows."""
    by_line = _is_by_line(file)
    unit = "line" if by_line else "record"
    tools = set()

    def records() -> Iterator[tuple[int, dict[str, str]]]:
        for number, value in _unwrapped(_lines(file) if by_line else _values(file)):
            try:
                if isinstance(value, _Fault):
                    raise value
                if not isinstance(value, dict):
                    raise _Fault('is not an object such as {"id": "1", "text": "..."}.')
                tools.add(tool := tool_of(value))
                flat = [_flatten(record) for record in simplify(value, tool, content)]
            except (_Fault, AttributeError, TypeError, IndexError) as fault:
                cause = str(fault) if isinstance(fault, _Fault) else f"is not laid out as a {tool} record."
                notes.problem(f"{file.name}, {unit} {number}", cause)
            else:
                yield from ((number, record) for record in flat)

    keys: dict[str, str] = {}
    for _, record in islice(records(), sample):
        keys |= record
        if len(keys) > limits.COLUMNS:
            break
    if not keys:
        raise UserError(f"{file.name} holds no records that can be read.")

    def rows() -> Iterator[NumberedRow]:
        return ((number, [record.get(key, ABSENT) for key in keys]) for number, record in records() if record)

    tool = max(tools)
    description = ", ".join(filter(None, ["JSONL" if by_line else "JSON", tool, file.encoding]))
    return InputTable(file.name, name_columns(file.name, list(keys)), rows, description, unit, tool, file.share_read)


def cell_text(value: Any, depth: int = 0) -> str:
    """A list or an object becomes JSON text."""
    if depth > limits.JSON_DEPTH:
        raise _Fault(_TOO_DEEP)
    if isinstance(value, list | tuple):
        return "[" + ", ".join(cell_text(item, depth + 1) for item in value) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{cell_text(k, 1)}: {cell_text(v, depth + 1)}" for k, v in value.items()) + "}"
    if isinstance(value, bool):
        return "true" if value else "false"
    if value is None or value != value:
        return "null" if depth else ABSENT
    if depth and not isinstance(value, _Number | int | float):
        return json.dumps(str(value), ensure_ascii=False)
    return str(value)


def _flatten(record: Record, depth: int = 0) -> dict[str, str]:
    if depth > limits.JSON_DEPTH:
        raise _Fault(_TOO_DEEP)
    flat = {}
    for key, value in record.items():
        if type(value) is str:
            flat[key] = value
        elif isinstance(value, dict) and list(value) == ["choices"]:  # Label Studio's short export
            flat[key] = cell_text(value["choices"])
        elif isinstance(value, dict):
            for inner, cell in _flatten(value, depth + 1).items():
                flat[inner if key in _WRAPPERS and inner not in record and inner not in flat else f"{key}.{inner}"] = (
                    cell
                )
        else:
            flat[key] = cell_text(value)
    if not depth:
        try:
            "".join(text for text in chain(flat, flat.values()) if not text.isascii()).encode()
        except UnicodeError:
            raise _Fault(r"holds half of a character (a lone \ud83d or the like). Delete or complete it.") from None
    return flat


def _opening(file: TextFile) -> str:
    head = "".join(islice(file.pieces(1000), 20))
    return head[_skip(head, 0) :]


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _is_by_line(file: TextFile) -> bool:
    opening = _opening(file)
    if not re.match(r'\{[ \t]*["}]', opening):
        return False
    return file.name.lower().endswith((".jsonl", ".ndjson")) or not isinstance(next(_lines(file))[1], _Fault)


def _lines(file: TextFile) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(file.lines(), start=1):
        position = _skip(line, 0)
        while position < len(line):
            try:
                value, position = _DECODER.raw_decode(line, position)
            except (ValueError, RecursionError) as error:
                yield number, _fault(error)
                break
            yield number, value
            position = _skip(line, position)


def _fault(error: Exception) -> _Fault:
    if isinstance(error, json.JSONDecodeError):
        return _Fault(
            f"is not valid JSON near {quoted(error.doc[max(0, error.pos - 20) : error.pos + 20])}: {error.msg}."
        )
    return error if isinstance(error, _Fault) else _Fault(_TOO_DEEP)


def _values(file: TextFile) -> Iterator[tuple[int, Any]]:
    """The items of an array, or values that follow one another. Nothing after a fault can be trusted."""
    pieces = file.pieces(_PIECE)
    text, position, number, in_array, ended = "", 0, 0, False, False
    wanted = _PIECE
    while True:
        if not ended and len(text) - position < wanted:
            held, size = [text[position:]], 0
            while size < wanted and (piece := next(pieces, "")):
                held.append(piece)
                size += len(piece)
            text, position, ended = "".join(held), 0, size < wanted
        position = _skip(text, position)
        if position == len(text):
            if not ended:
                continue
            if in_array:
                yield number + 1, _Fault("the file ends before its closing ], so it may have been cut off.")
            return
        if text[position] == ("]" if in_array else "["):
            in_array, position = not in_array, position + 1
            continue
        try:
            value, position = _DECODER.raw_decode(text, position)
        except (ValueError, RecursionError) as error:
            if isinstance(error, json.JSONDecodeError) and not ended:
                wanted = 2 * (len(text) - position)
                if len(text) - position <= limits.ROW_CHARACTERS:
                    continue
                error = _Fault(f"is not valid JSON, or is over the limit of {limits.ROW_CHARACTERS:,} characters.")
                yield number + 1, error
                return
            yield number + 1, _fault(error)
            return
        number, wanted = number + 1, _PIECE
        yield number, value


def _unwrapped(values: Iterator[tuple[int, Any]]) -> Iterator[tuple[int, Any]]:
    """A file that is one object may hold the table inside it: as a list of records, or column by column."""
    first = list(islice(values, 2))
    whole = first[0][1] if len(first) == 1 else None
    if isinstance(whole, dict) and whole and not tool_of(whole) and not isinstance(whole.get("text"), str):
        parts = list(whole.values())
        lists = [part for part in parts if isinstance(part, list) and part and isinstance(part[0], dict)]
        if len(lists) == 1:
            return enumerate(lists[0], start=1)
        if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
            return enumerate((dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)), start=1)
        if all(isinstance(part, dict) and part.keys() == parts[0].keys() for part in parts) and "0" in parts[0]:
            return enumerate(({key: whole[key][row] for key in whole} for row in parts[0]), start=1)
    return chain(first, values)
