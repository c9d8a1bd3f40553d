import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from labeling.studies import accounts
from tests.helpers import add_member, client_for


@pytest.fixture
def low_limit(settings, monkeypatch):
    settings.TRIGPOINT_RATE_LIMIT = 30
    monkeypatch.setattr("annotation_site.server.limits.time", lambda: 615)


def test_a_stranger_is_slowed_sooner_than_a_member(low_limit, as_admin):
    stranger = Client()
    assert [stranger.get("/login/").status_code for _ in range(4)] == [200] * 3 + [429]
    assert stranger.get("/login/")["Retry-After"] == "45"
    assert [as_admin.get("/account/").status_code for _ in range(31)] == [200] * 30 + [429]


def test_made_up_tokens_do_not_get_round_the_limit(low_limit, db):
    script = Client()
    codes = [script.get("/api/v1/studies/", headers={"Authorization": f"Token {n}"}).status_code for n in range(6)]
    assert codes == [401] * 3 + [429] * 3


@pytest.mark.parametrize("address", ["/login/", "/nowhere/", "/api/v1/schema/"])
@pytest.mark.parametrize("scheme", ["Token", "Basic"])
def test_made_up_credentials_count_against_the_address_on_every_page(low_limit, db, address, scheme):
    script = Client()
    codes = [script.get(address, headers={"Authorization": f"{scheme} {n}"}).status_code for n in range(5)]
    assert [code == 429 for code in codes] == [False] * 3 + [True] * 2


def test_a_real_token_has_one_allowance_however_it_is_spelled_and_whoever_shares_its_address(low_limit, study):
    script, token = Client(), accounts.create_token(add_member(study, "rater1").user)
    assert [script.get("/login/").status_code for _ in range(4)][-1] == 429
    spellings = [{"Authorization": f"Token {' ' * n}{token}"} for n in range(31)]
    assert [script.get("/api/v1/studies/", headers=each).status_code for each in spellings] == [200] * 30 + [429]


def test_only_an_admin_may_send_a_large_body(study):
    def upload(client):
        file = SimpleUploadedFile("texts.csv", b"text\n" + b"word " * 600_000)
        return client.post("/api/v1/studies/study/imports/", {"file": file}).status_code

    admin, rater = add_member(study, "admin", "admin"), add_member(study, "rater1")
    script = Client(headers={"Authorization": f"Token {accounts.create_token(admin.user)}"})
    assert [upload(client) for client in (Client(), client_for(rater), client_for(admin), script)] == [
        413,
        413,
        202,
        202,
    ]


def test_every_page_has_a_strict_policy(as_admin):
    for address in ("/login/", "/studies/study/", "/nowhere/"):
        policy = as_admin.get(address)["Content-Security-Policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
