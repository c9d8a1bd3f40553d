"""Taking an import, or what a run brought, out of the study. What a later file also has passes to that file."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, Max, OuterRef, Q, QuerySet

from labeling import audit
from labeling.errors import Conflict
from labeling.imports import batches, removing
from labeling.jobs import leases, rearranging
from labeling.models import Adjudication, Background, Batch, Job, ModelLabel, Rating, Repeat, Round, Run, Study, Text
from labeling.wording import counted, joined, listed

_NOUNS = {"text": "text", "rating": "rating", "label": "model label"}
_SUPERSEDED = Rating.State.SUPERSEDED
TAKEN_OUT = "This run was taken out of the study."


class AnswersWouldGo(Conflict):
    """The texts have been rated or labelled, and nobody has agreed to lose that."""


class LossHasChanged(Conflict):
    """Other rows would go than those that the admin agreed to lose."""


@dataclass(frozen=True)
class Loss:
    """What an undo does, in phrases such as "3 texts"."""

    own: list[str]
    answers: list[str]  # given on its texts, by others
    staying: list[str]
    n_staying: int
    heirs: list[str]  # the later files that have what stays
    n_corrected: int  # texts whose earlier cells come back
    ends_sample: bool

    @property
    def extent(self) -> str:
        """What a confirmation agrees to. It leaves out the answers, which raters may add to all the while."""
        return joined(self.own) if self.own else "nothing"

    @property
    def outcome(self) -> str:
        sentences = [f"Removed {joined(self.own + self.answers)}."] if self.own or self.answers else []
        if self.n_corrected:
            sentences.append(f"Restored the earlier cells of {counted(self.n_corrected, 'text')}.")
        if self.staying:
            sentences.append(self.what_stays)
        if self.ends_sample:
            sentences.append("None of its texts is left, so the sample is withdrawn.")
        return " ".join(sentences) or "Undone. It had added nothing."

    @property
    def what_stays(self) -> str:
        stay, them = ("stays", "it") if self.n_staying == 1 else ("stay", "them")
        have = "has" if len(self.heirs) == 1 else "have"
        return f"{joined(self.staying)} {stay}, since {joined(self.heirs, 3)} {have} {them} too."


def undo(batch: Batch, user: User | None = None, *, with_answers: bool = False, seen: str = "") -> Loss:
    """A job deletes the import's own rows afterwards. `seen` is the `extent` that the admin was shown."""
    with _removing(batch.study, partial(removal_of_import, batch), with_answers, seen) as loss:
        files = f"{counted(len(batch.files), 'file')}: {listed(batch.files, 3)}"
        audit.record(batch.study, user, f"Undid the import of {files}. {loss.outcome}")
    return loss


def take_out(run: Run, user: User | None = None, *, with_answers: bool = False, seen: str = "") -> Loss:
    """Remove a run's texts or labels. Its replies were paid for, so they stay with the run."""
    with _removing(run.study, partial(removal_of_run, run), with_answers, seen, run) as loss:
        _check_not_under_way(run)
        run.study.runs.filter(pk=run.pk).update(batch=None)
        Job.objects.filter(runs=run).update(state=Job.State.CANCELLED, message=TAKEN_OUT, problems=[])
        audit.record(run.study, user, f"Took run {run.number} out of the study. {loss.outcome}")
    return loss


@contextmanager
def _removing(
    study: Study, find: Callable[[], "Removal"], with_answers: bool, seen: str, run: Run | None = None
) -> Iterator[Loss]:
    """The transaction that decides it. `removing.py` does the rest."""

    def make_plan(_: Round) -> tuple[Removal, Loss, int]:
        removal, last_rating = find(), Rating.with_staged.aggregate(last=Max("pk", default=0))["last"]
        return removal, removal.loss(), last_rating

    def still_holds(_: Round, plan: tuple[Removal, Loss, int]) -> bool:
        removal, loss, last_rating = plan
        return bool(loss.answers) or not removal.has_ratings_after(last_rating)

    with rearranging.planned(study, make_plan, still_holds) as (_, (removal, loss, _)):
        for job in study.jobs.filter(routine=False).exclude(state=Job.State.DONE):
            if leases.is_being_worked_on(job):
                raise Conflict(f"Wait for “{job.title}” to finish, then try again.")
        if seen not in ("", loss.extent):
            raise LossHasChanged(f"This would now remove {loss.extent}, not {seen}.")
        if loss.answers and not with_answers:
            raise AnswersWouldGo(f"With the texts would go {joined(loss.answers)}.")
        removing.begin(study, removal.removed, removal.heirs, ends_sample=loss.ends_sample, run=run)
        yield loss


