"""Regrouping a column's values: the list, and the form with a row for each value."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from labeling import geo
from labeling.access import ADMIN, StudyRequest, study_role
from labeling.errors import UserError
from labeling.models import Regrouping, Study
from labeling.studies import regroupings
from labeling.tables.texts import extra_columns


@dataclass(frozen=True)
class ValueRow:
    value: str
    title: str
    n_texts: int

    @property
    def input_name(self) -> str:
        """Not its position, which a new value would shift under an open page."""
        return f"group-{hashlib.sha256(self.value.encode()).hexdigest()[:20]}"


@dataclass
class GroupRow:
    name: str
    titles: list[str] = field(default_factory=list)
    n_texts: int = 0


@study_role(ADMIN)
def regrouping_list(request: StudyRequest, study: Study) -> HttpResponse:
    columns, in_files = regroupings.columns_to_regroup(study), extra_columns(study)
    listed = [
        {
            "regrouping": each,
            "groups": _groups(each, regroupings.count_values(study, each.column)),
            "has_lost_its_column": each.column not in columns,
            "is_in_a_file": each.name in in_files,
        }
        for each in study.regroupings.order_by("pk")
    ]
    return render(request, "labeling/regroupings.html", {"columns": columns, "listed": listed})


@study_role(ADMIN)
def new_regrouping(request: StudyRequest, study: Study) -> HttpResponse:
    column = request.GET.get("column", "")
    regroupings.check_source(study, column)
    return _form_page(request, Regrouping(study=study, column=column))


@study_role(ADMIN)
def edit_regrouping(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if regrouping := study.regroupings.filter(pk=pk).first():
        return _form_page(request, regrouping)
    messages.error(request, regroupings.REMOVED)
    return redirect("regroupings", study.slug)


@study_role(ADMIN)
@require_POST
def remove_regrouping(request: StudyRequest, study: Study, pk: int) -> HttpResponse:
    if regrouping := study.regroupings.filter(pk=pk).first():
        regroupings.remove(regrouping, request.user)
    messages.success(request, regroupings.REMOVED)
    return redirect("regroupings", study.slug)


def _form_page(request: StudyRequest, regrouping: Regrouping) -> HttpResponse:
    counts = regroupings.count_values(request.study, regrouping.column)
    rows = _value_rows(regrouping, counts)
    context: dict[str, Any] = {"regrouping": regrouping, "n_empty": counts[""], "n_values": len(rows)}
    groups = regrouping.groups
    entered = {"name": regrouping.name, "others": regrouping.others, "revision": str(regrouping.revision)}
    if request.method == "POST":
        groups = {row.value: request.POST.get(row.input_name, "") for row in rows}
        entered = {name: request.POST.get(name, "") for name in entered}
        try:
            saved = _save(request, regrouping, groups, **entered)
        except UserError as error:
            context["error"] = error.message
        else:
            messages.success(request, f"Results can now be grouped, filtered and split by “{saved.name}”.")
            return redirect("regroupings", request.study.slug)
    if len(rows) <= regroupings.MAX_VALUES:
        context["rows"] = [(row, groups.get(row.value, "")) for row in rows]
    return render(request, "labeling/regrouping.html", context | entered)


def _save(
    request: StudyRequest, regrouping: Regrouping, groups: dict[str, str], name: str, others: str, revision: str
) -> Regrouping:
    if regrouping.pk is None:
        return regroupings.create(request.study, name, regrouping.column, groups, others, request.user)
    seen = regrouping.revision if revision == str(regrouping.revision) else 0  # Any other is out of date.
    return regroupings.edit(regrouping, groups, others, seen, request.user)


def _value_rows(regrouping: Regrouping, counts: Counter[str]) -> list[ValueRow]:
    """A value keeps its group while no text has it, since its texts may come back."""
    countries = geo.countries() if regrouping.column == "country" else {}
    rows = [
        ValueRow(value, countries[value].name if value in countries else value, counts[value])
        for value in {*counts, *regrouping.groups} - {""}
    ]
    return sorted(rows, key=lambda row: (geo.fold(row.title), row.value))


def _groups(regrouping: Regrouping, counts: Counter[str]) -> list[GroupRow]:
    """The values in no group come last."""
    groups: dict[str, GroupRow] = {}
    for row in _value_rows(regrouping, counts):
        name = regrouping.group_of(row.value)
        group = groups.setdefault(name, GroupRow(name))
        group.titles.append(row.title)
        group.n_texts += row.n_texts
    return sorted(groups.values(), key=lambda group: (not group.name, group.name))
