import tracemalloc

import pytest

from labeling.bundled import FIXTURES
from labeling.errors import UserError
from labeling.files.encodings import ENCODINGS, choose_encoding, decode
from labeling.files.input_table import Notes
from labeling.files.reader import read_tables

PLAIN_ROWS = f"1\t{'a' * 1000}\n" * 1200
SENTENCES = {
    "utf-8": "Zürich, Москва, 東京",
    "utf-16": "Zürich, Москва, 東京",
    "cp1252": "Die Straßen von Zürich sind schön, und die Häuser „groß“.",
    "mac-roman": "Les rues de Genève sont très animées en été, près du théâtre.",
    "cp850": "Die Straßen von Zürich sind schön, und die Häuser größer.",
    "cp1250": "Gdańsk i Poznań są ładne, a Łódź leży w środku kraju.",
    "cp1251": "Город стоит на высоком берегу реки.",
    "cp1253": "Η πόλη βρίσκεται κοντά στη θάλασσα.",
    "cp1254": "Şehir, nehrin kıyısında kurulmuştur ve çarşılarıyla tanınır. İnsanları çok sıcakkanlıdır.",
    "cp1255": "העיר שוכנת על חוף הים",
    "cp1256": "تقع المدينة على ضفاف النهر",
    "cp1257": "Šiauliai yra didelis miestas šiaurės Lietuvoje, ten gyvena daug žmonių.",
    "cp1258": "Thành phô\u0301 này năm bên bơ\u0300 sông và râ\u0301t đe\u0323p.",
    "cp874": "เมืองนี้ตั้งอยู่ริมแม่น้ำ",
    "cp932": "この町は川のほとりにあります。",
    "gb18030": "这座城市位于河边，非常美丽。",
    "cp950": "這座城市位於河邊，非常美麗。",
    "cp949": "이 도시는 강가에 자리 잡고 있습니다.",
}


@pytest.fixture
def notes():
    return Notes()


@pytest.fixture
def texts(tmp_path, notes):
    def read(data, encoding=""):
        (tmp_path / "file.csv").write_bytes(data)
        tables = read_tables([tmp_path / "file.csv"], notes, known=["id", "text"], encoding=encoding)
        found = [cells[table.columns.index("text")] for table in tables for _, cells in table.rows()]
        notes.check()
        return found

    return read


def table(text, encoding, before=""):
    return f"id\ttext\n{before}1\t{text}\n".encode(encoding)


@pytest.mark.parametrize("before", ["", PLAIN_ROWS], ids=["at once", "after 1 MB"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_of_the_menu_is_found(texts, notes, encoding, before):
    assert texts(table(SENTENCES[encoding], encoding, before))[-1] == SENTENCES[encoding]
    assert list(notes.encodings) == [encoding]


def test_an_accent_far_into_the_file_decides_the_encoding(texts):
    assert texts(table("Zürich", "cp1252", PLAIN_ROWS))[-1] == "Zürich"


def test_an_accent_far_into_a_line_decides_the_encoding(texts):
    text = "The city is old. " * 20_000 + SENTENCES["cp1251"]
    assert texts(table(text, "cp1251")) == [text]


def test_a_character_at_the_end_of_a_long_line_is_sampled_whole(texts):
    # The line is cut after 1,000 bytes, and the second byte of its last character is a backslash.
    data = table(SENTENCES["cp932"] * 500, "cp932", before=f"1\t{'a' * 997}表\n")
    assert texts(data) == ["a" * 997 + "表", SENTENCES["cp932"] * 500]


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("Москва", "cp1251"),
        ("Αθήνα", "cp1253"),
        ("Łódź", "cp1250"),
        ("Wrocław", "cp1250"),
        ("Zürich", "mac-roman"),
        ("Gdańsk i Poznań są ładne", "cp1250"),
        ("Diyarbakır", "cp1254"),
        ("القاهرة", "cp1256"),
        ("北京", "gb18030"),
        ("東京", "cp932"),
        ("서울", "cp949"),
    ],
)
def test_one_word_can_give_its_encoding_away(texts, word, encoding):
    data = f"id,text\n1,{word}\n".encode(encoding)
    assert texts(data) == texts(data, encoding) == [word]


@pytest.mark.parametrize(("word", "encoding", "misread"), [("Győr", "cp1250", "Gyõr"), ("Москва", "koi8-r", "يدسث×ء")])
def test_a_wrong_guess_shows_in_the_warning_and_can_be_overruled(texts, notes, word, encoding, misread):
    data = f"id,text\n1,{word}\n".encode(encoding)
    assert texts(data) == [misread]
    assert f": {misread}. If that is wrong, choose its encoding." in next(iter(notes.warnings))
    assert texts(data, encoding) == [word]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("São Tomé", "cp1252"),
        ("¿Dónde? Größe, ação à l’été", "cp1252"),
        ("It’s “fine” – €5, £20…", "cp1257"),  # The two have these signs in the same places.
        ("25°C, 3 km²", "cp1257"),
    ],
)
def test_western_windows_text_is_read_with_a_warning(texts, notes, text, found):
    assert texts(table(text, "cp1252")) == [text]
    assert f"read as {found}" in next(iter(notes.warnings))


