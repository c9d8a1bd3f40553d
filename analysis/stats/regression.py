"""Least squares on groups and controls, with CR2 errors clustered by place (Bell and McCaffrey 2002).

Each place weighs the same. The working model is that of R's clubSandwich for a weighted `lm`: unrelated texts of
equal variance. A place's adjustment is a function of its own `X'X`, so no matrix of texts by texts is ever built.
"""

import numpy as np

from analysis.stats.layout import ratio, summing

_ZERO = 1e-10


class Regression:
    """Everything that does not depend on the values, so that one serves every label that the same texts have."""

    def __init__(self, x: np.ndarray, place: np.ndarray) -> None:
        """`x` has a row for each text, with columns of like size. `place` numbers the places from 0."""
        self.x, self.place = x, place
        self.weight = 1 / np.bincount(place)
        self._gram = np.stack([summing(place, column) @ x for column in x.T], axis=1)
        sizes, axes = np.linalg.eigh(np.tensordot(self.weight, self._gram, 1))
        is_seen = sizes > _ZERO * sizes.max()
        self.inverse = axes[:, is_seen] / sizes[is_seen] @ axes[:, is_seen].T
        self._unseen = axes[:, ~is_seen]
        self._spread = self.inverse @ np.tensordot(self.weight**2, self._gram, 1) @ self.inverse
        self._adjustment = np.concatenate([self._adjust(slice(n, n + 2000)) for n in range(0, len(self.weight), 2000)])

    def _adjust(self, places: slice) -> np.ndarray:
        """For each place, the matrix T for which `X'A = T X'`, where A is CR2's adjustment of its residuals."""
        sizes, axes = np.linalg.eigh(self._gram[places])
        roots = np.sqrt(np.where(sizes > _ZERO * sizes[:, -1:], sizes, 0))[:, None, :]
        root, inverse_root = axes * roots, axes * np.nan_to_num(ratio(1, roots))
        leverage = root.mT @ (2 * self.weight[places, None, None] * self.inverse - self._spread) @ root
        shares, directions = np.linalg.eigh(leverage)
        stretch = np.where(1 - shares > _ZERO, np.maximum(1 - shares, _ZERO) ** -0.5, 0)
        return root @ (directions * stretch[:, None, :]) @ directions.mT @ inverse_root.mT

    def is_estimable(self, contrasts: np.ndarray) -> np.ndarray:
        """False for a contrast, which is a row, that the controls leave no way to tell."""
        return np.linalg.norm(contrasts @ self._unseen, axis=1) < 1e-6

    def fit(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The coefficients, and their covariance."""
        coefficients = self.inverse @ (self.x.T @ (values * self.weight[self.place]))
        residuals = values - self.x @ coefficients
        residuals[np.abs(residuals) < _ZERO * np.abs(values).max()] = 0
        scores = summing(self.place, residuals) @ self.x
        adjusted = self.weight[:, None] * np.einsum("jab,jb->ja", self._adjustment, scores) @ self.inverse
        return coefficients, adjusted.T @ adjusted

    def df(self, contrast: np.ndarray) -> float:
        """Satterthwaite's. The places' terms in the variance have a covariance that is a diagonal plus a low rank."""
        direction = self.weight[:, None] * (self.inverse @ contrast @ self._adjustment)
        reach = np.einsum("jab,jb->ja", self._gram, direction)
        diagonal = (direction * reach).sum(axis=1)
        sides = np.hstack([reach, self.weight[:, None] * reach])
        middle = np.block([[self._spread, -self.inverse], [-self.inverse, 0 * self.inverse]])
        low_rank_diagonal, product = (sides @ middle * sides).sum(axis=1), middle @ (sides.T @ sides)
        squares = diagonal @ diagonal + 2 * diagonal @ low_rank_diagonal + (product * product.T).sum()
        return float((diagonal + low_rank_diagonal).sum() ** 2 / squares) if squares > 0 else np.nan
