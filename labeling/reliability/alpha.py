"""Krippendorff's alpha and its bootstrap interval, from counts of rating patterns.

Alpha needs only two sums over texts: the answers given, and the pairs of answers that differ. So a resample is a
weighted sum over patterns or places, and its cost does not grow with the number of texts.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import krippendorff
import numpy as np
import scipy

DRAWS = 2000
MIN_PLACES = 10
MAX_UNITS = 5000
# The krippendorff package builds arrays of texts x values x values, which many-valued questions would not fit in.
MAX_PACKAGE_CELLS = 4_000_000


class Alpha(NamedTuple):
    estimate: float
    draws: np.ndarray  # NaN where a resample held one value throughout
    resampled: str


def alpha(counts: "scipy.sparse.csr_array", level: str | np.ndarray, place: np.ndarray, seed: int) -> Alpha:
    """`counts` has a row for each text with two or more ratings, and `place` that text's place, or -1.

    `level` is "nominal", "ordinal" or a matrix of distances. At least two values must occur.
    """
    n_texts, n_codes = counts.shape
    ordinal = isinstance(level, str) and level == "ordinal"
    distances = 1 - np.eye(n_codes) if isinstance(level, str) else level
    pattern, patterns = _patterns(counts)
    first, second, pairs = _differing_pairs(patterns)
    if not ordinal:
        pairs = scipy.sparse.csr_array((pairs @ distances[first, second])[:, None])
    sums = scipy.sparse.hstack([patterns, pairs], format="csr")

    def from_totals(totals: np.ndarray) -> np.ndarray:
        n_k, paired = totals[:, :n_codes], totals[:, n_codes:]
        n = n_k.sum(axis=1)
        if ordinal:  # The ordinal distance is the squared gap between mid-ranks, which each draw changes.
            rank = n_k.cumsum(axis=1) - n_k / 2 - n[:, None] / 2
            observed = (paired * (rank[:, first] - rank[:, second]) ** 2).sum(axis=1)
            expected = 2 * n * (n_k * rank**2).sum(axis=1)
        else:
            observed, expected = paired[:, 0], (n_k @ distances * n_k).sum(axis=1)
        return 1 - (n - 1) * observed / np.where(expected > 0, expected, np.nan)

    frequency = np.bincount(pattern)
    if isinstance(level, str) and n_texts * n_codes**2 <= MAX_PACKAGE_CELLS:
        estimate = krippendorff.alpha(value_counts=counts.toarray(), level_of_measurement=level)  # type: ignore[arg-type]
    else:
        estimate = from_totals((frequency @ sums)[None, :])[0]

    by_place = np.count_nonzero(np.bincount(place[place >= 0])) >= MIN_PLACES
    if by_place or len(frequency) > MAX_UNITS:
        totals = _resample_units(sums, pattern, place if by_place else np.full(n_texts, -1), seed)
    else:
        rng, dense = np.random.default_rng(seed), sums.toarray()
        totals = (rng.multinomial(n_texts, frequency / n_texts, size=DRAWS // 10) @ dense for _ in range(10))
    return Alpha(
        float(estimate), np.concatenate([from_totals(part) for part in totals]), "places" if by_place else "texts"
    )


def masi_distances(sets: np.ndarray) -> np.ndarray:
    """The MASI distance between each two rows of a matrix of ticks."""
    ticks = sets.astype(np.float32)
    size, shared = ticks.sum(axis=1), ticks @ ticks.T
    union = size[:, None] + size - shared
    thirds = 1 + (shared == np.minimum(size[:, None], size)).astype(np.int8) + (shared == union)
    return np.where(union > 0, 1 - (shared * thirds).astype(float) / np.maximum(3 * union, 1), 0)


def _patterns(counts: "scipy.sparse.csr_array") -> tuple[np.ndarray, "scipy.sparse.csr_array"]:
    # Sorting a 64-bit hash is far quicker than sorting rows, and as independent of the order of the ratings.
    multipliers = np.random.default_rng(0).integers(2**63, size=counts.shape[1])
    _, examples, pattern = np.unique(counts @ multipliers, return_index=True, return_inverse=True)
    return pattern, counts[examples]


def _differing_pairs(patterns: "scipy.sparse.csr_array") -> tuple[np.ndarray, np.ndarray, "scipy.sparse.csr_array"]:
    """The pairs of unlike codes that occur, and what each pattern adds to each pair's coincidences."""
    n_patterns, n_codes = patterns.shape
    row = np.repeat(np.arange(n_patterns), np.diff(patterns.indptr))
    left = np.arange(len(row))
    lefts, rights = [], []
    for gap in range(1, np.diff(patterns.indptr).max() + 1):
        left = left[left + gap < patterns.indptr[row[left] + 1]]
        lefts.append(left)
        rights.append(left + gap)
    a, b = np.concatenate(lefts), np.concatenate(rights)
    weight = 2 * patterns.data[a] * patterns.data[b] / (patterns.sum(axis=1)[row[a]] - 1)
    pairs, column = np.unique(patterns.indices[a].astype(np.int64) * n_codes + patterns.indices[b], return_inverse=True)
    return (
        pairs // n_codes,
        pairs % n_codes,
        scipy.sparse.csr_array((weight, (row[a], column)), (n_patterns, len(pairs))),
    )


def _resample_units(
    sums: "scipy.sparse.csr_array", pattern: np.ndarray, place: np.ndarray, seed: int
) -> Iterator[np.ndarray]:
    """Resample whole places. A text with no place is a unit of its own."""
    unit = place.copy()
    alone = np.flatnonzero(place < 0)
    unit[alone[np.argsort(pattern[alone])]] = place.max() + 1 + np.arange(len(alone))
    distinct, unit = np.unique(unit, return_inverse=True)
    n_units = min(len(distinct), MAX_UNITS)
    if len(distinct) > MAX_UNITS:  # Random bundles of units vary as the units do, at a bounded cost.
        unit = np.random.default_rng(seed).permutation(len(distinct))[unit] % MAX_UNITS
    unit_sums = (
        scipy.sparse.csr_array((np.ones(len(unit)), (unit, pattern)), (n_units, sums.shape[0])) @ sums
    ).toarray()
    return (weights.astype(float) @ unit_sums for weights in np.split(_times_drawn(n_units, seed), 10))


@lru_cache(maxsize=1)  # The labels of one study nearly always share their places.
def _times_drawn(n_units: int, seed: int) -> np.ndarray:
    rng = np.random.default_rng(seed)
    draws = (np.bincount(rng.integers(n_units, size=n_units), minlength=n_units) for _ in range(DRAWS))
    return np.array([draw.astype(np.uint8) for draw in draws])
