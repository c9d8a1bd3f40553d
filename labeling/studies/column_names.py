"""Names for the columns that an admin makes, and for their groups."""

import re
from collections.abc import Iterable

from labeling.codebook.toml_file import RESERVED
from labeling.errors import UserError
from labeling.files.input_table import bare_name, tidy
from labeling.models import Study
from labeling.tables.texts import extra_columns
from labeling.wording import quoted


def checked_name(study: Study, name: str, also_taken: Iterable[str]) -> str:
    name = tidy(name)
    if not re.fullmatch(r"\w[\w -]{0,59}", name):
        raise UserError("A grouping's name has up to 60 letters, digits, spaces, hyphens or underscores.")
    if bare_name(name) in map(bare_name, [*RESERVED, *extra_columns(study), *study.codebook.columns, *also_taken]):
        raise UserError(f"The study's tables already have a column {quoted(name)}. Give the grouping another name.")
    return name


class GroupNames:
    """`South` and ` south` are one group, spelled as it first was."""

    def __init__(self) -> None:
        self._spellings: dict[str, str] = {}

    def spelled(self, written: str) -> str:
        name = " ".join(tidy(written).split())
        return self._spellings.setdefault(name.casefold(), name)
