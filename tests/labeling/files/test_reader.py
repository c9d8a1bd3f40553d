import gzip
import io
import json
import tracemalloc
import zipfile
from datetime import date, datetime, time, timedelta

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from labeling.errors import UserError
from labeling.files import json_reader, limits, xlsx_writer
from labeling.files.input_table import ABSENT, Notes, to_number
from labeling.files.reader import read_tables
from labeling.files.writers import FORMATS, write_table

CLEAN = 'id,text,country\n007,"Zürich, at last.\n\nA ""calm"" city",NA\n07,None,n/a\n9007199254740993,42,\n'
COLUMNS = ["id", "text", "country"]
ROWS = [["007", 'Zürich, at last.\n\nA "calm" city', "NA"], ["07", "None", "n/a"], ["9007199254740993", "42", ""]]
RECORDS = [dict(zip(COLUMNS, row, strict=True)) for row in ROWS]


@pytest.fixture
def read(tmp_path):
    def read(data, name="file.csv", **options):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        read.notes = Notes()
        tables = read_tables([tmp_path / name], read.notes, **{"known": COLUMNS, **options})
        rows = [dict(zip(table.columns, cells, strict=True)) for table in tables for _, cells in table.rows()]
        read.notes.check()
        return rows

    return read


def separated(separator):
    return "".join(separator.join('"' + c.replace('"', '""') + '"' for c in row) + "\n" for row in [COLUMNS, *ROWS])


