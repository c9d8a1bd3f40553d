"""A subject's part of the report. `report.document` lists them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from analysis.display.tables import DisplayTable
from labeling.tables.subsets import Subset
from labeling.tables.table import Table


@dataclass(frozen=True)
class Section:
    title: str
    template: str
    # What the template sees as `it`. Every `Figure` in it is also saved as files. With None, the section is left off
    # the page, though its tables are still written.
    block: object | None
    csv: Mapping[str, Callable[[Subset], Table]] = field(default_factory=dict)  # each saved as NAME.csv
    latex: dict[str, DisplayTable] = field(default_factory=dict)  # each saved as NAME.tex
    is_appendix: bool = True


def no_rows(subset: Subset) -> Table:
    """In place of a table that a report does not have, so that an earlier report's file of it is removed."""
    return Table([], [])
