import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests

from analysis.stats import compare, compare_means
from labeling.codebook import Codebook, Label, Question
from labeling.errors import UserError

pytestmark = pytest.mark.filterwarnings("error")


def study(**regions):
    """Each region is a list of places, and each place a list of its texts' values."""
    rows = [(r, f"{r}{p}", x) for r, places in regions.items() for p, values in enumerate(places) for x in values]
    return pd.DataFrame(rows, columns=["region", "place", "x"]).rename_axis("id").reset_index()


def human(texts, labels=("x",), **options):
    return compare(texts, texts[["id", *labels]].assign(rater="rater1"), raters=1, **options)


def scoped(table):
    return table.set_index("scope")


def random_study(seed=0):
    rng = np.random.default_rng(seed)
    shares = {"Asia": 0.3, "Africa": 0.6, "Europe": 0.35}
    texts = study(**{r: [rng.binomial(1, p, rng.integers(5, 30)) for _ in range(7)] for r, p in shares.items()})
    return texts.assign(y=rng.binomial(1, 0.5, len(texts)), never=0)


@pytest.mark.parametrize("student", [False, True])
def test_scope_texts_is_scipys_t_test(student):
    texts = random_study()
    tests = human(texts, student=student).tests.query("scope == 'texts'")
    assert tests[["group_a", "group_b"]].to_numpy().tolist() == [
        ["Africa", "Asia"],
        ["Africa", "Europe"],
        ["Asia", "Europe"],
    ]
    for row in tests.itertuples():
        scipy = stats.ttest_ind(*(texts.x[texts.region == g] for g in (row.group_a, row.group_b)), equal_var=student)
        expected = (scipy.statistic, scipy.df, scipy.pvalue, *scipy.confidence_interval())
        assert (row.t, row.df, row.p, row.low, row.high) == pytest.approx(expected)


@pytest.mark.parametrize(("adjust", "method"), [("holm", "holm"), ("bh", "fdr_bh")])
def test_a_family_is_every_test_of_one_source_and_scope(adjust, method):
    tests = human(random_study(), ["x", "y", "never"], adjust=adjust).tests
    assert tests.query("label == 'never'").p_adjusted.isna().all()
    for _, family in tests.dropna(subset="p").groupby("scope", observed=True):
        assert family.p_adjusted.tolist() == pytest.approx(multipletests(family.p, method=method)[1])
        assert family.family_size.tolist() == [6] * 6


def test_general_degrees_of_freedom_are_capped():
    texts = study(A=[[4.9], [5], [5.1]], B=[[x] for x in range(12)])
    cap = (1 / 3 + 1 / 12) ** 2 / (1 / (9 * 2) + 1 / (144 * 11))
    assert scoped(compare_means(texts, ["x"]).tests).df["general"] == pytest.approx(cap)


def test_general_needs_these_places_to_be_significant():
    texts = study(A=[[1, 1, 0, 0]] * 4 + [[1, 1, 1, 0, 0]], B=[[1, 0, 0, 0]] * 5)
    general = scoped(human(texts).tests).loc["general"]
    assert general.p_adjusted < 0.05 and not general.significant and "listed places" in general.note


@pytest.mark.parametrize(
    ("places", "tested", "note"), [(1, 0, "Only 1"), (2, 0, "Only 2"), (4, 1, "Only 4"), (5, 1, "")]
)
def test_few_places(places, tested, note):
    texts = study(A=[[1, 0, n % 2] for n in range(places)], B=[[0, 0, n % 2] for n in range(8)])
    tests = scoped(human(texts).tests)
    assert tests.p.notna().tolist() == tests.significant.notna().tolist() == [True, True, tested]
    assert f"A: {note}" in tests.note["general"] if note else "A:" not in tests.note["general"]


@pytest.mark.parametrize("student", [False, True])
@pytest.mark.parametrize(("a", "b"), [(0, 0), (0, 1), (0.1, 0.1)])
def test_no_test_when_neither_group_varies(a, b, student):
    tests = compare_means(study(A=[[a] * 3] * 3, B=[[b] * 10] * 7), ["x"], student=student).tests
    assert tests[["t", "p", "p_adjusted", "low", "significant"]].isna().all(axis=None)
    assert tests.note.str.contains("neither group varies").all()


def test_a_label_never_seen_has_an_interval_from_the_count_of_texts():
    row = scoped(human(study(A=[[0] * 10] * 3)).prevalence).loc["texts"]
    t2 = stats.t.ppf(0.975, 29) ** 2
    assert (row.estimate, row.low, row.high) == pytest.approx((0, 0, t2 / (30 + t2)))


def test_places_of_one_text_take_their_groups_spread():
    prevalence = scoped(human(study(A=[[1], [0], [0], [1], [1]])).prevalence)
    assert prevalence.se.tolist() == pytest.approx([stats.sem([1, 0, 0, 1, 1])] * 3)
    assert "5 places with a single text" in prevalence.note["these_places"]


