"""Gather the rows of labels files into one form for each text and rater."""

import re
from array import array
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from labeling.codebook import Values
from labeling.codebook.vocabulary import Subject, Vocabulary, yes_or_no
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
_LOW_BITS = 24


def _pack(high: int, low: int) -> int:
    """Two numbers as one, which takes far less memory than a tuple."""
    return (high << _LOW_BITS) | low


def _unpack(packed: int) -> tuple[int, int]:
    return divmod(packed, 1 << _LOW_BITS)


class _Parsed(NamedTuple):
    """What one rater's cells in a row say."""

    form: Form | None = None
    has_empty_list: bool = False
    problems: tuple[str, ...] = ()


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
                    key = _pack(text, self._rater(name, flag))
                    if text < 0:
                        continue
                    if key in self._forms:
                        self._forms[key] = self._merge(self._forms[key], form)
                    else:
                        self._forms[key] = form
                        self._places.append(_pack(number, source))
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
        unticked = {key: 0 for key, column in columns.items() if column.is_tick and column.question.key in used}

        @lru_cache(_CACHED)
        def values(form: Form) -> Values:
            *given, ticks_only = form
            implied = unticked if ticks_only else {}
            pairs = zip(self.columns, given, strict=True)
            full = {key: implied.get(key) if value is None else value for key, value in pairs}
            return {key: value for key, value in full.items() if value is not None}

        for (key, form), place in zip(self._forms.items(), self._places, strict=True):
            if answers := values(form):
                text, rater = _unpack(key)
                yield text, rater, answers, place

    def where(self, place: int) -> str:
        row, source = _unpack(place)
        return f"{self.sources[source]} {row}"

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
            if empty_list:
                self._empty_lists += 1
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

    def _parsed(self, *given: str | None) -> _Parsed:
        """None stands for `ABSENT`, which the cache could not tell from an empty cell."""
        cells = [ABSENT if cell is None else cell for cell in given]
        if self.layout.answers:
            return self._named_columns(cells)
        try:
            return self._list_of_labels(*cells) if len(cells) == 1 else self._label_and_value(*cells)
        except UserError as error:
            return _Parsed(problems=(str(error),))

    def _list_of_labels(self, cell: str) -> _Parsed:
        is_blank = not cell.strip()
        if self.layout.raters and is_blank:
            return _Parsed()
        is_unticked = self.table.tool == LABEL_STUDIO and cell is ABSENT
        ticks = {} if is_unticked else self.vocabulary.read_any(cell)
        if ticks is None:
            return _Parsed()
        return _Parsed(self.forms.form(ticks, ticks_only=True), has_empty_list=is_blank and not ticks)

    def _label_and_value(self, name: str, cell: str) -> _Parsed:
        subject, is_blank = self.vocabulary.subject(name), not cell.strip()
        if self.layout.raters and is_blank and not (subject and subject.label):
            return _Parsed()
        if subject is None:
            known = listed(self.vocabulary.subjects)
            raise UserError(f"{quoted(name)} is not a label or question of the study. Those are: {known}.")
        values = self._read_cell(subject, cell)
        form = self.forms.form(values, ticks_only=False) if values else None
        return _Parsed(form, has_empty_list=subject.is_list and is_blank)

    def _named_columns(self, cells: list[str]) -> _Parsed:
        subjects = self.layout.answers
        # Label Studio leaves out a question where nothing was ticked.
        ticks_only = self.table.tool == LABEL_STUDIO
        needs_a_pick = any(not subject.menu.takes_several for subject in subjects.values())
        if needs_a_pick and not ticks_only and not any(cell.strip() for cell in cells):
            return _Parsed()
        values: Values = {}
        problems, has_empty_list = [], False
        for (position, subject), cell in zip(subjects.items(), cells, strict=True):
            if subject.is_list and cell is not ABSENT and not cell.strip():
                has_empty_list = True
            try:
                for key, value in self._read_cell(subject, cell).items():
                    if values.setdefault(key, value) != value:
                        raise UserError(f"{quoted(cell)} disagrees with another column of this row.")
            except UserError as error:
                problems.append(f"in column {self.table.columns[position]}, {error}")
        form = self.forms.form(values, ticks_only) if values or ticks_only else None
        return _Parsed(form, has_empty_list, tuple(problems))

    def _read_cell(self, subject: Subject, cell: str) -> Values:
        if not subject.label:
            return self.vocabulary.read(subject, cell)
        is_blank = not cell.strip()
        values = self.vocabulary.read(subject, "0" if is_blank and self.forms.blanks == "no" else cell)
        if values or is_blank:
            self._ticks.add(values.get(subject.label))  # for `finish`, to tell whether blanks are ambiguous
        return values
