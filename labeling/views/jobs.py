"""Following and steering background jobs."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeling.access import ADMIN, RESEARCHER, StudyRequest, study_role
from labeling.errors import Conflict
from labeling.jobs import runner
from labeling.models import Study


@study_role(RESEARCHER)
def job_list(request: StudyRequest, study: Study) -> HttpResponse:
    page = Paginator(study.jobs.filter(routine=False).order_by("-pk"), 50).get_page(request.GET.get("page"))
    return render(request, "labeling/jobs.html", {"page": page})


@study_role(RESEARCHER)
def job(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    return render(request, "labeling/job.html", {"job": get_object_or_404(study.jobs, pk=pk)})


@study_role(RESEARCHER)
def status(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.jobs, pk=pk)
    return JsonResponse({name: getattr(found, name) for name in ("state", "done", "total", "percent", "message")})


@study_role(ADMIN)
@require_POST
def control(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    try:
        runner.control(get_object_or_404(study.jobs, pk=pk), request.POST.get("action", ""), request.user)
    except Conflict as conflict:
        messages.warning(request, f"{conflict.message} To take it out, undo the import on the Upload page.")
    return redirect("job", study.slug, pk)
