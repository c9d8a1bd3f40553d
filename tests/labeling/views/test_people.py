"""Who is in a study, and what is left to those who are excluded or removed."""

import io

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from django.test import Client

from labeling.crowd import erasing, rater_status
from labeling.errors import UserError
from labeling.models import Adjudication, Hold, Member
from labeling.studies import accounts
from labeling.studies.managing import create_study
from tests.crowd import Desk, arrive, open_link
from tests.helpers import add_member, add_texts, assert_books_balance, client_for, exported, rate

PEOPLE, QUALITY = "/studies/study/people/", "/studies/study/quality/"


def ways_in(member):
    """A function that gives the status of a page, of the API in a browser, and of the API with a token."""
    browser = client_for(member)
    script = Client(headers={"Authorization": f"Token {accounts.create_token(member.user)}"})
    labels = "/api/v1/studies/study/labels/"
    return lambda: [r.status_code for r in (browser.get("/studies/study/"), browser.get(labels), script.get(labels))]


def press(client, button, member):
    return client.post(f"{PEOPLE}{member.pk}/", {button: "1"}, follow=True)


@pytest.mark.parametrize("role", ["researcher", "admin"])
def test_exclusion_shuts_every_way_to_the_data_until_it_is_undone(study, as_admin, role):
    member = add_member(study, "lead", role)
    statuses, own = ways_in(member), client_for(member)
    as_admin.post(QUALITY, {"status": "paused", "member": member.pk})
    assert statuses() == [200] * 3
    as_admin.post(QUALITY, {"status": "excluded", "member": member.pk})
    assert statuses() == [403] * 3
    assert "You are excluded" in own.post(QUALITY, {"status": "active", "member": member.pk}).text
    assert "See the results" not in own.get("/").text
    as_admin.post(QUALITY, {"status": "active", "member": member.pk})
    assert statuses() == [200] * 3


def test_a_removed_person_loses_this_study_alone_and_their_work_stays(study, as_admin):
    texts = add_texts(study, 2)
    member = add_member(study, "lead", "admin")
    create_study("other", user=member.user)
    rate(member, "joy")
    Adjudication.objects.create(round=study.round, text=texts[0], member=member, values={"joy": 1})
    statuses, own, link = ways_in(member), client_for(member), accounts.invite(member)

    for _ in range(2):
        assert "lead is removed" in press(as_admin, "remove", member).text
    assert statuses() == [404] * 3 and own.post("/api/v1/studies/study/next/").status_code == 404
    assert [row["slug"] for row in own.get("/api/v1/studies/").json()["results"]] == ["other"]
    assert Client().get(link).status_code == press(as_admin, "link", member).status_code == 400
    assert [row["rater"] for row in exported(study, "ratings")] == ["lead"] and member.adjudications.exists()
    assert not Hold.objects.exists() and study.audit_entries.filter(action__startswith="Removed").count() == 1
    assert [row["removed"] for row in as_admin.get("/api/v1/studies/study/members/").json()["results"]] == [False, True]
    assert_books_balance(study)

    press(as_admin, "restore", member)
    assert statuses() == [200] * 3


def test_a_removed_name_is_not_handed_to_someone_else(study, as_admin):
    member = accounts.add_member(study, "Ann", "admin")
    press(as_admin, "remove", member)
    assert "Ann was removed" in as_admin.post(PEOPLE, {"names": "Ann", "role": "rater"}).text
    with pytest.raises(UserError, match="Ann was removed"):
        accounts.add_member(study, "Ann", "rater")


def test_a_paid_rater_is_not_removed_since_they_could_not_reach_their_code(study, as_admin):
    add_texts(study, 1)
    client = arrive(open_link(study))
    assert "Pause or exclude them" in press(as_admin, "remove", study.members.get(role="rater")).text
    assert Desk(client, study).turn["state"] == "text"


