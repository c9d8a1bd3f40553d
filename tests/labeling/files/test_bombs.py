"""Tiny files that stand for huge tables. Each is small enough to do no harm should its guard fail."""

import io
import zipfile

import openpyxl
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from labeling.errors import UserError
from labeling.files import limits
from labeling.files.input_table import ABSENT, Notes
from labeling.files.reader import read_tables


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def ods(rows, columns=1, text="a"):
    cell = '<table:table-cell office:value-type="string" table:number-columns-repeated="{}"><text:p>{}</text:p></table:table-cell>'  # noqa: E501
    row = '<table:table-row table:number-rows-repeated="{}">{}</table:table-row>'
    table = row.format(1, cell.format(1, "text")) + row.format(rows, cell.format(columns, text))
    content = f'<d><table:table table:name="a">{table}</table:table></d>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped({"mimetype": kind, "META-INF/manifest.xml": "<m></m>", "content.xml": content})


def parquet(rows, text):
    repeated = pa.DictionaryArray.from_arrays(pa.repeat(0, rows), [text])
    pq.write_table(pa.table({"text": repeated}), data := io.BytesIO(), compression="zstd", store_schema=False)
    return data.getvalue()


def xlsx_with_a_far_cell():
    """It has an unknown setting, so it goes to the library that fills in the whole rectangle."""
    book = openpyxl.Workbook()
    book.active["A1"], book.active["T1000000"] = "text", "a"
    book.save(data := io.BytesIO())
    with zipfile.ZipFile(data) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    return zipped({name: xml.replace(b"<workbookView ", b'<workbookView Odd="1" ') for name, xml in parts.items()})


@pytest.fixture
def count_rows(tmp_path):
    def count(data):
        (tmp_path / "file").write_bytes(data)
        notes, children = Notes(), psutil.Process().children()
        rows = sum(1 for table in read_tables([tmp_path / "file"], notes) for _ in table.rows())
        assert set(psutil.Process().children()) <= set(children)
        notes.check()
        return rows

    return count


@pytest.mark.parametrize(
    "make",
    [lambda: ods(100_000, text="a" * 5000), lambda: parquet(500, "a" * 900_000), xlsx_with_a_far_cell],
    ids=["ods", "parquet", "xlsx"],
)
def test_a_file_that_takes_too_much_memory_is_refused(count_rows, monkeypatch, make):
    monkeypatch.setattr(limits, "PARSER_BYTES", 200_000_000)
    with pytest.raises(UserError, match="file needs more than .* of memory.*CSV"):
        count_rows(make())


def test_a_file_that_takes_too_long_is_refused(count_rows, monkeypatch):
    monkeypatch.setattr(limits, "PARSER_SECONDS", 0)
    with pytest.raises(UserError, match="file takes too long"):
        count_rows(xlsx_with_a_far_cell())


@pytest.mark.parametrize(
    "make",
    [
        lambda: ods(100_000),
        lambda: parquet(100_000, "a"),
        lambda: parquet(1000, "a" * 10_000),
        lambda: zipped({f"{n}.parquet": parquet(8000, "a") for n in range(20)}),
    ],
    ids=["ods", "many rows", "long rows", "many files"],
)
def test_a_file_whose_rows_add_up_to_too_much_is_refused(count_rows, monkeypatch, make):
    monkeypatch.setattr(limits, "TABLE_BYTES", 1_000_000)
    with pytest.raises(UserError, match="1,000 times its size"):
        count_rows(make())


def test_one_huge_row_is_refused(count_rows):
    with pytest.raises(UserError, match="file, row 1: is over the limit of 64,000,000 characters"):
        count_rows(parquet(1, "a" * 65_000_000))


def test_the_caps_grow_with_the_file_and_reading_again_costs_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "PARSER_BYTES", 0)
    monkeypatch.setattr(limits, "TABLE_BYTES", 0)
    monkeypatch.setattr(limits, "PACKING_RATIO", 3)
    texts = [f"{n} " * 200 for n in range(10_000)]
    pq.write_table(pa.table({"text": texts, "joy": [None] * len(texts)}), tmp_path / "file", compression="none")
    notes = Notes()
    for table in read_tables([tmp_path / "file"], notes):
        for _ in range(4):
            assert [cells[0] for _, cells in table.rows() if cells[1] is ABSENT] == texts
    assert notes.problems == {}
