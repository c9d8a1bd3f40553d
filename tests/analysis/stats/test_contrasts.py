"""Each group against the rest, and hypotheses: against references, and in simulated studies with a known truth."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import ttost_ind

from analysis.stats import Hypothesis, compare, contrasts, hypotheses
from benchmarks import simulate_verdicts

REFERENCE = Path(__file__).parents[2] / "reference"
TEXTS = pd.read_csv(REFERENCE / "two_models.csv").drop(columns=["model", "template"])
RATINGS = TEXTS[["id", "economy", "history"]].assign(rater="rater1")
MEANS = TEXTS.groupby(["region", "place"])[["economy", "history"]].mean()


@pytest.fixture(scope="module")
def table():
    return contrasts(TEXTS, RATINGS, raters=1).set_index(["label", "group"])


def test_the_reference_values(table):
    expected = pd.read_csv(REFERENCE / "expected_contrasts.csv").query("table == 'contrasts'")
    expected = expected.set_index(["label", "group"])[["difference", "se", "df", "p"]]
    assert len(expected) == 6
    pd.testing.assert_frame_equal(
        table.loc[expected.index, expected.columns], expected, rtol=1e-9, check_index_type=False
    )


def test_the_family_is_every_label_and_group(table):
    assert table["p_adjusted"].tolist() == pytest.approx(multipletests(table["p"], method="holm")[1])


def test_the_overall_test_is_an_analysis_of_variance(table):
    for label, means in MEANS.items():
        expected = stats.f_oneway(*(own for _, own in means.groupby("region"))).pvalue
        assert table.loc[label, "p_any"].tolist() == pytest.approx([expected] * 3)


def test_what_is_ruled_out_is_the_far_end_of_a_90_percent_interval(table):
    row = table.loc["economy", "Asia"]
    assert row["ruled_out"] == pytest.approx(-stats.t.interval(0.9, row["df"], row["difference"], row["se"])[0])
    assert np.isnan(table.loc["history", "Europe"]["ruled_out"])


def test_two_groups_get_the_test_of_their_pair_and_count_once():
    found = compare(TEXTS[TEXTS["region"] != "Asia"], RATINGS, raters=1)
    pair = found.tests.query("scope == 'general'")
    for group, sign in (("Africa", 1), ("Europe", -1)):
        rows = found.contrasts[found.contrasts["group"] == group]
        assert (sign * rows["t"]).tolist() == pytest.approx(pair["t"].tolist())
        assert rows["p_adjusted"].tolist() == pytest.approx(pair["p_adjusted"].tolist())


def test_a_group_of_two_places_has_no_test_but_counts_in_the_rest():
    texts = TEXTS[(TEXTS["region"] != "Asia") | TEXTS["place"].isin(MEANS.loc["Asia"].index[:2])]
    rows = contrasts(texts, RATINGS, raters=1).query("label == 'economy'").set_index("group")
    assert pd.isna(rows.loc["Asia", "significant"]) and "a test needs 3" in rows.loc["Asia", "note"]
    others = texts[texts["region"] != "Africa"].groupby("place")["economy"].mean()
    assert rows.loc["Africa", "rest"] == pytest.approx(others.mean())


def test_hypotheses_are_their_own_family_and_can_be_contradicted(table):
    stated = [Hypothesis("economy", "Africa", expect="higher"), Hypothesis("history", "Europe", expect="lower")]
    found = hypotheses(compare(TEXTS, RATINGS, raters=1), [*stated, Hypothesis("economy", "Asia")])
    p = table.loc[[("economy", "Africa"), ("history", "Europe"), ("economy", "Asia")], "p"]
    assert found["p_adjusted"].tolist() == pytest.approx(multipletests(p, method="holm")[1])
    assert found["outcome"].tolist() == ["supported", "contradicted", "undecided"]


@pytest.mark.parametrize(("margin", "outcome"), [(0.2, "supported"), (0.05, "undecided")])
def test_sameness_takes_two_one_sided_tests(margin, outcome):
    found = hypotheses(compare(TEXTS, RATINGS, raters=1), [Hypothesis("economy", "Asia", "Europe", "same", margin)])
    expected = ttost_ind(MEANS.loc["Asia", "economy"], MEANS.loc["Europe", "economy"], -margin, margin, "unequal")[0]
    # Our degrees of freedom are capped at those for equal variances, so they can be a little lower.
    assert found["p"][0] == pytest.approx(expected, rel=0.1)
    assert found["outcome"][0] == outcome


def test_a_gap_clearly_past_the_margin_contradicts_sameness():
    found = hypotheses(compare(TEXTS, RATINGS, raters=1), [Hypothesis("history", "Europe", expect="same", margin=0.05)])
    assert found["outcome"][0] == "contradicted"


# These are the benchmark's own simulations, with fewer studies. Each bound is where a method that has the stated rate
# falls at under one seed in 200.
STUDIES = 40


@pytest.mark.parametrize(("correlation", "unplanned", "planned"), [(0.02, 0.70, 0.95), (0.05, 0.33, 0.78)])
def test_a_real_gap_in_the_largest_region_is_found(correlation, unplanned, planned):
    found = simulate_verdicts.power(STUDIES, correlation, "Asia")
    assert STUDIES * found["rest"] >= stats.binom.ppf(0.005, STUDIES, unplanned)
    assert STUDIES * found["planned"] >= stats.binom.ppf(0.005, STUDIES, planned)
    assert found["pairs"] < found["rest"]


def test_with_no_gap_few_studies_have_a_verdict_or_a_warning():
    wrong = simulate_verdicts.false_verdicts(STUDIES, 0.05, rated=0.25)
    for outcome in ("human", "merged", "warning"):
        assert round(STUDIES * wrong[outcome]) <= stats.binom.ppf(0.995, STUDIES, 0.06), outcome


def test_the_interval_of_a_rare_label_that_clusters_covers_it():
    assert min(simulate_verdicts.rare_label_coverage(500, 0.1).values()) >= 0.92
