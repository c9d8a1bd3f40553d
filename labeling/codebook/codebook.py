"""A codebook: the questions that raters and models answer.

A form is sent as *answers*, keyed by question: `{"themes": ["culture"], "tone": "warm"}`.
It is stored as *values*, keyed by column: `{"culture": 1, "economy": 0, "tone": "warm"}`.
A question's kind says which columns it has. A column that is absent was never asked.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from labeling.codebook.columns import Column, Menu, menus_of
from labeling.codebook.kinds import kind_of
from labeling.codebook.questions import Label, Question, Values
from labeling.errors import UserError


@dataclass(frozen=True)
class Codebook:
    questions: tuple[Question, ...]
    guidelines: str = ""

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {column.key: column for question in self.questions for column in kind_of(question).columns(question)}

    @cached_property
    def menus(self) -> list[Menu]:
        return [menu for question in self.questions for menu in menus_of(question, self.columns_of(question))]

    @property
    def shape(self) -> dict[str, object]:
        """Equal for two codebooks that differ only in wording, order or worth, so that their ratings can be pooled."""
        return {key: (column.question.key, column.meaning) for key, column in self.columns.items()}

    @property
    def digest(self) -> str:
        """Changes with any edit."""
        return hashlib.sha256(json.dumps(self.to_dict()).encode()).hexdigest()[:20]

    def columns_of(self, question: Question) -> list[Column]:
        return [column for column in self.columns.values() if column.question is question]

    def to_dict(self) -> dict[str, Any]:
        questions = [{**asdict(q), "labels": [_stored(label) for label in q.labels]} for q in self.questions]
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
            values |= kind_of(question).to_values(question, answer)
        return values

    def to_answers(self, values: Mapping[str, int | str]) -> dict[str, Any]:
        return {question.key: kind_of(question).to_answer(question, values) for question in self.questions}

    def describe(self, values: Mapping[str, int | str]) -> list[str]:
        """A rating in words, such as `["Culture", "Tone: Warm"]`."""
        return [words for key, column in self.columns.items() if (words := column.describe(values.get(key)))]


def _stored(label: Label) -> dict[str, Any]:
    return {name: value for name, value in asdict(label).items() if value is not None}
