import re

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client

from labeling.crowd import joining
from labeling.models import Member
from labeling.models.crowd import Participant
from labeling.studies import accounts
from labeling.studies.managing import create_study
from tests.crowd import Desk, arrive, open_link
from tests.helpers import add_member, add_texts

MINE = "?PID=p1&SID=session-of-person-1"


@pytest.fixture
def link(study):
    add_texts(study, 5)
    return open_link(study, quota=4)


def who(client):
    return client.session.get("_auth_user_id")


def personal_link(client):
    return re.search(r'data-way-back="http://testserver(.*?)"', client.get("/studies/study/rate/").text)[1]


def test_opening_the_link_stores_nothing_and_consent_is_required(study, link):
    joining.change_settings(study, consent="We keep **your** ratings. <script>")
    client = Client()
    page = client.get(link + MINE).text
    assert "<strong>your</strong>" in page and "&lt;script&gt;" in page and "DONE1" not in page
    assert "tick the box" in client.post(link + MINE).text
    assert (Member.objects.count(), User.objects.count(), Session.objects.count()) == (0, 0, 0)
    assert client.post(link + MINE, {"agree": "on"}).url == "/studies/study/rate/?crowd"
    rater = Participant.objects.get()
    assert rater.consented_at and rater.platform_id == "p1" and rater.member.name.startswith("crowd-")
    assert "DONE1" not in client.get("/studies/study/rate/").text


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("", "should hold your participant id as PID"),
        ("?PID=", "should hold your participant id"),
        ("?PID={{%PROLIFIC_PID%}}", "PID is a placeholder"),
        ("?PID=%7B%7B%25PROLIFIC_PID%25%7D%7D", "PID is a placeholder"),
        ("?PID=${e://Field/id}", "PID is a placeholder"),
        ("?PID=undefined", "PID is a placeholder"),
        ("?PID=p1&SID={{%SESSION_ID%}}", "SID is a placeholder"),
        ("?PID=" + "x" * 201, "too long"),
        ("?PID=a%0Ab", "characters that no id has"),
    ],
)
def test_a_faulty_address_says_what_is_wrong(link, query, words):
    for reply in (Client().get(link + query), Client().post(link + query)):
        assert reply.status_code == 400 and words in reply.text
    assert not Member.objects.exists()


def test_a_rater_resumes_in_the_same_browser_or_with_the_same_session_id(study, link):
    first = arrive(link, MINE)
    turn = Desk(first, study).rate("joy")
    joining.change_settings(study, is_open=False)
    assert first.get(link + "?PID=p1").url == "/studies/study/rate/?crowd"
    assert Desk(arrive(link, MINE), study).turn == turn
    assert Member.objects.count() == 1


@pytest.mark.parametrize("query", ["?PID=p1", "?pid=P1", "?PID=p1&SID=", "?PID=p1&SID=session-of-person-2"])
def test_another_persons_id_opens_nothing(link, query):
    arrive(link, MINE)
    for client in (Client(), arrive(link, "?PID=p2&SID=session-of-person-2")):
        before = who(client)
        assert "already joined" in client.post(link + query).text and who(client) == before


@pytest.mark.parametrize("session", ["", "short", "the-same-for-everyone"])
def test_a_session_id_that_is_no_secret_proves_nothing(link, session):
    arrive(link, f"?PID=p1&SID={session}"), arrive(link, f"?PID=p2&SID={session}")
    assert Client().post(f"{link}?PID=p1&SID={session}").status_code == 400


def test_wrong_session_ids_close_that_way_back_but_not_the_personal_link(link):
    first = arrive(link, MINE)
    for n in range(joining.MAX_WRONG_SESSIONS):
        Client().post(f"{link}?PID=p1&SID=another-session-{n}")
    assert Client().post(link + MINE).status_code == 400
    assert who(arrive(personal_link(first), "")) == who(first)


def test_an_id_that_is_a_staff_members_name_gets_a_new_account(study, link):
    admin = add_member(study, "admin", "admin")
    for name in (admin.name, admin.user.username):
        assert arrive(link, f"?PID={name}").get("/studies/study/people/").status_code == 403