def zipped(**members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def workbook(edit=lambda book: None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(data := io.BytesIO())
    return data.getvalue()


def edited(data, *changes):
    """A workbook with parts of its XML replaced."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes:
        assert any(old in xml for xml in parts.values())
        parts = {name: xml.replace(old, new) for name, xml in parts.items()}
    return zipped(**parts)


def parquet(table):
    pq.write_table(table, data := io.BytesIO())
    return data.getvalue()


JSONL = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAME = {
    "clean": CLEAN,
    **{name: CLEAN.encode(name) for name in ["utf-8-sig", "utf-16", "utf-16-be", "utf-32"]},
    "cp1252": CLEAN.encode("cp1252"),
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "space after separator": separated(", "),
    "sep line": "sep=;\n" + separated(";"),
    "windows": CLEAN.replace("NA\n", "NA\r\n").replace("country\n", "country\r\n"),
    "old mac": CLEAN.replace("NA\n", "NA\r").replace("country\n", "country\r"),
    "title": "My study\n\n" + CLEAN,
    "padded title": "My study, wave 2;;\n;;\n" + separated(";"),
    "details above": "Exported,2025-01-01\nText,all\n" + CLEAN,
    "empty rows": CLEAN.replace("NA\n", "NA\n\n , ,\n") + ",,\n\n\x1a",
    "header spaces": CLEAN.replace("id,text,country", "id ,text\xa0,country "),
    "header again": CLEAN.replace("NA\n", "NA\n\ufeffid,text,country\n"),
    "last empty cell left out": CLEAN.replace("42,", "42"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "jsonl": JSONL,
    "jsonl in utf-16": JSONL.encode("utf-16"),
    "jsonl with commas and a comment": "// texts\n" + JSONL.replace("}\n", "},\r\n\n"),
    "json": json.dumps(RECORDS),
    "indented json": json.dumps(RECORDS, indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped json": json.dumps({"version": 1, "data": RECORDS}, indent=1),
    "json by column": json.dumps({name: [record[name] for record in RECORDS] for name in COLUMNS}),
    "pandas json": json.dumps({name: {n: record[name] for n, record in enumerate(RECORDS)} for name in COLUMNS}),
    "xlsx": workbook(a=[COLUMNS, *ROWS]),
    "xlsx with a title and notes": workbook(notes=[["Read me"]], a=[["My study"], [], COLUMNS, *ROWS], b=[]),
    "parquet": parquet(pa.Table.from_pylist(RECORDS)),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(**{"a/b.csv": CLEAN, "__MACOSX/a/._b.csv": "\0", "README.txt": "Hello", "plot.png": "x"}),
    "nested": zipped(**{"a.xlsx.gz": gzip.compress(workbook(a=[COLUMNS, *ROWS]))}),
}


@pytest.mark.parametrize("name", SAME)
def test_every_cell_stays_the_string_it_was(read, name):
    assert read(SAME[name]) == RECORDS


def test_a_title_is_found_without_familiar_names(read):
    assert read("Titel\n\nOrt;Antwort;Nr\nBern;Ja, gut;1,5\n") == [{"Ort": "Bern", "Antwort": "Ja, gut", "Nr": "1,5"}]


def test_a_cell_that_is_a_familiar_name_is_not_the_header(read):
    assert read("Ort,Antwort\nBern,text\n") == [{"Ort": "Bern", "Antwort": "text"}]


def test_familiar_words_in_a_text_do_not_choose_the_separator(read):
    assert read("id;text\n1;Its name, id, text, country, all\n") == [
        {"id": "1", "text": "Its name, id, text, country, all"}
    ]


def test_commas_in_a_file_of_one_column_are_text(read):
    assert read("text\nLagos, at last\nLima; or not\n") == [{"text": "Lagos, at last"}, {"text": "Lima; or not"}]


def test_tabs_without_quoting_keep_their_quote_marks(read):
    assert read('id\ttext\n1\t"Go" she said\n') == [{"id": "1", "text": '"Go" she said'}]


def test_a_foreign_cell_that_looks_guarded_is_left_alone(read):
    assert read("id,text\n1,'=1+1\n") == [{"id": "1", "text": "'=1+1"}]


def test_short_rows_are_filled_up_with_one_warning(read):
    assert read("My study\n\nid,text,city\n1,One\n2,Two\n3,Three,Lima\n") == [
        {"id": "1", "text": "One", "city": ""},
        {"id": "2", "text": "Two", "city": ""},
        {"id": "3", "text": "Three", "city": "Lima"},
    ]
    assert list(read.notes.warnings) == [
        "file.csv, row 4: has fewer cells than the header. Missing cells are read as empty.",
        "file.csv: passed over 1 row above the header, from 'My study'.",
    ]


def test_a_very_long_cell(read):
    assert read(f"id,text\n1,{'x' * 900_000}\n")[0]["text"] == "x" * 900_000


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "file.csv is empty"),
        ("id,text\n1,a\n2,b, c\n3,d\n4,e,f\n", "(?s)2 problems.*row 3: has 3 cells.*row 5: has 3 cells"),
        ('id,text\n1,"a\nb"\n2,"open\n3,c\n', "row 3: a quoted cell that starts on line 4"),
        ('id,text\n1,"open\n2,"b"\n', "row 2: a quoted cell"),
        ('id\ttext\n1\t"open\nmore\n2\tb\n', "row 2: a quoted cell"),
        ("id,text,text\n1,a,b\n", "more than one column named 'text'"),
        ("id,text\n1,Zürich\n".encode() + "2,São\n".encode("cp1252"), "line 3: this is not valid utf-8"),
        ('{"text": "a"}\n{"text": \n[1]\n', "(?s)line 2: is not valid JSON.*line 3: is not an object"),
        ('{"text": "a"}\n{"text": "a", "text": "b"}\n', "line 2: has the key 'text' twice"),
        ('{"text": "a"}\n{"text": "\\ud83d"}\n', "line 2: holds half of a character"),
        ('[{"text": "a"}, {"text": "b"}', "record 3: the file ends before"),
        ('[{"text": "a"}, {"text": "b', "record 2: is not valid JSON"),
        ('{"text": "a", "x": ' + "[" * 40 + "]" * 40 + "}", "nested more than 32"),
        ('{"text": "a", "x": ' + "[" * 5000 + "]" * 5000 + "}", "nested more than 32"),
        (b"%PDF-1.4", "is not a table"),
        (bytes(1000), "is not a table"),
        ("<!DOCTYPE html><p>Not found", "web page"),
        (SAME["xlsx"][:-200], "damaged or incomplete"),
        (SAME["parquet"][:-20], "damaged or incomplete"),
        (SAME["gzip"][:-20], "damaged or incomplete"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged, has a password"),
        (zipped(**{"a.png": "x"}), "holds no CSV"),
        (gzip.compress(gzip.compress(gzip.compress(SAME["gzip"]))), "at most 3 deep"),
        (zipped(**{"a.csv": b"a" * 30_000_000}), "1,000 times its size"),
        (gzip.compress(gzip.compress(b"a" * 30_000_000)), "1,000 times its size"),
        (workbook(lambda b: b["a"].merge_cells("C2:C3"), a=[COLUMNS, *ROWS]), "row 3: the cells C2:C3 are merged"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_faults_are_named(read, data, message):
    with pytest.raises(UserError, match=message):
        read(data)


@pytest.mark.parametrize(
    ("limit", "value", "data", "message"),
    [
        ("FILE_BYTES", 10, CLEAN, "The limit is"),
        ("UNPACKED_BYTES", 10, SAME["zip"], "unpacks to more"),
        ("UNPACKED_BYTES", 10, SAME["gzip"], "unpacks to more"),
        ("UNPACKED_BYTES", 10, SAME["xlsx"], "unpacks to more"),
        ("ARCHIVE_FILES", 2, SAME["zip"], "limit of 2 files"),
        ("COLUMNS", 2, CLEAN, "has 3 columns"),
        ("ROW_CHARACTERS", 20, CLEAN, "line 2: is over the limit"),
    ],
    ids=range(7),
)
def test_limits(read, monkeypatch, limit, value, data, message):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=message):
        read(data)


def test_one_bad_file_does_not_hide_the_faults_of_another(read):
    with pytest.raises(UserError, match="(?s)a.zip/a.csv is empty.*a.zip/b.csv, row 2"):
        read(zipped(**{"a.csv": "", "b.csv": "id,text\n1,2,3\n"}), "a.zip")


def test_json_numbers_keep_their_digits_and_late_keys_count(read):
    first, second = read(
        '{"id": 9007199254740993, "t": 0.10, "a": [1, "x", null]}\n{"meta": {"city": "Lima"}, "t": true}'
    )
    assert first == {"id": "9007199254740993", "t": "0.10", "a": '[1, "x", null]', "city": ""}
    assert (second["city"], second["t"]) == ("Lima", "true")
    assert second["id"] is ABSENT


@pytest.mark.parametrize("indent", [None, 1])
def test_a_json_array_is_read_across_pieces(read, monkeypatch, indent):
    monkeypatch.setattr(json_reader, "_PIECE", 7)
    assert read(json.dumps(RECORDS * 5, indent=indent)) == RECORDS * 5


def test_chat_logs_give_the_last_reply_and_its_prompt(read):
    turns = [("system", "Be brief"), ("user", "Hi"), ("assistant", "Hello"), ("user", "Lima?"), ("assistant", "Foggy")]
    record = {"id": "1", "messages": [{"role": role, "content": content} for role, content in turns]}
    expected = [{"id": "1", "text": "Foggy", "prompt": "Lima?", "system": "Be brief"}]
    assert read(parquet(pa.Table.from_pylist([record]))) == expected
    record["messages"][-1]["content"] = [{"type": "text", "text": "Foggy"}]
    assert read(json.dumps(record)) == expected


def test_spreadsheet_values_read_as_they_are_shown(read):
    def pad(book):
        book["a"]["A2"].number_format = "000"

    data = workbook(
        pad, a=[["id", "text", "n", "x", "day", "ok", "e"], [7, "=1+1", 3.0, 0.7, date(2025, 2, 14), True, "#N/A"]]
    )
    assert list(read(data)[0].values()) == ["007", "=1+1", "3", "0.7", "2025-02-14", "TRUE", "#N/A"]


@pytest.mark.parametrize(
    ("value", "shown_as", "text"),
    [
        (time(12), "h:mm", "12:00"),
        (time(9, 5, 7), "h:mm:ss", "09:05:07"),
        (time(0), "h:mm", "00:00"),
        (timedelta(hours=36, minutes=15), "[h]:mm", "36:15"),
        (datetime.fromisoformat("2025-02-14 09:30:00.4"), "yyyy-mm-dd h:mm", "2025-02-14 09:30:00"),
        (45702, 31, "2025-02-14"),  # a format built into Japanese Excel
        (20250214, "yyyy-mm-dd", "20250214"),
        (7, '"No. "0000', "0007"),
        (7, "0.00", "7"),
        (123456789012345, "General", "123456789012345"),
        (1.5e20, "General", "1.5000000000000000E+20"),
        ("a\r\n_x000D_ x005F_ \x0b", "General", "a\r\n_x000D_ x005F_ \x0b"),
    ],
)
def test_a_cell_as_excel_stores_it(read, value, shown_as, text):
    with xlsxwriter.Workbook(data := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", value], book.add_format({"num_format": shown_as}))
    assert read(data.getvalue()) == [{"text": text}]


def test_a_whole_number_keeps_every_digit_that_the_file_has(read):
    assert read(edited(workbook(a=[["id"], [7]]), ("<v>7<", "<v>9007199254740993<"))) == [{"id": "9007199254740993"}]


def test_a_formula_gives_its_result(read):
    data = edited(
        workbook(a=[["id", "text"], ["=1+1", '=""']]),
        ("<f>1+1</f><v />", "<f>1+1</f><v>2</v>"),
        ('<c r="B2">', '<c r="B2" t="str">'),
    )
    assert read(data) == [{"id": "2", "text": ""}]


def test_a_wrong_size_in_a_sheet_loses_no_rows(read):
    assert read(edited(SAME["xlsx"], ('<dimension ref="A1:C4"', '<dimension ref="A1"'))) == RECORDS


TEXT_FILTER = (
    '<autoFilter ref="A1:C4"><filterColumn colId="2">'
    '<customFilters><customFilter operator="notEqual" val="NA" /></customFilters></filterColumn></autoFilter>'
)


@pytest.mark.parametrize(
    "change",
    [
        ("<sheetPr>", '<sheetPr synchVertical="1">'),
        ("</sheetData>", f"</sheetData>{TEXT_FILTER}"),
    ],
    ids=["unknown setting", "filter"],
)
def test_a_sheets_settings_do_not_stop_its_reading(read, change):
    assert read(edited(SAME["xlsx"], change)) == RECORDS


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}], ids=["shared texts", "inline texts"])
@pytest.mark.parametrize(
    "change",
    [
        ('<fill><patternFill patternType="none"/></fill>', "<fill/>"),
        ('<family val="2"/>', '<family val="34"/>'),
        ('<color theme="1"/>', '<color rgb="#000000"/>'),
        ('W3CDTF">2', 'W3CDTF">Monday 2'),
    ],
    ids=["fill", "font", "colour", "date of creation"],
)
def test_a_flaw_in_a_workbooks_looks_changes_no_cell(read, change, options):
    with xlsxwriter.Workbook(data := io.BytesIO(), options) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["id", "text"])
        sheet.write(1, 0, 7, book.add_format({"num_format": "000"}))
        sheet.write_rich_string(1, 1, "A ", book.add_format({"bold": True}), "calm", " city")
    assert read(edited(data.getvalue(), change)) == [{"id": "007", "text": "A calm city"}]
    assert read.notes.warnings == {}


@pytest.mark.parametrize(("stored", "text"), [("NaN", "nan"), ("Infinity", "inf"), ("-Infinity", "-inf")])
def test_a_number_that_is_not_finite_does_not_stop_a_workbook(read, stored, text):
    data = edited(workbook(a=[["id", "score"], ["a", 7]]), ("<v>7<", f"<v>{stored}<"))
    assert read(data) == [{"id": "a", "score": text}]


def hide_second(book):
    book["b"].sheet_state = "hidden"


def test_a_hidden_sheet_is_passed_over(read):
    assert read(workbook(hide_second, a=[COLUMNS, *ROWS], b=[COLUMNS, ROWS[0]])) == RECORDS
    assert read.notes.warnings == {}


STRICT = [
    ("schemas.openxmlformats.org/spreadsheetml/2006/main", "purl.oclc.org/ooxml/spreadsheetml/main"),
    (
        "schemas.openxmlformats.org/officeDocument/2006/relationships",
        "purl.oclc.org/ooxml/officeDocument/relationships",
    ),
]


@pytest.mark.filterwarnings("ignore:::openpyxl.reader.workbook")
@pytest.mark.parametrize(
    "changes", [STRICT, [("<workbookView ", '<workbookView WindowWidth="1" ')]], ids=["strict", "unknown setting"]
)
def test_a_workbook_that_openpyxl_refuses_is_read_without_its_formats(read, changes):
    assert read(edited(workbook(hide_second, a=[COLUMNS, *ROWS], b=[COLUMNS, ROWS[0]]), *changes)) == RECORDS
    assert "an id shown as 007 may be read as 7" in next(iter(read.notes.warnings))
    with pytest.raises(UserError, match="row 3: the cells of rows 2 to 3 are merged"):
        read(edited(workbook(lambda book: book["a"].merge_cells("C2:C3"), a=[COLUMNS, *ROWS]), *changes))


def test_an_open_document_sheet(read):
    cells = ["".join(f'<table:table-cell office:value-type="string"><text:p>{c}</text:p></table:table-cell>' for c in row) for row in (COLUMNS, ROWS[1])]  # fmt: skip  # noqa: E501
    rows = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<m></m>"}
    assert (
        read(zipped(**parts, **{"content.xml": f'<d><table:table table:name="a">{rows}</table:table></d>'}))
        == RECORDS[1:2]
    )


def test_two_sheets_that_fit_need_a_choice(read):
    data = workbook(one=[COLUMNS, ROWS[0]], two=[COLUMNS, *ROWS[1:]])
    with pytest.raises(UserError, match="several sheets that could hold the table: one, two"):
        read(data)
    assert read(data, sheet="Two") == RECORDS[1:]
    assert read(data, sheet="*") == RECORDS
    with pytest.raises(UserError, match="no sheet 'three'"):
        read(data, sheet="three")


def test_a_workbook_that_went_on_in_more_sheets_and_columns_is_joined(read, monkeypatch):
    monkeypatch.setattr(xlsx_writer, "SHEET_ROWS", 3)
    rows = [["1", "a\x0b_x000B_\r\n"], ["2", " ab" * 30_000], ["3", "😀" * 20_000]]
    assert [list(row.values()) for row in read(b"".join(write_table(["id", "text"], rows, "xlsx")))] == rows


@pytest.mark.parametrize("format", [*FORMATS, "json"])
def test_rows_are_not_held(tmp_path, format):
    rows = [[str(n), f"{n * 7919} " * 1000] for n in range(1000, 6000)]
    data = b"".join(write_table(["id", "text"], rows, "jsonl" if format == "json" else format))
    (tmp_path / "big").write_bytes(b"[" + data.replace(b"\n", b",")[:-1] + b"]" if format == "json" else data)
    tracemalloc.start()
    count = sum(1 for table in read_tables([tmp_path / "big"], Notes(), known=COLUMNS) for _ in table.rows())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 5000
    assert peak < 20_000_000  # The rows add up to 44 MB.


def test_the_world_banks_download(shared):
    notes = Notes()
    tables = read_tables([shared("data/geography/API_NY.GDP.PCAP.CD_DS2_en_csv_v2_46.zip")], notes)
    table = next(table for table in tables if "1960" in table.columns)
    rows = {cells[1]: cells for _, cells in table.rows()}
    assert (len(rows), rows["ABW"][table.columns.index("1986")], notes.problems) == (266, "6767.55922942669", {})


@pytest.mark.parametrize(
    ("cell", "number"),
    [("1,5", 1.5), (" −2.25 ", -2.25), ("１", 1), ("1E+00", 1), ("0,125", 0.125), ("1,234", None), ("nan", None)],
)
def test_numbers(cell, number):
    assert to_number(cell) == number
