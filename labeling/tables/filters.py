"""A filter of texts: how it is written, which texts it keeps, and how it reads in a sentence."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from labeling.errors import UserError
from labeling.wording import joined, quoted

# A filter as options and jobs store it. A column has the value to keep, a list of them, or {"not": those to leave out}.
Wanted = str | list[str] | dict[str, list[str]]
Where = dict[str, Wanted]


@dataclass(frozen=True)
class Rule:
    """What a filter asks of one column. An empty cell is a value like any other."""

    column: str
    values: tuple[str, ...]
    leaves_out: bool = False

    @classmethod
    def of(cls, column: str, wanted: Wanted) -> "Rule":
        match wanted:
            case str():
                return cls(column, (wanted,))
            case [_, *_]:
                return cls(column, tuple(sorted(set(wanted))))
            case {"not": [_, *_] as values, **others} if not others:
                return cls(column, tuple(sorted(set(values))), leaves_out=True)
        raise UserError(f'The filter on {column} must be a value, a list of them or {{"not": a list}}, not {wanted!r}.')

    def keeps(self, *names: str) -> bool:
        """Give the cell, or each of its names if it goes by several, as a place may."""
        return any(name in self.values for name in names) != self.leaves_out

    @property
    def wanted(self) -> Wanted:
        if self.leaves_out:
            return {"not": list(self.values)}
        return self.values[0] if len(self.values) == 1 else list(self.values)

    def written(self, value: str) -> str:
        return f"{self.column}{'!=' if self.leaves_out else '='}{value}"

    def __str__(self) -> str:
        names = [f"“{value}”" if value else "empty" for value in self.values]
        if not self.leaves_out:
            return f"{self.column} is {joined(names, len(names), 'or')}"
        if len(names) == 1:
            return f"{self.column} is not {names[0]}"
        return f"{self.column} is neither {joined(names, len(names), 'nor')}"


@dataclass(frozen=True)
class Filter:
    """It keeps the texts that pass the rule of every column. With no rule it is false, and keeps them all."""

    rules: tuple[Rule, ...] = ()

    @classmethod
    def of(cls, where: Mapping[str, Wanted]) -> "Filter":
        return cls(tuple(Rule.of(column, wanted) for column, wanted in where.items()))

    def __bool__(self) -> bool:
        return bool(self.rules)

    @property
    def written(self) -> list[str]:
        """As `read_filters` takes it."""
        return [rule.written(value) for rule in self.rules for value in rule.values]

    @property
    def phrase(self) -> str:
        """Such as: texts whose model is “a” or “b” and whose task is not “story”."""
        return "texts " + " and ".join(f"whose {rule}" for rule in self.rules)

    @property
    def sentence(self) -> str:
        """Empty if there is no filter."""
        return f"Only {self.phrase}." if self else ""


def read_filters(pairs: Iterable[str], columns: Collection[str] = ()) -> Where:
    """`Options.where`, from COLUMN=VALUE and COLUMN!=VALUE. `columns` tells of any whose own name ends in `!`."""
    given: dict[str, tuple[list[str], list[str]]] = {}
    for pair in pairs:
        column, equals, value = pair.partition("=")
        is_not = column.endswith("!") and column not in columns
        if is_not:
            column = column.removesuffix("!")
        if not equals or not column:
            raise UserError(f"A filter is written COLUMN=VALUE or COLUMN!=VALUE, such as region=Africa, not {pair!r}.")
        kept, left_out = given.setdefault(column, ([], []))
        (left_out if is_not else kept).append(value)
    return {column: _one_rule(column, kept, left_out).wanted for column, (kept, left_out) in given.items()}


def _one_rule(column: str, kept: list[str], left_out: list[str]) -> Rule:
    """Naming the values to keep already leaves out all the others."""
    if both := [value for value in kept if value in left_out]:
        raise UserError(f"The filter both keeps and leaves out the texts whose {column} is {quoted(both[0])}.")
    return Rule.of(column, kept or {"not": left_out})
