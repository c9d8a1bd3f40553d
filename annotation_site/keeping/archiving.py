"""Write one study to a file: a SQLite database with the site's tables, and only that study's rows."""

from collections.abc import Iterator
from pathlib import Path

from django.contrib.auth.models import User
from django.db import connections, transaction
from django.db.models import Max

from analysis.models import Indicator, Report, ReportPiece
from annotation_site.database_files import FILE, Row, opened, read_rows, write_rows
from annotation_site.drafts import draft_in
from annotation_site.keeping.pseudonyms import Pseudonyms
from annotation_site.keeping.study_rows import Model, foreign_keys, paths_to_study, rows_of
from labeling import audit
from labeling.jobs import rearranging
from labeling.models import Invitation, Job, Rearrangement, Round, StoredResult, Study, Unit
from labeling.models.crowd import Crowd, Participant, QualitySnapshot

ENDING = ".trigpoint"
APPLICATION_ID = 0x54524947  # in the file's header, where a backup has 0
# Ways in, work under way, and what is worked out again when it is needed.
LEFT_OUT = (Invitation, Unit, Rearrangement, StoredResult, QualitySnapshot)
_ONLY: dict[Model, Row] = {Job: {"routine": False}, Report: {"ready": True}, ReportPiece: {"report__ready": True}}
_SECRETS: dict[Model, Row] = {
    Round: {"secret": ""},
    Crowd: {"link": "", "is_open": False},
    Participant: dict.fromkeys(["session_digest", "browser_digest", "task_study_digest", "task_session_digest"], ""),
}


def archive(study: Study, target: Path, *, pseudonyms: bool = False, user: User | None = None) -> None:
    """The study as it was at one moment, while raters go on working."""
    with draft_in(target.parent) as draft:
        with opened(draft), rearranging.snapshot(study), transaction.atomic(using=FILE):
            disguise = Pseudonyms(study) if pseudonyms else None
            for model in paths_to_study():
                if model not in LEFT_OUT:
                    rows = _archived_rows(study, model)
                    write_rows(model, disguise.apply(model, rows) if disguise else rows, FILE)
            _add_site_indicators(study)
            with connections[FILE].cursor() as cursor:
                cursor.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        draft.chmod(0o600)
        draft.replace(target)
    audit.record(study, user, "Archived the study" + (", with pseudonyms" if pseudonyms else ""))


def _archived_rows(study: Study, model: Model) -> Iterator[Row]:
    rows = rows_of(study, model).filter(**_ONLY.get(model, {}))
    blank = _SECRETS.get(model, {}) | {key.attname: None for key in foreign_keys(model) if key.related_model is User}
    for row in read_rows(rows):
        yield _as_record(row | blank) if model is Job else row | blank


def _as_record(job: Row) -> Row:
    """A job says what was done, but cannot go on: its files and pages belong to this site."""
    if "paths" in job["params"]:
        job["params"]["paths"] = [Path(path).name for path in job["params"]["paths"]]
    if job["state"] not in (Job.State.DONE, Job.State.CANCELLED):
        job |= {"state": Job.State.CANCELLED, "message": "It had not finished when the study was archived."}
    return job | {"next_url": ""}


def _add_site_indicators(study: Study) -> None:
    """The study's tables use these too, and another site has others."""
    own = Indicator.objects.using(FILE)
    last = own.aggregate(last=Max("pk", default=0))["last"]
    shared = Indicator.objects.filter(study=None).exclude(name__in=list(own.values_list("name", flat=True)))
    rows = (row | {"id": pk, "study_id": study.pk} for pk, row in enumerate(read_rows(shared), start=last + 1))
    write_rows(Indicator, rows, FILE)
