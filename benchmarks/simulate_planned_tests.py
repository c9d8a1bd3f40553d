"""The planner's predictions for a group against the rest, and for hypotheses, beside simulated studies.

Run `python -m benchmarks.simulate_planned_tests`. It exits with 1 if the two are ever more than 5 points apart.
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np

from analysis.stats import Hypothesis, compare, hypotheses, plan
from benchmarks.simulated_study import as_labels, as_ratings, draw, make_texts, model_labels, print_table, true_labels

BATCH = 200


@dataclass(frozen=True)
class Case:
    """The first group is tested, against the rest or against the second. A stated hypothesis is one of two."""

    places: tuple[int, ...] = (11, 13, 12, 7, 5, 2)
    prevalence: float = 0.1
    correlation: float = 0.02
    gap: float = 0.1
    expect: str = ""  # if it is stated
    versus: str = "rest"
    human_share: float = 1.0
    texts_per_place: int = 50
    labels: int = 12

    def predicted(self) -> float:
        own, *others = self.places
        inputs = vars(self) | {"places": own, "groups": len(self.places), "expect": self.expect or "different"}
        other_places = sum(others) if self.versus == "rest" else others[0]
        return plan(**inputs, other_places=other_places, hypotheses=2 if self.expect else 0)["power"].item()

    def simulated(self, rng: np.random.Generator, repeats: int) -> float:
        return float(np.mean([self._batch(rng) for _ in range(max(repeats // BATCH, 1))]))

    def _batch(self, rng: np.random.Generator) -> float:
        """Each label is a study of its own, so it is adjusted here for the other tests that its study would have."""
        sizes = {f"G{n}": places for n, places in enumerate(self.places)}
        texts, shift = make_texts(sizes, self.texts_per_place), {"same": 0, "lower": -1}.get(self.expect, 1) * self.gap
        rates = dict.fromkeys(sizes, self.prevalence) | {"G0": self.prevalence + shift}
        truth = true_labels(rng, texts, rates, self.correlation, BATCH)[1]
        source = "human" if self.human_share == 1 else "merged"
        model = as_labels(model_labels(rng, truth, 0.15, 0.05)) if source == "merged" else None
        ratings = as_ratings(truth)[draw(rng, texts, self.human_share)]
        result = compare(texts, ratings, model, raters=1, random_sample=True)
        if not self.expect:
            tested = result.contrasts.query("source == @source").dropna(subset="p")
            family = self.labels * tested["group"].nunique()
            return (tested.query("group == 'G0'")["p"] * family < 0.05).mean()
        versus, margin = "rest" if self.versus == "rest" else "G1", self.gap if self.expect == "same" else None
        stated = [Hypothesis(str(label), "G0", versus, self.expect, margin) for label in range(BATCH)]
        return (hypotheses(result, stated, source)["p"] * 2 < 0.05).mean()


CASES = [
    Case(),
    Case(correlation=0.05),
    Case(expect="higher"),
    Case(expect="higher", correlation=0.05),
    Case((8, 8, 8, 8), 0.3, 0.1, 0.25, human_share=0.2),
    Case((8, 8, 8, 8), 0.3, 0.1, 0.15, "lower", human_share=0.2),
    Case((3, 20, 20), 0.3, 0.1, 0.35),
    Case((30, 4, 4), 0.2, 0.2, 0.2, "higher"),
    Case((10, 10, 10), 0.03, 0.1, 0.12),
    Case((20, 20, 20, 20, 20), 0.4, 0.05, 0.2, texts_per_place=5),
    Case((5, 20, 9), 0.3, 0.05, 0.2, "higher", "group"),
    Case((20, 4, 9), 0.3, 0.1, 0.2, "lower", "group"),
    Case(prevalence=0.3, correlation=0.05, gap=0.12, expect="same"),
    Case((12, 8, 8), 0.1, 0.05, 0.11, "same", "group"),
    Case((8, 8, 8, 8), 0.3, 0.05, 0.16, "same", human_share=0.2),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2000)
    repeats, rng, rows, apart = parser.parse_args().repeats, np.random.default_rng(0), [], []
    for case in CASES:
        predicted, simulated = case.predicted(), case.simulated(rng, repeats)
        design = f"{' + '.join(map(str, case.places))} of {case.texts_per_place}"
        inputs = [case.versus, case.expect or "not stated", case.prevalence, case.correlation, case.gap]
        rows.append([design, *inputs, case.human_share, f"{predicted:.1%}", f"{simulated:.1%}"])
        apart.append(abs(predicted - simulated))
    head = ["Places", "Versus", "Expect", "Prevalence", "Correlation", "Gap", "Human share", "Predicted", "Simulated"]
    print_table(head, rows)
    print(f"Furthest apart: {100 * max(apart):.1f} points")
    return int(max(apart) > 0.05)


if __name__ == "__main__":
    sys.exit(main())
