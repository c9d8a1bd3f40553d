from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session
from django.test import Client, override_settings
from django.utils import timezone

from tests.helpers import add_member, client_for

ENDINGS = {
    "the session expires": lambda: Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1)),
    "the session is deleted": lambda: Session.objects.all().delete(),
    "the password changes": lambda: User.objects.update(password="another"),
    "the account is switched off": lambda: User.objects.update(is_active=False),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_very_next_request_is_refused_after(study, ending):
    client = client_for(add_member(study, "Ann"))
    assert client.post("/api/v1/studies/study/next/").status_code == 200
    ENDINGS[ending]()
    assert client.post("/api/v1/studies/study/next/").status_code == 401


def test_a_session_that_django_itself_wrote_still_signs_its_owner_in(study):
    client = Client()
    with override_settings(SESSION_ENGINE="django.contrib.sessions.backends.db"):
        client.force_login(add_member(study, "Ann").user, backend="django.contrib.auth.backends.ModelBackend")
    assert client.post("/api/v1/studies/study/next/").status_code == 200
