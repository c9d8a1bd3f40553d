"""Carrying out an undo, in steps. `undoing.py` decides it."""

from collections.abc import Sequence
from functools import partial

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from labeling.db import lock_round
from labeling.imports import batches, corrections
from labeling.jobs import rearranging, runner
from labeling.jobs.rearranging import Steps
from labeling.models import Adjudication, Background, Batch, Job, ModelLabel, Rating, Repeat, Reply, Run, Study, Text
from labeling.rating import reseating, rounds, sampling, seating
from labeling.steps import delete_in_steps, keys_of, sql_list

TEXTS_WENT = "Texts that this run had labelled have been removed from the study, and their replies with them."
_SUPERSEDED = Rating.State.SUPERSEDED


def begin(study: Study, removed: list[Batch], heirs: list[Batch], *, ends_sample: bool, run: Run | None) -> None:
    """The caller holds the round's lock."""
    if not heirs:  # Otherwise the rows that stay would be hidden too, until they had been passed on.
        _hide(removed)
    pks = {"removed": [batch.pk for batch in removed], "heirs": [batch.pk for batch in heirs], "run": run and run.pk}
    rearranging.begin(study, reseating.UNDO, pks | {"ends_sample": ends_sample}, is_small=False)


def carry_out(steps: Steps) -> None:
    study, params = steps.study, steps.params
    removed = list(Batch.objects.filter(pk__in=params["removed"]))
    texts, ratings = Text.with_staged.filter(batch__in=removed), Rating.with_staged.filter(batch__in=removed)
    if "raters" not in params:
        on_texts = Rating.with_staged.filter(text__in=texts)
        steps.remember(raters=list({pk for rows in (ratings, on_texts) for pk in keys_of(rows.distinct(), "member")}))
    for batch in removed:
        corrections.revert(steps, batch)
    for heir in Batch.objects.filter(pk__in=params["heirs"]).order_by("pk"):
        _pass_on(steps, removed, heir)
    with steps.commit():
        _hide(removed)
    _delete_work_on_texts(steps, removed)
    _restore_set_aside(steps, ratings)
    rated = list(set(keys_of(ratings, "text")))
    for round in study.rounds.all():
        reseating.settle(steps, round, reseating.open_first(round, rated))
        missing = seating.miscounts_by_rater(round, params["raters"])
        with steps.commit():
            seating.add_to_raters_counts(round, missing)
    delivered = Reply.objects.filter(run=params["run"], delivered=True) if params["run"] else Reply.objects.none()
    steps.write(keys_of(delivered), lambda pks: Reply.objects.filter(pk__in=pks).update(delivered=False))
    _end(steps, removed)


def _end(steps: Steps, removed: list[Batch]) -> None:
    study, round = steps.study, steps.study.round
    layout = sampling.layout_without_draws(round) if steps.params["ends_sample"] else None
    # The study stops counting as simulated as soon as its last simulated ratings are out.
    simulated = study.members.filter(simulated=True, user=None)
    idle = keys_of(simulated.exclude(Exists(Rating.objects.filter(member=OuterRef("pk")))))
    with steps.commit():
        _hide(_emptied(study, removed))
        simulated.filter(pk__in=idle).update(simulated=False)
        steps.end()
        round = lock_round(study)
        if layout:
            round.draws.all().delete()
            reseating.lay_out(round, layout)
        rounds.rematch(round)
        runner.start(study, batches.KIND, "Clear away an undone import", routine=True)


def _hide(removed: list[Batch]) -> None:
    for batch in removed:
        summary = {"imported": ""} | batch.summary  # `batches.clear_away` goes by this key.
        Batch.objects.filter(pk=batch.pk).update(published=False, job=None, summary=summary)


