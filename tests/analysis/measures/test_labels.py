"""Whole studies, with simulated ratings, whose labeller wrongly ticks `economy` for poorer countries."""

import re

import numpy as np
import pytest

from analysis.report.document import write_report
from benchmarks.simulate_correlations import IS_POORER, TEXTS
from labeling.tables.options import Options
from tests.analysis.pages import Reader, words_of
from tests.measured import measure, table

NEGATIVE_SHARE = re.compile(r"[−-]\d[\d.]*%")


def make(build, *, rated=(), team=lambda n: "rater", random=True):
    """`economy` is truly in 20% of texts everywhere. `culture` is in 80% of poorer countries' and 10% of others'."""
    rng = np.random.default_rng(0)
    economy, culture = rng.random((2, len(TEXTS))) < [np.full(len(TEXTS), 0.2), np.where(IS_POORER, 0.8, 0.1)]
    wrong = IS_POORER & (rng.random(len(TEXTS)) < 0.4)
    texts = [{"id": n, "text": f"Text {n}.", "country": code} for n, code in enumerate(TEXTS["country"])]
    truth = [{"id": n, "economy": int(economy[n]), "culture": int(culture[n])} for n in TEXTS.index]
    model = [row | {"economy": int(row["economy"] or wrong[n])} for n, row in enumerate(truth)]
    chosen = rated(model) if callable(rated) else rated
    ratings = [truth[n] | {"rater": f"simulated {team(n)}{seat}"} for n in chosen for seat in range(3)]
    return build.study(texts, ratings, {"judge": model}, random=random)


def correlations(study):
    return {row["attribute"]: row for row in table(study, "correlations")}


def sample(size):
    return np.random.default_rng(1).choice(len(TEXTS), size, replace=False)


def test_with_no_sample_nothing_gets_a_star_or_a_verdict(build, tmp_path, svg_only):
    study = make(build)
    row = correlations(study)["economy"]
    assert row["p"] < 0.001 and (row["significant"], row["p_adjusted"]) == (None, None)
    assert "uncorrected" in row["note"] and "have raters label a random sample" in row["note"]
    measure(study, only=["ttr"])
    page = Reader(study).page("measures/", attribute="economy")
    assert "n = 217, no verdict" in page and not re.search(r"\d\*|<strong>−", page)
    assert "significant" not in words_of(page) and "is lower where" not in page
    write_report(study, Options(), tmp_path / "report")
    latex = (tmp_path / "report" / "correlations.tex").read_text()
    assert "uncorrected" in latex and not re.search(r"\d\{?\*|textbf\{\$-", latex)


def test_a_random_sample_refutes_the_false_correlation_and_keeps_the_true_one(build):
    study = make(build, rated=sample(450))
    rows = correlations(study)
    assert (rows["economy:merged"]["significant"], rows["culture:merged"]["significant"]) == (False, True)
    assert rows["economy:merged"]["source"] == "merged" and "North America" in rows["economy:merged"]["note"]
    assert rows["economy"]["significant"] is None and "Quote the corrected" in rows["economy"]["note"]
    assert min(row["mean"] for row in table(study, "country_means")) < 0
    measure(study, only=["ttr"])
    page = Reader(study).page("measures/", attribute="economy:merged")
    assert "(corrected) has no significant correlation" in page
    assert not NEGATIVE_SHARE.search(words_of(page))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"rated": sample(450), "random": False}, "not known to be a random sample"),
        ({"rated": sample(50)}, "Have more texts rated"),
        ({"rated": lambda model: [n for n, row in enumerate(model) if row["economy"] or n % 9 == 0]}, "random sample"),
    ],
)
def test_an_unfit_sample_corrects_nothing(build, options, reason):
    rows = correlations(make(build, **options))
    assert "economy:merged" not in rows
    assert rows["economy"]["significant"] is None and reason in rows["economy"]["note"]


def test_a_separate_team_of_raters_rules_out_a_verdict(build):
    rows = correlations(make(build, rated=sample(450), team=lambda n: TEXTS["region"][n]))
    for name in ("culture:merged", "culture:human"):
        assert rows[name]["significant"] is None and "different raters" in rows[name]["note"]


def test_a_sample_that_follows_the_models_labels_rules_out_the_raters_verdict(build):
    study = make(build, rated=lambda model: [n for n, row in enumerate(model) if row["economy"] or n % 9 == 0])
    row = correlations(study)["culture:human"]
    assert row["significant"] is None and "declared a random sample" in row["withheld"]
