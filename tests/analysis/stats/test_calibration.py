"""`compare` keeps its error rates on simulated studies, in which the truth is known.

Each label is an independent repeat of the study, and each rate below takes one outcome from each repeat. So a count is
binomial, and its bounds follow from the nominal rate alone. `benchmarks/simulate_regions.py` is the long version.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

from analysis.stats import Comparison, compare

REPEATS = 1500
CITIES = {"Africa": 11, "Europe": 12}
TEXTS_PER_CITY = 50
PREVALENCE = 0.3  # in both regions, so there is no gap to find
CORRELATION = 0.1  # between two texts about one city
RATED_PER_REGION = 100
MODEL_MISSES = 0.15
MODEL_INVENTS = {"Africa": 0.2, "Europe": 0.05}

# A method that is right 95% of the time falls outside these counts at under one seed in 1,000.
FEWEST_ERRORS, MOST_ERRORS = binom.interval(0.999, REPEATS, 0.05)


@dataclass
class Simulation:
    all_rated: Comparison
    sample_rated: Comparison
    city_means: pd.DataFrame  # the mean of the listed cities' true rates, with a row per region and a column per label


def as_table(ticks):
    return pd.DataFrame(ticks.astype(np.float32)).rename(columns=str).rename_axis("id").reset_index()


@pytest.fixture(scope="module")
def simulation():
    rng = np.random.default_rng(0)
    region_of_city = np.repeat(list(CITIES), list(CITIES.values()))
    city = np.repeat(np.arange(len(region_of_city)), TEXTS_PER_CITY)
    texts = pd.DataFrame({"id": np.arange(len(city)), "place": city, "region": region_of_city[city]})

    strength = 1 / CORRELATION - 1
    city_rates = rng.beta(PREVALENCE * strength, (1 - PREVALENCE) * strength, (len(region_of_city), REPEATS))
    truth = rng.random((len(texts), REPEATS)) < city_rates[city]
    invents = texts["region"].map(MODEL_INVENTS).to_numpy(float)[:, None]
    model = rng.random(truth.shape) < np.where(truth, 1 - MODEL_MISSES, invents)
    # Each repeat draws its own sample, since the promised rates hold over samples. An empty cell was never asked.
    lots = pd.DataFrame(rng.random(truth.shape)).groupby(texts["region"]).rank()
    all_ratings = as_table(truth).assign(rater="simulated1")
    sample_ratings = as_table(np.where(lots <= RATED_PER_REGION, truth, np.nan)).assign(rater="simulated1")

    return Simulation(
        all_rated=compare(texts, all_ratings, raters=1),
        sample_rated=compare(texts, sample_ratings, as_table(model), raters=1, random_sample=True),
        city_means=pd.DataFrame(city_rates).rename(columns=str).groupby(region_of_city).mean(),
    )


def false_findings(comparison, source, scope):
    """By the unadjusted p, which is what a study of one label and two regions is judged by."""
    tests = comparison.tests
    p = tests.loc[(tests["source"] == source) & (tests["scope"] == scope), "p"]
    assert p.count() == REPEATS  # A test that was withheld must not pass for one that found nothing.
    return (p < 0.05).sum()


def missed_intervals(simulation, source, scope, region):
    """Scope `general` aims at the region's prevalence, and `these_places` at the listed cities' mean rate."""
    rows = simulation.sample_rated.prevalence
    rows = rows[(rows["source"] == source) & (rows["scope"] == scope) & (rows["group"] == region)].set_index("label")
    assert rows["low"].count() == rows["high"].count() == REPEATS
    truth = PREVALENCE if scope == "general" else simulation.city_means.loc[region, rows.index]
    return (~((rows["low"] <= truth) & (truth <= rows["high"]))).sum()


def test_scope_general_finds_a_gap_that_is_not_there_at_most_one_time_in_twenty(simulation):
    assert false_findings(simulation.all_rated, "human", "general") <= MOST_ERRORS
    assert false_findings(simulation.sample_rated, "merged", "general") <= MOST_ERRORS


def test_control_the_test_over_texts_finds_one_far_more_often(simulation):
    assert false_findings(simulation.all_rated, "human", "texts") > 3 * MOST_ERRORS


@pytest.mark.parametrize("region", CITIES)
@pytest.mark.parametrize("scope", ["general", "these_places"])
@pytest.mark.parametrize("source", ["human", "merged"])
def test_an_interval_misses_the_truth_one_time_in_twenty(simulation, source, scope, region):
    assert FEWEST_ERRORS <= missed_intervals(simulation, source, scope, region) <= MOST_ERRORS


@pytest.mark.parametrize("scope", ["general", "these_places"])
def test_control_the_biased_model_alone_misses_it_far_more_often(simulation, scope):
    assert missed_intervals(simulation, "model", scope, "Africa") > 3 * MOST_ERRORS