def test_a_group_of_one_text_has_an_estimate_and_no_test():
    result = human(study(A=[[1]], B=[[0, 1]] * 5), student=True)
    alone = result.prevalence.query("group == 'A'")
    assert (alone.estimate == 1).all() and alone.low.isna().all() and alone.note.str.startswith("Only").all()
    assert result.tests.p.isna().all()


def test_texts_with_no_place_or_no_group():
    texts = study(A=[[1, 0], [1, 1], [0, 0, 0, 0]], B=[[1, 0]], C=[[1, 1]])
    texts.loc[texts.place.isin(["A2", "B0"]), "place"] = None
    texts.loc[texts.region == "C", "region"] = ["", None]
    result = human(texts)
    table = result.prevalence.set_index(["scope", "group"])
    assert result.n_ungrouped == 2 and set(result.prevalence.group) == {"A", "B"}
    assert (table.estimate["texts", "A"], table.estimate["general", "A"]) == (3 / 8, 0.75)
    assert "4 texts with no place" in table.note["general", "A"]
    assert np.isnan(table.estimate["general", "B"]) and "only the test over texts" in table.note["general", "B"]
    assert set(human(texts.drop(columns="place")).tests.scope) == {"texts"}


def test_a_place_in_two_groups_counts_in_each_with_a_note():
    texts = study(A=[[1, 0], [1, 1], [0, 0]], B=[[0, 0], [1, 0], [0, 0]])
    general = scoped(human(texts.assign(place=texts.place.str[1])).tests).loc["general"]
    assert general.p == pytest.approx(stats.ttest_ind([0.5, 1, 0], [0, 0.5, 0], equal_var=False).pvalue)
    assert "share places" in general.note


def test_choices_are_labels_and_a_scale_is_a_mean():
    texts = study(A=[[1, 2, 5], [4, 4, 2]]).assign(tone=["warm", "cold", "warm", "warm", "warm", "cold"])
    tone = Question("tone", "one", "", tuple(Label(k, k) for k in ("warm", "cold", "flat")))
    scale = Question("x", "scale", "", tuple(Label(k, k) for k in "12345"))
    table = human(texts, ["x", "tone"], codebook=Codebook((tone, scale))).prevalence.query("scope == 'texts'")
    assert table.set_index("label").estimate.to_dict() == pytest.approx(
        {"warm": 2 / 3, "cold": 1 / 3, "flat": 0, "x": 3}
    )
    assert table.iloc[3][["low", "high"]].tolist() == pytest.approx(stats.ttest_1samp(texts.x, 0).confidence_interval())


def test_ties_score_a_half_and_are_counted_until_adjudicated():
    texts = study(A=[[0, 0, 0]])
    ratings = pd.DataFrame({"id": [0, 0, 1, 1, 2], "rater": list("ababa"), "x": [1, 0, 1, 1, 0]})
    row = compare(texts, ratings, raters=2).prevalence.iloc[0]
    assert (row.estimate, row.n_ties, row.n_human) == (0.75, 1, 2)
    row = compare(texts, ratings, raters=2, adjudications=pd.DataFrame({"id": ["0"], "x": [0]})).prevalence.iloc[0]
    assert (row.estimate, row.n_ties) == (0.5, 0)


def test_the_model_alone_gets_no_verdict():
    texts = random_study()
    result = compare(texts, None, texts[["id", "x"]])
    assert result.tests.p.notna().all() and result.tests.significant.isna().all()
    assert result.tests.note.str.startswith("Uncorrected").all() and result.prevalence.note.str.startswith("Unc").all()


@pytest.mark.parametrize("texts", [study(), study(A=[[1]]), study(A=[[1, 0]]).assign(region=None)])
def test_too_little_to_compare_gives_empty_tables(texts):
    labels = pd.DataFrame({"id": [0], "x": [1]})
    for result in (compare(texts), compare(texts, labels.assign(rater="rater1"), labels)):
        assert result.tests.empty and "p_adjusted" in result.tests and "estimate" in result.prevalence


def test_notes_for_many_groups_say_which_side_they_mean():
    tests = human(study(**{f"g{n:02}": [[0, 1]] * (1 + n % 2) for n in range(40)})).tests.query("scope == 'general'")
    assert len(tests) == 780
    assert tests.note.iloc[0].startswith("First group: Only 1 place") and "Second group: Only 2" in tests.note.iloc[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "planet"}, "no column 'planet'"),
        ({"cluster": "town"}, "no column 'town'"),
        ({"adjust": "x"}, "holm or bh"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(UserError, match=message):
        human(random_study(), **options)


def test_a_repeated_text_is_refused():
    with pytest.raises(UserError, match="more than one row with the id '7'"):
        compare(study(A=[[0, 1]]).assign(id=7))
