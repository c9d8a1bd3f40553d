"""Importing texts, ratings made elsewhere and a model's labels.

An import is all or nothing: see `batches`.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from django.contrib.auth.models import User
from django.db import IntegrityError

from labeling import audit
from labeling.codebook.vocabulary import Vocabulary
from labeling.db import mark_results_stale
from labeling.errors import Conflict, UserError
from labeling.files.input_table import InputTable, NumberedRow
from labeling.files.mapping import RATERS, all_names, check_fields
from labeling.files.other_tools import Content
from labeling.files.reader import read_tables
from labeling.files.text_rows import TEXT_FIELDS, check_name
from labeling.imports import batches, uploaded_files
from labeling.imports.batches import KIND
from labeling.imports.label_forms import Blanks
from labeling.imports.label_layout import ABOUT_TEXTS, LABEL_FIELDS
from labeling.imports.labels import LabelImport
from labeling.imports.summary import ImportSummary, TablePreview
from labeling.imports.texts import TextImport
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import Batch, Job, Study
from labeling.rating import rounds
from labeling.wording import listed

_CONTENT: dict[str, Content] = {"texts": "texts", "ratings": "ratings", "model_labels": "model labels"}
_ROWS_SHOWN = 5


@dataclass(frozen=True)
class ImportOptions:
    kind: str = "texts"  # texts, ratings or model_labels
    mapping: dict[str, str] = field(default_factory=dict)  # field -> column, or "" for none
    model: str = ""  # whose labels they are
    random_sample: bool = False
    encoding: str = ""
    sheet: str = ""
    blanks: Blanks = ""  # what an empty cell means in a label's column


def import_files(
    study: Study,
    paths: Iterable[Path | str],
    options: ImportOptions | None = None,
    *,
    user: User | None = None,
    on_progress: Callable[[Job], None] | None = None,
) -> Job:
    """Import in this process, or raise `UserError`. The job's `message` is the outcome, and `problems` the warnings."""
    job = _start(study, paths, options, user, foreground=True)
    try:
        return runner.run_now(job, on_progress)
    except KeyboardInterrupt:
        runner.cancel(job)
        raise


def start_import(
    study: Study,
    paths: Iterable[Path | str],
    options: ImportOptions | None = None,
    *,
    user: User | None = None,
    next_url: str = "",
) -> Job:
    """Leave the import to a worker. Files from `uploaded_files.keep` are deleted once they are in."""
    return _start(study, paths, options, user, next_url=next_url)


def check_files(
    study: Study, paths: Iterable[Path | str], options: ImportOptions, *, sample: int | None = None
) -> ImportSummary:
    """What an import would do, storing nothing. Its faults are in the report's `notes`. `sample` limits the rows."""
    return _read(study, list(map(str, paths)), _checked(study, options), None, sample)[0]


def encodings_used(job: Job) -> list[str]:
    """Those of a finished import's text files."""
    return job.params.get("encodings", [])


def fields_of(study: Study, kind: str) -> list[str]:
    """What a column can be mapped to."""
    if kind == Batch.Kind.TEXTS:
        return list(TEXT_FIELDS)
    return list(dict.fromkeys([*LABEL_FIELDS, RATERS, *ABOUT_TEXTS, *Vocabulary(study.codebook).subjects]))


