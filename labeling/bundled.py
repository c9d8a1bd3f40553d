"""Where Trigpoint's packages lie, and the data that ships with them."""

from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent
_IN_WHEEL = SOURCE / "annotation_site" / "fixtures"

# PyPI's `fixtures` package owns the top-level name, so a wheel carries the folder inside `annotation_site`.
FIXTURES = _IN_WHEEL if _IN_WHEEL.is_dir() else SOURCE / "fixtures"
