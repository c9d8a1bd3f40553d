import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.power import TTestIndPower

from analysis.stats import pilot_inputs, plan
from labeling.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")
STUDY = {"places": 12, "texts_per_place": 50, "prevalence": 0.4, "correlation": 0.2, "gap": 0.2}


@pytest.mark.parametrize(("groups", "labels", "level"), [(2, 1, 0.05), (3, 2, 0.05 / 6)])
def test_with_every_text_rated_power_is_that_of_a_t_test_over_places(groups, labels, level):
    effect = 0.2 / np.sqrt(0.24 * (0.2 + 0.8 / 50))
    expected = TTestIndPower().power(effect, 12, level)
    assert plan(**STUDY, groups=groups, labels=labels).power.item() == pytest.approx(expected, abs=0.01)


def test_the_detectable_gap_has_eighty_percent_power():
    gap = plan(**STUDY, human_share=0.1).detectable_gap.item()
    assert plan(**STUDY | {"gap": gap}, human_share=0.1).power.item() == pytest.approx(0.8, abs=1e-3)


def test_more_ratings_and_a_better_model_give_more_power():
    table = plan(**STUDY, human_share=[0.1, 0.5, 1], miss_rate=[0.5, 0.1])
    assert table.power.is_monotonic_increasing and table.power[4] == table.power[5] > table.power[0] + 0.1
    assert table.rater_hours.tolist() == [3, 3, 15, 15, 30, 30]


@pytest.mark.parametrize(
    ("change", "reason"),
    [({"places": 2}, "at least 3 places"), ({"human_share": 0.01}, "20 rated texts"), ({"gap": 0.7}, "wider than 0.6")],
)
def test_a_study_that_would_get_no_test_has_no_power(change, reason):
    row = plan(**STUDY | change).iloc[0]
    assert np.isnan(row.power) and reason in row.note


@pytest.mark.parametrize(
    "change", [{"prevalence": 30}, {"places": 2.5}, {"human_share": 0}, {"gap": np.nan}, {"raters": "x"}]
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
    assert inputs == pytest.approx(expected | {"miss_rate": 0.2, "false_alarm_rate": 0.05}, abs=0.015)
    assert 0 < plan(**inputs).detectable_gap.item() < 0.1


def test_a_thin_pilot_says_what_it_cannot_supply():
    texts = pd.DataFrame({"id": [1, 2], "region": "A"})
    table = pilot_inputs(texts, None, pd.DataFrame({"id": [1, 2], "x": [0, 1], "y": 0, "z": np.nan}))
    np.testing.assert_array_equal(table.prevalence, [0.5, np.nan, np.nan])
    assert table[["places", "groups", "correlation", "miss_rate"]].isna().all(axis=None)
    assert "model's labels alone" in table.note[0] and "never varies" in table.note[1] and "No text" in table.note[2]