def run_unit(work: Work) -> None:
    job, study = work.job, work.job.study
    if "paths" not in job.params:
        batches.clear_away(study, lambda batch: batch.job_id is None)
        return
    if job.batches.filter(published=True).exists():  # The worker died just after it published.
        return
    paths, options = job.params["paths"], ImportOptions(**job.params["options"])
    batch = batches.begin(work, options.kind, [Path(path).name for path in paths])
    try:
        report, texts, labels = _read(study, paths, options, (work, batch), None)
    except IntegrityError as error:
        raise Conflict(
            "A text or rater of the same name was added meanwhile, so nothing was stored. Try again."
        ) from error
    report.notes.check()
    with work.commit():
        if labels:
            labels.before_publishing(options.random_sample)
        if any(report.added.values()):
            batch.summary |= {"imported": report.what(), "model": options.model}
            batch.summary["places_until"] = batches.last_place(study)
            batch.columns, batch.random_sample = list(texts.columns), options.random_sample
            batch.save()
            rounds.publish(batch)
            audit.record(study, job.created_by, f"Imported {report.what()} from {listed(batch.files, 3)}")
        else:
            batch.delete()
            if options.random_sample:
                mark_results_stale(study)
        Job.objects.filter(pk=job.pk).update(
            message=report.outcome(),
            problems=list(report.notes.warnings),
            params=job.params | {"encodings": list(report.notes.encodings)},
        )
    uploaded_files.forget(map(Path, paths))


def abandon(job: Job) -> None:
    batches.clear_away(job.study, lambda batch: batch.job_id == job.pk)


def _start(
    study: Study, paths: Iterable[Path | str], options: ImportOptions | None, user: User | None, **fields: object
) -> Job:
    options = _checked(study, options or ImportOptions())
    files = [Path(path).absolute() for path in paths]
    if not files:
        raise UserError("Choose at least one file.")
    params = {"paths": list(map(str, files)), "options": asdict(options)}
    title = f"Import {_CONTENT[options.kind]} from {listed((file.name for file in files), 2)}"
    return runner.start(study, KIND, title, params=params, user=user, **fields)  # type: ignore[arg-type]


def _checked(study: Study, options: ImportOptions) -> ImportOptions:
    if options.kind not in _CONTENT:
        raise UserError(f"An import holds one of {', '.join(_CONTENT)}, not {options.kind!r}.")
    if (options.kind == Batch.Kind.MODEL_LABELS) != bool(options.model.strip()):
        raise UserError("A model's labels need the model's name, and other imports take none.")
    if options.random_sample and options.kind != Batch.Kind.RATINGS:
        raise UserError("Only people's ratings can be declared a random sample.")
    model = options.model and check_name("model's name", options.model)
    return replace(options, model=model, mapping=check_fields(options.mapping, fields_of(study, options.kind)))


def _read(
    study: Study, paths: list[str], options: ImportOptions, staging: tuple[Work, Batch] | None, sample: int | None
) -> tuple[ImportSummary, TextImport, LabelImport | None]:
    report = ImportSummary()
    texts = TextImport(study, report.notes, staging)
    labels = None if options.kind == Batch.Kind.TEXTS else LabelImport(texts, options.model, options.blanks)
    known = [*options.mapping.values(), *all_names(LABEL_FIELDS if labels else TEXT_FIELDS)]
    if labels:
        known += [question.key for question in labels.vocabulary.codebook.questions]

    def watched(table: InputTable) -> Iterator[NumberedRow]:
        for count, row in enumerate(table.rows(), start=1):
            report.is_partial |= count == sample
            if staging and count % 256 == 1:
                staging[0].progress(int((700 if labels else 950) * table.share_read()), 1000, f"Reading {table.name}")
            yield row

    how = {"encoding": options.encoding, "sheet": options.sheet, "content": _CONTENT[options.kind], "sample": sample}
    for table in read_tables(paths, report.notes, known=known, **how):  # type: ignore[arg-type]
        top = [[cell[:300] for cell in cells] for _, cells in islice(table.rows(), _ROWS_SHOWN)]
        glimpse = TablePreview(table.name, table.description, table.columns, top)
        report.tables.append(glimpse)
        view = replace(table, rows=partial(watched, table))
        try:
            glimpse.roles = (labels or texts).read(view, options.mapping)
        except UserError as error:
            report.notes.problem("", str(error))
        glimpse.description = view.description
    (labels or texts).finish()
    report.added, report.known = {"text": texts.added}, (labels or texts).known
    if labels:
        report.added["model label" if options.model else "rating"] = labels.added
        report.raters = [] if options.model else labels.forms.raters
    report.count_places(study, texts.places)
    return report, texts, labels
