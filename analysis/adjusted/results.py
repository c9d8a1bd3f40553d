"""A study's adjusted gaps, as plain values."""

from dataclasses import dataclass

from analysis.findings.results import CheckedTest, LabelInfo
from labeling.tables.options import Options
from labeling.wording import Unit


@dataclass(frozen=True)
class AdjustedGap(CheckedTest):
    """A row of the `adjusted` table, against the rest."""

    label: str
    source: str
    group: str
    n_places: int
    n_left_out: int
    raw: float
    was_significant: bool  # unadjusted
    ruled_out: float
    note: str


@dataclass(frozen=True)
class AdjustedResults:
    options: Options
    unit: Unit
    controls: dict[str, bool]  # whether each entered as a number
    groups: dict[str, str]
    labels: dict[str, LabelInfo]
    gaps: list[AdjustedGap]  # of the source to quote, and of the measures
    simulated: bool
    warnings: list[str]
    columns: dict[str, list[str]]  # as in `Findings`