def removal_of_import(batch: Batch) -> "Removal":
    if not (current := batches.imports_of(batch.study).filter(pk=batch.pk).first()):
        raise Conflict("That import has already been undone.")
    _check_not_corrected_again(current)
    return Removal(batch.study, [current])


def removal_of_run(run: Run) -> "Removal":
    brought = run.study.batches.filter(summary__run=run.number).exclude(summary__has_key="imported")
    if not brought:
        raise Conflict(f"Run {run.number} has nothing in the study.")
    _check_not_under_way(run)
    return Removal(run.study, list(brought))


def _check_not_under_way(run: Run) -> None:
    if Job.objects.filter(runs=run, state=Job.State.RUNNING).exists():
        raise Conflict(f"Run {run.number} is under way. Pause it first.")


def _check_not_corrected_again(batch: Batch) -> None:
    for later in batches.imports_of(batch.study).filter(pk__gt=batch.pk, summary__has_key="corrects"):
        both = sorted(set(later.summary["corrects"]).intersection(batch.summary.get("corrects", [])))
        if both and later.repeats.filter(text__in=batch.repeats.filter(replaced__isnull=False).values("text")).exists():
            raise Conflict(
                f"{listed(later.files, 3)} has since set {joined(both)} for the same texts. Undo that first."
            )


class Removal:
    def __init__(self, study: Study, removed: list[Batch]) -> None:
        self.study = study
        self.removed = removed
        others = study.batches.filter(published=True).exclude(pk__in=[batch.pk for batch in removed])
        self._claims = Repeat.objects.filter(batch__in=others.exclude(kind=Batch.Kind.COLUMNS))
        self._texts = Text.with_staged.filter(~self._is_claimed("text"), batch__in=removed).values("pk")  # that go

    def loss(self) -> Loss:
        own, staying = {}, {}
        for field, model in batches.ROWS.values():
            rows: QuerySet[Any] = model.with_staged.filter(batch__in=self.removed)
            own[_NOUNS[field]] = rows.filter(~self._is_claimed(field)).count()
            rows = rows.filter(self._is_claimed(field))
            staying[_NOUNS[field]] = (rows if model is Text else rows.exclude(text__in=self._texts)).count()
        own["background"] = Background.with_staged.filter(batch__in=self.removed).count()
        drawn = self.study.round.slots.filter(drawn=True)
        return Loss(
            own=_phrases(own),
            answers=self._answers() if own["text"] else [],
            staying=_phrases(staying),
            n_staying=sum(staying.values()),
            heirs=list(dict.fromkeys(name for heir in self.heirs for name in heir.files)),
            n_corrected=Repeat.objects.filter(batch__in=self.removed, replaced__isnull=False).count(),
            ends_sample=self.study.round.draws.exists() and not drawn.exclude(text__in=self._texts).exists(),
        )

    def has_ratings_after(self, last: int) -> bool:
        rated = Rating.objects.filter(pk__gt=last).values_list("text", flat=True)
        return self._texts.filter(pk__in=list(rated.filter(batch=None))).exists()

    def _is_claimed(self, field: str) -> Exists:
        return Exists(self._claims.filter(**{field: OuterRef("pk")}))

    def _answers(self) -> list[str]:
        def by_others(field: str) -> Q:
            return Q(text__in=self._texts) & (~Q(batch__in=self.removed) | Q(self._is_claimed(field)))

        ratings = Rating.objects.filter(by_others("rating")).exclude(state=_SUPERSEDED)
        raters = counted(ratings.values("member").distinct().count(), "rater")
        others = {
            "model label": ModelLabel.objects.filter(by_others("label")).count(),
            "adjudication": Adjudication.objects.filter(text__in=self._texts).count(),
        }
        return [f"{phrase} by {raters}" for phrase in _phrases({"rating": ratings.count()})] + _phrases(others)

    @cached_property
    def heirs(self) -> list[Batch]:
        """Oldest first, as the first to have a row is the one that would have added it."""
        heirs: set[int] = set()
        for field in _NOUNS:
            claims = self._claims.filter(**{f"{field}__batch__in": self.removed})
            heirs.update(claims.values_list("batch", flat=True).distinct())
        return list(Batch.objects.filter(pk__in=heirs).order_by("pk"))


def _phrases(counts: dict[str, int]) -> list[str]:
    return [counted(count, noun) for noun, count in counts.items() if count]
