"""Where the data that ships with Trigpoint lives."""

from pathlib import Path

_ROOT = Path(__file__).resolve().parent.parent
_IN_WHEEL = _ROOT / "annotation_site" / "fixtures"

# PyPI's `fixtures` package owns the top-level name, so a wheel carries the folder inside `annotation_site`.
FIXTURES = _IN_WHEEL if _IN_WHEEL.is_dir() else _ROOT / "fixtures"
