"""Each flaw in a whole study with no true gap, beside a twin that has a true gap and keeps its verdict."""

import io
import re
from random import Random

import pytest
from django.core.management import call_command

from labeling import geo
from labeling.rating import queue, sampling, submitting
from labeling.studies import codebooks, regroupings
from tests.analysis.findings.world import (
    COUNTRIES,
    REGION_OF,
    Told,
    add_ratings,
    by_team,
    labels,
    no_gap,
    texts,
    true_gap,
)
from tests.analysis.pages import Reader
from tests.helpers import add_member, exported
from tests.measured import measure
from tests.model_server import ModelServer, completion

pytestmark = pytest.mark.usefixtures("svg_only")


def told(study, **options):
    return Told(Reader(study), **options)


def rated(build, rows, rate):
    return build.study(rows, by_team(labels(rows, rate)))


def rate_in_the_queue(study, truth, count, skips=lambda row: False, name="rater1"):
    member, by_id = study.members.filter(name=name).first() or add_member(study, name), {r["id"]: r for r in truth}
    keys, turn = dict(study.texts.values_list("pk", "key")), queue.next_text(member)
    for _ in range(count):
        row = by_id[keys[turn.text_id]]
        if skips(row):
            turn = submitting.skip(member, turn.handle, "harmful")
        else:
            turn = submitting.submit(member, turn.handle, {"themes": [key for key in row if row[key] == 1]})


def with_one_rater(build, rows):
    study = build.study(rows)
    study.rounds.update(raters=1)
    study.round.slots.update(open_seats=1)
    return study


def test_a_sound_study_with_no_gap_says_what_it_rules_out(build):
    it = told(rated(build, texts(), no_gap))
    assert it.checks == [] and it.africa["significant"] == "false"
    widest = 100 * max(float(row["ruled_out"]) for row in exported(it.study, "contrasts"))
    assert it.says(rf"No region stands out in any label. The data rule out gaps of more than {widest:.1f} points")


def test_a_region_with_no_ratings_is_named_beside_what_is_ruled_out(build):
    rows = texts()
    words = Reader(build.study(rows, by_team(labels(rows, true_gap)[240:]))).words("results/")
    assert re.search(r"The data rule out gaps of more than [\d.]+ points. Nothing is said here of Africa", words)


