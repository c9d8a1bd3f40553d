"""The routine job that brings a large study's search index up to date. See `tables/search_index.py`."""

import os
import shutil
from pathlib import Path

from django.db.models import Count, F, QuerySet
from django.db.models.functions import Length

from labeling.errors import UserError
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import Job, Study, Text
from labeling.tables import search_index

KIND = "labeling.indexing"
FEWEST_TEXTS = 1000  # of a piece. A search reads fewer than that in a few milliseconds.
_SPARE_BYTES = 10**9  # The index must never take the room that ratings need.
_SAMPLE = 200


def keep_current(study: Study) -> None:
    if _done_marker(study).exists() or not Text.with_staged.filter(study=study)[FEWEST_TEXTS - 1 :].exists():
        return
    # One that has failed is cleared away after an hour, and then tried again.
    if not _other_work().exists() and not study.jobs.filter(kind=KIND, state=Job.State.FAILED).exists():
        runner.start(study, KIND, "Index the texts for searching", routine=True)


def run_unit(work: Work) -> None:
    study = work.job.study
    folder = search_index.folder(study)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        old, kept = search_index.pieces(study), set()
        for start in _starts(study):
            if start in old and search_index.is_current(study, start, old[start]):
                kept.add(old[start])
            elif _other_work().exclude(kind=KIND).exists() or _is_gone(study):
                return
            else:
                kept.add(_write_piece(study, start))
        for path in set(folder.iterdir()) - kept:
            path.unlink(missing_ok=True)
        _done_marker(study).touch()
    finally:
        if _is_gone(study):
            search_index.forget(study)


def _other_work() -> QuerySet[Job]:
    """Indexing would slow these down, so it gives way. A model's run mostly waits, and may take days."""
    return Job.objects.filter(state=Job.State.RUNNING, runs=None)


def _is_gone(study: Study) -> bool:
    return not Study.objects.filter(pk=study.pk).exists()


def _done_marker(study: Study) -> Path:
    return search_index.folder(study) / f"revision-{study.revision}"


def _starts(study: Study) -> list[int]:
    ranges = Text.with_staged.filter(study=study).values(number=F("pk") / search_index.PIECE)
    large = ranges.annotate(n=Count("*")).filter(n__gte=FEWEST_TEXTS).order_by("number")
    return [row["number"] * search_index.PIECE for row in large]


def _write_piece(study: Study, start: int) -> Path:
    from labeling.files import signatures

    folder = search_index.folder(study)
    if shutil.disk_usage(folder).free < _SPARE_BYTES:
        raise UserError("The disk has too little room for a search index.")
    texts = Text.with_staged.filter(study=study, pk__gte=start, pk__lt=start + search_index.PIECE)
    # Taken first: if the texts change while they are read, it no longer matches, and the piece goes unused.
    fingerprint = search_index.fingerprint(study, start)
    lengths = list(texts.values_list(Length("body"), flat=True)[:_SAMPLE])
    columns = ((pk - start, body) for pk, body in texts.values_list("pk", "body").iterator(_SAMPLE))
    data = signatures.build(columns, search_index.PIECE, sum(lengths) // max(len(lengths), 1))
    path = folder / search_index.piece_name(start, fingerprint, len(data))
    draft = path.with_suffix(f".{os.urandom(4).hex()}")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())  # After a power cut, a piece full of zeros would rule out every text.
    return draft.replace(path)
