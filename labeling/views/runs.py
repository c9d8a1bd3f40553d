"""Setting up, starting and following a model's runs."""

from collections.abc import Iterable
from typing import IO, Any, cast

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from labeling import audit
from labeling.access import ADMIN, StudyRequest, study_role
from labeling.errors import UserError
from labeling.exports.download_process import computed_apart
from labeling.exports.runs import replies_file
from labeling.files.writers import write_zip
from labeling.jobs import leases, runner
from labeling.llm import connections
from labeling.llm.prompts import labelling_prompt
from labeling.llm.replies import OUTCOMES, read_completion
from labeling.llm.settings import write_settings
from labeling.models import Job, Study
from labeling.models.runs import Run
from labeling.money import prices, spending
from labeling.runs import adding, batch_api, lifecycle, outdated, run_requests
from labeling.studies import codebooks
from labeling.views import downloads
from labeling.views.forms import errors_to, posted
from labeling.views.runs_forms import BatchForm, ControlsForm, LabelForm
from labeling.views.servers import server_context


@study_role(ADMIN)
def run_list(request: StudyRequest, study: Study) -> HttpResponse:
    listed = study.runs.defer("source", "sites").select_related("job").prefetch_related("spending").order_by("-number")
    page = Paginator(listed, 25).get_page(request.GET.get("page"))
    counts = study.runs.filter(pk__in=[run.pk for run in page]).values_list("pk").annotate(Count("replies"))
    context = {
        "page": page,
        "rows": [(run, dict(counts)[run.pk], spending.total(run.spending.all())) for run in page],
        "additions": adding.unfinished(study),
        "has_prices": study.prices.exists(),
        "currency": prices.currency_of(study),
        **server_context(),
    }
    return render(request, "labeling/runs.html", context)


@study_role(ADMIN)
def set_up_labelling(request: StudyRequest, study: Study) -> HttpResponse:
    initial = {"source": labelling_prompt(study.codebook)}
    if old := run_to_copy(request, study, Run.Kind.LABEL):
        initial |= {"model": old.model, "settings": write_settings(old.settings)}
        if not outdated.has_built_prompt(old):
            initial["source"] = old.source
    form = LabelForm(**posted(request), initial=initial)
    if form.is_valid():
        with errors_to(form):
            given = form.cleaned_data
            settings = given["settings"].splitlines()
            return to_first(
                request, [lifecycle.labelling(study, given["source"], given["model"], settings, request.user)]
            )
    context = {"form": form, "edit_is_waiting": codebooks.is_waiting(study), **server_context()}
    return render(request, "labeling/run_set_up.html", context)


def run_to_copy(request: StudyRequest, study: Study, kind: str) -> Run | None:
    like = request.GET.get("like", "")
    return get_object_or_404(study.runs, number=like, kind=kind) if like.isdecimal() and len(like) < 10 else None


def to_first(request: StudyRequest, runs: list[Run]) -> HttpResponse:
    """Where setting runs up leads: to the first that has yet to start."""
    for run in runs:
        if run.job_id:
            messages.info(
                request, f"Run {run.number} already has that model, wording and settings, so it is used again."
            )
    first = next((run for run in runs if not run.job_id), runs[0])
    return redirect("run", request.study.slug, first.number)


@study_role(ADMIN)
def run_page(request: StudyRequest, study: Study, number: int) -> HttpResponseBase:
    run, servers = get_object_or_404(study.runs, number=number), connections.connections()
    counts = run_requests.outcomes(run)
    progress = run_requests.progress_of(run, counts)
    initial = _last_controls(run, progress)
    form = ControlsForm(servers, run, has_failures=progress.failed > 0, initial=initial, **posted(request))
    batch_form = BatchForm(**posted(request))
    if form.is_valid() and batch_form.is_valid():
        with errors_to(form):
            return _act(request, run, form, batch_form.cleaned_data["batch_tokens"])
    running = bool(run.job and (run.job.state == Job.State.RUNNING or leases.is_being_worked_on(run.job)))
    context = {
        "run": run,
        "job": run.job,
        "running": running,
        "additions": adding.using(run),
        "is_outdated": outdated.is_outdated(run),
        "edit_is_waiting": run.labels and codebooks.is_waiting(study),
        "form": form,
        "batch_form": batch_form,
        "spent": spending.on_run(run),
        "currency": prices.currency_of(study),
        "same_design": [] if run.labels else lifecycle.with_other_models(run),
        "progress": progress,
        "tokens": run.tokens_in + run.tokens_out,
        "settings": write_settings(run.settings),
        "trial_size": lifecycle.TRIAL_SIZE,
        **_replies(request, run, counts),
        **server_context(),
    }
    if not running:
        numbers = run_requests.to_send(run)
        context["estimate"] = run_requests.estimate(run, numbers)
        context["example"] = [turn for _, body in run_requests.bodies(run, numbers[:1]) for turn in body["messages"]]
    return render(request, "labeling/run.html", context)


