"""The cells of an xlsx workbook as strings, from openpyxl's read-only mode.

calamine is faster, but it shows no number formats, so the id `007` would become `7`. openpyxl's own rows leave out
merged cells, and give either all formulas or all results, so this module works with the parser beneath them. That is
why the dependency is held to one minor version.
"""

import re
import warnings
from collections.abc import Iterator
from datetime import datetime
from typing import IO, Any
from xml.etree.ElementTree import Element, fromstring, iterparse

from openpyxl.cell.text import Text
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import BUILTIN_FORMATS, is_date_format, is_timedelta_format
from openpyxl.utils.datetime import from_excel
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.worksheet.cell_range import CellRange
from openpyxl.xml.constants import ARC_STYLE, SHARED_STRINGS, SHEET_MAIN_NS

from labeling.files.grid import merged_cells_fault, number_text
from labeling.files.input_table import RawRow

# They are about parts of a workbook that openpyxl would lose on saving it.
warnings.filterwarnings("ignore", module="openpyxl")

_SHARED_TEXT_TAG = f"{{{SHEET_MAIN_NS}}}si"
_MERGED_CELLS_TAG = f"{{{SHEET_MAIN_NS}}}mergeCell"
_FONT_OF_PASSAGE_TAG = f"{{{SHEET_MAIN_NS}}}rPr"
# Built into Excel, but unknown to openpyxl.
_EAST_ASIAN_DATE_FORMATS = dict.fromkeys([*range(27, 37), *range(50, 59)], "yyyy-mm-dd h:mm")
_NOT_FINITE = {"nan", "inf", "-inf", "infinity", "-infinity"}
_DAY_SECONDS = 86_400
_LAST_DAY = 2_900_000  # Dates end with the year 9999.
_LITERALS = re.compile(r'"[^"]*"|\[[^]]*\]|\\.')  # in a number format


def visible_sheets(file: IO[bytes]) -> dict[str, "Sheet"]:
    """By title. Empty if openpyxl cannot open the workbook."""
    try:
        reader = _BookReader(file, read_only=True, keep_links=False)
        reader.read()
        formats = reader.number_formats()
    except (TypeError, ValueError, LookupError, AttributeError, OSError):
        return {}
    return {sheet.title: Sheet(sheet, formats) for sheet in reader.wb.worksheets if sheet.sheet_state == "visible"}


class _BookReader(ExcelReader):
    def read(self) -> None:
        """Only what the cells need, since openpyxl refuses a whole workbook for a flaw in a font or a fill."""
        self.read_manifest()
        self.read_strings()
        self.read_workbook()
        self.read_worksheets()

    def number_formats(self) -> dict[int, str]:
        """By the number of the style. The usual format is empty."""
        if ARC_STYLE not in self.valid_files:
            return {}
        styles = fromstring(self.archive.read(ARC_STYLE))
        own = {int(each.attrib["numFmtId"]): each.attrib["formatCode"] for each in styles.iterfind("{*}numFmts/*")}
        codes = BUILTIN_FORMATS | _EAST_ASIAN_DATE_FORMATS | own
        return {
            number: codes.get(int(style.get("numFmtId", 0)), "").lower().removeprefix("general")
            for number, style in enumerate(styles.iterfind("{*}cellXfs/*"))
        }

    def read_strings(self) -> None:
        """As openpyxl does, except that it deletes every `x005F_`, after which a typed `_x000D_` is a line end."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName.lstrip("/")) as source:
                for _, element in iterparse(source):
                    if element.tag == _SHARED_TEXT_TAG:
                        self.shared_strings.append(Text.from_tree(_without_fonts(element)).content)
                        element.clear()


class _CellParser(WorkSheetParser):
    def parse_cell(self, element: Element) -> dict[str, Any]:
        stored = element.find(VALUE_TAG)
        if stored is not None and element.get("t", "n") == "n" and (stored.text or "").lower() in _NOT_FINITE:
            # Some programs write these as numbers, and openpyxl would stop at them.
            stored.text = str(float(stored.text or ""))
            element.set("t", "str")
        cell = super().parse_cell(_without_fonts(element))
        if cell["data_type"] == "d":  # a date that is stored as text
            cell["value"] = element.findtext(VALUE_TAG)
        elif cell["value"] is None and element.get("t") != "str" and element.find(FORMULA_TAG) is not None:
            # A formula that was never worked out is most likely a text that began with "=".
            cell["value"] = f"={element.findtext(FORMULA_TAG)}"
        return cell


def _without_fonts(element: Element) -> Element:
    for font in element.iter(_FONT_OF_PASSAGE_TAG):
        font.clear()
    return element


class Sheet:
    def __init__(self, sheet: ReadOnlyWorksheet, number_formats: dict[int, str]) -> None:
        self._sheet = sheet
        self._number_formats = number_formats
        self._row_number = 0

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
        shown_as = self._number_formats.get(style, "")
        if shown_as and 0 <= value < _LAST_DAY and is_date_format(shown_as):
            return _moment_text(value, shown_as, self._sheet.parent.epoch)
        digits = str(value) if isinstance(value, int) else number_text(value)
        if shown_as and digits.isdigit():
            zeros = _LITERALS.sub("", shown_as)
            if not zeros.strip("0"):
                return digits.zfill(len(zeros))
        return digits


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
