import os
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.site import Site, eventually

TABLES = ["texts", "rating_history", "merged"]
START_A_JOB = "from labeling.jobs import runner; runner.start(Study.objects.get(), 'labeling.unknown', 'Trial')"
COUNT_RUNNING_JOBS = "print(Job.objects.filter(state='running').count())"


def tables(site):
    return [site.run("export", "demo", name) for name in TABLES]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("original"))
    site.run("shell", "-c", "from labeling.demo import create_demo; create_demo()")
    site.run("backup", "all.backup")
    site.backup, site.tables = site.home / "all.backup", tables(site)
    return site


def test_restore_brings_everything_back_but_never_overwrites_unasked(original, tmp_path):
    site = Site(tmp_path)
    site.run("create_study", "mine")
    assert "add --overwrite" in site.attempt("restore", original.backup).stderr
    assert site.attempt("export", "demo", "texts").returncode == 1
    assert site.run("restore", original.backup, "--overwrite").endswith("Studies: demo.\n")
    assert tables(site) == original.tables
    (replaced,) = (tmp_path / "backups").iterdir()
    with closing(sqlite3.connect(replaced)) as kept:
        assert kept.execute("SELECT slug FROM labeling_study").fetchall() == [("mine",)]


def test_backup_and_restore_refuse_the_wrong_file(original, tmp_path):
    assert "exists" in original.attempt("backup", "all.backup").stderr
    assert "own database" in original.attempt("backup", "trigpoint.sqlite3", "--overwrite").stderr
    (tmp_path / "cut").write_bytes(original.backup.read_bytes()[:300_000])
    assert "is damaged" in original.attempt("restore", tmp_path / "cut", "--overwrite").stderr


def test_data_from_a_newer_version_is_refused(original, tmp_path):
    newer = tmp_path / "trigpoint.sqlite3"
    newer.write_bytes(original.backup.read_bytes())
    with closing(sqlite3.connect(newer)) as file, file:
        file.execute(
            "INSERT INTO django_migrations (app, name, applied) VALUES ('labeling', '9999_later', '2030-01-01')"
        )
    for refusal in (Site(tmp_path).attempt("create_study", "x"), original.attempt("restore", newer, "--overwrite")):
        assert (refusal.returncode, "newer version of Trigpoint" in refusal.stderr) == (1, True)


def test_sqlite_is_copied_before_it_is_migrated(original, tmp_path):
    (tmp_path / "trigpoint.sqlite3").write_bytes(original.backup.read_bytes())
    site = Site(tmp_path)
    site.run("migrate", "analysis", "zero")
    site.run("create_study", "x")
    (copy,) = (tmp_path / "backups").iterdir()
    with closing(sqlite3.connect(copy)) as kept:
        assert kept.execute("SELECT count(*) FROM django_migrations WHERE app = 'analysis'").fetchone() == (0,)
        assert kept.execute("SELECT slug FROM labeling_study").fetchall() == [("demo",)]


@pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="TEST_DATABASE_URL names no PostgreSQL server")
def test_a_site_moves_to_postgresql_and_back(original, tmp_path, empty_postgres):
    moved = Site(tmp_path / "moved", DATABASE_URL=empty_postgres)
    moved.run("restore", original.backup)
    assert tables(moved) == original.tables
    moved.run("create_study", "later")
    moved.run("backup", tmp_path / "from_postgres")
    back = Site(tmp_path / "back")
    assert back.run("restore", tmp_path / "from_postgres").endswith("Studies: demo, later.\n")
    assert tables(back) == original.tables


def test_restore_does_not_overwrite_a_running_site(original, tmp_path):
    site = Site(tmp_path)
    site.run("create_study", "mine")
    with site.serve("--processes", 1, "--no-worker"):
        assert "Stop it first" in site.attempt("restore", original.backup, "--overwrite").stderr
    site.run("shell", "-c", START_A_JOB)
    worker = site.start("worker")
    try:
        eventually(lambda: site.run("shell", "-v0", "-c", COUNT_RUNNING_JOBS) == "0\n")
        assert "Stop it first" in site.attempt("restore", original.backup, "--overwrite").stderr
    finally:
        worker.kill()
        worker.wait()
    assert site.run("restore", original.backup, "--overwrite").endswith("Studies: demo.\n")


@pytest.mark.skipif(not os.environ.get("TEST_DATABASE_URL"), reason="TEST_DATABASE_URL names no PostgreSQL server")
def test_restore_does_not_overwrite_a_database_that_another_machine_serves(original, tmp_path, empty_postgres):
    here, there = (Site(tmp_path / name, DATABASE_URL=empty_postgres) for name in ("here", "there"))
    with there.serve("--processes", 1, "--no-worker"):
        assert "Stop it first" in here.attempt("restore", original.backup, "--overwrite").stderr
    here.run("restore", original.backup, "--overwrite")


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_restore_leaves_no_copy(original, tmp_path, stop):
    site = Site(tmp_path)
    site.run("create_study", "mine")
    with closing(sqlite3.connect(tmp_path / "trigpoint.sqlite3")) as database:
        database.execute("BEGIN IMMEDIATE")  # so that the restore cannot finish
        restore = site.start("restore", original.backup, "--overwrite")
        try:
            (copy, *_) = eventually(lambda: list(tmp_path.glob("*/backup")))
            site.run("shell", "-c", "pass")
            assert copy.exists()
        finally:
            restore.send_signal(stop)
    restore.wait()
    if stop == signal.SIGKILL:
        site.run("shell", "-c", "pass")
    assert list(tmp_path.rglob("backup")) == []


def test_nothing_starts_during_a_restore(original, tmp_path):
    site = Site(tmp_path)
    site.run("create_study", "mine")
    with closing(sqlite3.connect(tmp_path / "trigpoint.sqlite3")) as database:
        database.execute("BEGIN IMMEDIATE")  # so that the restore cannot finish
        commands = [site.start("restore", original.backup, "--overwrite")]
        try:
            eventually(lambda: list(tmp_path.glob("*/backup")))
            commands += [site.start("worker"), site.start("restore", original.backup, "--overwrite")]
            eventually(lambda: site.log.count("A restore is under way") == 2, 30)
        finally:
            for command in commands:
                command.kill()
                command.wait()
