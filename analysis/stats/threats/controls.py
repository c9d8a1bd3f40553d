"""How much of a gap another column accounts for: `length`, and the ground of `mixed_conditions`."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from analysis.stats.gaps import Doubt, Gaps
from analysis.stats.layout import Layout, moments, ratio, summing

CLEAR = 2.58  # standard errors: the two-sided 1% point
NOTE = "Much of the difference goes with the texts' length."
UNKNOWABLE = 1e6  # the variance of a slope that the data cannot show


@dataclass(frozen=True)
class Slopes:
    """A regression of texts' values on their group and on controls, with each place weighing the same."""

    means: np.ndarray  # of each control in each group
    variances: np.ndarray  # of those means, over places
    slopes: np.ndarray
    covariances: list[np.ndarray]  # of the slopes: for unrelated texts, and clustered by place

    @classmethod
    def fit(cls, values: np.ndarray, controls: sparse.csr_array, layout: Layout) -> "Slopes":
        y, x, group, cell, n_groups = values, controls, layout.group, layout.cell, len(layout.groups)
        if not (known := ~np.isnan(values)).all():
            y, x, group, cell = y[known], x[known], group[known], cell[known]
        place, place_group = _places(cell, group, has_places=len(layout.cell_group) > 0)
        weight = 1 / np.bincount(place)[place]
        by_place = summing(place, weight)
        place_means = (by_place @ x).toarray()
        summed = [moments(column, place_group, n_groups) for column in place_means.T]
        n_places, means = summed[0][0], np.nan_to_num(np.column_stack([mean for _, mean, _ in summed]))
        variances = np.column_stack([ratio(variance, n_places) for _, _, variance in summed])

        scatter = (x.T @ _rows_scaled(x, weight)).toarray() - means.T @ (means * n_places[:, None])
        sizes, axes = np.linalg.eigh(scatter)
        is_seen = sizes > 1e-9 * max(1, np.abs(place_means).max() ** 2) * len(place_group)
        inverse = axes[:, is_seen] / sizes[is_seen] @ axes[:, is_seen].T
        y = y - np.nan_to_num(moments(by_place @ y, place_group, n_groups)[1])[group]
        slopes = inverse @ (x.T @ (weight * y))
        residual = y - x @ slopes + (means @ slopes)[group]

        scores = (by_place @ _rows_scaled(x, residual)).toarray()
        scores -= means[place_group] * (by_place @ residual)[:, None]
        unseen = UNKNOWABLE * axes[:, ~is_seen] @ axes[:, ~is_seen].T
        unrelated = inverse * np.mean(residual**2) * np.average(weight, weights=weight)
        return cls(means, variances, slopes, [unrelated + unseen, inverse @ scores.T @ scores @ inverse + unseen])

    def explained(self, gaps: Gaps) -> tuple[np.ndarray, np.ndarray]:
        """The part of each gap that the controls account for, and the larger of its two standard errors."""
        apart = gaps.between(self.means)
        variances = [np.einsum("gi,ij,gj->g", apart, covariance, apart) for covariance in self.covariances]
        return apart @ self.slopes, np.sqrt(np.maximum(np.maximum(*variances), 0))


def _places(cell: np.ndarray, group: np.ndarray, *, has_places: bool) -> tuple[np.ndarray, np.ndarray]:
    """Each text's place, numbered from 0, and each place's group."""
    # A text with no place is a place of its own, unless it would outweigh the real ones.
    key = np.where(cell >= 0, cell, -1 - (group if has_places else np.arange(len(cell))))
    key -= key.min()
    place = (np.cumsum(np.bincount(key) > 0) - 1)[key]
    place_group = np.empty(place.max() + 1, dtype=group.dtype)
    place_group[place] = group
    return place, place_group


def _rows_scaled(x: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """`x * factors[:, None]`, in a third of the memory."""
    return sparse.csr_array((x.data * np.repeat(factors, np.diff(x.indptr)), x.indices, x.indptr), x.shape)


@dataclass(frozen=True)
class Length:
    """A place may be the cause of its texts' length, so this only warns."""

    words: Slopes

    def doubt(self, gaps: Gaps, significant: np.ndarray) -> Doubt:
        (explained, se), raw = self.words.explained(gaps), gaps.tests.difference
        means = self.words.means[:, 0]
        longer_by = gaps.between(means)
        applies = significant & (np.abs(explained) > CLEAR * se) & (explained * np.sign(raw) > np.abs(raw) / 3)
        applies &= np.abs(longer_by) >= max(0.05 * means.sum() / max(np.count_nonzero(means), 1), 1)

        def explain(gap: int) -> str:
            points, own = gaps.block.points, means[gaps.sides.first[gap]]
            return (
                f"Length may account for {gaps.subject(gap)}: the texts average {own:,.0f} words against "
                f"{own - longer_by[gap]:,.0f}, and at equal length the gap of {points(raw[gap])} points is "
                f"{points(raw[gap] - explained[gap])}. Report both, or ask for texts of one length."
            )

        return Doubt("length", applies, False, NOTE, explain)
