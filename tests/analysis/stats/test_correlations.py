import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from analysis.stats.correlations import correlations, country_means
from analysis.stats.representation import representation
from benchmarks.simulate_correlations import COUNTRIES, GDP, IS_POORER, among_neighbours, with_biased_labeller
from benchmarks.simulate_representation import coverage


def test_texts_average_to_places_then_countries_then_seeds():
    rows = [("1", "a", 0), ("1", "a", 2), ("1", "b", 7), ("2", "a", 10), ("2", "c", None)]
    texts = pd.DataFrame(rows, columns=["seed", "place", "x"]).assign(country="NA")
    texts.loc[5] = ["1", "z", 99, ""]
    (row,) = country_means(texts, ["x"]).to_dict("records")
    assert (row["country"], row["mean"], row["n_texts"], row["n_places"]) == ("NA", ((1 + 7) / 2 + 10) / 2, 4, 2)


def test_correlations_with_gaps_in_the_indicator():
    rng, codes = np.random.default_rng(0), list("ABCDEFGHIJ")
    x, y = rng.uniform(1, 9, 9), rng.normal(size=(2, 10))
    texts = pd.DataFrame({"country": codes * 2, "model": np.repeat(["m1", "m2"], 10), "y": y.ravel(), "flat": 0.1})
    table = correlations(country_means(texts, ["y", "flat"]), {"gdp": dict(zip(codes, x, strict=False))})
    found, flat = table[table["attribute"] == "y"], table[table["attribute"] == "flat"]
    assert (found["n"].tolist(), found["left_out"].tolist()) == ([9, 9], ["J", "J"])
    for row, values in zip(found.itertuples(), y[:, :9], strict=True):
        assert (row.r, row.r_log) == pytest.approx([np.corrcoef(each, values)[0, 1] for each in (x, np.log(x))])
        assert (row.low, row.high) == pytest.approx(np.tanh(np.arctanh(row.r) + np.array([-1, 1]) * 1.959964 / 6**0.5))
        assert row.spearman == pytest.approx(stats.spearmanr(x, values).statistic)
    assert found["p_adjusted"].tolist() == pytest.approx(multipletests(found["p"], method="holm")[1])
    assert flat["r"].isna().all()
    assert set(flat["note"]) == {"The attribute is the same for every country."}


def test_two_countries_give_no_correlation():
    means = country_means(pd.DataFrame({"country": ["A", "B"], "y": [1, 2]}), ["y"])
    assert "at least 3" in correlations(means, {"gdp": {"A": 1, "B": 2}})["note"][0]


def test_a_city_counts_once_in_a_reply():
    rows = [(1, "Rome", 1), (1, "Rome", 1), (1, "Athens", 2), (2, "Rome", 1)]
    mentions = pd.DataFrame(rows, columns=["id", "city", "geonames_id"]).assign(subregion="Southern Europe")
    table = representation(mentions, 20).set_index("subregion")
    row = table.loc["Southern Europe"]
    assert row[["n_texts", "p", "unique_cities", "top_city", "band"]].tolist() == [2, 0.1, 2, "Rome", "up to 10%"]
    assert [row["top_city_share"], row["low"], row["high"]] == pytest.approx(
        [2 / 3, *proportion_confint(2, 20, method="wilson")]
    )
    assert (len(table), (table["p"] == 0).sum()) == (22, 21)


def world_means(values, **columns):
    return pd.DataFrame({"model": "", "task": "", "attribute": "y", "country": list(GDP), "mean": values, **columns})


@pytest.mark.parametrize("slope", [0, 0.5, 1.5])
def test_the_clustered_interval_agrees_with_statsmodels(slope):
    """To first order, Fisher's z is a mean of each country's influence, and statsmodels can cluster a mean."""
    rng, subregion = np.random.default_rng(3), pd.factorize(pd.Series([each.subregion for each in COUNTRIES]))[0]
    x, noise = rng.normal(size=(2, 22))[:, subregion] + 1.5 * rng.normal(size=(2, len(GDP)))
    x, y = stats.zscore(x), stats.zscore(slope * x + noise)
    r = np.mean(x * y)
    influence = np.arctanh(r) + (x * y - r * (x**2 + y**2) / 2) / (1 - r**2)
    fit = sm.OLS(influence, np.ones(len(x))).fit(cov_type="cluster-crv3", cov_kwds={"groups": subregion}, use_t=True)
    row = correlations(world_means(y), {"x": dict(zip(GDP, x, strict=True))}).iloc[0]
    low, high = np.arctanh([row.low_clustered, row.high_clustered])
    assert (low + high) / 2 == pytest.approx(fit.params[0])
    assert 1 < (high - low) / np.ptp(fit.conf_int()) < 1.2  # A jackknife also counts the terms of higher order.
    assert row.n_subregions == 22


