"""The text that a rating page has in hand, to show without waiting for the network."""

import re

import pytest
from django.db import connection

from labeling.crowd import items, joining, rater_status
from labeling.models import Hold, Rating
from labeling.models.crowd import Item
from labeling.packets import seats
from labeling.rating import queue, rounds, seeking, submitting
from labeling.studies import backgrounds
from labeling.tables.progress import progress
from tests.crowd import Desk, add_items, arrive, open_link
from tests.helpers import (
    add_member,
    add_rater_from,
    add_texts,
    add_texts_about,
    answers,
    assert_books_balance,
    client_for,
    expire_holds,
)

GOLD = [("culture",), ("economy", "joy"), ("history",), ("sadness",), ("geography", "hardship"), ("government",)]


def looking_ahead(client, study):
    client.defaults["HTTP_X_AHEAD"] = "1"
    return Desk(client, study)


def desk_of(study, name):
    return looking_ahead(client_for(add_member(study, name)), study)


def assert_each_was_announced(turns):
    for before, turn in zip(turns, turns[1:], strict=False):
        assert (before["ahead"]["handle"], before["ahead"]["html"]) == (turn["handle"], turn["html"])


def test_the_text_ahead_has_a_seat_and_comes_next_whatever_happens_to_this_one(study):
    add_texts(study, 4)
    desk = desk_of(study, "Ann")
    first = desk.turn
    assert desk.next() == first and (Hold.objects.count(), progress(study).n_working) == (2, 1)
    second = desk.rate("joy")
    assert desk.rate("joy", handle=first["handle"]) == second
    assert desk.rate("history", handle=desk.back(1)["handle"]) == second
    turns = [first, second, desk.skip(), desk.rate()]
    assert_each_was_announced(turns)
    assert "ahead" not in desk.turn and desk.rate()["state"] == "done"
    assert len({turn["text"] for turn in turns}) == 4
    assert_books_balance(study)


def test_a_client_that_does_not_ask_gets_none_and_one_that_has_the_text_is_not_sent_it_again(study):
    add_texts(study, 4)
    ann = add_member(study, "Ann")
    plain = Desk(client_for(ann), study)
    assert "ahead" not in plain.turn and Hold.objects.count() == 1
    desk = looking_ahead(client_for(ann), study)
    desk.client.defaults["HTTP_X_IN_HAND"] = in_hand = desk.turn["ahead"]["handle"]
    assert desk.rate()["handle"] == in_hand and "html" not in desk.turn and "html" in desk.turn["ahead"]
    plain.next()
    assert plain.rate()["text"] == desk.turn["ahead"]["text"]


def test_a_rater_with_nothing_else_takes_the_seat_and_does_not_wait(study):
    rounds.set_raters(study, 1)
    add_texts(study, 2)
    ann = desk_of(study, "Ann")
    wanted = ann.turn["ahead"]
    ben = desk_of(study, "Ben")
    assert ben.turn["text"] == wanted["text"]
    assert ann.rate()["state"] == "wait"
    ann.rate(handle=wanted["handle"]), ben.rate()
    assert sorted(Rating.objects.values_list("member__name", "state")) == [
        ("Ann", "counted"),
        ("Ann", "surplus"),
        ("Ben", "counted"),
    ]
    assert_books_balance(study)


def test_a_paid_newcomer_is_not_turned_away_for_a_seat_that_is_held_ahead(study):
    rounds.set_raters(study, 1)
    add_texts_about(study, "Lagos, Nigeria", 2)
    backgrounds.set_matching(study, locals_only=True)
    link = open_link(study, quota=5)
    wanted = queue.next_text(add_rater_from(study, "Ann", "NG"), ahead=True).ahead
    arrive(link)
    newcomer = study.members.latest("pk")
    backgrounds.correct(newcomer, {"country": ["NG"]})
    assert queue.next_text(add_rater_from(study, "Ben", "NO")).state == "done"
    assert queue.next_text(newcomer).text_id == wanted.text_id


