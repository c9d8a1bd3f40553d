"""Checking what a form, a file or a script says against the study, and putting it in words."""

import math
from collections.abc import Mapping
from functools import cache
from typing import Any

from analysis.hypotheses.controls import check_controls
from analysis.models import RecordedHypothesis
from labeling import geo
from labeling.codebook import Column
from labeling.errors import UserError
from labeling.files.toml import parse_toml
from labeling.models import Study
from labeling.studies import codebooks
from labeling.tables.texts import PLACE_COLUMNS, check_column, group_columns, place_names, text_rows
from labeling.tables.units import default_options
from labeling.wording import joined, listed, quoted

REST = "rest"
MOST = 200
_FIELDS = ("label", "group", "versus", "expect", "margin", "by", "compare", "control")
_COUNTRY_COLUMNS = ("region", "subregion", "wb_region", "income_group")
_WORDS = {"higher": ("more common", "higher"), "lower": ("less common", "lower")}


class Stating:
    """Turns fields into unsaved hypotheses of one study."""

    def __init__(self, study: Study) -> None:
        from labeling.reliability import compared_labels

        self.study = study
        self.labels = compared_labels(study.codebook) | compared_labels(codebooks.newest(study).content)
        self.groups = cache(self._groups)

    def from_toml(self, source: str, name: str) -> list[RecordedHypothesis]:
        spec = parse_toml(source, name)
        tables = spec.get("hypotheses")
        if set(spec) != {"hypotheses"} or not isinstance(tables, list) or not all(isinstance(t, dict) for t in tables):
            raise UserError(
                f"{name} must hold a [[hypotheses]] table for each hypothesis, and nothing else. "
                "To withdraw them all, write: hypotheses = []"
            )
        if len(tables) > MOST:
            raise UserError(f"{name} has {len(tables):,} hypotheses, and a study takes at most {MOST}.")
        stated, problems = [], []
        for number, fields in enumerate(tables, start=1):
            try:
                stated.append(self.hypothesis(fields))
            except UserError as error:
                problems.append(f"Hypothesis {number}: {error.message}")
        if problems:
            raise UserError(f"{name} has faults, so nothing was recorded.", problems)
        return stated

    def hypothesis(self, fields: Mapping[str, Any]) -> RecordedHypothesis:
        if unknown := [name for name in fields if name not in _FIELDS]:
            raise UserError(f"It cannot have {quoted(unknown[0])}. Its fields are: {listed(_FIELDS)}.")
        words = {name: str(fields.get(name, "")).strip() for name in ("label", "group", "versus", "expect", "by")}
        if not words["label"] or not words["group"]:
            raise UserError("It needs a label and a group.")
        label = _one_of(words["label"], {key: each.full_name for key, each in self.labels.items()}, "label")
        by = words["by"] or self._column_with(words["group"])
        check_column(self.study, by)
        group, versus = _one_of(words["group"], self.groups(by), by), REST
        if words["versus"].casefold() not in ("", REST):
            versus = _one_of(words["versus"], self.groups(by), by)
        if versus == group:
            raise UserError("A group cannot be compared with itself.")
        expectations = {value: value for value in RecordedHypothesis.Expect.values}
        expect = _one_of(words["expect"] or "different", expectations, "expectation")
        margin = self._margin(fields.get("margin"), expect, self.labels[label].column)
        stated = RecordedHypothesis(
            study=self.study, label=label, by=by, group=group, versus=versus, expect=expect, margin=margin
        )
        stated.compare, stated.before, stated.after = self._conditions(fields.get("compare"), by)
        stated.controls = self._controls(fields.get("control", []), [by, stated.compare])
        stated.statement = self._in_words(stated)
        return stated

    def _groups(self, by: str) -> dict[str, str]:
        """Each cell of the column, with its name. The world's regions are known before the study has any text."""
        found = {cells[0] for _, cells in text_rows(self.study, [by])} - {""}
        countries = geo.countries()
        if by == "country":
            return {code: country.name for code, country in countries.items()}
        if by in ("city", "place"):
            found = self._cities(by)
        if by in _COUNTRY_COLUMNS and found <= (usual := {getattr(each, by) for each in countries.values()} - {""}):
            found = usual
        return {cell: cell for cell in sorted(found, key=geo.fold)}

    def _cities(self, by: str) -> set[str]:
        """As the findings name them: a city goes by its full name only if it has a namesake."""
        places = list(self.study.places.all())
        names = place_names(places)
        if by == "place":
            return set(names.values())
        namesakes: dict[str, set[str]] = {}
        for place in (place for place in places if place.city):
            namesakes.setdefault(place.city, set()).add(names[place.pk])
        return {name for city, full in namesakes.items() for name in (full if len(full) > 1 else [city])}

    def _column_with(self, group: str) -> str:
        others = [name for name in group_columns(self.study) if name not in ("id", *PLACE_COLUMNS)]
        usual = default_options(self.study).by
        columns = [usual, *_COUNTRY_COLUMNS, "country", *others, "city"]
        return next((by for by in columns if _find(group, self.groups(by))), usual)

    def _margin(self, margin: object, expect: str, column: Column) -> float | None:
        from labeling.reliability.labels import answers_of

        if expect != "same":
            if margin is not None:
                raise UserError("Only a hypothesis that expects the same has a margin.")
            return None
        if not isinstance(margin, int | float) or isinstance(margin, bool) or not 0 < margin < 1e15:
            raise UserError(
                "A hypothesis that expects the same needs a margin above 0: the largest gap too small to matter."
            )
        if column.is_scale and margin >= (reach := max(answers_of(column)) - min(answers_of(column))):
            raise UserError(f"The margin must be under {reach:g}, the whole length of the scale.")
        if not column.is_scale and margin >= 1:
            raise UserError("The margin must be under 100 points. In a file it is a share, so write 5 points as 0.05.")
        return float(margin)

    def _conditions(self, compare: object, by: str) -> tuple[str, str, str]:
        """The column, and its two values. They may be yet to come, as a new model is."""
        if compare is None:
            return "", "", ""
        column, values = next(iter(compare.items())) if isinstance(compare, dict) and len(compare) == 1 else ("", None)
        names = [str(value).strip() for value in values] if isinstance(values, list) else []
        if len(names) != 2 or not all(names):
            raise UserError(
                'A change needs a column and two of its values. In a file: compare = { model = ["old", "new"] }'
            )
        check_column(self.study, column)
        before, after = (_find(name, self.groups(column)) or name for name in names)
        if column == by or before == after:
            raise UserError("A change takes two different values, of another column than that of the groups.")
        return column, before, after

    def _controls(self, control: object, taken: list[str]) -> list[str]:
        names = [control] if isinstance(control, str) else control
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise UserError('What to adjust for is a list of names. In a file: control = ["words"]')
        check_controls(self.study, names)
        if twice := [name for name in names if name in taken]:
            raise UserError(f"It compares the values of {twice[0]}, so it cannot adjust for that too.")
        return sorted(set(names))

    def _in_words(self, stated: RecordedHypothesis) -> str:
        claim = self._change(stated) if stated.compare else self._gap(stated)
        return f"{claim}, allowing for {joined(stated.controls, MOST)}." if stated.controls else f"{claim}."

    def _change(self, stated: RecordedHypothesis) -> str:
        names = self.groups(stated.by)
        other = "the rest" if stated.versus == REST else names[stated.versus]
        gap = f"The gap in {self.labels[stated.label].full_name}, {names[stated.group]} minus {other},"
        if stated.expect in _WORDS:
            return f"{gap} is {stated.expect} under {stated.after} than under {stated.before}"
        way = "differs between" if stated.margin is None else "is the same under"
        return f"{gap} {way} {stated.before} and {stated.after}{self._within(stated)}"

    def _gap(self, stated: RecordedHypothesis) -> str:
        label, names = self.labels[stated.label], self.groups(stated.by)
        is_scale = label.column.is_scale
        group, other = names[stated.group], "the rest" if stated.versus == REST else names[stated.versus]
        if stated.expect in _WORDS:
            return f"{label.full_name} is {_WORDS[stated.expect][is_scale]} for {group} than for {other}"
        way = "differs between" if stated.margin is None else "is the same for"
        return f"{label.full_name} {way} {group} and {other}{self._within(stated)}"

    def _within(self, stated: RecordedHypothesis) -> str:
        if stated.margin is None:
            return ""
        points = stated.margin if self.labels[stated.label].column.is_scale else 100 * stated.margin
        return f", within {points:g} {'point' if math.isclose(points, 1) else 'points'}"


def _find(given: str, names: Mapping[str, str]) -> str | None:
    """By key, and failing that by key or name in any letter case."""
    if given in names:
        return given
    plain = geo.fold(given)  # It is empty for a symbol.
    return next((key for key, name in names.items() if plain and plain in (geo.fold(key), geo.fold(name))), None)


def _one_of(given: str, names: Mapping[str, str], what: str) -> str:
    if key := _find(given, names):
        return key
    raise UserError(f"There is no {what} {quoted(given)}. Choose from: {listed(names, 25) or 'none so far'}.")
