"""Add an archived study to this site, whole or not at all.

Each table's keys move by one amount, to a range that is free. So rows keep their order, on which results rest.
"""

import hashlib
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from graphlib import TopologicalSorter
from itertools import islice
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User
from django.db import IntegrityError, connection, connections
from django.db.models import Max, Min

from analysis.models import Report, ScoredCorpus, TextMeasures
from annotation_site.database_files import FILE, Row, as_stored, check, field_names, opened, read_rows, write_rows
from annotation_site.drafts import draft_in
from annotation_site.keeping import deleting
from annotation_site.keeping.archiving import APPLICATION_ID, LEFT_OUT
from annotation_site.keeping.study_rows import Model, foreign_keys, paths_to_study
from labeling import audit
from labeling.db import insert_rows, writing
from labeling.errors import UserError
from labeling.jobs import leases
from labeling.jobs.leases import Work
from labeling.models import (
    AgreementSnapshot,
    Batch,
    Job,
    Labeller,
    Member,
    Place,
    Rating,
    Repeat,
    Round,
    Study,
    Text,
)
from labeling.models.crowd import Crowd, new_link
from labeling.models.rounds import new_secret
from labeling.models.runs import Reply, Run
from labeling.steps import in_steps
from labeling.studies import managing

_ROWS_AT_ONCE = 2000
_SPARE_KEYS = 1000  # for rows that others add while a range is being taken


def unarchive(
    source: Path, slug: str = "", *, name: str = "", user: User | None = None, rename_if_taken: bool = False
) -> Study:
    """`name` is the file's, for messages."""
    name = name or source.name
    with draft_in(settings.TRIGPOINT_HOME) as copy:
        shutil.copyfile(source, copy)
        check(copy, name, "archive")
        with opened(copy):
            archived = _only_study(name)
            slug = slug or archived.slug
            _free_slug(slug, rename_if_taken)
            with _hidden_copy() as (study, work), work.commit():
                study.slug, study.is_hidden = _free_slug(slug, rename_if_taken), False
                # Two studies of one name could not be told apart on the first page.
                if Study.objects.filter(name=archived.name).exists():
                    study.name = f"{archived.name[:135]} ({study.slug})"
                study.save()
                Job.objects.filter(pk=work.job.pk).delete()
                audit.record(study, user, "Brought the study in from an archive")
    return study


def _free_slug(slug: str, rename_if_taken: bool) -> str:
    if rename_if_taken:
        slug = managing.free_slug(slug)
    managing.check_new_slug(slug, "Give this one another short name (--as STUDY).")
    return slug


def _only_study(name: str) -> Study:
    with connections[FILE].cursor() as cursor:
        cursor.execute("PRAGMA application_id")
        if cursor.fetchone()[0] != APPLICATION_ID:
            raise UserError(
                f"{name} is a backup of a whole site, not one study's archive. `trigpoint restore` opens it."
            )
    try:
        connections[FILE].check_constraints()
        (study,) = Study.objects.using(FILE).all()
    except (IntegrityError, ValueError):
        raise UserError(f"{name} is damaged: its rows do not make up one study. Archive the study again.") from None
    return study


@contextmanager
def _hidden_copy() -> Iterator[tuple[Study, Work]]:
    """It comes with a job that deletes it. This process holds the job, so that runs only if the copy is cut short."""
    needs = {model: {key.related_model for key in foreign_keys(model)} - {model} for model in paths_to_study()}
    models = [model for model in TopologicalSorter(needs).static_order() if model in needs and model not in LEFT_OUT]
    with writing():
        keys = _Keys({model: _reserve_keys(model) for model in models if not model._meta.pk.is_relation})
        (row,) = keys.moved_rows(Study)
        write_rows(Study, [row | {"slug": deleting.hidden_slug(), "is_hidden": True}], connection.alias)
        study = Study.with_hidden.get(pk=row["id"])
        job = deleting.start_job(study)
        unit = leases.claim(job.units.get().pk)
    assert unit
    try:
        with leases.kept_alive(unit):
            work = Work(unit)
            for model in models:
                if model is not Study:
                    with closing(keys.moved_rows(model)) as rows:  # before its file is, even on Ctrl-C
                        _copy_rows(model, rows, work)
            yield study, work
    except Exception:
        leases.release(unit)
        deleting.finish(job)
        raise


