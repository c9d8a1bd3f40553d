"""Downloads that are cancelled or never read, against the real web server."""

import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

import pytest

from tests.site import eventually

TEXTS = 3000  # 30 MB, which is more than the sockets' buffers take
# It cannot finish while any reader holds an old snapshot.
CHECKPOINT = (
    "from django.db import connection; print(connection.cursor().execute('PRAGMA wal_checkpoint(TRUNCATE)').fetchone())"
)


@pytest.fixture
def large(site):
    (site.home / "texts.csv").write_text("id,text\n" + "".join(f"{n},{n}{' word' * 2000}\n" for n in range(TEXTS)))
    site.run("import_texts", "study", "texts.csv")
    return site.serve("--processes", 1, "--no-worker")


def begin_download(site, script, stack):
    """Read a download's headers and no more."""
    connection = stack.enter_context(closing(HTTPConnection("127.0.0.1", site.port, timeout=20)))
    connection.connect()
    connection.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.request("GET", "/api/v1/studies/study/tables/texts.csv", headers=script.headers)
    return stack.enter_context(connection.getresponse())


def whole_download(site, script):
    reply = script.get(f"{site.api}/tables/texts.csv", timeout=60)
    return reply.status_code == 200 and reply.content.count(b"\n") == TEXTS + 1


def test_a_cancelled_download_leaves_no_thread_in_the_past(large, scripts):
    (admin,) = scripts("admin", "admin")
    for _ in range(4):
        with ExitStack() as stack:
            begin_download(large, admin, stack).read(100_000)
    (newcomer,) = scripts("rater", "newcomer")
    assert {newcomer.post(f"{large.api}/next/", timeout=20).status_code for _ in range(24)} == {200}
    assert eventually(lambda: whole_download(large, admin))


def test_stalled_downloads_leave_threads_for_everyone_else(large, scripts):
    first, *others = scripts("researcher", "a", "b", "c", "d")
    with ExitStack() as stack:
        replies = [begin_download(large, first, stack) for _ in range(13)]
        assert [reply.status for reply in replies] == [200] * 3 + [429] * 10
        assert replies[-1].headers["Retry-After"]
        assert whole_download(large, others[0])
        statuses = [begin_download(large, other, stack).status for other in others for _ in range(3)]
        assert statuses.count(200) <= 3
        assert first.post(f"{large.api}/next/", timeout=20).status_code == 200
        assert first.get(f"{large.api}/tables/skips.csv", timeout=20).status_code == 200
        if "DATABASE_URL" not in large.env:
            assert large.run("shell", "-v0", "-c", CHECKPOINT) == "(0, 0, 0)\n"
    assert eventually(lambda: whole_download(large, first))
