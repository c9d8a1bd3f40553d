"""The one way in for users' tables: texts, labels and indicators, in any format. Every cell stays a string."""

import gzip
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from xml.etree.ElementTree import ParseError

from labeling.errors import UserError
from labeling.files.archives import tables_among, unpack
from labeling.files.csv_reader import read_csv
from labeling.files.encodings import choose_encoding
from labeling.files.input_table import InputTable, Notes, NumberedRow, bare_name
from labeling.files.json_reader import is_json, read_json
from labeling.files.other_tools import Content
from labeling.files.parquet_reader import read_parquet
from labeling.files.text_file import TextFile
from labeling.files.workbooks import join_continued, read_xls_or_ods, read_xlsx

# What libraries raise for a broken file. pyarrow's errors are ValueErrors and OSErrors.
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, ParseError, NotImplementedError)
_DAMAGE_INSIDE = (ValueError, LookupError, OverflowError)


def read_tables(
    paths: Iterable[Path | str],
    notes: Notes,
    *,
    known: Collection[str] = (),
    encoding: str = "",
    sheet: str = "",
    content: Content = "texts",
    sample: int | None = None,
) -> Iterator[InputTable]:
    """Yield a table for each file, archive member or chosen sheet. Faults go to `notes`: call its `check` at the end.

    `known` holds column names that the caller expects, which help to find the header, the separator and the sheet.
    `content` says what to take from a Label Studio export. `sample` limits the rows of each table.
    A table's `share_read()` runs from 0 to 1 over all the files.
    """
    folded = {bare_name(name) for name in known} - {""}
    files = _files(paths, notes)
    total = sum(path.stat().st_size for path, _ in files) or 1
    done = 0.0
    for packed, packed_name in files:
        with _reporting(packed_name, notes):
            for path, name, kind, part in unpack(packed, packed_name, notes):
                share = part * packed.stat().st_size / total
                with _reporting(name, notes):
                    if kind == "text":
                        file = TextFile(path, name, choose_encoding(path, name, encoding, notes))
                        read = (
                            read_json(file, content, notes, sample) if is_json(file) else read_csv(file, folded, notes)
                        )
                        tables = iter([join_continued(read)])
                    elif kind == "parquet":
                        tables = read_parquet(path, name)
                    else:
                        tables = (read_xlsx if kind == "xlsx" else read_xls_or_ods)(path, name, sheet, folded, notes)
                    for table in tables:
                        overall = partial(_overall, done, share, table.share_read)
                        yield replace(table, rows=partial(_rows, table, sample, notes), share_read=overall)
                done += share


def _files(paths: Iterable[Path | str], notes: Notes) -> list[tuple[Path, str]]:
    files = []
    for path in map(Path, paths):
        with _reporting(path.name, notes):
            if path.is_dir():
                inside = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
                files += [(path / name, name) for name in tables_among(inside, str(path), notes)]
            elif path.is_file():
                files.append((path, path.name))
            else:
                raise UserError(f"{path} is not a plain file." if path.exists() else f"There is no file {path}.")
    files = list({path.resolve(): (path, name) for path, name in files}.values())
    names = [name for _, name in files]
    return [(path, str(path) if names.count(name) > 1 else name) for path, name in files]


def _rows(table: InputTable, sample: int | None, notes: Notes) -> Iterator[NumberedRow]:
    with _reporting(table.name, notes):
        yield from islice(table.rows(), sample)


def _overall(done: float, share: float, share_read: Callable[[], float]) -> float:
    return done + share * share_read()


@contextmanager
def _reporting(name: str, notes: Notes) -> Iterator[None]:
    """One bad file must not hide the faults of the others."""
    try:
        yield
    except UserError as error:
        notes.problem("", str(error))
    except (*_DAMAGE, *_DAMAGE_INSIDE) as error:
        notes.problem(name, f"is damaged or incomplete ({error}). Save or download it again.")
    except OSError as error:
        notes.problem(name, f"could not be read ({error.strerror or error}).")
