"""Changes and adjusted gaps, against R's clubSandwich, SciPy and statsmodels, and in simulation."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from analysis.stats import adjusted, changes
from benchmarks import simulate_changes
from labeling.errors import UserError

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
REFERENCE = Path(__file__).parents[2] / "reference"
TEXTS = pd.read_csv(REFERENCE / "two_models.csv")
RATINGS = TEXTS[["id", "economy", "history"]].assign(rater="rater1")
KEYS, FIGURES = ["label", "group", "versus"], ["difference", "se", "df", "p"]


def changed(texts=TEXTS, **options):
    return changes(texts, RATINGS, raters=1, compare="model", **options).set_index(KEYS)


def adjusted_for(*controls, texts=TEXTS, **options):
    return adjusted(texts, RATINGS, raters=1, controls=controls, **options).set_index(KEYS)


def by_place(texts=TEXTS):
    return texts.pivot_table("economy", ["region", "place"], "model").dropna()


@pytest.mark.parametrize(
    ("name", "make"), [("changes", changed), ("adjusted", lambda: adjusted_for("length", "template"))]
)
def test_the_reference_values(name, make):
    expected = pd.read_csv(REFERENCE / "expected_contrasts.csv", keep_default_na=False).query("table == @name")
    assert len(expected) == 4
    found = make().loc[list(expected[KEYS].itertuples(index=False)), FIGURES]
    assert found.to_numpy() == pytest.approx(expected[FIGURES].to_numpy(), rel=1e-8)


def test_the_change_against_the_rest_is_welchs_test_on_the_places_changes():
    change, row = by_place().eval("a - b"), changed().loc["economy", "Africa", "rest"]
    assert row["t"] == pytest.approx(
        stats.ttest_ind(change["Africa"], change.drop("Africa"), equal_var=False).statistic
    )
    gap = by_place().loc["Africa"].mean() - by_place().drop("Africa").mean()
    assert [row["estimate_a"], row["estimate_b"]] == pytest.approx(gap.tolist())


@pytest.mark.parametrize("by", ["region", "template", "model"])
def test_all_places_are_paired_once_whatever_the_groups(by):
    row, means = changed(by=by).loc["economy", "all", ""], by_place()
    assert (row["n_places"], row["p"]) == (21, pytest.approx(stats.ttest_rel(means["a"], means["b"]).pvalue))
    assert row["estimate_a"] == pytest.approx(means["a"].mean())


def test_a_place_that_lacks_a_condition_is_left_out_and_counted():
    texts = TEXTS[(TEXTS["place"] != "af0") | (TEXTS["model"] == "a")]
    row, means = changed(texts).loc["economy", "Africa", ""], by_place(texts).loc["Africa"]
    assert (row["n_places"], row["n_left_out"]) == (7, 1) and "Leaves out 1 place" in row["note"]
    assert row["p"] == pytest.approx(stats.ttest_rel(means["a"], means["b"]).pvalue)


def test_with_two_groups_the_gap_is_one_test():
    rows = changed(TEXTS[TEXTS["region"] != "Asia"]).xs("rest", level="versus")
    assert rows["family_size"].tolist() == [2] * 4
    assert rows.loc["economy", "p_adjusted"].nunique() == 1


def test_what_cannot_be_paired_is_refused_or_empty():
    with pytest.raises(UserError, match="within each place, and no text has one"):
        changed(TEXTS.drop(columns="place"))
    assert changed(TEXTS.assign(model="a")).empty
    assert changed(TEXTS.assign(model=TEXTS["region"] == "Africa"))["p"].isna().all()


def test_a_measure_is_paired_like_a_label():
    row = changes(TEXTS, compare="model", measures=["length"]).iloc[0]
    means = TEXTS.pivot_table("length", "place", "model")
    assert (row["source"], row["p"]) == ("measure", pytest.approx(stats.ttest_rel(means["a"], means["b"]).pvalue))


@pytest.mark.parametrize("by", ["region", "model"])
def test_the_adjusted_gap_is_that_of_weighted_least_squares(by):
    texts = TEXTS.assign(length=TEXTS["length"].mask(TEXTS.index % 9 == 0))
    kept, (first, second, *_) = texts.dropna(), sorted(set(TEXTS[by]))
    weights = 1 / kept.groupby("place")["id"].transform("size")
    row = adjusted_for("length", texts=texts, by=by).loc["history", first, second]
    for column, formula in (("difference", f"history ~ {by} + length"), ("raw", f"history ~ {by}")):
        assert row[column] == pytest.approx(-smf.wls(formula, kept, weights=weights).fit().params[f"{by}[T.{second}]"])
    assert "Leaves out 49 texts with no value of a control" in row["note"]


def test_a_controls_units_change_nothing():
    huge = adjusted_for("length", texts=TEXTS.assign(length=TEXTS["length"] * 1e9 + 1e12))
    assert huge[FIGURES].to_numpy() == pytest.approx(adjusted_for("length")[FIGURES].to_numpy())


@pytest.mark.parametrize(
    ("noise", "note"), [(0, "cannot be told apart"), (0.05, "all but determined"), (0.35, "barely overlap")]
)
def test_a_control_that_follows_the_group_is_named(noise, note):
    wealth = (TEXTS["region"] == "Africa") + noise * np.random.default_rng(0).normal(size=len(TEXTS))
    rows = adjusted_for("wealth", texts=TEXTS.assign(wealth=wealth)).loc["history"]
    assert note in rows.loc["Africa", "rest"]["note"] and rows.loc["Asia", "Europe"]["note"] == ""
    assert pd.isna(rows.loc["Africa", "rest"]["significant"]) == (noise == 0)


@pytest.mark.parametrize("simulate", [simulate_changes.false_changes, simulate_changes.false_adjusted_gaps])
def test_the_correction_removes_what_a_labeller_that_errs_more_on_one_model_invents(simulate):
    """Each rate is over 1,200 tests. The benchmark runs twenty times as many."""
    wrong = simulate(20, 0.05, rated=0.25)
    assert 0.02 < wrong["merged", "each"] < 0.075 < 0.1 < wrong["model", "each"]


def test_hanna(shared):
    folder = shared("data/hanna")
    stories, ratings = (pd.read_csv(folder / f"{name}.csv") for name in ("stories", "ratings"))
    table = changes(stories, ratings, compare="model", cluster="prompt_id")
    row = table.query("label == 'coherence' and a == 'Fusion' and b == 'GPT-2'").iloc[0]
    assert (round(row["difference"], 4), round(row["t"], 3)) == (-0.4236, -4.926)
