"""Take texts from tables into a batch, passing over those that the study already has."""

from collections import Counter
from collections.abc import Mapping

from labeling.db import insert_rows, to_json
from labeling.errors import UserError
from labeling.files.input_table import InputTable, Notes, bare_name
from labeling.files.text_rows import TextLayout, TextRow, comparable_text, made_up_id
from labeling.geo import REGIONS
from labeling.imports.label_layout import RATER_COLUMN
from labeling.jobs.leases import Work
from labeling.models import Batch, Hold, Study, Text
from labeling.studies import places
from labeling.wording import counted, quoted

_FIELDS = ("study", "batch", "place", "key", "region", "model", "task", "prompt", "extra", "body")
_GIVEN = ("place__given_city", "place__given_country", "place__given_place")
_ROWS_AT_ONCE, _CHARACTERS_AT_ONCE = 2000, 4_000_000
_ROWS_BESIDE_RATERS = 200


class TextImport:
    """With no `staging`, it checks and counts but stores nothing."""

    def __init__(self, study: Study, notes: Notes, staging: tuple[Work, Batch] | None) -> None:
        self.study, self.notes, self.staging = study, notes, staging
        self.added = self.known = 0
        self.places: Counter[places.Cells] = Counter()
        self.columns: dict[str, None] = {}
        self._study_has_texts = study.texts.exists()
        self._seen: dict[str, int] = {}
        self._copies: Counter[str] = Counter()
        self._odd: Counter[str] = Counter()
        self._waiting: list[tuple[str, TextRow, bool]] = []
        self._characters = 0
        self._place_ids: dict[places.Cells, int | None] = {}
        self._regions = {bare_name(name): name for name in REGIONS}
        stored = study.batches.filter(published=True).values_list("columns", flat=True)
        self._spellings = {name.casefold(): name for names in stored for name in names}

    def read(self, table: InputTable, mapping: Mapping[str, str]) -> dict[int, str]:
        """Returns the field that each recognised column holds."""
        layout = TextLayout.of(table, mapping)
        if len({name.casefold() for name in layout.extra}) == len(layout.extra):
            layout.extra = {self._spellings.setdefault(name.casefold(), name): p for name, p in layout.extra.items()}
        # Two replies may be the same by chance, but a file of ratings repeats each text on purpose.
        rated = any(
            bare_name(name) in ("rater", "annotator") or RATER_COLUMN.fullmatch(bare_name(name))
            for name in table.columns
        )
        filled: set[str] = set()
        number = 0
        for number, cells in table.rows():
            try:
                row = layout.read(cells)
                if not row.id:
                    key = made_up_id(row)
                    self._copies[key] += not rated
                    row = row._replace(id=key if self._copies[key] <= 1 else f"{key}-{self._copies[key]}")
                if not self.add(row, table.where(number), layout.exported):
                    self._odd["repeated"] += 1
                filled.update(row.extra)
            except UserError as error:
                self.notes.problem(table.where(number), str(error))
        if not number:
            raise UserError(f"{table.name} has no rows below its header.")
        self.columns |= {name: None for name, p in layout.extra.items() if name in filled or name != f"column {p + 1}"}
        return {position: field for field, position in layout.fields.items()}

    def add(self, row: TextRow, where: str, exported: bool = False) -> bool:
        """Says whether the files had not given this id before."""
        content = hash((comparable_text(row.text), "".join(row.place).casefold(), row.model))
        if row.id in self._seen:
            if self._seen[row.id] != content:
                raise UserError(f"the id {quoted(row.id)} has already come with another text, place or model.")
            return False
        self._seen[row.id] = content
        self._waiting.append((where, row, exported))
        self._characters += len(row.text) + len(row.prompt)
        if len(self._waiting) >= _ROWS_AT_ONCE or self._characters >= _CHARACTERS_AT_ONCE:
            self._flush()
        return True

    def finish(self) -> None:
        self._flush()
        warnings = {
            "repeated": "Passed over {} that repeated an earlier one.",
            "spaces": "The text starts or ends with a space in {}. Texts are kept exactly as they are.",
            "changed": "The study has the text of {} with another place or model, and keeps what it has. "
            "To correct that, undo the earlier import first.",
            "no id": "With no id to go by, {} counted as already in the study. If they are new replies, give them ids.",
        }
        for cause, warning in warnings.items():
            if self._odd[cause]:
                self.notes.warn(warning.format(counted(self._odd[cause], "row")))

    def _flush(self) -> None:
        new = self._not_stored(self._waiting) if self._study_has_texts else self._waiting
        self._waiting, self._characters = [], 0
        self.added += len(new)
        self.places.update(row.place for _, row, _ in new)
        self._odd["spaces"] += sum(" " in (row.text[0], row.text[-1]) and not exported for _, row, exported in new)
        if not new or not self.staging or self.notes.problems:
            return
        work, batch = self.staging
        if unseen := [row.place for _, row, _ in new if row.place not in self._place_ids]:
            self._place_ids |= places.place_ids(self.study, unseen)
        rows = [
            (self.study.pk, batch.pk, self._place_ids[row.place], row.id, self._region(row.region), row.model, row.task)
            + (row.prompt, to_json(row.extra) if row.extra else "{}", row.text)
            for _, row, _ in new
        ]
        # Raters wait for each transaction, so while any are at work, trade some speed for shorter ones.
        step = _ROWS_BESIDE_RATERS if Hold.objects.exists() else len(rows)
        for start in range(0, len(rows), step):
            with work.commit():
                insert_rows(Text, _FIELDS, rows[start : start + step])

    def _region(self, name: str) -> str:
        return name and self._regions.setdefault(bare_name(name) or name, name)

    def _not_stored(self, waiting: list[tuple[str, TextRow, bool]]) -> list[tuple[str, TextRow, bool]]:
        found = self.study.texts.filter(key__in=[row.id for _, row, _ in waiting])
        stored = {key: rest for key, *rest in found.values_list("key", "body", "model", *_GIVEN)}
        for where, row, exported in waiting:
            if row.id not in stored:
                continue
            body, model, *given = stored[row.id]
            if body != row.text and comparable_text(body) != comparable_text(row.text):
                self.notes.problem(where, f"the study already has the id {quoted(row.id)}, with another text.")
            moved = (
                any(row.place) and given[0] is not None and bare_name("".join(given)) != bare_name("".join(row.place))
            )
            self._odd["changed"] += not exported and (moved or row.model not in ("", model))
            self._odd["no id"] += row.id.partition("-")[0] in self._copies
            self.known += 1
        return [entry for entry in waiting if entry[1].id not in stored]
