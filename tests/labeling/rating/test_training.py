"""Training, gold checks and quotas, as a rater's browser meets them."""

import re
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.codebook import Label
from labeling.crowd import items, joining, rater_status
from labeling.models import CodebookVersion, Hold, Place, Rating
from labeling.models.crowd import Item, Trial
from labeling.rating import rounds
from tests.crowd import Desk, add_items, arrive, open_link
from tests.helpers import add_member, add_texts, answers, assert_books_balance, client_for, exported

VARIED = [("culture",), ("economy", "joy"), ("history",), ("sadness",), ("geography", "hardship"), ("government",)]


@pytest.fixture
def invited(study):
    def sit_down(name="rater1", role="rater"):
        return Desk(client_for(add_member(study, name, role)), study)

    add_texts(study, 24)
    return sit_down


def kinds(turns):
    return [turn["text"].split()[0] for turn in turns]


def test_practice_gives_feedback_then_the_test_then_the_quota_then_the_code(study):
    add_texts(study, 10)
    add_items(study, "practice", ("culture", "joy"), explanation="It praises a museum.")
    add_items(study, "test", *VARIED[:2])
    desk = Desk(arrive(open_link(study, quota=3)), study)
    practice = desk.turn
    assert practice["stage"] == {"kind": "practice", "number": 1, "of": 1, "attempt": 1} and "feedback" not in practice

    feedback = desk.rate("economy")["feedback"]
    assert (feedback["given"], feedback["right"]) == (answers("economy"), answers("culture", "joy"))
    assert feedback["explanation"] == "It praises a museum."
    assert desk.rate("economy", handle=practice["handle"])["feedback"] == feedback

    turns = desk.work()
    assert kinds(turns) == ["test"] * 2 + ["Text"] * 3
    assert not any("exit" in turn or "feedback" in turn for turn in turns[1:])
    assert desk.turn["exit"] == {"reason": "finished", "code": "DONE1", "url": "https://example.org/end?cc=DONE1"}
    assert (len(exported(study, "rating_history")), len(exported(study, "texts"))) == (3, 10)
    assert not Hold.objects.exists()


@pytest.mark.parametrize("act", [Desk.rate, Desk.skip])
def test_ticking_nothing_or_skipping_fails_both_tries_and_gets_the_screen_out_code(study, act):
    add_texts(study, 5)
    add_items(study, "test", *VARIED[:2])
    desk = Desk(arrive(open_link(study)), study)
    turns = desk.work(lambda: act(desk))
    assert [turn["stage"]["attempt"] for turn in turns] == [1, 1, 2, 2]
    assert (desk.turn["state"], desk.turn["exit"]["code"]) == ("done", "OUT1")
    # An answer to the test cannot be changed afterwards.
    assert desk.rate("culture", handle=turns[2]["handle"])["exit"]["reason"] == "failed"
    assert not any(form["culture"] for trial in Trial.objects.all() for form in trial.forms)

    rater_status.waive_test(study.members.get())
    assert desk.next()["text"].startswith("Text")


def test_the_second_try_is_marked_by_itself(study, invited):
    add_items(study, "test", *VARIED[:2])
    desk = invited()
    desk.rate("industries"), desk.rate("industries"), desk.rate_well()
    assert desk.rate_well()["text"].startswith("Text")


def test_staff_and_raters_already_at_work_get_no_training(study, invited):
    desk = invited()
    desk.rate()
    add_items(study, "test", ("joy",))
    assert kinds([desk.next(), invited("lead", "researcher").turn, invited("rater2").turn]) == ["Text", "Text", "test"]


@pytest.mark.parametrize("others_hold", [False, True])
def test_the_code_shows_when_the_texts_run_out_and_stays(study, others_hold):
    rounds.set_raters(study, 1)
    add_texts(study, 2)
    link = open_link(study, quota=50)
    desk = Desk(arrive(link), study)
    if others_hold:
        Desk(arrive(link, "?PID=p2"), study)
    assert len(desk.work()) == 2 - others_hold
    add_texts(study, 2)
    assert (desk.next()["exit"]["reason"], desk.turn["exit"]["code"]) == ("no_texts", "DONE1")


def test_gold_looks_like_any_text_and_reaches_no_table(study):
    place = Place.objects.create(study=study, city="Lima", country_name="Peru", status="resolved")
    study.show_place = True
    study.save()
    add_texts(study, 24, place=place)
    add_items(study, "gold", *VARIED, place="Quito, Ecuador")
    add_items(study, "gold", ("joy",))  # with no place it would stand out
    joining.change_settings(study, gold_every=4)
    desk = Desk(client_for(add_member(study, "rater1")), study)
    turns = desk.work()

    assert [kinds(turns[n : n + 4]).count("gold") for n in range(0, 28, 4)] == [1] * 6 + [0]
    assert len({n % 4 for n, kind in enumerate(kinds(turns)) if kind == "gold"}) > 1
    assert len({(tuple(turn), re.sub("[0-9a-f]", "0", turn["handle"])) for turn in turns}) == 1
    assert [turn["progress"] for turn in turns] == [{"mine": n, "filled": n, "seats": 72} for n in range(30)]
    real = [turn["handle"] for turn in turns if turn["text"].startswith("Text")]
    assert real != sorted(real)
    assert len(exported(study, "rating_history")) == len(exported(study, "texts")) == 24
    assert_books_balance(study)


