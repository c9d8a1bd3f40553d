import re

from analysis.stats import plan
from tests.analysis.pages import Reader, links_of


def test_models_stand_side_by_side_and_a_biased_one_stands_out(build):
    reader = Reader(
        build.study(ratings=build.by_three(build.truth), models={"biased": build.model, "good": build.truth})
    )
    page, words = reader.page("model-check/"), reader.words("model-check/")
    # It ticks the 150 texts that have culture, and Asia's other 50.
    assert "Culture biased 300 16.7% 0.75 1.00 0.67" in words
    assert "Culture good 300 0.0% 1.00 1.00 1.00" in words
    assert "It errs significantly more for Asia" in words
    (link,) = links_of(page, "of=biased&label=culture&group=Asia")
    assert "All differences: 50 Only the model ticked it: 50 Only the raters ticked it: 0" in reader.words(link)
    assert "Model labels (good)" in reader.words("results/", model="good", source="model")


def test_the_planner_starts_from_the_study(build):
    reader = Reader(build.study(ratings=build.by_three(build.truth)))
    page = reader.page("plan/", pilot="economy")
    values = dict(re.findall(r'name="(\w+)" value="([\d.]+)"', page))
    assert (values["places"], values["texts_per_place"], values["groups"], values["prevalence"]) == (
        "5",
        "20",
        "3",
        "40",
    )
    assert "7.5 rater hours" in reader.words("plan/")


def test_the_planner_takes_percentages(study):
    sizes = {"places": 12, "texts_per_place": 40, "groups": 2, "labels": 1, "correlation": 0.05}
    words = Reader(study).words("plan/", **sizes, prevalence=25, gap=10, human_share=20, miss_rate=10)
    row = plan(**sizes, prevalence=0.25, gap=0.1, human_share=0.2, miss_rate=0.1).iloc[0]
    assert f"a gap of {100 * row.detectable_gap:.0f} points" in words
    assert f"a true gap of 10 points is {row.power:.0%}" in words
    assert "960 texts, 192 of them rated" in words


def test_the_planner_names_a_bad_input(study):
    words = Reader(study).words("plan/", prevalence=140)
    assert "less than or equal to 99.9" in words
    assert "This design can detect" not in words
