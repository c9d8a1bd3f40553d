"""Every form of the site, sent twice as a double click or a reload sends it."""

import re
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path
from threading import Event

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from labeling.models import ApiToken, Invitation, Job
from labeling.studies import accounts, codebooks
from tests.crowd import arrive, open_link
from tests.forms import fill_in
from tests.helpers import add_member, add_texts, client_for, rate, run_jobs

STUDY, PASSWORD = "/studies/study/", "a long test password"
TEXTS = b"id,city,text\na,Lima,Go to Lima and Paris.\nb,Springfield,See Rome.\nc,Oslo,Then Cairo.\n"


def everything_stored():
    models = [model for model in apps.get_models() if model.__name__ not in ("Session", "SentForm")]
    return {model.__name__: list(model._base_manager.order_by("pk").values_list()) for model in models}


def browser(client):
    """The same browser, before a reply that it never got."""
    twin = Client()
    twin.cookies = deepcopy(client.cookies)
    return twin


def links_on(page):
    return re.findall(r'data-copy="(\S+)"', page.text)


class DoubleClicker:
    def __init__(self, client):
        self.client, self.faults = client, []

    def press(self, address, button, **fields):
        """The first reply is lost. The second must say the same, and change nothing. Gives where it leads."""
        form = fill_in(self.client, address if address.startswith("/") else STUDY + address, button, **fields)
        first = form.send(browser(self.client))
        assert first.status_code == 302 or links_on(first), f"{button}: {first.text}"
        before = everything_stored()
        second = form.send(self.client)
        if changed := [name for name, rows in everything_stored().items() if rows != before[name]]:
            self.faults.append(f"{address} {button}: changed {changed} again")
        replies = [(reply.status_code, reply.get("Location"), links_on(reply)) for reply in (first, second)]
        if replies[0] != replies[1]:
            self.faults.append(f"{address} {button}: {replies}")
        return first.get("Location")


@pytest.fixture
def admin(study):
    boss = User.objects.create_superuser("boss", password=PASSWORD)
    return DoubleClicker(client_for(accounts.join_as_site_admin(study, boss)))


def import_texts(admin):
    preview = admin.press("uploads/", "Upload and preview", files=("texts.csv", TEXTS))
    return admin.press(preview, "Import")


def test_the_forms_for_people_and_crowds(study, admin):
    add_texts(study, 2)
    raters = [add_member(study, f"rater{n}") for n in range(3)]
    agreed = [rate(member, "joy") for member in raters][0]
    admin.press("/new/", "Create", name="Second")
    admin.press("settings/", "Save", hold_minutes=5)
    admin.press("people/", "Make their links", names="Ann\nBen")
    for button in ("New link", "Remove", "Let back in"):
        admin.press("people/", button)
    admin.press("people/", "Change", role="researcher")
    admin.press("crowd/", "Save")
    admin.press("crowd/", "Replace the link")
    admin.press("crowd/items/", "Save the rules", pass_mark=70)
    admin.press("crowd/items/", "Upload", file=("gold.csv", b"text,joy\nA,1\n"))
    admin.press("crowd/items/new/", "Save", body="B")
    admin.press("crowd/items/pick/", "Add", id=study.texts.get(pk=agreed.text_id).key)
    admin.press(f"crowd/items/{study.items.first().pk}/", "Remove")
    admin.press("quality/", "Exclude", member=raters[0].pk)
    for button in ("Undo the exclusion", "Pause", "Erase"):
        admin.press(f"quality/{raters[0].pk}/", button)
    admin.press("/account/", "Make a token")
    admin.press("/account/", "Revoke")
    admin.press("/", "Sign out")
    assert admin.faults == []


def test_the_forms_for_texts_and_rounds(study, admin):
    admin.press(admin.press("uploads/", "Upload and preview", files=("texts.csv", TEXTS)), "Cancel")
    import_texts(admin), run_jobs()
    admin.press("uploads/", "Undo"), run_jobs()
    job = import_texts(admin)
    admin.press(job, "Pause"), admin.press(job, "Resume"), run_jobs()
    admin.press(f"places/{study.places.get(given_city='Springfield').pk}/", "Choose")
    admin.press("places/groupings/", "Upload", name="bloc", file=("bloc.csv", b"country,group\nPeru,South\n"))
    admin.press("places/groupings/", "Remove")
    admin.press("sample/", "Draw", size=2)
    for n in range(3):
        rate(add_member(study, f"rater{n}"), *["joy"] * bool(n))
    admin.press("adjudicate/next/", "Decide")
    admin.press("adjudicate/", "Withdraw")
    admin.press("codebook/edit/", "Save", **{"0-more": "Food"})
    admin.press("codebook/", "Open round")
    assert admin.faults == []


def test_the_forms_for_runs_and_analysis(study, admin):
    import_texts(admin), run_jobs()
    admin.press("measures/run/", "Measure", only="mentions"), run_jobs()
    review = f"mentions/review/{study.texts.get(key='a').pk}/"
    admin.press(review, "X Not a city", like="on"), run_jobs()
    admin.press(review, "Drop the rule")
    admin.press(review, "Confirm all")
    table = b"country,value\nPeru,1\nNorway,2\nEgypt,3\n"
    admin.press("measures/indicators/", "Import", name="rain", file=("rain.csv", table))
    admin.press("measures/indicators/", "Remove")
    admin.press("reports/", "Make a report"), run_jobs()
    admin.press("reports/", "Delete")
    admin.press(admin.press("runs/label/", "Continue", model="tiny"), "Discard")
    admin.press("runs/generate/", "Continue", model="tiny")
    admin.press("measures/indicators/", "Ask infini-gram")  # No worker runs it.
    assert admin.faults == []