def test_none_is_given_when_the_others_will_soon_need_every_seat(study):
    rounds.set_raters(study, 1)
    add_texts(study, 4)
    queue.next_text(add_member(study, "Ann"))
    ben = desk_of(study, "Ben")
    assert "ahead" in ben.turn and "ahead" not in ben.rate()


@pytest.mark.parametrize("how", ["expiry", "pause"])
def test_both_seats_come_free_together(study, how):
    add_texts(study, 3)
    ann = add_member(study, "Ann")
    queue.next_text(ann, ahead=True)
    expire_holds() if how == "expiry" else rater_status.set_status(study, [ann], "paused")
    queue.next_text(add_member(study, "Ben"))
    assert not ann.holds.exists()
    assert_books_balance(study)


def test_fewer_raters_per_text_cost_a_seat_ahead_before_one_in_use(study):
    add_texts(study, 9)
    ann, ben = add_member(study, "Ann"), add_member(study, "Ben")
    ahead = queue.next_text(ann, ahead=True).ahead
    assert submitting.skip(ben, queue.next_text(ben).handle, "other").text_id == ahead.text_id
    rounds.set_raters(study, 1)
    assert ben.hold.slot.text_id == ahead.text_id


@pytest.mark.parametrize("skips", [False, True])
def test_gold_checks_are_announced_like_any_text_and_fall_as_often(study, skips):
    add_texts(study, 12)
    add_items(study, "gold", *GOLD)
    joining.change_settings(study, gold_every=2)
    desk = desk_of(study, "Ann")

    def act():
        turn = desk.turn
        assert desk.next() == turn
        desk.skip() if skips and turn["text"].endswith(("1.", "2.", "history")) else desk.rate_well()

    turns = desk.work(act)
    assert_each_was_announced(turns)
    assert len({turn["text"] for turn in turns}) == len(turns) == 18
    assert len({(*turn, *turn["ahead"], re.sub("[0-9a-f]", "0", turn["ahead"]["handle"])) for turn in turns[:-1]}) == 1
    is_gold = [turn["text"].startswith("gold") for turn in turns]
    assert skips or [sum(is_gold[n : n + 2]) for n in range(0, 12, 2)] == [1] * 6
    assert_books_balance(study)


def test_a_gold_copy_of_the_text_on_the_page_is_not_the_one_ahead(study):
    texts = add_texts(study, 6)
    items.save(study, [Item(kind="gold", body=text.body, values={"joy": 0}) for text in texts])
    joining.change_settings(study, gold_every=2)
    for name in ("Ann", "Ben", "Cy"):
        met = [turn["text"] for turn in desk_of(study, name).work()]
        assert len(met) == len(set(met))


def test_none_is_given_in_training_or_past_the_quota(study):
    add_texts(study, 9)
    add_items(study, "practice", ("joy",))
    add_items(study, "test", ("culture",))
    desk = looking_ahead(arrive(open_link(study, quota=3)), study)
    assert ["ahead" in turn for turn in desk.work()] == [False, False, True, True, False]
    assert desk.turn["exit"]["reason"] == "finished" and not Hold.objects.exists()


def test_the_text_ahead_may_be_rated_first(study):
    add_texts(study, 4)
    ann = add_member(study, "Ann")
    turn = queue.next_text(ann, ahead=True)
    after = submitting.submit(ann, turn.ahead.handle, answers(), ahead=True)
    assert after.text_id == turn.text_id and after.ahead.text_id not in (turn.text_id, turn.ahead.text_id)
    assert Rating.objects.get().state == "counted"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts the steps of SQLite's virtual machine.")
def test_a_claim_does_not_read_through_a_packets_seats(study):
    add_texts(study, 500)

    def steps_of_a_claim(name):
        member, steps = add_member(study, name), []
        connection.connection.set_progress_handler(lambda: steps.append(1), 1)
        seeking.held_ahead(queue.next_text(member, ahead=True).round, member, None)
        connection.connection.set_progress_handler(None, 1)
        return len(steps)

    before = steps_of_a_claim("Ann")
    seats.make(add_member(study, "Far"), 500, seats.today())
    assert steps_of_a_claim("Ben") < before + 500
