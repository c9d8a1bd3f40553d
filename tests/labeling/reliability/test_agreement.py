from fractions import Fraction
from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from statsmodels.stats.inter_rater import aggregate_raters, fleiss_kappa

from labeling.codebook import Codebook, Label, Question
from labeling.errors import UserError
from labeling.reliability import agreement, cohen_kappa
from labeling.reliability.alpha import alpha, masi_distances

pytestmark = pytest.mark.filterwarnings("error")
REFERENCE = Path(__file__).parents[2] / "reference"
EXPECTED = pd.read_csv(REFERENCE / "expected_agreement.csv").dropna(subset="file")
EXPECTED = EXPECTED[~EXPECTED.file.str.startswith("dawid")]


def book(kind, keys, key="x"):
    return Codebook((Question(key, kind, "", tuple(Label(str(k), str(k)) for k in keys)),))


def long(rows):
    """A rating for each answer in a row per text."""
    given = [(text, f"rater{r}", x) for text, row in enumerate(rows) for r, x in enumerate(row) if not pd.isna(x)]
    return pd.DataFrame(given, columns=["id", "rater", "x"])


def published(file):
    table = pd.read_csv(REFERENCE / file)
    if "cat1" in table:
        return long([np.repeat(range(1, 6), row) for row in table.iloc[:, 1:].to_numpy()])
    if "count" in table:
        return long(table[["rater_a", "rater_b"]].to_numpy().repeat(table["count"], axis=0))
    if "items" in table:
        return long([[1] * yes + [0] * no for yes, no, items in table.to_numpy() for _ in range(items)])
    return long(table.iloc[:, 1:].to_numpy())


def computed(file, statistic):
    if statistic == "alpha_masi":
        sets = pd.read_csv(REFERENCE / file)
        ticks = sets.labels.str.get_dummies().drop(columns="NONE", errors="ignore")
        table = agreement(ticks.assign(id=sets.unit, rater=sets.rater), book("many", ticks.columns, "themes"))
        return table.set_index("label").alpha["themes"]
    ratings = published(file)
    values = sorted(set(ratings.x.astype(int)))
    if statistic == "cohen_kappa":
        return cohen_kappa(ratings).kappa.item()
    if statistic in ("alpha_interval", "alpha_ratio"):  # No question has these levels; they check other distances.
        v = np.array(values, dtype=float)
        distances = ((v[:, None] - v) / (v[:, None] + v if statistic == "alpha_ratio" else 1)) ** 2
        counts = pd.crosstab(ratings.id, ratings.x).to_numpy()
        counts = counts[counts.sum(axis=1) > 1]
        return alpha(sparse.csr_array(counts), distances, np.full(len(counts), -1), 0).estimate
    column = {"fleiss": "fleiss_kappa", "gwet": "ac1", "alpha": "alpha"}[statistic.split("_")[0]]
    return agreement(ratings, book("scale" if statistic == "alpha_ordinal" else "one", values))[column].item()


@pytest.mark.parametrize(("file", "statistic", "value"), EXPECTED[["file", "statistic", "value"]].to_numpy().tolist())
def test_published_examples(file, statistic, value):
    assert computed(file, statistic) == pytest.approx(value, abs=1e-12)


def test_masi_distances():
    sets = np.array([[1, 1, 0, 0], [1, 1, 1, 1], [0, 1, 1, 0], [0, 0, 1, 1], [0, 0, 0, 0]])
    assert masi_distances(sets)[0] == pytest.approx([0, Fraction(2, 3), Fraction(8, 9), 1, 1], abs=1e-15)
    assert masi_distances(sets)[4, 4] == 0


def noisy(n_texts, n_values, error, seed=1):
    rng = np.random.default_rng(seed)
    truth = rng.integers(n_values, size=(n_texts, 1))
    return np.where(rng.random((n_texts, 3)) < error, rng.integers(n_values, size=(n_texts, 3)), truth).astype(float)


@pytest.mark.parametrize(("kind", "level"), [("one", "nominal"), ("scale", "ordinal")])
def test_alpha_from_patterns_is_the_packages(kind, level, monkeypatch):
    monkeypatch.setattr("labeling.reliability.alpha.MAX_PACKAGE_CELLS", 0)
    rows = noisy(200, 5, 0.4)
    rows[np.random.default_rng(0).random(rows.shape) < 0.2] = np.nan
    expected = krippendorff.alpha(rows.T, level_of_measurement=level)
    assert agreement(long(rows), book(kind, range(6))).alpha.item() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("kind", "level"), [("one", "nominal"), ("scale", "ordinal")])
