"""What the real web server answers when a request or the database is out of the ordinary."""

import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import requests

from tests.helpers import answers
from tests.site import eventually

HOLD_THE_TURN = """
import pathlib, time
from labeling.db import lock_round, writing
with writing():
    lock_round(Study.objects.get())
    pathlib.Path("holding").touch()
    while pathlib.Path("holding").exists():
        time.sleep(0.05)
"""


@contextmanager
def command_that_writes(site):
    command = site.start("shell", "-c", HOLD_THE_TURN)
    try:
        eventually((site.home / "holding").exists)
        yield command
    finally:
        (site.home / "holding").unlink(missing_ok=True)
        command.send_signal(signal.SIGCONT)
        assert command.wait(60) == 0


@pytest.fixture
def rate(site, scripts):
    """Sends one and the same rating to a running site."""
    (site.home / "texts.csv").write_text("text\nOne\nTwo\n")
    site.run("import_texts", "study", "texts.csv")
    (rater,) = scripts("rater", "rater1")
    site.serve("--processes", 1, "--no-worker")
    rating = {"handle": rater.post(f"{site.api}/next/").json()["handle"], "answers": answers("joy")}
    # As long as the rating page waits.
    return lambda: rater.post(f"{site.api}/ratings/", json=rating, timeout=30)


@pytest.fixture
def visitor():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_a_suspended_command_is_named_and_raters_are_told_to_try_again(site, rate, visitor):
    with command_that_writes(site) as command:
        command.send_signal(signal.SIGSTOP)
        assert rate().status_code == 503
        health = eventually(lambda: [r for r in [visitor.get(f"{site.url}/healthz")] if r.status_code == 503])[0]
        assert {rate().status_code for _ in range(15)} == {503}
        assert visitor.get(f"{site.url}/login/").status_code == 200
        if "DATABASE_URL" in site.env:
            assert "PostgreSQL session" in health.text
        else:
            assert f"`trigpoint shell` (process {command.pid}) is suspended" in health.text
            form = {"username": "a", "password": "b", "csrfmiddlewaretoken": visitor.cookies["csrftoken"]}
            assert visitor.post(f"{site.url}/login/", form, timeout=30).status_code == 503
            other_command = site.start("create_study", "later")
            eventually(lambda: "Waiting to write" in site.log)
    assert rate().status_code == visitor.get(f"{site.url}/healthz").status_code == 200
    assert len(site.table("study", "rating_history")) == 1
    if "DATABASE_URL" not in site.env:
        assert other_command.wait(60) == 0


def test_a_rating_waits_for_a_long_transaction_that_is_getting_on(site, rate, visitor):
    with ThreadPoolExecutor(1) as pool:
        with command_that_writes(site):
            rating = pool.submit(rate)
            with pytest.raises(TimeoutError):
                rating.result(timeout=3)
            assert visitor.get(f"{site.url}/healthz").status_code == 200
        assert rating.result().status_code == 200


def make_read_only(site):
    if url := site.env.get("DATABASE_URL"):
        with closing(psycopg.connect(url, autocommit=True)) as database:
            database.execute(f"ALTER DATABASE {urlsplit(url).path[1:]} SET default_transaction_read_only = on")
        return
    # File permissions do not bind root, but an unknown "write version" in the header binds everyone.
    with (site.home / "trigpoint.sqlite3").open("r+b") as file:
        file.seek(18)
        file.write(b"\3")


def test_a_read_only_database_is_named(site, scripts):
    (rater,) = scripts("rater", "rater1")
    site.serve("--processes", 1, "--no-worker")
    web = site.processes()
    make_read_only(site)
    for process in web:
        process.kill()  # `serve` starts them again, with new connections.
    eventually(lambda: not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in web))
    refusal = site.attempt("create_study", "other")
    assert (refusal.returncode, "Traceback" in refusal.stderr) == (1, False)
    assert "database is read-only" in refusal.stderr

    def ask():
        try:
            return [rater.post(f"{site.api}/next/")]
        except requests.ConnectionError:
            return []

    (reply,) = eventually(ask)
    assert (reply.status_code, "database is read-only" in reply.json()["detail"]) == (503, True)


def test_a_body_sent_in_chunks_is_read_within_the_same_limits(site, scripts):
    (admin,), (rater,) = scripts("admin", "admin"), scripts("rater", "rater1")
    site.serve("--processes", 1)

    def upload(script, content):
        form = requests.Request("POST", site.url, files={"file": ("texts.csv", content)}).prepare()
        chunks = (form.body[start : start + 50_000] for start in range(0, len(form.body), 50_000))
        return script.post(f"{site.api}/imports/", chunks, headers={"Content-Type": form.headers["Content-Type"]})

    large = "text\n" + "".join(f"{n}{' word' * 1000}\n" for n in range(540))  # over Django's 2.5 MiB
    job = upload(admin, large)
    assert job.status_code == 202, job.text
    eventually(lambda: admin.get(f"{site.api}/jobs/{job.json()['id']}/").json()["state"] == "done")
    assert len(site.table("study", "texts")) == 540
    assert upload(rater, large).status_code == 413
    skip = rater.post(
        f"{site.api}/skips/", iter([b'{"reason":', b'"other"}']), headers={"Content-Type": "application/json"}
    )
    assert skip.json()["problems"] == ["handle: This field is required."]
