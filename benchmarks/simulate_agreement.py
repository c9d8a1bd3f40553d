"""Consensus in a large crowd, and kappa on a part-rated study. Run `python -m benchmarks.simulate_agreement`.

All ratings here are simulated.
"""

import numpy as np
import pandas as pd

from benchmarks.simulated_study import print_table
from labeling.reliability import agreement, consensus
from labeling.reliability.dawid_skene import dawid_skene
from labeling.reliability.votes import Votes

STUDIES = 200


def crowd(
    rng: np.random.Generator, n_raters: int, texts_each: int, prevalence: float, false_alarm: float = 0.05
) -> pd.DataFrame:
    """Three ratings of each text. Raters differ about the mean rates: they miss a fifth of the true ticks."""
    n_texts = n_raters * texts_each // 3
    text = np.repeat(np.arange(n_texts), 3)
    rater = rng.random((n_texts, n_raters)).argsort(axis=1)[:, :3].ravel()
    truth = (rng.random(n_texts) < prevalence)[text]
    misses, false_alarms = rng.beta(3, 12, n_raters), rng.beta(40 * false_alarm, 40 * (1 - false_alarm), n_raters)
    is_wrong = rng.random(len(text)) < np.where(truth, misses[rater], false_alarms[rater])
    return pd.DataFrame({"id": text, "rater": rater, "x": (truth ^ is_wrong).astype(int)})


def shares_read(ratings: pd.DataFrame) -> list[float]:
    """The label's share by majority, by Dawid-Skene as published, and by Trigpoint's Dawid-Skene."""
    text, rater, code = ratings[["id", "rater", "x"]].to_numpy().T
    published = dawid_skene(Votes(text, rater, code, text.max() + 1, 2)).posteriors.argmax(axis=1)
    return [consensus(ratings)["x"].mean(), published.mean(), consensus(ratings, method="dawid-skene")["x"].mean()]


def part_rated(rng: np.random.Generator, prevalence_elsewhere: float) -> pd.DataFrame:
    """Two raters share 100 texts, of which half have the label, and 900 have one rating. Kappa is truly 0.64."""
    truth = rng.random(1000) < np.where(np.arange(1000) < 100, 0.5, prevalence_elsewhere)
    text = np.append(np.arange(1000), np.arange(100))
    is_wrong = rng.random(1100) < np.where(text < 100, 0.1, 0)
    return pd.DataFrame({"id": text, "rater": np.arange(1100) // 1000, "x": (truth[text] ^ is_wrong).astype(int)})


def kappas(ratings: pd.DataFrame) -> list[float]:
    """With chance taken from all rated texts, and as Trigpoint gives it."""
    row = agreement(ratings).iloc[0]
    chance = row["prevalence"] ** 2 + (1 - row["prevalence"]) ** 2
    return [(row["percent"] - chance) / (1 - chance), row["fleiss_kappa"]]


def main() -> None:
    rng, rows = np.random.default_rng(1), []
    for case in [(45, 20, 0.03, 0.05), (45, 20, 0.03, 0.1), (45, 20, 0.3, 0.05), (3, 300, 0.03, 0.05)]:
        read = np.mean([shares_read(crowd(rng, *case)) for _ in range(STUDIES)], axis=0)
        rows.append([*case[:2], *(f"{share:.0%}" for share in case[2:]), *(f"{share:.1%}" for share in read)])
    print_table(["Raters", "Texts each", "True share", "False ticks", "Majority", "As published", "Smoothed"], rows)
    rows = []
    for elsewhere in (0.5, 0.1, 0.0):
        found = np.mean([kappas(part_rated(rng, elsewhere)) for _ in range(STUDIES)], axis=0)
        rows.append([f"{elsewhere:.0%}", *(f"{kappa:.2f}" for kappa in found)])
    print_table(["Share among texts with one rating", "Chance from all texts", "Trigpoint"], rows)


if __name__ == "__main__":
    main()
