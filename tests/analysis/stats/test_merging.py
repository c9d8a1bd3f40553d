from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from analysis.stats import compare

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = Path(__file__).parents[2] / "reference"
EXPECTED = pd.read_csv(REFERENCE / "expected_tests_and_merge.csv", index_col=["file", "statistic"])
EXPECTED = EXPECTED.value.fillna(EXPECTED.oracle_value)
FIGURES = ["estimate", "se", "df", "low", "high"]


def read(file):
    texts = pd.read_csv(REFERENCE / file).rename(columns={"item": "id", "city": "place"})
    if "human" in texts:
        return texts.assign(region="A", place="A1")
    return texts.assign(human=texts.human_full.where(texts.sampled == 1))


def run(texts, **options):
    ratings = pd.DataFrame({"id": texts.id, "rater": "rater1", "x": texts.human}).dropna()
    options = {"raters": 1, "design": texts, "random_sample": True} | options
    return compare(texts, ratings, pd.DataFrame({"id": texts.id, "x": texts.llm}), **options)


def merged(texts, scope="these_places", **options):
    return run(texts, **options).prevalence.query("source == 'merged' and scope == @scope").set_index("group")


def floor(texts, group):
    """What scope `general` adds to the variance between the places' corrected means, worked out text by text."""
    row, own = merged(texts, "general").loc[group], texts[texts.region == group]
    guess = row.model_weight * own.llm + (own.human - row.model_weight * own.llm).groupby(own.stratum).transform("mean")
    z = guess + ((own.human - guess) / own.human.notna().groupby(own.stratum).transform("mean")).fillna(0)
    return row.se**2 - z.groupby(own.place).mean().sem() ** 2


def test_every_value_for_two_clustered_regions():
    sampled = read("regions_clustered.csv")
    full = sampled.assign(human=sampled.human_full)
    found = {}
    for name, texts in {"full": full, "merged": sampled}.items():
        result = run(texts)
        for short, scope in {"these": "these_places", "general": "general"}.items():
            for group, row in merged(texts, scope).iterrows():
                found |= {f"{name}:lambda": row.model_weight, f"{name}:{group}:estimate": row.estimate}
                found[f"{name}:{group}:topup"] = floor(texts, group)
                values = {"se": row.se, "df": row.df, "lo": row.low, "hi": row.high}
                found |= {f"{name}:{group}:{short}:{key}": value for key, value in values.items()}
            row = result.tests.set_index(["source", "scope"]).loc["merged", scope]
            values = {"diff": row.difference, "se": row.se, "df": row.df, "p": row.p, "lo": row.low, "hi": row.high}
            found |= {f"{name}:A-B:{short}:{key}": value for key, value in values.items()}
    welch, student = (run(full, student=s).tests.set_index(["source", "scope"]) for s in (False, True))
    found |= {"full:text_welch_p": welch.p["human", "texts"], "full:text_student_p": student.p["human", "texts"]}
    found |= {f"full:city_welch_{key}": welch[key]["human", "general"] for key in ("t", "df", "p")}
    expected = {key: value for key, value in EXPECTED["regions_clustered.csv"].items() if ":CR" not in key}
    assert found == pytest.approx(expected, abs=1e-10)


@pytest.mark.parametrize("scope", ["texts", "these_places"])
def test_one_place_gives_ppi_pythons_estimate(scope):
    texts, expected = read("ppi_unclustered.csv"), EXPECTED["ppi_unclustered.csv"]
    row = merged(texts, scope).loc["A"]
    assert [row.model_weight, row.estimate, row.se] == pytest.approx(
        expected[["lambda", "estimate", "se_these"]].tolist()
    )
    # ppi-python weighs the unrated texts alone, divides by n, and gives a normal interval.
    lam, rest = row.model_weight * texts.human.isna().mean(), texts.llm[texts.human.isna()]
    se = np.hypot((lam * rest).sem(ddof=0), (texts.human - lam * texts.llm).sem(ddof=0))
    found = [se, row.estimate - 1.959963984540054 * se, row.estimate + 1.959963984540054 * se]
    assert found == pytest.approx(expected[["se_ppi_convention", "ppi_lo95", "ppi_hi95"]].tolist())


