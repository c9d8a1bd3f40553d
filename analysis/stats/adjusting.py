"""Gaps between groups once other columns are allowed for. See docs/methods.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from analysis.stats.against_rest import AgainstRest
from analysis.stats.contrast_table import contrasts_table
from analysis.stats.differences import Pairs, TTests
from analysis.stats.estimates import MIN_PLACES
from analysis.stats.gaps import Doubt, Gaps, LabelEstimates
from analysis.stats.layout import Layout, ratio
from analysis.stats.prepared import Prepared
from analysis.stats.regression import Regression
from analysis.stats.verdicts import Rows, verdicts_table
from labeling.errors import UserError
from labeling.reliability.labellers import ModelLabels
from labeling.reliability.labels import read_keys, require
from labeling.wording import counted, joined

COLUMNS = ["label", "source", "group", "versus", "n_places", "n_left_out", "raw"]
MOST_PAIRED = 25  # With more groups than this, each is set against the rest only.
MOST_CATEGORIES = 50
MOST_NUMBERS = 20_000_000  # in each of the regression's largest arrays
APART = 2  # standard deviations between the two sides' controls
INFLATED = 10  # times the variance of the raw gap


def adjusted(
    texts: pd.DataFrame,
    ratings: pd.DataFrame | None = None,
    model_labels: ModelLabels | None = None,
    *,
    controls: Sequence[str],
    **options: Any,
) -> pd.DataFrame:
    """Each group against the rest and against each other, adjusted for the `controls`, which are columns of `texts`.

    A column of numbers enters as it is, and any other as categories. It takes the arguments of `compare`, and
    `measures`: numeric columns of `texts` to treat as labels, under the source `measure`.

    Columns: label, source, group, versus ("rest" or a group), n_places, n_left_out (texts that lack a control), raw
    (the same texts' gap, unadjusted), those of a test, and raw_significant.
    A source has two families: against the rest, and pairs.
    """
    study = Prepared(texts, ratings, model_labels, **options)
    adjusting, groups, parts = Adjusting(study, controls), np.array(study.layout.groups, dtype=object), []
    first, second = np.triu_indices(len(groups) if len(groups) <= MOST_PAIRED else 0, 1)
    every, blocks = np.arange(len(groups)), []
    for fit in adjusting.fits() if len(groups) > 1 else []:
        blocks.append(fit.block)
        rest = fit.gaps(every)
        known = np.flatnonzero(fit.count)
        same_as = np.where(np.isin(every, known) & (len(known) == 2), known.min(initial=len(groups)), every)
        for gaps, versus, origin in ((rest, "rest", same_as), (fit.gaps(first, second), groups[second], None)):
            rows = gaps.sides.first
            cells = {"group": groups[rows], "versus": versus, "n_places": fit.count[rows], "raw": gaps.raw}
            cells["n_left_out"] = fit.n_left_out
            family = np.full(len(rows), "rest" if gaps is rest else "pairs")
            parts.append(Rows(gaps, cells, family, np.arange(len(rows)) if origin is None else origin))
    table = verdicts_table(parts, COLUMNS, study.adjust)
    return table.assign(raw_significant=_raw_verdicts(table, blocks, study))


def _raw_verdicts(table: pd.DataFrame, blocks: list[LabelEstimates], study: Prepared) -> pd.Series:
    """Those that the `contrasts` table gives. They say nothing of a pair, or of a gap that left texts out."""
    keys, raw = ["label", "source", "group"], contrasts_table(blocks, study.layout, study.adjust, study.student)[0]
    verdicts = (
        table[keys].astype(object).merge(raw[[*keys, "significant"]].astype(dict.fromkeys(keys, object)), how="left")
    )
    return verdicts["significant"].where((table["versus"] == "rest") & (table["n_left_out"] == 0))


def read_controls(texts: pd.DataFrame, controls: Sequence[str], layout: Layout) -> np.ndarray:
    """A column for each number, standardised, and for each category but the first. NaN where a text has no value."""
    if isinstance(controls, str) or not controls:
        raise UserError("Name the columns to adjust for, as a list.")
    require(texts, "texts", *controls)
    columns = []
    for name in dict.fromkeys(controls):
        if pd.api.types.is_numeric_dtype(texts[name]):
            values = texts[name].astype("Float64").to_numpy(dtype=float, na_value=np.nan)[layout.rows]
            known = values[np.isfinite(values)]
            scale = known.std() if len(known) and np.ptp(known) else np.inf
            columns.append(
                (np.where(np.isfinite(values), values, np.nan) - (known.mean() if len(known) else 0)) / scale
            )
            continue
        codes = read_keys(texts[name])[0][layout.rows]
        used = np.unique(codes[codes >= 0])
        if len(used) > MOST_CATEGORIES:
            raise UserError(
                f"The column {name} has {len(used):,} values that are not all numbers, and a control can have at most "
                f"{MOST_CATEGORIES} categories. Regroup its values first."
            )
        columns += [np.where(codes >= 0, codes == code, np.nan) for code in used[1:]] or [
            np.where(codes >= 0, 0, np.nan)
        ]
    return np.column_stack(columns)


@dataclass(frozen=True)
class AdjustedGaps(Gaps):
    adjusted: TTests = field(kw_only=True)
    raw: np.ndarray = field(kw_only=True)
    remarks: dict[str, np.ndarray] = field(kw_only=True)  # each with the gaps that it applies to
    controls: Sequence[str] = field(kw_only=True)

    @cached_property
    def tests(self) -> TTests:
        return self.adjusted

    @cached_property
    def extremes(self) -> tuple[TTests, TTests]:
        """Lost texts have no controls, so they are taken to move this gap as far as they move the raw one."""
        plain = Gaps(self.block, self.scope, self.sides, self.groups)
        lowest, highest = (each.difference - plain.tests.difference for each in plain.extremes)
        moved = (replace(self.tests, difference=self.tests.difference + shift) for shift in (lowest, highest))
        return next(moved), next(moved)

    @property
    def p_with_places_fixed(self) -> np.ndarray:
        return self.tests.p

    def notes(self, gap: int) -> list[str]:
        return [remark for remark, applies in self.remarks.items() if applies[gap]] + super().notes(gap)

    def doubts(self, significant: np.ndarray) -> list[Doubt]:
        """Adjusting for a column is the remedy for what the checks say of it."""
        return [
            doubt._replace(explain=None)
            for doubt in super().doubts(significant)
            if not (doubt.withholds and doubt.column in self.controls) and doubt.check != "length"
        ]


class Adjusting:
    def __init__(self, study: Prepared, controls: Sequence[str]) -> None:
        layout = study.layout
        if study.by in controls:
            raise UserError(f"The groups are those of {study.by}, so it cannot be adjusted for too.")
        self.study, self.controls = study, list(controls)
        is_placed = layout.counts_in("general" if len(layout.cell_group) else "texts")
        self.is_usable = is_placed & ~np.isnan(self.read_controls()).any(axis=1)
        self.lacks_control = is_placed & ~self.is_usable
        self.place = layout.cell_place[layout.cell] if len(layout.cell_group) else np.arange(len(layout.ids))
        self._designs: dict[str, _Design] = {}

    def read_controls(self) -> np.ndarray:
        """They are not kept, since each design holds a copy."""
        return read_controls(self.study.texts, self.controls, self.study.layout)

    def fits(self) -> Iterator["Fit"]:
        for block, values in self.study.blocks():
            used = self.is_usable & ~np.isnan(values)
            # The labels of one source nearly always have the same texts, and the design is most of the work.
            design = self._designs.get(block.source)
            if design is None or not np.array_equal(design.used, used):
                design = self._designs[block.source] = _Design(self, used)
            yield Fit(design, block, values[used], int((self.lacks_control & ~np.isnan(values)).sum()))


class _Design:
    """The texts that a regression uses. Its first columns are the groups."""

    def __init__(self, adjusting: Adjusting, used: np.ndarray) -> None:
        layout = adjusting.study.layout
        self.used, self.controls, self.groups = used, adjusting.controls, layout.groups
        self.group, self.place = layout.group[used], np.unique(adjusting.place[used], return_inverse=True)[1]
        controls = adjusting.read_controls()
        n_groups, width = len(self.groups), len(self.groups) + controls.shape[1]
        cells = np.unique(self.place * n_groups + self.group)
        self.count = np.bincount(cells % n_groups, minlength=n_groups)
        self.regression, self._df = None, dict[bytes, float]()
        if max(len(cells) * width, len(self.group)) * width > MOST_NUMBERS:
            raise UserError(
                f"{n_groups:,} groups with these controls are too many to adjust for in {len(cells):,} "
                f"{layout.unit.several}. Choose fewer groups or categories, or filter the texts first."
            )
        if len(cells):
            x = np.empty((len(self.group), width))
            x[:, :n_groups] = self.group[:, None] == np.arange(n_groups)
            for position, control in enumerate(controls.T, start=n_groups):
                x[:, position] = control[used]
            self.regression = Regression(x, self.place)

    def df(self, contrast: np.ndarray) -> float:
        assert self.regression
        if (key := contrast.tobytes()) not in self._df:
            self._df[key] = self.regression.df(contrast)
        return self._df[key]


class Fit:
    """One label from one source."""

    def __init__(self, design: _Design, block: LabelEstimates, values: np.ndarray, n_left_out: int) -> None:
        self.design, self.block, self.count, self.n_left_out = design, block, design.count, n_left_out
        if regression := design.regression:
            self.coefficients, self.covariance = regression.fit(values)
            weight = regression.weight[design.place]
            self.mass = np.bincount(design.group, weight, len(self.count))
            self.means = np.nan_to_num(ratio(np.bincount(design.group, weight * values, len(self.count)), self.mass))

    def gaps(self, first: np.ndarray, second: np.ndarray | None = None) -> AdjustedGaps:
        """Each group of `first` against the one in `second`, or against the rest."""
        design, count = self.design, self.count
        sides = AgainstRest(first, count) if second is None else Pairs(first, second)
        weights = np.eye(len(count))[first] - np.nan_to_num(sides.opposite(np.eye(len(count))))
        n_other = count.sum() - count[first] if second is None else count[second]
        is_known, is_enough = np.minimum(count[first], n_other) > 0, np.minimum(count[first], n_other) >= MIN_PLACES
        tests, raw = TTests(*np.full((3, len(first)), np.nan)), np.full(len(first), np.nan)
        remarks = {
            f"Leaves out {counted(self.n_left_out, 'text')} with no value of a control.": is_known
            & (self.n_left_out > 0)
        }
        if design.regression:
            raw = np.where(is_known, weights @ self.means, np.nan)
            tests, cautions = self._tests(design.regression, weights, is_known, is_enough)
            remarks |= cautions
        block, controls = self.block, design.controls
        return AdjustedGaps(
            block, block.widest_scope, sides, design.groups, adjusted=tests, raw=raw, remarks=remarks, controls=controls
        )

    def _tests(
        self, regression: Regression, weights: np.ndarray, is_known: np.ndarray, is_enough: np.ndarray
    ) -> tuple[TTests, dict[str, np.ndarray]]:
        contrasts = np.pad(weights, [(0, 0), (0, len(self.coefficients) - weights.shape[1])])
        is_estimable = is_known & regression.is_estimable(contrasts)
        floor = np.broadcast_to(self.block.scopes[self.block.widest_scope].floor, len(self.count))
        variance = np.maximum((contrasts @ self.covariance * contrasts).sum(axis=1), 0) + weights**2 @ floor
        is_tested = is_estimable & is_enough
        tests = TTests(
            np.where(is_estimable, contrasts @ self.coefficients, np.nan),
            np.where(is_tested, np.sqrt(variance), np.nan),
            np.array(
                [self.design.df(row) if tested else np.nan for row, tested in zip(contrasts, is_tested, strict=True)]
            ),
        )
        # With unrelated places, these would be the gap's variance with the controls and without.
        with_controls = (contrasts @ regression.inverse * contrasts).sum(axis=1)
        without = weights**2 @ np.nan_to_num(ratio(1, self.mass))
        is_inflated = is_estimable & (with_controls >= INFLATED * without)
        is_apart = is_estimable & ~is_inflated & ((with_controls - without) * self.mass.sum() >= APART**2)
        names = joined(self.design.controls)
        return tests, {
            f"No test: the group cannot be told apart from {names}.": is_known & ~is_estimable,
            f"The group is all but determined by {names}, so the adjusted gap is mostly a guess.": is_inflated,
            f"The two sides barely overlap on {names}, so the adjusted gap rests on extending a trend.": is_apart,
        }
