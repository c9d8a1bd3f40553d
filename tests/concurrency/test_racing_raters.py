import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress

import pytest
from django.db import IntegrityError, connection

from labeling.db import lock_round, writing
from labeling.models import Hold, Rating, Skip
from labeling.rating import queue, rounds, submitting
from labeling.studies import backgrounds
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
from tests.site import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def at_once(action, items):
    """Run `action` on each item in a thread of its own, all starting together."""
    gate = threading.Barrier(len(items))

    def run(item):
        try:
            gate.wait()
            return action(item)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(run, items))


def test_five_raters_asking_at_once_get_three_holds(study):
    add_texts(study, 1)
    turns = at_once(queue.next_text, [add_member(study, f"rater{n}") for n in range(5)])
    assert Counter(turn.state for turn in turns) == {"text": 3, "wait": 2}
    assert Hold.objects.count() == 3


def test_one_rating_sent_four_times_at_once_is_stored_once(study):
    add_texts(study, 2)
    member = add_member(study, "rater1")
    handle = queue.next_text(member).handle
    turns = at_once(lambda _: submitting.submit(member, handle, answers("joy")), range(4))
    assert len({turn.handle for turn in turns}) == Rating.objects.count() == 1


def test_three_ratings_of_one_text_at_once_are_all_counted(study):
    add_texts(study, 1)
    members = [add_member(study, f"rater{n}") for n in range(3)]
    handles = {member: queue.next_text(member).handle for member in members}
    at_once(lambda member: submitting.submit(member, handles[member], answers("joy")), members)
    assert Rating.objects.counted().count() == 3
    assert_books_balance(study)


def meet_before(monkeypatch, step, n_threads, seconds):
    """Make each thread wait for the others between what it has read and the step of the queue that writes."""
    owner = queue._Claim if step == "_hold" else queue
    barrier, write = threading.Barrier(n_threads, timeout=seconds), getattr(owner, step)

    def wait_then_write(*args, **kwargs):
        with suppress(threading.BrokenBarrierError):
            barrier.wait()
        return write(*args, **kwargs)

    monkeypatch.setattr(owner, step, wait_then_write)
    return barrier


# Each race above, the step that writes, its threads, and how it fails with no lock. In the first two, the tables' own
# constraints refuse the fourth seat and the second rating. In the third, nothing but the test notices the lost counts.
RACES = {
    "holds": (test_five_raters_asking_at_once_get_three_holds, "_hold", 5, IntegrityError, "open_seats"),
    "repeats": (test_one_rating_sent_four_times_at_once_is_stored_once, "fill_seat", 4, IntegrityError, "revision"),
    "counts": (test_three_ratings_of_one_text_at_once_are_all_counted, "fill_seat", 3, AssertionError, None),
}


@pytest.mark.parametrize("name", RACES)
def test_the_lock_lets_no_second_thread_in_between_reading_and_writing(study, monkeypatch, name):
    race, step, n_threads, _, _ = RACES[name]
    barrier = meet_before(monkeypatch, step, n_threads, seconds=1)
    race(study)
    assert barrier.broken  # The first thread waited in vain.


@pytest.mark.parametrize("name", RACES)
def test_control_each_race_is_lost_with_the_locking_off(study, monkeypatch, name):
    race, step, n_threads, failure, message = RACES[name]
    # SQLite's lock is taken by `writing`, and PostgreSQL's lasts only as long as the transaction that it opens.
    monkeypatch.setattr(queue, "writing", nullcontext)
    monkeypatch.setattr(submitting, "writing", nullcontext)
    barrier = meet_before(monkeypatch, step, n_threads, seconds=30)
    with pytest.raises(failure, match=message):
        race(study)
    assert not barrier.broken


