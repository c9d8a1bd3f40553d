from collections import Counter

import pytest
from scipy.stats import chisquare

from labeling.errors import UserError
from labeling.models import Labeller, ModelLabel
from labeling.rating import queue, sampling, submitting
from labeling.tables.frames import load_study
from tests.helpers import add_member, add_texts, assert_books_balance, rate

SIZES = {"Africa": 300, "Asia": 90, "Oceania": 10}


@pytest.fixture(autouse=True)
def texts(study):
    for region, size in SIZES.items():
        add_texts(study, size, region=region)


def drawn(study):
    return dict(study.round.slots.filter(drawn=True).values_list("text", "text__region"))


def test_each_group_gets_its_minimum_and_the_rest_go_by_size(study):
    draw = sampling.draw_sample(study, 100, seed=5)
    assert Counter(drawn(study).values()) == {"Africa": 60, "Asia": 30, "Oceania": 10}
    assert (draw.seed, [(s["texts"], s["drawn"]) for s in draw.strata]) == (5, [(300, 60), (90, 30), (10, 10)])
    assert_books_balance(study)


def test_raters_get_only_the_sample(study):
    sampling.draw_sample(study, 6)
    member = add_member(study, "rater1")
    assert {rate(member).text_id for _ in range(6)} == set(drawn(study))
    assert queue.next_text(member).state == "done"


def test_a_top_up_keeps_what_was_drawn_or_rated_and_reaches_a_rater_who_was_done(study):
    member = add_member(study, "rater1")
    early = rate(member).text_id
    sampling.draw_sample(study, 3)
    first = set(drawn(study))
    assert early in first
    rate(member)
    rate(member)
    sampling.draw_sample(study, 9)
    assert {rate(member).text_id for _ in range(6)} == set(drawn(study)) - first
    assert_books_balance(study)


def test_a_seed_repeats_its_draw_and_every_text_has_the_same_chance(study):
    def fresh_draw(seed):
        study.round.draws.all().delete()
        study.round.slots.update(drawn=True, stratum="")
        sampling.draw_sample(study, 200, seed=seed)
        return [text for text, region in drawn(study).items() if region == "Africa"]

    assert set(fresh_draw(1)) == set(fresh_draw(1)) != set(fresh_draw(2))
    times = Counter(text for seed in range(20) for text in fresh_draw(seed))
    assert len(times) == 300
    assert chisquare(list(times.values())).pvalue > 0.01


def test_later_texts_and_other_groupings_form_strata_of_their_own(study):
    sampling.draw_sample(study, 100)
    add_texts(study, 50, region="Asia", model="newer")
    assert study.round.n_texts == 100
    data = load_study(study)
    assert data.design["stratum"].groupby(data.texts["region"]).nunique().to_dict() == {
        "Africa": 1,
        "Asia": 2,
        "Oceania": 1,
    }
    draw = sampling.draw_sample(study, 130, by="model")
    assert [(s["group"], s["before"], s["drawn"]) for s in draw.strata] == [
        ("", 60, 60),
        ("", 30, 30),
        ("", 10, 10),
        ("newer", 0, 30),
    ]


def test_texts_that_the_model_failed_on_are_sampled_apart(study):
    failed, *others = study.texts.order_by("pk")
    labeller = Labeller.objects.create(study=study, name="some-model")
    ModelLabel.objects.bulk_create(
        ModelLabel(labeller=labeller, text=t, batch_id=t.batch_id, values={}) for t in others
    )
    sampling.draw_sample(study, 80)
    assert failed.pk in drawn(study)


def test_a_small_sample_warns_that_it_cannot_correct_a_model(study):
    assert sampling.warning(sampling.draw_sample(study, 30)).endswith("These have fewer: Africa, Asia.")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"size": 401}, "from 1 to 400"),
        ({"size": 50, "minimum": 30}, "takes 70 texts"),
        ({"size": 50, "by": "colour"}, "no column 'colour'"),
        ({"size": 50, "seed": -1}, "The seed must be"),
    ],
)
def test_an_impossible_draw_changes_nothing(study, arguments, cause):
    with pytest.raises(UserError, match=cause):
        sampling.draw_sample(study, **arguments)
    assert (len(drawn(study)), study.round.draws.count()) == (400, 0)


def test_before_anyone_rates_a_smaller_draw_replaces_the_sample(study):
    sampling.draw_sample(study, 300, by="model")
    sampling.draw_sample(study, 100, seed=5)
    assert Counter(drawn(study).values()) == {"Africa": 60, "Asia": 30, "Oceania": 10}
    assert study.round.draws.get().seed == 5
    assert_books_balance(study)


def test_lowering_keeps_what_raters_have_met_and_adds_nothing(study):
    sampling.draw_sample(study, 200)
    first, ann = set(drawn(study)), add_member(study, "Ann")
    met = {rate(ann).text_id for _ in range(3)}
    skipped = queue.next_text(ann)
    met |= {skipped.text_id, submitting.skip(ann, skipped.handle, "other").text_id}
    with pytest.raises(UserError, match="from 5 to 400"):
        sampling.draw_sample(study, 4)
    sampling.draw_sample(study, 80)
    assert met < set(drawn(study)) < first and len(drawn(study)) == 80
    assert_books_balance(study)


def test_a_sample_can_be_withdrawn_until_it_is_rated(study, as_admin):
    ann = add_member(study, "Ann")
    rate(ann)
    draw = sampling.draw_sample(study, 10)
    as_admin.post("/studies/study/sample/", {"withdraw": draw.pk})
    assert (len(drawn(study)), study.round.draws.count(), load_study(study).design["stratum"].nunique()) == (400, 0, 1)
    assert_books_balance(study)
    newer = sampling.draw_sample(study, 10)
    assert "has changed" in as_admin.post("/studies/study/sample/", {"withdraw": draw.pk}, follow=True).text
    rate(ann)
    assert "has been rated" in as_admin.post("/studies/study/sample/", {"withdraw": newer.pk}, follow=True).text
    assert len(drawn(study)) == 10


def test_a_draw_that_is_sent_twice_is_recorded_once(study):
    assert sampling.draw_sample(study, 100) == sampling.draw_sample(study, 100) == study.round.draws.get()
