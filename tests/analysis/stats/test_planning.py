import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower

from analysis.stats import compare, pilot_inputs, plan
from benchmarks.simulate_planned_tests import Case
from benchmarks.simulate_verdicts import CITIES, TEXTS
from benchmarks.simulated_study import as_ratings, make_texts, true_labels
from labeling.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")
STUDY = {"places": 12, "texts_per_place": 50, "prevalence": 0.4, "correlation": 0.2, "gap": 0.2}


@pytest.mark.parametrize(("groups", "labels", "level"), [(2, 1, 0.05), (3, 2, 0.05 / 6)])
def test_with_every_text_rated_power_is_that_of_a_t_test_over_places(groups, labels, level):
    effect = 0.2 / np.sqrt(0.24 * (0.2 + 0.8 / 50))
    expected = TTestIndPower().power(effect, 12, level)
    assert plan(**STUDY, groups=groups, labels=labels).power.item() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    "case",
    [
        Case(),
        Case(correlation=0.05, expect="higher"),
        Case((8, 8, 8, 8), 0.3, 0.1, 0.25, human_share=0.2),
        Case((20, 4, 9), 0.3, 0.1, 0.2, "lower", "group"),
        Case(prevalence=0.3, correlation=0.05, gap=0.12, expect="same"),
    ],
    ids=["rest", "hypothesis", "corrected", "unequal pair", "same"],
)
def test_the_prediction_is_how_often_simulated_studies_reach_the_verdict(case):
    simulated = case.simulated(np.random.default_rng(0), 600)
    assert 0.2 < simulated < 0.9
    assert case.predicted() == pytest.approx(simulated, abs=0.06)


@pytest.mark.parametrize("groups", [2, 3, 5])
def test_the_planner_allows_for_as_many_tests_as_the_findings_make(groups):
    sizes = dict.fromkeys("ABCDE"[:groups], 4)
    texts = make_texts(sizes, 20)
    truth = true_labels(np.random.default_rng(0), texts, dict.fromkeys(sizes, 0.4), 0.1, 3)[1]
    result = compare(texts, as_ratings(truth), raters=1)
    made = [result.contrasts["family_size"].max(), result.tests.query("scope == 'general'")["p"].count()]
    assert plan(**STUDY, groups=groups, labels=3, versus=["rest", "group"]).n_tests.tolist() == made


def test_the_cost_counts_the_places_of_both_sides():
    row = plan(**STUDY, groups=6, versus="rest", other_places=39).iloc[0]
    assert (row.n_texts, row.n_rated, row.rater_hours) == (51 * 50, 51 * 50, 51 * 50 * 3 / 120)


def test_sameness_must_be_stated():
    with pytest.raises(UserError, match="stated hypothesis"):
        plan(**STUDY, expect="same")


def test_the_detectable_gap_has_eighty_percent_power():
    gap = plan(**STUDY, human_share=0.1).detectable_gap.item()
    assert plan(**STUDY | {"gap": gap}, human_share=0.1).power.item() == pytest.approx(0.8, abs=1e-3)


def test_more_ratings_and_a_better_model_give_more_power():
    table = plan(**STUDY, human_share=[0.1, 0.5, 1], miss_rate=[0.5, 0.1])
    assert table.power.is_monotonic_increasing and table.power[4] == table.power[5] > table.power[0] + 0.1
    assert table.rater_hours.tolist() == [3, 3, 15, 15, 30, 30]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"places": 2}, "at least 3 places"),
        ({"other_places": 2}, "at least 3 places"),
        ({"versus": "rest", "groups": 6, "other_places": 4}, "one place each"),
        ({"expect": "lower", "gap": 0.5}, "wider than 0.4"),
        ({"human_share": 0.01}, "20 rated texts"),
        ({"gap": 0.7}, "wider than 0.6"),
    ],
)
def test_a_study_that_would_get_no_test_has_no_power(change, reason):
    row = plan(**STUDY | change).iloc[0]
    assert np.isnan(row.power) and reason in row.note


@pytest.mark.parametrize(
    "change",
    [{"prevalence": 30}, {"places": 2.5}, {"human_share": 0}, {"gap": np.nan}, {"raters": "x"}]
    + [{"versus": "all"}, {"expect": "more"}, {"hypotheses": -1}, {"other_places": 0}, {"correlation_high": 2}],
)
def test_senseless_inputs_are_refused(change):
    with pytest.raises(UserError, match=next(iter(change))):
        plan(**STUDY | change)


def test_a_pilot_recovers_the_inputs_it_was_simulated_with():
    rng = np.random.default_rng(0)
    place = np.repeat(np.arange(1000), 20)
    mean = np.where(np.arange(1000) % 2, 0.2, 0.6)  # A gap between groups is no correlation within places.
    y = rng.random(len(place)) < rng.beta(9 * mean, 9 * (1 - mean))[place]
    f = y ^ (rng.random(len(y)) < np.where(y, 0.2, 0.05))
    texts = pd.DataFrame({"id": range(len(y)), "place": place, "region": place % 2})
    row = pilot_inputs(texts, texts[["id"]].assign(rater="rater1", x=y), texts[["id"]].assign(x=f), raters=1).iloc[0]
    inputs = row.drop(["label", "n_human", "note"]).to_dict()
    expected = {"places": 500, "texts_per_place": 20, "groups": 2, "prevalence": 0.4, "correlation": 0.1}
    expected |= {"correlation_high": 0.11, "miss_rate": 0.2, "false_alarm_rate": 0.05}
    assert inputs == pytest.approx(expected, abs=0.015)
    assert 0 < plan(**inputs).detectable_gap.item() < 0.1


@pytest.mark.parametrize("correlation", [0.05, 0.2])
def test_a_small_pilots_upper_bound_holds_where_its_estimate_does_not(correlation):
    truth = true_labels(np.random.default_rng(0), TEXTS, dict.fromkeys(CITIES, 0.3), correlation, 300)[1]
    pilots = pilot_inputs(TEXTS, as_ratings(truth).sample(180, random_state=0), raters=1)
    assert (pilots.correlation >= correlation).mean() < 0.6
    assert (pilots.correlation_high >= correlation).mean() > 0.84
    assert 0 < pilots.correlation_high.min() < pilots.correlation_high.median() < correlation + 0.15


def test_an_upper_bound_adds_cautious_figures_and_changes_no_other():
    row = plan(**STUDY | {"correlation": 0}, correlation_high=0.2).iloc[0]
    effect = 0.2 / np.sqrt(0.24 * (0.2 + 0.8 / 50))
    assert row.cautious_power == pytest.approx(TTestIndPower().power(effect, 12, 0.05), abs=0.01)
    assert row.power > 0.99 and row.detectable_gap < 0.2 < row.cautious_gap


def test_a_thin_pilot_says_what_it_cannot_supply():
    texts = pd.DataFrame({"id": [1, 2], "region": "A"})
    table = pilot_inputs(texts, None, pd.DataFrame({"id": [1, 2], "x": [0, 1], "y": 0, "z": np.nan}))
    np.testing.assert_array_equal(table.prevalence, [0.5, np.nan, np.nan])
    assert table[["places", "groups", "correlation", "miss_rate"]].isna().all(axis=None)
    assert "model's labels alone" in table.note[0] and "never varies" in table.note[1] and "No text" in table.note[2]
