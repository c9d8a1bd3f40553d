"""Correcting with the mean of several models' labels. The ratings are simulated, except HANNA's crowd workers'."""

import numpy as np
import pandas as pd
import pytest

from analysis.stats import adjusted, changes, compare, pilot_inputs
from benchmarks.simulated_study import as_labels, as_ratings, draw, make_texts, model_labels, true_labels
from labeling.errors import UserError

TEXTS = make_texts({"Africa": 10, "Europe": 10}, 100).assign(model=lambda t: t["id"] % 2, words=lambda t: t["id"] % 7)


@pytest.fixture(scope="module")
def simulated():
    """A fifth is rated, and five labellers each err on a quarter of the texts."""
    rng = np.random.default_rng(1)
    truth = true_labels(rng, TEXTS, {"Africa": 0.5, "Europe": 0.3}, 0.02, 1)[1]
    labellers = [as_labels(model_labels(rng, truth, 0.25, 0.25)) for _ in range(5)]
    return as_ratings(truth)[draw(rng, TEXTS, 0.2)], labellers


def test_a_text_scores_the_mean_of_the_models_that_labelled_it():
    texts = pd.DataFrame({"id": list("abcd"), "region": list("abcd")})
    first = pd.DataFrame({"id": list("abc"), "joy": [1, 1, 0], "tone": ["warm", "warm", "dry"], "depth": [1, 2, 5]})
    second = pd.DataFrame({"id": list("ba"), "joy": [None, 0], "tone": ["warm", "cold"], "depth": [4, 2]})
    for given in ([first, second], {"x": second, "y": first, "idle": first[:0]}):
        table = compare(texts, None, given).prevalence.pivot(index="group", columns="label", values="estimate")
        assert table.loc["d"].isna().all()
        assert table[:3].to_dict("list") == {
            "joy": [0.5, 1, 0],
            "warm": [0.5, 1, 0],
            "cold": [0.5, 0, 0],
            "dry": [0, 0, 1],
            "depth": [1.5, 3, 5],
        }


def test_errors_name_the_model():
    good = pd.DataFrame({"id": [0], "joy": [1]})
    with pytest.raises(UserError, match="labels of second have more than one row"):
        compare(TEXTS, None, {"first": good, "second": pd.concat([good, good])})
    with pytest.raises(UserError, match="list or dict of DataFrames"):
        compare(TEXTS, None, ["first", "second"])


def test_a_rating_is_worth_the_ratio_of_variances_and_more_with_the_mean(simulated):
    ratings, labellers = simulated

    def worth(given):
        table = compare(TEXTS, ratings, given, raters=1, random_sample=True).prevalence
        table = table.set_index(["source", "scope", "group"])
        assert table["rating_worth"].drop("merged", level="source").isna().all()
        found = table["rating_worth"]["merged"]
        assert found.tolist() == pytest.approx(((table["se"]["human"] / table["se"]["merged"]) ** 2).tolist())
        return found["texts"].mean()

    assert 1.1 < worth(labellers[0]) < 1.4 and worth(labellers) > 1.7


def test_ratings_that_never_vary_have_no_worth_to_give(simulated):
    ratings, labellers = simulated
    table = compare(TEXTS, ratings.assign(**{"0": 0}), labellers, raters=1, random_sample=True).prevalence
    assert table["estimate"].notna().all() and table["rating_worth"].isna().all()


@pytest.mark.parametrize(("function", "option"), [(changes, {"compare": "model"}), (adjusted, {"controls": ["words"]})])
def test_changes_and_adjusted_gaps_take_the_mean(simulated, function, option):
    ratings, labellers = simulated

    def gaps(given):
        table = function(TEXTS, ratings, given, raters=1, random_sample=True, **option)
        assert table.query("source == 'merged'")["difference"].notna().any()
        return table.query("source == 'model'")["difference"].to_numpy()

    assert gaps(labellers) == pytest.approx(np.mean([gaps(each) for each in labellers], axis=0))


def test_a_pilot_says_that_its_error_rates_are_an_average(simulated):
    ratings, labellers = simulated
    one, mean = (pilot_inputs(TEXTS, ratings, given, raters=1).iloc[0] for given in (labellers[0], labellers))
    assert mean["miss_rate"] == pytest.approx(0.25, abs=0.04)
    assert "average labeller" in mean["note"] and "average labeller" not in one["note"]


def test_on_hanna_the_mean_beats_the_typical_labeller(shared):
    folder = shared("data/hanna")
    stories, ratings, labels = (pd.read_csv(folder / f"{name}.csv") for name in ("stories", "ratings", "model_labels"))
    sample = ratings[ratings["id"].isin(stories.groupby("model").sample(24, random_state=0)["id"])]
    alone = [own.drop(columns="labelled_by") for _, own in labels.groupby("labelled_by")]

    def worth(given):
        table = compare(stories, sample, given, by="model", cluster="prompt_id", random_sample=True).prevalence
        return table["rating_worth"][table["scope"] == "general"].median()

    assert 1 < np.median([worth(each) for each in alone]) < worth(alone) < 1.6
