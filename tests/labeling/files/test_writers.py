import csv
import errno
import io
import itertools
import json
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

from labeling.errors import UserError
from labeling.files import xlsx_writer
from labeling.files.writers import FORMATS, write_table, write_zip

COLUMNS = ["id", "text", "n", "share", "flag"]
TYPES = {"n": int, "share": float, "flag": bool}
ROWS = [["007", 'Zürich, "old"\r\ntown\u2028', -3, 0.1 + 0.2, True], ["9007199254740993", "=1+1", None, -1e-300, False]]


def written(format, rows=ROWS, columns=COLUMNS, **options):
    return b"".join(write_table(columns, rows, format, TYPES, **options))


def csv_rows(data):
    return list(csv.reader(io.StringIO(data.decode(), newline="")))


def test_csv_keeps_ids_numbers_and_line_breaks():
    assert csv_rows(written("csv")) == [
        COLUMNS,
        ["007", ROWS[0][1], "-3", "0.30000000000000004", "true"],
        ["9007199254740993", "'=1+1", "", "-1e-300", "false"],
    ]


def test_only_a_csv_for_excel_has_the_byte_order_mark():
    assert written("csv", excel=True).startswith(b"\xef\xbb\xbfid,text,n,share,flag\r\n")
    assert written("csv").startswith(b"id,text,n,share,flag\n")
    assert written("jsonl", excel=True) == written("jsonl")


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "- a list", "@SUM(A1)", "\tx", "\rx", " \n=1", "＝1", "'=1"])
def test_no_text_or_header_becomes_a_formula(text):
    assert csv_rows(written("csv", [[text]], [text])) == [["'" + text]] * 2


@pytest.mark.parametrize("text", ["-5", "-0.25", "-1e-05", "'tis", "a=b", ""])
def test_negative_numbers_and_harmless_texts_are_left_alone(text):
    assert csv_rows(written("csv", [[text]], ["text"]))[1] == [text]


def test_jsonl_and_parquet_are_exact():
    records = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]
    assert [json.loads(line) for line in written("jsonl").decode().splitlines()] == records
    assert pq.read_table(io.BytesIO(written("parquet"))).to_pylist() == records


def test_parquet_refuses_to_round():
    with pytest.raises(TypeError, match="0.5 does not fit"):
        written("parquet", [[0.5]], ["n"])


def test_xlsx_keeps_texts_and_16_digits_in_two_other_readers():
    data = written("xlsx")
    first = ["007", ROWS[0][1], -3, 0.3, True]
    assert CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0).to_python()[1] == first
    first[1] = first[1].replace("\r", "_x000D_")  # openpyxl leaves the format's escapes in place.
    sheet = openpyxl.load_workbook(io.BytesIO(data)).active
    assert [list(row) for row in sheet.values] == [COLUMNS, first, ROWS[1]]
    assert sheet["B3"].data_type == "s"


@pytest.mark.parametrize("text", ["=1+1", "{=1+1}", "https://example.org", "mailto:a@b.c", "007", "<r>a</r>", " a "])
def test_xlsx_keeps_a_text_as_text(text):
    cell = openpyxl.load_workbook(io.BytesIO(written("xlsx", [[text]], ["text"]))).active["A2"]
    assert (cell.value, cell.data_type, cell.hyperlink) == (text, "s", None)


def test_xlsx_writes_a_number_too_long_for_excel_as_text():
    sheet = openpyxl.load_workbook(io.BytesIO(written("xlsx", [[10**15 - 1], [10**15]], ["n"]))).active
    assert list(sheet.values) == [("n",), (999_999_999_999_999,), ("1000000000000000",)]


def test_xlsx_continues_a_sheet_that_grows_too_large(monkeypatch):
    monkeypatch.setattr(xlsx_writer, "_SHEET_BYTES", 1500)
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", [["x" * 1000]] * 5, ["text"])))
    assert [(sheet.title, sheet.max_row) for sheet in book] == [
        ("Table", 3),
        ("Table (continued 1)", 3),
        ("Table (continued 2)", 2),
    ]


def test_xlsx_reports_a_full_disk_as_such(monkeypatch):
    def fail(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(zipfile.ZipFile, "write", fail)
    with pytest.raises(OSError, match="No space left"):
        written("xlsx")


def test_xlsx_escapes_control_characters():
    text = "a\x0bb _x000B_ <r>&</r>"
    book = CalamineWorkbook.from_filelike(io.BytesIO(written("xlsx", [[text]], ["text"])))
    assert book.get_sheet_by_index(0).to_python()[1] == [text]


@pytest.mark.parametrize("text", ["ab" * 20_000, "😀" * 20_000], ids=["letters", "emoji"])
def test_xlsx_continues_a_long_text_in_another_column(text):
    header, row = openpyxl.load_workbook(io.BytesIO(written("xlsx", [[text, "x"]], ["text", "id"]))).active.values
    assert header == ("text", "id", "text (continued 1)")
    assert row[0] + row[2] == text
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in row) <= 32_767


@pytest.mark.parametrize(("count", "sizes"), [(0, [1]), (4, [3, 3]), (5, [3, 3, 2])])
def test_xlsx_continues_a_long_table_on_another_sheet(monkeypatch, count, sizes):
    monkeypatch.setattr(xlsx_writer, "SHEET_ROWS", 3)
    book = openpyxl.load_workbook(io.BytesIO(written("xlsx", [[n] for n in range(count)], ["n"])))
    assert [sheet.max_row for sheet in book] == sizes
    assert [n for sheet in book for (n,) in list(sheet.values)[1:]] == list(range(count))


def test_numpy_scalars_are_plain_and_nan_is_empty():
    row = [np.str_("a"), float("nan"), np.int64(2), np.float64(0.5), np.True_]
    assert csv_rows(written("csv", [row]))[1] == ["a", "", "2", "0.5", "true"]


@pytest.mark.parametrize("format", FORMATS)
def test_rows_are_not_held(format):
    written(format)
    tracemalloc.start()
    for _ in write_table(["text"], ([f"{n}" + "x" * 16_000] for n in range(5000)), format):
        pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40_000_000  # The rows add up to 80 MB.


def test_an_unknown_format_is_refused_before_any_row_is_read():
    with pytest.raises(UserError, match="csv, jsonl, xlsx, parquet"):
        write_table(COLUMNS, ROWS, "pdf")


def test_a_zip_holds_each_file_whole():
    pieces = list(write_zip([("a.txt", [b"one ", b"", b"two"]), ("folder/empty", [])]))
    with zipfile.ZipFile(io.BytesIO(b"".join(pieces))) as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {"a.txt": b"one two", "folder/empty": b""}
    assert all(pieces)


def test_a_zip_starts_before_its_files_end():
    assert next(write_zip([("endless", itertools.repeat(b"x"))])).startswith(b"PK")
