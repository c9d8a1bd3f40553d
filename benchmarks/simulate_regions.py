"""False positives and coverage in the 50-city design, with no true difference between regions.

Run `python -m benchmarks.simulate_regions`. It exits with 1 if a rate over all regions misses its bound, and also
lists any single region or pair that does.
"""

import argparse
import sys
from collections import defaultdict

import numpy as np
import pandas as pd

from analysis.stats import compare
from benchmarks.simulated_study import as_labels, as_ratings, draw, make_texts, model_labels, print_table, true_labels

CITIES = {"Africa": 11, "Asia": 13, "Europe": 12, "Latin America": 7, "North America": 5, "Oceania": 2}
# Per prevalence, the model's false alarms elsewhere and in Africa. It misses 15% of true ticks everywhere.
FALSE_ALARMS = {0.3: (0.05, 0.15), 0.03: (0.01, 0.05)}
CORRELATIONS = (0.02, 0.05, 0.1, 0.2)
BATCH = 100

FALSE_POSITIVES = {
    "t-test over texts": "human texts p",
    "`general`, p < 0.05": "human general p",
    "`general`, worst pair of regions": "worst human general p",
    "Biased model alone, Africa - Europe": "model gap p",
    "Merged `general`, p < 0.05": "merged general p",
    "Merged `general`, worst pair of regions": "worst merged general p",
}
COVERAGE = {
    "Model alone, Africa": "model these_places Africa",
    "Human where rated, else model, Africa": "patched these_places Africa",
    "Human sample alone, Africa": "sample these_places Africa",
    "Merged, Africa": "merged these_places Africa",
    "Merged, all regions": "merged these_places prevalence",
    "Merged, worst region": "worst merged these_places prevalence",
    "Merged, all differences": "merged these_places difference",
    "Merged, worst difference": "worst merged these_places difference",
    "Merged `general`, all regions": "merged general prevalence",
    "Merged `general`, worst region": "worst merged general prevalence",
    "Merged `general`, all differences": "merged general difference",
}


def one_batch(rng: np.random.Generator, prevalence: float, correlation: float, share: float) -> dict[str, pd.Series]:
    """Each measure's rate, by region or pair of regions."""
    texts = make_texts(CITIES, 50)
    rates, truth = true_labels(rng, texts, dict.fromkeys(CITIES, prevalence), correlation, BATCH)
    usual, biased = FALSE_ALARMS[prevalence]
    model = model_labels(rng, truth, 0.15, np.where(texts[["region"]] == "Africa", biased, usual))
    sampled = draw(rng, texts, share, minimum=20)
    full = compare(texts, as_ratings(truth), raters=1)
    partial = compare(texts, as_ratings(truth)[sampled], as_labels(model), raters=1, random_sample=True)
    patched = compare(texts, None, as_labels(np.where(sampled[:, None], truth, model)))
    listed = pd.DataFrame(rates).rename(columns=str).groupby(texts["region"]).mean().unstack()

    def target(rows: pd.DataFrame, scope: str, group: str) -> np.ndarray | float:
        """Scope `general` aims at the region's prevalence, and `these_places` at the listed cities' mean rate."""
        return (
            prevalence if scope == "general" else listed[list(zip(rows["label"], rows[group], strict=True))].to_numpy()
        )

    found = {}
    for result, source, scope in ((full, "human", "texts"), (full, "human", "general"), (partial, "merged", "general")):
        rows = result.tests.query("source == @source and scope == @scope").dropna(subset="p")
        found[f"{source} {scope} p"] = (
            (rows["p"] < 0.05).groupby([rows["group_a"], rows["group_b"]], observed=True).mean()
        )
    rows = partial.tests.query(
        "source == 'model' and scope == 'general' and group_a == 'Africa' and group_b == 'Europe'"
    )
    found["model gap p"] = pd.Series([(rows["p"] < 0.05).mean()])
    sources = {"model": (partial, "model"), "patched": (patched, "model"), "sample": (partial, "human")}
    for scope in ("these_places", "general"):
        for name, (result, source) in (sources | {"merged": (partial, "merged")}).items():
            rows = result.prevalence[(result.prevalence["source"] == source) & (result.prevalence["scope"] == scope)]
            aim = target(rows, scope, "group")
            covered = ((rows["low"] <= aim) & (aim <= rows["high"])).groupby(rows["group"]).mean()
            found |= {f"{name} {scope} prevalence": covered, f"{name} {scope} Africa": covered[["Africa"]]}
        rows = partial.tests.query("source == 'merged' and scope == @scope").dropna(subset="p")
        aim = target(rows, scope, "group_a") - target(rows, scope, "group_b")
        covered = (rows["low"] <= aim) & (aim <= rows["high"])
        found[f"merged {scope} difference"] = covered.groupby([rows["group_a"], rows["group_b"]], observed=True).mean()
    return found


def simulate(
    rng: np.random.Generator, prevalence: float, correlation: float, share: float, repeats: int
) -> dict[str, float]:
    batches = defaultdict(list)
    for _ in range(max(repeats // BATCH, 1)):
        for name, rates in one_batch(rng, prevalence, correlation, share).items():
            batches[name].append(rates)
    results = {}
    for name, parts in batches.items():
        rates = pd.concat(parts, axis=1).mean(axis=1)
        results |= {name: rates.mean(), f"worst {name}": rates.max() if name.endswith(" p") else rates.min()}
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2000)
    parser.add_argument("--share", type=float, default=0.1, help="the share of texts that are rated")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    cells = {
        f"{p:.0%}, {r}": simulate(rng, p, r, options.share, options.repeats) for p in FALSE_ALARMS for r in CORRELATIONS
    }
    for title, measures in (("False positives, %", FALSE_POSITIVES), ("Coverage, %", COVERAGE)):
        rows = [[name, *(f"{100 * cell[key]:.1f}" for cell in cells.values())] for name, key in measures.items()]
        print_table([title, *cells], rows)
    missed = [
        f"{name} at {where}: {rate:.1%}"
        for where, cell in cells.items()
        for name, rate in cell.items()
        if (name.endswith("general p") and rate > 0.06)
        or ("merged" in name and name.endswith(("prevalence", "difference")) and rate < 0.93)
    ]
    print("Over 6% false positives or under 93% coverage:", *(missed or ["none"]), sep="\n  ")
    return int(any(not line.startswith("worst") for line in missed))


if __name__ == "__main__":
    sys.exit(main())
