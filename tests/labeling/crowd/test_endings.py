"""Only finished work gets the completion code, and nobody who worked is left without a way to be paid."""

import pytest

from labeling.crowd import joining, rater_status
from labeling.rating import queue, rounds
from tests.crowd import Desk, add_items, arrive, open_link
from tests.helpers import add_member, add_texts, rate

FIRST = "?PID=p1&STUDY_ID=batch1&SID=session-of-task-1"
SECOND = "?PID=p1&STUDY_ID=batch2&SID=session-of-task-2"


def ending(desk):
    """The reason and the code, once it is known that the page has words for them."""
    way_out = desk.next()["exit"]
    assert f'data-state="{way_out["reason"]}"' in desk.client.get("/studies/study/rate/").text
    assert way_out["code"] == "DONE1" or "DONE1" not in way_out["url"]
    return way_out["reason"], way_out["code"]


@pytest.mark.parametrize(
    ("n_rated", "wanted"), [(0, ("skipped", "HOLD1")), (1, ("skipped", "HOLD1")), (3, ("no_texts", "DONE1"))]
)
def test_running_out_by_skipping_most_texts_goes_to_review(study, n_rated, wanted):
    add_texts(study, 6)
    desk = Desk(arrive(open_link(study)), study)
    for _ in range(n_rated):
        desk.rate()
    desk.work(desk.skip)
    assert ending(desk) == wanted


@pytest.mark.parametrize(("trains", "wanted"), [(False, ("full", "")), (True, ("full_after_training", "HOLD1"))])
def test_joining_as_the_last_seat_goes(study, trains, wanted):
    rounds.set_raters(study, 1)
    add_texts(study, 1)
    add_items(study, "practice", *[("joy",)] * trains)
    client = arrive(open_link(study), FIRST)
    rate(add_member(study, "lead", "researcher"))
    desk = Desk(client, study)
    desk.work()
    assert ending(desk) == wanted

    add_texts(study, 1)
    client.get(open_link(study) + SECOND)
    assert desk.next()["state"] == "text"


@pytest.fixture
def last_check(study):
    """A rater whose quota ends with their third wrong gold check, which is on the screen."""
    add_texts(study, 10)
    add_items(study, "gold", *[("joy",)] * 3)
    desk = Desk(arrive(open_link(study, gold_every=2, min_checks=3)), study)
    for _ in range(2):
        desk.until_gold(), desk.rate()
    joining.joined(study).update(quota=desk.until_gold()["progress"]["mine"] + 1)
    return desk


def test_failing_the_last_gold_check_waits_for_the_admin(study, last_check):
    stale = study.members.get()
    last_check.rate()
    queue.next_text(stale)  # a request that read the member before the pause
    assert ending(last_check) == ("in_review", "HOLD1")
    rater_status.set_status(study, study.members.all(), "active")
    assert ending(last_check) == ("finished", "DONE1")


@pytest.mark.parametrize(
    "again",
    [SECOND, FIRST.replace("batch1", "batch2"), FIRST.replace("task-1", "task-2")],
    ids=["both", "study", "sid"],
)
def test_a_finished_rater_gets_no_code_for_a_second_task_and_keeps_the_first(study, again):
    add_texts(study, 5)
    link = open_link(study, quota=1)
    desk = Desk(arrive(link, FIRST), study)
    desk.work()
    joining.change_settings(study, completion_code="DONE2")
    desk.client.get(link + again)
    assert ending(desk) == ("repeat", "") and desk.turn["exit"]["url"] == ""
    desk.client.get(link + FIRST)
    assert ending(desk) == ("finished", "DONE1")


def test_a_second_task_is_noticed_in_another_browser_too(study):
    add_texts(study, 5)
    link = open_link(study, quota=1)
    Desk(arrive(link, FIRST), study).work()
    assert ending(Desk(arrive(link, FIRST.replace("batch1", "batch2")), study)) == ("repeat", "")


def test_work_that_is_finished_under_a_second_task_is_paid_under_it(study):
    add_texts(study, 5)
    link = open_link(study, quota=2)
    desk = Desk(arrive(link, FIRST), study)
    desk.rate()
    desk.client.get(link + SECOND)
    desk.work()
    desk.client.get(link + SECOND), desk.client.get(link + "?PID=p1")
    assert ending(desk) == ("finished", "DONE1")
    desk.client.get(link + FIRST)
    assert ending(desk) == ("repeat", "")


@pytest.mark.parametrize("return_url", ["https://example.org/end?cc={code}", "https://example.org/complete"])
def test_a_rater_with_no_code_is_told_what_to_quote_to_the_researcher(study, return_url):
    add_texts(study, 5)
    add_items(study, "test", ("joy",))
    desk = Desk(arrive(open_link(study, screen_out_code="", return_url=return_url)), study)
    desk.work(desk.rate)
    assert desk.turn["exit"] == {"reason": "failed", "code": "", "url": "", "name": study.members.get().name}


def test_the_admin_is_told_of_a_missing_review_code_and_sees_each_ending(study, as_admin):
    add_texts(study, 2)
    desk = Desk(arrive(open_link(study, review_code="")), study)
    desk.work(desk.skip)
    page = as_admin.get("/studies/study/crowd/").text
    assert "There is no review code" in page and "1 joined, 0 finished, 1 skipped most texts" in page
