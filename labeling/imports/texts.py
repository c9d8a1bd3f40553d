"""Take texts from tables into a batch, passing over those that the study already has."""

from collections import Counter
from collections.abc import Mapping

from labeling.db import to_json
from labeling.errors import UserError
from labeling.files.input_table import InputTable, Notes, bare_name, unnamed_column
from labeling.files.text_rows import STATE, TextLayout, TextRow, comparable_text, made_up_id
from labeling.geo import REGIONS
from labeling.imports.batches import Staging
from labeling.imports.known_texts import KnownTexts, ReadText
from labeling.imports.label_layout import RATER_COLUMN
from labeling.imports.left_out import LeftOut, is_marker
from labeling.imports.options import ImportOptions
from labeling.imports.plausibility import Plausibility
from labeling.imports.tool_exports import MTURK, was_shown
from labeling.models import Study, Text
from labeling.studies import places
from labeling.studies.state_columns import find_states
from labeling.wording import counted, quoted

_FIELDS = ("study", "batch", "place", "key", "region", "model", "task", "prompt", "extra", "body")
_ROWS_AT_ONCE = 2000
_CHARACTERS_AT_ONCE = 4_000_000

# Warnings, each with a place for its number of rows.
_REPEATED = "Passed over {} that repeated an earlier one."
_OUTER_SPACES = "The text starts or ends with a space in {}. Texts are kept exactly as they are."
_NO_ID = "With no id to go by, {} counted as already in the study. If they are new replies, give them ids."


