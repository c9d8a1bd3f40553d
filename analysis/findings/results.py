"""Reading a study's results. This needs neither pandas nor the ratings, so a page can do it."""

import io
import json
import zipfile
from collections.abc import Iterable
from typing import Any

Row = dict[str, Any]
# With more groups than this, a matrix of all pairs is unreadable, and only the strongest tests are kept.
MATRIX_GROUPS = 25


class Results:
    """A zip of JSON parts, so that a page parses only those that it shows. `compute.parts` lists them."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._zip = zipfile.ZipFile(io.BytesIO(content))
        self._parsed: dict[str, Any] = {}
        self.about: Row = self.part("about")
        self.options: Row = self.about["options"]
        self.labels: dict[str, Row] = self.about["labels"]
        self.groups: dict[str, str] = self.about["groups"]  # the cell -> the name that readers know

    @classmethod
    def pack(cls, parts: Iterable[tuple[str, Any]]) -> "Results":
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, value in parts:
                archive.writestr(name, json.dumps(value, separators=(",", ":"), allow_nan=False))
        return cls(buffer.getvalue())

    def part(self, name: str) -> Any:
        """Empty if the study has nothing for it."""
        if name not in self._parsed:
            self._parsed[name] = json.loads(self._zip.read(name)) if name in self._zip.NameToInfo else {}
        return self._parsed[name]

    def compared(self, label: str, source: str, scope: str) -> Row:
        """`estimates` and `tests` (rows of the tables of those), `n_tests`, `n_significant` and `family_size`."""
        nothing = {"estimates": [], "tests": [], "n_tests": 0, "n_significant": 0, "family_size": 0}
        return self.part(f"compared/{source}/{scope}").get(label, nothing)

    @property
    def many_groups(self) -> bool:
        return len(self.groups) > MATRIX_GROUPS
