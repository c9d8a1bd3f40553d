"""How often a label is falsely found to go with GDP. Run `python -m benchmarks.simulate_correlations`.

Each study has ten texts for every country with a GDP. All labels and ratings here are simulated.
"""

import numpy as np
import pandas as pd

from analysis.stats.corrected_texts import corrected_texts
from analysis.stats.correlations import correlations
from benchmarks.simulated_study import draw, model_labels, print_table
from labeling import geo

COUNTRIES = [country for country in geo.countries().values() if country.gdp_per_capita and country.subregion]
GDP = {country.code: float(country.gdp_per_capita or 0) for country in COUNTRIES}
TEXTS = pd.DataFrame(
    [(each.code, each.subregion, each.region, each.income_group) for each in COUNTRIES for _ in range(10)],
    columns=["country", "subregion", "region", "income_group"],
).assign(id=lambda frame: frame.index)
IN_AFRICA = (TEXTS["region"] == "Africa").to_numpy()
IS_POORER = TEXTS["income_group"].isin(["Low income", "Lower middle income"]).to_numpy()


def _correlated(means: pd.DataFrame) -> pd.DataFrame:
    """`means` has a row for each study, and a column for each country."""
    long = means.rename_axis("attribute").reset_index().melt("attribute", var_name="country", value_name="mean")
    return correlations(long.assign(model="", task=""), {"gdp": GDP})


def among_neighbours(n_studies: int, likeness: float, r: float = 0.0) -> pd.DataFrame:
    """A row of `correlations` for each study. Subregions account for the share `likeness` of the noise in the means."""
    rng, subregion = np.random.default_rng(1), pd.factorize(pd.Series([each.subregion for each in COUNTRIES]))[0]
    shared, own = rng.normal(size=(n_studies, subregion.max() + 1)), rng.normal(size=(n_studies, len(GDP)))
    noise = np.sqrt(likeness) * shared[:, subregion] + np.sqrt(1 - likeness) * own
    gdp = np.array(list(GDP.values()))
    means = pd.DataFrame(r * (gdp - gdp.mean()) / gdp.std() + np.sqrt(1 - r**2) * noise, columns=list(GDP))
    return _correlated(means)


def with_biased_labeller(n_studies: int, biased: np.ndarray, rated: float, gap: float = 0.0) -> dict[str, float]:
    """How often p < 0.05, for the model's labels taken at face value and for the corrected ones.

    The label is in 20% of texts, and `gap` more in poorer countries. The model misses 15% of ticks. It wrongly ticks
    5% of other texts, but 20% of the `biased` ones.
    """
    rng, names = np.random.default_rng(2), [str(n) for n in range(n_studies)]
    truth = rng.random((len(TEXTS), n_studies)) < 0.2 + gap * IS_POORER[:, None]
    ticks = model_labels(rng, truth, 0.15, np.where(biased, 0.2, 0.05)[:, None])
    sampled = np.column_stack([draw(rng, TEXTS, rated, 20) for _ in names])
    model, human = (pd.DataFrame(each, columns=names) for each in (ticks * 1.0, np.where(sampled, truth, np.nan)))
    found = corrected_texts(TEXTS, human, model, TEXTS[["id"]].assign(random=True))
    corrected = pd.DataFrame({name: each.values for name, each in found.items()})
    before, after = (_correlated(each.groupby(TEXTS["country"]).mean().T) for each in (model, corrected))
    return {"uncorrected": (before["p"] < 0.05).mean(), "corrected": (after["p_clustered"] < 0.05).mean()}


def main() -> None:
    rows = []
    for likeness, r in [(0, 0), (0.25, 0), (0.5, 0), (0.25, 0.4)]:
        table = among_neighbours(2000, likeness, r)
        found = [(table[p] < 0.05).mean() for p in ("p", "p_clustered")]
        covered = [(table[f"low{kind}"].le(r) & table[f"high{kind}"].ge(r)).mean() for kind in ("", "_clustered")]
        rows.append([f"{likeness:.0%}", r, *(f"{share:.1%}" for share in found + covered)])
    print_table(["Likeness", "True r", "p < 0.05", "Clustered", "Fisher's covers", "Clustered covers"], rows)
    rows = []
    for name, biased in (("Africa", IN_AFRICA), ("Poorer countries", IS_POORER)):
        for rated, gap in [(0.05, 0), (0.2, 0), (0.2, 0.15)]:
            shares = with_biased_labeller(500, biased, rated, gap)
            rows.append([name, f"{rated:.0%}", f"{100 * gap:.0f}", *(f"{share:.1%}" for share in shares.values())])
    print_table(["The model errs on", "Rated", "True gap, points", "Uncorrected", "Corrected"], rows)


if __name__ == "__main__":
    main()