@pytest.mark.parametrize("n_lines", [3, 30, 300])
def test_english_texts_saved_by_excel_on_windows_keep_their_accents(n_lines):
    lines = (FIXTURES / "demo" / "texts.csv").read_text(encoding="utf-8").splitlines(keepends=True)
    data = "".join(lines[:n_lines]).encode("cp1252", "replace")
    assert "Ébrié Lagoon" in decode(data, "texts.csv")


@pytest.mark.parametrize("encoding", ["mac-roman", "cp850"])
def test_older_western_encodings_are_known_from_a_few_words(texts, encoding):
    assert texts("text\nZürich Bogotá Montréal\n".encode(encoding)) == ["Zürich Bogotá Montréal"]


def test_much_text_gives_its_encoding_away(texts):
    text = "Город стоит на высоком берегу реки, и каждое утро рыбаки выходят на своих лодках далеко в море. " * 4
    assert texts(table(text, "cp1251")) == [text]


def test_the_warning_shows_a_late_word_that_tells_encodings_apart(texts, notes):
    cities = "Zürich Bogotá München Córdoba Malmö Düsseldorf Kraków Brasília Montréal Pécs Łódź".split()  # noqa: SIM905
    data = "id,text,city\n" + "".join(f"c{n},{city} is a city.,{city}\n" for n, city in enumerate(cities))
    assert texts(data.encode("cp1250"))[-1] == "Łódź is a city."
    assert list(notes.warnings) == [
        "file.csv was read as cp1250: Bogotá, Malmö, Brasília, Łódź, Montréal. If that is wrong, choose its encoding."
    ]


@pytest.mark.parametrize("text", ["a", "é", "Ã©", "北", "\ufffd", "+AGE-", "\x1b$B\x01", '<meta charset="cp1251">é'])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_utf8_is_read_without_a_warning(texts, notes, text, encoding):
    assert texts(table(text, encoding)) == [text]
    assert (list(notes.encodings), notes.warnings) == (["utf-8"], {})


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_header_that_starts_like_a_picture_is_text(texts, encoding):
    assert texts("BMI,text\n20,Zürich\n".encode(encoding)) == ["Zürich"]


def test_a_named_encoding_wins_over_valid_utf8(texts, notes):
    assert texts(table("é", "utf-8"), "Windows-1252") == ["Ã©"]
    assert list(notes.warnings) == ["file.csv was read as cp1252: Ã©. If that is wrong, choose its encoding."]


@pytest.mark.parametrize(("encoding", "named"), [("utf-8", "UTF8"), ("utf-16-le", "utf-16-le")])
def test_a_byte_order_mark_is_dropped_under_a_named_encoding(texts, encoding, named):
    assert texts('\ufeff{"text": "é"}'.encode(encoding), named) == ["é"]


@pytest.mark.parametrize(
    ("data", "named", "message"),
    [
        (table("Zürich", "cp1252", PLAIN_ROWS), "utf-8", "file.csv, line 1202: this is not valid utf-8. Choose its"),
        (table("é", "utf-8", "1\tZürich\n" * 30_000) + b"\xe9\n", "", "line 30003: this is not valid utf-8"),
        (table("Москва", "utf-8") + b"2\tIt\x92s\n", "", "line 3: this is not valid utf-8"),
        (table("Zürich 北京", "utf-8")[:-2], "", "line 2: this is not valid utf-8"),
        (table("上", "utf-16", "1\t上\n") + b"\x00\xdc", "utf-16", "line 4: this is not valid utf-16"),
        (b"text\na", "klingon", "There is no encoding 'klingon'"),
        (b"text\na", "zip", "There is no encoding 'zip'"),
    ],
    ids=["named", "past the sample", "stray byte", "cut off", "utf-16", "unknown", "not for text"],
)
def test_bytes_that_do_not_fit_are_refused(texts, data, named, message):
    with pytest.raises(UserError, match=message):
        texts(data, named)


def test_the_file_is_not_held(tmp_path, notes):
    decode(table("Zürich", "cp1252"), "")  # chardet loads its models
    (tmp_path / "big").write_bytes(table("Zürich", "cp1252", PLAIN_ROWS * 40))
    tracemalloc.start()
    encoding = choose_encoding(tmp_path / "big", "big", "", notes)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert encoding == "cp1252"
    assert peak < 10_000_000  # The file has 48 MB.


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
def test_a_small_file_is_decoded_whole(encoding):
    text = f'title = "{SENTENCES["cp1252"]}"\r\n'
    assert decode(text.encode(encoding), "book.toml") == text


def test_an_empty_small_file_is_empty_text():
    assert decode(b"", "book.toml") == ""


def test_a_damaged_small_file_is_refused_without_naming_an_option():
    with pytest.raises(UserError) as raised:
        decode("Zürich\n".encode() + b"S\xe3o\n", "book.toml")
    assert raised.value.message == (
        "book.toml, line 2: this is not valid utf-8. Correct that line, or save the file again as UTF-8."
    )
