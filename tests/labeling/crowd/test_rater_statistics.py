import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.inter_rater import cohens_kappa

from benchmarks.simulate_raters import CODEBOOK, LABELS, flagged, simulate, team
from labeling.codebook import Codebook, Label, Question
from labeling.crowd.rater_statistics import rater_quality


def indexed(columns, texts, raters, seconds=30.0):
    about = pd.DataFrame({"text": texts, "rater": raters, "seconds": seconds, "characters": 500})
    return pd.DataFrame(columns).set_index(pd.MultiIndex.from_frame(about))


@pytest.mark.parametrize("seed", range(10))
def test_the_careless_are_flagged_and_nobody_else(seed):
    found = rater_quality(simulate(seed, team(8, 3)), CODEBOOK)
    flags = {rater: row.flags for rater, row in found.items() if row.flags}
    assert flags == {
        "speeder0": ["speeding", "low_agreement"],
        "repeater1": ["one_answer", "low_agreement"],
        "guesser2": ["low_agreement"],
    }


@pytest.mark.parametrize(("careful", "texts", "commonest"), [(3, 200, 0.6), (30, 150, 0.6), (8, 200, 0.02)])
def test_careful_teams_raise_no_flag(careful, texts, commonest):
    assert [flagged(simulate(seed, team(careful, 0), texts, commonest)) for seed in range(3)] == [set()] * 3


def test_a_rater_who_stops_reading_has_fallen_off():
    ratings = simulate(1, team(4, 0), 400)
    late = np.flatnonzero(ratings.index.get_level_values("rater") == "careful0")
    late = late[2 * len(late) // 3 :]
    ratings.iloc[late] = (np.random.default_rng(0).random((len(late), len(LABELS))) < 0.25).astype("float32")
    found = rater_quality(ratings, CODEBOOK)
    assert {rater: row.flags for rater, row in found.items() if row.flags} == {"careful0": ["drift"]}
    assert found["careful0"].periods[0].kappa > 0.4 > 0.15 > found["careful0"].periods[-1].kappa


def test_for_two_raters_kappa_is_cohens():
    steps = tuple(Label(key, key) for key in "1234")
    book = Codebook(
        tuple(Question(kind, kind, kind, steps[: 1 if kind == "many" else 4]) for kind in ("many", "one", "scale"))
    )
    rng = np.random.default_rng(3)
    first = rng.integers(0, 4, 60)
    second = np.where(rng.random(60) < 0.7, first, rng.integers(0, 4, 60))
    both = np.concatenate([first, second])
    columns = {"1": (both == 0) * 1.0, "one": pd.Categorical((both + 1).astype(str)), "scale": both + 1.0}
    found = rater_quality(indexed(columns, [*range(60)] * 2, ["a"] * 60 + ["b"] * 60), book)["a"].labels
    table = pd.crosstab(first, second).to_numpy()
    assert found["1"] == pytest.approx(cohens_kappa(pd.crosstab(first == 0, second == 0).to_numpy()).kappa)
    assert found["one"] == pytest.approx(cohens_kappa(table).kappa)
    assert found["scale"] == pytest.approx(cohens_kappa(table, wt="linear").kappa)


def test_with_no_shared_text_and_no_times_nothing_is_claimed():
    ratings = indexed(dict.fromkeys(LABELS, [0.0] * 40), range(40), ["a", "b"] * 20, np.nan)
    found = rater_quality(ratings, CODEBOOK)["a"]
    assert (found.kappa, found.median_seconds, found.flags) == (None, None, [])
