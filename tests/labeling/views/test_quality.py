"""The dashboard, and pausing, excluding and erasing a rater."""

import csv
import io
import zipfile
from collections import Counter
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from axes.models import AccessAttempt
from django.apps import apps
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from benchmarks.simulate_raters import LABELS, Rater, team, true_labels
from labeling.crowd.time_worked import Action, seconds_worked
from labeling.exports.release import release_zip
from labeling.imports import importing, uploaded_files
from labeling.models import Hold, Member, Rating
from labeling.rating import queue, submitting
from labeling.studies import accounts
from labeling.studies.managing import create_study
from tests.crowd import Desk, add_items, arrive, open_link
from tests.helpers import (
    add_member,
    add_texts,
    answers,
    assert_books_balance,
    client_for,
    exported,
    rate,
    run_jobs,
)

PAGE = "/studies/study/quality/"


def fresh(client, path=PAGE):
    client.get(path)
    run_jobs()
    return client.get(path)


def set_status(client, status, *members):
    return client.post(PAGE, {"status": status, "member": [member.pk for member in members]}, follow=True)


def table(client, name):
    data = b"".join(client.get(f"{PAGE}{name}.csv").streaming_content)
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def everything_stored():
    return str([list(model._base_manager.values_list()) for model in apps.get_models()]).lower()


def test_three_careless_raters_among_eleven_are_flagged_and_excluding_them_restores_three_ratings(study, as_admin):
    rng = np.random.default_rng(7)
    texts = add_texts(study, 110, body="A plain sentence about a town. " * 20)
    truth = dict(zip((text.pk for text in texts), true_labels(rng, len(texts)), strict=True))
    raters = {add_member(study, name): Rater(name, rng) for name in team(8, 3)}

    def work():
        turns = {member: queue.next_text(Member.objects.get(pk=member.pk)) for member in raters}
        while busy := [member for member, turn in turns.items() if turn.state == "text"]:
            member = busy[rng.integers(len(busy))]
            ticks, seconds = raters[member].rate(truth[turns[member].text_id], 620)
            form = answers(*np.array(LABELS)[ticks].tolist())
            turns[member] = submitting.submit(member, turns[member].handle, form, seconds)

    work()
    before = exported(study, "ratings")
    flagged = [row.member for row, flags in fresh(as_admin).context["page"] if flags]
    assert {member.name for member in flagged} == {"speeder0", "repeater1", "guesser2"}

    set_status(as_admin, "excluded", *flagged)
    assert study.round.n_complete < 110 and Rating.objects.count() == 330
    work()
    after = exported(study, "ratings")
    assert Counter(Counter(row["id"] for row in after).values()) == {3: 110}
    assert all(row["rater"].startswith("careful") for row in after)
    assert {row["rater"] for row in table(as_admin, "rater_quality") if row["flags"]} == {m.name for m in flagged}
    assert_books_balance(study)
    assert "One answer." in as_admin.get(f"{PAGE}{study.members.get(name='repeater1').pk}/").text

    set_status(as_admin, "active", *flagged)
    assert exported(study, "ratings") == before
    assert_books_balance(study)


def test_pausing_frees_the_held_text_and_keeps_the_ratings_counted(study, as_admin):
    add_texts(study, 3)
    member = add_member(study, "rater1")
    desk = Desk(client_for(member), study)
    desk.rate("joy")
    set_status(as_admin, "paused", member)
    assert not Hold.objects.exists() and len(exported(study, "ratings")) == 1
    assert desk.rate()["state"] == "paused" and len(exported(study, "ratings")) == 2
    set_status(as_admin, "excluded", member)
    assert "is excluded" in set_status(as_admin, "paused", member).text and exported(study, "ratings") == []
    set_status(as_admin, "active", member)
    assert desk.next()["state"] == "text"
    assert list(study.audit_entries.filter(member=member).order_by("pk").values_list("action", flat=True)) == [
        "Paused",
        "Excluded",
        "Made active again",
    ]
    assert_books_balance(study)


def test_texts_that_nobody_left_can_take_and_flagged_texts_are_shown(study, as_admin):
    add_texts(study, 2)
    first, second, third = (add_member(study, f"rater{n}") for n in (1, 2, 3))
    assert fresh(as_admin, PAGE + "texts/").context["stranded"].count == 0
    desk = Desk(client_for(first), study)
    skipped = desk.turn["text"]
    desk.skip("harmful", note="A <slur>")
    page = fresh(as_admin, PAGE + "texts/")
    assert [(text.body, *rest) for text, *rest in page.context["stranded_rows"]] == [(skipped, 3, 2)]
    assert "A &lt;slur&gt;" in page.text and "1 text as harmful or broken" in as_admin.get(PAGE).text

    rate(second)
    set_status(as_admin, "excluded", second)
    assert "2 texts cannot be finished" in fresh(as_admin).text
    add_member(study, "rater4"), add_member(study, "rater5")
    assert "cannot be finished" not in fresh(as_admin).text


def test_a_flagged_practice_text_is_shown_too(study, as_admin):
    add_items(study, "practice", ("joy",))
    Desk(client_for(add_member(study, "rater1")), study).skip("broken", note="It stops short")
    assert "1 text as harmful or broken" in as_admin.get(PAGE).text
    assert "It stops short" in as_admin.get(PAGE + "texts/").text


