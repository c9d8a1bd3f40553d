"""Filters and repeated options, in pages, commands and the API."""

import json
import re

import pytest
from django.core.management import CommandError, call_command

from analysis.exports import TABLES
from analysis.report.document import Document
from labeling.tables.options import Options
from labeling.tables.subsets import Subset
from tests.analysis.pages import Reader, links_of, words_of

WHERE = ["region=Africa", "region=Asia", "model!=b"]
WORDS = "texts whose region is “Africa” or “Asia” and whose model is not “b”"


@pytest.fixture
def reader(build):
    return Reader(build.study(ratings=build.by_three(build.truth)))


def test_a_page_says_its_filter_and_hands_it_on(reader):
    page = reader.page("results/label/", label="economy", where=WHERE)
    assert f"only {WORDS}" in words_of(page) and links_of(page, "group=Europe") == []
    assert re.findall(r'name="where" value="(.*?)" checked', page) == WHERE
    offered = re.findall(r'<option value="((?:region|model)!?=.*?)"', page)
    assert offered == ["region=Europe", "model!=a"]
    behind = reader.words(links_of(page, "group=Africa")[0])
    assert "With the label: 50 Without it: 0" in behind and f"Only {WORDS}." in behind
    assert f"Only {WORDS}." in reader.words("measures/", where=WHERE)


def test_a_report_says_its_filter_in_its_methods_and_figures(reader, svg_only):
    options = Options(where={"region": ["Asia", "Africa"], "model": {"not": ["b"]}})
    files = {
        name: b"".join(pieces).decode() for name, pieces in Document.of(Subset(reader.study, options)).files() if pieces
    }
    assert f"They are the study's {WORDS}." in words_of(files["report.html"])
    figures = [content for name, content in files.items() if name.endswith(".svg")]
    assert figures and all(WORDS in words_of(figure) for figure in figures)


def test_the_command_and_the_api_keep_the_same_texts(reader, tmp_path):
    call_command("export", "known", "texts", "-o", tmp_path / "t.jsonl", *(f"--where={pair}" for pair in WHERE))
    from_api = reader.file("/api/v1/studies/known/tables/texts.jsonl", where=WHERE)
    assert from_api == (tmp_path / "t.jsonl").read_bytes()
    rows = [json.loads(line) for line in from_api.splitlines()]
    assert len(rows) == 100 and {(row["region"], row["model"]) for row in rows} == {("Africa", "a"), ("Asia", "a")}


def test_a_misspelled_value_does_not_pass_in_silence(reader):
    warning = "The filter names a value that no text has: region is “Afrika”."
    assert warning in reader.words("results/", where="region!=Afrika")
    assert TABLES["texts"].make(reader.study, Options(where={"region": ["Afrika", "Asia"]})).warnings == [warning]
    assert TABLES["texts"].make(reader.study, Options(where={"region": "Asia", "city": "Lagos"})).warnings == []


@pytest.mark.parametrize(
    ("name", "first", "second"),
    [("by", "region", "model"), ("split", "model", "task"), ("adjust", "holm", "bh"), ("scope", "texts", "general")],
)
def test_an_option_with_one_value_is_refused_two(build, tmp_path, name, first, second):
    reader = Reader(build.study())
    refusal = f"{name} takes one value, but was given both '{first}' and '{second}'"
    with pytest.raises(CommandError, match=refusal):
        call_command("report", "known", "-o", tmp_path / "out", f"--{name}", first, f"--{name}", second)
    reply = reader.get("results/", **{name: [first, second]})
    assert reply.status_code == 400 and refusal in words_of(reply.text)
    assert reader.get("results/", **{name: [first, first]}).status_code == 200
