"""Keep a CSV cell from running as a spreadsheet formula, in a way that can be undone.

A cell that a spreadsheet would run gets an apostrophe in front. So does a cell that already looks guarded, which makes
the rule reversible. The guard is taken off only in Trigpoint's own exports, known by their columns.
"""

import re
from collections.abc import Sequence

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@－＝＋＠])")
_NEGATIVE_NUMBER = re.compile(r"-(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_EXPORTED_TEXTS = {"id", "text", "subregion", "wb_region", "income_group"}


def guard(cell: str) -> str:
    return "'" + cell if _needs_guard(cell) else cell


def unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _needs_guard(cell[1:]) else cell


def is_exported_texts(columns: Sequence[str]) -> bool:
    return _EXPORTED_TEXTS.issubset(columns)


def is_guarded(columns: Sequence[str]) -> bool:
    exported_labels = list(columns[:2]) in (["id", "rater"], ["id", "labelled_by"]) and "text" not in columns
    return exported_labels or is_exported_texts(columns)


def _needs_guard(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not _NEGATIVE_NUMBER.fullmatch(cell)
