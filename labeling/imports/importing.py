"""Importing texts, further columns for them, ratings made elsewhere, a model's labels and raters' backgrounds.

An import is all or nothing: see `batches`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict, replace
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
from labeling.files.text_rows import STATE, TEXT_FIELDS, check_name
from labeling.imports import backgrounds, batches, corrections, uploaded_files
from labeling.imports.batches import KIND, Staging
from labeling.imports.columns import ColumnImport
from labeling.imports.label_layout import ABOUT_TEXTS, LABEL_FIELDS
from labeling.imports.labels import STEPS, STEPS_FOR_READING, LabelImport
from labeling.imports.options import CONFIRMATIONS, ImportOptions
from labeling.imports.summary import ImportSummary, TablePreview
from labeling.imports.texts import TextImport
from labeling.imports.tool_exports import as_plain_table
from labeling.jobs import runner
from labeling.jobs.leases import Work
from labeling.models import Batch, Job, Study
from labeling.rating import rounds
from labeling.wording import counted, listed

NOT_APPLIED = "To apply them, upload the file as columns, or use `trigpoint import_columns`."
_CONTENT: dict[str, Content] = {
    "texts": "texts",
    "ratings": "ratings",
    "model_labels": "model labels",
    "columns": "texts",
    "raters": "ratings",
}
TEXT_KINDS = (Batch.Kind.TEXTS, Batch.Kind.COLUMNS)
_ROWS_SHOWN = 5
_CHARACTERS_SHOWN = 300
_ROWS_PER_REPORT = 256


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
        if job.state == Job.State.DONE:
            raise UserError(f"It was too late to stop the import. {job.message}") from None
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
    reading = _Import(study, _checked(study, options), sample=sample)
    reading.read(paths)
    return reading.report


def encodings_used(job: Job) -> list[str]:
    """Those of a finished import's text files."""
    return job.params.get("encodings", [])


def fields_of(study: Study, kind: str) -> list[str]:
    """What a column can be mapped to."""
    if kind in TEXT_KINDS:
        return [*TEXT_FIELDS, STATE]
    if kind == Batch.Kind.RATERS:
        return backgrounds.FIELDS
    return list(dict.fromkeys([*LABEL_FIELDS, RATERS, *ABOUT_TEXTS, STATE, *Vocabulary(study.codebook).keys]))


def run_unit(work: Work) -> None:
    job, study = work.job, work.job.study
    if "paths" not in job.params:
        batches.clear_away(study, lambda batch: batch.job_id is None)
        return
    if job.batches.filter(published=True).exists():  # The worker died just after it published.
        return
    paths, options = job.params["paths"], ImportOptions(**job.params["options"])
    batch = batches.begin(work, options.kind, [Path(path).name for path in paths])
    reading = _Import(study, options, staging=Staging(work, batch))
    try:
        reading.read(paths)
    except IntegrityError as error:
        raise Conflict(
            "A text or rater of the same name was added meanwhile, so nothing was stored. Try again."
        ) from error
    report = reading.report
    report.notes.check()
    is_needed = any(report.added.values()) or reading.applies_any_change or not batches.repeats_an_import(batch)
    with work.commit():
        reading.publish(batch, job.created_by, is_needed)
        Job.objects.filter(pk=job.pk).update(
            message=report.outcome(),
            problems=list(report.notes.warnings),
            params=job.params | {"encodings": list(report.notes.encodings), runner.HAS_TAKEN_EFFECT: True},
        )
    uploaded_files.forget(map(Path, paths))
    abandon(job)


def abandon(job: Job) -> None:
    batches.clear_away(job.study, lambda batch: batch.job_id == job.pk)


def _start(
    study: Study,
    paths: Iterable[Path | str],
    options: ImportOptions | None,
    user: User | None,
    *,
    foreground: bool = False,
    next_url: str = "",
) -> Job:
    options = _checked(study, options or ImportOptions())
    files = [Path(path).absolute() for path in paths]
    if not files:
        raise UserError("Choose at least one file.")
    params = {"paths": list(map(str, files)), "options": asdict(options)}
    title = f"Import {options.kind.replace('_', ' ')} from {listed((file.name for file in files), 2)}"
    return runner.start(study, KIND, title, params=params, user=user, foreground=foreground, next_url=next_url)


def _checked(study: Study, options: ImportOptions) -> ImportOptions:
    if options.kind not in _CONTENT:
        raise UserError(f"An import holds one of {', '.join(_CONTENT)}, not {options.kind!r}.")
    if (options.kind == Batch.Kind.MODEL_LABELS) != bool(options.model.strip()):
        raise UserError("A model's labels need the model's name, and other imports take none.")
    if options.random_sample and options.kind != Batch.Kind.RATINGS:
        raise UserError("Only people's ratings can be declared a random sample.")
    if options.apply_changes and options.kind not in TEXT_KINDS:
        raise UserError("Only a file of texts or columns can change the texts' cells.")
    if options.rater and options.kind != Batch.Kind.RATINGS:
        raise UserError("Only people's ratings take a rater's name.")
    if options.labelled_by and options.kind != Batch.Kind.MODEL_LABELS:
        raise UserError("Only a model's labels can be chosen by the model that gave them.")
    if not CONFIRMATIONS.keys() >= set(options.confirm):
        raise UserError(f"What can be confirmed is one of {listed(CONFIRMATIONS)}.")
    model = check_name("model's name", options.model) if options.model else ""
    mapping = check_fields(options.mapping, fields_of(study, options.kind))
    return replace(options, model=model, mapping=mapping, rater=options.rater.strip())


