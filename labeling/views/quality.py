"""The rater dashboard, one rater's page, and the texts that need an admin's eye."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header

from labeling import audit
from labeling.access import ADMIN, StudyRequest, study_role
from labeling.crowd import erasing, quality, rater_status
from labeling.errors import UserError
from labeling.exports.raters import ADMIN_TABLES, roster
from labeling.files.writers import FORMATS
from labeling.models import Member, Skip, Study, Text
from labeling.models.crowd import Trial
from labeling.tables.options import Options
from labeling.views.items import in_words
from labeling.wording import counted

FLAGS = {
    "speeding": ("speeding", "Most texts took under a third of the usual time, or less time than reading them takes."),
    "one_answer": ("one answer", "The same answer for at least 80% of texts, where others' answers vary."),
    "low_agreement": ("low agreement", "Agreement with the others is clearly under half of the median rater's."),
    "drift": ("fell off", "Agreement was sound at first, and clearly low over the latest third of their texts."),
    "gold": ("gold", "The score on gold checks is under the mark."),
}
FLAGGED = (Skip.Reason.HARMFUL, Skip.Reason.BROKEN)
_OUTCOMES = {
    "active": "Made {} active. All their ratings count.",
    "paused": "Paused {}. Their ratings still count.",
    "excluded": "Excluded {}. Their ratings are kept outside the results, and their texts go to other raters.",
}


class StatusForm(forms.Form):
    status = forms.ChoiceField(choices=Member.Status.choices)
    reason = forms.CharField(required=False, max_length=300)


@study_role(ADMIN)
def dashboard(request: StudyRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        ticked = set(request.POST.getlist("member"))
        _set_status(request, study, [member for member in study.members.all() if str(member.pk) in ticked])
        return redirect("quality", study.slug)
    context = _figures(study)
    rows = [_named(row) for row in roster(study, context["snapshot"])]
    skips, trials = _flagged(study)
    rows.sort(key=lambda row: (row["member"].status != "paused", row["member"].status == "excluded", not row["flags"]))
    context |= {
        "page": Paginator(rows, 200).get_page(request.GET.get("page")),
        "flags": FLAGS.values(),
        "n_paused": sum(row["member"].status == "paused" for row in rows),
        "n_flagged": skips.values("text").distinct().count() + trials.values("item").distinct().count(),
        "has_gold": any("gold" in row for row in rows),
    }
    return render(request, "labeling/quality.html", context)


@study_role(ADMIN)
def rater(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    member = get_object_or_404(study.members, pk=pk)
    if request.method == "POST":
        if "erase" in request.POST:
            erasing.erase(member, request.user)
            messages.success(request, f"The identity is erased. The ratings stay, under the name {member.name}.")
        elif "waive" in request.POST:
            rater_status.waive_test(member, request.user)
            messages.success(request, f"{member.name} may now rate.")
        else:
            _set_status(request, study, [member])
        return redirect("rater", study.slug, pk)
    context = _figures(study)
    rows = roster(study, context["snapshot"])
    row: dict[str, Any] = next((_named(row) for row in rows if row["member"] == member), {"member": member})
    codebook = study.codebook
    trials = member.trials.filter(item__removed=False).exclude(forms=[]).select_related("item").order_by("-answered_at")
    context |= {
        "row": row,
        "member": member,
        "labels": [(column.name, row.get("labels", {}).get(key)) for key, column in codebook.columns.items()],
        "trials": [
            (trial, *(in_words(form, codebook) for form in (trial.forms[-1], trial.item.values)))
            for trial in trials[:100]
        ],
    }
    return render(request, "labeling/rater.html", context)


@study_role(ADMIN)
def texts(request: StudyRequest, study: Study) -> HttpResponse:
    context = _figures(study)
    stranded = context["snapshot"].stranded if context["snapshot"] else {}
    found = Text.objects.in_bulk([pk for pk, _, _ in stranded.get("texts", [])])
    skips, trials = _flagged(study)
    context |= {
        "stranded": stranded,
        "stranded_rows": [(found[pk], needs, able) for pk, needs, able in stranded.get("texts", []) if pk in found],
        "page": Paginator(skips.select_related("text", "member").order_by("-pk"), 50).get_page(request.GET.get("page")),
        "trials": trials.select_related("item", "member").order_by("-pk")[:50],
    }
    return render(request, "labeling/quality_texts.html", context)


@study_role(ADMIN)
def download(request: StudyRequest, study: Study, name: str, format: str) -> HttpResponseBase:
    if name not in ADMIN_TABLES or format not in FORMATS:
        raise Http404
    table = ADMIN_TABLES[name](study, Options())
    audit.record(study, request.user, f"Downloaded {name} as {format}")
    headers = {"Content-Disposition": str(content_disposition_header(True, f"{study.slug}-{name}.{format}"))}
    return StreamingHttpResponse(table.write(format, excel=True), content_type=FORMATS[format], headers=headers)


def _figures(study: Study) -> dict[str, Any]:
    return {"job": quality.refresh(study), "snapshot": quality.latest(study)}


def _flagged(study: Study) -> tuple[QuerySet[Skip], QuerySet[Trial]]:
    trials = Trial.objects.filter(item__study=study, item__removed=False, skip_reason__in=FLAGGED)
    return Skip.objects.filter(round__study=study, reason__in=FLAGGED), trials


def _named(row: dict[str, Any]) -> dict[str, Any]:
    return row | {"flags": [FLAGS[flag] for flag in row["flags"]]}


def _set_status(request: StudyRequest, study: Study, members: list[Member]) -> None:
    form = StatusForm(request.POST)
    try:
        if not form.is_valid() or not members:
            raise UserError("Tick at least one rater, and keep the reason to 300 characters.")
        count = rater_status.set_status(study, members, by=request.user, **form.cleaned_data)
        messages.success(request, _OUTCOMES[form.cleaned_data["status"]].format(counted(count, "rater")))
    except UserError as error:
        messages.error(request, error.message)