def test_starting_and_pausing_a_run(study, admin, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:1/v1")  # No worker sends anything.
    add_texts(study, 2)
    run = admin.press("runs/label/", "Continue", model="tiny")
    admin.press(run, "Try"), admin.press(run, "Pause")
    assert admin.faults == [] and Job.objects.count() == 1


def test_no_template_has_a_form_without_the_tag_that_names_it():
    root = Path(__file__).parents[2]
    for template in root.glob("*/templates/**/*.html"):
        for form in re.findall(r'<form[^>]*method="post".*?</form>', template.read_text(), re.S):
            assert "{% csrf_token %}" in form, template


@pytest.mark.parametrize("way", ["sign up", "sign in", "change the password", "join", "come back"])
@pytest.mark.parametrize("got_cookies", [False, True])
def test_a_double_click_leaves_the_person_signed_in(study, way, got_cookies):
    add_texts(study, 1)
    client = Client(enforce_csrf_checks=True)
    if way == "sign up":
        link = accounts.invite(accounts.add_member(study, "Ann", "rater"))
        form = fill_in(client, link, "Make the account", password=PASSWORD)
    elif way == "join":
        form = fill_in(client, open_link(study) + "?PID=p1", "Start")
    elif way == "come back":
        page = arrive(open_link(study)).get(STUDY + "rate/")
        form = fill_in(client, re.search('data-way-back="(.*?)"', page.text)[1], "Go on")
    else:
        user = add_member(study, "Ann").user
        user.set_password(PASSWORD), user.save()
        form = fill_in(client, "/login/", "Sign in", username=user.username, password=PASSWORD)
    if way == "change the password":
        form.send(client)
        new = dict.fromkeys(["new_password1", "new_password2"], "another long password")
        form = fill_in(client, "/account/", "Change", old_password=PASSWORD, **new)

    first = form.send(client if got_cookies else browser(client))
    second = form.send(client)
    assert (second.status_code, second.get("Location")) == (302, first.url)
    assert client.get(STUDY + "rate/").status_code == 200 and User.objects.count() == 1


def test_sending_a_sign_up_again_signs_nobody_in_after_they_signed_out(study):
    client = Client()
    form = fill_in(client, accounts.invite(accounts.add_member(study, "Ann", "rater")), "Make", password=PASSWORD)
    form.send(client), client.post("/logout/"), form.send(client)
    assert client.get(STUDY + "rate/").status_code == 302


def test_a_reload_brings_back_no_link_or_token_that_is_spent(study, as_admin):
    member = accounts.add_member(study, "Ann", "rater")
    new_link, token = fill_in(as_admin, STUDY + "people/", "New link"), fill_in(as_admin, "/account/", "Make a token")
    secrets = links_on(new_link.send(as_admin)) + links_on(token.send(as_admin))
    stored = str([list(model._base_manager.values_list()) for model in apps.get_models()])
    assert [secret for secret in secrets if secret.rstrip("/").rpartition("/")[2] in stored] == []
    newer = accounts.invite(member)
    ApiToken.objects.all().delete()
    assert links_on(new_link.send(as_admin)) == links_on(token.send(as_admin)) == []
    assert Client().get(newer).status_code == 200
    assert (Invitation.objects.count(), ApiToken.objects.count()) == (1, 0)


def test_the_second_reply_says_what_the_first_did(study, as_admin):
    form = fill_in(as_admin, STUDY + "settings/", "Save")
    form.send(browser(as_admin))
    page = form.send(as_admin, follow=True).text
    assert "Saved." in page and "sent twice" in page


def test_a_form_that_is_changed_and_changed_back_is_acted_on_each_time(study, as_admin):
    form = fill_in(as_admin, STUDY + "settings/", "Save")
    for minutes in (5, 9, 5):
        form.fields["hold_minutes"] = minutes
        form.send(as_admin)
        study.refresh_from_db()
        assert study.hold_minutes == minutes


def test_a_refused_form_can_be_sent_again(study, as_admin):
    member = add_member(study, "Ann")
    form = fill_in(as_admin, STUDY + "quality/", "Pause", member=member.pk)
    study.members.filter(pk=member.pk).update(status="excluded")
    assert "is excluded" in form.send(as_admin, follow=True).text
    study.members.update(status="active")
    assert "Paused 1 rater" in form.send(as_admin, follow=True).text


def test_a_script_that_posts_twice_means_it(as_admin):
    for _ in range(2):
        as_admin.post("/account/", {"action": "token"})
    assert ApiToken.objects.count() == 2


@pytest.mark.django_db(transaction=True)
def test_a_second_click_waits_for_the_first(study, as_admin, monkeypatch):
    add_texts(study, 1)
    rate(add_member(study, "Ann"))
    form = fill_in(as_admin, STUDY + "codebook/", "Open round")
    under_way, is_waiting, open_round = Event(), Event(), codebooks.open_round

    def slowly(*arguments):
        under_way.set()
        assert is_waiting.wait(60)
        return open_round(*arguments)

    def send():
        try:
            return form.send(browser(as_admin)).url
        finally:
            connection.close()

    monkeypatch.setattr(codebooks, "open_round", slowly)
    monkeypatch.setattr("annotation_site.server.sent_twice.sleep", lambda seconds: is_waiting.set())
    with ThreadPoolExecutor() as pool:
        first = pool.submit(send)
        assert under_way.wait(60)
        assert pool.submit(send).result() == first.result() == STUDY
    assert study.rounds.count() == 2
