"""Turning a run's replies into the study's texts or model labels: staged in short steps, then published at once."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from labeling.db import insert_rows, lock_round, to_json, writing
from labeling.llm import prompts
from labeling.llm.plans import Plan, Site
from labeling.llm.replies import read_completion
from labeling.models import Batch, Labeller, ModelLabel, Place, Study, Text
from labeling.models.runs import Reply, Run
from labeling.rating import rounds
from labeling.runs.run_requests import AT_ONCE, plan_of, usable
from labeling.studies import places

_TEXT_FIELDS = ["study", "batch", "place", "key", "region", "model", "task", "prompt", "extra", "body"]


def deliver(run: Run) -> None:
    """It may be cut off and done again, or be done twice at once."""
    plan = None if run.labels else plan_of(run)
    known: dict[Site, int | None] = {}
    for replies in _undelivered(run):
        rows = _texts(run, plan, replies, known) if plan else _labels(run, replies)
        with writing():
            batch = _open_batch(run)
            left = Reply.objects.filter(pk__in=list(rows), delivered=False)
            new = [rows[pk] for pk in left.order_by("pk").values_list("pk", flat=True)]
            left.update(delivered=True)
            if plan:
                batch.columns = list(dict.fromkeys([*batch.columns, *(name for row in new for name in row[-2])]))
                batch.save(update_fields=["columns"])
                texts = ([run.study_id, batch.pk, *cells, to_json(extra), body] for *cells, extra, body in new)
                insert_rows(Text, _TEXT_FIELDS, texts)
            else:
                labels = ([run.labeller_id, batch.pk, *row] for row in new)
                insert_rows(ModelLabel, ["labeller", "batch", "text", "values"], labels)
    with writing():
        lock_round(run.study)
        run.refresh_from_db(fields=["batch", "labeller"])
        if run.batch:
            rounds.publish(run.batch)
            run.batch = None
            run.save(update_fields=["batch"])


def _undelivered(run: Run) -> Iterator[list[Reply]]:
    waiting = run.replies.filter(outcome__in=usable(run), delivered=False)
    keys = list(waiting.order_by("pk").values_list("pk", flat=True))
    for start in range(0, len(keys), AT_ONCE):
        yield list(Reply.objects.filter(pk__in=keys[start : start + AT_ONCE]))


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


def _labels(run: Run, replies: list[Reply]) -> dict[int, list[Any]]:
    return {
        reply.pk: [reply.text_id, to_json(prompts.read_answers(read_completion(reply.raw).content, run.codebook))]
        for reply in replies
    }


def _texts(run: Run, plan: Plan, replies: list[Reply], known: dict[Site, int | None]) -> dict[int, list[Any]]:
    requests = {reply.pk: plan.request(reply.number) for reply in replies}
    known |= _place_ids(run.study, {request.site for request in requests.values()} - known.keys())
    rows = {}
    for reply in replies:
        request = requests[reply.pk]
        extra = request.columns | {
            "model_version": reply.model_version,
            "stop_reason": reply.stop_reason,
            "cut_off": str(int(reply.outcome == "cut_off")),
            "run": str(run.number),
        }
        about = [known[request.site], run.request_id(reply.number), "", run.model, request.task]
        rows[reply.pk] = [*about, request.messages[-1]["content"], extra, read_completion(reply.raw).content]
    return rows


def _place_ids(study: Study, sites: set[Site]) -> dict[Site, int | None]:
    listed = {site: ("", "", site.place) for site in sites if not site.geonames_id}
    ids = places.place_ids(study, listed.values()) if listed else {}
    # A drawn place is known by its id. Looking its name up could find a namesake, even in the same province.
    drawn = {site: f"GeoNames {site.geonames_id}" for site in sites if site.geonames_id}
    countries = places.preview(None, {("", site.country, "") for site in drawn})
    new = []
    for site, given in drawn.items():
        found = {name: value for name, value in vars(countries["", site.country, ""]).items() if name != "_state"}
        own = {"given_city": site.city, "given_place": given, "city": site.city, "geonames_id": site.geonames_id}
        new.append(Place(**found | own | {"study_id": study.pk}))
    with writing():
        lock_round(study)
        Place.objects.bulk_create(new, ignore_conflicts=True)
    stored = dict(study.places.filter(given_place__in=drawn.values()).values_list("given_place", "pk"))
    return {site: ids[cells] for site, cells in listed.items()} | {site: stored[given] for site, given in drawn.items()}
