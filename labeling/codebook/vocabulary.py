"""Read one cell of a labels file as answers to a codebook."""

import ast
import json
import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple, TypeVar

from labeling.codebook import Codebook, Question, Values
from labeling.errors import UserError
from labeling.files.input_table import ABSENT, to_number
from labeling.wording import listed, quoted

T = TypeVar("T")
_YES = {"yes", "y", "true", "t", "x", "✓", "✔", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero"}
_NO = {"no", "n", "false", "f", "nein", "falsch", "non", "faux", "falso"}
_NOT_RATED = {"na", "n/a", "#n/a", "nan", "null", "<na>"}
_NOTHING = {"", "none", "nothing", "nothing applies", "-"}


class Subject(NamedTuple):
    """What a cell answers: a whole question, or one label of a tick-all question."""

    question: Question
    label: str = ""

    @property
    def key(self) -> str:
        return self.label or self.question.key

    @property
    def is_list(self) -> bool:
        return self.question.kind == "many" and not self.label


@lru_cache(4096)
def spelling(name: str) -> str:
    """`Social issues` and `social_issues` are one label, but `-1` and `1` are two."""
    plain = unicodedata.normalize("NFKC", name).casefold().replace("−", "-")
    return re.sub(r"[\s_]+|(?<=[^\W\d])-(?=[^\W\d])", " ", plain).strip()


@lru_cache(4096)
def yes_or_no(cell: str) -> int | None:
    word, number = spelling(cell), to_number(cell)
    if word in _YES or word in _NO or number in (0, 1):
        return int(word in _YES or number == 1)
    if not word or word in _NOT_RATED:
        return None
    raise UserError(f"{quoted(cell)} is not 1/0, yes/no or true/false.")


class Vocabulary:
    """A codebook's questions and labels, by key and by name."""

    def __init__(self, codebook: Codebook) -> None:
        self.codebook = codebook
        self.subjects = {q.key: Subject(q) for q in codebook.questions}
        names = [(q.text, Subject(q)) for q in codebook.questions]
        for question in codebook.questions:
            if question.kind == "many":
                self.subjects |= {key: Subject(question, key) for key in question.keys}
                names += [(label.name, Subject(question, label.key)) for label in question.labels]
        self._subjects = _index(self.subjects.items(), names)
        self._labels = {
            q.key: _index([(key, key) for key in q.keys], [(label.name, label.key) for label in q.labels])
            for q in codebook.questions
        }
        self._numbered: dict[str, dict[float | None, str]] = {
            q.key: {to_number(key): key for key in q.keys if to_number(key) is not None} for q in codebook.questions
        }

    def subject(self, name: str) -> Subject | None:
        return self._subjects.get(spelling(name))

    def read(self, subject: Subject, cell: str) -> Values:
        """The values that a cell gives: none if it holds no answer."""
        question = subject.question
        if subject.label:
            ticked = 1 if self._label(question, cell) == subject.label else yes_or_no(cell)
            return {} if ticked is None else {subject.label: ticked}
        if cell is ABSENT or (spelling(cell) in _NOT_RATED and not self._label(question, cell)):
            return {}
        chosen = {key for _, key in self._chosen([question], cell)}
        if question.kind == "many":
            return {key: int(key in chosen) for key in question.keys}
        if len(chosen) > 1:
            raise UserError(f"{quoted(cell)} gives several answers, but {question.key!r} takes one.")
        return {question.key: chosen.pop()} if chosen else {}

    def read_any(self, cell: str) -> Values | None:
        """The labels that a cell lists, whatever their questions. None if it holds no answer."""
        if len(self.codebook.columns) == 1 and spelling(cell) not in _NOTHING and not cell.startswith("["):
            return self.read(self.subjects[next(iter(self.codebook.columns))], cell) or None
        if cell is ABSENT or spelling(cell) in _NOT_RATED:
            return None
        values: Values = {}
        for question, key in self._chosen(self.codebook.questions, cell):
            if question.kind == "many":
                values[key] = 1
            elif values.setdefault(question.key, key) != key:
                raise UserError(f"{quoted(cell)} gives several answers, but {question.key!r} takes one.")
        return values

    def _label(self, question: Question, name: str) -> str | None:
        if key := self._labels[question.key].get(spelling(name)):
            return key
        numbered = self._numbered[question.key]
        return numbered.get(to_number(name)) if numbered else None

    def _chosen(self, questions: Iterable[Question], cell: str) -> list[tuple[Question, str]]:
        # A label's name may itself hold a comma, so a cell is split no further than it must be.
        matches = [(question, key) for question in questions if (key := self._label(question, cell))]
        if len(matches) > 1:
            keys = listed(question.key for question, _ in matches)
            raise UserError(f"{quoted(cell)} could answer any of {keys}. Give each question a column of its own.")
        if matches or spelling(cell) in _NOTHING:
            return matches
        items = _items(cell.strip())
        if items is None:
            labels = listed(key for question in questions for key in question.keys)
            owner = " or ".join(repr(question.key) for question in questions)
            raise UserError(f"{quoted(cell.strip())} is not a label of {owner}. The labels are: {labels}.")
        return [match for item in items for match in self._chosen(questions, item)]


def _items(cell: str) -> list[str] | None:
    if cell.startswith(("[", "{")) and len(cell) < 10_000:
        for parse in (json.loads, ast.literal_eval):  # pandas writes lists as Python does.
            try:
                items = parse(cell)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
            items = items.get("choices") if isinstance(items, dict) else items
            if isinstance(items, list | set) and all(isinstance(item, str | int | float) for item in items):
                return [str(item) for item in items]
            return None
    for separator in ("[;\n|]", ",", "(?<=.)#"):
        if len(items := re.split(separator, cell)) > 1:
            return items
    return None


def _index(keys: Iterable[tuple[str, T]], names: Iterable[tuple[str, T]]) -> Mapping[str, T]:
    """Keys win over names, and a name that two things share finds neither."""
    by_name: dict[str, list[T]] = {}
    for name, thing in names:
        by_name.setdefault(spelling(name), []).append(thing)
    return {name: things[0] for name, things in by_name.items() if len(things) == 1} | {
        spelling(key): thing for key, thing in keys
    }
