"""Changing the codebook never changes what was said, and never drops it unannounced."""

import io
import json
from html.parser import HTMLParser

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from analysis.findings.warnings import warnings_of
from labeling.codebook.toml_file import check_codebook
from labeling.crowd import rater_status
from labeling.llm.prompts import labelling_prompt
from labeling.models import Batch, Job, Rating
from labeling.rating import queue, sampling, submitting
from labeling.runs import lifecycle
from labeling.studies import codebooks
from labeling.tables.subsets import Subset
from tests.crowd import add_items
from tests.forms import fill_in
from tests.helpers import add_member, add_texts, answers, exported, rate, run_jobs
from tests.model_server import completion

PAGE = "/studies/study/codebook/"
EDIT = PAGE + "edit/"
TONE = {"key": "tone", "kind": "one", "labels": ["warm", "cold"]}
QUALITY = {"key": "quality", "kind": "scale", "labels": ["poor", "fair", "good"]}
DETAIL = {"key": "detail", "kind": "scale", "labels": [1, 2, 3]}
CONTROLS = {"connection": "default", "concurrency": 2, "timeout": 20}


class Fields(HTMLParser):
    """What a browser would send from the first form in a page's main part."""

    def __init__(self, page):
        super().__init__()
        self.sent, self.area = {}, None
        self.feed(page[page.index("<main") :].partition("</form>")[0])

    def handle_starttag(self, tag, pairs):
        attributes = dict(pairs)
        if tag == "textarea":
            self.area = self.sent[attributes["name"]] = [""]
        elif tag == "input" and (attributes["type"] != "checkbox" or "checked" in attributes):
            self.sent.setdefault(attributes["name"], []).append(attributes.get("value", ""))

    def handle_data(self, data):
        if self.area:
            self.area[0] += data

    def handle_endtag(self, tag):
        self.area = None


def editor(client):
    return Fields(client.get(EDIT).text).sent


def save(client, changes):
    return client.post(EDIT, editor(client) | changes, follow=True)


def confirm(client, reply):
    return client.post(EDIT, Fields(reply.text).sent, follow=True)


def ask(study, *questions):
    codebooks.revise(study, check_codebook({"questions": list(questions)}))
    return add_texts(study, 1, region="Africa")[0]


def answer(study, **answers):
    for name in "ABC":
        member = study.members.filter(name=name).first() or add_member(study, name)
        submitting.submit(member, queue.next_text(member).handle, answers)


def steps(study):
    return list(codebooks.newest(study).content.questions[0].points.items())


@pytest.fixture
def labelled(study, model_server):
    text = ask(study, TONE)
    model_server.answer = lambda seen: completion(json.dumps({"tone": "warm"}))
    call_command("model_label", "study", "--model", "tiny", stdout=io.StringIO(), stderr=io.StringIO())
    return text


def test_a_models_labels_leave_the_results_only_after_a_warning(study, as_admin, labelled):
    asked = save(as_admin, {"0-more": "Flat"})
    assert [row["tone"] for row in exported(study, "model_labels")] == ["warm"]
    assert "will leave the results" in asked.text
    confirm(as_admin, asked)
    assert list(study.codebook.columns) == ["tone_2"]
    assert any("tiny" in line and "tone_2" in line for line in warnings_of(Subset(study)))
    as_admin.get("/studies/study/results/")
    run_jobs()
    assert "tiny gave for tone are left out" in as_admin.get("/studies/study/results/").text
    assert "Tone: Warm" in as_admin.get(f"/studies/study/texts/{labelled.pk}/").text


def test_a_key_that_a_model_answered_is_never_given_another_meaning(study, as_admin, labelled):
    study.runs.all().delete()  # as if the labels had come from a file
    codebooks.revise(study, check_codebook({"questions": [QUALITY]}))
    file = SimpleUploadedFile("new.toml", b'[[questions]]\nkey="tone"\nkind="one"\nlabels=["warm","flat"]')
    assert "Give it a new key" in as_admin.post(EDIT, {"file": file}).text


def test_a_waiting_version_says_what_its_round_will_leave_out(study, as_admin):
    ask(study, TONE)
    answer(study, tone="warm")
    assert "will leave the results" in save(as_admin, {"0-more": "Flat"}).text


