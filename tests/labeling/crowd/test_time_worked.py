from datetime import timedelta

import pytest
from django.utils import timezone

from labeling.crowd.quality import QUALITY
from labeling.exports.raters import time_worked
from labeling.tables.options import Options
from labeling.tables.subsets import Subset
from tests.crowd import Desk, add_items, arrive, open_link
from tests.helpers import add_texts


@pytest.fixture
def wait(monkeypatch):
    """Moves the clock, which otherwise stands still."""
    now = [timezone.now()]

    class Clock:
        now = staticmethod(lambda tz: now[0])

    def move(**how_long):
        now[0] += timedelta(**how_long)

    monkeypatch.setattr(timezone, "datetime", Clock)
    return move


@pytest.fixture
def desk(study, wait):
    add_texts(study, 9)
    add_items(study, "gold", ("joy",), ("sadness",))
    return Desk(arrive(open_link(study, quota=4, gold_every=2)), study)


def minutes(study):
    table = time_worked(Subset(study, Options()))
    (row,) = table.rows
    return row[table.columns.index("minutes_worked")]


def finish(desk, wait):
    desk.work(lambda: (wait(minutes=1), desk.rate(seconds=40)))


@pytest.mark.parametrize("kind", ["Text", "gold"])
def test_a_correction_after_finishing_adds_only_its_own_time(study, desk, wait, kind):
    finish(desk, wait)
    assert minutes(study) == 4
    for label in ("culture", "economy"):
        wait(minutes=14)
        earlier = next(each for each in map(desk.back, range(1, 5)) if each["text"].startswith(kind))
        desk.rate(label, handle=earlier["handle"], seconds=30)
    assert minutes(study) == 5


def test_a_correction_cannot_claim_more_than_the_time_that_passed(study, desk, wait):
    finish(desk, wait)
    wait(seconds=30)
    desk.rate("culture", handle=desk.back(1)["handle"], seconds=900)
    assert minutes(study) == 4.5


def test_a_correction_between_texts_costs_the_rater_nothing(study, desk, wait):
    wait(minutes=1), desk.rate(seconds=40)
    wait(minutes=10), desk.rate("culture", handle=desk.back(1)["handle"], seconds=5)
    finish(desk, wait)
    assert minutes(study) == 14


def test_the_pages_show_whole_minutes(study, as_admin, desk, wait):
    wait(seconds=41)
    finish(desk, wait)
    QUALITY.current(study)
    assert ">5</td>" in as_admin.get("/studies/study/quality/").text
    page = as_admin.get(f"/studies/study/quality/{study.members.get(role='rater').pk}/").text
    assert ">5</span>minutes worked" in page
