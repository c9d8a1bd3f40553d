import re
from random import Random

import pytest
import statsmodels.formula.api as smf
from pandas import DataFrame

from analysis.report.document import write_report
from labeling import geo
from labeling.errors import UserError
from labeling.tables.options import Options
from tests.analysis.findings.world import by_team, labels, texts, true_gap
from tests.analysis.pages import Reader, links_of, words_of
from tests.helpers import exported


def africa(study, *controls):
    return exported(study, "adjusted", control=list(controls))[0]


def test_a_gap_that_is_only_length_is_shown_beside_its_raw_size(build, svg_only, tmp_path):
    chance = Random(2)
    rows = [row | {"text": "word " * (chance.randrange(20, 120) + 50 * (row["region"] == "Africa"))} for row in texts()]
    study = build.study(rows, by_team(labels(rows, lambda row: len(row["text"].split()) / 170)))
    row, reader = africa(study, "words"), Reader(study)
    assert float(row["raw"]) == pytest.approx(float(exported(study, "contrasts")[0]["difference"]))
    assert (row["raw_significant"], row["significant"]) == ("true", "false")
    sentence = rf"Africa and the rest is \+{100 * float(row['raw']):.1f} points. "
    sentence += "Allowing for words, it is .*?, and no longer significant"
    (link,) = links_of(reader.page("results/"), "control=words")
    assert re.search(sentence, reader.words(link))
    write_report(study, Options(control=["words"]), tmp_path / "report")
    assert re.search(sentence, words_of((tmp_path / "report/report.html").read_text()))
    assert (tmp_path / "report/adjusted.tex").exists()


@pytest.mark.parametrize("control", ["population", "gdp_per_capita", "score"])
def test_a_number_needs_no_set_up(build, control):
    rows = texts(score=lambda region, n: f"{n / 7:.3f}")
    truth, countries = labels(rows, true_gap), geo.countries()
    x = [float(row[control]) if control in row else getattr(countries[row["country"]], control) for row in rows]
    frame = DataFrame({"y": [row["economy"] for row in truth], "region": [row["region"] for row in rows], "x": x})
    fit = smf.ols("y ~ region + x", frame.assign(x=frame["x"] / frame["x"].std())).fit().params
    expected = -(fit["region[T.Asia]"] + fit["region[T.Europe]"]) / 2
    assert float(africa(build.study(rows, by_team(truth)), control)["difference"]) == pytest.approx(expected)


def test_adjusting_for_an_uneven_mix_is_its_remedy_and_adjusting_for_something_else_is_not(build):
    rows = texts(model=lambda region, n: "3" if n % 10 < (8 if region == "Africa" else 2) else "4")
    study = build.study(rows, by_team(labels(rows, lambda row: 0.7 if row["model"] == "3" else 0.1)))
    assert africa(study, "model")["significant"] == "false"
    assert (africa(study, "population")["significant"], africa(study, "population")["withheld_by"]) == (
        "",
        "mixed_conditions",
    )
    assert "model (categories)" in Reader(study).words("results/adjusted/", control="model")


@pytest.mark.parametrize(
    ("control", "message"),
    [("height", "no 'height' to adjust for"), ("region", "cannot be adjusted for too"), ("score", "but also 'NA'")],
)
def test_a_control_that_cannot_be_used_is_named(build, control, message):
    rows = texts(score=lambda region, n: n or "NA")
    study = build.study(rows, by_team(labels(rows, true_gap)))
    with pytest.raises(UserError, match=message):
        africa(study, control)
    assert message in words_of(Reader(study).get("exports/adjusted.csv", control=control).content.decode())


def test_a_raw_gap_that_leaves_texts_out_does_not_borrow_the_verdict_of_all_texts(build):
    rows = texts(each=60, score=lambda region, n: n if n % 2 else "")
    study = build.study(rows, by_team(labels(rows, lambda row: 0.3 if row["score"] else true_gap(row))))
    assert exported(study, "contrasts")[0]["significant"] == "true"
    assert (africa(study, "score")["raw_significant"], africa(study, "score")["n_left_out"]) == ("", "720")
    words = Reader(study).words("results/adjusted/", control="score")
    assert "no longer significant" not in words and "That leaves out 720 texts" in words