@pytest.mark.parametrize("change", [{"0-more": "Flat"}, {"guidelines": "Read it twice."}])
@pytest.mark.parametrize("action", ["start", "trial", "batch"])
def test_a_run_set_up_before_an_edit_does_not_start(study, as_admin, model_server, change, action):
    ask(study, TONE)
    lifecycle.labelling(study, None, "tiny", [])
    save(as_admin, change)
    reply = as_admin.post("/studies/study/runs/1/", CONTROLS | {"action": action})
    assert not Job.objects.exists() and not reply.streaming
    assert "The codebook has changed" in reply.text
    copy = as_admin.get("/studies/study/runs/label/?like=1").context["form"]
    assert copy.initial["source"] == labelling_prompt(study.codebook)


def test_an_old_prompt_that_is_asked_for_again_still_runs(study, as_admin):
    ask(study, TONE)
    old = lifecycle.labelling(study, None, "tiny", [])
    save(as_admin, {"guidelines": "Read it twice."})
    again = lifecycle.labelling(study, old.source, "tiny", [])
    assert again == old and lifecycle.start(again, lifecycle.Controls()).state == "running"


def test_a_texts_page_shows_answers_as_they_were_given(study, as_admin):
    (text,) = add_texts(study, 1)
    rate(add_member(study, "A"), "joy")
    save(as_admin, {"1-remove": "joy"})
    codebooks.open_round(study)
    page = as_admin.get(f"/studies/study/texts/{text.pk}/").text
    assert "Nothing applies" not in page and ">Joy<" in page


def test_an_added_step_needs_a_worth_and_takes_its_place_by_it(study, as_admin):
    ask(study, QUALITY)
    refused = save(as_admin, {"0-more": "Very poor"})
    assert steps(study) == [("poor", 1), ("fair", 2), ("good", 3)]
    assert "Give the step “Very poor” a worth" in refused.text
    as_admin.post(EDIT, Fields(refused.text).sent | {"0-worth": ["1", "2", "3", "0", "", ""]})
    assert steps(study) == [("very_poor", 0), ("poor", 1), ("fair", 2), ("good", 3)]
    save(as_admin, {"0-highest-first": "on"})
    assert steps(study) == [("good", 3), ("fair", 2), ("poor", 1), ("very_poor", 0)]


def test_a_step_added_to_numbered_ones_is_numbered_too(study, as_admin):
    ask(study, DETAIL)
    save(as_admin, {"0-name": ["1", "2", "3", "None at all", ""], "0-worth": ["1", "2", "3", "0", ""]})
    assert steps(study) == [("0", 0), ("1", 1), ("2", 2), ("3", 3)]


@pytest.mark.parametrize("question", [QUALITY, DETAIL])
def test_steps_renamed_as_numbers_are_worth_those_numbers(study, as_admin, question):
    ask(study, question)
    save(as_admin, {"0-name": ["-1", "0", "1"]})
    assert [worth for _, worth in steps(study)] == [-1, 0, 1]


def test_a_new_worth_rescores_answers_after_a_warning_and_keeps_them(study, as_admin):
    ask(study, QUALITY)
    answer(study, quality="poor")
    asked = save(as_admin, {"0-worth": ["-1", "0", "1"]})
    assert "Poor from 1 to -1" in asked.text
    assert float(exported(study, "majority")[0]["quality_mean"]) == 1
    confirm(as_admin, asked)
    (row,) = exported(study, "majority")
    assert (row["quality"], float(row["quality_mean"])) == ("poor", -1)
    assert "Poor from 1 to -1" in as_admin.get("/studies/study/log/").text


def test_numbered_steps_that_were_answered_keep_their_numbers(study, as_admin):
    ask(study, DETAIL | {"labels": [{"key": 1, "name": "Low"}, {"key": 2, "name": "High"}]})
    answer(study, detail="1")
    save(as_admin, {"0-worth": ["2", "1"]})
    assert study.codebook.describe({"detail": "1"}) == ["Detail: Low"]
    assert codebooks.newest(study).content.describe({"detail_2": "1"}) == ["Detail 2: High"]


@pytest.mark.parametrize("labels", [["poor", "fair", "good"], [3, 2, 1], ["0", "1", "other"], ["0.5", "1.50"]])
def test_saving_an_untouched_form_changes_nothing(study, as_admin, labels):
    ask(study, QUALITY | {"labels": labels})
    before = study.round.codebook.spec
    assert "Saved" in save(as_admin, {}).text
    assert study.round.codebook.spec == before
    assert set(before["questions"][0]["labels"][0]) == {"key", "name", "help"}


