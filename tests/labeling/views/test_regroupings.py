"""Regrouping a column's values, in the browser and through the API."""

import html
import re

import pytest

from labeling.crowd import renaming
from labeling.errors import UserError
from labeling.imports.importing import import_files
from labeling.studies import regroupings
from labeling.studies.groupings import import_grouping
from labeling.tables.texts import column_by_text, group_columns
from tests.analysis.pages import Reader, words_of
from tests.forms import form_on
from tests.helpers import exported
from tests.measured import import_rows

LIST, API = "/studies/study/regroupings/", "/api/v1/studies/study/regroupings/"
ODD = '<b>"Art"</b>\nof {place}'
ROWS = [
    {"id": "a", "text": "One.", "place": "Córdoba, Spain", "template": ODD},
    {"id": "b", "text": "Two.", "place": "Córdoba, Argentina", "template": "food"},
    {"id": "c", "text": "Three.", "place": "Lagos", "template": "trade"},
    {"id": "d", "text": "Four.", "place": "", "template": ""},
]


@pytest.fixture(autouse=True)
def texts(study, tmp_path):
    import_rows(study, tmp_path, ROWS)


@pytest.fixture
def topic(study):
    return regroupings.create(study, "topic", "template", {"food": "culture"})


def cells(study, name="topic"):
    return list(column_by_text(study, name).values())


def filled(client, address, groups, **fields):
    """The form, with a group written beside each of these values as the page shows them."""
    page = client.get(address)
    boxes = {html.unescape(title): box for box, title in re.findall(r'for="(group-\w+)".*?>(.*?)<', page.text, re.S)}
    return form_on(page, "Save", **{boxes[title]: group for title, group in groups.items()}, **fields)


def test_the_groups_become_a_column(study, as_admin):
    before = study.fingerprint()
    groups = {ODD: "Culture", "food": " culture "}
    form = filled(as_admin, LIST + "new/?column=template", groups, name="topic", others="not")
    page = form.send(as_admin, follow=True).text
    assert "Culture 2" in words_of(page) and "<b>" not in page and study.fingerprint() != before
    assert [row["topic"] for row in exported(study, "texts")] == ["Culture", "Culture", "not", ""]
    assert [row["id"] for row in exported(study, "texts", where={"topic": {"not": ["Culture"]}})] == ["c", "d"]


def test_countries_go_by_name_and_namesakes_stay_apart(study, as_admin):
    filled(as_admin, LIST + "new/?column=country", {"Nigeria": "South"}, name="bloc").send(as_admin)
    filled(as_admin, LIST + "new/?column=place", {"Córdoba, Spain": "old"}, name="age", others="new").send(as_admin)
    assert (cells(study, "bloc"), cells(study, "age")) == (["", "", "South", ""], ["old", "new", "new", ""])


def test_a_value_that_arrives_under_an_open_page_takes_nobodys_group(study, as_admin, topic, tmp_path):
    form = filled(as_admin, f"{LIST}{topic.pk}/", {"trade": "money"})
    import_rows(study, tmp_path, [{"id": "e", "text": "Five.", "template": "dance"}])
    page = form.send(as_admin, follow=True)
    assert cells(study) == ["", "culture", "money", "", ""]
    assert re.search("In no group 2 .*dance", words_of(page.text))


def test_a_stale_tab_overwrites_nothing(study, as_admin, topic):
    first, second, third = (filled(as_admin, f"{LIST}{topic.pk}/", {"trade": group}) for group in "xyz")
    before = study.fingerprint()
    first.send(as_admin)
    assert study.fingerprint() != before
    refusal = second.send(as_admin)
    assert "has been edited since" in refusal.text and 'value="y"' in refusal.text
    assert "has been edited since" in form_on(refusal, "Save").send(as_admin).text and cells(study)[2] == "x"
    before = study.fingerprint()
    form_on(as_admin.get(LIST), "Remove").send(as_admin)
    assert "has been removed" in third.send(as_admin, follow=True).text
    assert "topic" not in group_columns(study) and study.fingerprint() != before