def test_gold_reloads_repeats_corrects_and_skips_like_any_text(study, invited):
    add_items(study, "gold", *VARIED)
    joining.change_settings(study, gold_every=3)
    desk = invited()
    gold = desk.until_gold()
    assert desk.next() == gold
    after = desk.rate("joy")
    assert desk.rate("joy", handle=gold["handle"]) == after

    desk.rate()
    earlier = desk.back(2)
    assert (earlier["text"], earlier["answers"], list(earlier)) == (gold["text"], answers("joy"), list(desk.back(1)))
    now = desk.turn
    assert desk.rate("history", handle=earlier["handle"]) == now
    assert desk.rate("joy", handle=gold["handle"]) == now  # a delayed copy of the first request
    assert desk.back(1)["answers"] == answers("history")
    stale = {"handle": gold["handle"], "answers": answers("economy")}
    assert desk.client.post(desk.api + "ratings/", stale, content_type="application/json").status_code == 409

    second = desk.until_gold()
    assert desk.skip()["progress"] == second["progress"]
    assert second["text"] not in [turn["text"] for turn in desk.work()]


def test_a_rater_under_the_mark_is_paused_after_enough_checks_and_starts_afresh(study):
    add_texts(study, 40)
    add_items(study, "gold", *VARIED, *VARIED)
    desk = Desk(arrive(open_link(study, gold_every=2, min_checks=4)), study)
    assert kinds(desk.work(desk.rate)).count("gold") == 4
    member = study.members.get()
    assert (desk.turn["state"], desk.turn["exit"]["code"], member.status) == ("paused", "HOLD1", "paused")
    assert member.status_reason == "Scored 0% on 4 gold checks, under the mark of 50%"

    rater_status.set_status(study, [member], "active")
    desk.next()
    assert kinds(desk.work()).count("gold") == 8 and desk.turn["exit"]["code"] == "DONE1"
    assert_books_balance(study)


@pytest.mark.parametrize("kind", ["practice", "gold"])
def test_nobody_meets_a_text_both_as_an_item_and_as_itself(study, invited, kind):
    early = invited("early")
    copied = [early.turn["text"], early.rate()["text"], "Text number 3.", "Text number 4."]
    items.save(study, [Item(kind=kind, body=body, values={"joy": 0}) for body in dict.fromkeys(copied)])
    joining.change_settings(study, gold_every=2)
    for desk, before in ((early, copied[:1]), (invited("late"), [])):
        met = before + [turn["text"] for turn in desk.work()]
        assert len(met) == len(set(met)) >= 22
    assert Trial.objects.filter(member__name="late").exists()


def test_a_label_from_a_newer_codebook_is_not_marked_and_the_quota_carries_over(study):
    add_texts(study, 6)
    add_items(study, "test", ("culture",))
    link = open_link(study, quota=3, pass_mark=100)
    begun = Desk(arrive(link), study)
    begun.rate_well(), begun.rate()
    themes, emotions = study.codebook.questions
    wider = replace(
        study.codebook, questions=(replace(themes, labels=(*themes.labels, Label("food", "Food"))), emotions)
    )
    rounds.start_round(study, CodebookVersion.objects.create(study=study, version=2, spec=wider.to_dict()), 3)

    assert Desk(arrive(link, "?PID=p2"), study).rate("culture", "food")["text"].startswith("Text")
    begun.next()
    assert len(begun.work()) == 2 and Rating.objects.count() == 3


def test_a_removed_item_is_not_given_and_a_late_answer_to_it_does_no_harm(study, invited):
    (item,) = add_items(study, "test", ("joy",))
    desk = invited()
    handle = desk.turn["handle"]
    items.remove(item)
    assert kinds([desk.next(), desk.rate(handle=handle)]) == ["Text", "Text"]


def test_a_crowd_costs_a_rating_one_query_and_other_studies_none(study, invited):
    def queries(desk):
        with CaptureQueriesContext(connection) as captured:
            desk.rate()
        return [query["sql"] for query in captured]

    desk = invited()
    plain = queries(desk)
    assert not any("labeling_participant" in sql or "labeling_crowd" in sql for sql in plain)
    add_items(study, "gold", *VARIED)
    joining.change_settings(study, gold_every=1000)
    desk.rate()
    assert len(queries(desk)) == len(plain) + 1
