import re
from xml.etree import ElementTree

import pytest

from labeling.geo import countries
from tests.analysis.pages import Reader, links_of, words_of


def test_a_fully_rated_study_states_its_finding(build):
    words = Reader(build.study(ratings=build.by_three(build.truth))).words("results/")
    assert "Quote the raters' figures." in words
    assert "Use the scope “places like these”." in words
    # Each region's five cities are 5 points apart, so their variance is 62.5, and se is the root of 62.5 (1/5 + 1/10).
    # That is 4.33 points, and t on 12 degrees of freedom is 2.179.
    assert words.index("Economy is more common") < words.index("Each label by region") < words.index("Quote the")
    assert (
        "Economy is more common for Africa (80%) than for the rest (20%), by 60.0 points (95% interval 50.6 to 69.4; "
        "adjusted p < 0.001). For Asia and Europe it is below the rest, which includes Africa."
    ) in words
    assert "Culture appears in 50% of texts in every region." in words
    assert "Using Dawid-Skene changes no verdict." in words


def test_the_correction_removes_a_gap_that_the_model_invents(build):
    reader = Reader(build.sampled())
    assert "Quote the corrected figures." in reader.words("results/")
    assert "Culture is more common" not in reader.words("results/")
    words = reader.words("results/label/", label="culture", source="model")
    assert "Culture ranges from 50% (Africa and Europe) to 100% (Asia) by the model's labels." in words
    assert "These are not the figures to quote." in words
    assert "The model errs more for Asia." in words
    assert re.search(r"Asia 50.0% [\d.]+ to [\d.]+ 100.0% [\d.]+ to [\d.]+ 50.0% ", words)


def test_model_labels_alone_get_no_verdict(build):
    reader = Reader(build.study(models={"judge": build.model}))
    words = reader.words("results/")
    assert "Nothing here can be quoted as a finding yet." in words
    assert "Significant differences" not in words
    assert "<small>significant" not in reader.page("results/label/", label="economy")


def test_a_refused_correction_says_why(build):
    rated = [row for n, row in enumerate(build.truth) if n % 2]
    study = build.study(ratings=build.by_three(rated), models={"judge": build.model}, random=False)
    words = Reader(study).words("results/")
    assert "Africa, Asia, Europe: No corrected estimate: the rated texts are not known to be a random sample." in words
    assert "describe the rated texts only" in words


def test_a_change_of_consensus_that_changes_a_verdict_is_reported(build):
    # On economy, two raters miss every tick that the third, who otherwise matches them, gives to most of Africa.
    ratings = build.by_three(build.truth)
    for row in ratings:
        if row["rater"] != "rater1" and int(row["id"].split("-")[1]) >= 4:
            row["economy"] = 0
    words = Reader(build.study(ratings=ratings)).words("results/", consensus="dawid-skene")
    assert "Raters agree poorly on it" in words
    assert "Using the majority changes" in words


def test_a_number_leads_to_its_texts(build):
    reader = Reader(build.study(ratings=build.by_three(build.truth)))
    page = reader.page("results/label/", label="economy", where="model=a")
    (africa,) = links_of(page, "group=Africa")
    assert "With the label: 50 Without it: 0" in reader.words(africa)
    (berlin,) = links_of(page, "place=Berlin")
    words = reader.words(berlin)
    assert "With the label: 2 Without it: 8" in words
    assert re.findall(r"Text \d+ of \w+", words) == ["Text 0 of Berlin", "Text 1 of Berlin"]
    assert "Text 9 of Berlin" in reader.words(f"{berlin}&show=without")


def test_a_split_shows_what_each_filter_would(build):
    reader = Reader(build.study(ratings=build.by_three(build.truth)))
    page = reader.page("results/label/", label="economy", split="model")
    assert "With the label: 30 Without it: 20" in reader.words(links_of(page, "group=Africa&part=b")[0])
    figure = reader.file("results/label/", label="economy", split="model", figure="split-economy", format="svg")
    assert re.findall(r"Raters: ([\d.]+)%", figure.decode()) == ["100.0", "40.0", "40.0", "60.0", "0.0", "0.0"]
    assert "Africa 60.0%" in reader.words("results/label/", label="economy", where="model=b")


def test_a_split_too_fine_to_correct_shows_the_raters(build):
    ratings = build.by_three(build.drawn(5))
    reader = Reader(build.study(ratings=ratings, models={"judge": build.model}))
    assert "Too few of those are rated" in reader.words("results/label/", label="economy", split="model")
    figure = reader.file("results/label/", label="economy", split="model", figure="split-economy", format="svg")
    assert figure.count(b"<title>Raters: ") == 6


def test_prompts_that_name_their_place_group_by_their_wording(build):
    wordings = {"a": "Describe {}.", "b": "Is {}, Nigeria like Lagosia?"}
    texts = [row | {"prompt": wordings[row["model"]].format(row["city"])} for row in build.texts[:20]]
    texts += [row | {"prompt": wordings["a"].format(row["city"])} for row in build.texts[20:30]]
    reader = Reader(build.study(texts, build.by_three(build.truth[:30])))
    words = reader.words("results/", by="prompt_template")
    assert "Describe [place]. 2 20 0 20 20 0 20 0 Is [place] like Lagosia? 1 10 0 10 10 0 10 0" in words
    assert len(reader.file("exports/texts.jsonl", where="prompt_template=Describe [place].").splitlines()) == 20


