from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.inter_rater import cohens_kappa

from analysis.stats import alt_test, model_check
from labeling.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = Path(__file__).parents[2] / "reference"


def check(human, model, region="A", **options):
    texts = pd.DataFrame({"id": range(len(human)), "region": region})
    ratings = pd.DataFrame({"id": texts.id, "rater": "rater1", "x": human})
    return model_check(texts, ratings, pd.DataFrame({"id": texts.id, "x": model}), raters=1, **options).set_index(
        "group"
    )


def frames(wide):
    ratings = wide.drop(columns="llm").melt("id", var_name="rater", value_name="x")
    return wide[["id"]].assign(region="A"), ratings, pd.DataFrame({"id": wide.id, "x": wide.llm})


@pytest.mark.parametrize("epsilon", [0, 0.1, 0.2])
def test_alt_test_reference_values(epsilon):
    texts, ratings, model = frames(pd.read_csv(REFERENCE / "alt_test.csv").rename(columns={"item": "id"}))
    expected = pd.read_csv(REFERENCE / "expected_alt_test.csv").query("epsilon == @epsilon")
    found = alt_test(ratings, model, epsilon=epsilon)[["n", "rater_lead", "advantage", "p", "p_adjusted"]]
    np.testing.assert_allclose(found, expected[["n", "mean_d", "rho", "p", "p_by"]], rtol=1e-9)
    table = model_check(texts, ratings, model, epsilon=epsilon)
    np.testing.assert_allclose(
        table[["winning_rate", "advantage"]], expected[["winning_rate", "advantage_probability"]][:2]
    )
    assert table.passes.tolist() == [epsilon > 0] * 2


def test_alt_test_on_a_scale_compares_root_mean_square_errors():
    points = np.random.default_rng(0).integers(1, 6, (80, 4))
    _, ratings, model = frames(pd.DataFrame(points, columns=["a", "b", "c", "llm"]).assign(id=range(80)))
    rater, judge = (np.sqrt(((points[:, [j]] - points[:, 1:3]) ** 2).mean(axis=1)) for j in (0, 3))
    assert alt_test(ratings, model).p[0] == pytest.approx(
        stats.ttest_1samp(np.sign(judge - rater), 0.1, alternative="less").pvalue
    )


def test_a_pass_that_the_trivial_judge_shares_is_called_out():
    rng = np.random.default_rng(0)
    ticks = (rng.random((300, 1)) < 0.03) ^ (rng.random((300, 3)) < 0.03)
    wide = pd.DataFrame(ticks.astype(int), columns=list("abc")).assign(id=range(300), llm=0)
    texts, ratings, model = frames(wide)
    table = model_check(texts, ratings, {"silent": model, "eager": model.assign(x=1)}).query("group == 'all'")
    assert table.model.tolist() == ["silent", "eager"] and table.passes.tolist() == [True, False]
    assert table.baseline_advantage.tolist() == [table.advantage.iloc[0]] * 2
    assert "a pass says little" in table.note.iloc[0] and "no precision" in table.note.iloc[0]


@pytest.mark.parametrize(("n", "raters"), [(29, 0), (30, 2)])
def test_a_rater_needs_thirty_texts(n, raters):
    row = model_check(*frames(pd.DataFrame({"id": range(n), "a": 1, "b": 1, "llm": 1})), raters=2).iloc[0]
    assert row.n_raters == raters and ("No alt-test" in row.note) == np.isnan(row.winning_rate) == (not raters)


def test_precision_recall_and_kappa_of_a_tick():
    table = check([1] * 25 + [0] * 25, [1] * 20 + [0] * 5 + [1] * 10 + [0] * 15, region=["A"] * 40 + [None] * 10)
    assert table.loc["all", ["n", "precision", "recall", "kappa", "error_rate"]].tolist() == pytest.approx(
        [50, 2 / 3, 0.8, 0.4, 0.3]
    )
    assert table.n["A"] == 40


def test_choices_average_and_a_scale_weighs_its_kappa():
    row = check(list("aaabbc"), list("aabbbb")).loc["all"]
    assert (row.precision, row.recall) == pytest.approx(((1 + 0.5) / 2, (2 / 3 + 1 + 0) / 3))
    human = np.random.default_rng(0).integers(1, 6, 200)
    model = np.clip(human + np.random.default_rng(1).integers(-1, 3, 200), 1, 5)
    expected = cohens_kappa(pd.crosstab(human, model).to_numpy(), wt="quadratic").kappa
    table = check(human, model)
    assert table.kappa.tolist() == pytest.approx([expected] * 2)
    assert table.error_rate["all"] == pytest.approx((human != model).mean())


def test_a_group_where_the_model_errs_more_is_flagged():
    model = np.zeros(300)
    model[[*range(25), 100, 101, 102, 200, 201, 202]] = 1
    table = check(np.zeros(300), model, np.repeat(list("ABC"), 100))
    assert table.errs_more.tolist() == [False, True, False, False]
    assert "ticks 25% of the texts that raters did not, against 3% elsewhere" in table.note["A"]


def test_a_label_that_is_merely_commoner_in_a_group_raises_no_flag():
    human = np.repeat([1, 0, 1, 0], [400, 100, 40, 460])
    table = check(human, human * (np.arange(1000) % 2), np.repeat(["A", "B"], 500))
    assert table.error_rate["A"] == pytest.approx(10 * table.error_rate["B"]) and not table.errs_more.any()


def test_ties_unlabelled_texts_and_other_studies_texts_are_left_out():
    texts, ratings, model = frames(pd.DataFrame({"id": range(4), "a": 1, "b": [1, 0, 1, 1], "llm": [1, 1, None, 1]}))
    assert model_check(texts[:3], ratings, model, raters=2).n.tolist() == [1, 1]


@pytest.mark.parametrize("answers", [[0, 1], ["a", "b"], [1, 5]])
def test_no_ratings_give_rows_with_the_reason(answers):
    texts, ratings, model = frames(pd.DataFrame({"id": range(2), "a": answers, "llm": answers}))
    table = model_check(texts, ratings[:0], model)
    assert table.n.tolist() == [0, 0] and table.note.str.startswith("No text has").all()
    assert model_check(texts, ratings, {}).empty


def test_a_senseless_epsilon_is_refused():
    with pytest.raises(UserError, match="Epsilon is 10"):
        check([1], [1], epsilon=10)
