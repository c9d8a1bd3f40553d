"""Reports that are made in the background and kept."""

import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from typing import IO

from django.contrib.auth.models import User
from django.db.models import F, Q, QuerySet
from django.urls import reverse

from analysis.figures.svg import PRINT_FORMATS, converted
from analysis.models import Report, ReportPiece
from labeling import audit
from labeling.db import writing
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import Job, Study
from labeling.tables.options import Options
from labeling.tables.subsets import Subset

KIND = "analysis.reports"
CONTENT_TYPES = {"html": "text/html; charset=utf-8", "zip": "application/zip"}
PIECE = 2 << 20
_DRAFT = "part"  # the ending of the zip that still lacks its PNG and PDF files


def start(study: Study, options: Options, user: User, source: str = "", scope: str = "") -> Job:
    params, page = {"options": asdict(options), "source": source, "scope": scope}, reverse("reports", args=[study.slug])
    return runner.start(study, KIND, "Make a report", params=params, user=user, next_url=page)


def run_unit(work: Work) -> None:
    """The page comes first. Its figures are then converted from the stored draft, which is where a restart goes on."""
    report = Report.objects.filter(job_id=work.job.pk, page_ready=True).first() or _make_page(work)
    with work.commit():
        report.pieces.filter(ending="zip").delete()
    with tempfile.TemporaryFile() as packed:
        packed.writelines(read(report, _DRAFT))
        with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            figures = [path for path in archive.namelist() if path.endswith(".svg")]
            for done, path in enumerate(figures):
                work.progress(done, len(figures), "Writing the figures as PNG and PDF")
                svg = archive.read(path).decode()
                for format in PRINT_FORMATS:
                    with archive.open(path.removesuffix("svg") + format, "w") as file:
                        file.write(converted(svg, format))
        packed.seek(0)
        _store(work, report, "zip", packed)
    work.update(done=F("total"), message="The report is ready.")


def _make_page(work: Work) -> Report:
    from analysis.report.document import PAGE, Document

    job = work.job
    abandon(job)
    work.update(done=0, total=0, message="Working out the results")
    subset = Subset(job.study, Options.of_job(job.params))
    document = Document.of(subset, job.params.get("source", ""), job.params.get("scope", ""))
    facts = document.findings.facts
    with tempfile.TemporaryFile() as packed:
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
            for path, pieces in document.files():
                if pieces is None:
                    continue
                work.progress(0, 0, f"Writing {path}")
                with archive.open(path, "w", force_zip64=path.endswith(".csv")) as file:
                    file.writelines(pieces)
        with work.commit():
            report = Report.objects.create(
                study=job.study,
                job_id=job.pk,
                description=document.description,
                fingerprint=facts.fingerprint,
                data_hash=facts.data_hash,
                simulated=facts.simulated,
                created_by=job.created_by,
            )
        with zipfile.ZipFile(packed) as archive, archive.open(PAGE) as page:
            _store(work, report, "html", page)
        packed.seek(0)
        _store(work, report, _DRAFT, packed)
    with work.commit():
        Report.objects.filter(pk=report.pk).update(page_ready=True)
        Job.objects.filter(pk=job.pk).update(total=len(document.figures))  # on which the Reports page reloads
    return report


def _store(work: Work, report: Report, ending: str, file: IO[bytes]) -> None:
    while content := file.read(PIECE):
        with work.commit():
            ReportPiece.objects.create(report=report, ending=ending, content=content)


def finish(job: Job) -> None:
    Report.objects.filter(job_id=job.pk).update(ready=True)
    ReportPiece.objects.filter(report__job_id=job.pk, ending=_DRAFT).delete()


def abandon(job: Job) -> None:
    with writing():
        Report.objects.filter(job_id=job.pk, ready=False).delete()


def reports_with(study: Study, ending: str) -> QuerySet[Report]:
    """Those whose file of this kind is whole."""
    return study.reports.filter(Q(ready=True) | Q(page_ready=True) if ending == "html" else Q(ready=True))


def read(report: Report, ending: str) -> Iterator[bytes]:
    for pk in list(report.pieces.filter(ending=ending).order_by("pk").values_list("pk", flat=True)):
        yield bytes(ReportPiece.objects.get(pk=pk).content)


def delete(report: Report, user: User) -> None:
    with writing():
        audit.record(report.study, user, f"Deleted report {report.pk}")
        report.delete()
