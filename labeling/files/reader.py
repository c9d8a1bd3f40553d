"""The one way in for users' tables: texts, labels and indicators, in any format. Every cell stays a string."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from labeling.errors import UserError
from labeling.files.archives import PlainFile, tables_among, unpack
from labeling.files.csv_reader import read_csv
from labeling.files.damage import naming_damage
from labeling.files.encodings import choose_encoding
from labeling.files.input_table import InputTable, Notes, NumberedRow, bare_name
from labeling.files.json_reader import is_json, read_json
from labeling.files.other_tools import Content
from labeling.files.parquet_reader import read_parquet
from labeling.files.parser_process import Parser
from labeling.files.text_file import TextFile
from labeling.files.workbooks import join_continued, read_workbook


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
    known_names = {bare_name(name) for name in known} - {""}

    def tables_in(file: PlainFile, parser: Parser) -> Iterator[InputTable]:
        if file.kind == "text":
            text = TextFile(file.path, file.name, choose_encoding(file.path, file.name, encoding, notes))
            table = read_json(text, content, notes, sample) if is_json(text) else read_csv(text, known_names, notes)
            yield join_continued(table)
            return
        with parser.open(file) as book:
            if file.kind == "parquet":
                yield read_parquet(book, file.name)
            else:
                yield from read_workbook(book, file.name, sheet, known_names, notes)

    given = _named_files(paths, notes)
    total_bytes = sum(path.stat().st_size for path, _ in given) or 1
    done = 0.0
    with closing(Parser(total_bytes)) as parser:
        for path, name in given:
            with _reporting(name, notes):
                for file in unpack(path, name, notes):
                    share = file.share * path.stat().st_size / total_bytes
                    with _reporting(file.name, notes):
                        for table in tables_in(file, parser):
                            yield replace(
                                table,
                                rows=partial(_sampled_rows, table, sample, notes),
                                share_read=partial(_share_of_all, done, share, table.share_read),
                            )
                    done += share


def _named_files(paths: Iterable[Path | str], notes: Notes) -> list[tuple[Path, str]]:
    """Each file once, with the name that messages call it by: its whole path, if another file has the same name."""
    files: dict[Path, tuple[Path, str]] = {}
    for given in map(Path, paths):
        with _reporting(given.name, notes):
            for path, name in _files_at(given, notes):
                files[path.resolve()] = (path, name)
    uses = Counter(name for _, name in files.values())
    return [(path, str(path) if uses[name] > 1 else name) for path, name in files.values()]


def _files_at(path: Path, notes: Notes) -> list[tuple[Path, str]]:
    if path.is_file():
        return [(path, path.name)]
    if path.is_dir():
        inside = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
        return [(path / name, name) for name in tables_among(inside, str(path), notes)]
    raise UserError(f"{path} is not a plain file." if path.exists() else f"There is no file {path}.")


def _sampled_rows(table: InputTable, sample: int | None, notes: Notes) -> Iterator[NumberedRow]:
    with _reporting(table.name, notes):
        yield from islice(table.rows(), sample)


def _share_of_all(done: float, share: float, share_read: Callable[[], float]) -> float:
    return done + share * share_read()


@contextmanager
def _reporting(name: str, notes: Notes) -> Iterator[None]:
    """One bad file must not hide the faults of the others."""
    try:
        with naming_damage(name):
            yield
    except UserError as error:
        notes.problem("", str(error))
