from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render

from labeling.access import ADMIN, StudyRequest, study_role
from labeling.models import Study


@study_role(ADMIN)
def audit_log(request: StudyRequest, study: Study) -> HttpResponse:
    entries = study.audit_entries.select_related("user", "member").order_by("-pk")
    return render(request, "labeling/audit.html", {"page": Paginator(entries, 100).get_page(request.GET.get("page"))})
