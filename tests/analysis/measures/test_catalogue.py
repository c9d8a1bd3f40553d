"""A measure that is added as docs/development.md says shows up everywhere."""

import pytest

from analysis.report.document import write_report
from analysis.text.catalogue import MEASURES, Measure
from labeling.tables.options import Options
from tests.analysis.pages import Reader, words_of
from tests.measured import import_rows, measure, table

TEXTS = [
    {"id": "calm", "place": "Lima, Peru", "text": "A quiet city by the sea."},
    {"id": "loud", "place": "Cusco, Peru", "text": "Go! See it! Now! " * 4},
    {"id": "some", "place": "Oslo, Norway", "text": "Snow! Ice! And a quiet fjord."},
]


@pytest.fixture
def measured(study, tmp_path, monkeypatch):
    for added in (
        Measure("exclamations", "Exclamations", lambda text: text.body.count("!"), meaning="Counts the marks."),
        Measure("is_quiet", "Quietness", lambda text: "quiet" in text.words, is_share=True),
    ):
        monkeypatch.setitem(MEASURES, added.name, added)
    import_rows(study, tmp_path, TEXTS)
    measure(study, only=["exclamations"])
    measure(study, only=["is_quiet", "ttr"])  # Taking one must not lose another.
    return study


def test_it_is_in_the_tables(measured):
    values = [(row["exclamations"], row["is_quiet"]) for row in table(measured, "measures")]
    assert values == [(0, 1), (12, 0), (2, 1)]
    means = {(row["attribute"], row["country"]): row["mean"] for row in table(measured, "country_means")}
    assert (means["exclamations", "PE"], means["is_quiet", "PE"]) == (6, 0.5)
    assert {"exclamations", "is_quiet"} < {row["measure"] for row in table(measured, "measure_gaps")}


def test_it_is_in_the_pages_and_the_report(measured, svg_only, tmp_path):
    reader = Reader(measured)
    assert 'value="exclamations"' in reader.page("measures/run/")
    assert "Counts the marks." in reader.words("measures/", attribute="exclamations")
    listed = reader.words("measures/texts/", country="PE", order="exclamations")
    assert listed.index("loud") < listed.index("12.00") < listed.index("calm")
    assert "12.00 Exclamations" in reader.words(f"measures/texts/{measured.texts.get(key='loud').pk}/")
    write_report(measured, Options(), tmp_path / "report")
    assert "Counts the marks." in words_of((tmp_path / "report" / "report.html").read_text())
