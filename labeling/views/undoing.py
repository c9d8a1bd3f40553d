"""Undo an import, or take a run out of the study, after saying what goes."""

from collections.abc import Callable
from functools import partial

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from labeling.access import ADMIN, StudyRequest, study_role
from labeling.errors import UserError
from labeling.imports import undoing
from labeling.jobs import rearranging
from labeling.models import Batch, Study
from labeling.wording import listed


@study_role(ADMIN)
def undo_import(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    back = reverse("uploads", args=[study.slug])
    if not Batch.objects.filter(pk=pk).exists():  # as when the page is sent twice
        messages.error(request, "That import has already been undone.")
        return redirect(back)
    batch = get_object_or_404(study.batches.filter(summary__has_key="imported"), pk=pk)
    about = {"title": f"Undo the import of {listed(batch.files, 3)}", "back": back}
    return _confirm(request, study, about, partial(undoing.removal_of_import, batch), partial(undoing.undo, batch))


@study_role(ADMIN)
def take_out_run(request: StudyRequest, study: Study, number: int) -> HttpResponse:
    run = get_object_or_404(study.runs, number=number)
    about = {
        "title": f"Take run {number} out of the study",
        "back": reverse("run", args=[study.slug, number]),
        "note": "The model's replies stay with the run, so you can bring them back at no cost, or discard them.",
    }
    return _confirm(request, study, about, partial(undoing.removal_of_run, run), partial(undoing.take_out, run))


def _confirm(
    request: StudyRequest,
    study: Study,
    about: dict[str, str],
    removal: Callable[[], undoing.Removal],
    remove: Callable[..., undoing.Loss],
) -> HttpResponse:
    try:
        if request.method != "POST":
            with rearranging.snapshot(study):
                loss = removal().loss()
            return render(request, "labeling/undo.html", about | {"loss": loss})
        loss = remove(request.user, with_answers="with_answers" in request.POST, seen=request.POST.get("seen", ""))
        messages.success(request, loss.outcome)
    except undoing.LossHasChanged as change:
        messages.warning(request, f"Nothing was removed yet: the study changed while the page was open. {change}")
        return redirect(request.path)
    except undoing.AnswersWouldGo:
        messages.warning(request, "Nothing was removed yet: these texts have been rated or labelled. See what goes.")
        return redirect(request.path)
    except UserError as error:
        messages.error(request, error.message)
    return redirect(about["back"])