def test_a_signed_in_admin_gets_a_preview_and_stays_who_they_are(link, as_admin):
    before, rater = who(as_admin), arrive(link, MINE)
    for reply in (as_admin.get(link), as_admin.post(link + MINE), as_admin.post(link + "?PID=p9")):
        assert "This is what raters see" in reply.text
    assert "sign out first" in as_admin.post(personal_link(rater)).text
    assert who(as_admin) == before and Participant.objects.count() == 1


@pytest.mark.parametrize("gain", ["role", "study", "password", "site"])
def test_no_link_opens_an_account_that_has_gained_anything(link, gain):
    personal, member = personal_link(arrive(link, MINE)), Member.objects.get()
    if gain == "role":
        accounts.set_role(member, "researcher")
    elif gain == "study":
        Member.objects.create(study=create_study("other"), user=member.user, name="rater1")
    elif gain == "password":
        member.user.set_password("a long test password")
    member.user.is_superuser = gain == "site"
    member.user.save()
    assert (Client().post(link + MINE).status_code, Client().post(personal).status_code) == (400, 404)


def test_the_personal_link_signs_in_only_when_pressed_and_only_its_owner(link):
    first, second, client = arrive(link, MINE), arrive(link, "?PID=p2"), Client()
    personal, other = personal_link(first), personal_link(second)
    assert "Go on rating" in client.get(personal).text and who(client) is None
    assert client.post(other.rsplit("/", 2)[0] + f"/{personal.split('/')[3]}/").status_code == 404
    client.post(personal)
    assert who(client) == who(first)
    assert Client().get("/studies/study/rate/?crowd").url == "/join/"


def test_the_next_person_at_a_shared_computer_gets_their_own_account(link):
    client = arrive(link, MINE)
    before = who(client)
    assert client.post(link + "?PID=p2").status_code == 302 and who(client) != before


@pytest.mark.parametrize("parameter", ["PID", ""])
def test_pressing_start_twice_joins_once(study, link, parameter):
    joining.change_settings(study, id_parameter=parameter)
    client, again = Client(), Client()
    again.cookies["csrftoken"] = client.get(link + "?PID=p1").cookies["csrftoken"].value
    client.post(link + "?PID=p1"), again.post(link + "?PID=p1")
    assert who(client) == who(again) is not None and Member.objects.count() == 1


@pytest.mark.parametrize("change", [{"is_open": False}, {"max_raters": 1}, {}])
def test_a_closed_or_full_study_takes_no_newcomer(study, link, change):
    for n in range(1 if change else 3):
        Desk(arrive(open_link(study, quota=5), f"?PID=early{n}"), study).work()
    joining.change_settings(study, **change)
    assert "return the task" in Client().get(link + MINE).text
    assert Client().post(link + MINE).status_code == 400


def test_the_admin_sets_up_prolific_and_can_replace_the_link(study, as_admin):
    page = "/studies/study/crowd/"
    assert as_admin.get(page).status_code == 200
    study.refresh_from_db()
    assert not study.has_crowd
    form = {"is_open": "on", "quota": 20, "max_raters": 50, "platform": "prolific"}
    assert "Copy the completion code" in as_admin.post(page, form).text
    other = form | {"platform": "other", "id_parameter": "w", "session_parameter": "W", "return_url": "javascript:x"}
    assert set(as_admin.post(page, other).context["form"].errors) == {"session_parameter", "return_url"}
    shown = as_admin.post(page, form | {"completion_code": "C0DE"}, follow=True).context
    assert shown["link"].endswith(
        "/?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"
    )
    as_admin.post(page, {"new_link": "1"})
    assert Client().get(shown["path"] + "?PROLIFIC_PID=p1").status_code == 404


def test_the_consent_form_has_live_links_and_texts_have_none(study, link):
    links = (
        "[Sheet](https://example.org/sheet) <ethics@example.org> [x](javascript:alert(1)) ![p](https://example.org/p)"
    )
    joining.change_settings(study, consent=links)
    page = Client().get(link + MINE).text
    assert '<a href="https://example.org/sheet" target="_blank" rel="noreferrer">Sheet</a>' in page
    assert 'href="mailto:ethics@example.org"' in page
    assert 'href="javascript' not in page and 'src="https://example.org' not in page
    study.texts.update(body=links)
    assert "<a " not in Desk(arrive(link, MINE, agree="on"), study).turn["html"]
