"""Each label's representative words, as plain values from which the page and the report are made."""

from dataclasses import dataclass

from labeling.tables.options import Options


@dataclass(frozen=True)
class Example:
    pk: int
    id: str
    excerpt: str


@dataclass(frozen=True)
class LabelWords:
    name: str
    source: str
    n_with: int
    n_without: int
    words: list[str]  # the strongest; none if too few texts have the label, or lack it
    example: Example | None


@dataclass(frozen=True)
class KeywordResults:
    options: Options
    models: list[str]  # those with labels
    warnings: list[str]
    labels: dict[str, LabelWords]
