import json
import re

import pytest
from django.test import Client

from labeling.codebook.toml_file import check_codebook
from labeling.models import Place, Rating, Skip
from labeling.rating import rounds
from labeling.studies import accounts
from labeling.studies.managing import create_study
from tests.helpers import add_member, add_texts, answers, client_for, exported, rate


class Rater:
    def __init__(self, study, name):
        self.member = add_member(study, name)
        token = accounts.create_token(self.member.user)
        self.client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Token {token}"})
        self.base = f"/api/v1/studies/{study.slug}/"

    def post(self, route, **body):
        return self.client.post(self.base + route, json.dumps(body), content_type="application/json")

    def next(self):
        return self.post("next/").json()

    def send(self, turn, *labels):
        return self.post("ratings/", handle=turn["handle"], answers=answers(*labels))

    def recent(self, back=1):
        return self.client.get(f"{self.base}recent/{back}/")


@pytest.fixture
def rater(study):
    add_texts(study, 2)
    return Rater(study, "rater1")


def ticked(study, label="joy"):
    return [row[label] for row in exported(study, "ratings")]


def test_submitting_returns_the_next_text_then_done(rater):
    first = rater.next()
    second = rater.send(first).json()
    assert {first["text"], second["text"]} == {"Text number 0.", "Text number 1."}
    last = rater.send(second).json()
    assert (last["state"], last["progress"]) == ("done", {"mine": 2, "filled": 2, "seats": 6})


def test_a_rater_is_blind_to_everything_but_the_text(study):
    place = Place.objects.create(study=study, city="Lagos", country_name="Nigeria", region="Africa")
    add_texts(study, 1, place=place, model="some-model", prompt="Describe it")
    rate(add_member(study, "other"), "sadness")
    rater = Rater(study, "rater1")
    assert set(rater.next()) == {"state", "handle", "text", "html", "progress", "codebook"}
    study.show_place = True
    study.save()
    assert rater.next()["place"] == "Lagos, Nigeria"


def test_a_text_stays_text(study):
    add_texts(study, 1, body="One <script>x()</script> ![a](http://example.org/a.png)\n\n**Two**")
    assert Rater(study, "rater1").next()["html"] == (
        "<p>One &lt;script&gt;x()&lt;/script&gt; ![a](http://example.org/a.png)</p>\n<p><strong>Two</strong></p>\n"
    )


def test_nothing_ticked_is_a_rating_that_outvotes_a_lone_tick(study):
    add_texts(study, 1)
    for name, labels in {"A": ["sadness"], "B": [], "C": []}.items():
        rate(add_member(study, name), *labels)
    (row,) = exported(study, "majority")
    assert (row["n_raters"], row["sadness"], row["sadness_votes"]) == ("3", "0", "1")
    assert {row["n_ratings"] for row in exported(study, "agreement")} == {"3"}


def test_a_rating_sent_twice_is_stored_once(study, rater):
    turn = rater.next()
    assert rater.send(turn, "joy").json() == rater.send(turn, "joy").json()
    assert Rating.objects.count() == 1


def test_a_correction_supersedes_and_a_delayed_request_cannot_undo_it(study, rater):
    turn = rater.next()
    following = rater.send(turn, "joy").json()
    earlier = rater.recent().json()
    assert (earlier["text"], earlier["answers"]) == (turn["text"], answers("joy"))
    assert rater.send(earlier, "sadness").json()["handle"] == following["handle"]
    assert rater.send(turn, "joy").status_code == rater.send(earlier, "sadness").status_code == 200
    assert (ticked(study, "joy"), ticked(study, "sadness")) == (["0"], ["1"])
    assert [row["rating_state"] for row in exported(study, "rating_history")] == ["superseded", "counted"]


def test_a_correction_can_go_back_to_the_first_answer(study, rater):
    rater.send(rater.next(), "joy")
    rater.send(rater.recent().json())
    rater.send(rater.recent().json(), "joy")
    assert ticked(study) == ["1"]
    assert rater.recent(2).status_code == 404