def test_a_time_that_is_no_number_is_refused(study):
    add_texts(study, 1)
    desk = Desk(client_for(add_member(study, "rater1")), study)
    for seconds in ("NaN", "Infinity"):
        body = {"handle": desk.turn["handle"], "answers": answers(), "seconds": seconds}
        assert desk.client.post(desk.api + "ratings/", body, content_type="application/json").status_code == 400


def test_the_dashboard_reads_no_rating_and_starts_no_job_when_current(study, as_admin):
    add_texts(study, 2)
    rate(add_member(study, "rater1"))
    fresh(as_admin)
    with CaptureQueriesContext(connection) as captured:
        assert as_admin.get(PAGE).context["job"] is None
    assert not any('"labeling_rating"' in query["sql"] for query in captured)


def test_time_worked_covers_training_and_gold_and_only_it_names_the_platform_id(study, as_admin):
    add_texts(study, 9)
    add_items(study, "practice", ("joy",))
    add_items(study, "gold", ("joy",))
    desk = Desk(arrive(open_link(study, quota=4, gold_every=2), "?PID=5f8a1c2b"), study)
    desk.work(lambda: desk.rate("joy", seconds=30))
    (row,) = table(as_admin, "time_worked")
    wanted = {"platform_id": "5f8a1c2b", "outcome": "finished", "minutes_on_texts": "2.5"}
    assert row.items() >= (wanted | {"n_training": "1", "n_ratings": "3", "n_gold": "1"}).items()
    assert [(row["gold"], row["n_gold"]) for row in table(as_admin, "rater_quality")] == [("1.0", "1")]
    with zipfile.ZipFile(io.BytesIO(b"".join(release_zip(study)))) as release:
        assert not any(b"5f8a1c2b" in release.read(name) for name in release.namelist())
    assert "5f8a1c2b" not in str(exported(study, "rating_history"))
    assert client_for(add_member(study, "lead", "researcher")).get(f"{PAGE}time_worked.csv").status_code == 403


def test_a_break_is_not_time_worked():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    actions = [
        Action(start + timedelta(seconds=at), own) for at, own in [(100, 20), (130, None), (9000, 45), (9010, 8)]
    ]
    assert (seconds_worked(actions, start), seconds_worked(actions, None)) == (185, 105)


def test_erasing_a_crowd_rater_leaves_their_ratings_and_no_trace_of_them(study, as_admin):
    add_texts(study, 3)
    client = arrive(open_link(study), "?PID=5f8a1c2b&SID=session-of-person-1")
    desk, member = Desk(client, study), study.members.get(role="rater")
    desk.rate("joy"), desk.skip("broken", note="Write to me, Ada")
    accounts.create_token(member.user), accounts.invite(member)
    Client().post("/login/", {"username": member.name, "password": "wrong"})
    assert AccessAttempt.objects.exists()
    fresh(as_admin)

    assert "identity is erased" in as_admin.post(f"{PAGE}{member.pk}/", {"erase": "1"}, follow=True).text
    stored = everything_stored()
    assert [word for word in (member.name, "5f8a1c2b", "write to me") if word in stored] == []
    assert (User.objects.count(), Session.objects.count(), member.invitations.count()) == (1, 1, 0)
    assert client.post(desk.api + "next/").status_code == 401
    assert [(row["rater"][:7], row["joy"]) for row in exported(study, "ratings")] == [("erased-", "1")]
    assert as_admin.post(f"/studies/study/people/{member.pk}/", {"link": "1"}).status_code == 404
    assert_books_balance(study)


def test_erasing_clears_a_name_from_files_and_messages(study, as_admin, tmp_path):
    (tmp_path / "texts.csv").write_text("id,text,annotator\na,One.,Rater Seven\nb,Two.,rater70\n")
    (tmp_path / "by rater seven.csv").write_text("id,rater,joy\na,Rater Seven,1\n")
    importing.import_files(study, [tmp_path / "texts.csv"])
    importing.import_files(study, [tmp_path / "by rater seven.csv"], importing.ImportOptions("ratings"))
    token = uploaded_files.keep(study, [SimpleUploadedFile("more.csv", b"id,rater,joy\nb,Rater Seven,1\n")])
    as_admin.post(f"{PAGE}{study.members.get(name='Rater Seven').pk}/", {"erase": "1"})
    stored = everything_stored()
    assert "rater seven" not in stored and "rater70" in stored
    assert uploaded_files.kept(study, token) == [] and (tmp_path / "by rater seven.csv").exists()


@pytest.mark.parametrize("whom", ["self", "elsewhere"])
def test_erasing_spares_oneself_and_an_account_in_use_elsewhere(study, as_admin, whom):
    member = study.members.get() if whom == "self" else add_member(study, "lead", "admin")
    Member.objects.create(study=create_study("other"), user=member.user, name="lead")
    accounts.add_member(study, "rater1", "rater", member.user)
    as_admin.post(f"{PAGE}{member.pk}/", {"erase": "1"})
    is_kept = whom == "self"
    assert member.user.memberships.count() == 1 + is_kept
    assert study.audit_entries.filter(user=member.user).exists() == is_kept
