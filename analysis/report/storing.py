"""Reports that are made in the background and kept."""

import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from typing import IO

from django.contrib.auth.models import User
from django.urls import reverse

from analysis.models import Report, ReportPiece
from labeling import audit
from labeling.db import writing
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import Job, Study
from labeling.tables.options import Options

KIND = "analysis.reports"
PIECE = 2 << 20


def start(study: Study, options: Options, split: str, user: User) -> Job:
    params = {"options": asdict(options), "split": split}
    return runner.start(
        study, KIND, "Make a report", params=params, user=user, next_url=reverse("reports", args=[study.slug])
    )


def run_unit(work: Work) -> None:
    from analysis.findings.sentences import describe_options
    from analysis.report.document import PAGE, prepare, report_files

    job = work.job
    abandon(job)
    work.update(message="Working out the results")
    subject = prepare(job.study, Options(**job.params["options"]), job.params["split"])
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for path, pieces in report_files(subject):
                work.progress(0, 0, f"Writing {path}")
                with archive.open(path, "w", force_zip64=path.endswith(".csv")) as file:
                    file.writelines(pieces)
        about = subject.results.about
        with work.commit():
            report = Report.objects.create(
                study=job.study,
                job_id=job.pk,
                description=describe_options(about["options"], about["split"]),
                fingerprint=about["fingerprint"],
                data_hash=about["hash"],
                simulated=about["simulated"],
                created_by=job.created_by,
            )
        with zipfile.ZipFile(packed) as archive, archive.open(PAGE) as page:
            _store(work, report, "html", page)
        packed.seek(0)
        _store(work, report, "zip", packed)
    work.update(message="The report is ready.")


def _store(work: Work, report: Report, ending: str, file: IO[bytes]) -> None:
    while content := file.read(PIECE):
        with work.commit():
            ReportPiece.objects.create(report=report, ending=ending, content=content)


def finish(job: Job) -> None:
    Report.objects.filter(job_id=job.pk).update(ready=True)


def abandon(job: Job) -> None:
    with writing():
        Report.objects.filter(job_id=job.pk, ready=False).delete()


def read(report: Report, ending: str) -> Iterator[bytes]:
    for pk in list(report.pieces.filter(ending=ending).order_by("pk").values_list("pk", flat=True)):
        yield bytes(ReportPiece.objects.get(pk=pk).content)


def delete(report: Report, user: User) -> None:
    with writing():
        audit.record(report.study, user, f"Deleted report {report.pk}")
        report.delete()
