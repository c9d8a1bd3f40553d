"""Delete a study for good. It is hidden at once, and a job then deletes its rows in short steps."""

import secrets
from contextlib import suppress

from django.contrib.auth.models import User
from django.db import IntegrityError, connection

from annotation_site.keeping.study_rows import paths_to_study, rows_of
from labeling import demo
from labeling.db import lock_round, writing
from labeling.errors import UserError
from labeling.imports import uploaded_files
from labeling.jobs import runner, wiping
from labeling.jobs.leases import Work
from labeling.models import CodebookVersion, Crowd, Invitation, Job, Rearrangement, Round, Study, Unit
from labeling.steps import delete_in_steps
from labeling.tables import search_index

KIND = "site.deleting"
STILL_ON_DISK = "Its texts are still on disk. The running site wipes them as soon as nobody is rating."
_NEEDED_TO_THE_END = (Study, CodebookVersion, Round, Job, Unit)


def delete_study(study: Study) -> str:
    """Returns a warning, if the space that it took could not be wiped yet. A running job stops at its next step."""
    with writing():
        if not Study.objects.filter(pk=study.pk).exists():
            return ""
        lock_round(study)
        _shut(study)
        job = start_job(study)
    if study.slug == demo.SLUG:
        demo.deleted_marker().touch()
    return "" if finish(job) and wiping.wipe() else STILL_ON_DISK


def hidden_slug() -> str:
    """No address can hold it."""
    return f".{secrets.token_hex(8)}"


def start_job(study: Study) -> Job:
    return runner.start(study, KIND, "Delete the study", routine=True)


def finish(job: Job) -> bool:
    """False if a worker has to do the rest."""
    with suppress(UserError):  # The job ends by deleting itself.
        runner.run_while_they_wait(job)
    return not Job.objects.filter(pk=job.pk).exists()


def run_unit(work: Work) -> None:
    study = work.job.study
    uploaded_files.forget_all(study)
    search_index.forget(study)
    for model in reversed(paths_to_study()):
        if model not in _NEEDED_TO_THE_END:
            # A request that was under way may add a row. What that holds back is left to the last transaction.
            with suppress(IntegrityError):
                delete_in_steps(rows_of(study, model), work.commit)
    wiping.remind()
    with work.commit():
        if study.rounds.exists():
            lock_round(study)
        # Not `study.delete()`, which loads every row first.
        for model in reversed(paths_to_study()):
            rows_of(study, model)._raw_delete(connection.alias)


def _shut(study: Study) -> None:
    """Close every way in, stop its work, and free its name."""
    # An account that the crowd's link made opens nothing else.
    from_link = User.objects.filter(memberships__study=study, memberships__participant__quota__isnull=False)
    accounts = list(from_link.filter(is_superuser=False).values_list("pk", flat=True))
    study.members.update(user=None)
    User.objects.filter(pk__in=accounts, memberships=None).delete()
    for model in (Invitation, Crowd, Rearrangement, Unit):
        rows_of(study, model)._raw_delete(connection.alias)
    study.jobs.update(state=Job.State.DONE)  # A cancelled job would go on to clear up after itself.
    Study.objects.filter(pk=study.pk).update(is_hidden=True, slug=hidden_slug())
