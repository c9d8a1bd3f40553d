"""Downloads: tables, the dataset release and reports."""

from dataclasses import asdict
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, Sum
from django.db.models.functions import Length
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.exports import TABLES
from analysis.findings import stored_results
from analysis.findings.results import Results
from analysis.findings.sentences import describe_options
from analysis.models import Report
from analysis.report import storing as service
from analysis.views.result_page import Asked, download
from labeling import audit
from labeling.access import ADMIN, RESEARCHER, StudyRequest, study_role
from labeling.files.writers import FORMATS
from labeling.models import Job, Study

EVERY_MODEL = ("model_labels", "model_check")  # unless the address names one
# A report carries its own styles, and may do nothing else.
REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


@study_role(RESEARCHER)
def exports(request: StudyRequest, study: Study) -> HttpResponse:
    asked = Asked.read(study, request.GET)
    tables = [(name, (table.__doc__ or "").partition("\n")[0]) for name, table in TABLES.items()]
    return render(request, "analysis/exports.html", {"tables": tables, "formats": list(FORMATS)} | _options(asked))


@study_role(RESEARCHER)
def table(request: StudyRequest, study: Study, name: str, format: str) -> HttpResponseBase:
    if name not in TABLES or format not in FORMATS:
        raise Http404
    asked = Asked.read(study, request.GET)
    made = TABLES[name](study, asked.options if name in EVERY_MODEL else asked.with_model)
    audit.record(study, request.user, f"Downloaded {name} as {format}")
    return download(made.write(format, excel=True), f"{study.slug}-{name}.{format}", FORMATS[format])


@study_role(RESEARCHER)
def release(request: StudyRequest, study: Study) -> HttpResponseBase:
    from labeling.exports.release import release_zip

    pieces = release_zip(study)
    audit.record(study, request.user, "Downloaded the dataset release")
    return download(pieces, f"{study.slug}-release.zip", "application/zip")


@study_role(RESEARCHER)
def reports(request: StudyRequest, study: Study) -> HttpResponse:
    asked = Asked.read(study, request.GET)
    if request.method == "POST":
        service.start(study, asked.with_model, asked.split, request.user)
        return redirect(asked.linker()("reports"))
    context = _options(asked)
    stored = Report.objects.filter(study=study, ready=True).select_related("created_by").order_by("-pk")
    context["reports"] = stored.annotate(size=Sum(Length("pieces__content"), filter=Q(pieces__ending="zip")))
    made = study.jobs.filter(kind=service.KIND).order_by("-pk")
    context |= {"running": made.filter(state=Job.State.RUNNING).first(), "last": made.first()}
    return render(request, "analysis/reports.html", context | {"fingerprint": study.fingerprint()})


@study_role(RESEARCHER)
def report_file(request: StudyRequest, study: Study, pk: int, ending: str) -> HttpResponseBase:
    report = get_object_or_404(Report, study=study, ready=True, pk=pk)
    if not (content_type := {"html": "text/html; charset=utf-8", "zip": "application/zip"}.get(ending)):
        raise Http404
    audit.record(study, request.user, f"Downloaded report {pk} as {ending}")
    pieces = service.read(report, ending)
    if ending == "html" and "open" in request.GET:
        return StreamingHttpResponse(pieces, content_type, headers={"Content-Security-Policy": REPORT_POLICY})
    return download(pieces, f"{study.slug}-report-{pk}.{ending}", content_type)


@study_role(RESEARCHER)
@require_POST
def delete_report(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    report = get_object_or_404(Report, study=study, ready=True, pk=pk)
    if request.role != ADMIN and report.created_by != request.user:
        raise PermissionDenied("Only an admin, or whoever made a report, can delete it.")
    service.delete(report, request.user)
    messages.success(request, f"Report {pk} was deleted.")
    return redirect("reports", study.slug)


def _options(asked: Asked) -> dict[str, Any]:
    stored = stored_results.latest(asked.study)
    form = asked.form(Results(bytes(stored.content)) if stored else None)
    description = describe_options(asdict(asked.with_model), asked.split)
    return {"form": form, "query": urlencode(asked.pairs), "description": description}
