"""Shortcuts for building a study in a test."""

import csv
import io
from collections import Counter
from datetime import timedelta

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from analysis.exports import TABLES
from labeling.db import lock_round, writing
from labeling.jobs import runner
from labeling.models import Batch, Hold, Job, Member, Rating, Text
from labeling.rating import queue, rounds, submitting
from labeling.studies import backgrounds, places
from labeling.tables.options import Options


def add_texts(study, count, **fields):
    """Publish `count` plain texts, with ids t0, t1..."""
    start = study.texts.count()
    batch = Batch.objects.create(study=study, kind="texts")
    texts = Text.objects.bulk_create(
        Text(study=study, batch=batch, key=f"t{n}", **{"body": f"Text number {n}.", **fields})
        for n in range(start, start + count)
    )
    rounds.publish(batch)
    return texts


def add_texts_about(study, city, count, **cells):
    """`add_texts` with a place, such as "Lagos, Nigeria", and further columns."""
    (place,) = places.place_ids(study, [("", "", city)]).values()
    texts = add_texts(study, count, place_id=place, extra=cells)
    Batch.objects.filter(texts=texts[0]).update(columns=list(cells))
    with writing():
        rounds.rematch(lock_round(study))
    return texts


def add_rater_from(study, name, countries="", languages=""):
    """Each of the last two is codes with spaces between."""
    member = add_member(study, name)
    backgrounds.correct(member, {"country": countries.split(), "language": languages.split()})
    return member


def add_member(study, name, role="rater"):
    user = User.objects.create_user(f"{study.slug}-{name}")
    return Member.objects.create(study=study, user=user, name=name, role=role)


def client_for(member):
    client = Client()
    client.force_login(member.user, backend="django.contrib.auth.backends.ModelBackend")
    return client


def run_jobs():
    """Do what a worker would. A job that fails is left failed, for the test to look at."""
    while job := Job.objects.filter(state="running").order_by("pk").first():
        try:
            runner.run_now(job)
        except ValueError:
            assert not Job.objects.filter(pk=job.pk, state="running").exists()


def answers(*labels):
    """A form of the default codebook with these labels ticked."""
    emotions = {"joy", "hardship", "sadness"}
    return {"themes": [x for x in labels if x not in emotions], "emotions": [x for x in labels if x in emotions]}


def rate(member, *labels):
    """Take the member's next text and rate it. Returns the turn that was rated."""
    turn = queue.next_text(member)
    submitting.submit(member, turn.handle, answers(*labels))
    return turn


def expire_holds(**which):
    Hold.objects.filter(**which).update(expires_at=timezone.now() - timedelta(seconds=1))


def exported(study, table, **options):
    """The rows of an exported CSV file, as dictionaries."""
    data = b"".join(TABLES[table].make(study, Options(**options)).write("csv"))
    return list(csv.DictReader(io.StringIO(data.decode(), newline="")))


def assert_books_balance(study):
    """The queue's running totals equal a count from the rows themselves."""
    for round in study.rounds.all():
        _assert_round_balances(round)
        _assert_local_seats_balance(round)


def _assert_round_balances(round):
    rated = Counter(Rating.objects.counted().filter(round=round).values_list("text", flat=True))
    held = Counter(round.holds.filter(is_local=False).values_list("slot__text", flat=True))
    drawn = []
    for slot in round.slots.all():
        assert slot.n_ratings == rated[slot.text_id]
        seats = round.raters - rated[slot.text_id] - held[slot.text_id]
        assert slot.open_seats == (max(seats, 0) if slot.drawn else 0)
        drawn += [min(slot.n_ratings, round.raters)] * slot.drawn
    assert (round.n_texts, round.n_filled, round.n_complete) == (len(drawn), sum(drawn), drawn.count(round.raters))


def _assert_local_seats_balance(round):
    given = Rating.objects.filter(round=round, state="local").exclude(member__status="excluded")
    rated = Counter(given.values_list("text", flat=True))
    held = Counter(round.holds.filter(is_local=True).values_list("slot__text", flat=True))
    n_seats = n_filled = 0
    for slot in round.slots.all():
        seats = round.local_raters if slot.drawn and slot.local_audience else 0
        assert slot.n_local_ratings == rated[slot.text_id]
        assert slot.open_local_seats == max(seats - rated[slot.text_id] - held[slot.text_id], 0)
        n_seats, n_filled = n_seats + seats, n_filled + min(rated[slot.text_id], seats)
    assert (round.n_local_seats, round.n_local_filled) == (n_seats, n_filled)
