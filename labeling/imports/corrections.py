"""Setting stored texts' cells from an import's `Repeat` rows, and setting them back."""

from collections.abc import Mapping, Sequence
from typing import Any

from labeling.db import lock_round, to_json, update_rows
from labeling.jobs import rearranging
from labeling.jobs.rearranging import Steps
from labeling.models import Batch, Repeat, Text
from labeling.rating import rounds
from labeling.steps import keys_of

KIND = "labeling.correct"
# By column. `place` holds a place's primary key or None, and every other column a string.
TextCells = dict[str, Any]
_FIELDS = ("place", "region", "model", "task", "prompt")


def apply(batch: Batch) -> None:
    """The caller holds the round's lock."""
    is_small = rearranging.are_few(batch.repeats.all())
    rearranging.begin(batch.study, KIND, {"batch": batch.pk}, is_small=is_small)
    rounds.rematch(lock_round(batch.study))


def carry_out(steps: Steps) -> None:
    def write(pks: Sequence[int]) -> None:
        repeats = list(Repeat.objects.filter(pk__in=pks).values_list("pk", "text", "cells"))
        replaced = _write({text: cells for _, text, cells in repeats})
        update_rows(Repeat, ["replaced"], [(to_json(replaced[text]), pk) for pk, text, _ in repeats])

    waiting = Repeat.objects.filter(batch=steps.params["batch"], cells__isnull=False, replaced__isnull=True)
    steps.write(keys_of(waiting), write)


def revert(steps: Steps, batch: Batch) -> None:
    def write(pks: Sequence[int]) -> None:
        _write(dict(Repeat.objects.filter(pk__in=pks).values_list("text", "replaced")))

    steps.write(keys_of(batch.repeats.filter(replaced__isnull=False)), write)


def apply_to_inherited(heir: Batch, repeats: Sequence[int]) -> set[str]:
    """Give texts the cells of the import that now holds them, but for those corrected since. Returns the columns."""
    unapplied = Repeat.objects.filter(pk__in=repeats, cells__isnull=False, replaced__isnull=True)
    changes: dict[int, Any] = dict(unapplied.values_list("text", "cells"))
    columns = {name for cells in changes.values() for name in cells}
    # The heir's cell goes beneath the first correction of it, so that undoing that one brings it out.
    since = Repeat.objects.filter(text__in=changes, batch__published=True, replaced__isnull=False).order_by("batch")
    beneath = []
    for pk, batch, text, replaced in since.values_list("pk", "batch", "text", "replaced"):
        if batch > heir.pk:
            cells = {name: changes[text].pop(name, old) for name, old in (replaced or {}).items()}
            beneath.append((to_json(cells), pk))
    update_rows(Repeat, ["replaced"], beneath)
    _write(changes)
    return columns.difference(_FIELDS)


def _write(changes: Mapping[int, Any]) -> dict[int, TextCells]:
    """Set cells, by the text's primary key. Returns what they held."""
    replaced, rows = {}, []
    for pk, extra, *values in Text.with_staged.filter(pk__in=changes).values_list("pk", "extra", *_FIELDS):
        fields = dict(zip(_FIELDS, values, strict=True))
        replaced[pk] = {name: fields[name] if name in fields else extra.get(name, "") for name in changes[pk]}
        for name, cell in changes[pk].items():
            (fields if name in fields else extra)[name] = cell
        rows.append([*fields.values(), to_json({name: cell for name, cell in extra.items() if cell}), pk])
    update_rows(Text, [*_FIELDS, "extra"], rows)
    return replaced