def _pass_on(steps: Steps, removed: list[Batch], heir: Batch) -> None:
    def write(field: str, model: type[Text | Rating | ModelLabel], repeats: Sequence[int]) -> None:
        if model is Text:
            given = sorted(corrections.apply_to_inherited(heir, repeats))
            kept = [name for batch in removed for name in batch.columns]
            heir.columns = list(dict.fromkeys([*kept, *heir.columns, *given]))
        taken = Repeat.objects.filter(pk__in=repeats)
        moved = model.with_staged.filter(pk__in=taken.values(field)).update(batch=heir)
        heir.summary["inherited"] = heir.summary.get("inherited", 0) + moved
        heir.save(update_fields=["columns", "summary"])
        taken.delete()

    for field, model in batches.ROWS.values():
        claims = heir.repeats.filter(**{f"{field}__batch__in": removed})
        steps.write(keys_of(claims), partial(write, field, model))
    # The raters, model and places that came with those rows now go when the heir does.
    for summary in (batch.summary for batch in removed):
        heir.summary["members"] = list(dict.fromkeys(heir.summary.get("members", []) + summary.get("members", [])))
        heir.summary.setdefault("labeller", summary.get("labeller"))
        heir.summary["places_after"] = min(heir.summary["places_after"], summary.get("places_after", 0))
    with steps.commit():
        heir.save(update_fields=["summary"])


def _delete_work_on_texts(steps: Steps, removed: list[Batch]) -> None:
    """The batches' own rows are hidden with them, and can wait for the job."""
    texts = Text.with_staged.filter(batch__in=removed)
    if not (going := keys_of(texts)):
        return
    if runs := keys_of(Reply.objects.filter(text__in=texts).distinct(), "run"):
        with steps.commit():
            steps.study.jobs.filter(runs__in=runs, state=Job.State.DONE).update(message=TEXTS_WENT)
    # First, so that raters soon stop meeting them. Those whose slots are gone can get no more ratings.
    in_order = dict.fromkeys([*reseating.open_first(steps.study.round, going), *going])
    steps.write(list(in_order), _delete_raters_work)
    for model in (Rating, ModelLabel):
        delete_in_steps(model.with_staged.filter(text__in=texts).exclude(batch__in=removed), steps.commit)
    for model_without_batch in (Repeat, Reply, Adjudication):
        delete_in_steps(model_without_batch.objects.filter(text__in=texts), steps.commit)


def _delete_raters_work(texts: Sequence[int]) -> None:
    """What they did still counts towards their quota and time."""
    of_texts = f"text_id IN {sql_list(texts)}"
    # The function keeps SQLite to the index of texts.
    from_queue = f"FROM labeling_rating WHERE {of_texts} AND coalesce(batch_id, 0) = 0"
    credit = "INSERT INTO labeling_removedwork (round_id, member_id, revision, seconds, created_at)"
    with connection.cursor() as sql:
        for statement in (
            f"""{credit} SELECT round_id, member_id, revision, seconds, created_at {from_queue}
                AND NOT EXISTS (SELECT 1 FROM labeling_member m WHERE m.id = member_id AND m.simulated)""",
            f"{credit} SELECT round_id, member_id, 0, NULL, created_at FROM labeling_skip WHERE {of_texts}",
            f"DELETE FROM labeling_repeat WHERE rating_id IN (SELECT id {from_queue})",
            f"DELETE {from_queue}",
            f"DELETE FROM labeling_skip WHERE {of_texts}",
            f"DELETE FROM labeling_hold WHERE slot_id IN (SELECT id FROM labeling_slot WHERE {of_texts})",
            f"DELETE FROM labeling_slot WHERE {of_texts}",
        ):
            sql.execute(statement)


def _emptied(study: Study, removed: list[Batch]) -> list[Batch]:
    """Later imports that were about these texts alone."""
    later = batches.imports_of(study).filter(pk__gt=min(batch.pk for batch in removed))
    for model in (Text, Rating, ModelLabel, Repeat, Background):
        later = later.exclude(Exists(model._base_manager.filter(batch=OuterRef("pk"))))
    return list(later)


def _restore_set_aside(steps: Steps, removed: QuerySet[Rating]) -> None:
    """A rater's own rating is set aside if an import brought one in their name first. Without that, it stands."""
    same = {name: OuterRef(name) for name in ("text", "round", "member")}
    standing = Rating.objects.filter(~Q(state=_SUPERSEDED) | Q(revision__gt=OuterRef("revision")), **same)
    set_aside = Rating.objects.filter(Exists(removed.filter(**same)), ~Exists(standing), batch=None, state=_SUPERSEDED)
    steps.write(
        keys_of(set_aside, "text"), lambda texts: set_aside.filter(text__in=texts).update(state=Rating.State.SURPLUS)
    )