class _Import:
    """One pass over the files. With no `staging`, it checks and counts but stores nothing."""

    def __init__(
        self, study: Study, options: ImportOptions, *, staging: Staging | None = None, sample: int | None = None
    ) -> None:
        self.study = study
        self.options = options
        self.staging = staging
        self.sample = sample
        only_columns = options.kind == Batch.Kind.COLUMNS
        self.report = ImportSummary(only_columns=only_columns, applies_changes=only_columns or options.apply_changes)
        self.texts = (ColumnImport if only_columns else TextImport)(study, options, self.report.notes, staging)
        self.backgrounds = backgrounds.BackgroundImport(study, options, self.report.notes, staging)
        self.labels = None
        if options.kind in (Batch.Kind.RATINGS, Batch.Kind.MODEL_LABELS):
            self.labels = LabelImport(self.texts, self.backgrounds)
        # A file of labels may carry texts and backgrounds too, which `labels` hands on.
        self._importer = self.backgrounds if options.kind == Batch.Kind.RATERS else self.labels or self.texts

    def read(self, paths: Iterable[Path | str]) -> None:
        tables = read_tables(
            paths,
            self.report.notes,
            known=self._expected_columns(),
            encoding=self.options.encoding,
            sheet=self.options.sheet,
            content=_CONTENT[self.options.kind],
            sample=self.sample,
        )
        for table in tables:
            try:
                self._read_table(replace(table, rows=partial(self._rows_with_progress, table)))
            except UserError as error:
                self.report.notes.problem("", str(error))
        self.texts.left_out.warn(self.report.notes)
        self._importer.finish()
        self._count()

    @property
    def applies_any_change(self) -> bool:
        return self.report.applies_changes and bool(self.report.changes)

    def publish(self, batch: Batch, user: User | None, is_needed: bool) -> None:
        """Call this in a transaction. A batch that is not needed stays unpublished, to be cleared away."""
        if self.labels:
            self.labels.before_publishing(self.options.random_sample)
        if not is_needed:
            if self.options.random_sample:
                mark_results_stale(self.study)
            return
        what = self._what_is_imported()
        batch.summary |= {"imported": what, "model": self.options.model, "places_until": batches.last_place(self.study)}
        if self.texts.added or self.applies_any_change:
            batch.columns = list(self.texts.columns)
        if self.applies_any_change:
            fields = {"place" if name in ("city", "country") else name for name in self.texts.fields - {"id", "text"}}
            batch.summary["corrects"] = sorted(fields.union(batch.columns))
        batch.random_sample = self.options.random_sample and bool(self.report.added["rating"])
        batch.save()
        rounds.publish(batch)
        if self.applies_any_change:
            corrections.apply(batch)
        if self.backgrounds.names:
            self.backgrounds.after_publishing()
        audit.record(self.study, user, f"Imported {what} from {listed(batch.files, 3)}")

    def _what_is_imported(self) -> str:
        parts = [self.report.what()] if any(self.report.added.values()) else []
        if self.applies_any_change:
            parts.append(f"new cells for {counted(self.report.n_differing, 'text')}")
        return " and ".join(parts) or "nothing new"

    def _expected_columns(self) -> list[str]:
        mapped = list(self.options.mapping.values())
        if self._importer is self.backgrounds:
            return mapped + all_names(backgrounds.RATER_FIELD) + backgrounds.FIELDS
        if not self.labels:
            return mapped + all_names(TEXT_FIELDS)
        questions = [question.key for question in self.labels.vocabulary.codebook.questions]
        return mapped + all_names(LABEL_FIELDS) + questions

    def _read_table(self, table: InputTable) -> None:
        table = as_plain_table(table, _CONTENT[self.options.kind], self.texts.left_out, self.report.notes)
        top = [[cell[:_CHARACTERS_SHOWN] for cell in cells] for _, cells in islice(table.rows(), _ROWS_SHOWN)]
        preview = TablePreview(table.name, table.description, table.columns, top, table.bookkeeping)
        self.report.tables.append(preview)
        preview.roles = self._importer.read(table, self.options.mapping)
        preview.description = table.description  # An import of labels adds their layout to it.

    def _rows_with_progress(self, table: InputTable) -> Iterator[NumberedRow]:
        # Texts are stored as they are read, but labels only afterwards.
        steps = STEPS_FOR_READING if self.labels else 950
        for count, row in enumerate(table.rows(), start=1):
            if count == self.sample:
                self.report.is_partial = True
            if self.staging and count % _ROWS_PER_REPORT == 1:
                self.staging.work.progress(int(steps * table.share_read()), STEPS, f"Reading {table.name}")
            yield row

    def _count(self) -> None:
        report = self.report
        report.known = self._importer.known
        report.added = {"text": self.texts.added}
        if self.labels and self.options.model:
            report.added["model label"] = self.labels.added
        elif self.labels:
            report.added["rating"] = self.labels.added
            report.raters = self.labels.forms.raters
        if self.backgrounds.added:
            report.added["background"] = self.backgrounds.added
        known = self.texts.known_texts
        report.n_differing, report.changes = known.n_differing, list(known.changes.values())
        report.count_places(self.study, self.texts.places + Counter(known.new_places if report.applies_changes else []))
        if report.changes and not report.applies_changes:
            report.notes.warn(
                f"For {counted(report.n_differing, 'text')} that the study has, the file gives other cells "
                f"({report.changed_columns}). The study keeps its own. {NOT_APPLIED}"
            )
        if self.texts.added and not self.labels and self.study.round.draws.exists():
            report.notes.warn("Raters get only the sample, which lacks the new texts. Top it up on the Sample page.")
