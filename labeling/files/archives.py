"""Unpack zip and gzip files, one member at a time and within the limits."""

import gzip
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from labeling.errors import UserError
from labeling.files import limits
from labeling.files.input_table import Notes
from labeling.wording import listed

_SUFFIXES = re.compile(r"\.(csv|tsv|tab|txt|xlsx|xlsm|xls|ods|json|jsonl|ndjson|parquet|zip|gz)$", re.IGNORECASE)
_JUNK = re.compile(r"(^|/)(\.[^./]|~\$|__MACOSX/|Thumbs\.db$|desktop\.ini$)")
_PAPERWORK = re.compile(r"(^|/)(readme|licen[cs]e|notes?)\b[^/]*\.txt$", re.IGNORECASE)


@dataclass
class _Allowance:
    name: str
    packed: int
    unpacked: int = 0

    def check(self, more: int) -> None:
        size = self.unpacked + more
        if size > limits.UNPACKED_BYTES:
            raise UserError(f"{self.name} unpacks to more than the limit of {limits.UNPACKED_BYTES / 1e9:g} GB.")
        if size > max(10**7, self.packed * limits.PACKING_RATIO):
            raise UserError(f"{self.name} unpacks to more than the limit of {limits.PACKING_RATIO:,} times its size.")


def tables_among(names: list[str], holder: str, notes: Notes) -> list[str]:
    """The files of an archive or a folder that may be tables."""
    names = sorted(name for name in names if not _JUNK.search(name))
    tables = [name for name in names if _SUFFIXES.search(name) and not _PAPERWORK.search(name)]
    if not tables:
        raise UserError(f"{holder} holds no CSV, xlsx, JSON, JSONL or Parquet file.")
    if others := sorted(set(names) - set(tables)):
        notes.warn(f"{holder}: passed over {listed(others)}.")
    return tables


def unpack(path: Path, name: str, notes: Notes) -> Iterator[tuple[Path, str, str, float]]:
    """Each plain file's path, name and kind, and its share of the whole. A path lasts until the next is asked for."""
    size = path.stat().st_size
    if size > limits.FILE_BYTES:
        raise UserError(f"{name} is {size / 1e9:.1f} GB. The limit is {limits.FILE_BYTES / 1e9:g} GB, so split it.")
    return _unpack(path, name, 1.0, 0, _Allowance(name, size), notes)


def _unpack(
    path: Path, name: str, share: float, depth: int, allowance: _Allowance, notes: Notes
) -> Iterator[tuple[Path, str, str, float]]:
    kind = _kind(path, name, allowance)
    if kind not in ("zip", "gzip"):
        yield path, name, kind, share
    elif depth == limits.ARCHIVE_DEPTH:
        raise UserError(f"{name}: archives may be nested at most {limits.ARCHIVE_DEPTH} deep.")
    elif kind == "gzip":
        with gzip.open(path) as packed, _copy(packed, allowance) as copy:
            yield from _unpack(copy, name, share, depth + 1, allowance, notes)
    else:
        with zipfile.ZipFile(path) as archive:
            members = tables_among([info.filename for info in archive.infolist() if not info.is_dir()], name, notes)
            if len(set(members)) < len(members):
                raise UserError(f"{name} holds two files of the same name. Pack it again.")
            for member in members:
                if archive.getinfo(member).flag_bits & 1:
                    raise UserError(f"{name} has a password. Unpack it first.")
                with archive.open(member) as inner, _copy(inner, allowance) as copy:
                    label = f"{name}/{PurePosixPath(member)}"
                    yield from _unpack(copy, label, share / len(members), depth + 1, allowance, notes)


def _kind(path: Path, name: str, allowance: _Allowance) -> str:
    """Files are known by their first bytes, since their names are often wrong."""
    with path.open("rb") as file:
        head = file.read(300)
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        with zipfile.ZipFile(path) as archive:
            if len(archive.infolist()) > limits.ARCHIVE_FILES:
                raise UserError(f"{name} holds more than the limit of {limits.ARCHIVE_FILES:,} files.")
            allowance.check(sum(info.file_size for info in archive.infolist()))
            parts = archive.namelist()
        return "xlsx" if "xl/workbook.xml" in parts else "xls or ods" if "content.xml" in parts else "zip"
    if (
        head.startswith((b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"{\\rtf", b"7z\xbc", b"Rar!", bytes(4)))
        or head[257:262] == b"ustar"
    ):
        raise UserError(f"{name} is not a table. Use CSV, xlsx, JSON, JSONL or Parquet, or a zip or gzip of those.")
    if re.match(rb"(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)", head, re.IGNORECASE):
        raise UserError(f"{name} is a web page or XML, not a table. If it was downloaded, download the raw file.")
    marks = {b"\x1f\x8b": "gzip", b"PAR1": "parquet", b"\xd0\xcf\x11\xe0": "xls or ods"}
    return next((kind for mark, kind in marks.items() if head.startswith(mark)), "text")


@contextmanager
def _copy(packed: IO[bytes] | gzip.GzipFile, allowance: _Allowance) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="trigpoint-") as folder:
        path = Path(folder, "unpacked")
        with path.open("wb") as file:
            while piece := packed.read(1 << 20):
                allowance.check(len(piece))
                allowance.unpacked += file.write(piece)
        yield path