def test_a_stale_form_deletes_nothing_and_keeps_what_was_typed(study, as_admin):
    stale = editor(as_admin)
    save(as_admin, {"2-text": "How vivid?", "2-name": "Vivid", "2-kind": "scale", "2-more": "1\n2"})
    for _ in range(2):
        reply = as_admin.post(EDIT, stale | {"guidelines": "My new words"})
        assert "vivid" in study.codebook.columns
        assert "has changed since" in reply.text and "My new words" in reply.text
        stale = Fields(reply.text).sent


def test_a_form_sent_twice_is_saved_once(study, as_admin):
    form = editor(as_admin) | {"1-more": "Pride"}
    assert [as_admin.post(EDIT, form).status_code for _ in range(2)] == [302, 302]
    assert study.codebook.questions[1].keys == ("joy", "hardship", "sadness", "pride")


def with_a_new_theme(study):
    spec = study.codebook.to_dict()
    spec["questions"][0]["labels"].append({"key": "food"})
    return check_codebook(spec)


@pytest.mark.parametrize("how", ["excluded", "not drawn", "in practice"])
def test_a_page_that_is_open_without_a_seat_is_not_read_as_answering_a_new_label(study, how):
    add_texts(study, 50)
    ann = add_member(study, "Ann")
    if how == "in practice":
        add_items(study, "practice", ("joy",))
    turn = queue.next_text(study.members.get())
    if how == "excluded":
        rater_status.set_status(study, [ann], "excluded")
        rater_status.set_status(study, [ann], "active")
    if how == "not drawn":
        sampling.draw_sample(study, 1, seed=1)
    assert not study.round.holds.exists()
    codebooks.revise(study, with_a_new_theme(study))
    submitting.submit(study.members.get(), turn.handle, answers("joy"))
    (stored,) = ann.trials.get().forms if how == "in practice" else ann.ratings.values_list("values", flat=True)
    assert stored["joy"] == 1 and "food" not in stored


def test_an_unpublished_import_does_not_make_an_edit_wait_for_a_round(study):
    (text,) = add_texts(study, 1)
    batch = Batch.objects.create(study=study, kind="ratings")
    Rating.objects.create(round=study.round, text=text, member=add_member(study, "Ann"), batch=batch, values={})
    codebooks.revise(study, with_a_new_theme(study))
    assert not codebooks.is_waiting(study)


def test_a_stale_page_opens_no_further_round(study, as_admin):
    ask(study, TONE)
    answer(study, tone="warm")
    first, second = fill_in(as_admin, PAGE, "Open round 2"), fill_in(as_admin, PAGE, "Open round 2")
    first.send(as_admin)
    answer(study, tone="cold")
    assert "no round was opened" in as_admin.get(second.send(as_admin).url).text
    assert study.rounds.count() == 2


def test_a_round_opens_only_on_the_version_that_its_page_showed(study, as_admin):
    ask(study, TONE)
    answer(study, tone="warm")
    form = fill_in(as_admin, PAGE, "Open round 2")
    save(as_admin, {"0-more": ["Mixed"]})
    page = as_admin.get(form.send(as_admin).url).text
    assert study.rounds.count() == 1 and "no round was opened" in page and "will leave the results" in page


def test_a_version_that_waits_can_be_discarded(study, as_admin):
    ask(study, TONE)
    answer(study, tone="warm")
    save(as_admin, {"0-more": ["Mixed"]})
    stale = fill_in(as_admin, PAGE, "Discard this version")
    save(as_admin, {"guidelines": ["An hour's work."]})
    assert "has changed" in as_admin.get(stale.send(as_admin).url).text and codebooks.is_waiting(study)
    fill_in(as_admin, PAGE, "Discard this version").send(as_admin)
    assert list(codebooks.newest(study).content.columns) == ["tone"]


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"0-worth": ["1", "2", "3", "7", ""]}, "needs a name"),
        ({"0-name": ["Poor", "good", "Good", "", ""]}, "are called “Good”"),
    ],
)
def test_the_editor_refuses_labels_that_a_rater_could_not_tell(study, as_admin, changes, problem):
    ask(study, QUALITY)
    before = study.codebook
    assert problem in save(as_admin, changes).text
    assert codebooks.newest(study).content == before
