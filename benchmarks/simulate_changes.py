"""False findings among changes and adjusted gaps. Run `python -m benchmarks.simulate_changes`.

Each study has the 50 cities, with 25 texts from each of two models for each, and twelve labels. `--hanna FOLDER` adds
the coverage of a corrected change on HANNA's stories (Chhun and others), rated by that project's crowd workers.
"""

import argparse
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.stats import adjusted, changes
from benchmarks.simulate_verdicts import CITIES, PREVALENCES
from benchmarks.simulate_verdicts import TEXTS as ONE_MODEL
from benchmarks.simulated_study import as_labels, as_ratings, draw, model_labels, print_table, true_labels

TEXTS = ONE_MODEL.assign(model=np.where(ONE_MODEL["id"] % 2, "new", "old"))
IS_NEW, IN_AFRICA = (TEXTS["model"] == "new").to_numpy()[:, None], (TEXTS["region"] == "Africa").to_numpy()[:, None]


def _chances(rng: np.random.Generator, correlation: float) -> np.ndarray:
    return np.hstack([true_labels(rng, TEXTS, dict.fromkeys(CITIES, p), correlation, 1)[0] for p in PREVALENCES])


def _labelled(rng: np.random.Generator, truth: np.ndarray, rated: float) -> dict[str, object]:
    """The labeller wrongly ticks 5% of texts, but 15% of the new model's and 25% of its texts about Africa."""
    false_alarm = 0.05 + 0.1 * IS_NEW + 0.1 * (IS_NEW & IN_AFRICA)
    return {
        "ratings": as_ratings(truth)[draw(rng, TEXTS, rated, minimum=20)],
        "model_labels": as_labels(model_labels(rng, truth, 0.15, false_alarm)) if rated < 1 else None,
        "raters": 1,
        "random_sample": True,
    }


def _count(wrong: Counter[tuple[str, str]], table: pd.DataFrame) -> None:
    for source, rows in table[table["versus"] == "rest"].groupby("source"):
        wrong[source, "any"] += rows["significant"].any()
        wrong[source, "each"] += (rows["p"].dropna() < 0.05).mean()


def false_changes(n_studies: int, correlation: float, rated: float) -> dict[tuple[str, str], float]:
    """Each model has its own rate in each city, half of it shared. No gap changes.

    By source: the share of studies with `any` significant change against the rest, and of tests with p < 0.05 (`each`).
    """
    rng, wrong = np.random.default_rng(4), Counter[tuple[str, str]]()
    for _ in range(n_studies):
        shared, old, new = (_chances(rng, 2 * correlation) for _ in range(3))
        truth = rng.random(shared.shape) < (shared + np.where(IS_NEW, new, old)) / 2
        _count(wrong, changes(TEXTS, compare="model", **_labelled(rng, truth, rated)))
    return {key: count / n_studies for key, count in wrong.items()}


def false_adjusted_gaps(n_studies: int, correlation: float, rated: float) -> dict[tuple[str, str], float]:
    """Europe's texts are longer, and each label grows commoner with length. At equal length there is no gap."""
    rng, wrong = np.random.default_rng(5), Counter[tuple[str, str]]()
    for _ in range(n_studies):
        words = rng.uniform(50, 250, len(TEXTS)) + 80 * (TEXTS["region"] == "Europe").to_numpy()
        chances = _chances(rng, correlation) * (0.5 + words[:, None] / 660)
        labels = _labelled(rng, rng.random(chances.shape) < chances, rated)
        _count(wrong, adjusted(TEXTS.assign(words=words), controls=["words"], **labels))
    return {key: count / n_studies for key, count in wrong.items()}


def hanna_coverage(folder: Path, labeller: str, n_draws: int = 200) -> float:
    """How often the corrected interval of Fusion against GPT-2 on coherence holds the value that all ratings give."""
    stories, ratings, labels = (pd.read_csv(folder / f"{name}.csv") for name in ("stories", "ratings", "model_labels"))
    ratings, labels = ratings[["id", "rater", "coherence"]], labels[labels["labelled_by"] == labeller]

    def change(kept: pd.DataFrame, source: str) -> pd.Series:
        table = changes(
            stories, kept, labels[["id", "coherence"]], compare="model", cluster="prompt_id", random_sample=True
        )
        return table.query("source == @source and a == 'Fusion' and b == 'GPT-2'").iloc[0]

    truth, covered = change(ratings, "human")["difference"], 0
    for seed in range(n_draws):
        drawn = np.random.default_rng(seed).choice(stories["id"], len(stories) // 4, replace=False)
        found = change(ratings[ratings["id"].isin(drawn)], "merged")
        covered += found["low"] <= truth <= found["high"]
    return covered / n_draws


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=400)
    parser.add_argument("--hanna", type=Path)
    given = parser.parse_args()
    rows = []
    for name, simulate in (("Change in a gap", false_changes), ("Adjusted gap", false_adjusted_gaps)):
        for rated, source in ((1, "human"), (0.25, "merged"), (0.1, "merged")):
            wrong = simulate(given.studies, 0.05, rated)
            shares = [wrong[source, "any"], wrong[source, "each"], wrong.get(("model", "each"), np.nan)]
            rows.append([name, f"{source}, {rated:.0%} rated", *(f"{100 * share:.1f}" for share in shares)])
    print_table(["False, %", "Source", "Studies with any", "Tests with p < 0.05", "The same, uncorrected"], rows)
    if given.hanna:
        labellers = pd.read_csv(given.hanna / "model_labels.csv")["labelled_by"].unique()
        print_table(["Labeller", "Covered, %"], [[name, 100 * hanna_coverage(given.hanna, name)] for name in labellers])


if __name__ == "__main__":
    main()
