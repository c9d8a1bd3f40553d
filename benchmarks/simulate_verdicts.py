"""How often the verdicts find a real gap, and how often a false one. Run `python -m benchmarks.simulate_verdicts`.

Each study has the erasure paper's 50 cities, 50 texts for each and twelve labels, and goes through `compare`.
"""

import argparse
from collections import Counter

import numpy as np

from analysis.stats import Hypothesis, compare, hypotheses
from benchmarks.simulate_regions import CITIES
from benchmarks.simulated_study import as_labels, as_ratings, draw, make_texts, model_labels, print_table, true_labels

TEXTS = make_texts(CITIES, 50)
PREVALENCES = [0.1, 0.03, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.8]  # label "0" is the one with a gap


def labels(rng: np.random.Generator, correlation: float, higher_in: str = "") -> np.ndarray:
    """Label "0" is in 10% of texts, or in 20% of those of the region `higher_in`."""
    rates = [dict.fromkeys(CITIES, prevalence) for prevalence in PREVALENCES]
    rates[0][higher_in] = 0.2
    return np.hstack([true_labels(rng, TEXTS, rate, correlation, 1)[1] for rate in rates])


def power(n_studies: int, correlation: float, region: str) -> dict[str, float]:
    planned = [Hypothesis("0", region, expect="higher"), Hypothesis("7", "Europe", expect="lower")]
    rng, found = np.random.default_rng(1), Counter[str]()
    for _ in range(n_studies):
        result = compare(TEXTS, as_ratings(labels(rng, correlation, region)), raters=1)
        pairs = result.tests.query("label == '0' and scope == 'general' and (group_a == @region or group_b == @region)")
        found["pairs"] += pairs["significant"].any()
        found["rest"] += result.contrasts.query("label == '0' and group == @region")["significant"].any()
        found["planned"] += hypotheses(result, planned)["outcome"][0] == "supported"
    return {name: count / n_studies for name, count in found.items()}


def false_verdicts(n_studies: int, correlation: float, rated: float) -> dict[str, float]:
    """No label has a gap. The model misses 15% of ticks, and wrongly ticks 5% of other texts, but 15% in Africa."""
    rng, wrong = np.random.default_rng(2), Counter[str]()
    false_alarm = np.where(TEXTS["region"] == "Africa", 0.15, 0.05)[:, None]
    # Conditions that have no effect, for the checks to pass over.
    texts = TEXTS.assign(model=TEXTS["id"] % 2, template=TEXTS["id"] % 5)
    for _ in range(n_studies):
        truth = labels(rng, correlation)
        ratings = as_ratings(truth)[draw(rng, texts, rated, minimum=20)]
        model = as_labels(model_labels(rng, truth, 0.15, false_alarm)) if rated < 1 else None
        texts["words"] = rng.integers(50, 300, len(texts))
        result = compare(texts, ratings, model, raters=1, random_sample=True, pairs=False)
        for source, rows in result.contrasts.groupby("source"):
            wrong[source] += rows["significant"].any()
        wrong["warning"] += len(result.checks) > 0
    return {name: count / n_studies for name, count in wrong.items()}


def rare_label_coverage(n_studies: int, correlation: float) -> dict[str, float]:
    """By region, how often the `general` interval of a fully rated 3% label holds 3%."""
    truth = true_labels(np.random.default_rng(3), TEXTS, dict.fromkeys(CITIES, 0.03), correlation, n_studies)[1]
    rows = compare(TEXTS, as_ratings(truth), raters=1).prevalence.query("scope == 'general'")
    return ((rows["low"] <= 0.03) & (rows["high"] >= 0.03)).groupby(rows["group"]).mean().to_dict()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    count, correlations = parser.parse_args().studies, (0.02, 0.05)

    def row(name: str, shares: list[float]) -> list[str]:
        return [name, *(f"{100 * share:.1f}" for share in shares)]

    tests = {"pairs": "Any of its pairs", "rest": "Against the rest", "planned": "One of two hypotheses"}
    for region in ("Asia", "Africa"):
        found = [power(count, correlation, region) for correlation in correlations]
        rows = [row(name, [each[key] for each in found]) for key, name in tests.items()]
        title = f"Finds the gap of a region of {CITIES[region]} cities, %"
        print_table([title, *(f"Correlation {each}" for each in correlations)], rows)

    rows = []
    for rated in (1, 0.25, 0.1):
        wrong = [false_verdicts(count // 2, correlation, rated) for correlation in correlations]
        outcomes = {"human": "Raters", "merged": "Corrected", "warning": "Any check speaks"}
        rows += [
            row(f"{name}, {rated:.0%} rated", [each[key] for each in wrong])
            for key, name in outcomes.items()
            if key in wrong[0]
        ]
    print_table(["Studies with a false verdict, %", *(f"Correlation {each}" for each in correlations)], rows)

    clustering = (0.02, 0.05, 0.1, 0.2)
    covered = [rare_label_coverage(2 * count, correlation) for correlation in clustering]
    rows = [row(f"{region} ({CITIES[region]} cities)", [each[region] for each in covered]) for region in CITIES]
    print_table(["A 3% label is covered, %", *(f"Correlation {each}" for each in clustering)], rows)


if __name__ == "__main__":
    main()
