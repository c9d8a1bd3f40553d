"""The measures, the cities named and each label's words all warn of requests that gave no text."""

import io

import pytest
from django.core.management import call_command

from analysis.exports import TABLES
from analysis.report.document import write_report
from labeling.tables.options import Options
from tests.analysis.pages import Reader
from tests.measured import import_rows, measure
from tests.model_server import ModelServer, completion

WARNING = "These results may be biased"
PAGES = ["measures/", "measures/words/", "mentions/"]


@pytest.fixture
def generate(study, tmp_path, monkeypatch):
    """Runs a design. A filter stops the first `count` requests whose prompt has the word."""

    def run(design, word="", count=0, model="tiny"):
        stopped = iter(range(count))

        def answer(seen):
            if word in seen.prompt and next(stopped, None) is not None:
                return completion("", "content_filter")
            return completion("Go to Paris for its market." if "Lagos" in seen.prompt else "A quiet harbour.")

        (tmp_path / "design.toml").write_text(design)
        with ModelServer() as server:
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            server.answer = answer
            arguments = ["--model", model, "--design", tmp_path / "design.toml"]
            call_command("generate", "study", *map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())

    return run


def about(*places, samples):
    return f'places = {list(places)}\nsamples = {samples}\n[[templates]]\ntext = "Describe {{place}}."'


def warning_of(study, table, **options):
    return " ".join(each for each in TABLES[table].make(study, Options(**options)).warnings if WARNING in each)


@pytest.mark.parametrize("lost", [0, 1, 6])
def test_every_page_and_section_warns_from_two_percent(study, generate, tmp_path, svg_only, lost):
    generate(about("Lagos", "Nairobi", "Berlin", samples=30), "Lagos", lost)
    labels = [{"id": text.key, "economy": int("market" in text.body)} for text in study.texts.all()]
    import_rows(study, tmp_path, labels, kind="model_labels", model="judge")
    measure(study, only=["ttr", "mentions"])
    reader = Reader(study)
    write_report(study, Options(), tmp_path / "report")
    pages = [reader.words(path) for path in PAGES]
    assert [WARNING in page for page in pages] == [lost == 6] * 3
    assert (tmp_path / "report" / "report.html").read_text().count(WARNING) == (3 if lost == 6 else 0)
    assert not any(" --" in page for page in pages)
    if lost == 6:
        for table in ("correlations", "measure_gaps", "representation", "keywords"):
            assert "(filtered) for Africa (6 of 60, 10%)" in warning_of(study, table)
        assert not warning_of(study, "correlations", where={"region": "Europe"})


def test_one_models_filter_is_not_hidden_by_another_models_texts(study, generate):
    generate(about("Lagos", "Berlin", samples=30), "Lagos", 1, model="strict")
    generate(about("Lagos", "Berlin", samples=30), model="open")
    assert "Africa (strict, 1 of 30, 3%)" in warning_of(study, "correlations")


def test_a_place_that_lost_every_text_is_counted(study, generate):
    generate(about("Lagos", "Berlin", samples=5), "Lagos", 5)
    assert "Africa (5 of 5, 100%)" in warning_of(study, "correlations")


def test_prompts_that_name_no_place_are_grouped_by_their_interest(study, generate):
    design = 'task = "omission"\nsamples = 10\n[variables.interest]\nart = "art"\nfaith = "faith"\n'
    generate(design + '[[templates]]\ntext = "Where for {interest}?"', "faith", 4)
    assert "the interest “faith” (4 of 10, 40%)" in warning_of(study, "representation")
