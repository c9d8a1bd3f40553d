"""Read a workbook's sheets as streams of rows. Libraries hold a whole sheet, or all its texts, in memory."""

import posixpath
import re
import zipfile
from array import array
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache, lru_cache, partial
from typing import IO
from xml.etree.ElementTree import Element, iterparse

from labeling.files.input_table import RawRow

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_BUILT_IN_DATES = {*range(14, 23), *range(27, 37), 45, 46, 47, *range(50, 59)}


class Workbook:
    """`sheets` holds a reader for each visible sheet. `spool` is scratch space for the texts that sheets share."""

    def __init__(self, archive: zipfile.ZipFile, spool: IO[bytes]) -> None:
        self._archive, self._spool = archive, spool
        self._position = (0, 1)
        targets = {
            link.attrib["Id"]: posixpath.normpath(posixpath.join("/xl", link.attrib["Target"]))[1:]
            for link in self._elements("xl/_rels/workbook.xml.rels", "Relationship")
        }
        self.sheets: dict[str, Callable[[], Iterator[RawRow]]] = {}
        for sheet in self._elements("xl/workbook.xml", "sheet"):
            link = next(value for key, value in sheet.attrib.items() if key.endswith("}id"))
            if sheet.get("state", "visible") == "visible":
                self.sheets[sheet.attrib["name"]] = partial(self._rows, targets[link])
        mac = any(e.get("date1904") in ("1", "true") for e in self._elements("xl/workbook.xml", "workbookPr"))
        self._epoch = datetime.fromisoformat("1904-01-01" if mac else "1899-12-30")
        codes = dict.fromkeys(map(str, _BUILT_IN_DATES), "ymd")
        codes |= {e.attrib["numFmtId"]: e.attrib["formatCode"] for e in self._elements("xl/styles.xml", "numFmt")}
        self._formats = [
            re.sub(r'"[^"]*"|\[[^]]*\]|\\.', "", codes.get(style.get("numFmtId", ""), "")).lower()
            for styles in self._elements("xl/styles.xml", "cellXfs")
            for style in styles
        ]
        self._ends = array("Q", [0])
        for item in self._elements("xl/sharedStrings.xml", "si"):
            self._ends.append(self._ends[-1] + spool.write(_text(item).encode()))
        self._shared = lru_cache(maxsize=1024)(self._read_shared)

    def share_read(self) -> float:
        return self._position[0] / self._position[1]

    def _elements(self, part: str, *tags: str) -> Iterator[Element]:
        if part not in self._archive.NameToInfo:
            return
        size = self._archive.getinfo(part).file_size
        with self._archive.open(part) as file:
            parents = []
            for event, element in iterparse(file, ("start", "end")):
                if event == "start":
                    parents.append(element)
                    continue
                parents.pop()
                if _local(element.tag) in tags:
                    self._position = (file.tell(), size)
                    yield element
                    parents[-1].remove(element)

    def _read_shared(self, index: int) -> str:
        self._spool.seek(self._ends[index])
        return self._spool.read(self._ends[index + 1] - self._ends[index]).decode()

    def _rows(self, part: str) -> Iterator[RawRow]:
        number = 0
        for element in self._elements(part, "row", "mergeCell"):
            if merged := element.get("ref"):
                ends = [int(digits) for digits in re.findall("[0-9]+", merged)]
                if ends[0] < ends[-1]:
                    yield ends[-1], f"the cells {merged} are merged. Unmerge them, and give each row its own value."
                continue
            number = int(element.get("r", number + 1))
            cells: list[str] = []
            position = -1
            for cell in element:
                position = _position(cell.attrib["r"].rstrip("0123456789")) if "r" in cell.attrib else position + 1
                if value := self._value(cell):
                    cells += [""] * (position - len(cells))
                    cells.append(value)
            yield number, cells

    def _value(self, cell: Element) -> str:
        value = formula = ""
        for child in cell:
            tag = _local(child.tag)
            if tag == "is":
                return _text(child)
            if tag == "v":
                value = child.text or ""
            elif tag == "f":
                formula = "=" + (child.text or "")
        kind = cell.get("t", "n")
        if not value:  # A formula that was never worked out is most likely a text that began with "=".
            return "" if kind == "str" else formula
        if kind == "s":
            return self._shared(int(value))
        if kind == "b":
            return "TRUE" if value == "1" else "FALSE"
        if kind != "n":
            return _unescape(value)
        style = int(cell.get("s", 0))
        shown_as = self._formats[style] if style < len(self._formats) else ""
        if shown_as and re.search("[ymdhs]", shown_as) and 0 <= float(value) < 2_900_000:
            return str(self._epoch + timedelta(seconds=round(float(value) * 86400))).removesuffix(" 00:00:00")
        digits = value if value.lstrip("-").isdigit() else number_text(float(value))
        return digits.zfill(len(shown_as)) if digits.isdigit() and not shown_as.strip("0") else digits


def number_text(number: float) -> str:
    """A spreadsheet's number as it was typed. Past 15 digits it has been rounded, which the exponent gives away."""
    if not number.is_integer():
        return repr(number)
    return str(int(number)) if abs(number) < 1e15 else f"{number:.16E}"


@cache
def _local(tag: str) -> str:
    return tag.rpartition("}")[2]


@cache
def _position(letters: str) -> int:
    if len(letters) > 3:
        raise ValueError(f"there is no column {letters[:10]}")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters))) - 1


def _text(item: Element) -> str:
    runs = [run for child in item if _local(child.tag) != "rPh" for run in child.iter()]  # rPh is a reading aid.
    return _unescape("".join([run.text or "" for run in runs if _local(run.tag) == "t"]))


def _unescape(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16")