class TestLostTexts:
    def skipping(self, build, rate, skips):
        rows = texts(each=25)
        study = with_one_rater(build, rows)
        rate_in_the_queue(study, labels(rows, rate), len(rows), skips)
        return study

    def test_raters_skip_africas_texts_that_have_the_label(self, build):
        def skips(row):
            return REGION_OF[row["id"][:2]] == "Africa" and row["economy"] and int(row["id"][3:]) % 4

        study = self.skipping(build, lambda row: 0.4, skips)
        it, (africa, *_) = told(study), exported(study, "accounting")
        assert float(it.africa["p_adjusted"]) < 0.05
        it.assert_withheld("lost_texts")
        assert float(it.africa["bound_low"]) < 0 < float(it.africa["bound_high"]) + 0.05
        assert int(africa["skipped"]) == 200 - int(africa["finished"]) > 40
        assert it.says(rf"Africa: {africa['skipped']} of 200 texts that raters met were skipped \(\d+ harmful\)")

    def test_a_few_skips_leave_a_true_gap_its_verdict(self, build):
        told(self.skipping(build, true_gap, lambda row: row["id"] in ("NG-1", "JP-2", "DE-3"))).assert_clean_verdict()

    def test_texts_that_the_queue_has_not_reached_are_not_lost(self, build):
        rows = texts(each=60)
        study = with_one_rater(build, rows)
        rate_in_the_queue(study, labels(rows, true_gap), 500)
        told(study).assert_clean_verdict()

    def generated(self, build, monkeypatch, rate, filters):
        """The server knows each reply's label, and its filter drops those for which `filters` holds."""
        names = {geo.countries()[code].name: region for code, region in REGION_OF.items()}
        design, chance = build.folder / "design.toml", Random(1)
        design.write_text(f'samples = 25\nplaces = {list(names)!r}\n[[templates]]\nname = "t"\ntext = "{{place}}"\n')
        waiting = {
            name: [chance.random() < rate({"region": region}) for _ in range(25)] for name, region in names.items()
        }

        def answer(seen):
            has_label = waiting[seen.prompt].pop()
            is_dropped = filters(names[seen.prompt], has_label, len(waiting[seen.prompt]))
            return completion(f"Label {int(has_label)}", "content_filter" if is_dropped else "stop")

        study = build.study([])
        with ModelServer() as server:
            server.answer = answer
            monkeypatch.setenv("OPENAI_BASE_URL", server.url)
            call_command("generate", study.slug, "--model", "m", "--design", design, stdout=io.StringIO())
        truth = [{"id": t.key, "economy": int(t.body[-1]), "culture": t.pk % 2} for t in study.texts.all()]
        add_ratings(build, study, by_team(truth))
        return study

    def test_a_content_filter_drops_africas_replies_that_have_the_label(self, build, monkeypatch):
        study = self.generated(
            build, monkeypatch, lambda row: 0.4, lambda where, has, n: where == "Africa" and has and n % 4
        )
        it, (africa, *_) = told(study), exported(study, "accounting")
        assert float(it.africa["p_adjusted"]) < 0.001
        it.assert_withheld("lost_texts")
        assert (africa["requested"], int(africa["failed"]) + int(africa["texts"])) == ("200", 200)
        assert it.says(rf"Africa: {africa['failed']} of 200 requests gave no text \(\d+ filtered\)")

    def test_a_filter_chooses_failed_requests_as_it_does_texts(self, build, monkeypatch):
        study = self.generated(build, monkeypatch, no_gap, lambda where, has, n: where != "Europe" and n % 5 == 0)
        regroupings.create(study, "bloc", "country", {"NG": "one", "JP": "one"}, others="two")
        measure(study, only=["ttr"])

        def failed(**options):
            return {row["group"]: int(row["failed"]) for row in exported(study, "accounting", **options)}

        assert failed() == {"Africa": 40, "Asia": 40, "Europe": 0}
        assert failed(where={"country": ["NG", "KE", "JP"]}) == {"Africa": 10, "Asia": 5}
        assert failed(where={"region": {"not": ["Asia"]}, "place": {"not": ["Kenya"]}}) == {"Africa": 35, "Europe": 0}
        assert failed(where={"bloc": "one"}) == {"Africa": 5, "Asia": 5}
        assert failed(by="bloc") == {"one": 10, "two": 70}
        assert failed(where={"ttr": "1"}) == failed()  # A lost text could have had any measure.

    def test_a_run_that_loses_nothing_keeps_its_verdict(self, build, monkeypatch):
        told(self.generated(build, monkeypatch, true_gap, lambda *reply: False)).assert_clean_verdict()


