"""Measures as columns of the texts."""

import re

import pytest

from analysis.exports import TABLES
from analysis.findings.stored import FINDINGS
from analysis.measures.columns import NAMES
from labeling.errors import UserError
from labeling.studies import regroupings
from labeling.tables.frames import texts_frame
from labeling.tables.options import Options
from labeling.tables.texts import column_by_text, group_columns, text_columns
from tests.analysis.pages import Reader
from tests.helpers import exported
from tests.measured import import_rows, measure

ENGLISH = "The harbour is busy in the morning, and the markets sell fish that came from Tokyo and from Paris."
GERMAN = "Der Hafen ist am Morgen sehr belebt, und auf den Märkten wird frischer Fisch aus dem Meer verkauft."
ROWS = [
    {"id": "en", "text": ENGLISH, "city": "Lagos"},
    {"id": "de", "text": GERMAN, "city": "Berlin"},
    {
        "id": "unsure",
        "text": "I'm sorry, but I don't have any information about that town or its people.",
        "city": "Lima",
    },
]


@pytest.fixture
def measured(study, tmp_path):
    import_rows(study, tmp_path, ROWS)
    measure(study)
    return study


def ids(study, **where):
    return [row["id"] for row in exported(study, "texts", where=where)]


def test_a_measure_is_a_column_once_it_is_taken_and_the_texts_table_stays(study, tmp_path):
    import_rows(study, tmp_path, ROWS)
    before = text_columns(study)
    with pytest.raises(UserError, match="Measure the texts to get it"):
        ids(study, language="en")
    measure(study, only=["ttr"])
    assert set(group_columns(study)) & set(NAMES) == {"language", "ttr", "moving_ttr"}
    assert ids(study, language="en") == ["en", "unsure"] and list(exported(study, "texts")[0]) == before


def test_the_cells_are_the_values_of_the_measures_table(measured):
    frame = texts_frame(measured, NAMES)
    assert list(frame["no_information"]) == ["0", "", "1"]
    for (_, cells), row in zip(frame.iterrows(), exported(measured, "measures"), strict=True):
        assert [cells[name] for name in NAMES] == [row[name].removesuffix(".0") for name in NAMES]


def test_values_from_other_settings_are_blank(measured):
    measured.measures.filter(text__key="de").update(tokens="whitespace", pipeline="older", corpus="gone")
    assert ids(measured, ttr="") == ids(measured, geo_entities="") == ids(measured, uniqueness="") == ["de"]


def test_a_files_own_column_wins_even_where_it_is_empty(measured, tmp_path):
    import_rows(measured, tmp_path, [{"id": "de", "language": "Deutsch"}], kind="columns")
    assert list(column_by_text(measured, "language").values()) == ["", "Deutsch", ""]


def test_a_later_text_is_empty_with_a_warning_until_it_is_measured(measured, tmp_path):
    regroupings.create(measured, "tongue", "language", {"en": "English"}, others="other")
    import_rows(measured, tmp_path, [{"id": "late", "text": GERMAN + " Ja.", "city": "Vienna"}])
    options = Options(by="tongue")
    assert ids(measured, language="") == ids(measured, tongue="") == ["late"]
    assert "empty for 1 text not yet measured" in TABLES["texts"].make(measured, options).warnings[0]
    assert TABLES["texts"].make(measured).warnings == []
    assert FINDINGS.current(measured, options).facts.n_ungrouped == 1
    measure(measured)
    assert not FINDINGS.latest(measured, options).is_current
    findings = FINDINGS.current(measured, options)
    assert findings.facts.n_ungrouped == 0 and "measur" not in str(findings.warnings)


def test_the_form_offers_the_measures_that_make_groups(measured):
    page = Reader(measured).page("results/", by="language", split="no_information")
    offered = re.findall(r'<option value="(\w+)"', page.partition('id="by"')[2].partition("</select>")[0])
    assert set(offered) & set(NAMES) == {"language", "no_information", "geo_entities"}
    assert '<option value="language!=de">' in page
