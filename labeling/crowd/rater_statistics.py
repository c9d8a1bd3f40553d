"""How each rater works, and whether that is clearly out of line.

Every flag needs both a large gap and enough texts to be sure of it. The tests share an error rate of 5% among the
study's raters (Bonferroni), so that a bigger crowd brings no more false alarms.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from labeling.codebook import Codebook
from labeling.crowd.rater_figures import Period, RaterFigures

ERROR_RATE = 0.05
MIN_TEXTS = 10
READING_LIMIT = 100  # characters a second, or about 1,000 words a minute
ANSWERING = 200  # answering takes about as long as reading this many characters
ONE_ANSWER_SHARE, ONE_ANSWER_GAP = 0.8, 0.3
MIN_TYPICAL_KAPPA = 0.2  # under this the codebook is at fault, and no rater can be singled out
PERIODS = 5


@dataclass
class _Answers:
    """Answers as 0/1 features, so that one formula gives Cohen's kappa for ticks and picks, and linear for scales."""

    features: np.ndarray  # a row per rating; NaN where it was not asked
    weights: np.ndarray
    columns: np.ndarray  # the codebook column of each feature
    text: np.ndarray

    def of_others(self, trusted: np.ndarray) -> np.ndarray:
        """For each rating, the mean of the other trusted ratings of its text."""
        means = np.full(self.features.shape, np.nan, dtype="float32")
        for n, feature in enumerate(self.features.T):
            known = trusted & ~np.isnan(feature)
            given = np.where(known, feature, 0)
            count = np.bincount(self.text, known)[self.text] - known
            np.divide(np.bincount(self.text, given)[self.text] - given, count, out=means[:, n], where=count > 0)
        return means


@dataclass
class _Kappa:
    value: float | None
    se: float
    n: int

    def is_under(self, bound: float, level: float) -> bool:
        if self.value is None or self.n < MIN_TEXTS:
            return False
        return bool(self.value + stats.t.isf(level, self.n - 1) * self.se < bound)


