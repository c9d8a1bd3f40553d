"""An admin's own groups of a column's values. They become a further column of the texts."""

from collections import Counter
from collections.abc import Mapping

from django.contrib.auth.models import User

from labeling import audit, geo
from labeling.db import lock_study, mark_results_stale, writing
from labeling.errors import Conflict, UserError
from labeling.files.input_table import bare_name, tidy
from labeling.models import Regrouping, Study
from labeling.studies.column_names import GroupNames, checked_name
from labeling.tables.measured import measurable_names
from labeling.tables.texts import TEMPLATE, offered_columns, source_column, text_rows
from labeling.wording import listed, quoted

MAX_VALUES = 2000
MAX_LENGTH = 200
REMOVED = "That regrouping has been removed."
# The analysis gives a column of one of these names a meaning of its own.
_SPECIAL = (TEMPLATE, "template", "context", "cluster", "stratum", "seed", "cause", "words", "population")


def columns_to_regroup(study: Study) -> list[str]:
    """Cities are regrouped as `place`, which keeps namesakes apart."""
    regrouped = set(study.regroupings.values_list("name", flat=True))
    return ["place" if name == "city" else name for name in offered_columns(study) if name not in regrouped]


def check_source(study: Study, column: str) -> None:
    if column not in (known := columns_to_regroup(study)):
        raise UserError(f"There is no column {quoted(column)} to regroup. Choose from: {listed(known)}.")


def count_values(study: Study, column: str) -> Counter[str]:
    """How many texts have each value, the empty one too."""
    return Counter(cell for _, (cell,) in text_rows(study, [source_column(column)]))


def create(
    study: Study, name: str, column: str, groups: Mapping[str, str], others: str = "", user: User | None = None
) -> Regrouping:
    """`groups` has the group of each value. Asked again for the very same, it gives the one that is there."""
    check_source(study, column)
    groups, others = _checked_groups(study, column, groups, others, earlier={})
    with writing():
        lock_study(study)
        for old in study.regroupings.all():
            if bare_name(old.name) != bare_name(name):
                continue
            if (old.name, old.column, old.groups, old.others) == (tidy(name), column, groups, others):
                return old
            raise Conflict(f"There is already a regrouping {quoted(old.name)}. Edit that, or choose another name.")
        name = _checked_name(study, name)
        regrouping = study.regroupings.create(name=name, column=column, groups=groups, others=others)
        mark_results_stale(study)
        audit.record(study, user, f"Regrouped {column} as “{name}”")
    return regrouping


def edit(
    seen: Regrouping, groups: Mapping[str, str], others: str, revision: int | None, user: User | None = None
) -> Regrouping:
    """Replace its groups. With the `revision` that the editor saw, nobody's later edit is overwritten."""
    study = seen.study
    groups, others = _checked_groups(study, seen.column, groups, others, earlier=seen.groups)
    with writing():
        lock_study(study)
        regrouping = study.regroupings.filter(pk=seen.pk).first()
        if regrouping is None:
            raise Conflict(REMOVED)
        if (regrouping.groups, regrouping.others) == (groups, others):
            return regrouping
        if revision not in (None, regrouping.revision):
            raise Conflict(f"“{seen.name}” has been edited since you opened it. Open it again to see how it stands.")
        regrouping.groups, regrouping.others = groups, others
        regrouping.revision += 1
        regrouping.save()
        mark_results_stale(study)
        audit.record(study, user, f"Edited the regrouping “{seen.name}”")
    return regrouping


def remove(regrouping: Regrouping, user: User | None = None) -> None:
    study = regrouping.study
    with writing():
        lock_study(study)
        n_removed, _ = study.regroupings.filter(pk=regrouping.pk).delete()
        if n_removed:
            mark_results_stale(study)
            audit.record(study, user, f"Removed the regrouping “{regrouping.name}”")


def _checked_name(study: Study, name: str) -> str:
    if bare_name(name) in map(bare_name, [*_SPECIAL, *measurable_names()]):
        raise UserError(f"Trigpoint has its own use for a column {quoted(tidy(name))}. Choose another name.")
    return checked_name(study, name, study.groupings.values_list("name", flat=True))


def _checked_groups(
    study: Study, column: str, groups: Mapping[str, str], others: str, earlier: Mapping[str, str]
) -> tuple[dict[str, str], str]:
    """A value that no text has is most likely misspelled, unless it is a country or was already in a group."""
    names = GroupNames()
    groups = {value: group for value, written in groups.items() if (group := names.spelled(written))}
    others = names.spelled(others)
    if not groups:
        raise UserError("Put at least one value in a group.")
    if len(groups) > MAX_VALUES:
        raise UserError(f"A regrouping can name up to {MAX_VALUES:,} values.")
    if any(len(group) > MAX_LENGTH or "\0" in group for group in [*groups.values(), others]):
        raise UserError(f"A group's name has up to {MAX_LENGTH} ordinary characters.")
    known = {*count_values(study, column), *earlier, *(geo.countries() if column == "country" else ())} - {""}
    if unknown := [value for value in groups if value not in known]:
        raise UserError(f"No text's {column} is {listed(map(quoted, unknown), 5)}. Write each value as the texts do.")
    return groups, others
