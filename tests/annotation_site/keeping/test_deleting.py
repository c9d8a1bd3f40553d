from pathlib import Path
from unittest.mock import patch

import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError
from django.db import connection

from annotation_site.keeping import unarchiving
from annotation_site.keeping.deleting import delete_study
from annotation_site.keeping.study_rows import paths_to_study, rows_of
from annotation_site.management.commands.serve import Command as Serve
from labeling import steps
from labeling.imports import importing, uploaded_files
from labeling.jobs import dispatch, runner, wiping
from labeling.jobs.leases import Work
from labeling.models import Rating, Study, Text, Unit
from labeling.rating import queue
from labeling.studies.managing import create_study
from tests.annotation_site.keeping.conftest import command
from tests.helpers import add_member, add_texts, client_for, expire_holds, run_jobs
from tests.killing import Killed


def files_with(word, home):
    database = Path(connection.settings_dict["NAME"])
    files = [*home.rglob("*"), *(database.parent.glob(f"{database.name}*") if connection.vendor == "sqlite" else [])]
    return [file.name for file in files if file.is_file() and word in file.read_bytes()]


def test_nothing_of_a_deleted_study_is_left_and_the_others_are_whole(full_study, home):
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA secure_delete = OFF")  # as on most systems but Debian
    other = create_study("other")
    add_texts(other, 3)
    uploaded_files.keep(full_study, [SimpleUploadedFile("waiting.csv", b"text\nQuillfeather hill.\n")])
    assert "waiting.csv" in files_with(b"Quillfeather", home)
    with pytest.raises(CommandError, match="add --yes"):
        command("delete_study", "study")

    command("delete_study", "study", "--yes")
    assert files_with(b"Quillfeather", home) == []
    assert [model for model in paths_to_study() if model._base_manager.count() != rows_of(other, model).count()] == []
    assert other.texts.count() == 3
    assert sorted(User.objects.values_list("username", flat=True)) == [
        f"study-{name}" for name in ("Marguerite", "bo", "boss", "cy")
    ]


def test_the_page_asks_for_the_studys_name(transactional_db, study, as_admin):
    assert "nothing was deleted" in as_admin.post("/studies/study/keep/", {"name": "stud"}).text
    assert as_admin.post("/api/v1/studies/study/deletion/", {"confirm": "yes"}).status_code == 400
    assert "Deleted “study”." in as_admin.post("/studies/study/keep/", {"name": " study "}, follow=True).text
    assert not Study.objects.exists()


def test_a_job_that_is_under_way_stops_and_stores_nothing(transactional_db, study, tmp_path, monkeypatch, caplog):
    (tmp_path / "texts.csv").write_text("text,city\nOne.,Lima\n")
    job = importing.start_import(study, [tmp_path / "texts.csv"])
    monkeypatch.setattr(Work, "progress", lambda *arguments: delete_study(study))
    runner.run_unit(job.units.get().pk)
    assert (Study.objects.count(), Text.with_staged.count(), caplog.text) == (0, 0, "")


def test_a_deleted_demo_stays_away(transactional_db):
    delete_study(create_study("demo"))
    Serve().add_demo()
    assert not Study.objects.exists()


def test_a_deletion_that_is_cut_short_hides_the_study_and_a_worker_ends_it(full_study, home):
    member = full_study.members.exclude(user=None).first()
    client = client_for(member)
    with patch.object(steps, "_delete", side_effect=KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        delete_study(full_study)
    assert Text.with_staged.exists() and not Study.objects.exists()
    assert client.post("/api/v1/studies/study/next/").status_code in (401, 403, 404)
    again = create_study("study")
    dispatch.upkeep()
    run_jobs()
    assert [model for model in paths_to_study() if model._base_manager.count() != rows_of(again, model).count()] == []


def test_the_file_is_not_rewritten_under_raters_but_once_they_have_gone(full_study, home, monkeypatch):
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL frees the space itself")
    connection.cursor().execute("PRAGMA secure_delete = OFF")
    monkeypatch.setattr(wiping, "QUICK_BYTES", 0)
    monkeypatch.setattr(wiping, "_SECONDS_BETWEEN_TRIES", -1)
    other = create_study("other")
    add_texts(other, 3)
    queue.next_text(add_member(other, "Ann"))
    assert "still on disk" in delete_study(full_study)
    wiping.wipe_if_due()
    assert files_with(b"Quillfeather", home)
    expire_holds()
    wiping.wipe_if_due()
    assert files_with(b"Quillfeather", home) == []


@pytest.mark.parametrize("cause", [OSError, Killed])
def test_an_archive_that_is_brought_in_halfway_leaves_nothing(full_study, tmp_path, cause):
    command("archive", "study", tmp_path / "file")
    copy_rows = unarchiving._copy_rows

    def fail_at_ratings(model, *arguments):
        assert list(Study.objects.all()) == [full_study]
        if model is Rating:
            raise cause
        copy_rows(model, *arguments)

    with patch.object(unarchiving, "_copy_rows", fail_at_ratings), pytest.raises(cause):
        unarchiving.unarchive(tmp_path / "file", "copy")
    if cause is Killed:
        Unit.objects.update(leased_until=None)
        run_jobs()
    assert list(Study.with_hidden.all()) == [full_study]
    assert Text.with_staged.count() == rows_of(full_study, Text).count()