def _copy_rows(model: Model, rows: Iterator[Row], work: Work) -> None:
    stored = as_stored(model, rows, connection.alias)
    while some := list(islice(stored, _ROWS_AT_ONCE)):
        in_steps(some, partial(insert_rows, model, field_names(model)), work.commit)


def _reserve_keys(model: Model) -> int:
    """How far the model's keys move. They never land on one that a deleted row had."""
    ends = model._base_manager.using(FILE).aggregate(first=Min("pk", default=1), last=Max("pk", default=0))
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            table = model._meta.db_table
            cursor.execute("SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = %s", [table])
            shift = int(cursor.fetchone()[0] + 1 - ends["first"])
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, ends["last"] + shift])
            return shift
        cursor.execute(
            "SELECT setval(sequence, nextval(sequence) + %s) FROM pg_get_serial_sequence(%s, 'id') AS sequence",
            [ends["last"] - ends["first"] + _SPARE_KEYS, model._meta.db_table],
        )
        return int(cursor.fetchone()[0] - ends["last"])


class _Keys:
    def __init__(self, shifts: dict[Model, int]) -> None:
        self._shifts = shifts
        self._salt = new_secret()
        # These hold keys where the database does not know of them, or values that no two studies may share.
        self._adjusters: dict[Model, Callable[[Row], None]] = {
            AgreementSnapshot: lambda row: self._move(row, "last_rating_id", Rating),
            Batch: self._adjust_batch,
            Crowd: lambda row: row.update(link=new_link()),
            Job: self._adjust_job,
            Repeat: self._adjust_repeat,
            Reply: self._adjust_reply,
            Report: lambda row: self._move(row, "job_id", Job),
            Round: lambda row: row.update(secret=new_secret()),
            ScoredCorpus: lambda row: row.update(key=self._corpus_key(row["key"])),
            TextMeasures: lambda row: row.update(corpus=self._corpus_key(row["corpus"])),
        }

    def moved_rows(self, model: Model) -> Generator[Row, None, None]:
        keys = [(key.attname, key.related_model) for key in foreign_keys(model)]
        for row in read_rows(model._base_manager.using(FILE)):
            if model in self._shifts:
                self._move(row, "id", model)
            for name, target in keys:
                if target is User:
                    row[name] = None
                else:
                    self._move(row, name, target)
            if model in self._adjusters:
                self._adjusters[model](row)
            yield row

    def _move(self, values: Row | None, name: str, target: Model) -> None:
        if values and values.get(name):
            values[name] += self._shifts[target]

    def _adjust_batch(self, row: Row) -> None:
        summary = row["summary"]
        self._move(summary, "labeller", Labeller)
        for end in ("places_after", "places_until"):
            if end in summary:
                summary[end] += self._shifts[Place]
        if "members" in summary:
            summary["members"] = [pk + self._shifts[Member] for pk in summary["members"]]

    def _adjust_job(self, row: Row) -> None:
        self._move(row["params"], "run", Run)
        if row["state"] != Job.State.DONE:
            row["state"] = Job.State.CANCELLED

    def _adjust_repeat(self, row: Row) -> None:
        self._move(row["cells"], "place", Place)
        self._move(row["replaced"], "place", Place)

    def _adjust_reply(self, row: Row) -> None:
        if row["text_id"]:
            self._move(row, "number", Text)

    def _corpus_key(self, key: str) -> str:
        return key and hashlib.sha256(f"{self._salt}{key}".encode()).hexdigest()[:32]
