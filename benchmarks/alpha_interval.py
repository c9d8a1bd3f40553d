"""Alpha with its interval, beside resampling with the krippendorff package, on simulated ratings of one label.

Run `python -m benchmarks.alpha_interval`. The package is timed on `--draws` resamples, and its time is scaled to 2,000.
It exits with 1 if Trigpoint is under 100 times as fast.
"""

import argparse
import sys
from time import process_time

import krippendorff
import numpy as np
import pandas as pd

from benchmarks.simulated_study import print_table
from labeling.reliability import agreement
from labeling.reliability.alpha import DRAWS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--places", type=int, default=4000)
    parser.add_argument("--texts-per-place", type=int, default=75)
    parser.add_argument("--draws", type=int, default=200)
    options = parser.parse_args()
    rng = np.random.default_rng(0)
    n = options.places * options.texts_per_place
    ticks = (rng.random((n, 1)) < 0.3) ^ (rng.random((n, 3)) < 0.1)
    ids = pd.Index(np.arange(n).astype(str))
    ratings = pd.DataFrame({"id": pd.Categorical.from_codes(np.arange(n).repeat(3), ids), "culture": ticks.ravel()})
    ratings["rater"] = pd.Categorical.from_codes(np.tile([0, 1, 2], n), ["rater1", "rater2", "rater3"])
    # The package gets the counts ready made, which is its quickest input.
    counts = np.column_stack([3 - ticks.sum(axis=1), ticks.sum(axis=1)])

    rows, ratios = [], []
    for places in (None, pd.Series(np.arange(n) // options.texts_per_place, ids)):
        start = process_time()
        row = agreement(ratings, places=places).iloc[0]
        ours = process_time() - start
        units = counts.reshape(n if places is None else options.places, -1, 2)
        start = process_time()
        resamples = (units[rng.integers(len(units), size=len(units))].reshape(-1, 2) for _ in range(options.draws))
        draws = [krippendorff.alpha(value_counts=each, level_of_measurement="nominal") for each in resamples]
        theirs = (process_time() - start) * DRAWS / options.draws
        bounds = (row[["alpha_low", "alpha_high"]], np.quantile(draws, [0.025, 0.975]))
        intervals = [f"{low:.4f} to {high:.4f}" for low, high in bounds]
        ratios.append(theirs / ours)
        rows.append([row["resampled"], f"{ours:.2f} s", f"{theirs:.0f} s", f"{ratios[-1]:.0f}", *intervals])
    print_table(
        ["Resampled", "Trigpoint", "Package", "Times as fast", "Trigpoint's interval", "Package's interval"], rows
    )
    return int(min(ratios) < 100)


if __name__ == "__main__":
    sys.exit(main())
