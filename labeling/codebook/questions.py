"""A question and its labels, as a codebook's author wrote them. What each kind makes of them is in `kinds`."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

Values = dict[str, int | str]  # a rating as it is stored, by column


@dataclass(frozen=True)
class Label:
    key: str
    name: str
    help: str = ""


@dataclass(frozen=True)
class Question:
    key: str
    kind: str  # a name in `kinds.KINDS`
    text: str
    labels: tuple[Label, ...]

    @cached_property
    def keys(self) -> tuple[str, ...]:
        return tuple(label.key for label in self.labels)

    @cached_property
    def points(self) -> dict[str, float]:
        """What each label is worth as a step of a scale."""
        return points_of(self.keys)


def points_of(steps: Sequence[str]) -> dict[str, float]:
    """What each step of a scale is worth: its key where all keys are numbers, else 1, 2, 3..."""
    try:
        numbers = {key: float(key) for key in steps}
    except ValueError:
        numbers = {}
    if numbers and all(map(math.isfinite, numbers.values())):
        return numbers
    return {key: float(step) for step, key in enumerate(steps, start=1)}


def repeated_keys(keys: Iterable[str]) -> list[str]:
    # Labels files match keys in any letter case, so keys must differ by more than that.
    return [key for key, count in Counter(key.lower() for key in keys).items() if count > 1]
