"""The choices that shape a table. Pages, commands and the API all pass these."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from labeling.errors import UserError
from labeling.tables.filters import Filter, Where

CHOICES = {
    "consensus": ("majority", "dawid-skene"),
    "adjust": ("holm", "bh"),
    "t_test": ("welch", "student"),
    "rounds": ("all", "latest"),
}


@dataclass(frozen=True)
class Options:
    by: str = "region"
    cluster: str = ""  # the city, else the country
    model: str = ""  # whose labels; needed only when there are several
    consensus: str = "majority"
    epsilon: float = 0.1
    adjust: str = "holm"
    t_test: str = "welch"
    where: Where = field(default_factory=dict)  # which texts to keep; read it through `filter`
    split: str = ""  # the findings also chart each value of this column apart
    rounds: str = "all"  # or only the latest that has ratings
    strata: str = ""  # the column within whose values imported ratings were drawn at random
    compare: str = ""  # the column whose values are set against each other within each place
    control: list[str] = field(default_factory=list)  # what to adjust for: columns, or names that `analysis` knows

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in allowed:
                raise UserError(f"{name} must be {' or '.join(allowed)}, not {getattr(self, name)!r}.")
        if not 0 <= self.epsilon < 1:
            raise UserError(f"epsilon must be from 0 to under 1, not {self.epsilon}.")

    @classmethod
    def of_job(cls, params: Mapping[str, Any]) -> "Options":
        """Jobs of format 1 have no `options`, or have `split` beside them."""
        return cls(**{"split": params.get("split", "")} | params.get("options", {}))

    @property
    def filter(self) -> Filter:
        return Filter.of(self.where)

    @property
    def columns(self) -> list[str]:
        """The columns of the texts that these options name."""
        return [name for name in (self.by, self.cluster, self.split, self.strata, self.compare, *self.where) if name]

    def model_among(self, names: list[str]) -> str:
        """Settle whose labels to use. It is empty only if the study has none."""
        if self.model in names:
            return self.model
        if not self.model and len(names) <= 1:
            return names[0] if names else ""
        if not names:
            raise UserError(f"The study has no labels from {self.model!r}, nor from any other model.")
        if self.model:
            raise UserError(f"The study has no labels from {self.model!r}. It has them from: {', '.join(names)}.")
        raise UserError(f"The study has labels from several models. Choose with --model: {', '.join(names)}.")


DEFAULTS = Options()


def given_twice(name: str, first: object, second: object) -> str:
    """The refusal of an option that takes one value. To keep the last would answer a question that was not asked."""
    refusal = f"{name} takes one value, but was given both {first!r} and {second!r}."
    if name in ("by", "--by"):
        return f"{refusal} Group by one of them, and filter or split by the other."
    return refusal