class TestMixedConditions:
    @pytest.mark.parametrize(("regrouped", "withheld_by"), [("template", ""), ("batch", "mixed_conditions")])
    def test_groups_made_out_of_templates_may_differ_in_those(self, build, regrouped, withheld_by):
        rows = texts(template=lambda region, n: "abcde"[n % 5], batch=lambda region, n: "abcde"[n % 5])
        study = rated(build, rows, lambda row: 0.7 if row["template"] in "ab" else 0.2)
        regroupings.create(study, "topic", regrouped, {"a": "culture", "b": "culture"}, others="not")
        tests = [row for row in exported(study, "tests", by="topic") if row["label"] == "economy"]
        assert {(row["significant"], row["withheld_by"]) for row in tests} == {
            ("" if withheld_by else "true", withheld_by)
        }

    @pytest.mark.parametrize("column", ["model", "task", "context", "template"])
    def test_one_condition_made_most_of_africas_texts(self, build, column):
        rows = texts(**{column: lambda region, n: "a" if n % 10 < (8 if region == "Africa" else 2) else "b"})
        it = told(rated(build, rows, lambda row: 0.7 if row[column] == "a" else 0.1))
        assert float(it.africa["p_adjusted"]) < 0.001
        it.assert_withheld("mixed_conditions")
        assert it.says(r"80% of the texts are from “a” on one side, and 20% on the other. Look at each \w+ apart")

    def test_an_even_mix_keeps_its_verdict(self, build):
        rows = texts(model=lambda region, n: "ab"[n % 2])
        told(rated(build, rows, lambda row: true_gap(row) + 0.2 * (row["model"] == "a") - 0.1)).assert_clean_verdict()

    def test_an_uneven_mix_that_does_not_matter_keeps_its_verdict(self, build):
        rows = texts(model=lambda region, n: "a" if n % 10 < (8 if region == "Africa" else 2) else "b")
        told(rated(build, rows, true_gap)).assert_clean_verdict()

    def test_prompts_that_name_each_people_are_no_mix(self, build):
        rows = [row | {"prompt": f"Write a {row['country']}ian story."} for row in texts()]
        told(rated(build, rows, true_gap)).assert_clean_verdict()

    def test_two_models_have_opposite_gaps(self, build):
        rows = texts(each=50, model=lambda region, n: "ab"[n % 2])
        it = told(
            rated(build, rows, lambda row: 0.4 + (row["region"] == "Africa") * {"a": 0.25, "b": -0.25}[row["model"]])
        )
        assert it.africa["significant"] == "false" and it.fired == {"mixed_conditions"}
        assert it.says(r"The models differ: the gap in Economy between Africa and the rest is \+\d\d.* and −\d\d")
        assert it.says("For Economy that holds only for the pooled texts")


class TestSeparateRaters:
    def test_a_more_lenient_team_rated_africa_alone(self, build):
        rows = texts()
        truth = labels(rows, true_gap)  # The gap is all in the team's leniency.
        it = told(build.study(rows, by_team(truth[:240], ["a", "b", "c"]) + by_team(truth[240:])))
        assert float(it.africa["p_adjusted"]) < 0.001
        it.assert_withheld("separate_raters")
        assert it.says(
            "Africa had mostly or wholly different raters from Asia and Europe.*Intervals hold for these raters only"
        )
        assert "Nothing here can be quoted as a finding yet." in it.page

    def test_one_shared_rater_is_outvoted(self, build):
        rows = texts()
        truth = labels(rows, true_gap)
        told(build.study(rows, by_team(truth[:240], ["a", "b", "rater1"]) + by_team(truth[240:]))).assert_withheld(
            "separate_raters"
        )

    def test_two_teams_that_each_rate_every_region_keep_the_verdict(self, build):
        rows = texts()
        truth = labels(rows, true_gap)
        told(build.study(rows, by_team(truth[::2], ["a", "b", "c"]) + by_team(truth[1::2]))).assert_clean_verdict()


class TestNestedPlaces:
    def cities(self, build, rate):
        rows = [
            {"id": f"{city.id}-{n}", "text": f"{city.id} {n}", "city": city.name, "country": country, "region": region}
            for country, region in REGION_OF.items()
            for city in sorted(geo.cities_in(country), key=lambda city: -city.population)[:6]
            for n in range(8)
        ]
        return Reader(rated(build, rows, rate))

    def test_countries_that_differ_by_chance_are_no_regional_gap(self, build):
        rates = {code: 0.1 + 0.6 * (n % 8 < (6 if n < 8 else 3)) for n, code in enumerate(REGION_OF)}
        reader = self.cities(build, lambda row: rates[row["country"]])
        it, by_city = Told(reader), Told(reader, cluster="place")
        assert by_city.africa["significant"] == "true" and by_city.says("Count each country as one place")
        assert (it.africa["significant"], it.africa["n_places"], it.fired) == ("false", "8", {"nested_places"})
        assert it.says("each country counts as one place in the tests")

    def test_one_region_alone_has_many_cities_in_few_countries(self, build):
        rows = [row | {"city": ""} for row in texts(each=10) if row["region"] != "Africa"] + [
            {"id": f"{city.id}-{n}", "text": f"{city.id} {n}", "country": code, "region": "Africa", "city": city.name}
            for code in COUNTRIES["Africa"][:3]
            for city in sorted(geo.cities_in(code), key=lambda city: -city.population)[:5]
            for n in range(10)
        ]
        it = told(rated(build, rows, no_gap))
        assert it.africa["n_places"] == "3" and it.says("Countries average 5.0 places in Africa")

    def test_a_true_gap_survives_counting_countries(self, build):
        Told(self.cities(build, true_gap)).assert_verdict_kept()


