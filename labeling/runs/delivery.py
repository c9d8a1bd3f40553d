"""Turning a run's replies into the study's texts or model labels: staged in short steps, then published at once."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from labeling.db import insert_rows, lock_round, mark_results_stale, to_json, writing
from labeling.jobs import rearranging
from labeling.llm import prompts
from labeling.llm.plans import Request, Site
from labeling.llm.replies import read_completion
from labeling.models import Batch, Labeller, ModelLabel, Study, Text
from labeling.models.runs import Reply, Run
from labeling.rating import rounds
from labeling.runs.rereading import reread
from labeling.runs.run_requests import AT_ONCE, plan_of, usable
from labeling.steps import in_steps
from labeling.studies import places

_TEXT_FIELDS = ["study", "batch", "place", "key", "region", "model", "task", "prompt", "extra", "body"]


class _NewText(NamedTuple):
    cells: list[object]  # `_TEXT_FIELDS` from the place on
    columns: list[str]  # the keys of its `extra`


def deliver(run: Run) -> None:
    """It may be cut off and done again, or be done twice at once."""
    rearranging.finish(run.study)  # The run may just have been taken out.
    reread(run)
    if run.labels:
        _stage_labels(run)
    else:
        _stage_texts(run)
    with writing():
        lock_round(run.study)
        run.refresh_from_db(fields=["batch", "labeller"])
        if run.batch:
            rounds.publish(run.batch)
            run.batch = None
            run.save(update_fields=["batch"])
        elif not run.labels:
            mark_results_stale(run.study)  # The findings count failed requests too.


def has_undelivered(run: Run) -> bool:
    """Whether it has usable replies that the study does not show yet."""
    return bool(run.batch_id) or run.replies.filter(outcome__in=usable(run), delivered=False).exists()


def _stage_labels(run: Run) -> None:
    for replies in _undelivered(run):
        in_steps(replies, partial(_store_labels, run, _labels_in(run, replies)))


def _store_labels(run: Run, said: dict[Reply, list[object]], replies: Sequence[Reply]) -> None:
    batch = _open_batch(run)
    # A file that repeats some of the labels keeps them when the run is taken out.
    known = ModelLabel.objects.filter(labeller=run.labeller_id, text__in=[reply.text_id for reply in replies])
    kept = set(known.values_list("text", flat=True))
    new = [reply for reply in _take(replies) if reply.text_id not in kept]
    rows = [[run.labeller_id, batch.pk, reply.text_id, *said[reply]] for reply in new]
    insert_rows(ModelLabel, ["labeller", "batch", "text", "values", "highlights", "n_false_quotes"], rows)


def _labels_in(run: Run, replies: list[Reply]) -> dict[Reply, list[object]]:
    """For each reply: its values, its highlights, and how many of its quotes are not in the text."""
    quoted = [reply.number for reply in replies] if run.codebook.takes_highlights else []
    bodies = dict(Text.with_staged.filter(pk__in=quoted).values_list("pk", "body"))
    said: dict[Reply, list[object]] = {}
    for reply in replies:
        content = read_completion(reply.raw).content
        values = to_json(prompts.read_answers(content, run.codebook))
        if reply.text_id in bodies:
            highlights, n_false = prompts.quotes_in(content, run.codebook, bodies[reply.text_id])
            said[reply] = [values, to_json(highlights) if highlights else None, n_false]
        else:
            said[reply] = [values, None, None]
    return said


def _stage_texts(run: Run) -> None:
    plan, place_ids = plan_of(run), dict[Site, int | None]()
    for replies in _undelivered(run):
        requests = {reply: plan.request(reply.number) for reply in replies}
        place_ids |= _place_ids(run.study, {request.site for request in requests.values()} - place_ids.keys())
        texts = {reply: _text_from(run, reply, each, place_ids[each.site]) for reply, each in requests.items()}
        in_steps(replies, partial(_store_texts, run, texts))


def _text_from(run: Run, reply: Reply, request: Request, place: int | None) -> _NewText:
    extra = request.columns | _about_reply(run, reply)
    about = [place, run.request_id(reply.number), "", run.model, request.task, request.messages[-1]["content"]]
    return _NewText([*about, to_json(extra), read_completion(reply.raw).content], list(extra))


def _store_texts(run: Run, texts: dict[Reply, _NewText], replies: Sequence[Reply]) -> None:
    batch = _open_batch(run)
    kept = _make_way(run.study, [run.request_id(reply.number) for reply in replies])
    new = [texts[reply] for reply in _take(replies) if run.request_id(reply.number) not in kept]
    batch.columns = list(dict.fromkeys([*batch.columns, *(name for text in new for name in text.columns)]))
    batch.save(update_fields=["columns"])
    insert_rows(Text, _TEXT_FIELDS, [[run.study_id, batch.pk, *text.cells] for text in new])


def _make_way(study: Study, keys: list[str]) -> set[str]:
    """Of a run that was taken out, delete the texts that wait to be cleared away. Returns those that a file kept."""
    texts = Text.with_staged.filter(study=study, key__in=keys)
    texts.filter(batch__published=False, batch__summary__has_keys=["run", "imported"]).delete()
    return set(texts.filter(batch__published=True).values_list("key", flat=True))


def _take(replies: Sequence[Reply]) -> list[Reply]:
    """Mark as delivered, and return, those that no other process has delivered meanwhile."""
    waiting = Reply.objects.filter(pk__in=[reply.pk for reply in replies], delivered=False)
    keys = set(waiting.values_list("pk", flat=True))
    waiting.update(delivered=True)
    return [reply for reply in replies if reply.pk in keys]


def _undelivered(run: Run) -> Iterator[list[Reply]]:
    waiting = run.replies.filter(outcome__in=usable(run), delivered=False)
    keys = list(waiting.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(keys), AT_ONCE):
        yield list(Reply.objects.filter(pk__in=keys[start : start + AT_ONCE]).order_by("pk"))


def _open_batch(run: Run) -> Batch:
    lock_round(run.study)
    run.refresh_from_db(fields=["batch", "labeller"])
    if run.labels and not run.labeller:
        # Labels from another prompt, or from a file, are never mixed with these.
        taken = set(run.study.labellers.values_list("name", flat=True))
        names = (f"{run.model} ({n})" if n > 1 else run.model for n in count(1))
        run.labeller = Labeller.objects.create(study=run.study, name=next(n for n in names if n not in taken))
    if not run.batch:
        kind = Batch.Kind.MODEL_LABELS if run.labels else Batch.Kind.TEXTS
        run.batch = Batch.objects.create(study=run.study, kind=kind, summary={"run": run.number})
    run.save(update_fields=["batch", "labeller"])
    return run.batch


def _about_reply(run: Run, reply: Reply) -> dict[str, str]:
    return {
        "model_version": reply.model_version,
        "stop_reason": reply.stop_reason,
        "cut_off": "1" if reply.outcome == "cut_off" else "0",
        "run": str(run.number),
    }


def _place_ids(study: Study, sites: set[Site]) -> dict[Site, int | None]:
    listed = {site: ("", "", site.place) for site in sites if not site.geonames_id}
    by_name = places.place_ids(study, listed.values()) if listed else {}
    by_id = places.town_ids(study, {site.geonames_id: (site.city, site.country) for site in sites if site.geonames_id})
    return {site: by_id[site.geonames_id] if site.geonames_id else by_name[listed[site]] for site in sites}