def test_a_draft_that_arrives_after_the_rating_is_kept_but_replaces_nothing(study, rater):
    turn = rater.next()
    rater.send(turn, "sadness")
    assert rater.send(turn, "joy").status_code == 409
    assert (ticked(study), Rating.objects.count()) == (["0"], 2)
    rater.send(rater.recent().json(), "joy")
    assert ticked(study) == ["1"]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"themes": ["weather"], "emotions": []}, "'weather' is not a label of 'themes'"),
        ({"themes": ["joy"], "emotions": []}, "'joy' is not a label of 'themes'"),
        ({"themes": [["culture"]], "emotions": []}, "is not a label"),
        ({"themes": []}, "'emotions' has no answer"),
        ({"themes": "culture", "emotions": []}, "must be a list"),
        ({"themes": [], "emotions": [], "tone": "warm"}, "no question 'tone'"),
        ([], "answers: "),
    ],
)
def test_answers_outside_the_codebook_are_refused(rater, form, cause):
    turn = rater.next()
    reply = rater.post("ratings/", handle=turn["handle"], answers=form)
    assert reply.status_code == 400
    assert cause in reply.json()["detail"]
    assert not Rating.objects.exists()
    assert rater.next()["handle"] == turn["handle"]


def test_a_handle_works_only_for_the_rater_who_got_it(study, rater):
    assert Rater(study, "rater2").send(rater.next()).status_code == 400
    assert rater.send({"handle": "1-5-0-" + "0" * 20}).status_code == 400


def test_all_three_kinds_of_question(db):
    questions = [
        {"key": "topics", "kind": "many", "labels": ["food"]},
        {"key": "tone", "kind": "one", "labels": ["warm", "cold", "flat"]},
        {"key": "detail", "kind": "scale", "labels": [1, 2, 3]},
    ]
    study = create_study("kinds", check_codebook({"questions": questions}))
    add_texts(study, 1)
    for name, tone, detail in [("A", "warm", 3), ("B", "cold", "3"), ("C", "flat", 1)]:
        rater = Rater(study, name)
        rater.post(
            "ratings/", handle=rater.next()["handle"], answers={"topics": ["food"], "tone": tone, "detail": detail}
        )
    (row,) = exported(study, "majority")
    assert (row["food"], row["tone"], row["detail"]) == ("1", "", "3")


def test_a_skip_keeps_its_reason_and_is_no_rating(study, rater):
    turn = rater.next()
    for _ in range(2):
        reply = rater.post("skips/", handle=turn["handle"], reason="broken", note="Ends mid-word")
    assert reply.json()["text"] != turn["text"]
    assert list(Skip.objects.values_list("reason", "note")) == [("broken", "Ends mid-word")]
    assert exported(study, "ratings") == []


def test_a_rating_for_a_round_that_has_closed_is_kept_in_that_round(study, rater):
    turn = rater.next()
    rounds.start_round(study, study.round.codebook, 3)
    assert rater.send(turn, "joy").json()["progress"]["mine"] == 0
    assert Rating.objects.get().round.number == 1


def test_a_browser_needs_its_csrf_token_and_a_stranger_a_login(study, rater):
    browser = Client(enforce_csrf_checks=True)
    assert browser.post(rater.base + "next/").status_code == 401
    browser.cookies = client_for(rater.member).cookies
    assert browser.post(rater.base + "next/").status_code == 403
    browser.get("/studies/study/rate/")
    assert (
        browser.post(rater.base + "next/", headers={"X-CSRFToken": browser.cookies["csrftoken"].value}).status_code
        == 200
    )


def test_a_page_of_another_rater_is_given_and_stores_nothing(study):
    add_texts(study, 1)
    first, second = add_member(study, "first"), add_member(study, "second")
    page = client_for(first).get("/studies/study/rate/").text
    headers = {"X-Rater": re.search('data-rater="(.*?)"', page)[1]}
    assert client_for(second).post("/api/v1/studies/study/next/", headers=headers).status_code == 412
    assert not study.round.holds.exists()
    assert client_for(first).post("/api/v1/studies/study/next/", headers=headers).json()["state"] == "text"
