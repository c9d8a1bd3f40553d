"""Gather the rows of labels files into one form for each text and rater."""

import re
from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal

from labeling.codebook import Values
from labeling.codebook.vocabulary import Vocabulary, yes_or_no
from labeling.errors import UserError
from labeling.files.input_table import ABSENT, InputTable, Notes
from labeling.files.other_tools import LABEL_STUDIO
from labeling.files.text_rows import check_name
from labeling.imports.label_layout import LabelLayout
from labeling.wording import counted, listed, quoted

Blanks = Literal["", "no", "missing"]
# A form is a tuple with a value or None for each column of the codebook. Its last item is true if the file lists only
# what was ticked, so that the other labels are 0. Equal forms are one object, which keeps a million of them small.
Form = tuple[int | str | None, ...]
_CACHED = 1 << 16
_RATER_BITS = 24


class Forms:
    """Everything that one import says, merged. A rater's answers for a text may be spread over rows and files."""

    def __init__(self, vocabulary: Vocabulary, notes: Notes, model: str = "", blanks: Blanks = "") -> None:
        self.vocabulary, self.notes, self.model, self.blanks = vocabulary, notes, model, blanks
        self.columns = list(vocabulary.codebook.columns)
        self.raters: list[str] = []
        self.simulated: dict[int, bool] = {}
        self.sources: list[str] = []
        self._rater_numbers: dict[str, int] = {}
        self._forms: dict[int, Form] = {}
        self._places = array("Q")
        self._shared: dict[Form, Form] = {}
        self._merge = lru_cache(_CACHED)(self._merged)

    def __len__(self) -> int:
        return len(self._forms)

    def read(self, table: InputTable, layout: LabelLayout, find_text: Callable[[int, list[str]], int]) -> None:
        """`find_text` turns a row's number and cells into a number for its text."""
        fields, source = layout.fields, len(self.sources)
        self.sources.append(f"{table.name}, {table.unit}")
        reader = _RowReader(self, table, layout)
        for number, cells in table.rows():
            try:
                text = find_text(number, cells)
            except UserError as error:
                self.notes.problem(table.where(number), str(error))
                text = -1
            for name, form in reader.read(number, cells):
                try:
                    flag = cells[fields["simulated"]] if "simulated" in fields else ""
                    key = text << _RATER_BITS | self._rater(name, flag)
                    if text < 0:
                        continue
                    if key in self._forms:
                        self._forms[key] = self._merge(self._forms[key], form)
                    else:
                        self._forms[key] = form
                        self._places.append(number << _RATER_BITS | source)
                except UserError as error:
                    self.notes.problem(table.where(number), str(error))
        reader.finish()

    def items(self) -> Iterator[tuple[int, int, Values, int]]:
        """Each form's text, rater and values, and a number that `where` turns into its first row."""
        columns = self.vocabulary.codebook.columns
        used = {
            columns[key].question.key
            for form in self._shared
            for key, value in zip(self.columns, form, strict=False)
            if value is not None
        }
        unticked = {key: 0 for key, column in columns.items() if column.kind == "many" and column.question.key in used}

        @lru_cache(_CACHED)
        def values(form: Form) -> Values:
            given = dict(zip(self.columns, form, strict=False))
            full = {key: unticked.get(key) if value is None and form[-1] else value for key, value in given.items()}
            return {key: value for key, value in full.items() if value is not None}

        for (key, form), place in zip(self._forms.items(), self._places, strict=True):
            if answers := values(form):
                yield key >> _RATER_BITS, key & (1 << _RATER_BITS) - 1, answers, place

    def where(self, place: int) -> str:
        return f"{self.sources[place & (1 << _RATER_BITS) - 1]} {place >> _RATER_BITS}"

    def form(self, values: Values, ticks_only: bool) -> Form:
        form = (*map(values.get, self.columns), ticks_only)
        return self._shared.setdefault(form, form)

    def _merged(self, old: Form, new: Form) -> Form:
        values: Values = {}
        for key, before, after in zip(self.columns, old, new, strict=False):
            if before is not None and after is not None and before != after:
                raise UserError(f"gives {key} as {after}, but the same text and rater already have {before}.")
            if (value := before if after is None else after) is not None:
                values[key] = value
        return self.form(values, bool(old[-1] or new[-1]))

    def _rater(self, cell: str, simulated: str) -> int:
        number = self._rater_numbers.get(cell)
        if number is None:
            name = check_name("rater", cell)
            if re.search(r"[\x00-\x1f]", name):
                raise UserError(f"the rater {quoted(name)} holds a line break, a tab or the like. Delete it.")
            number = self._rater_numbers.setdefault(f"\0{name.casefold()}", len(self.raters))
            if number == len(self.raters):
                self.raters.append(name)
            elif name != self.raters[number]:
                self.notes.warn(f"{quoted(name)} and {quoted(self.raters[number])} were read as one rater.")
            self._rater_numbers[cell] = number
        flag = yes_or_no(simulated)
        if flag is not None and self.simulated.setdefault(number, bool(flag)) != flag:
            raise UserError(f"marks {quoted(cell)} as simulated in some rows and not in others.")
        return number


