import re

import pytest

from analysis.hypotheses import recording
from analysis.hypotheses.stating import Stating
from labeling.codebook.toml_file import load_codebook
from labeling.studies.managing import create_study
from tests.analysis.pages import Reader, links_of, words_of

SCALE = """
[[questions]]
key = "tone"
kind = "scale"
text = "Tone?"
labels = [{ key = "low" }, { key = "middle" }, { key = "high" }]
"""
ERASURE = {
    "places": 11,
    "other_places": 39,
    "groups": 6,
    "labels": 10,
    "prevalence": 10,
    "gap": 10,
    "correlation": 0.05,
}


def state(study, **fields):
    return recording.add(Stating(study).hypothesis({"label": "economy", "group": "Africa"} | fields))


def form_of(page):
    typed = re.findall(r'name="(\w+)" value="([^"]*)"', page)
    return dict(typed + re.findall(r'<select name="(\w+)".*?value="(\w+)" selected', page, re.DOTALL))


@pytest.fixture
def uneven(build):
    """Africa has 5 cities, Asia 4 and Europe 3."""
    kept = [n for n, text in enumerate(build.texts) if text["city"] not in ("Tokyo", "Berlin", "Madrid")]
    return build.study([build.texts[n] for n in kept], build.by_three([build.truth[n] for n in kept]))


def test_the_page_plans_for_the_rest_and_says_what_a_hypothesis_buys(study):
    words = Reader(study).words("plan/", **ERASURE)
    assert "between one group (11 places) and the rest (39 places)" in words
    chances = [re.search(rf"{start} (\d+)%", words)[1] for start in ("10 points is", r"One of 2 hypotheses [\d.]+")]
    # Of 2,000 simulated studies of this design, so many in a hundred found the gap.
    assert list(map(int, chances)) == pytest.approx([29, 78], abs=3)
    assert "as your only hypothesis, the chance is" in words


def test_a_pilot_that_shows_no_correlation_does_not_plan_on_none(uneven):
    page = Reader(uneven).page("plan/", pilot="culture")  # Every city has it in half of its texts.
    assert float(form_of(page)["correlation"]) > 0.03
    assert "the upper bound of what the labels so far allow. Their best guess is 0.00" in words_of(page)


def test_a_hypothesis_brings_its_label_places_and_family(uneven):
    state(uneven, label="culture", group="Asia", expect="lower")
    state(uneven, group="Europe", versus="Africa", expect="same", margin=0.125)
    recording.withdraw(uneven, state(uneven).pk)
    reader = Reader(uneven)
    first, second = (form_of(reader.page(link)) for link in links_of(reader.page("hypotheses/"), "?hypothesis="))
    names = ["versus", "expect", "hypotheses", "places", "other_places", "gap"]
    assert [first[name] for name in [*names, "prevalence"]] == ["rest", "lower", "2", "4", "8", "20", "50"]
    assert [second[name] for name in names] == ["group", "same", "2", "3", "5", "12.5"]
    words = reader.words("plan/", **second | {"places": 30})
    assert "Economy is the same for Europe and Africa" in words and "showing it to be under 12.5 points" in words
    assert f"starts at {second['correlation']}," in words
    assert "30 against 5 your plan" in words


def test_a_hypothesis_about_another_column_counts_that_columns_groups(uneven):
    stated = state(uneven, by="model", group="a")
    form = form_of(Reader(uneven).page("plan/", hypothesis=stated.pk))
    assert (form["groups"], form["places"], form["texts_per_place"]) == ("2", "12", "10")


def test_a_hypothesis_about_a_group_without_texts_asks_for_its_places(uneven):
    words = Reader(uneven).words("plan/", hypothesis=state(uneven, group="Oceania").pk)
    assert "enter the places that you plan to have" in words


def test_a_hypothesis_can_be_planned_before_any_rating(build):
    study = build.study()
    page = Reader(study).page("plan/", hypothesis=state(study).pk)
    assert (form_of(page)["places"], form_of(page)["other_places"]) == ("5", "10")
    assert "are guesses" in words_of(page)


def test_a_withdrawn_foreign_or_senseless_hypothesis_is_left_out(build):
    study, other = build.study(), build.study(slug="other")
    withdrawn, reader = state(study), Reader(study)
    recording.withdraw(study, withdrawn.pk)
    for pk in (withdrawn.pk, state(other).pk, "x", "²", "9" * 30):
        words = reader.words("plan/", hypothesis=pk)
        assert "The plan below is not about it" in words and "Africa" not in words


def test_a_scale_gets_no_prediction(db, tmp_path):
    (tmp_path / "c.toml").write_text(SCALE)
    study = create_study("scaled", load_codebook(str(tmp_path / "c.toml")), seed=1)
    words = Reader(study).words("plan/", hypothesis=state(study, label="tone", expect="same", margin=1.5).pk)
    assert "This label is a scale" in words and "rater hours" not in words


def test_sameness_that_is_not_stated_is_refused(study):
    assert "Only a stated hypothesis is tested" in Reader(study).words("plan/", expect="same")
