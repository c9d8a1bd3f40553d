"""The choices that shape a table. Pages, commands and the API all pass these."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from labeling.errors import UserError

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
    where: dict[str, str] = field(default_factory=dict)  # keep only the texts with these cells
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


def read_filters(pairs: Iterable[str]) -> dict[str, str]:
    """`Options.where`, from pairs written COLUMN=VALUE."""
    filters: dict[str, str] = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        if not equals or not column:
            raise UserError(f"A filter is written COLUMN=VALUE, such as region=Africa, not {pair!r}.")
        if filters.setdefault(column, value) != value:
            raise UserError(f"No text can have two values of {column}. Filter by one of them, or group by {column}.")
    return filters