class TextImport:
    """With no `staging`, it checks and counts but stores nothing."""

    CLASH = "another text, place or model"  # what `_content_hash` covers

    def __init__(self, study: Study, options: ImportOptions, notes: Notes, staging: Staging | None) -> None:
        self.study = study
        self.options = options
        self.notes = notes
        self.staging = staging
        self.added = 0
        self.left_out = LeftOut()
        self.known_texts = KnownTexts(study, notes, staging)
        self.places: Counter[places.Cells] = Counter()
        self.columns: dict[str, None] = {}  # the other columns
        self.fields: set[str] = set()
        self._plausibility = Plausibility()
        self._study_has_texts = study.texts.exists()
        self._content_hashes: dict[str, int] = {}  # by id
        self._made_up_ids: Counter[str] = Counter()
        self._rows_to_warn_of: Counter[str] = Counter()  # by warning
        self._waiting: list[ReadText] = []
        self._waiting_characters = 0
        self._place_ids: dict[places.Cells, int | None] = {}
        self._stored_places: dict[places.Cells, int] = {}
        self._region_spellings = {bare_name(name): name for name in REGIONS}
        stored = study.batches.filter(published=True).values_list("columns", flat=True)
        self._column_spellings = {name.casefold(): name for names in stored for name in names}

    @property
    def known(self) -> int:
        return self.known_texts.count

    def read(self, table: InputTable, mapping: Mapping[str, str]) -> dict[int, str]:
        """Returns the field that each recognised column holds."""
        layout = self._layout(table, mapping)
        table = self._without_markers(table, layout)
        find_states(self.study, table, layout, mapping, self.notes)
        self.fields.update(layout.fields, ["place"] if layout.states else [])
        kept = {name: at for name, at in layout.extra.items() if table.columns[at] not in table.bookkeeping}
        layout.extra = self._spelled_as_before(kept)
        holds_ratings = _holds_ratings(table, layout)
        filled_columns: set[str] = set()
        has_rows = False
        for number, cells in table.rows():
            has_rows = True
            try:
                row = layout.read(cells)
                if not row.id:
                    row = row._replace(id=self._make_up_id(row, holds_ratings))
                if not self.add(row, table.where(number), layout.exported):
                    self._rows_to_warn_of[_REPEATED] += 1
                filled_columns.update(row.extra)
            except UserError as error:
                self.notes.problem(table.where(number), str(error))
        if not has_rows:
            if self.left_out.any_in(table):
                raise UserError(f"Every row of {table.name} is left out. Check that it is the right file.")
            raise UserError(f"{table.name} has no rows below its header. Fill it in, or leave the file out.")
        for name, position in layout.extra.items():
            if name in filled_columns or name != unnamed_column(position):
                self.columns[name] = None
        return dict.fromkeys(layout.states, STATE) | {position: field for field, position in layout.fields.items()}

    def add(self, row: TextRow, where: str, exported: bool = False) -> bool:
        """Says whether the files had not given this id before."""
        content = self._content_hash(row)
        if row.id in self._content_hashes:
            if self._content_hashes[row.id] != content:
                raise UserError(f"the id {quoted(row.id)} has already come with {self.CLASH}. Change or delete one.")
            return False
        self._content_hashes[row.id] = content
        if not exported:
            self._plausibility.see_cells(row)
        self._waiting.append(ReadText(where, row._replace(region=self._region(row.region)), exported))
        self._waiting_characters += len(row.text) + len(row.prompt)
        if len(self._waiting) >= _ROWS_AT_ONCE or self._waiting_characters >= _CHARACTERS_AT_ONCE:
            self._flush()
        return True

    def finish(self) -> None:
        self._flush()
        self._plausibility.check(self.options.confirm, self.notes)
        for warning in (_REPEATED, _OUTER_SPACES, _NO_ID):
            if count := self._rows_to_warn_of[warning]:
                self.notes.warn(warning.format(counted(count, "row")))

    def _layout(self, table: InputTable, mapping: Mapping[str, str]) -> TextLayout:
        return TextLayout.of(table, mapping)

    def _without_markers(self, table: InputTable, layout: TextLayout) -> InputTable:
        markers, text = self.options.markers, layout.fields.get("text")
        if markers and text is not None and layout.needs_text:
            table = self.left_out.filtered(table, lambda cells: "missing" if is_marker(cells[text], markers) else "")
        others = [position for position in range(len(table.columns)) if position != layout.fields.get("id")]
        return self.left_out.without_markers(table, markers, dict.fromkeys(others, ""))

    def _content_hash(self, row: TextRow) -> int:
        return hash((comparable_text(row.text), "".join([*row.place, row.state]).casefold(), row.model))

    def _spelled_as_before(self, columns: dict[str, int]) -> dict[str, int]:
        """`Seed` joins the study's column `seed`, unless the table itself has both."""
        if len({name.casefold() for name in columns}) < len(columns):
            return columns
        return {self._column_spellings.setdefault(name.casefold(), name): at for name, at in columns.items()}

    def _make_up_id(self, row: TextRow, holds_ratings: bool) -> str:
        """Two replies may be the same by chance, so each gets an id. A file of ratings repeats a text on purpose."""
        key = made_up_id(row)
        copies = self._made_up_ids[key]
        if not holds_ratings:
            copies += 1
        self._made_up_ids[key] = copies
        return f"{key}-{copies}" if copies > 1 else key

    def _flush(self) -> None:
        new = self.known_texts.compare(self._waiting) if self._study_has_texts else self._waiting
        self._rows_to_warn_of[_NO_ID] += self._without_id(self._waiting) - self._without_id(new)
        self._waiting = []
        self._waiting_characters = 0
        self._take_new(new)

    def _without_id(self, read: list[ReadText]) -> int:
        return sum(entry.row.id.partition("-")[0] in self._made_up_ids for entry in read) if self._made_up_ids else 0

    def _take_new(self, new: list[ReadText]) -> None:
        self.added += len(new)
        self.places.update(entry.spelling for entry in new)
        for _, row, exported in new:
            if not exported:
                self._plausibility.see_new_text(row.text)
            if not exported and (row.text.startswith(" ") or row.text.endswith(" ")):
                self._rows_to_warn_of[_OUTER_SPACES] += 1
        if new and self.staging and not self.notes.problems:
            self._stage(new, self.staging)

    def _stage(self, new: list[ReadText], staging: Staging) -> None:
        spelled = [(entry.row, entry.spelling) for entry in new]
        if unseen := [spelling for _, spelling in spelled if spelling not in self._place_ids]:
            self._place_ids |= places.place_ids(self.study, unseen, self._stored_places)
        rows = [
            (
                self.study.pk,
                staging.batch.pk,
                self._place_ids[spelling],
                row.id,
                row.region,
                row.model,
                row.task,
                row.prompt,
                to_json(row.extra) if row.extra else "{}",
                row.text,
            )
            for row, spelling in spelled
        ]
        staging.insert(Text, _FIELDS, rows)

    def _region(self, name: str) -> str:
        """The built-in spelling of a region's name, or else the first that the files gave."""
        if not name:
            return ""
        return self._region_spellings.setdefault(bare_name(name) or name, name)


def _holds_ratings(table: InputTable, layout: TextLayout) -> bool:
    if table.tool == MTURK and "text" in layout.fields:
        return was_shown(table.columns[layout.fields["text"]])  # Each worker's row repeats it.
    return any(map(_names_a_rater, table.columns))


def _names_a_rater(column: str) -> bool:
    name = bare_name(column)
    return name in ("rater", "annotator") or RATER_COLUMN.fullmatch(name) is not None
