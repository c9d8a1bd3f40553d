"""The changes between a study's conditions, as plain values."""

from dataclasses import dataclass

from analysis.findings.results import CheckedTest, LabelInfo
from labeling.tables.options import Options
from labeling.wording import Unit


@dataclass(frozen=True)
class Change(CheckedTest):
    """A row of the `changes` table, turned so that its difference is `after` minus `before`."""

    label: str
    source: str
    before: str
    after: str
    group: str
    versus: str  # "" or "rest"
    is_overall: bool
    n_places: int
    n_left_out: int
    estimate_before: float
    estimate_after: float
    ruled_out: float
    note: str


@dataclass(frozen=True)
class Level:
    """Under one condition, a group's gap from the rest; or with no `versus`, the mean of all places."""

    label: str
    condition: str
    group: str
    versus: str
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class ChangeResults:
    options: Options
    unit: Unit
    column: str
    conditions: list[str]  # in the order in which they joined the study
    groups: dict[str, str]
    labels: dict[str, LabelInfo]
    changes: list[Change]  # of the source to quote, and of the measures. `before` is the earlier condition.
    levels: list[Level]
    by_country: bool
    simulated: bool
    warnings: list[str]
    columns: dict[str, list[str]]  # as in `Findings`
