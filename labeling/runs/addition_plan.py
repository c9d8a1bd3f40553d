"""What adding a model to a study would take: its requests, its labellers and its ratings. Nothing is stored."""

from dataclasses import dataclass, replace

from django.db.models import Exists, OuterRef, QuerySet

from labeling.errors import Conflict, UserError
from labeling.llm import connections
from labeling.models import Job, ModelLabel, Reply, Run, Study, Text
from labeling.rating import equal_share
from labeling.rating.strata import Newcomer
from labeling.runs import lifecycle, outdated, run_requests
from labeling.runs.delivery import has_undelivered
from labeling.runs.lifecycle import Controls
from labeling.wording import counted, joined


@dataclass(frozen=True)
class Labelling:
    run: Run
    controls: Controls  # those that it last ran with. The connection is empty if the site does not have it now.
    n_requests: int


@dataclass(frozen=True)
class AdditionPlan:
    """The counts are those if no request fails."""

    source: Run
    limit: int | None  # if the source was stopped short of its design
    n_to_write: int
    labellings: list[Labelling]
    sampled_by: str  # empty if raters get every text
    n_to_rate: int
    raters: int
    notes: list[str]
    is_done: bool  # The study has this model already, with its labels and its share of the sample.

    @property
    def n_to_label(self) -> int:
        return sum(labelling.n_requests for labelling in self.labellings)

    @property
    def n_requests(self) -> int:
        return self.n_to_write + self.n_to_label

    @property
    def n_ratings(self) -> int:
        return self.n_to_rate * self.raters

    @property
    def steps(self) -> list[str]:
        write = (
            f"Write the texts of run {self.source.number} ({self.source.name}) again, with the same places, seeds and "
            f"settings: {counted(self.n_to_write, 'request')}."
        )
        label = [
            f"Have {each.run.labeller_name} label them with the prompt of run {each.run.number}: "
            f"{counted(each.n_requests, 'request')}."
            for each in self.labellings
        ]
        ratings = counted(self.n_ratings, "new rating")
        if self.sampled_by:
            rate = (
                f"Draw about {self.n_to_rate:,} of them into the sample, at the rate of the earlier texts in each "
                f"{self.sampled_by}: {ratings}."
            )
        else:
            rate = f"No sample is drawn, so raters get every new text: {ratings}."
        return [write, *label, rate]


def sources(study: Study) -> QuerySet[Run]:
    """The runs that a new model can repeat, oldest first."""
    in_study = Reply.objects.filter(run=OuterRef("pk"), delivered=True)
    return study.runs.filter(Exists(in_study), kind=Run.Kind.GENERATE, batch=None).order_by("number")


def find_source(study: Study, number: int | None) -> Run:
    """With no number, the first run will do if all have one design."""
    runs = list(sources(study))
    if not runs:
        raise UserError("The study has no texts that Trigpoint generated, so there is no design to repeat.")
    if found := next((run for run in runs if run.number == number), None):
        return found
    if number is None and len({lifecycle.digest_with_model(run, "any") for run in runs}) == 1:
        return runs[0]
    problem = "The study has several designs" if number is None else f"Run {number} has written none of these texts"
    raise UserError(f"{problem}. Name the run to repeat:", [f"Run {run.number}: {run}" for run in runs])


def texts_of(study: Study, tag: str) -> QuerySet[Text]:
    return study.texts.filter(key__startswith=f"{tag}-")


def newcomer(run: Run) -> Newcomer:
    return Newcomer(run.model, run.number, set(texts_of(run.study, run.tag).values_list("pk", flat=True)))


