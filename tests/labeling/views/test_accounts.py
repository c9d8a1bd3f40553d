import re

from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from labeling.models import ApiToken, Invitation
from labeling.studies import accounts
from labeling.studies.managing import create_study
from tests.helpers import add_member, client_for

PASSWORD = "a long test password"


def sign_up(link, username="rater1", password=PASSWORD):
    return Client().post(link, {"username": username, "password": password})


def test_the_first_link_makes_a_site_admin_once(db):
    link = accounts.invite(None)
    assert Client().get(link).status_code == 200
    assert "too short" in sign_up(link, "boss", "short").text
    assert sign_up(link, "boss").url == "/"
    assert User.objects.get().is_superuser
    assert "used or has expired" in sign_up(link, "second").text


def test_an_invited_rater_lands_on_the_rating_page_and_the_link_is_not_stored(study, as_admin):
    page = as_admin.post("/studies/study/people/", {"names": "rater1\n\n rater2 ", "role": "rater"})
    links = re.findall(r'data-copy="http://testserver(\S+)"', page.text)
    assert len(links) == 2
    assert not Invitation.objects.filter(digest=links[0].split("/")[2]).exists()
    assert sign_up(links[0]).url == "/studies/study/rate/"
    assert study.members.get(name="rater1").user.check_password(PASSWORD)


def test_a_link_expires_and_a_new_one_cancels_the_old(study):
    member = accounts.add_member(study, "rater1", "rater")
    old, new = accounts.invite(member), accounts.invite(member)
    assert (Client().get(old).status_code, Client().get(new).status_code) == (400, 200)
    Invitation.objects.update(expires_at=timezone.now())
    assert sign_up(new).status_code == 400


def test_a_new_link_resets_a_forgotten_password(study):
    member = add_member(study, "rater1")
    sign_up(accounts.invite(member), "ignored")
    assert User.objects.get().check_password(PASSWORD)


def test_a_link_never_opens_an_account_that_reaches_beyond_its_study(study):
    member = add_member(study, "rater1")
    create_study("other", user=member.user)
    boss = User.objects.create_superuser("boss")
    for invited, user in [(member, member.user), (accounts.add_member(study, "boss", "rater"), boss)]:
        assert "That name is taken" in sign_up(accounts.invite(invited), user.username).text
        user.refresh_from_db()
        assert not user.has_usable_password()
    assert accounts.ensure_account(study.members.get(name="boss")) != boss


def test_one_account_cannot_hold_two_seats_in_a_study(study):
    browser = client_for(add_member(study, "rater1"))
    link = accounts.invite(accounts.add_member(study, "rater2", "rater"))
    assert "already in this study as rater1" in browser.post(link, {"join": "1"}).text
    assert sign_up(link, "rater2").status_code == 302


def test_an_admin_cannot_demote_themselves(study, as_admin):
    reply = as_admin.post(f"/studies/study/people/{study.members.get().pk}/", {"role": "rater"})
    assert (reply.status_code, study.members.get().role) == (400, "admin")


def test_a_token_is_hashed_and_can_be_revoked(as_admin):
    secret = re.search(r'data-copy="(\w+)"', as_admin.post("/account/", {"action": "token"}).text)[1]
    script = Client(headers={"Authorization": f"Token {secret}"})
    assert secret not in str(ApiToken.objects.values().get())
    assert script.get("/api/v1/studies/").status_code == 200
    as_admin.post("/account/", {"revoke": ApiToken.objects.get().pk})
    assert script.get("/api/v1/studies/").status_code == 401


def test_guessing_a_password_is_stopped(db):
    User.objects.create_user("rater1", password=PASSWORD)
    codes = [
        Client().post("/login/", {"username": "rater1", "password": guess}).status_code
        for guess in [*"abcdefgh", PASSWORD]
    ]
    assert codes == [200] * 7 + [429] * 2
