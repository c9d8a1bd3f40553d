import random

import pytest

from labeling.db import lock_round, writing
from labeling.models import Hold, Rating
from labeling.rating import queue, reseating, rounds, submitting
from tests.helpers import add_member, add_texts, answers, assert_books_balance, expire_holds, exported, rate


@pytest.fixture
def team(study):
    return [add_member(study, name) for name in "ABCDE"]


def set_status(member, status):
    with writing():
        member.status = status
        member.save()
        reseating.reseat(lock_round(member.study))


def test_five_raters_get_three_seats_and_a_reload_gives_the_same_one(study, team):
    add_texts(study, 1)
    turns = [queue.next_text(member) for member in team]
    assert [turn.state for turn in turns] == ["text"] * 3 + ["wait"] * 2
    assert [queue.next_text(member).handle for member in team] == [turn.handle for turn in turns]
    assert Hold.objects.count() == 3


def test_a_text_stays_open_until_it_has_three_ratings(study, team):
    (text,) = add_texts(study, 1)
    assert [rate(member).text_id for member in team[:3]] == [text.pk] * 3
    assert [queue.next_text(member).state for member in team] == ["done"] * 5


def test_a_rater_who_has_rated_all_that_is_held_is_done_not_waiting(study, team):
    add_texts(study, 1)
    rate(team[0])
    queue.next_text(team[1])
    assert queue.next_text(team[0]).state == "done"


def test_an_abandoned_seat_goes_to_another_and_the_late_answer_is_no_fourth_vote(study, team):
    a, b, c, d, _ = team
    add_texts(study, 1)
    rate(a, "joy")
    rate(b)
    abandoned = queue.next_text(c)
    assert queue.next_text(d).state == "wait"
    expire_holds()
    rate(d)
    submitting.submit(c, abandoned.handle, answers("joy"))
    assert [(row["joy"], row["n_raters"]) for row in exported(study, "majority")] == [("0", "3")]
    assert Rating.objects.get(member=c).state == "surplus"
    assert_books_balance(study)


def test_a_late_answer_takes_a_seat_that_is_still_open(study, team):
    add_texts(study, 1)
    late = queue.next_text(team[0])
    expire_holds()
    rate(team[1])
    assert not Hold.objects.exists()
    submitting.submit(team[0], late.handle, answers())
    assert study.round.n_filled == 2
    assert_books_balance(study)


def test_a_late_answer_gets_the_seat_if_its_taker_leaves_too(study, team):
    a, b, c, d, _ = team
    add_texts(study, 1)
    rate(a)
    rate(b)
    late = queue.next_text(c)
    expire_holds()
    queue.next_text(d)
    submitting.submit(c, late.handle, answers())
    expire_holds()
    assert queue.next_text(a).state == "done"
    assert [row["rater"] for row in exported(study, "ratings")] == ["A", "B", "C"]
    assert_books_balance(study)


def test_a_team_of_exactly_three_finishes_a_text_whose_hold_expired(study, team):
    a, b, c = team[:3]
    add_texts(study, 3)
    queue.next_text(c)
    expire_holds()
    for member in (a, b, c):
        for _ in range(3):
            rate(member)
    assert study.round.n_complete == 3


def test_a_skipped_text_reaches_a_rater_who_had_passed_it_and_never_the_skipper(study, team):
    add_texts(study, 2)
    first = [queue.next_text(member) for member in team[:3]][0]
    assert rate(team[3]).text_id != first.text_id
    assert submitting.skip(team[0], first.handle, "language").text_id != first.text_id
    assert queue.next_text(team[3]).text_id == first.text_id


def test_texts_complete_in_the_rounds_seeded_order(study, team):
    texts = add_texts(study, 30)
    order = [rate(team[0]).text_id for _ in texts]
    assert order != sorted(order)
    assert order == [text.pk for text in sorted(texts, key=lambda text: reseating.shuffled(1, text.key))]


def test_texts_added_later_reach_a_rater_who_was_done_and_form_a_new_wave(study, team):
    add_texts(study, 1)
    add_texts(study, 1)
    rate(team[0])
    rate(team[0])
    added = add_texts(study, 3) + add_texts(study, 2)
    assert {rate(team[0]).text_id for _ in added} == {text.pk for text in added}
    assert list(study.round.slots.order_by("text").values_list("wave", flat=True)) == [0] * 2 + [1] * 5


def test_excluding_reopens_seats_and_undoing_it_restores_the_first_three(study, team):
    add_texts(study, 1)
    for member in team[:3]:
        rate(member)
    set_status(team[0], "excluded")
    assert queue.next_text(team[0]).state == "paused"
    rate(team[3])
    assert [row["rater"] for row in exported(study, "ratings")] == ["B", "C", "D"]
    set_status(team[0], "active")
    assert [row["rater"] for row in exported(study, "ratings")] == ["A", "B", "C"]
    assert Rating.objects.count() == 4


def test_changing_the_number_of_raters_sets_ratings_aside_and_brings_them_back(study, team):
    add_texts(study, 1)
    for member in team[:3]:
        rate(member)
    rounds.set_raters(study, 2)
    assert [row["rater"] for row in exported(study, "ratings")] == ["A", "B"]
    rounds.set_raters(study, 4)
    rate(team[3])
    assert [row["rater"] for row in exported(study, "ratings")] == ["A", "B", "C", "D"]
    assert_books_balance(study)


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_events_ends_with_three_ratings_a_text(study, team, seed):
    chance = random.Random(seed)
    add_texts(study, 8)
    seen = []
    for _ in range(90):
        member, event = chance.choice(team), chance.random()
        turn = queue.next_text(member)
        if turn.state == "text":
            seen.append((member, turn.handle))
        if event < 0.4 and seen:
            rater, handle = chance.choice(seen[-12:])
            submitting.submit(rater, handle, answers())
        elif event < 0.5 and turn.state == "text" and member in team[:2]:
            submitting.skip(member, turn.handle, "other")
        elif event < 0.8:
            expire_holds(member=chance.choice(team))
        elif event < 0.9:
            set_status(member, chance.choice(["active", "excluded"]))
        elif event < 0.94:
            add_texts(study, 1)
        assert_books_balance(study)
    for member in team:
        set_status(member, "active")
    for member in team * 2:
        expire_holds()
        while queue.next_text(member).state == "text":
            rate(member)
    assert {row["n_raters"] for row in exported(study, "majority")} == {"3"}
    assert study.round.n_complete == study.texts.count()
    assert_books_balance(study)
