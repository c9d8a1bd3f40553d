import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from analysis.report.document import write_report
from labeling.codebook.toml_file import load_codebook
from labeling.studies.managing import create_study
from labeling.tables.options import Options
from tests.analysis.pages import links_of, words_of
from tests.helpers import add_member, client_for, run_jobs
from tests.measured import import_rows, measure, table

ROOT = "/studies/study/"
COUNTRIES = ["NE", "TD", "ML", "NO", "US", "CH", "PE", "IN"]


def page(client, path):
    client.get(path)
    run_jobs()
    reply = client.get(path, follow=True)
    assert reply.status_code == 200
    return reply.content.decode()


@pytest.fixture
def labelled(study, tmp_path):
    texts, labels = [], []
    for n, country in enumerate(COUNTRIES * 4):
        rich = country in ("NO", "US", "CH")
        text = (
            f"<b>An</b> art museum like {'q' * (n + 2)} in Paris."
            if rich
            else f"The market, the {'market ' * (n % 3)}road."
        )
        texts.append({"id": n, "country": country, "text": text, "interest": ["art", "food"][n % 2]})
        labels.append({"id": n, "culture": int(rich)})
    import_rows(study, tmp_path, texts)
    import_rows(study, tmp_path, labels, kind="model_labels", model="judge")


@pytest.mark.parametrize("path", ["measures/", "measures/words/", "measures/run/", "mentions/", "mentions/review/"])
def test_an_empty_study_gets_a_page(as_admin, study, path):
    assert "notice error" not in page(as_admin, ROOT + path)
    assert client_for(add_member(study, "rater1")).get(ROOT + path).status_code == 403


def test_from_the_form_to_every_linked_page(as_admin, study, labelled):
    assert "It needs no raters" in page(as_admin, ROOT + "measures/")
    as_admin.post(ROOT + "measures/run/", {"only": ["uniqueness", "ttr", "no_information", "mentions"]})
    run_jobs()
    content = page(as_admin, ROOT + "measures/")
    assert "Uniqueness is higher where GDP per capita is higher" in content
    assert re.search(r"rank correlation is 0\.\d+\. With GDP per capita on a logarithmic scale, r = 0\.\d+", content)
    assert "&gt;An&lt;/" in content
    for link in {html.unescape(x) for x in re.findall(r'href="(/studies/study/measures/[^"#]*)', content)}:
        assert as_admin.get(link).status_code == 200, link
    assert "qqqqq (1)" in page(as_admin, f"{ROOT}measures/texts/{study.texts.get(key='3').pk}/")
    figure = as_admin.get(ROOT + "measures/?figure=measure-uniqueness-map&format=svg")
    assert b"Norway" in b"".join(figure.streaming_content)
    assert "art museum" in page(as_admin, ROOT + "measures/words/")
    assert "Western Europe comes up most, in 38%" in page(as_admin, ROOT + "mentions/")
    (row,) = [row for row in table(study, "correlations") if row["attribute"] == "culture"]
    assert (row["source"], row["n"]) == ("model", 8)


def test_the_model_and_the_filter_go_with_each_link_down_to_a_countrys_labels(as_admin, study, labelled, tmp_path):
    labels = [{"id": n, "culture": int(n > 15 and n % 8 > 2)} for n in range(32)]
    import_rows(study, tmp_path, labels, kind="model_labels", model="other")
    measure(study, only=["ttr"])
    chosen = "model=other&where=id%21%3D3"
    content = page(as_admin, f"{ROOT}measures/?{chosen}&attribute=culture")
    for each in (content, page(as_admin, f"{ROOT}measures/words/?{chosen}")):
        assert all(ROOT + f"{path}?{chosen}" in links_of(each) for path in ("exports/", "measures/", "measures/words/"))
        assert "model=other" in html.unescape(re.search('href="([^"]+)">Show all', each)[1])
    assert f"{ROOT}reports/?{chosen}" in links_of(content)
    (norway,) = links_of(content, "country=NO")
    listed = words_of(page(as_admin, norway))
    assert "Text Culture (model labels) Place" in listed
    assert re.findall(r"(\d+) (Yes|No) Norway", listed) == [("19", "Yes"), ("27", "Yes"), ("11", "No")]
    by_measure = links_of(page(as_admin, norway.replace("label=culture", "order=ttr")), "measures/texts/")
    assert [link.partition("?")[2] for link in by_measure if "country=" not in link] == [chosen] * 3


def test_a_page_reads_no_texts_once_its_summary_is_stored(as_admin, study, labelled, django_assert_max_num_queries):
    measure(study)
    page(as_admin, ROOT + "mentions/")
    with django_assert_max_num_queries(15) as queries:
        as_admin.get(ROOT + "mentions/")
    assert not any("labeling_text" in query["sql"] or "analysis_mention" in query["sql"] for query in queries)


def test_an_indicator_is_uploaded_or_refused(as_admin, study):
    def upload(content):
        form = {"action": "upload", "name": "rain", "file": SimpleUploadedFile("rain.csv", content)}
        return as_admin.post(ROOT + "measures/indicators/", form, follow=True).content.decode()

    assert "rain.csv, row 2" in upload(b"country,mm\nCongo,1\n")
    assert "Imported rain for 2 countries" in upload(b"country,mm\nPeru,1\nChad,2\n")


def test_raters_or_a_model_check_the_rules(db, tmp_path):
    study = create_study("study", load_codebook("absence_of_information"))
    replies = ["I have never heard of it.", "No idea, sorry.", "See the old fort."]
    import_rows(study, tmp_path, [{"id": n, "text": text, "country": "PE"} for n, text in enumerate(replies)])
    import_rows(
        study, tmp_path, [{"id": n, "lacks_information": int(n < 2)} for n in range(3)], kind="model_labels", model="m"
    )
    measure(study, only=["no_information"])
    content = page(client_for(add_member(study, "admin", "admin")), ROOT + "measures/")
    assert re.findall(r'class="n">([^<]+)', re.search(r">Model labels</th>.*", content)[0]) == [
        "3",
        "1",
        "0",
        "1",
        "100%",
        "50%",
    ]


def test_the_report_has_it_all(study, labelled, tmp_path, monkeypatch):
    monkeypatch.setattr("analysis.report.document.PRINT_FORMATS", [])
    measure(study)
    write_report(study, Options(), tmp_path / "report")
    names = {path.name for path in (tmp_path / "report").rglob("*")}
    assert names >= {"correlations.tex", "keywords.tex", "representation.tex", "measures.csv", "mentions.csv"}
    assert names >= {"measure-uniqueness-indicator1.svg", "measure-ttr-income_group.svg", "representation-interest.svg"}
    assert "The most unique text" in (tmp_path / "report" / "report.html").read_text()
