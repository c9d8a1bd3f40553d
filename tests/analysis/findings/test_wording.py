"""The findings say what the numbers do, and no more."""

import re
import zipfile
from io import BytesIO
from random import Random

import pytest
from django.core.management import call_command

from analysis.findings.results import LabelInfo
from tests.analysis.findings.world import by_team, labels, no_gap, texts
from tests.analysis.pages import Reader, links_of, words_of
from tests.helpers import exported

SHARE = LabelInfo("economy", "Economy", "", "economy", "Economy", None, [])


@pytest.mark.parametrize(
    ("values", "written"),
    [((-0.039, 0.2), ("0%", "20%")), ((0, 0.004), ("0%", "0.4%")), ((0.101, 0.104), ("10.1%", "10.4%"))],
)
def test_two_shares_are_never_negative_and_never_look_alike(values, written):
    assert SHARE.levels(*values) == written


def test_a_rare_label_does_not_run_from_zero_to_zero(build):
    rows = texts()
    words = Reader(build.study(rows, by_team(labels(rows, lambda row: row["id"] == "NG-1")))).words("results/")
    assert "Economy ranges from 0% (Asia and Europe) to 0.4% (Africa)." in words


def test_a_sentence_picks_the_best_supported_gap_and_not_the_widest(build):
    rows = texts(each=60) + [
        {"id": f"{code}-{n}", "text": f"{code} {n}", "country": code, "region": "Oceania"}
        for code in ("AU", "NZ", "FJ")
        for n in range(10)
    ]
    rates = {"Africa": 0.48, "Asia": 0.3, "Europe": 0.3, "Oceania": 0.13}
    truth = [
        row | {"economy": int(int(row["id"][3:]) % 10 < 10 * rates[text["region"]])}
        for row, text in zip(labels(rows, no_gap), rows, strict=True)
    ]
    for row in truth[-30:]:
        row["economy"] = int(row["id"][:2] == "AU" and int(row["id"][3:]) < 4)
    study = build.study(rows, by_team(truth))
    gaps = {row["group"]: row for row in exported(study, "contrasts") if row["label"] == "economy"}
    assert abs(float(gaps["Oceania"]["difference"])) > float(gaps["Africa"]["difference"])
    assert "Economy is more common for Africa" in Reader(study).words("results/")


def test_what_is_ruled_out_is_not_claimed_for_a_group_with_no_test(build):
    rows = [row for row in texts() if row["region"] != "Europe" or row["country"] in ("DE", "ES")]
    words = Reader(build.study(rows, by_team(labels(rows, no_gap)))).words("results/")
    assert re.search(r"No region stands out in any label. The data rule out .*\. Europe has too few places", words)
    assert re.search(r"No region that can be tested stands out from the rest \(overall test: p = 0\.\d+\)", words)


@pytest.mark.parametrize(("wrong", "claim"), [(0.02, "shorter than those of the raters"), (0.5, "model adds little")])
def test_the_correction_is_called_more_precise_only_if_it_is(build, wrong, claim):
    rows, chance = texts(each=60), Random(5)
    truth = labels(rows, no_gap)
    model = [
        {key: cell if key == "id" else cell ^ (chance.random() < wrong) for key, cell in row.items()} for row in truth
    ]
    study = build.study(rows, by_team(chance.sample(truth, 300)), {"judge": model})
    assert claim in Reader(study).words("results/")


def test_an_uncorrected_map_and_ranking_are_warned_of_in_plain_view(build):
    reader = Reader(build.study(ratings=build.by_three(build.drawn(6)), models={"judge": build.model}))
    page = reader.page("results/label/", label="culture")
    (warning,) = re.findall(r'Place by place</h2><p class="notice warning">(.*?)</p>', page)
    assert "not corrected" in warning and "For Asia, the model gives 100%" in warning
    assert "Culture by city, by uncorrected model labels" in words_of(page)


def test_namesakes_are_two_cities(build):
    places = [("Córdoba", "Argentina"), ("Córdoba", "Spain"), ("Lima", "Peru")]
    rows = [{"id": f"{c}{n}", "text": f"{c} {n}", "city": city, "country": c} for city, c in places for n in range(4)]
    study = build.study(rows, by_team(labels(rows, no_gap)))
    groups = [(row["group"], row["texts"]) for row in exported(study, "accounting", by="city")]
    assert groups == [("Córdoba, Argentina", "4"), ("Córdoba, Spain", "4"), ("Lima", "4")]


def test_a_report_has_the_source_and_scope_that_were_on_screen(build, svg_only):
    reader = Reader(build.sampled())
    (link,) = links_of(reader.page("results/", source="human", scope="texts"), "/reports/?")
    reader.client.post(link)
    page = reader.page("reports/")
    assert "source “raters”, scope “these texts”" in page
    with zipfile.ZipFile(BytesIO(reader.file(links_of(page, ".zip")[0]))) as report:
        assert "Raters' majority; scope “these texts”" in report.read("prevalence.tex").decode()
        assert "These are not the figures to quote" in words_of(report.read("report.html").decode())


def test_a_report_opens_with_short_results_and_has_no_empty_file(build, svg_only, tmp_path):
    build.study(ratings=build.by_three(build.truth))
    (folder := tmp_path / "report").mkdir()
    (folder / "model_check.csv").write_text("from,an\nearlier,report\n")
    call_command("report", "known", "-o", folder)
    tables = {path.name: len(path.read_text().splitlines()) for path in folder.glob("*.csv")}
    assert min(tables.values()) > 1 and not {"checks.csv", "hypotheses.csv", "model_check.csv"} & set(tables)
    page = (folder / "report.html").read_text()
    results = words_of(page[page.index("<h1>Results") : page.index("</section>")])
    assert results.startswith("Results We analysed 300 texts by a and b about 15 places, and compared 3 regions.")
    assert "Economy is more common for Africa" in results and len(results.split()) < 400


def test_the_merged_table_says_that_it_is_not_for_testing(build, tmp_path, capsys):
    study = build.sampled()
    call_command("export", "known", "merged", "-o", tmp_path / "merged.csv")
    assert "a test on it can find gaps that the model invented" in capsys.readouterr().err
    cautions = {(row["culture_source"], row["merged_caution"]) for row in exported(study, "merged")}
    assert cautions == {("human", ""), ("model", "uncorrected model labels: do not test")}
    assert "merged not the corrected estimates Not for testing" in Reader(study).words("exports/")


def test_no_page_names_a_command_line_option(build):
    study = build.study(ratings=build.by_three(build.truth)[:-7], models={"one": build.model, "two": build.model})
    reader = Reader(study, "admin")
    pages = [reader.words(path) for path in ("results/", "model-check/", "uploads/", "runs/", "exports/", "plan/")]
    pages += [reader.words("results/", model="three"), *(line for job in study.jobs.all() for line in job.problems)]
    assert "fewer than 3 ratings" in pages[0] and "no labels from 'three'" in pages[6]
    assert re.findall(r"--[a-z]+", " ".join(pages)) == []
