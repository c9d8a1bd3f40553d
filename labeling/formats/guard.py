"""Keep a CSV cell from running as a spreadsheet formula, in a way that can be undone.

A cell that a spreadsheet would run gets an apostrophe in front. So does a cell that already looks guarded, which makes
the rule reversible. The guard is taken off only in Trigpoint's own exports, known by their columns.
"""

import re
from collections.abc import Collection

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@－＝＋＠])")
_NEGATIVE_NUMBER = re.compile(r"-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_OWN_COLUMNS = ({"id", "text", "subregion", "wb_region", "income_group"}, {"id", "rater", "simulated"})


def guard(cell: str) -> str:
    return "'" + cell if _needs_guard(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _needs_guard(cell[1:]) else cell


def is_own_export(columns: Collection[str]) -> bool:
    return any(own.issubset(columns) for own in _OWN_COLUMNS)


def _needs_guard(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not _NEGATIVE_NUMBER.fullmatch(cell)
