import pytest

from labeling.codebook.toml_file import load_codebook, parse_codebook
from labeling.errors import UserError

GOOD = (
    '[[questions]]\nkey = "topics"\nkind = "many"\nlabels = [{ key = "food", name = "Café" }, { key = "street_art" }]\n'
)


def test_the_default_has_the_nine_themes_and_three_emotions():
    themes = "culture demography economy geography government history industries political_situation social_issues"
    assert {q.key: " ".join(q.keys) for q in load_codebook().questions} == {
        "themes": themes,
        "emotions": "joy hardship sadness",
    }


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    codebook = parse_codebook(GOOD.replace("\n", line_end).encode(encoding), "book.toml")
    assert [column.name for column in codebook.columns.values()] == ["Café", "Street art"]


def test_a_file_in_the_older_windows_encoding_reads_the_same():
    assert parse_codebook(GOOD.replace("\n", "\r\n").encode("cp1252"), "book.toml").columns["food"].name == "Café"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("# Huế, Łódź\n".encode() + GOOD.encode("cp1252"), "line 5: this is not valid utf-8"),
        (b"", r"no \[\[questions\]\]"),
        (b"key = ", "not valid TOML"),
        (GOOD.replace("many", "several").encode(), "kind must be"),
        (GOOD.replace("street_art", "Food").encode(), "'food' is used twice"),
        (GOOD.replace("street_art", "region").encode(), "'region' is the name of a column"),
        (GOOD.replace("street_art", "food_votes").encode(), "'food_votes' is the name of a column"),
        (GOOD.replace("street_art", "a;b").encode(), "label 2 needs a key"),
        (GOOD.replace("name", "title").encode(), "'title' is not one of help, key, name"),
        (b'[[questions]]\nkey = "x"\nkind = "one"\nlabels = ["a"]', "at least two"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UserError, match=f"(?s)book.toml.*{cause}"):
        parse_codebook(content, "book.toml")
