"""Dawid and Skene's (1979) consensus, which learns how each rater errs and weighs their answers by it."""

from typing import NamedTuple

import numpy as np
import scipy

from labeling.reliability.votes import Votes

TINY = 1e-300
# For each true answer, smoothing adds this many imagined ratings: to each rater, ones that err as the whole team does,
# and to the team, right ones. Both numbers rest on `benchmarks.simulate_agreement`.
LIKE_THE_TEAM = 3
TEAM_IS_RIGHT = 5


class Fit(NamedTuple):
    posteriors: np.ndarray  # a row per text and a column per code
    priors: np.ndarray
    log_likelihood: float


def dawid_skene(votes: Votes, tolerance: float = 1e-8, max_steps: int = 1000, *, smooth: bool = False) -> Fit:
    """Run EM from the vote shares until no probability moves by `tolerance`. An unrated text gets the priors.

    Unless `smooth`, this is the published method. That can take a rater with few texts for one who never ticks wrongly,
    and let their lone tick outvote everyone else.
    """
    k = votes.n_codes
    if not len(votes.text):
        return Fit(np.full((votes.n_texts, k), np.nan), np.full(k, np.nan), np.nan)
    n_raters = votes.rater.max() + 1
    answers = scipy.sparse.csr_array(
        (np.ones(len(votes.text), dtype=np.int64), (votes.text, votes.rater * k + votes.code)),
        (votes.n_texts, n_raters * k),
    )
    # Texts with the same answers from the same raters share a posterior, and a small team leaves few such patterns.
    hashes = answers @ np.random.default_rng(0).integers(2**63, size=n_raters * k)
    _, examples, pattern, frequency = np.unique(hashes, return_index=True, return_inverse=True, return_counts=True)
    answers = answers[examples].astype(float)
    counts = votes.counts()[examples].T
    frequency = frequency * counts.any(axis=0)
    posteriors = counts / np.maximum(counts.sum(axis=0), 1)
    for _ in range(max_steps):
        weighted = posteriors * frequency
        priors = weighted.sum(axis=1) / frequency.sum()
        errors = np.array([truth @ answers for truth in weighted]).reshape(k, n_raters, k)
        if smooth:
            errors += LIKE_THE_TEAM * _team_errors(errors)
        errors /= np.maximum(errors.sum(axis=2, keepdims=True), TINY)
        logs = np.array([answers @ truth.ravel() for truth in np.log(np.maximum(errors, TINY))])
        logs += np.log(np.maximum(priors, TINY))[:, None]
        peak = logs.max(axis=0)
        joint = np.exp(logs - peak)
        total = joint.sum(axis=0)
        previous, posteriors = posteriors, joint / total
        if np.abs(posteriors - previous).max() < tolerance:
            break
    return Fit(posteriors.T[pattern], priors, float(frequency @ (peak + np.log(total))))


def _team_errors(counts: np.ndarray) -> np.ndarray:
    """The chance of each answer over all raters, from counts by true answer, rater and given answer."""
    pooled = counts.sum(axis=1) + TEAM_IS_RIGHT * np.eye(len(counts))
    return (pooled / pooled.sum(axis=1, keepdims=True))[:, None, :]