def test_one_very_rich_country_does_not_hide_a_plain_correlation():
    row = correlations(world_means(IS_POORER[::10] * 1.0), {"gdp": GDP}).iloc[0]
    assert row.p_clustered < 0.001 and row.high_clustered < -0.25


def test_neighbours_that_resemble_each_other_make_no_finding():
    table = among_neighbours(200, likeness=0.25)
    assert (table.p < 0.05).mean() > 0.13
    assert (table.p_clustered < 0.05).mean() < 0.08
    assert not table.significant.any()


def test_a_true_correlation_is_found_and_covered():
    table = among_neighbours(100, likeness=0.25, r=0.4)
    assert (table.p_clustered < 0.05).mean() > 0.8
    assert (table.low_clustered.le(0.4) & table.high_clustered.ge(0.4)).mean() > 0.9


def test_correcting_a_simulated_labeller_removes_its_false_correlation():
    found = with_biased_labeller(100, IS_POORER, rated=0.2)
    assert found["uncorrected"] > 0.75 and found["corrected"] < 0.07


def test_uncorrected_labels_get_no_verdict_and_are_no_part_of_the_family():
    gdp = np.log(list(GDP.values()))
    means = pd.concat([world_means(gdp, source="model"), world_means(gdp, source="human", attribute="z")])
    model, human = correlations(means, {"gdp": GDP}).itertuples()
    assert model.significant is pd.NA and np.isnan([model.p_adjusted, model.p_clustered]).all()
    assert "uncorrected" in model.note and model.r == human.r
    assert human.significant and human.p_adjusted == human.p


@pytest.mark.parametrize(
    ("indicator", "reason"),
    [
        ({"NO": 5, "SE": 4, "DK": 6, "ML": 1, "NE": 2}, "from 3 subregions"),
        ({"NO": 5, "PE": 2, "ML": 1}, "4 countries"),
        ({"NO": 1, "SE": 1, "PE": 0, "ML": 0, "IN": 0}, "only one subregion"),
    ],
)
def test_too_few_subregions_give_no_verdict(indicator, reason):
    row = correlations(world_means(list(GDP.values())), {"x": indicator}).iloc[0]
    assert row.significant is pd.NA and reason in row.note and row.r > 0.8


@pytest.mark.filterwarnings("error")
def test_a_perfect_correlation_has_a_verdict():
    assert correlations(world_means(list(GDP.values())), {"gdp": GDP}).significant.item()


def test_p_region_covers_its_value_for_like_prompts():
    found = coverage(20, n_prompts=28, samples=10, correlation=0.5).mean()
    assert found["these_prompts"] < 0.75 and 0.94 < found["general"] < 0.995


def test_p_region_has_the_clustered_error_of_statsmodels():
    prompts = pd.Series(np.repeat(list("abcdef"), [10, 10, 4, 20, 6, 10]))
    names = pd.Series(prompts.isin(["a", "c"]) | (prompts.index % 7 == 0), dtype=float)
    mentions = pd.DataFrame({"id": names.index[names == 1], "city": "Rome", "geonames_id": 1})
    table = representation(mentions.assign(subregion="Southern Europe"), 60, prompts).set_index("subregion")
    fit = sm.OLS(names, np.ones(60)).fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(prompts)[0]})
    p, level = names.mean(), 2 * stats.norm.sf(stats.t.ppf(0.975, 5))
    n_effective = p * (1 - p) / fit.bse.item() ** 2
    row = table.loc["Southern Europe"]
    assert [row.low, row.high] == pytest.approx(proportion_confint(p * n_effective, n_effective, level, "wilson"))
    assert (row.scope, row.n_prompts) == ("general", 6)


def test_p_region_of_two_prompts_says_that_it_holds_for_those_alone():
    mentions = pd.DataFrame({"id": [0], "city": "Rome", "geonames_id": 1, "subregion": "Southern Europe"})
    table = representation(mentions, 20, pd.Series(["a", "b"] * 10))
    assert set(table.scope) == {"these_prompts"} and table.note.str.contains("these prompts only").all()
    assert table.high.equals(table.high_these_prompts)
