"""Find the text that a row of labels is about: by its id, or else by its wording."""

from functools import cached_property

from labeling.errors import UserError
from labeling.files.input_table import InputTable, to_number
from labeling.files.text_rows import TextLayout, TextRow, comparable_text, made_up_id
from labeling.imports.texts import TextImport
from labeling.models import Study
from labeling.tables.reading import raw_rows
from labeling.wording import quoted

_LOOKED_UP_SINGLY = 200


class StoredIds:
    """The primary keys of a study's texts. A short file's are looked up one by one, and a long file reads them all."""

    def __init__(self, study: Study) -> None:
        self._texts = study.texts
        self._looked_up: dict[str, int | None] = {}

    def get(self, key: str) -> int | None:
        if key not in self._looked_up:
            if len(self._looked_up) >= _LOOKED_UP_SINGLY:
                return self.all.get(key)
            self._looked_up[key] = self._texts.filter(key=key).values_list("pk", flat=True).first()
        return self._looked_up[key]

    def __contains__(self, key: str) -> bool:
        return self.get(key) is not None

    @cached_property
    def all(self) -> dict[str, int]:
        return dict(raw_rows(self._texts.values_list("key", "pk")))


class Matcher:
    """Numbers the texts that labels mention. A text that the study lacks is added, if the file carries it."""

    def __init__(self, texts: TextImport) -> None:
        self.texts = texts
        self.numbers: dict[str, int] = {}  # a text's id -> its number in this import
        self.stored = StoredIds(texts.study)
        self._unknown: dict[str, str] = {}  # an id that the study lacks -> where it first came
        self._carried: set[str] = set()  # the ids whose texts the files hold

    def find(self, table: InputTable, layout: TextLayout, number: int, cells: list[str]) -> int:
        key = layout.id(cells)
        has_text = "text" in layout.fields and cells[layout.fields["text"]].strip()
        if has_text or not key:
            row = layout.read(cells)
            key = self._check_id(row) if key else self._id_by_wording(row)
            if row.id or key not in self.stored:
                self.texts.add(row._replace(id=key), table.where(number), layout.exported)
            self._carried.add(key)
        elif key not in self.stored:
            self._unknown.setdefault(key, table.where(number))
        return self.numbers.setdefault(key, len(self.numbers))

    def finish(self) -> None:
        self.texts.finish()
        unknown = {key: where for key, where in self._unknown.items() if key not in self._carried}
        if not unknown:
            return
        if not self.stored.all and not self._carried:
            key, where = next(iter(unknown.items()))
            self.texts.notes.problem(
                where, f"the study has no text {quoted(key)}, nor any other. Import the texts first."
            )
            return
        alike = {_loose_form(key): key for key in self.stored.all}
        for key, where in unknown.items():
            near = alike.get(_loose_form(key))
            hint = " Correct the id, or import the text first."
            if near:
                hint = f" It has {quoted(near)}: ids must match exactly, and spreadsheets often alter them."
            self.texts.notes.problem(where, f"the study has no text with the id {quoted(key)}.{hint}")

    def _check_id(self, row: TextRow) -> str:
        if row.id not in self.stored and (same := self._ids_worded_as(row)):
            raise UserError(
                f"the study has this text as {quoted(same[0])}, not {quoted(row.id)}. "
                "Correct the id, or match by text alone by choosing no id column (--map id=)."
            )
        return row.id

    def _id_by_wording(self, row: TextRow) -> str:
        same = self._ids_worded_as(row)
        if len(same) == 1:
            return same[0]
        key = made_up_id(row)
        if same and (key not in same or f"{key}-2" in same):
            raise UserError(
                f"the study has {len(same)} texts with this wording. Add an id column to say which is meant."
            )
        return key

    def _ids_worded_as(self, row: TextRow) -> list[str]:
        return self._by_wording.get(hash(comparable_text(row.text)), [])

    @cached_property
    def _by_wording(self) -> dict[int, list[str]]:
        found: dict[int, list[str]] = {}
        for key, body in self.texts.study.texts.values_list("key", "body").iterator(500):
            found.setdefault(hash(comparable_text(body)), []).append(key)
        return found


def _loose_form(key: str) -> str | float:
    """What `007` has in common with `7`, and `A1` with `a1`."""
    number = to_number(key)
    return key.casefold() if number is None else number