def make_plan(source: Run, model: str | None = None, *, retry_failed: bool = False) -> AdditionPlan:
    """With no `model`, the plan for one that the study has not seen."""
    study, n_answered = source.study, source.replies.count()
    like, notes = set(texts_of(study, source.tag).values_list("pk", flat=True)), []
    limit = n_answered if n_answered < source.size else None
    if limit:
        notes.append(f"Run {source.number} sent {limit:,} of its {source.size:,} requests, so the new model does too.")
    run = None if model is None else _earlier_attempt(source, model.strip(), notes)
    n_to_write, n_held = n_answered, 0
    if run:
        n_to_write = len(run_requests.left_to_send(run, limit, retry_failed=retry_failed))
        n_held = run_requests.progress_of(run, run_requests.outcomes(run)).held
    n_to_come, labellings = n_to_write + n_held, []
    for each in _labelling_runs(source, len(like), notes):
        left = run_requests.left_to_send(each, None, run.tag, retry_failed=retry_failed) if run else []
        labellings.append(Labelling(each, _last_controls(each), n_to_come + len(left)))
    share = equal_share.forecast(study.round, newcomer(run) if run else Newcomer("", 0, set()), like, n_to_come)
    if share and share.n_passed_over:
        notes.append(
            f"The sample has no share of {counted(share.n_passed_over, 'other text')} that came after it was drawn. "
            "Top it up on its own page, since their groups have no corrected estimate until then."
        )
    by, n_to_rate = (share.by, share.n_to_draw) if share else ("", n_to_come)
    involved = [run, *(each.run for each in labellings)] if run else []
    is_left = (
        n_to_come or n_to_rate or any(each.n_requests for each in labellings) or any(map(has_undelivered, involved))
    )
    return AdditionPlan(source, limit, n_to_write, labellings, by, n_to_rate, study.round.raters, notes, not is_left)


def _earlier_attempt(source: Run, model: str, notes: list[str]) -> Run | None:
    """The run in which this model has the same design, if there is one. It refuses a model that would be muddled."""
    study = source.study
    run = study.runs.filter(digest=lifecycle.digest_with_model(source, model)).first()
    if run == source:
        raise UserError(f"{model} wrote the texts of run {source.number} itself. Name another model.")
    if source.job and source.job.state == Job.State.RUNNING:
        raise Conflict(f"Run {source.number} is under way. Add the model once it has finished.")
    if run and run.sites != source.sites:
        raise Conflict(f"Run {run.number} has this design and model, but drew other places. Discard it first.")
    others = study.texts.filter(model=model)
    if run:
        others = others.exclude(key__startswith=f"{run.tag}-")
    if others.filter(prompt__in=texts_of(study, source.tag).values("prompt")).exists():
        raise Conflict(
            f"The study already has texts by {model} for these prompts, from a file or with other settings. "
            "The results could not tell the new ones from those by their model, so take those out first."
        )
    if n_others := others.count():
        notes.append(f"The study has {counted(n_others, 'other text')} by {model}. The new ones go by the same name.")
    return run


def _labelling_runs(source: Run, n_texts: int, notes: list[str]) -> list[Run]:
    """Those that labelled most of the source's texts. One that labelled a few was a try at a prompt."""
    study, runs, from_files, tried = source.study, [], [], []
    texts = texts_of(study, source.tag)
    for labeller in study.labellers.order_by("name"):
        n_labelled = ModelLabel.objects.filter(labeller=labeller, text__in=texts).values("text").distinct().count()
        run = labeller.runs.filter(replies__delivered=True).first()
        if 2 * n_labelled < n_texts:
            tried += [labeller.name] if n_labelled else []
        elif run:
            runs.append(run)
        else:
            from_files.append(labeller.name)
    if from_files:
        notes.append(
            f"The labels of {joined(from_files)} came from a file, so Trigpoint cannot ask for more. Label the new "
            "texts in the same way, and upload those labels under the same name."
        )
    if tried:
        notes.append(f"Not asked, for having labelled under half of the earlier texts: {joined(tried)}.")
    if not (runs or from_files or tried):
        notes.append("No model has labelled the earlier texts, so none labels the new ones.")
    notes += [
        f"The codebook has changed since run {run.number}. It keeps its old prompt, so that all its labels are alike."
        for run in runs
        if outdated.is_outdated(run)
    ]
    return runs


def _last_controls(run: Run) -> Controls:
    jobs = run.study.jobs.filter(kind=lifecycle.KIND, params__run=run.pk).order_by("-pk")
    last = Controls(**next((job.params["controls"] for job in jobs if job.params["controls"]), {}))
    connection = last.connection if last.connection in connections.connections() else ""
    return replace(last, connection=connection, limit=None, token_cap=None, money_cap=None, cap_of="", trial=False)
