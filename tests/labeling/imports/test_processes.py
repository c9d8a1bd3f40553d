"""Imports as real processes: killed, and side by side."""

import signal
import sqlite3
from contextlib import closing

import pytest

from tests.site import Site, eventually

COUNT = 30_000


@pytest.fixture
def site(tmp_path):
    (tmp_path / "texts.csv").write_text("id,text\n" + "".join(f"{n},Text {n}\n" for n in range(COUNT)))
    site = Site(tmp_path)
    site.run("create_study", "study")
    return site


def rows_on_disk(site):
    with closing(sqlite3.connect(site.home / "trigpoint.sqlite3")) as database:
        return database.execute("SELECT COUNT(*) FROM labeling_text").fetchone()[0]


def test_after_kill_9_nothing_shows_and_the_file_imports_whole(site):
    process = site.start("import_texts", "study", "texts.csv")
    eventually(lambda: rows_on_disk(site))
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert site.table("study", "texts") == []
    assert site.run("import_texts", "study", "texts.csv") == "Added 30,000 texts.\n"
    assert rows_on_disk(site) == COUNT


def test_the_same_file_twice_at_once_is_stored_once(site):
    processes = [site.start("import_texts", "study", "texts.csv") for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert sorted(site.log.splitlines()) == [
        "Added 30,000 texts.",
        "Added nothing. 30,000 were already in the study.",
        "Encoding: utf-8",
        "Encoding: utf-8",
    ]
    assert rows_on_disk(site) == COUNT
