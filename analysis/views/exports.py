"""Downloads: tables, the dataset release and reports."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import Q, Sum
from django.db.models.functions import Length
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from analysis.exports import ONLY_ADMINS, RATER_TABLES, TABLES, table_file
from analysis.findings.selection import describe_options
from analysis.findings.stored import FINDINGS
from analysis.models import Report
from analysis.report import storing
from analysis.views.query import linker, options_form, query_pairs, read_options, read_selection
from labeling import audit
from labeling.access import ADMIN, RESEARCHER, StudyRequest, study_role
from labeling.exports.download_process import computed_for
from labeling.exports.release import release_zip
from labeling.files.writers import FORMATS
from labeling.models import Job, Study
from labeling.tables import explanations
from labeling.tables.local_ratings import has_backgrounds
from labeling.tables.options import Options
from labeling.tables.subsets import with_first_model
from labeling.tables.units import unit_of
from labeling.views.downloads import download

# A report carries its own styles, and may do nothing else.
REPORT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"


@study_role(RESEARCHER)
def exports(request: StudyRequest, study: Study) -> HttpResponse:
    context = _about_options(study, read_options(study, request.GET))
    has_some = has_backgrounds(study)
    tables = [
        each for each in TABLES.values() if each.is_for(request.role) and (has_some or not each.needs_backgrounds)
    ]
    if not (explanations.asks_for_any(study) or explanations.with_highlights(study).exists()):
        tables = [each for each in tables if not each.needs_words]
    context |= {"tables": tables, "formats": list(FORMATS), "has_backgrounds": has_some and request.role == ADMIN}
    return render(request, "analysis/exports.html", context)


@study_role(RESEARCHER)
def table(request: StudyRequest, study: Study, name: str, format: str) -> HttpResponseBase:
    if name not in TABLES or format not in FORMATS:
        raise Http404
    export, options = TABLES[name], read_options(study, request.GET)
    if not export.is_for(request.role):
        raise PermissionDenied(ONLY_ADMINS)
    if not export.has_every_model:
        options = with_first_model(study, options)
    return _send(request, name, options, format)


@study_role(ADMIN)
def rater_table(request: StudyRequest, study: Study, name: str, format: str) -> HttpResponseBase:
    if name not in RATER_TABLES or format not in FORMATS:
        raise Http404
    return _send(request, name, None, format)


@study_role(RESEARCHER)
def release(request: StudyRequest, study: Study) -> HttpResponseBase:
    backgrounds = "backgrounds" in request.GET
    if backgrounds and request.role != ADMIN:
        raise PermissionDenied(ONLY_ADMINS)
    pieces = computed_for(study, release_zip, backgrounds=backgrounds)
    audit.record(study, request.user, "Downloaded the dataset release" + (", with backgrounds" if backgrounds else ""))
    return download(pieces, f"{study.slug}-release.zip", "application/zip")


@study_role(RESEARCHER)
def reports(request: StudyRequest, study: Study) -> HttpResponse:
    options, selection = read_options(study, request.GET), read_selection(request.GET)
    if request.method == "POST":
        storing.start(study, with_first_model(study, options), request.user, **selection)
        return redirect(linker(study, options)("reports", **selection))
    context = _about_options(study, options, **selection)
    stored = storing.reports_with(study, "html").select_related("created_by").order_by("-pk")
    context["reports"] = stored.annotate(size=Sum(Length("pieces__content"), filter=Q(pieces__ending="zip")))
    made = study.jobs.filter(kind=storing.KIND).order_by("-pk")
    context |= {"running": made.filter(state=Job.State.RUNNING).first(), "last": made.first()}
    return render(request, "analysis/reports.html", context | {"fingerprint": study.fingerprint()})


@study_role(RESEARCHER)
def report_file(request: StudyRequest, study: Study, pk: int, ending: str) -> HttpResponseBase:
    if ending == "zip" and storing.reports_with(study, "html").filter(pk=pk, ready=False).exists():
        messages.warning(request, f"The PNG and PDF files of report {pk} are not ready, so it has no zip yet.")
        return redirect("reports", study.slug)
    report = get_object_or_404(storing.reports_with(study, ending), pk=pk)
    if ending not in storing.CONTENT_TYPES:
        raise Http404
    audit.record(study, request.user, f"Downloaded report {pk} as {ending}")
    pieces, content_type = storing.read(report, ending), storing.CONTENT_TYPES[ending]
    if ending == "html" and "open" in request.GET:
        return StreamingHttpResponse(pieces, content_type, headers={"Content-Security-Policy": REPORT_POLICY})
    return download(pieces, f"{study.slug}-report-{pk}.{ending}", content_type)


@study_role(RESEARCHER)
@require_POST
def delete_report(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    report = get_object_or_404(Report, study=study, ready=True, pk=pk)
    if request.role != ADMIN and report.created_by != request.user:
        raise PermissionDenied("Only an admin, or whoever made a report, can delete it.")
    storing.delete(report, request.user)
    messages.success(request, f"Report {pk} was deleted.")
    return redirect("reports", study.slug)


def _send(request: StudyRequest, name: str, options: Options | None, format: str) -> HttpResponseBase:
    pieces = computed_for(request.study, table_file, name, options, request.role, format, excel=True)
    audit.record(request.study, request.user, f"Downloaded {name} as {format}")
    return download(pieces, f"{request.study.slug}-{name}.{format}", FORMATS[format])


def _about_options(study: Study, options: Options, **selection: str) -> dict[str, Any]:
    stored = FINDINGS.latest(study)
    return {
        "form": options_form(study, options, stored.content.columns if stored else None),
        "query": urlencode(query_pairs(study, options)),
        "description": describe_options(with_first_model(study, options), unit_of(study, options.cluster), **selection),
        "selection": selection,
    }
