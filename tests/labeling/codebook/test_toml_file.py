import pytest

from labeling.codebook.toml_file import load_codebook, parse_codebook, write_codebook
from labeling.errors import UserError
from labeling.llm.prompts import answer_schema, labelling_prompt

GOOD = (
    '[[questions]]\nkey = "topics"\nkind = "many"\nlabels = [{ key = "food", name = "Café" }, { key = "street_art" }]\n'
)


def scale(labels):
    return f'[[questions]]\nkey = "x"\nkind = "scale"\nlabels = [{labels}]'.encode()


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
        pytest.param(scale("1, " + "9" * 5000), "number that is too long", id="5000 digits"),
        pytest.param(scale("1, 0x" + "f" * 5000), "number that is too long", id="5000 hex digits"),
        pytest.param(scale('{key="a", worth=1}, {key="b", worth=' + "9" * 400 + "}"), "worth must be", id="huge worth"),
        (scale('{key="a", worth=1}, {key="b", worth=nan}'), "worth must be a number"),
        (scale('{key="a", worth=1}, "b"'), "Give the step “B” a worth"),
        (scale('{key="a", worth=1}, {key="b", worth=1.0}'), "same value"),
        (scale("{key=1, worth=2}, {key=2, worth=1}"), "keys are all numbers"),
        (scale('{key="a", worth=1}, {key="b", worth=2}').replace(b"scale", b"one"), "only the steps of a scale"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(UserError, match=f"(?s)book.toml.*{cause}"):
        parse_codebook(content, "book.toml")


def test_a_steps_worth_survives_a_download_and_is_no_part_of_a_models_prompt():
    plain = parse_codebook(scale('"bad", "good"'), "book.toml")
    weighed = parse_codebook(scale('{key="bad", worth=-1}, {key="good", worth=0.5}'), "book.toml")
    assert (plain.columns["x"].points, weighed.columns["x"].points) == ({"bad": 1, "good": 2}, {"bad": -1, "good": 0.5})
    assert [parse_codebook(write_codebook(book).encode(), "book.toml") for book in (plain, weighed)] == [plain, weighed]
    assert (labelling_prompt(weighed), answer_schema(weighed)) == (labelling_prompt(plain), answer_schema(plain))