@study_role(ADMIN)
@require_POST
def control(request: StudyRequest, study: Study, number: int) -> HttpResponse:
    run, action = get_object_or_404(study.runs, number=number), request.POST.get("action")
    if action == "discard":
        lifecycle.discard(run, request.user)
        return redirect("runs", study.slug)
    if action == "results":
        files = [(str(file.name), cast(IO[bytes], file)) for file in request.FILES.getlist("files")]
        found = batch_api.read_results(study, files, request.user)
        for each in found:
            lifecycle.start(each, None, user=request.user)
        run = found[0]
    elif action == "deliver":
        lifecycle.start(run, None, user=request.user)
    elif action in ("pause", "cancel") and run.job:
        stop = runner.pause if action == "pause" else runner.cancel
        stop(run.job)
        audit.record(study, request.user, f"Asked to {action} run {run.number}")
    else:
        raise UserError("That cannot be done with this run.")
    return redirect("run", study.slug, run.number)


@study_role(ADMIN)
def download(request: StudyRequest, study: Study, number: int, what: str) -> HttpResponseBase:
    run = get_object_or_404(study.runs, number=number)
    if what == "source":
        name = "prompt.txt" if run.labels else "design.toml"
        return _attachment([run.source.encode()], run, name, "text/plain; charset=utf-8")
    audit.record(study, request.user, f"Exported the {what} of run {run.number}")
    pieces = computed_apart(replies_file, run, only_failures=what == "failures")
    return _attachment(pieces, run, f"{what}.csv", "text/csv; charset=utf-8")


def _last_controls(run: Run, progress: run_requests.RunProgress) -> dict[str, Any]:
    last = dict(run.job.params["controls"] or {}) if run.job else {}
    if last.get("cap_of"):  # Those caps count other things than this run's do.
        last |= {"token_cap": None, "money_cap": None}
    last["connection"] = last.get("connection") or connections.listing(run.model)
    # A limit that has been reached would make the next start send nothing.
    if (last.get("limit") or 0) <= progress.answered:
        last["limit"] = None
    return last | {"retry_failed": progress.only_failures}


def _act(request: StudyRequest, run: Run, form: ControlsForm, batch_tokens: int | None) -> HttpResponseBase:
    action, retry = request.POST.get("action"), form.cleaned_data.get("retry_failed", False)
    if action == "batch":
        files = batch_api.request_files(
            run, form.controls(), retry_failed=retry, user=request.user, most_tokens=batch_tokens
        )
        return _attachment(write_zip(files), run, "batch.zip", "application/zip")
    if batch_tokens is not None:  # Enter in that field presses the first button, which would spend money.
        raise UserError("Nothing was sent. Press Download Batch files, or empty the tokens in each file to send now.")
    changes: dict[str, Any] = {"connection": connections.named(form.cleaned_data.get("connection", "")).name}
    if action == "trial":
        changes |= {"trial": True, "limit": run.replies.count() + lifecycle.TRIAL_SIZE}
    lifecycle.start(run, form.controls(**changes), retry_failed=retry, user=request.user)
    return redirect("run", run.study.slug, run.number)


def _replies(request: StudyRequest, run: Run, counts: dict[str, int]) -> dict[str, Any]:
    outcome = request.GET.get("outcome", "")
    chosen = run.replies.filter(outcome=outcome) if outcome in OUTCOMES else run.replies.all()
    page = Paginator(chosen.order_by("pk").values_list("pk", flat=True), 20).get_page(request.GET.get("page"))
    replies = list(run.replies.filter(pk__in=list(page)).order_by("pk"))
    asked = dict(run_requests.bodies(run, [reply.number for reply in replies]))
    rows = [
        (reply, asked[reply.number]["messages"][-1]["content"], read_completion(reply.raw).content)
        for reply in replies
        if reply.number in asked
    ]
    kinds = [(key, OUTCOMES[key], count) for key, count in counts.items()]
    return {"page": page, "rows": rows, "kinds": kinds, "outcome": outcome, "usable": run_requests.usable(run)}


def _attachment(pieces: Iterable[bytes], run: Run, name: str, content_type: str) -> HttpResponseBase:
    return downloads.download(pieces, f"{run.study.slug}-run{run.number}-{name}", content_type)