def test_figures_download_in_each_format(build):
    reader = Reader(build.sampled(simulated="true"))
    page = reader.page("results/label/", label="economy")
    drawings = links_of(page, "format=svg")
    assert len(drawings) == 4
    for link in drawings:
        svg = reader.file("results/label/" + link)
        assert "SIMULATED RATINGS" in "".join(ElementTree.fromstring(svg).itertext())
        assert b"href" not in svg
    assert reader.file("results/label/" + links_of(page, "format=png")[0]).startswith(b"\x89PNG")
    assert reader.file("results/label/" + links_of(page, "format=pdf")[0]).startswith(b"%PDF")
    assert "style=" not in page


@pytest.mark.parametrize(
    ("keep", "rated", "expected"),
    [
        (slice(0), False, "The study has no texts."),
        (slice(None), False, "So far there are 300 texts about 15 places."),
        (slice(100), True, "Economy appears in 80% of texts for Africa (95% interval 69 to 88). There is no other"),
        (slice(20), True, "Economy appears in 70% of texts for Africa"),
        (slice(1), True, "Economy appears in 100% of texts for Africa."),
    ],
    ids=["no texts", "no ratings", "one region", "one place", "one text"],
)
def test_a_small_study_gets_useful_pages(build, svg_only, keep, rated, expected):
    reader = Reader(build.study(build.texts[keep], build.by_three(build.truth[keep]) if rated else ()))
    assert expected in reader.words("results/")
    assert "The study has no model labels yet." in reader.words("model-check/")
    assert "rater hours" in reader.words("plan/")
    assert reader.page("results/label/", label="economy")
    reader.client.post(reader.root + "reports/")
    (link,) = links_of(reader.page("reports/"), "?open")
    assert expected in words_of(reader.file(link).decode())


def test_texts_with_no_place_can_be_grouped_by_any_column(build):
    # These names are also those of the sample's design.
    texts = [{"id": row["id"], "text": row["text"], "stratum": row["model"], "random": "x"} for row in build.texts]
    reader = Reader(build.study(texts, build.by_three(build.truth)))
    assert "None of the 300 texts has a region" in reader.words("results/")
    words = reader.words("results/", by="stratum", where="random=x")
    assert "Use the scope “these texts”." in words
    assert "Economy is more common for a (60%) than for b (20%)" in words


def test_grouping_by_every_country_gives_a_short_page(build):
    codes = list(countries())[:236]
    texts = [{"id": f"{code}{n}", "text": f"{code} {n}", "country": code} for code in codes for n in range(4)]
    labels = [{"id": row["id"], "economy": int(n % 4 <= n // 4 % 3), "culture": n % 2} for n, row in enumerate(texts)]
    reader = Reader(build.study(texts, build.by_three(labels)))
    assert "Economy ranges from 25% (79 countries) to 75% (78 countries)." in reader.words("results/", by="country")
    page = reader.page("results/label/", label="economy", by="country")
    assert "Namibia" in page
    assert page.count("<tr>") < 236 + 80


def test_too_many_groups_are_refused_with_advice(build, monkeypatch):
    monkeypatch.setattr("analysis.findings.comparing.MAX_TESTS", 1000)
    words = Reader(build.sampled()).words("results/", by="id")
    assert "Grouping by id makes 300 groups, too many to test each against every other." in words


def test_pick_one_and_scale_questions(build):
    build.codebook.write_text("""
        [[questions]]
        key = "tone"
        kind = "one"
        text = "Tone?"
        labels = [{ key = "warm" }, { key = "cold" }]
        [[questions]]
        key = "detail"
        kind = "scale"
        text = "How detailed?"
        labels = [{ key = "1" }, { key = "2" }, { key = "3" }]
    """)
    truth = [
        {"id": r["id"], "tone": ["cold", "warm"][r["economy"]], "detail": 1 + 2 * r["economy"]} for r in build.truth
    ]
    model = [row | {"tone": "cold", "detail": 1} if row["id"] == "Lagos-0" else row for row in truth]
    reader = Reader(build.study(ratings=build.by_three(truth), models={"judge": model}))
    words = reader.words("results/")
    assert "Warm is more common for Africa (80%)" in words
    assert re.search(r"Detail is higher for Africa \(2.60\) than for the rest \(1.40\), by 1.20 points", words)
    page = reader.page("results/label/", label="detail")
    assert "100 texts" in reader.words(links_of(page, "group=Africa")[0])
    for key in ("tone", "detail"):
        words = reader.words("model-check/texts/", of="judge", label=key)
        assert re.findall(r"Text \d+ of \w+", words) == ["Text 0 of Lagos"]


def test_a_users_words_stay_words(build):
    odd = '<script>"x" & y</script>'
    texts = [row | {"region": odd if n < 100 else f"R{n // 100}"} for n, row in enumerate(build.texts)]
    reader = Reader(build.study(texts, build.by_three(build.truth), {odd: build.model}))
    for page in (reader.page("results/"), reader.page("results/label/", label="economy"), reader.page("model-check/")):
        assert "<script>" not in page
        assert odd in words_of(page)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"by": "nothing"}, "no column 'nothing'"),
        ({"epsilon": "much"}, "epsilon must be a number"),
        ({"epsilon": "nan"}, "epsilon must be from 0"),
        ({"where": "model"}, "A filter is written COLUMN=VALUE"),
        ({"consensus": "loudest"}, "consensus must be majority or dawid-skene"),
    ],
)
def test_a_bad_option_is_named(study, query, message):
    reply = Reader(study).get("results/", **query)
    assert reply.status_code == 400
    assert message in words_of(reply.content.decode())


def test_raters_see_no_results(study):
    reader = Reader(study, "rater")
    paths = ["results/", "results/texts/", "model-check/", "plan/", "exports/texts.csv", "reports/", "reports/1.zip"]
    assert {reader.get(path).status_code for path in paths} == {403}
