"""What a change of codebook does to the answers that were given under the old one."""

from collections.abc import Iterator

from labeling.codebook.codebook import Codebook
from labeling.codebook.columns import Column, ScaleColumn
from labeling.codebook.questions import write_number


def effects(old: Codebook, new: Codebook) -> Iterator[tuple[str, str]]:
    """The key of each old column whose results would change, and a sentence that says how."""
    for key, column in old.columns.items():
        if key not in new.columns:
            yield key, f"The answers given for “{column.name}” will leave the results. They stay on each text's page."
        elif steps := new_worths(column, new.columns[key]):
            yield key, f"The answers given for “{column.name}” will be scored anew: {', '.join(steps)}."


def new_worths(old: Column, new: Column) -> list[str]:
    """Such as `["Poor from 1 to -1"]`."""
    if not isinstance(old, ScaleColumn) or not isinstance(new, ScaleColumn):
        return []
    return [
        f"{step.name} from {write_number(old.points[step.key])} to {write_number(new.points[step.key])}"
        for step in old.options
        if step.key in new.points and new.points[step.key] != old.points[step.key]
    ]
