"""The Alternative Annotator Test (Calderon, Reichart and Dror 2025): could the model replace one of the raters?"""

import numpy as np
import pandas as pd
import scipy
from scipy import special

from analysis.stats.layout import moments, ratio
from labeling.codebook import Codebook, Column
from labeling.errors import UserError
from labeling.reliability.labels import answers_of, codes_by_id, infer_codebook
from labeling.reliability.votes import Ratings, Votes

MIN_TEXTS = 30


def alt_test(
    ratings: pd.DataFrame, model_labels: pd.DataFrame, codebook: Codebook | None = None, *, epsilon: float = 0.1
) -> pd.DataFrame:
    """The workings behind `model_check`'s winning rate: a row per label and rater with at least 30 usable texts.

    Columns: label, rater, n, rater_lead (how much more often the rater than the model is closer to the other raters),
    advantage, p, p_adjusted, and model_wins (the lead is significantly under `epsilon`).
    """
    check_epsilon(epsilon)
    table, codebook = Ratings(ratings), codebook or infer_codebook(ratings, model_labels)
    parts = []
    for key, model in codes_by_id(model_labels, "model's labels", codebook, table.ids).items():
        votes = comparable(table.votes(codebook.columns[key]), model)
        part = contests(votes, leads(votes, model, codebook.columns[key]), np.zeros_like(votes.text), epsilon)
        parts.append(part.assign(label=key, rater=table.raters[part["rater"]]).sort_values("rater"))
    columns = ["label", "rater", "n", "rater_lead", "advantage", "p", "p_adjusted", "model_wins"]
    return pd.concat(parts, ignore_index=True)[columns] if parts else pd.DataFrame(columns=columns)


def check_epsilon(epsilon: float) -> None:
    if not 0 <= epsilon < 1:
        raise UserError(f"Epsilon is {epsilon}, but must be from 0 to under 1: 0.2 for experts, 0.1 for a crowd.")


def comparable(votes: Votes, model: np.ndarray) -> Votes:
    """The votes on texts that have a model label and at least two ratings."""
    kept = ((np.bincount(votes.text, minlength=votes.n_texts) >= 2) & (model >= 0))[votes.text]
    return votes._replace(text=votes.text[kept], rater=votes.rater[kept], code=votes.code[kept])


def leads(votes: Votes, model: np.ndarray, column: Column) -> np.ndarray:
    """Per vote: 1 if the rater is closer than the model to the text's other raters, -1 if the model is, else 0."""
    own, rival = votes.code, model[votes.text]
    if column.is_scale:  # Of two answers, the one nearer the others' mean has the lower RMSE.
        points = np.array(answers_of(column))
        total, size = (np.bincount(votes.text, weights)[votes.text] for weights in (points[own], None))
        others = (total - points[own]) / (size - 1)
        return np.sign(np.round(np.abs(points[rival] - others) - np.abs(points[own] - others), 9))
    counts = votes.counts()
    return np.where(own == rival, 0.0, np.sign(counts[votes.text, own] - 1 - counts[votes.text, rival]))


def contests(votes: Votes, lead: np.ndarray, group: np.ndarray, epsilon: float) -> pd.DataFrame:
    """A row per group and rater with enough texts. `group` has an entry per vote."""
    n_raters = votes.rater.max(initial=0) + 1
    seat = group * n_raters + votes.rater
    n, mean, variance = moments(lead, seat, 0)
    seats = np.flatnonzero(n >= MIN_TEXTS)
    n, mean, variance = n[seats], mean[seats], variance[seats]
    p = np.where(variance > 0, special.stdtr(n - 1, ratio(mean - epsilon, np.sqrt(variance / n))), mean >= epsilon)
    p_adjusted = np.empty(len(p))
    for each in np.unique(seats // n_raters):
        family = seats // n_raters == each
        p_adjusted[family] = scipy.stats.false_discovery_control(p[family], method="by")
    columns = {"group": seats // n_raters, "rater": seats % n_raters, "n": n, "rater_lead": mean}
    columns |= {"advantage": np.bincount(seat, lead <= 0)[seats] / n, "p": p, "p_adjusted": p_adjusted}
    return pd.DataFrame(columns | {"model_wins": p_adjusted <= 0.05})