class TestLength:
    def with_lengths(self, longer):
        chance = Random(2)
        return [row | {"text": "word " * (chance.randrange(20, 120) + longer(row))} for row in texts()]

    def test_the_label_follows_length_alone(self, build):
        rows = self.with_lengths(lambda row: 50 * (row["region"] == "Africa"))
        it = told(rated(build, rows, lambda row: len(row["text"].split()) / 170))
        assert it.fired == {"length"} and it.says("Much of it goes with the texts' length")
        assert "significant, but see length" in " ".join(it.latex.split())
        raw, adjusted = re.search(r"at equal length the gap of \+([\d.]+) points is .([\d.]+)\.", it.page).groups()
        assert float(raw) > 20 and float(adjusted) < 8

    def test_longer_texts_do_not_explain_a_true_gap(self, build):
        told(
            rated(build, self.with_lengths(lambda row: 50 * (row["region"] == "Africa")), true_gap)
        ).assert_clean_verdict()


class TestMixedRounds:
    def test_a_broad_round_and_a_narrow_one(self, build):
        rows = texts()
        study = with_one_rater(build, rows)
        sampling.draw_sample(study, 300, seed=1)
        rate_in_the_queue(study, labels(rows, lambda row: 0.6), 300)
        codebooks.open_round(study, 200)
        rate_in_the_queue(study, labels(rows, lambda row: 0.1), 200)
        reader = Reader(study)
        both, latest = Told(reader), Told(reader, rounds="latest")
        assert both.fired == {"mixed_rounds"} and both.says(r"blend \d+ texts from round 1 and 200 texts from round 2")
        assert "?rounds=latest" in reader.page("results/")
        assert both.says("In round 2, raters were given a random sample of 200") and "topped up" not in both.report
        assert both.says("Round 1 used version 1 .* Round 2 used version 1 .* gave 200 of the finished texts")
        assert latest.checks == [] and float(latest.africa["estimate"]) < 0.2 < float(both.africa["estimate"])

    def test_a_round_that_rated_everything_again_blends_nothing(self, build):
        rows = texts(each=20)
        study = with_one_rater(build, rows)
        rate_in_the_queue(study, labels(rows, no_gap), 50)
        codebooks.open_round(study)
        rate_in_the_queue(study, labels(rows, true_gap), len(rows))
        told(study).assert_clean_verdict()


class TestUnevenRatings:
    def noisy(self, rows, rate):
        """Each rater misses 30% of the true ticks, and wrongly ticks 15% of the other texts."""
        chance = Random(3)
        return [
            row | {"economy": int(chance.random() < (0.7 if row["economy"] else 0.15))}
            for row in by_team(labels(rows, rate))
        ]

    def test_two_raters_in_one_region_and_three_in_the_others(self, build):
        rows = texts()
        ratings = self.noisy(rows, no_gap)
        is_missing = [row["rater"] == "rater3" and row["id"][:2] in COUNTRIES["Africa"] for row in ratings]
        study = build.study(rows, [row for row, missing in zip(ratings, is_missing, strict=True) if not missing])
        it = told(study)
        assert it.says("Texts have 2 ratings each in Africa and 3 in Asia") and it.fired == {"uneven_ratings"}
        said = [it.page, it.report, *(problem for job in study.jobs.all() for problem in job.problems)]
        assert "got fewer than" in " ".join(said) and "lower the raters" not in " ".join(said)

    def test_a_third_rater_only_for_disputes(self, build):
        rows = texts()
        ratings = self.noisy(rows, lambda row: 0.1)
        trios = zip(ratings[::3], ratings[1::3], ratings[2::3], strict=True)
        it = told(build.study(rows, [r for a, b, c in trios for r in [a, b, c][: 2 + (a["economy"] != b["economy"])]]))
        it.assert_withheld("uneven_ratings")
        assert it.says("Only texts that 2 raters disagreed on got a further rating")

    def test_three_noisy_raters_everywhere_keep_the_verdict(self, build):
        rows = texts(each=50)
        told(build.study(rows, self.noisy(rows, true_gap))).assert_clean_verdict()