def rater_quality(
    ratings: pd.DataFrame, codebook: Codebook, excluded: frozenset[Any] = frozenset()
) -> dict[Any, RaterFigures]:
    """The figures of each rater.

    `ratings` is as for `agreement`, oldest first, and its index has the levels `text`, `rater`, `seconds` and
    `characters`. Excluded raters are measured too, but nobody is compared with them.
    """
    if ratings.empty:
        return {}
    about = ratings.index.to_frame(index=False)
    rows_of = about.groupby("rater").indices
    level = ERROR_RATE / len(rows_of)
    answers = _encode(ratings, codebook, pd.factorize(about["text"])[0])
    form = ratings.reset_index(drop=True).groupby(list(ratings), dropna=False, observed=True).ngroup().to_numpy()
    seconds, characters = about["seconds"].to_numpy(float), about["characters"].to_numpy(float)
    too_fast = _too_fast(seconds, characters, [rows for rater, rows in rows_of.items() if rater not in excluded])
    others, kappas, bound, trusted = _against_trusted(answers, rows_of, excluded, level)
    per_text = np.bincount(answers.text, trusted)

    found = {}
    for rater, rows in rows_of.items():
        timed = rows[~np.isnan(seconds[rows])]
        same_share, is_one_answer = _one_answer(rows, form, answers.text, trusted, per_text, level)
        is_low = kappas[rater].is_under(bound, level)
        flags = {
            "speeding": len(timed) >= MIN_TEXTS and _mostly(int(too_fast[timed].sum()), len(timed), level),
            "one_answer": is_one_answer,
            "low_agreement": is_low,
            "drift": not is_low and _has_drifted(answers, others, rows, bound, level),
        }
        periods = np.array_split(rows, max(1, min(PERIODS, len(rows) // MIN_TEXTS)))
        found[rater] = RaterFigures(
            flags=[name for name, raised in flags.items() if raised],
            median_seconds=_median(seconds[rows]),
            too_fast=float(too_fast[timed].mean()) if len(timed) else None,
            same_answer=same_share,
            kappa=kappas[rater].value,
            n_compared=kappas[rater].n,
            labels={key: _kappa(answers, others, rows, answers.columns == key).value for key in codebook.columns},
            periods=[
                Period(len(part), _kappa(answers, others, part).value, _median(seconds[part])) for part in periods
            ],
        )
    return found


def _encode(ratings: pd.DataFrame, codebook: Codebook, text: np.ndarray) -> _Answers:
    features, weights, columns = [], [], []
    for key, column in codebook.columns.items():
        cells = ratings[key]
        if column.is_tick:
            parts, weight = [cells == 1], 1.0
        elif column.is_choice:
            parts, weight = [cells == choice for choice in column.frame_values], 0.5
        else:
            steps = column.frame_values[1:]
            parts, weight = [cells >= step for step in steps], 1 / len(steps)
        features += [np.where(cells.isna(), np.nan, part).astype("float32") for part in parts]
        weights += [weight] * len(parts)
        columns += [key] * len(parts)
    return _Answers(np.column_stack(features), np.array(weights), np.array(columns), text)


def _kappa(answers: _Answers, others: np.ndarray, rows: np.ndarray, which: Any = slice(None)) -> _Kappa:
    """1 - the disagreement seen over that expected from each side's own rates, with its standard error over texts."""
    mine, theirs, weights = answers.features[rows][:, which], others[rows][:, which], answers.weights[which]
    both = ~np.isnan(mine + theirs)
    shared = both.any(axis=1)
    mine, theirs, both = (np.where(both, side, 0)[shared].astype(float) for side in (mine, theirs, both))
    counts = both.sum(axis=0)
    my_rate, their_rate = (side.sum(axis=0) / np.maximum(counts, 1) for side in (mine, theirs))
    expected = float((counts * (my_rate + their_rate - 2 * my_rate * their_rate)) @ weights)
    if len(mine) < 2 or expected < 1e-9:
        return _Kappa(None, 0, len(mine))
    seen = (mine + theirs - 2 * mine * theirs) @ weights
    return _Kappa(1 - float(seen.sum()) / expected, float(seen.std(ddof=1)) * len(seen) ** 0.5 / expected, len(seen))


def _has_drifted(answers: _Answers, others: np.ndarray, rows: np.ndarray, bound: float, level: float) -> bool:
    """Whether the latest third of these ratings is clearly under the bound, and the earlier ones were not."""
    earlier, latest = np.split(rows, [2 * len(rows) // 3])
    if not _kappa(answers, others, latest).is_under(bound, level):
        return False
    return (_kappa(answers, others, earlier).value or 0) >= bound


def _against_trusted(
    answers: _Answers, rows_of: dict[Any, Any], excluded: frozenset[Any], level: float
) -> tuple[np.ndarray, dict[Any, _Kappa], float, np.ndarray]:
    """Compare each rater with the rest. The bound is half of the median rater's kappa.

    Careless raters drag down everyone who shares texts with them, so those clearly under the bound are set aside
    and all are measured again.
    """
    aside = set(excluded)
    while True:
        trusted = np.zeros(len(answers.text), dtype=bool)
        for rater in rows_of.keys() - aside:
            trusted[rows_of[rater]] = True
        others = answers.of_others(trusted)
        kappas = {rater: _kappa(answers, others, rows) for rater, rows in rows_of.items()}
        usual = [k.value for r, k in kappas.items() if r not in aside and k.value is not None and k.n >= MIN_TEXTS]
        typical = float(np.median(usual)) if len(usual) >= 3 else 0.0
        bound = typical / 2 if typical >= MIN_TYPICAL_KAPPA else -np.inf
        # Setting aside accuses nobody, so it needs less proof than a flag.
        low = [r for r, k in kappas.items() if r not in aside and typical > 0 and k.is_under(typical / 2, 0.25)]
        if not low:
            return others, kappas, bound, trusted
        low.sort(key=lambda rater: kappas[rater].value or 0)
        aside.update(low[: (len(low) + 1) // 2])


def _too_fast(seconds: np.ndarray, characters: np.ndarray, raters: list[Any]) -> np.ndarray:
    """Faster than anyone reads, or in under a third of the time that the median rater takes for that length."""
    pace = seconds / (characters + ANSWERING)
    usual = [median for rows in raters if (median := _median(pace[rows])) is not None]
    typical = np.median(usual) if len(usual) >= 3 else 0
    return (seconds < characters / READING_LIMIT) | (pace < typical / 3)


def _one_answer(
    rows: np.ndarray, form: np.ndarray, text: np.ndarray, trusted: np.ndarray, per_text: np.ndarray, level: float
) -> tuple[float, bool]:
    """The share of the rater's commonest answer, and whether others give it far less often for the same texts."""
    is_commonest = form == np.bincount(form[rows]).argmax()
    mine = is_commonest[rows]
    if mine.mean() < ONE_ANSWER_SHARE:
        return float(mine.mean()), False
    n_others = per_text[text[rows]] - trusted[rows]
    alike = np.bincount(text, is_commonest & trusted)[text[rows]] - (mine & trusted[rows])
    gaps = mine[n_others > 0] - alike[n_others > 0] / n_others[n_others > 0]
    is_clear = len(gaps) >= MIN_TEXTS and gaps.mean() >= ONE_ANSWER_GAP
    return float(mine.mean()), bool(is_clear) and _mostly(int((gaps > 0).sum()), int((gaps != 0).sum()), level)


def _mostly(count: int, total: int, level: float) -> bool:
    """A one-sided sign test that `count` is over half of `total`."""
    return bool(stats.binom.sf(count - 1, total, 0.5) < level)


def _median(values: np.ndarray) -> float | None:
    known = values[~np.isnan(values)]
    return float(np.median(known)) if len(known) else None
