"""Compare a file's rows with the texts that the study has under the same ids."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from labeling import geo
from labeling.db import to_json
from labeling.files.input_table import Notes, bare_name
from labeling.files.text_rows import TextRow, comparable_text
from labeling.geo.subdivisions import subdivisions_named
from labeling.imports.batches import Staging
from labeling.imports.corrections import TextCells
from labeling.models import Place, Repeat, Study, Text
from labeling.studies import places
from labeling.tables.texts import fuller_name, place_cells, text_rows
from labeling.wording import quoted


class ReadText(NamedTuple):
    where: str
    row: TextRow
    exported: bool  # It comes from one of Trigpoint's own exports.

    @property
    def spelling(self) -> places.Cells:
        """Of a new text's place. An export spells that in full without the state, which an admin may have overruled."""
        return (*self.row.place, self.row.state) if self.row.state and not self.exported else self.row.place


@dataclass
class ColumnChange:
    """A column in which the files differ from the study, with the first such text as an example."""

    column: str
    example_id: str
    before: str
    after: str
    n_texts: int = 0


class KnownTexts:
    """An empty cell never differs: a file that corrects a few texts may leave the others blank."""

    def __init__(self, study: Study, notes: Notes, staging: Staging | None) -> None:
        self.study = study
        self.notes = notes
        self.staging = staging
        self.count = 0
        self.n_differing = 0
        self.changes: dict[str, ColumnChange] = {}
        self.new_places: list[places.Cells] = []  # one for each text that would move
        self._found: dict[places.Cells, Place | None] = {}

    def compare(self, read: Sequence[ReadText]) -> list[ReadText]:
        """Stage a `Repeat` for each row whose id the study has, and return the other rows."""
        stored = {text.key: text for text in self.study.texts.filter(key__in=[entry.row.id for entry in read])}
        known = [(entry, stored[entry.row.id]) for entry in read if entry.row.id in stored]
        spellings = {text.pk: cells for entry, text in known if (cells := self._other_spelling(entry, text))}
        if unseen := set(spellings.values()) - self._found.keys():
            self._found |= places.preview(self.study, unseen)
        regrouped = self._regrouped_cells([text.pk for _, text in known])
        differences = {
            text.pk: self._differences(entry, text, spellings.get(text.pk), regrouped.get(text.pk, {}))
            for entry, text in known
        }
        self.count += len(known)
        self.n_differing += sum(map(bool, differences.values()))
        if known and self.staging and not self.notes.problems:
            self._stage(differences, self.staging)
        return [entry for entry in read if entry.row.id not in stored]

    @cached_property
    def _places(self) -> dict[int | None, Place]:
        return {place.pk: place for place in self.study.places.all()}

    @cached_property
    def _cells_from_place(self) -> dict[int | None, dict[str, str]]:
        return place_cells(self.study, [])

    def _regrouped_cells(self, pks: list[int]) -> dict[int, dict[str, str]]:
        """An export holds these too. Were they stored when it comes back, no later edit could regroup its texts."""
        names = list(self.study.regroupings.values_list("name", flat=True)) if pks else []
        rows = text_rows(self.study, names, Text.objects.filter(pk__in=pks)) if names else ()
        return {pk: dict(zip(names, row, strict=True)) for pk, row in rows}

    def _other_spelling(self, entry: ReadText, text: Text) -> places.Cells | None:
        """The text's city, country, place and state with the row's filled in, unless that spells what it has."""
        (city, country, whole), state = entry.row.place, entry.row.state
        stored = self._places.get(text.place_id)
        is_settled = stored is not None and stored.status == Place.Status.CHOSEN
        if (entry.exported or is_settled) and _has_state_already(text, entry.row):
            state = ""  # Only a new state may overrule what these say.
        if not (city or country or whole or state):
            return None
        if not stored:
            return city, country, whole, state
        if entry.exported and (city, country) == (stored.city, stored.country) and whole in ("", fuller_name(stored)):
            if not state:
                return None
            city, whole = "" if _is_only_a_state(stored) else city, ""
        if not whole:
            city, country = city or stored.given_city, country or stored.given_country
            whole = "" if city else stored.given_place
        if bare_name(city + country + whole) == bare_name("".join(stored.given[:3])):
            is_same = not state or bare_name(state) == bare_name(stored.given_state)
            return None if is_same else (city, country, whole, state)
        # A `place` replaces all of it, and the old state cannot lie in another country.
        if not state and not entry.row.place[2] and _keeps_its_state(stored, country):
            state = stored.given_state
        return city, country, whole, state

    def _differences(
        self, entry: ReadText, text: Text, spelling: places.Cells | None, regrouped: dict[str, str]
    ) -> TextCells:
        """Here `place` still holds its spelling."""
        row = entry.row
        if row.text and row.text != text.body and comparable_text(row.text) != comparable_text(text.body):
            self.notes.problem(
                entry.where, f"the study already has the id {quoted(row.id)}, with another text. Give it a new id."
            )
        differences: TextCells = {}
        old_place = place = self._places.get(text.place_id)
        if spelling and not _is_same_place(old_place, self._found[spelling]):
            place, differences["place"] = self._found[spelling], spelling
            self.new_places.append(spelling)
            self._count("place", row.id, _name(old_place), _name(place))
        old_region = text.region or _region(old_place)
        # An export fills in the place's region, which must not pin a text that is moved.
        region = "" if entry.exported and row.region == old_region else row.region
        if place is not old_place and text.region == _region(old_place) != "":
            differences["region"] = text.region = ""
        stored = self._cells_from_place[text.place_id] | regrouped | text.extra
        stored |= {"region": text.region or _region(place), "model": text.model, "task": text.task}
        stored["prompt"] = text.prompt
        given = {"region": region, "model": row.model, "task": row.task, "prompt": row.prompt, **row.extra}
        for name, cell in given.items():
            if cell and comparable_text(cell) != comparable_text(stored.get(name, "")):
                differences[name] = cell
                self._count(name, row.id, stored.get(name, ""), cell)
        return differences

    def _count(self, column: str, key: str, before: str, after: str) -> None:
        self.changes.setdefault(column, ColumnChange(column, key, before, after)).n_texts += 1

    def _stage(self, differences: dict[int, TextCells], staging: Staging) -> None:
        if moved := [cells for cells in differences.values() if "place" in cells]:
            place_ids = places.place_ids(self.study, [cells["place"] for cells in moved])
            for cells in moved:
                cells["place"] = place_ids[cells["place"]]
        rows = [(staging.batch.pk, text, to_json(cells) if cells else None) for text, cells in differences.items()]
        staging.insert(Repeat, ["batch", "text", "cells"], rows)


def _has_state_already(text: Text, row: TextRow) -> bool:
    return any(cell == row.state == text.extra.get(name) for name, cell in row.extra.items())


def _is_only_a_state(place: Place) -> bool:
    return not place.given_city and not place.given_place


def _keeps_its_state(place: Place, country: str) -> bool:
    if not place.given_state or country == place.given_country:
        return True
    codes = [each.code for each in geo.countries_meant(country)]
    return any(each.country in codes for each in subdivisions_named(place.given_state, codes))


def _is_same_place(old: Place | None, new: Place | None) -> bool:
    if old is None or new is None:
        return old is new
    return bool(old.country) and (old.country, old.city, old.geonames_id) == (new.country, new.city, new.geonames_id)


def _region(place: Place | None) -> str:
    return place.region if place else ""


def _name(place: Place | None) -> str:
    if place and place.status == Place.Status.UNRESOLVED:
        return f"{places.as_written(place)} (unresolved)"
    return str(place or "")