@pytest.mark.parametrize("resampled", ["texts", "places"])
@pytest.mark.parametrize("max_units", [5000, 30])
def test_interval_matches_resampling_with_the_package(kind, level, resampled, max_units, monkeypatch):
    monkeypatch.setattr("labeling.reliability.alpha.MAX_UNITS", max_units)
    rows = noisy(400, 5, np.repeat(np.tile([0.05, 0.7], 20), 10)[:, None])
    units = np.arange(400).reshape(40 if resampled == "places" else 400, -1)
    rng = np.random.default_rng(5)
    draws = [
        krippendorff.alpha(rows[rng.choice(units, len(units)).ravel()].T, level_of_measurement=level)
        for _ in range(500)
    ]
    low, high = np.quantile(draws, [0.025, 0.975])
    places = pd.Series(np.arange(400) // (10 if resampled == "places" else 45))
    row = agreement(long(rows), book(kind, range(5)), places=places).iloc[0]
    assert row.resampled == resampled
    assert [row.alpha_low, row.alpha_high] == pytest.approx([low, high], abs=(high - low) * 0.15)


def test_row_order_and_types_change_nothing():
    ratings = long(noisy(120, 2, 0.3))
    places = pd.Series([f"city{n % 12}" if n % 7 else None for n in range(120)])
    stored = ratings.sample(frac=1, random_state=1).astype({"id": str, "x": "float32"})
    stored = stored.astype({"id": "category", "rater": "category"})
    pd.testing.assert_frame_equal(agreement(ratings, places=places), agreement(stored, places=places.rename(str)))
    assert (
        agreement(ratings, places=places, seed=1).alpha_low.item() != agreement(ratings, places=places).alpha_low.item()
    )


@pytest.mark.parametrize("kind", ["many", "one", "scale"])
@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([], "No ratings"),
        ([[1], [0]], "only one rater"),
        ([[1, None], [None, 0]], "No text has two"),
        ([[1, 1], [1, 1]], "same answer throughout"),
        ([[0, 0], [0, 0], [1, None]], "same answer throughout"),
    ],
)
def test_undefined_agreement_gives_the_reason(rows, reason, kind):
    table = agreement(long(rows), book(kind, ["x"], "themes") if kind == "many" else book(kind, [0, 1]))
    assert table[["alpha", "alpha_low", "alpha_high", "fleiss_kappa", "ac1"]].isna().all(axis=None)
    assert table.note.str.contains(reason).all()


def test_one_dissent_gives_alpha_zero_beside_high_raw_agreement():
    row = agreement(long([[0, 0, 0]] * 3 + [[0, 0, 1]])).iloc[0]
    assert (row.alpha, row.percent, row.prevalence) == pytest.approx((0, 5 / 6, 1 / 12))
    assert "rough" in row.note


def test_negative_alpha_is_not_clamped():
    assert agreement(long([[0, 1], [1, 0]])).alpha.item() == pytest.approx(-0.5)


def test_one_shared_text_has_no_interval():
    row = agreement(long([[0, 1]])).iloc[0]
    assert row.alpha == 0 and np.isnan(row.alpha_low) and "Only one text" in row.note


def test_a_label_never_asked_is_not_zero():
    ratings = long([[1, 1], [0, 0], [1, 0]]).assign(y=[1, 1, 0, 0, np.nan, np.nan])
    table = agreement(ratings, book("many", "xyz", "themes")).set_index("label")
    assert table.n_ratings.to_dict() == {"x": 6, "y": 4, "z": 0, "themes": 4}
    assert table.alpha["y"] == table.alpha["themes"] == 1


def test_a_raters_later_answer_replaces_the_earlier():
    ratings = long([[1, 0], [0, 0]])
    ratings.loc[4] = (0, "rater1", 1)
    ratings.loc[5] = (0, "rater0", np.nan)
    assert agreement(ratings).loc[0, ["n_ratings", "alpha"]].tolist() == [4, 1]


def test_kappa_is_undefined_when_neither_rater_varies():
    table = cohen_kappa(long([[1, 1, None], [1, 1, None], [None, None, 0]]))
    assert table[["rater_a", "rater_b", "n_texts"]].to_numpy().tolist() == [["rater0", "rater1", 2]]
    assert np.isnan(table.kappa.item()) and "undefined" in table.note.item()


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        (long([[1, 2]]), "'x' holds '2'. It can hold only: 0, 1"),
        (long([[1, 0]]).drop(columns="rater"), "no column 'rater'"),
        (long([[1, 0]]).assign(id=["a", None]), "Row 2 of the ratings has no id"),
    ],
)
def test_bad_ratings_are_refused(ratings, message):
    with pytest.raises(UserError, match=message):
        agreement(ratings, book("many", "x"))


def test_kappa_keeps_to_the_shared_texts_where_the_others_differ():
    shared = [[1, 1]] * 8 + [[0, 0]] * 8 + [[0, 1]] * 4
    row = agreement(long(shared + [[0, None]] * 300)).iloc[0]  # Chance from all 320 texts would give -2.3.
    assert row.fleiss_kappa == pytest.approx(fleiss_kappa(aggregate_raters(shared)[0]))
    assert row.ac1 == pytest.approx((0.8 - 0.5) / (1 - 0.5))
    assert "leave out the texts with one rating" in row.note


def test_kappa_is_never_impossible():
    assert agreement(long([[0, 1]] * 50 + [[0, None]])).fleiss_kappa.item() == pytest.approx(-1)
    rng = np.random.default_rng(0)
    for _ in range(30):
        rows = (rng.random((30, 3)) < rng.random(3)).astype(float)
        rows[rng.integers(2, 30) :] = [0, np.nan, np.nan]
        figures = agreement(long(rows))[["fleiss_kappa", "ac1"]].dropna()
        assert (figures.abs() <= 1).all(axis=None)
