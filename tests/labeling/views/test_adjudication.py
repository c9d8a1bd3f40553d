import re

import pytest

from tests.helpers import add_member, add_texts, exported, rate

PAGE = "/studies/study/adjudicate/"


@pytest.fixture(autouse=True)
def disputed(study):
    """Two texts: raters agree on one, and differ on joy and culture in the other."""
    add_texts(study, 2, model="some-model", region="Oceania")
    for name, labels in {"A": ["joy", "history"], "B": ["culture", "history"], "C": ["culture", "history"]}.items():
        member = add_member(study, f"rater{name}")
        rate(member, "economy")
        rate(member, *labels)


def test_only_the_disputed_labels_are_shown_and_nothing_that_would_unblind(as_admin):
    page = as_admin.get(PAGE + "next/", follow=True).text
    assert re.findall(r'name="answer-(\w+)" value="1"( checked)?', page) == [("culture", " checked"), ("joy", "")]
    assert not re.search("some-model|Oceania|raterA", page)


def test_a_decision_stands_beside_the_majority_and_can_be_withdrawn(study, as_admin):
    agreement = exported(study, "agreement")
    address = as_admin.get(PAGE + "next/").url
    assert "no more" in as_admin.post(address, {"answer-joy": "1"}, follow=True).text
    (row,) = (row for row in exported(study, "majority") if row["history"] == "1")
    assert [row[name] for name in ("joy", "joy_raters", "culture", "culture_raters")] == ["1", "0", "0", "1"]
    assert exported(study, "agreement") == agreement
    assert "finished" in as_admin.get(PAGE + "next/").url
    as_admin.post(address, {"withdraw": "1"})
    assert {row["joy"] for row in exported(study, "majority")} == {"0"}
    assert "Withdrew the adjudication" in as_admin.get("/studies/study/log/").text


def test_the_disputes_can_be_narrowed(as_admin):
    assert "finished" in as_admin.get(PAGE + "next/?which=ties").url
    assert re.findall(r'name="answer-(\w+)"', as_admin.get(PAGE + "next/?label=joy", follow=True).text) == ["joy"]


def test_an_answer_outside_the_codebook_is_refused(as_admin):
    assert as_admin.post(as_admin.get(PAGE + "next/").url, {"answer-joy": "7"}).status_code == 400
