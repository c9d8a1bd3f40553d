"""A codebook: the questions that raters and models answer.

A form is sent as *answers*, keyed by question: `{"themes": ["culture"], "tone": "warm"}`.
It is stored as *values*, keyed by column: `{"culture": 1, "economy": 0, "tone": "warm"}`.
A tick-all question has a column per label; any other has one column. A column that is absent was never asked.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal

from labeling.errors import UserError

Kind = Literal["many", "one", "scale"]
Values = dict[str, int | str]


@dataclass(frozen=True)
class Label:
    key: str
    name: str
    help: str = ""


@dataclass(frozen=True)
class Question:
    key: str
    kind: Kind
    text: str
    labels: tuple[Label, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(label.key for label in self.labels)

    @cached_property
    def points(self) -> dict[str, float]:
        """What each step of a scale is worth: its key where all keys are numbers, else 1, 2, 3..."""
        try:
            numbers = {key: float(key) for key in self.keys}
        except ValueError:
            numbers = {}
        if numbers and all(map(math.isfinite, numbers.values())):
            return numbers
        return {key: float(step) for step, key in enumerate(self.keys, start=1)}


@dataclass(frozen=True)
class Column:
    """One value of a rating: a label of a tick-all question, or a whole question of another kind."""

    key: str
    name: str
    question: Question

    @property
    def kind(self) -> Kind:
        return self.question.kind

    @property
    def is_tick(self) -> bool:
        return self.kind == "many"

    @property
    def is_choice(self) -> bool:
        return self.kind == "one"

    @property
    def is_scale(self) -> bool:
        return self.kind == "scale"


@dataclass(frozen=True)
class Codebook:
    questions: tuple[Question, ...]
    guidelines: str = ""

    @cached_property
    def columns(self) -> dict[str, Column]:
        columns: dict[str, Column] = {}
        for question in self.questions:
            if question.kind == "many":
                columns |= {label.key: Column(label.key, label.name, question) for label in question.labels}
            else:
                columns[question.key] = Column(question.key, question.key.replace("_", " ").capitalize(), question)
        return columns

    def to_dict(self) -> dict[str, Any]:
        questions = [{**asdict(q), "labels": [asdict(label) for label in q.labels]} for q in self.questions]
        return {"guidelines": self.guidelines, "questions": questions}

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Codebook":
        """The inverse of `to_dict`. Users' input goes through `toml_file.check_codebook` instead."""
        questions = tuple(
            Question(q["key"], q["kind"], q["text"], tuple(Label(**label) for label in q["labels"]))
            for q in stored["questions"]
        )
        return cls(questions, stored["guidelines"])

    def to_values(self, answers: object) -> Values:
        """Check a whole form against the codebook and flatten it."""
        if not isinstance(answers, Mapping):
            raise UserError("The answers must be an object with one entry for each question.")
        known = [question.key for question in self.questions]
        if foreign := [key for key in answers if key not in known]:
            raise UserError(f"The codebook has no question {foreign[0]!r}. Its questions are: {', '.join(known)}.")
        values: Values = {}
        for question in self.questions:
            answer = answers.get(question.key)
            if answer is None:
                raise UserError(f"The question {question.key!r} has no answer.")
            if question.kind != "many":
                values[question.key] = _known_label(question, answer)
            elif isinstance(answer, list):
                ticked = {_known_label(question, item) for item in answer}
                values |= {key: int(key in ticked) for key in question.keys}
            else:
                raise UserError(f"The answer to {question.key!r} must be a list of labels, empty if nothing applies.")
        return values

    def to_answers(self, values: Mapping[str, int | str]) -> dict[str, Any]:
        return {
            q.key: [key for key in q.keys if values.get(key)] if q.kind == "many" else values.get(q.key)
            for q in self.questions
        }


def _known_label(question: Question, answer: object) -> str:
    key = str(answer) if type(answer) is int else answer
    if not isinstance(key, str) or key not in question.keys:
        raise UserError(f"{answer!r} is not a label of {question.key!r}. Its labels are: {', '.join(question.keys)}.")
    return key
