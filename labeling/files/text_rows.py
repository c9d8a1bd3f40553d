"""Read a table's rows as texts."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple

from labeling.errors import UserError
from labeling.files import limits
from labeling.files.formula_guard import is_exported_texts
from labeling.files.input_table import InputTable, bare_name, tidy
from labeling.files.mapping import recognise
from labeling.wording import listed, quoted

TEXT_FIELDS = {
    "text": (
        "text",
        "story response output completion generation generated_text model_output model_response llm_output "
        "llm_response text_content response_text output_text reply",
        "answer content body description summary sentence document data",
    ),
    "id": ("id", "text_id story_id response_id output_id item_id doc_id document_id", "custom_id uid uuid item unit"),
    "city": ("city", "city_name town"),
    "country": (
        "country",
        "country_code",
        "iso2 iso_a2 alpha2 iso_alpha2 iso_3166 iso_3361",  # The last is a slip in a much-used set of stories.
        "iso3 iso_a3 alpha3 iso_alpha3 iso iso_code",
        "country_name nation",
    ),
    "place": ("place", "place_name location destination"),
    "region": ("region",),
    "model": ("model", "model_name gpt_model llm", "model_id"),
    "prompt": ("prompt", "prompt_text instruction"),
    "task": ("task",),
}
_LOOKED_UP = ("subregion", "wb_region", "income_group")
_ROUNDED = re.compile(r"[0-9][.,][0-9]+E\+[0-9]{2}")
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!")


class TextRow(NamedTuple):
    id: str
    text: str
    place: tuple[str, str, str]  # the cells city, country and place
    region: str
    model: str
    task: str
    prompt: str
    extra: dict[str, str]


class TextLayout:
    """Where a table keeps the parts of its texts."""

    def __init__(self, table: InputTable, fields: Mapping[str, int], keep_others: bool = False) -> None:
        self.fields = fields
        self.exported = is_exported_texts(table.columns)
        self.extra: dict[str, int] = {}
        for position, column in enumerate(table.columns if keep_others else []):
            if position not in fields.values() and not (self.exported and column in _LOOKED_UP):
                name = column
                # Exports have columns of these names already.
                while name.lower() in (*TEXT_FIELDS, *_LOOKED_UP) or (name != column and name in table.columns):
                    name = f"file_{name}"
                self.extra[name] = position
        self._names = [fields.get(field) for field in ("city", "country", "place", "region", "model", "task")]

    @classmethod
    def of(cls, table: InputTable, mapping: Mapping[str, str]) -> "TextLayout":
        fields = recognise(table, TEXT_FIELDS, mapping)
        if "text" not in fields:
            raise UserError(
                f"{table.name} has no column named text. Its columns are: {listed(table.columns)}. "
                "Choose the one that holds the texts (--map text=COLUMN), or add a header row if there is none."
            )
        return cls(table, fields, keep_others=True)

    def id(self, cells: list[str]) -> str:
        if "id" not in self.fields:
            return ""
        key = check_name("id", cells[self.fields["id"]])
        if "E+" in key and _ROUNDED.fullmatch(key) and not self.exported:
            raise UserError(
                f"the id {key} has been rounded by a spreadsheet. Format the column as text, and fill it again."
            )
        return key

    def read(self, cells: list[str]) -> TextRow:
        """The text and the prompt stay exactly as they are. Other cells lose their outer spaces."""
        text = cells[self.fields["text"]]
        if not text or text.isspace():
            first = next(filter(None, map(str.strip, cells)), "")
            raise UserError(f"has no text (it starts with {quoted(first)}). Fill it in or delete the row.")
        if len(text) > limits.TEXT_CHARACTERS:
            raise UserError(f"the text has {len(text):,} characters. The limit is {limits.TEXT_CHARACTERS:,}.")
        if text in _SPREADSHEET_ERRORS and not self.exported:
            raise UserError(f"the text is {text}, so a spreadsheet took it for a formula. Put the text back.")
        if "\0" in "".join(cells):
            raise UserError("holds a NUL character, which cannot be stored. Delete it.")
        city, country, place, region, model, task = ["" if p is None else tidy(cells[p]) for p in self._names]
        for name in (city, country, place):
            if len(name) > limits.NAME_CHARACTERS:
                check_name("place", name)
        prompt = cells[self.fields["prompt"]] if "prompt" in self.fields else ""
        extra = {name: cell for name, position in self.extra.items() if (cell := tidy(cells[position]))}
        return TextRow(self.id(cells), text, (city, country, place), region, model, task, prompt, extra)


def check_name(field: str, cell: str) -> str:
    name = tidy(cell)
    if not name:
        raise UserError(f"has no {field}. Fill it in or delete the row.")
    if len(name) > limits.NAME_CHARACTERS:
        raise UserError(f"the {field} {quoted(name)} is over {limits.NAME_CHARACTERS} characters.")
    if "\0" in name:
        raise UserError(f"the {field} {quoted(name)} holds a NUL character. Delete it.")
    return name


def comparable_text(text: str) -> str:
    """A text without what changes when a file is only saved again."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return (text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")).strip()


def made_up_id(row: TextRow) -> str:
    """An id for a text that came without one. It is the same each time, so that a repeated import adds nothing."""
    parts = [
        comparable_text(row.text),
        comparable_text(row.prompt),
        *map(bare_name, filter(None, (*row.place, row.model, row.task))),
    ]
    return "t" + hashlib.blake2b("\0".join(parts).encode(), digest_size=6).hexdigest()
