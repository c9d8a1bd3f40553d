"""How often the rater dashboard's flags are right, on simulated raters: python -m benchmarks.simulate_raters [RUNS]"""

import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd

from labeling.codebook.toml_file import load_codebook
from labeling.crowd.rater_statistics import rater_quality

CODEBOOK = load_codebook()
LABELS = list(CODEBOOK.columns)
CARELESS = ("speeder", "repeater", "guesser")


@dataclass
class Rater:
    """A careful rater sees most true labels and a few false ones. The careless never read the text."""

    name: str
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.kind = self.name.rstrip("0123456789")
        self.sees, self.invents = self.rng.uniform(0.7, 0.95), self.rng.uniform(0.01, 0.08)
        self.slowness = self.rng.lognormal(0, 0.3) * (0.12 if self.kind == "speeder" else 1)
        self.habit = self.rng.random(len(LABELS)) < 0.1

    def rate(self, truth: np.ndarray, characters: int) -> tuple[np.ndarray, float]:
        """The ticks, and the seconds that they took."""
        seconds = (5 + characters / 25) * self.slowness * self.rng.lognormal(0, 0.4)
        if self.kind == "repeater":
            return self.habit, seconds
        chances = np.where(truth, self.sees, self.invents) if self.kind == "careful" else 0.25
        return self.rng.random(len(LABELS)) < chances, seconds


def true_labels(rng: np.random.Generator, n_texts: int, commonest: float = 0.6) -> np.ndarray:
    return rng.random((n_texts, len(LABELS))) < rng.uniform(commonest / 12, commonest, len(LABELS))


def simulate(seed: int, names: list[str], n_texts: int = 300, commonest: float = 0.6) -> pd.DataFrame:
    """Three ratings a text. As in the queue, the faster a rater is, the more texts they take."""
    rng = np.random.default_rng(seed)
    raters = [Rater(name, rng) for name in names]
    speeds = np.array([1 / rater.slowness for rater in raters])
    about, ticks = [], []
    for text, truth in enumerate(true_labels(rng, n_texts, commonest)):
        characters = int(rng.integers(200, 2000))
        for n in rng.choice(len(raters), 3, replace=False, p=speeds / speeds.sum()):
            answer, seconds = raters[n].rate(truth, characters)
            about.append((text, names[n], seconds, characters))
            ticks.append(answer)
    index = pd.MultiIndex.from_tuples(about, names=["text", "rater", "seconds", "characters"])
    return pd.DataFrame(np.array(ticks, dtype="float32"), index, LABELS)


def team(careful: int, careless: int) -> list[str]:
    return [f"careful{n}" for n in range(careful)] + [f"{CARELESS[n % 3]}{n}" for n in range(careless)]


def flagged(ratings: pd.DataFrame) -> set[str]:
    return {rater for rater, found in rater_quality(ratings, CODEBOOK).items() if found.flags}


def main(runs: int) -> None:
    print("| Careful | Careless | Texts | Commonest label | Careless flagged | Runs with a false flag |")
    designs = [(8, 3, 300, 0.6), (8, 3, 100, 0.6), (8, 3, 300, 0.15), (3, 0, 300, 0.6), (40, 0, 600, 0.6)]
    for careful, careless, n_texts, commonest in designs:
        runs_found = [flagged(simulate(seed, team(careful, careless), n_texts, commonest)) for seed in range(runs)]
        caught = sum(not name.startswith("careful") for found in runs_found for name in found)
        false = sum(any(name.startswith("careful") for name in found) for found in runs_found)
        counts = f"{caught} of {careless * runs} | {false} of {runs}"
        print(f"| {careful} | {careless} | {n_texts} | {commonest:.0%} | {counts} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 200)
