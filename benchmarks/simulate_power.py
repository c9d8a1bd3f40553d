"""The planner's predicted power beside the share of simulated studies that reach a significant verdict.

Run `python -m benchmarks.simulate_power`. It exits with 1 if the two are ever more than 5 points apart.
"""

import argparse
import sys

import numpy as np

from analysis.stats import compare, plan
from benchmarks.simulated_study import as_labels, as_ratings, draw, make_texts, model_labels, print_table, true_labels

INPUTS = (
    "places",
    "texts_per_place",
    "prevalence",
    "correlation",
    "gap",
    "human_share",
    "miss_rate",
    "false_alarm_rate",
)
DESIGNS = [
    (12, 50, 0.3, 0.02, 0.1, 1.0, 0.15, 0.05),
    (12, 50, 0.3, 0.2, 0.2, 1.0, 0.15, 0.05),
    (12, 50, 0.3, 0.05, 0.2, 0.1, 0.15, 0.05),
    (12, 50, 0.3, 0.1, 0.15, 0.1, 0.4, 0.2),
    (12, 50, 0.8, 0.1, 0.2, 0.3, 0.15, 0.05),
    (12, 50, 0.03, 0.05, 0.1, 0.1, 0.15, 0.01),
    (12, 50, 0.03, 0.2, 0.15, 1.0, 0.15, 0.01),
    (3, 50, 0.3, 0.05, 0.3, 1.0, 0.15, 0.05),
    (5, 50, 0.3, 0.1, 0.3, 0.1, 0.15, 0.05),
    (5, 20, 0.1, 0.2, 0.3, 1.0, 0.15, 0.05),
    (40, 5, 0.5, 0.1, 0.2, 0.25, 0.1, 0.1),
    (50, 20, 0.2, 0.1, 0.1, 0.1, 0.02, 0.01),
    (7, 50, 0.02, 0.1, 0.12, 1.0, 0.15, 0.01),
    (20, 30, 0.95, 0.2, 0.15, 0.1, 0.05, 0.2),
]
BATCH = 100


def simulated_power(rng: np.random.Generator, design: dict, repeats: int) -> float:
    texts = make_texts(dict.fromkeys("AB", design["places"]), design["texts_per_place"])
    first = design["prevalence"]
    prevalence = {"A": first, "B": first + design["gap"] * (1 if first <= 0.5 else -1)}
    verdicts = []
    for _ in range(max(repeats // BATCH, 1)):
        _, truth = true_labels(rng, texts, prevalence, design["correlation"], BATCH)
        model = model_labels(rng, truth, design["miss_rate"], design["false_alarm_rate"])
        ratings = as_ratings(truth)[draw(rng, texts, design["human_share"])]
        tests = compare(texts, ratings, as_labels(model), raters=1, random_sample=True).tests
        # Each label is a study of its own, so its p-values need no adjustment.
        p = tests.query("source == 'merged' and scope != 'texts'")["p"].to_numpy().reshape(BATCH, 2)
        verdicts.append((p < 0.05).all(axis=1))
    return float(np.mean(verdicts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    rows, gaps = [], []
    for values in DESIGNS:
        design: dict = dict(zip(INPUTS, values, strict=True))
        predicted, simulated = plan(**design)["power"].item(), simulated_power(rng, design, options.repeats)
        rows.append([*values, f"{predicted:.1%}", f"{simulated:.1%}"])
        gaps.append(abs(predicted - simulated))
    print_table([*(name.replace("_", " ").capitalize() for name in INPUTS), "Predicted", "Simulated"], rows)
    print(f"Furthest apart: {100 * max(gaps):.1f} points")
    return int(max(gaps) > 0.05)


if __name__ == "__main__":
    sys.exit(main())
