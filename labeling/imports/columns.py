"""Take columns for texts that the study has, matched by id."""

from collections.abc import Mapping

from labeling.errors import UserError
from labeling.files.input_table import InputTable
from labeling.files.mapping import recognise
from labeling.files.text_rows import TEXT_FIELDS, TextLayout, TextRow, comparable_text
from labeling.imports.known_texts import ReadText
from labeling.imports.texts import TextImport
from labeling.wording import listed, quoted


class ColumnImport(TextImport):
    """It adds no texts. A column of texts may be there, as a check that the ids are right."""

    CLASH = "other cells"

    def _layout(self, table: InputTable, mapping: Mapping[str, str]) -> TextLayout:
        # A column that the study keeps, such as `location`, is meant as itself, not as another name for a field.
        kept = self._column_spellings.keys() - TEXT_FIELDS.keys()
        fields = recognise(table, TEXT_FIELDS, mapping, lambda position: table.columns[position].casefold() in kept)
        if "id" not in fields:
            raise UserError(
                f"{table.name} has no column named id. Its columns are: {listed(table.columns)}. "
                "Choose the one that holds the ids (--map id=COLUMN). The export of the texts has them."
            )
        if len(table.columns) == 1:
            raise UserError(f"{table.name} has no column but the id, so there is nothing to add or correct.")
        return TextLayout(table, fields, keep_others=True, needs_text=False)

    def _content_hash(self, row: TextRow) -> int:
        return hash(row._replace(text=comparable_text(row.text), extra=frozenset(row.extra.items())))  # type: ignore[arg-type]

    def _take_new(self, new: list[ReadText]) -> None:
        for entry in new:
            self.notes.problem(
                entry.where,
                f"the study has no text with the id {quoted(entry.row.id)}. Correct the id, or import the text first.",
            )
