import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from analysis.stats.correlations import correlations, country_means
from analysis.stats.representation import representation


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
