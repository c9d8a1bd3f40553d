"""How often p(region)'s intervals cover, for like prompts. Run `python -m benchmarks.simulate_representation`."""

import numpy as np
import pandas as pd

from analysis.stats.representation import representation
from benchmarks.simulated_study import print_table
from labeling import geo

SHARES = np.geomspace(0.6, 0.005, len(geo.subregions()))


def coverage(n_studies: int, n_prompts: int, samples: int, correlation: float) -> pd.DataFrame:
    """By subregion, for each interval. Each prompt has its own chance of bringing up each subregion."""
    rng, strength, covered = np.random.default_rng(1), 1 / correlation - 1, []
    prompts = pd.Series(np.repeat(np.arange(n_prompts), samples))
    for _ in range(n_studies):
        chances = rng.beta(SHARES * strength, (1 - SHARES) * strength, (n_prompts, len(SHARES)))[prompts]
        reply, subregion = np.nonzero(rng.random(chances.shape) < chances)
        mentions = pd.DataFrame({"id": reply, "subregion": np.array(geo.subregions())[subregion]})
        table = representation(mentions.assign(city="Somewhere", geonames_id=subregion), len(prompts), prompts)
        covered.append(
            [table[f"low{end}"].le(SHARES) & table[f"high{end}"].ge(SHARES) for end in ("_these_prompts", "")]
        )
    return pd.DataFrame(np.mean(covered, axis=0).T, columns=["these_prompts", "general"])


def main() -> None:
    rows = []
    for case in [(28, 10, 0.01), (28, 10, 0.5), (7, 40, 0.1), (7, 40, 0.5)]:
        found = coverage(300, *case)
        rows.append([*case, *(f"{share:.0%}" for share in [*found.mean(), found["general"].min()])])
    print_table(["Prompts", "Replies to each", "Correlation", "Over replies", "Clustered", "Its worst subregion"], rows)


if __name__ == "__main__":
    main()