def test_a_sample_that_shows_no_error_keeps_a_floor():
    texts, expected = read("merge_rare.csv"), EXPECTED["merge_rare.csv"]
    row = merged(texts).loc["A"]
    found = [row.model_weight, row.estimate, row.se**2 - texts.llm.sem() ** 2, row.se, row.low, row.high]
    assert found == pytest.approx(expected[["lambda", "estimate", "topup", "se_these", "lo", "hi"]].tolist())
    assert "only 40 rated texts" in row.note and "Under 5 sampled texts have" in row.note


@pytest.mark.parametrize("student", [False, True])
def test_with_every_text_rated_merged_is_human(student):
    texts = read("regions_clustered.csv").groupby("place").head(3)
    result = run(texts.assign(human=texts.human_full), random_sample=False, student=student)
    for table in (result.prevalence.drop(columns=["model_weight", "rating_worth"]), result.tests):
        human, corrected = (
            table[table.source == s].drop(columns="source").reset_index(drop=True) for s in ("human", "merged")
        )
        pd.testing.assert_frame_equal(human, corrected)


def keep_first(texts, stratum, n):
    surplus = texts.index[(texts.stratum == stratum) & texts.human.notna()][n:]
    return texts.assign(human=texts.human.drop(surplus))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda t: t.assign(random=t.region == "B"), "not known to be a random sample"),
        (lambda t: keep_first(t, "A_x", 4), "needs 20 randomly drawn texts with all their ratings, and has 19"),
        (lambda t: keep_first(t, "A_y", 1), "under 2 rated texts"),
        (lambda t: keep_first(t, "A_y", 0), "under 2 rated texts"),
        (lambda t: t.assign(llm=t.llm.drop(0)), "no label for 1 text,"),
    ],
)
def test_a_group_is_refused_with_the_reason_and_the_others_stand(change, reason):
    result = run(change(read("regions_clustered.csv")))
    prevalence, tests = (table.query("source == 'merged'") for table in (result.prevalence, result.tests))
    refused = prevalence.query("group == 'A'")
    assert refused[FIGURES].isna().all(axis=None) and refused.note.str.contains(reason).all()
    assert prevalence.query("group == 'B'")[FIGURES].notna().all(axis=None)
    assert tests[["difference", "p", "significant"]].isna().all(axis=None) and tests.note.str.contains(reason).all()


def test_texts_rated_outside_the_draw_speak_only_for_themselves():
    texts = read("ppi_unclustered.csv").assign(random=True)
    picked = pd.DataFrame(
        {"id": range(1000, 1100), "llm": 0, "human": 1, "region": "A", "place": "A1", "random": False}
    )
    row = merged(pd.concat([texts, picked])).loc["A"]
    rest = row.model_weight * texts.llm.mean() + (texts.human - row.model_weight * texts.llm).mean()
    assert row.estimate == pytest.approx(0.8 * rest + 0.2)


def test_with_no_model_label_the_estimate_is_the_stratified_mean():
    texts = read("regions_clustered.csv").assign(llm=np.nan)
    expected = texts.groupby(["region", "stratum"]).human.mean().groupby("region").mean()
    assert merged(texts, "texts").estimate.tolist() == pytest.approx(expected.tolist())


def test_texts_with_no_place_count_only_in_scope_texts():
    texts = read("regions_clustered.csv")
    partly = texts.assign(place=texts.place.where(texts.place != "A1"))
    pd.testing.assert_frame_equal(merged(partly)[FIGURES], merged(texts[texts.place != "A1"])[FIGURES])
    pd.testing.assert_frame_equal(merged(partly, "texts")[FIGURES], merged(texts, "texts", cluster=None)[FIGURES])


def test_a_scale_merges_alike_in_any_unit():
    texts = read("merge_rare.csv")
    wide = texts.assign(llm=10 + 5 * texts.llm, human=10 + 5 * texts.human)
    row, expected = merged(wide).loc["A"], EXPECTED["merge_rare.csv"]
    assert (row.estimate, row.se) == pytest.approx((10 + 5 * expected["estimate"], 5 * expected["se_these"]))


def test_human_rows_warn_when_the_sample_does_not_stand_for_its_group():
    texts = read("regions_clustered.csv")
    for random, warning in ((False, "not known to be a random sample"), (True, "different rates")):
        assert run(texts, random_sample=random).prevalence.query("source == 'human'").note.str.contains(warning).all()
