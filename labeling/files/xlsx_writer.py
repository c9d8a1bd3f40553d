"""Write a workbook as a stream.

The XML is written here because spreadsheet libraries round floats to 16 digits, cut long texts, and need the whole
header before the first row. A text too long for a cell goes on in extra columns, and a table too long for a sheet goes
on in extra sheets. Both are named "NAME (continued N)", and the reader joins them again.
"""

import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice
from typing import IO

from labeling.files.sink import Sink

CONTINUED = re.compile(r"(.*) \(continued [0-9]+\)", re.DOTALL)
SHEET_ROWS = 1_048_576
_SHEET_BYTES = 1_900_000_000  # A larger part needs ZIP64, which Excel reads unreliably.
_CELL_UNITS = 32_767  # Excel counts UTF-16 units.

_XML = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_SCHEMAS = "http://schemas.openxmlformats.org"
_MAIN = f'xmlns="{_SCHEMAS}/spreadsheetml/2006/main"'
_RELATION = f"{_SCHEMAS}/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml"
_FROZEN_HEADER = (
    '<sheetViews><sheetView workbookViewId="0">'
    '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
)
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_CONTROLS = bytes([*range(9), 11, 12, *range(14, 32)])
_LOOKS_ESCAPED = re.compile("_(?=x[0-9A-Fa-f]{4})")


def write_xlsx(columns: Sequence[str], rows: Iterator[list[object]]) -> Iterator[bytes]:
    sink = Sink()
    sheets = 0
    with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        upcoming: list[list[object]] = []
        while upcoming or not sheets:
            sheets += 1
            with tempfile.TemporaryFile() as body, book.open(f"xl/worksheets/sheet{sheets}.xml", "w") as part:
                header = _spool(columns, chain(upcoming, rows), body)
                part.write(f"{_XML}<worksheet {_MAIN}>{_FROZEN_HEADER}<sheetData>".encode() + _row(1, header))
                body.seek(0)
                while piece := body.read(1 << 20):
                    part.write(piece)
                    yield sink.drain()
                part.write(b"</sheetData></worksheet>")
            upcoming = list(islice(rows, 1))
        for name, xml in _index(sheets).items():
            book.writestr(name, _XML + xml)
    yield sink.drain()


def _spool(columns: Sequence[str], rows: Iterator[list[object]], body: IO[bytes]) -> list[str]:
    """Write one sheet's rows, and return the header that they turned out to need."""
    extra: dict[tuple[int, int], int] = {}
    size = 0
    for number, row in enumerate(islice(rows, SHEET_ROWS - 1), start=2):
        for index in range(len(columns)):
            cell = row[index]
            if type(cell) is str and len(cell) > _CELL_UNITS // 2:
                row[index], *rest = _split(cell)
                for count, part in enumerate(rest, start=1):
                    position = extra.setdefault((index, count), len(columns) + len(extra))
                    row += [None] * (position + 1 - len(row))
                    row[position] = part
        size += body.write(_row(number, row))
        if size > _SHEET_BYTES:
            break
    return [*columns, *(f"{columns[index]} (continued {count})" for index, count in extra)]


def _split(text: str) -> list[str]:
    units = len(text.encode("utf-16-le")) // 2
    if units <= _CELL_UNITS:
        return [text]
    step = _CELL_UNITS if units == len(text) else _CELL_UNITS // 2
    return [text[start : start + step] for start in range(0, len(text), step)]


def _row(number: int, row: Sequence[object]) -> bytes:
    cells = []
    for index, cell in enumerate(row):
        if cell is None or cell == "":
            continue
        start = f'<c r="{_letters(index)}{number}"'
        if isinstance(cell, bool):
            cells.append(f'{start} t="b"><v>{cell:d}</v></c>')
        elif isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 10**15):  # Excel keeps 15 digits.
            cells.append(f"{start}><v>{cell!r}</v></c>")
        else:
            cells.append(f'{start} t="inlineStr"><is><t xml:space="preserve">{_escape(str(cell))}</t></is></c>')
    xml = f'<row r="{number}">{"".join(cells)}</row>'
    data = xml.encode()
    if len(data.translate(None, _CONTROLS)) < len(data) or "\ufffe" in xml or "\uffff" in xml:
        return _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", xml).encode()
    return data


def _escape(text: str) -> str:
    if "_" in text:
        text = _LOOKS_ESCAPED.sub("_x005F_", text)
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;").replace("\r", "&#13;")


@cache
def _letters(index: int) -> str:
    return (_letters(index // 26 - 1) if index >= 26 else "") + chr(65 + index % 26)


def _index(sheets: int) -> dict[str, str]:
    """The small parts that tell a spreadsheet where the sheets are."""
    numbers = range(1, sheets + 1)
    names = ["Table", *(f"Table (continued {n})" for n in range(1, sheets))]
    relations = f'<Relationships xmlns="{_SCHEMAS}/package/2006/relationships">{{}}</Relationships>'
    return {
        "[Content_Types].xml": f'<Types xmlns="{_SCHEMAS}/package/2006/content-types">'
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
        '<Default Extension="xml" ContentType="application/xml"/>'
        f'<Override PartName="/xl/workbook.xml" ContentType="{_TYPE}.sheet.main+xml"/>'
        + "".join(
            f'<Override PartName="/xl/worksheets/sheet{n}.xml" ContentType="{_TYPE}.worksheet+xml"/>' for n in numbers
        )
        + "</Types>",
        "_rels/.rels": relations.format(
            f'<Relationship Id="rId1" Type="{_RELATION}/officeDocument" Target="xl/workbook.xml"/>'
        ),
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_RELATION}"><bookViews><workbookView/></bookViews><sheets>'
        + "".join(f'<sheet name="{names[n - 1]}" sheetId="{n}" r:id="rId{n}"/>' for n in numbers)
        + "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": relations.format(
            "".join(
                f'<Relationship Id="rId{n}" Type="{_RELATION}/worksheet" Target="worksheets/sheet{n}.xml"/>'
                for n in numbers
            )
        ),
    }
