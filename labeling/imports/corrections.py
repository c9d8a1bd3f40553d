"""Setting stored texts' cells from an import's `Repeat` rows, and setting them back. Call these in a transaction."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db.models import QuerySet

from labeling.db import to_json, update_rows
from labeling.models import Batch, Repeat, Text

# By column. `place` holds a place's primary key or None, and every other column a string.
TextCells = dict[str, Any]
_FIELDS = ("place", "region", "model", "task", "prompt")
_ROWS_AT_ONCE = 900


def apply(batch: Batch) -> None:
    for repeats in _in_chunks(batch.repeats.filter(cells__isnull=False)):
        replaced = _write({repeat.text_id: repeat.cells for repeat in repeats})
        update_rows(Repeat, ["replaced"], [(to_json(replaced[repeat.text_id]), repeat.pk) for repeat in repeats])


def revert(batch: Batch) -> None:
    for repeats in _in_chunks(batch.repeats.filter(replaced__isnull=False)):
        _write({repeat.text_id: repeat.replaced for repeat in repeats})


def apply_to_inherited(heir: Batch, texts: QuerySet[Text]) -> set[str]:
    """Give texts the cells of the import that now holds them, but for those corrected since. Returns the columns."""
    columns: set[str] = set()
    applied_since = Repeat.objects.filter(batch__published=True, batch__gt=heir.pk, replaced__isnull=False)
    for repeats in _in_chunks(heir.repeats.filter(text__in=texts, cells__isnull=False, replaced__isnull=True)):
        changes = {repeat.text_id: repeat.cells for repeat in repeats}
        columns.update(name for cells in changes.values() for name in cells)
        # The heir's cell goes beneath the first correction of it, so that undoing that one brings it out.
        beneath = []
        since = applied_since.filter(text__in=changes).order_by("batch").values_list("pk", "text", "replaced")
        for pk, text, replaced in since:
            cells = {name: changes[text].pop(name, old) for name, old in (replaced or {}).items()}
            beneath.append((to_json(cells), pk))
        update_rows(Repeat, ["replaced"], beneath)
        _write(changes)
    return columns.difference(_FIELDS)


def _in_chunks(repeats: QuerySet[Repeat]) -> Iterator[list[Any]]:
    last = 0
    while chunk := list(repeats.filter(pk__gt=last).order_by("pk")[:_ROWS_AT_ONCE]):
        yield chunk
        last = chunk[-1].pk


def _write(changes: Mapping[int, TextCells]) -> dict[int, TextCells]:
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