def test_an_admin_cannot_shut_themselves_out(study, as_admin):
    me = study.members.get()
    add_member(study, "second", "admin")
    assert "cannot remove yourself" in press(as_admin, "remove", me).text
    assert (
        "cannot exclude yourself" in as_admin.post(QUALITY, {"status": "excluded", "member": me.pk}, follow=True).text
    )
    assert as_admin.get(PEOPLE).status_code == 200


def test_a_site_admin_can_exclude_their_own_ratings_and_keeps_the_study(study):
    boss = accounts.join_as_site_admin(study, User.objects.create_superuser("boss"))
    rater_status.set_status(study, [boss], "excluded", boss.user)
    assert client_for(boss).get(PEOPLE).status_code == 200


@pytest.mark.parametrize("how", ["remove", "exclude", "demote", "erase"])
def test_two_admins_who_shut_each_other_out_at_once_leave_one(study, how):
    """Both requests have passed the check of their role before either writes."""
    first, second = add_member(study, "first", "admin"), add_member(study, "second", "admin")
    accounts.invite(accounts.add_member(study, "never came", "admin"))

    def shut_out(member, by):
        if how == "remove":
            rater_status.remove(member, by)
        elif how == "exclude":
            rater_status.set_status(study, [member], "excluded", by)
        elif how == "demote":
            accounts.set_role(member, "rater", by)
        else:
            erasing.erase(member, by)

    users = [User.objects.get(pk=member.user_id) for member in (first, second)]
    shut_out(second, users[0])
    with pytest.raises(UserError, match="last admin"):
        shut_out(first, users[1])
    assert client_for(Member.objects.get(pk=first.pk)).get(PEOPLE).status_code == 200


def test_the_command_says_when_it_leaves_no_admin(study):
    add_member(study, "lead", "admin")
    said = io.StringIO()
    call_command("add_user", "lead", study="study", role="rater", stdout=io.StringIO(), stderr=said)
    assert "now has no admin" in said.getvalue()


@pytest.mark.parametrize("role", ["rater", "admin"])
def test_inviting_a_namesake_changes_nothing(study, as_admin, role):
    link = accounts.invite(accounts.add_member(study, "Maria", "rater"))
    assert "Maria is already invited" in as_admin.post(PEOPLE, {"names": "Ben\nMaria", "role": role}).text
    assert dict(study.members.values_list("name", "role")) == {"admin": "admin", "Maria": "rater"}
    assert Client().get(link).status_code == 200


def test_a_name_typed_twice_is_pointed_out(as_admin):
    page = as_admin.post(PEOPLE, {"names": "Maria\nMaria", "role": "rater"})
    assert len(page.context["links"]) == 1 and "Maria is in your list more than once" in page.text


def test_the_api_renews_a_link_but_changes_no_role(study, as_admin):
    replies = [
        as_admin.post("/api/v1/studies/study/members/", {"name": "Maria", "role": role})
        for role in ("rater", "rater", "admin")
    ]
    assert [reply.status_code for reply in replies] == [201, 201, 409]
    assert study.members.get(name="Maria").role == "rater"
    assert Client().get(replies[1].json()["link"]).status_code == 200


def test_a_rater_from_a_file_can_be_invited_in_any_role(study, as_admin):
    member = Member.objects.create(study=study, name="Maria")
    assert as_admin.post(PEOPLE, {"names": "Maria", "role": "researcher"}).context["links"][0][0] == member
    assert study.members.get(name="Maria").role == "researcher"


def test_in_a_large_study_new_links_come_with_only_those_who_got_them(study, as_admin):
    Member.objects.bulk_create(Member(study=study, name=f"Rater {n}") for n in range(30))
    page = as_admin.post("/studies/study/people/", {"names": "Ann", "role": "rater"}).text
    assert "invite-link" in page and "Invited until" in page and "31 other people" in page and "Rater 7" not in page
    assert "Rater 7" in as_admin.get("/studies/study/people/").text