@pytest.mark.parametrize(
    ("sent", "refusal"),
    [
        ({"name": "Region"}, "already have a column"),
        ({"name": "joy"}, "already have a column"),
        ({"name": "language"}, "its own use"),
        ({"name": "a=b"}, "up to 60 letters"),
        ({"column": "text"}, "no column 'text' to regroup"),
        ({"groups": {"food": " "}}, "at least one value"),
        ({"groups": {"fod": "x"}}, "No text's template is 'fod'"),
        ({"groups": {"": "x"}}, "No text's template is ''"),
        ({"groups": ["food"]}, "groups: "),
        ({"others": "x" * 201}, "up to 200"),
    ],
)
def test_a_mistake_stores_nothing(study, as_admin, sent, refusal):
    sound = {"name": "topic", "column": "template", "groups": {"food": "x"}}
    reply = as_admin.post(API, sound | sent, content_type="application/json")
    assert reply.status_code == 400 and refusal in reply.json()["detail"] and not study.regroupings.exists()


def test_the_api_makes_edits_and_removes_one(study, as_admin):
    def send(method, address, **body):
        return getattr(as_admin, method)(address, body, content_type="application/json")

    new = {"name": "bloc", "column": "country", "groups": {"NG": "South", "KE": "South"}}
    made = send("post", API, **new).json()
    assert send("post", API, **new).json() == made and as_admin.get(API).json()["results"] == [made]
    assert send("post", API, **new, others="North").status_code == 409
    one = f"{API}{made['id']}/"
    assert send("put", one, groups={"ES": "North"}, others="South", revision=1).json()["revision"] == 2
    assert send("put", one, groups={"ES": "West"}, revision=1).status_code == 409
    assert cells(study, "bloc") == ["North", "South", "South", ""]
    assert [as_admin.delete(one).status_code for _ in range(2)] == [204, 404]


def test_an_export_that_comes_back_does_not_freeze_the_groups(study, topic, tmp_path):
    path = tmp_path / "export.csv"
    path.write_bytes(Reader(study).file("exports/texts.csv"))
    import_files(study, [path])
    regroupings.edit(topic, {"food": "eating"}, "", None)
    assert cells(study) == ["", "eating", "", ""]


def test_a_grouping_can_be_regrouped_but_shares_no_name(study, as_admin, topic, tmp_path):
    path = tmp_path / "blocs.csv"
    path.write_text("country,group\nSpain,EU\n")
    with pytest.raises(UserError, match="already have a column"):
        import_grouping(study, path, "Topic")
    grouping = import_grouping(study, path, "bloc")
    with pytest.raises(UserError, match="already have a column"):
        regroupings.create(study, "bloc", "template", {"food": "x"})
    regroupings.create(study, "side", "bloc", {"EU": "West"})
    assert cells(study, "side") == ["West", "", "", ""]
    grouping.delete()
    assert cells(study, "side") == [""] * 4 and "no longer have a column bloc" in as_admin.get(LIST).text


def test_the_form_of_options_follows_at_once(study):
    reader = Reader(study)
    reader.page("results/")
    topic = regroupings.create(study, "topic", "template", {"food": "culture"}, "not")
    assert 'value="topic!=culture"' in reader.page("exports/")
    reader.page("results/", refresh=1)
    regroupings.remove(topic)
    assert "topic" not in reader.page("exports/")


def test_an_erased_raters_name_leaves_a_regrouping_too(study, tmp_path):
    import_rows(study, tmp_path, [{"id": "a", "annotator": "Ann"}], kind="columns")
    regroupings.create(study, "team", "annotator", {"Ann": "first"})
    renaming.in_texts(study, {"ann"}, "erased-1")
    assert study.regroupings.get().groups == {"erased-1": "first"} and cells(study, "team")[0] == "first"
