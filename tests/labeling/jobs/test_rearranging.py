"""Changes that take many steps. `test_any_order.py` mixes them with everything else."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest
from django.db import OperationalError

from labeling import db
from labeling.crowd import rater_status
from labeling.errors import Conflict, UserError
from labeling.imports import undoing
from labeling.imports.importing import import_files, start_import
from labeling.imports.options import ImportOptions
from labeling.jobs import dispatch, rearranging, runner
from labeling.models import Batch, Crowd, Job, Participant, Rating, Slot
from labeling.rating import queue, reseating, rounds, sampling, strata, submitting
from labeling.studies import codebooks
from labeling.tables.subsets import Subset
from tests.helpers import add_member, add_texts, answers, assert_books_balance, client_for, exported, rate, run_jobs
from tests.killing import one_text_a_step, take_steps


@pytest.fixture
def large(study):
    add_texts(study, 8)
    with one_text_a_step():
        yield study


def cut_short():
    """The process dies as soon as its decision is stored."""
    return patch.object(rearranging, "_go_ahead", lambda study: None)


def write(path, *lines):
    path.write_text("\n".join(lines))
    return [path]


def test_no_transaction_writes_more_slots_than_a_step_holds(large, tmp_path):
    ann, most = add_member(large, "Ann"), []
    for _ in range(6):
        rate(ann, "joy")
    turn = db._turn_to_write

    def slots():
        return set(Slot.objects.values_list())

    @contextmanager
    def watched():
        before = slots()
        with turn():
            yield
        most.append(len({row[0] for row in before ^ slots()}))

    texts = write(tmp_path / "texts.csv", "id,text", *(f"n{n},New text {n}." for n in range(6)))
    ratings = write(tmp_path / "ratings.csv", "id,rater,joy", *(f"t{n},Guest,1" for n in range(8)))
    with patch.object(db, "_turn_to_write", watched):
        rounds.set_raters(large, 2)
        rater_status.set_status(large, [ann], "excluded")
        for files, kind in ((texts, "texts"), (ratings, "ratings")):
            import_files(large, files, ImportOptions(kind))
            undoing.undo(Batch.objects.latest("pk"))
        codebooks.open_round(large, 4)
        sampling.draw_sample(large, 6)
    assert max(most) == 1 and sum(most) > 40
    assert_books_balance(large)


def test_a_rater_gets_only_drawn_texts_before_the_draw_has_reached_their_slots(large):
    ann = add_member(large, "Ann")
    with cut_short():
        sampling.draw_sample(large, 2, seed=3)
    rated = {rate(ann).text_id, rate(ann).text_id}
    assert large.round.slots.filter(drawn=True).count() > 2
    assert queue.next_text(ann).state == "wait"
    rearranging.finish(large)
    assert set(large.round.slots.filter(drawn=True).values_list("text", flat=True)) == rated
    assert queue.next_text(ann).state == "done"


def test_a_text_rated_while_a_draw_is_planned_is_in_the_sample(large):
    ann, read, rated = add_member(large, "Ann"), strata.Strata.read, []

    def read_as_ann_rates(*arguments, **options):
        read(*arguments, **options)
        rated.extend(rate(ann).text_id for _ in range(3))

    with patch.object(strata.Strata, "read", read_as_ann_rates):
        draw = sampling.draw_sample(large, 3, seed=3)
    assert set(large.round.slots.filter(drawn=True).values_list("text", flat=True)) == set(rated)
    assert [stratum["before"] for stratum in draw.strata] == [3]


def test_a_plan_is_made_again_if_an_admin_changed_the_study_meanwhile(large):
    read, more = strata.Strata.read, [4]

    def read_as_texts_come(*arguments, **options):
        read(*arguments, **options)
        if more:
            add_texts(large, more.pop())

    with patch.object(strata.Strata, "read", read_as_texts_come):
        draw = sampling.draw_sample(large, 3)
    assert sum(stratum["texts"] for stratum in draw.strata) == 12
    assert large.round.n_texts == 3


def test_an_undo_asks_again_if_its_texts_were_first_rated_while_it_was_planned(large, tmp_path):
    import_files(large, write(tmp_path / "texts.csv", "id,text", *(f"n{n},New text {n}." for n in range(2))))
    ann, loss, left = add_member(large, "Ann"), undoing.Removal.loss, [10]

    def count_as_ann_rates(removal):
        found = loss(removal)
        for _ in range(left.pop() if left else 0):
            rate(ann)
        return found

    with patch.object(undoing.Removal, "loss", count_as_ann_rates), pytest.raises(undoing.AnswersWouldGo):
        undoing.undo(Batch.objects.latest("pk"))
    assert Rating.objects.count() == 10


def test_fewer_raters_per_text_holds_from_the_moment_it_is_stored(large):
    ann, ben = add_member(large, "Ann"), add_member(large, "Ben")
    first = rate(ann)
    late = queue.next_text(ben)
    assert late.text_id == first.text_id
    with cut_short():
        rounds.set_raters(large, 1)
    submitting.submit(ben, late.handle, answers("joy"))
    assert Rating.objects.get(member=ben).state == "surplus"
    rearranging.finish(large)
    assert_books_balance(large)


def test_a_paid_rater_is_not_sent_away_while_seats_are_still_opening(study):
    add_texts(study, 3)
    rounds.set_raters(study, 1)
    ann, ben = add_member(study, "Ann"), add_member(study, "Ben")
    for _ in range(3):
        rate(ann)
    Crowd.objects.create(study=study)
    study.has_crowd = True
    study.save()
    Participant.objects.update_or_create(member=ben, defaults={"quota": 2, "qualified": True})
    with one_text_a_step(), cut_short():
        rounds.set_raters(study, 2)
    reply = client_for(ben).post("/api/v1/studies/study/next/").json()
    assert (reply["state"], reply["ask_again_seconds"]) == ("wait", 2)
    rearranging.finish(study)
    assert client_for(ben).post("/api/v1/studies/study/next/").json()["state"] == "text"


def test_no_table_is_made_from_a_change_that_is_half_done(large):
    for name in ("Ann", "Ben"):
        member = add_member(large, name)
        for _ in range(8):
            rate(member, "joy")
    with cut_short():
        rounds.set_raters(large, 1)
    take_steps(large, 4)
    assert 8 < Rating.objects.counted().count() < 16
    with pytest.raises(Conflict, match="still being carried out"):
        Subset(large).data  # noqa: B018
    assert {row["rater"] for row in exported(large, "ratings")} == {"Ann"}


def test_a_worker_finishes_what_a_dead_process_left_and_pages_say_so_until_then(large, as_admin):
    with cut_short():
        rounds.set_raters(large, 5)
    assert "still being carried out" in as_admin.get("/studies/study/").text
    dispatch.upkeep()
    run_jobs()
    assert set(large.round.slots.values_list("open_seats", flat=True)) == {5}
    assert "still being carried out" not in as_admin.get("/studies/study/").text


def test_a_page_leaves_a_long_change_to_a_worker(large, monkeypatch):
    for module in (runner, rearranging):
        monkeypatch.setattr(module, "is_web_process", lambda: True)
    monkeypatch.setattr(runner, "PAGE_WAITS_SECONDS", 0)
    rounds.set_raters(large, 5)
    assert rearranging.is_under_way(large) and Job.objects.get().state == "running"
    run_jobs()
    assert not rearranging.is_under_way(large)
    assert_books_balance(large)


def test_a_full_disk_leaves_the_change_to_be_finished_later(large):
    full = patch.object(reseating, "settle", side_effect=OperationalError("database or disk is full"))
    with full, pytest.raises(UserError, match="will be carried out later. The disk is full"):
        rounds.set_raters(large, 5)
    rearranging.finish(large)
    assert set(large.round.slots.values_list("open_seats", flat=True)) == {5}


@pytest.mark.parametrize("n_steps", range(0, 40, 3))
def test_an_undo_that_is_cut_short_anywhere_ends_the_same(study, tmp_path, n_steps):
    import_files(study, write(tmp_path / "a.csv", "id,text,kind", *(f"t{n},Text {n}.,old" for n in range(5))))
    first = Batch.objects.get()
    import_files(study, write(tmp_path / "b.csv", "id,text,kind", *(f"t{n},Text {n}.,new" for n in range(3, 6))))
    lines = (f"t{n},Guest,1" for n in range(6))
    import_files(study, write(tmp_path / "c.csv", "id,rater,joy", *lines), ImportOptions("ratings"))
    ann = add_member(study, "Ann")
    for _ in range(6):
        rate(ann)
    with one_text_a_step():
        with cut_short():
            undoing.undo(first, with_answers=True)
        take_steps(study, n_steps)
        rearranging.finish(study)
    run_jobs()
    assert sorted(study.texts.values_list("key", "extra")) == [(f"t{n}", {"kind": "new"}) for n in (3, 4, 5)]
    assert dict(study.round.cursors.values_list("member__name", "n_ratings")) == {"Ann": 6, "Guest": 3}
    assert (Rating.with_staged.count(), ann.removed_work.count()) == (6, 3)
    assert Batch.objects.get(files=["b.csv"]).summary["inherited"] == 2
    assert_books_balance(study)


@pytest.mark.parametrize("action", ["pause", "cancel"])
def test_an_import_that_is_in_the_study_does_not_seem_to_have_been_stopped(large, tmp_path, action):
    admin = add_member(large, "Boss", "admin")
    job = start_import(large, write(tmp_path / "texts.csv", "id,text", *(f"n{n},New text {n}." for n in range(4))))

    def stop_it(study):
        with pytest.raises(Conflict, match=f"too late to {action} this job. Added 4 texts"):
            runner.control(Job.objects.get(pk=job.pk), action, admin.user)
        rearranging.finish(study)

    with patch.object(rearranging, "_go_ahead", stop_it):
        assert runner.run_now(job).message.startswith("Added 4 texts")
    assert large.round.n_texts == 12


def test_ctrl_c_says_so_if_the_import_is_already_in(large, tmp_path):
    files = write(tmp_path / "texts.csv", "id,text", *(f"n{n},New text {n}." for n in range(4)))
    interrupted = patch.object(reseating, "settle", side_effect=KeyboardInterrupt)
    with interrupted, pytest.raises(UserError, match="too late to stop the import. Added 4 texts"):
        import_files(large, files)
    assert len(exported(large, "texts")) == large.round.n_texts == 12


def test_once_an_undo_is_decided_only_the_texts_that_stay_take_ratings(study, tmp_path):
    import_files(study, write(tmp_path / "a.csv", "id,text", *(f"t{n},Text {n}." for n in range(4))))
    first, ann = Batch.objects.get(), add_member(study, "Ann")
    open_page = queue.next_text(ann)
    staying = study.texts.exclude(pk=open_page.text_id).first()
    import_files(study, write(tmp_path / "b.csv", "id,text", f"{staying.key},{staying.body}"))
    with cut_short():
        undoing.undo(first)
    with pytest.raises(Conflict, match="taken out"):
        submitting.submit(ann, open_page.handle, answers("joy"))
    assert rate(ann).text_id == staying.pk
    rearranging.finish(study)
    assert Rating.objects.get().text == staying
