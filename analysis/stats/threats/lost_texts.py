"""`lost_texts`: requests that failed and texts that raters skipped may be unlike the texts that are left."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.stats.differences import LEVEL
from analysis.stats.estimates import estimate_scopes
from analysis.stats.gaps import Check, Doubt, Gaps, LabelEstimates, Scopes
from analysis.stats.layout import Layout, ratio, read_layout
from analysis.stats.merging import SampleDesign, merged_scopes
from labeling.reliability.labels import read_keys
from labeling.wording import joined, percent

NOTABLE = 0.02  # A smaller loss is mentioned only where it decides a verdict.
STRICT_LEVEL = 0.01
NOTE = "No verdict: lost texts could account for the difference."


class LostTexts:
    def __init__(
        self, texts: pd.DataFrame, failed: pd.DataFrame | None, skipped: np.ndarray, layout: Layout, columns: list[str]
    ) -> None:
        """`skipped` has each text's reason, or "". `columns` are those of the group and, if there is one, the place."""
        self.layout, self.skipped = layout, skipped
        self.failed = pd.DataFrame(columns=[*columns, "cause"]) if failed is None else failed
        positions, names = read_keys(self.failed[columns[0]])
        self.failed_group = np.append(names.to_numpy(object), "")[positions]
        self.whole = layout  # the texts, followed by the failed requests
        if (is_compared := np.isin(self.failed_group, layout.groups)).any():
            kept = list(dict.fromkeys(columns))
            both = pd.concat([texts[kept], self.failed.loc[is_compared].reindex(columns=kept)], ignore_index=True)
            place = columns[1] if len(layout.cell_group) else None
            self.whole = read_layout(both.assign(id=both.index), columns[0], place)

    def checks(self, is_rated: np.ndarray) -> list[Check]:
        """A row for each group that has lost a notable share. `is_rated` is whether each text is finished."""
        layout, rows = self.layout, []
        for name in dict.fromkeys([*layout.groups, *filter(None, self.failed_group)]):
            own = layout.group == (layout.groups.index(name) if name in layout.groups else -1)
            failures = Counter(self.failed["cause"][self.failed_group == name])
            skips = Counter(filter(None, self.skipped[own & ~is_rated]))
            losses = [
                (failures, own.sum(), "requests gave no text", "Send them again"),
                (skips, (own & is_rated).sum(), "texts that raters met were skipped", "Have other raters finish them"),
            ]
            for causes, n_left, what, remedy in losses:
                lost, total = causes.total(), causes.total() + n_left
                if lost and lost >= NOTABLE * total:
                    why = joined([f"{count:,} {cause}" for cause, count in causes.most_common()])
                    points = percent(lost / total).rstrip("%")
                    effect = f"a share there may be up to {points} points off" if n_left else "it has no figures"
                    message = (
                        f"{name}: {lost:,} of {total:,} {what} ({why}), so {effect}. {remedy}, or report the loss."
                    )
                    rows.append(Check("lost_texts", "", name, False, message))
        return rows

    def with_bounds(
        self,
        block: LabelEstimates,
        human: np.ndarray,
        model: np.ndarray | None,
        design: SampleDesign,
        ends: tuple[float, float],
        step: float | None,
    ) -> LabelEstimates:
        """The block with its estimates under both fillings, if it has lost anything. Give `model` for `merged`."""
        is_skipped = (self.skipped != "") & np.isnan(human)
        n_failed = len(self.whole.ids) - len(human)
        if not (n_failed or is_skipped.any()) or np.isnan(human).all():
            return block

        def filled(score: float) -> Scopes:
            known = np.where(is_skipped, score, human)
            if model is None:
                return estimate_scopes(np.append(known, np.where(self._sampled(known), score, np.nan)), self.whole, "")
            # Like texts that were rated outside the draw, the failures speak for themselves alone.
            strata = design.stratum.max() + 1 + self.whole.group[len(human) :]
            whole = SampleDesign(np.append(design.stratum, strata), np.append(design.random, np.full(n_failed, False)))
            scores = np.append(known, np.full(n_failed, score)), np.append(model, np.full(n_failed, score))
            return merged_scopes(*scores, self.whole, whole, step)[0]

        return replace(block, filled=(filled(ends[0]), filled(ends[1])), threats=[*block.threats, CouldBeLost()])

    def _sampled(self, human: np.ndarray) -> np.ndarray:
        """The failures that stand for all in the raters' sample: an even pick, at the rate of their group's texts."""
        group, cell = self.whole.group[len(human) :], self.whole.cell[len(human) :]
        rate = ratio(self.layout.count(~np.isnan(human)), np.bincount(self.layout.group))[group]
        order = np.lexsort([cell, group])
        picked = np.empty(len(group), dtype=bool)
        picked[order] = np.diff(np.ceil(np.cumsum(rate[order]) - 1e-9), prepend=0) > 0
        return picked


class CouldBeLost:
    def doubt(self, gaps: Gaps, significant: np.ndarray) -> Doubt:
        lowest, highest = gaps.extremes
        tests = gaps.tests
        # A large loss may be what carried a gap past the adjustment, so what is left of it must clear a higher bar.
        shrinks_by = np.where(
            tests.difference > 0, tests.difference - lowest.difference, highest.difference - tests.difference
        )
        low, high = np.where(shrinks_by > tests.se, gaps.reach(1 - STRICT_LEVEL), gaps.reach(1 - LEVEL))

        def explain(gap: int) -> str:
            ends = " to ".join(gaps.block.points(end[gap]) for end in (low, high))
            return (
                f"Lost texts could account for {gaps.subject(gap)}: allowing for them and for chance, it could be "
                f"anything from {ends} points. Recover the texts, or report that range."
            )

        return Doubt("lost_texts", significant & (low <= 0) & (high >= 0), True, NOTE, explain)