class _RowReader:
    """Rows repeat the same few answers, so each distinct set of cells is parsed once."""

    def __init__(self, forms: Forms, table: InputTable, layout: LabelLayout) -> None:
        self.forms, self.table, self.layout = forms, table, layout
        self.vocabulary = forms.vocabulary
        fields = layout.fields
        self._label = [fields["label"]] if "label" in fields else []
        single = list(layout.answers) or self._label + ([fields["value"]] if "value" in fields else [])
        self._groups = [(table.columns[p], [*self._label, p]) for p in layout.raters] or [(forms.model, single)]
        if not (layout.raters or forms.model or "rater" in fields):
            name = PurePosixPath(table.name).name.split(".")[0]
            forms.notes.warn(f"{table.name} names no rater, so its rater is {name!r}, after the file.")
            self._groups = [(name, single)]
        self._parse = lru_cache(_CACHED)(self._parsed)
        self._ticks: set[int | str | None] = set()
        self._empty_lists = 0

    def read(self, number: int, cells: list[str]) -> Iterator[tuple[str, Form]]:
        if (
            self.table.tool == LABEL_STUDIO
            and "rater" in self.layout.fields
            and cells[self.layout.fields["rater"]] is ABSENT
        ):
            return  # a task that nobody rated
        for name, positions in self._groups:
            form, empty_list, problems = self._parse(*[None if (c := cells[p]) is ABSENT else c for p in positions])
            for problem in problems:
                self.forms.notes.problem(self.table.where(number), problem)
            self._empty_lists += empty_list
            if form:
                yield name or cells[self.layout.fields["rater"]], form

    def finish(self) -> None:
        if self._ticks == {1, None} and not self.forms.blanks:
            self.forms.notes.problem(
                self.table.name,
                "has ticks and empty cells, but no 0. Say whether an empty cell means no (--blanks no) "
                "or not rated (--blanks missing).",
            )
        if self._empty_lists:
            self.forms.notes.warn(
                f"{self.table.name}: in {counted(self._empty_lists, 'row')}, an empty list of labels was read as "
                '"nothing applies". Write NA where a question was not answered.'
            )

    def _parsed(self, *given: str | None) -> tuple[Form | None, bool, list[str]]:
        cells = [ABSENT if cell is None else cell for cell in given]
        if self.layout.answers:
            return self._named_columns(cells)
        try:
            subject = self.vocabulary.subject(cells[0]) if len(cells) > 1 else None
            if self.layout.raters and not cells[-1].strip() and not (subject and subject.label):
                return None, False, []
            if len(cells) == 1:
                unticked = self.table.tool == LABEL_STUDIO and cells[0] is ABSENT
                ticks = {} if unticked else self.vocabulary.read_any(cells[0])
                return None if ticks is None else self.forms.form(ticks, True), ticks == {} and not cells[0].strip(), []
            if subject is None:
                known = listed(self.vocabulary.subjects)
                raise UserError(f"{quoted(cells[0])} is not a label or question of the study. Those are: {known}.")
            values = self.vocabulary.read(subject, "0" if self._blank_is_no(subject.label, cells[1]) else cells[1])
        except UserError as error:
            return None, False, [str(error)]
        self._note_tick(subject.label, cells[1], values)
        return self.forms.form(values, False) if values else None, subject.is_list and not cells[1].strip(), []

    def _named_columns(self, cells: list[str]) -> tuple[Form | None, bool, list[str]]:
        subjects = self.layout.answers
        # Label Studio leaves out a question where nothing was ticked.
        ticks_only = self.table.tool == LABEL_STUDIO
        blank = [not cell.strip() for cell in cells]
        if all(blank) and any(subject.question.kind != "many" for subject in subjects.values()) and not ticks_only:
            return None, False, []
        values: Values = {}
        problems = []
        for (position, subject), cell in zip(subjects.items(), cells, strict=True):
            try:
                found = self.vocabulary.read(subject, "0" if self._blank_is_no(subject.label, cell) else cell)
                self._note_tick(subject.label, cell, found)
                if any(values.setdefault(key, value) != value for key, value in found.items()):
                    raise UserError(f"{quoted(cell)} disagrees with another column of this row.")
            except UserError as error:
                problems.append(f"in column {self.table.columns[position]}, {error}")
        empty_list = any(
            s.is_list and b and c is not ABSENT for s, b, c in zip(subjects.values(), blank, cells, strict=True)
        )
        return self.forms.form(values, ticks_only) if values or ticks_only else None, empty_list, problems

    def _blank_is_no(self, label: str, cell: str) -> bool:
        return bool(label) and self.forms.blanks == "no" and not cell.strip()

    def _note_tick(self, label: str, cell: str, values: Values) -> None:
        if label and (values or not cell.strip()):
            self._ticks.add(values.get(label))
