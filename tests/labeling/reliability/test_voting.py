from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.simulate_agreement import crowd
from labeling.codebook import Codebook, Label, Question
from labeling.errors import UserError
from labeling.reliability import compared_labels, consensus, majority
from labeling.reliability.dawid_skene import dawid_skene
from labeling.reliability.votes import Votes

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = Path(__file__).parents[2] / "reference"


def question(key, kind, *keys):
    return Question(key, kind, "", tuple(Label(k, k) for k in keys))


def ratings_of(**texts):
    rows = [(text, f"rater{r}", x) for text, answers in texts.items() for r, x in enumerate(answers)]
    return pd.DataFrame(rows, columns=["id", "rater", "x"])


def test_majority_of_ticks():
    ratings = ratings_of(lone=[1, 0, 0], two=[1, 1, 0], short=[1, 1], tie=[1, 1, 0, 0], unasked=[None] * 3)
    table = majority(ratings)
    assert table.x.tolist() == [0, 1, pd.NA, pd.NA, pd.NA]
    assert table.x_votes.tolist() == [1, 2, 2, 2, pd.NA]
    assert table.n_raters.tolist() == [3, 3, 2, 4, 3]
    np.testing.assert_array_equal(consensus(ratings).x, [0, 1, np.nan, 0.5, np.nan])


def test_each_text_may_need_its_own_number_of_raters():
    table = majority(ratings_of(a=[1, 1], b=[1, 1], c=[0]), raters=pd.Series({"b": 3, "a": 2}))
    assert table.x.tolist() == [1, pd.NA, 0]


@pytest.mark.parametrize("votes", list(permutations("XYZ")))
def test_three_different_choices_tie_in_any_order(votes):
    assert majority(ratings_of(a=votes)).x.isna().all()
    assert consensus(ratings_of(a=votes)).loc["a"].to_dict() == dict.fromkeys("XYZ", 1 / 3)


def test_a_plurality_is_no_majority():
    ratings = ratings_of(a="XXYZ", b="YYZ")
    assert majority(ratings).x.tolist() == [np.nan, "Y"]
    assert consensus(ratings).to_numpy().tolist() == [[0.5, 0.25, 0.25], [0, 1, 0]]


def test_a_scale_is_compared_by_its_mean():
    codebook = Codebook((question("x", "scale", "low", "mid", "high"),))
    ratings = ratings_of(a=["low", "low", "high"], b=[1, 2, 3])
    table = majority(ratings, codebook)
    assert table.x.tolist() == [1, pd.NA]
    assert table.x_mean.tolist() == consensus(ratings, codebook).x.tolist() == pytest.approx([5 / 3, 2])


def test_fractional_points_survive_float32():
    ratings = ratings_of(a=[0.1, 0.1, 0.3]).astype({"x": "float32"})
    assert majority(ratings, Codebook((question("x", "scale", "0.1", "0.3"),))).x.item() == 0.1


def test_a_decision_replaces_the_consensus_and_keeps_it_beside():
    ratings = ratings_of(a=[1, 1, 0, 0], b=[1, 1, 0], c=[1, 1, 1])
    decisions = pd.DataFrame({"id": ["c", "b", "a"], "x": [np.nan, 0, 1]})
    table = majority(ratings, adjudications=decisions)
    assert table.x.tolist() == consensus(ratings, adjudications=decisions).x.tolist() == [1, 0, 1]
    assert table.x_raters.tolist() == [pd.NA, 1, 1]


def test_choices_name_their_question_only_where_keys_collide():
    codebook = Codebook(
        (
            question("emotions", "many", "joy"),
            question("mood", "one", "joy", "calm", "no"),
            question("safe", "one", "no"),
        )
    )
    assert list(compared_labels(codebook)) == ["joy", "mood:joy", "calm", "mood:no", "safe:no"]


@pytest.mark.parametrize("method", ["majority", "dawid-skene"])
def test_no_ratings_give_an_empty_table_with_its_columns(method):
    codebook = Codebook((question("x", "one", "a", "b"), question("y", "scale", "1", "2")))
    table = majority(ratings_of(), codebook, method=method)
    assert table.empty and list(table) == ["id", "n_raters", "x", "x_votes", "y", "y_votes", "y_mean"]


def test_an_unknown_method_is_refused():
    with pytest.raises(UserError, match="majority or dawid-skene"):
        consensus(ratings_of(a=[1]), method="mode")


def test_dawid_skene_on_the_anaesthetists_of_1979(shared):
    item, rater, rating = pd.read_csv(shared("reference/dawid_skene_1979_a.csv")).to_numpy().T - 1
    fit = dawid_skene(Votes(item, rater, rating, 45, 4))
    expected = pd.read_csv(REFERENCE / "expected_agreement.csv").query("file == 'dawid_skene_1979_a.csv'")
    assert [*fit.priors, fit.log_likelihood] == pytest.approx(expected.value.tolist(), abs=1e-6)
    posteriors = pd.read_csv(REFERENCE / "expected_dawid_skene_a_posteriors.csv", index_col="item")
    np.testing.assert_allclose(fit.posteriors, posteriors, atol=1e-5)


@pytest.mark.parametrize(("name", "accuracy"), [("rte", 0.92), ("bluebird", 0.88)])
def test_dawid_skene_recovers_crowd_workers_true_answers(shared, name, accuracy):
    ratings = pd.read_csv(shared(f"data/ratings/{name}_labels.csv")).rename(columns={"item": "id", "worker": "rater"})
    truth = pd.read_csv(shared(f"data/ratings/{name}_truth.csv"), dtype={"item": str}).set_index("item").truth
    assert (consensus(ratings, method="dawid-skene").label[truth.index] == truth).mean() >= accuracy


def test_dawid_skene_settles_unanimous_labels_and_leaves_true_ties():
    assert majority(ratings_of(a=[0, 0, 0], b=[0, 0, 0], c=[0]), method="dawid-skene").x.tolist() == [0, 0, pd.NA]
    assert consensus(ratings_of(a=[0, 1], b=[0, 1]), raters=2, method="dawid-skene").x.tolist() == [0.5, 0.5]


@pytest.mark.parametrize(("n_raters", "texts_each", "truth"), [(45, 20, 0.03), (45, 20, 0.0), (3, 300, 0.03)])
def test_dawid_skene_reads_a_rare_label_as_rare_from_a_simulated_crowd(n_raters, texts_each, truth):
    rng = np.random.default_rng(0)
    read = [consensus(crowd(rng, n_raters, texts_each, truth), method="dawid-skene").x.mean() for _ in range(20)]
    assert np.mean(read) == pytest.approx(truth, abs=0.008)