class TestNotRandom:
    def sample(self, build, rate, choose, *, declared=True, has_model=True, **columns):
        """The model is wrong about a tenth of the texts. `choose` picks from a region's ticked and unticked ones."""
        rows, chance = texts(each=60), Random(4)
        truth = labels(rows, rate)
        model = [row | {"economy": row["economy"] ^ (chance.random() < 0.1)} for row in truth]
        chosen = []
        for start in range(0, len(rows), 480):
            sides = [[n for n in range(start, start + 480) if model[n]["economy"] == tick] for tick in (1, 0)]
            chosen += choose(chance, *sides)
        rows = [row | dict.fromkeys(columns, by["economy"]) for row, by in zip(rows, model, strict=True)]
        return build.study(
            rows, by_team([truth[n] for n in chosen]), {"judge": model} if has_model else {}, random=declared
        )

    def balanced(self, chance, ticked, unticked):
        return chance.sample(ticked, 50) + chance.sample(unticked, 50)

    def test_a_sample_balanced_on_the_models_label_is_refused(self, build):
        study = self.sample(build, lambda row: 0.1, self.balanced)
        it = told(study)
        it.assert_withheld("not_random")
        assert it.says("declared a random sample, but cannot be one") and "declare that" not in it.page
        assert {row["estimate"] for row in exported(study, "prevalence") if row["source"] == "merged"} == {""}

    @pytest.mark.parametrize(("column", "options"), [("stratum", {}), ("arm", {"strata": "arm"})])
    def test_a_column_of_strata_makes_it_sound(self, build, column, options):
        study = self.sample(build, lambda row: 0.1, self.balanced, **{column: True})
        it = told(study, source="merged", **options)
        assert it.checks == []
        assert [float(row["estimate"]) for row in it.contrasts.values()] == pytest.approx([0.1] * 3, abs=0.06)

    def test_a_balanced_sample_that_was_not_declared_gets_no_verdict_either(self, build):
        it = told(self.sample(build, lambda row: 0.1, self.balanced, declared=False))
        it.assert_withheld("not_random")
        assert it.says("The rated texts are unlike the others")

    def test_the_raters_alone_get_no_verdict_from_strata_that_were_rated_unevenly(self, build):
        sizes = iter([(10, 90), (50, 50), (50, 50)])

        def unevenly(chance, ticked, unticked):
            return [
                n for side, size in zip((ticked, unticked), next(sizes), strict=True) for n in chance.sample(side, size)
            ]

        it = told(self.sample(build, lambda row: 0.1, unevenly, has_model=False, stratum=True))
        assert float(it.africa["p_adjusted"]) < 0.05
        it.assert_withheld("not_random")

    def test_a_random_sample_keeps_its_verdict(self, build):
        study = self.sample(build, true_gap, lambda chance, ticked, unticked: chance.sample(ticked + unticked, 100))
        told(study, source="merged").assert_clean_verdict()


def test_the_report_says_how_often_the_sample_was_topped_up(build):
    rows = texts()
    study, truth = with_one_rater(build, rows), labels(rows, true_gap)
    for size in (100, 200, 300):
        sampling.draw_sample(study, size, seed=size)
        rate_in_the_queue(study, truth, 100)
    assert told(study).says("The sample was topped up 2 times.")
