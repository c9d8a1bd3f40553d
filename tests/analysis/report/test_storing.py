import io
import zipfile

import pytest

from analysis.models import Report, ReportPiece
from analysis.report import storing
from annotation_site.keeping.archiving import _archived_rows
from labeling.jobs import runner
from labeling.models import Job
from tests.analysis.pages import Reader
from tests.helpers import run_jobs


class Killed(BaseException):
    """Nothing in a worker catches it, so nothing is cleared up."""


@pytest.fixture
def reader(build, monkeypatch):
    """Of a study whose report has been asked for."""
    monkeypatch.setattr(storing, "PIECE", 20_000)
    monkeypatch.setattr(storing, "converted", lambda svg, format: f"{format} of {svg}".encode())
    reader = Reader(build.study(ratings=build.by_three(build.truth)))
    reader.client.post(reader.root + "reports/")
    return reader


def kill_while_storing(ending, monkeypatch):
    store = storing._store

    def partly(work, report, this_ending, file):
        if this_ending == ending:
            store(work, report, ending, io.BytesIO(file.read(100)))
            raise Killed
        store(work, report, this_ending, file)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(storing, "_store", partly)
        run_jobs()
    return Report.objects.get().pk


def test_the_page_comes_first_and_a_restart_finishes_the_same_report(reader, monkeypatch):
    pk = kill_while_storing("html", monkeypatch)
    assert reader.get(f"reports/{pk}.html").status_code == 404
    assert b"data-reload-on-progress" in reader.get("reports/").content

    pk = kill_while_storing("zip", monkeypatch)
    page, listing = reader.file(f"reports/{pk}.html"), reader.get("reports/").content.decode()
    assert f"{pk}.html" in listing and f"{pk}.zip" not in listing and "data-reload-on-progress" not in listing
    api = f"/api/v1/studies/{reader.study.slug}/reports/"
    assert "has no zip yet" in reader.get(f"reports/{pk}.zip").text
    assert reader.get(f"{api}{pk}.zip").status_code == 404
    assert reader.get(f"reports/{pk}.part").status_code == 404
    assert reader.get(api).json()["results"] == []

    assert f"{pk}.zip" in reader.page("reports/")
    packed = zipfile.ZipFile(io.BytesIO(reader.file(f"reports/{pk}.zip")))
    assert packed.testzip() is None and packed.read("report.html") == page
    figures = [name.removesuffix("svg") for name in packed.namelist() if name.endswith(".svg")]
    assert figures and all(packed.read(f"{name}pdf") == b"pdf of " + packed.read(f"{name}svg") for name in figures)
    assert set(ReportPiece.objects.values_list("ending", flat=True)) == {"html", "zip"}


def test_a_report_without_its_zip_is_not_archived_and_goes_when_cancelled(reader, monkeypatch):
    kill_while_storing("zip", monkeypatch)
    assert not [*_archived_rows(reader.study, Report), *_archived_rows(reader.study, ReportPiece)]
    runner.cancel(Job.objects.get(kind=storing.KIND))
    assert not Report.objects.exists()