def work(member):
    chance, accepted = random.Random(member.name), set()
    browser, other_tab = client_for(member), client_for(member)

    def post(route, body=None, client=browser):
        reply = client.post(f"/api/v1/studies/study/{route}/", body or {}, content_type="application/json")
        assert reply.status_code == 200, reply.content
        return reply.json()

    turn = post("next")
    for _ in range(400):
        if turn["state"] == "done":
            return len(accepted)
        event, body = chance.random(), {"handle": turn.get("handle"), "answers": answers("culture")}
        if turn["state"] == "wait":
            threading.Event().wait(0.2)
            turn = post("next")
        elif event < 0.1:
            turn = post("skips", {"handle": turn["handle"], "reason": "other"})
        else:
            if event < 0.25:
                with writing():
                    expire_holds(member=member)
            if event > 0.8:
                at_once(lambda client, body=body: post("ratings", body, client), [browser, other_tab])
            turn = post("ratings", body)
            accepted.add(body["handle"])
    pytest.fail(f"{member.name} never finished")


def test_twenty_raters_with_double_submits_skips_and_expiries(study):
    add_texts(study, 100)
    members = [add_member(study, f"rater{n}") for n in range(20)]

    n_accepted = sum(at_once(work, members))
    counted = list(Rating.objects.counted().values_list("text", "member"))
    assert len(set(counted)) == len(counted)
    assert Counter(Counter(text for text, _ in counted).values()) == {3: 100}
    assert Rating.objects.count() == n_accepted
    assert Skip.objects.exists()
    assert_books_balance(study)


def test_twenty_raters_of_mixed_backgrounds_fill_every_seat_with_someone_who_may(study):
    cities = {"NG": "Lagos, Nigeria", "PE": "Lima, Peru"}
    about = {
        text.pk: (country, language)
        for country, city in cities.items()
        for language in ("en", "es")
        for text in add_texts_about(study, city, 5, language=language)
    }
    backgrounds.set_matching(study, language_column="language", local_raters=2)
    known = [(["NG", "PE", "NG PE", "FR"][n % 4], ["en", "es", "en es", "en es", "es en"][n % 5]) for n in range(20)]
    members = {add_rater_from(study, f"rater{n}", *each): each for n, each in enumerate(known)}
    assert sum(at_once(work, list(members))) == Rating.objects.count()
    for rating in Rating.objects.select_related("member"):
        (country, language), (countries, languages) = about[rating.text_id], members[rating.member]
        assert language in languages
        assert country in countries or rating.state != "local"
    seated = Counter(Rating.objects.values_list("text", "state"))
    assert all(seated[text, "counted"] == 3 and seated[text, "local"] >= 2 for text in about)
    assert_books_balance(study)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one lock for everything")
def test_a_late_rating_and_a_rater_who_waited_for_the_new_round_do_not_deadlock(study):
    add_texts(study, 2)
    late, waiting = add_member(study, "late"), add_member(study, "waiting")
    handle = queue.next_text(late).handle
    opened, has_waited, late_has_lock = threading.Event(), threading.Event(), threading.Event()

    def someone_waits():
        with connection.cursor() as sql:
            sql.execute("SELECT pg_stat_clear_snapshot()")
            sql.execute(
                "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
            )
            return sql.fetchone()

    def open_round():
        with writing():
            rounds.start_round(study, study.round.codebook, 3)
            opened.set()
            eventually(someone_waits)

    def pause_after_locking(execute, sql, *rest):
        result = execute(sql, *rest)
        if "FOR NO KEY UPDATE" in sql and not has_waited.is_set():
            has_waited.set()
            eventually(lambda: late_has_lock.is_set() or someone_waits())
        return result

    def ask_meanwhile():
        opened.wait(60)
        with connection.execute_wrapper(pause_after_locking):
            assert queue.next_text(waiting).round.number == 2

    def rate_late():
        has_waited.wait(60)
        with writing():
            lock_round(study)
            late_has_lock.set()
            submitting.submit(late, handle, answers("joy"))

    at_once(lambda step: step(), [open_round, ask_meanwhile, rate_late])
    assert Rating.objects.counted().get().round.number == 1
