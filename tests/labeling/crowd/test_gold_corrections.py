"""A slip on a gold check can be put right, but a pause cannot be corrected away."""

import pytest

from labeling.crowd import rater_status
from labeling.crowd.quality import QUALITY
from tests.crowd import Desk, add_items, arrive, open_link
from tests.helpers import add_texts, answers


@pytest.fixture
def desk(study):
    add_texts(study, 30)
    add_items(study, "gold", *[("culture",)] * 8)
    return Desk(arrive(open_link(study, gold_every=2, min_checks=3)), study)


def correct_every_check(desk):
    for _ in range(3):
        earlier = next(
            e for e in map(desk.back, range(1, 20)) if e["text"][:4] == "gold" and not e["answers"]["themes"]
        )
        desk.rate("culture", handle=earlier["handle"])


def figures(study):
    return QUALITY.current(study).raters[study.members.get(role="rater").pk]


def test_corrections_after_a_pause_leave_the_flag_and_the_first_answers(study, as_admin, desk):
    desk.work(desk.rate)
    correct_every_check(desk)
    assert desk.turn["state"] == "paused" and desk.back(1)["answers"] == answers("culture")
    assert (figures(study).gold, figures(study).flags) == (0, ["gold"])
    page = as_admin.get(f"/studies/study/quality/{study.members.get(role='rater').pk}/").text
    assert page.count("Nothing applies") == page.count("Changed too late to count: Culture") == 3


def test_nor_do_they_count_once_the_rater_is_let_go_on(study, desk):
    desk.work(desk.rate)
    rater_status.set_status(study, study.members.all(), "active")
    correct_every_check(desk)
    assert desk.turn["state"] == "text" and figures(study).gold == 0


def test_a_slip_that_is_put_right_at_work_counts_and_the_admin_sees_both(study, as_admin, desk):
    desk.until_gold()
    desk.rate("joy")
    assert figures(study).gold == 0
    desk.rate("culture", handle=desk.back(1)["handle"])
    assert figures(study).gold == 1
    page = as_admin.get(f"/studies/study/quality/{study.members.get(role='rater').pk}/").text
    assert "At first: Joy" in page
