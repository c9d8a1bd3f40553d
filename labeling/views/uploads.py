"""Upload files, check how they were read, import them, and undo an import."""

import re
from dataclasses import replace
from typing import Any, cast
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeling.access import ADMIN, StudyRequest, study_role
from labeling.errors import UserError
from labeling.files.mapping import RATERS
from labeling.imports import batches, importing, uploaded_files
from labeling.imports.importing import ImportOptions
from labeling.imports.label_forms import Blanks
from labeling.models import Job, Study
from labeling.views.uploads_forms import KINDS, ReadingForm, UploadForm

PREVIEW_ROWS = 5000
_FLAG = re.compile(r" \(--(map|encoding|sheet|blanks|model)\b[^)]*\)")  # The page has a menu for each.


@study_role(ADMIN)
def uploads(request: StudyRequest, study: Study) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        token = uploaded_files.keep(study, form.cleaned_data["files"])
        return redirect(_preview_url(study, token, {name: form.cleaned_data[name] for name in ("kind", "model")}))
    page = Paginator(batches.imports_of(study).select_related("created_by"), 20).get_page(request.GET.get("page"))
    context = {
        "form": form,
        "page": page,
        "imports": [(batch, batches.why_not_undo(batch)) for batch in page],
        "running": study.jobs.filter(kind=importing.KIND, state=Job.State.RUNNING, routine=False),
    }
    return render(request, "labeling/uploads.html", context)


@study_role(ADMIN)
def preview(request: StudyRequest, study: Study, token: str) -> HttpResponse:
    """The address holds the choices, so what is imported is always what the page last showed."""
    paths = uploaded_files.kept(study, token)
    if job := study.jobs.filter(kind=importing.KIND, next_url__contains=token, state=Job.State.RUNNING).first():
        return redirect("job", study.slug, job.pk)
    if not paths:
        return redirect("uploads", study.slug)
    shown = _choices(request.GET)
    if request.method == "POST":
        if "discard" in request.POST:
            uploaded_files.forget(paths)
            return redirect("uploads", study.slug)
        chosen = _choices(request.POST)
        if "import" in request.POST and chosen == shown:
            options = replace(_options(shown), random_sample="random_sample" in request.POST)
            # If the import fails, its page leads back here. If it works, the files are gone and this leads on.
            job = importing.start_import(study, paths, options, user=request.user, next_url=request.path)
            return redirect("job", study.slug, job.pk)
        if "import" in request.POST:
            messages.info(request, "You changed how the files are read. Check the result below, then import.")
        return redirect(_preview_url(study, token, chosen))
    if not shown:
        last = study.jobs.filter(kind=importing.KIND, next_url=request.path).order_by("pk").last()
        return redirect(_preview_url(study, token, _choices_of(last) if last else {"kind": "texts"}))
    options = _options(shown)
    report = importing.check_files(study, paths, options, sample=max(50, PREVIEW_ROWS // len(paths)))
    form = ReadingForm(study, options.kind, report, shown)
    tables = [(table, [(name, table.roles.get(p)) for p, name in enumerate(table.columns)]) for table in report.tables]
    context: dict[str, Any] = {"options": options, "what": KINDS[cast(Any, options.kind)], "files": paths}
    context |= {"report": report, "form": form, "tables": tables, "corrected": bool(set(shown) - {"kind", "model"})}
    context |= {
        "outcome": report.outcome("This will add"),
        "problems": [_FLAG.sub("", p) for p in report.notes.problems],
    }
    return render(request, "labeling/upload_preview.html", context)


@study_role(ADMIN)
@require_POST
def undo(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    batch = get_object_or_404(study.batches.filter(summary__has_key="imported"), pk=pk)
    try:
        batches.undo(batch, request.user)
        messages.success(request, f"Removed {batch.summary['imported']}.")
    except UserError as error:
        messages.error(request, error.message)
    return redirect("uploads", study.slug)


def _preview_url(study: Study, token: str, choices: dict[str, Any]) -> str:
    query = urlencode({name: value for name, value in choices.items() if value}, doseq=True)
    return f"{reverse('upload_preview', args=[study.slug, token])}?{query}"


def _choices(data: QueryDict) -> dict[str, Any]:
    names = [name for name in data if name in ("kind", "model", "encoding", "sheet", "blanks") or name[:4] == "map-"]
    choices = {name: data[name] for name in names} | {RATERS: data.getlist(RATERS)}
    return {name: value for name, value in choices.items() if value}


def _options(choices: dict[str, Any]) -> ImportOptions:
    mapping = {name[4:]: column.strip() for name, column in choices.items() if name[:4] == "map-"}
    if RATERS in choices:
        mapping[RATERS] = "\n".join(choices[RATERS]) + "\n"
    plain = {name: choices.get(name, "") for name in ("kind", "model", "encoding", "sheet")}
    return ImportOptions(mapping=mapping, blanks=cast(Blanks, choices.get("blanks", "")), **plain)


def _choices_of(job: Job) -> dict[str, Any]:
    options = job.params["options"]
    mapping = {f"map-{name}": column or " " for name, column in options["mapping"].items() if name != RATERS}
    plain = {name: options[name] for name in ("kind", "model", "encoding", "sheet", "blanks")}
    return plain | mapping | {RATERS: options["mapping"].get(RATERS, "").splitlines()}
