"""The cells of an xlsx workbook as strings, from openpyxl's read-only mode.

calamine is faster, but it shows no number formats, so the id `007` would become `7`. openpyxl's own rows leave out
merged cells, and give either all formulas or all results, so this module works with the parser beneath them. That is
why the dependency is held to one minor version.
"""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from functools import cache
from typing import IO, Any
from xml.etree.ElementTree import Element, iterparse

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from labeling.files.grid import merged_cells_fault, number_text
from labeling.files.input_table import RawRow

# They are about parts of a workbook that openpyxl would lose on saving it.
warnings.filterwarnings("ignore", module="openpyxl")

_SHARED_TEXT_TAG = f"{{{SHEET_MAIN_NS}}}si"
_MERGED_CELLS_TAG = f"{{{SHEET_MAIN_NS}}}mergeCell"
_EAST_ASIAN_DATE_FORMATS = {*range(27, 37), *range(50, 59)}  # built into Excel, but unknown to openpyxl
_DAY_SECONDS = 86_400
_LAST_DAY = 2_900_000  # Dates end with the year 9999.
_LITERALS = re.compile(r'"[^"]*"|\[[^]]*\]|\\.')  # in a number format


def visible_sheets(file: IO[bytes]) -> dict[str, "Sheet"]:
    """By title. Empty if openpyxl cannot open the workbook."""
    try:
        reader = _BookReader(file, read_only=True, keep_links=False)
        reader.read()
    except (TypeError, ValueError, LookupError, AttributeError, OSError):
        return {}
    return {sheet.title: Sheet(sheet) for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"}


class _BookReader(ExcelReader):
    def read_strings(self) -> None:
        """As openpyxl does, except that it deletes every `x005F_`, after which a typed `_x000D_` is a line end."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName.lstrip("/")) as source:
                for _, element in iterparse(source):
                    if element.tag == _SHARED_TEXT_TAG:
                        self.shared_strings.append(Text.from_tree(element).content)
                        element.clear()


class _CellParser(WorkSheetParser):
    def parse_cell(self, element: Element) -> dict[str, Any]:
        cell = super().parse_cell(element)
        if cell["data_type"] == "d":  # a date that is stored as text
            cell["value"] = element.findtext(VALUE_TAG)
        elif cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            # A formula that was never worked out is most likely a text that began with "=".
            cell["value"] = f"={element.findtext(FORMULA_TAG)}"
        return cell


class Sheet:
    def __init__(self, sheet: ReadOnlyWorksheet) -> None:
        self._sheet = sheet
        self._row_number = 0
        self._format_of = cache(self._number_format)

    def share_read(self) -> float:
        """A sheet may state no size, or a wrong one."""
        return min(1.0, self._row_number / self._sheet.max_row) if self._sheet.max_row else 0.0

    def rows(self) -> Iterator[RawRow]:
        """openpyxl is given the rows alone, since it refuses some settings that Excel writes, such as text filters."""
        with self._sheet._get_source() as source:
            parser = _CellParser(source, self._sheet._shared_strings, data_only=True)
            for _, element in iterparse(source):
                if element.tag == ROW_TAG:
                    self._row_number, cells = parser.parse_row(element)
                    parser.row_dimensions.clear()  # It would keep every row's height.
                    element.clear()
                    yield self._row_number, self._texts(cells)
                elif element.tag == _MERGED_CELLS_TAG:
                    merged = CellRange(element.attrib["ref"])
                    if merged.min_row < merged.max_row:
                        yield merged.max_row, merged_cells_fault(merged.coord)

    def _texts(self, cells: list[dict[str, Any]]) -> list[str]:
        texts: list[str] = []
        for cell in cells:
            if text := self._text(cell["value"], cell["style_id"]):
                texts += [""] * (cell["column"] - 1 - len(texts))
                texts.append(text)
        return texts

    def _text(self, value: str | bool | int | float | None, style: int) -> str:
        if value is None:
            return ""
        if isinstance(value, str):
            return _unescaped(value)
        if isinstance(value, bool):
            return "TRUE" if value else "FALSE"
        shown_as = self._format_of(style)
        if shown_as and 0 <= value < _LAST_DAY and is_date_format(shown_as):
            return _moment_text(value, shown_as, self._sheet.parent.epoch)
        digits = str(value) if isinstance(value, int) else number_text(value)
        if shown_as and digits.isdigit():
            zeros = _LITERALS.sub("", shown_as)
            if not zeros.strip("0"):
                return digits.zfill(len(zeros))
        return digits

    def _number_format(self, style: int) -> str:
        """Empty for the usual format."""
        cell = ReadOnlyCell(self._sheet, row=1, column=1, value=None, style_id=style)
        try:
            if cell.style_array.numFmtId in _EAST_ASIAN_DATE_FORMATS:
                return "yyyy-mm-dd h:mm"
            return cell.number_format.lower().removeprefix("general")
        except IndexError:  # The workbook lacks the style that it names.
            return ""


def _moment_text(days: float, shown_as: str, epoch: datetime) -> str:
    """`2025-02-14`, `2025-02-14 09:30:00`, a time of day such as `12:00`, or a duration such as `36:15`."""
    seconds = round(days * _DAY_SECONDS)
    if seconds >= _DAY_SECONDS and not is_timedelta_format(shown_as):
        return str(from_excel(seconds / _DAY_SECONDS, epoch)).removesuffix(" 00:00:00")
    minutes, seconds = divmod(seconds, 60)
    hours, minutes = divmod(minutes, 60)
    clock = f"{hours:02}:{minutes:02}"
    return f"{clock}:{seconds:02}" if seconds or "s" in shown_as else clock


def _unescaped(text: str) -> str:
    """xlsx writes control characters as `_x000D_`, and some programs write each half of an emoji so."""
    if "_x" not in text:
        return text
    return unescape(text).encode("utf-16", "surrogatepass").decode("utf-16")
