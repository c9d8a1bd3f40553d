"""Adding a model to a finished study. The ratings are simulated."""

import json
import threading
from collections import Counter
from unittest.mock import patch

import pytest
import requests
from django.core.management import CommandError
from django.db import connection

from analysis.findings.methods import methods
from analysis.findings.selection import Selection
from analysis.findings.stored import FINDINGS
from labeling.errors import Conflict
from labeling.imports import undoing
from labeling.imports.importing import import_files
from labeling.imports.options import ImportOptions
from labeling.jobs import runner
from labeling.models import Job, Member, ModelLabel, Rating, Run
from labeling.rating import equal_share, queue, reseating, rounds, sampling, submitting
from labeling.runs import adding, lifecycle
from labeling.runs.lifecycle import Controls
from labeling.tables.subsets import Subset
from tests.helpers import add_member, add_texts, answers, assert_books_balance, exported, run_jobs
from tests.killing import Killed, dying_before_publishing
from tests.labeling.runs.test_runs import command
from tests.model_server import LABELS, ModelServer, completion, error
from tests.site import Site, eventually

DESIGN = """
samples = 10
places = ["Lagos, Nigeria", "Cairo, Egypt", "Accra, Ghana", "Dakar, Senegal", "Oslo, Norway", "Rome, Italy"]
[settings]
seed = 4
[[templates]]
text = "Describe {city}."
"""
API = "/api/v1/studies/study/models/"
# Africa has 40 texts and Europe 20. The minimum gives each 10, so their rates differ.
SHARE = {"Africa": 10, "Europe": 10}


def usual(seen):
    return completion(LABELS if seen.body["model"].startswith("judge") else f"{seen.body['model']}: {seen.prompt}")


@pytest.fixture
def written(study, model_server, tmp_path):
    model_server.answer = usual
    (tmp_path / "cities.toml").write_text(DESIGN)
    command("generate", "study", "--model", "old", "--design", tmp_path / "cities.toml", "--set", "temperature=0.3")
    return study


@pytest.fixture
def finished(written, model_server):
    command("model_label", "study", "--model", "judge", "--set", "temperature=0", "--reply-format", "json_object")
    sampling.draw_sample(written, 20, seed=1, minimum=10)
    model_server.earlier, model_server.seen = model_server.seen, []
    return written


def add(*options, model="new"):
    return command("add_model", "study", "--model", model, *options)


def start(study, **controls):
    return adding.start(study.runs.get(number=1), "new", adding.Choices(Controls("default", **controls)))


def drawn(study, model="new"):
    return Counter(
        study.round.slots.filter(drawn=True, text__model=model).values_list("text__place__region", flat=True)
    )


def asked(server):
    return Counter(seen.body["model"] for seen in server.seen)


def rate_all(study):
    rounds.set_raters(study, 1)
    member = study.members.first() or add_member(study, "simulated")
    Member.objects.update(simulated=True)
    while study.round.n_complete < study.round.n_texts:
        turn = queue.next_text(member)
        submitting.submit(member, turn.handle, answers(*["joy"] * (turn.text_id % 2)))


def assert_added(study, server):
    assert asked(server) == {"new": 60, "judge": 60}
    assert (drawn(study), drawn(study, "old"), study.round.draws.count()) == (SHARE, SHARE, 2)
    assert ModelLabel.objects.filter(labeller__name="judge").count() == 120
    assert_books_balance(study)


def test_the_new_model_gets_the_same_requests_labeller_and_rates(finished, model_server):
    rate_all(finished)
    earlier = list(Rating.objects.values_list()), list(finished.round.slots.order_by("pk").values_list())
    planned = add("--dry-run")
    assert planned.count("60 requests") == 2 and "20 new ratings" in planned
    assert finished.runs.count() == 2 and not model_server.seen

    assert "new wrote 60 texts. judge labelled 60 of them. Raters get a sample of 20." in add()
    assert_added(finished, model_server)

    def bodies(seen, model):
        sent = [json.dumps(each.body | {"model": ""}) for each in seen if each.body["model"] == model]
        return sorted(body.replace("new: ", "old: ") for body in sent)

    assert bodies(model_server.seen, "new") == bodies(model_server.earlier, "old")
    assert bodies(model_server.seen, "judge") == bodies(model_server.earlier, "judge")
    assert earlier == (list(Rating.objects.values_list()), list(finished.round.slots.order_by("pk").values_list())[:60])

    rate_all(finished)
    data = Subset(finished).data
    assert sorted(data.design["stratum"].value_counts()) == [20, 20, 40, 40]
    assert data.texts.groupby(data.design["stratum"])["model"].nunique().max() == 1
    assert all(row["estimate"] for row in exported(finished, "prevalence") if row["source"] == "merged")
    said = methods(Selection.of(FINDINGS.current(finished)))[0]
    assert "Texts by new were added later" in said and "to 40 texts" in said and "topped up" not in said


def test_the_places_are_the_runs_own_even_if_a_fresh_draw_would_differ(written, model_server):
    run = written.runs.get()
    Run.objects.update(sites=[[*site[:3], "Elsewhere", *site[4:]] for site in run.sites])
    add()
    assert set(model_server.prompts[60:]) == {"Describe Elsewhere."}


def test_the_seed_chooses_the_texts(finished):
    add("--seed", 7)
    chosen = set(finished.round.slots.filter(drawn=True, text__model="new").values_list("text__key", flat=True))
    european = finished.texts.filter(model="new", place__region="Europe").values_list("key", flat=True)
    assert set(sorted(european, key=lambda key: reseating.shuffled(7, f"draw:{key}"))[:10]) < chosen
    assert finished.round.draws.latest("pk").seed == 7


def test_each_further_model_gets_the_same_share_and_a_later_top_up_keeps_them(finished):
    add("--model", "newer")
    assert drawn(finished) == drawn(finished, "newer") == SHARE
    before = set(finished.round.slots.filter(drawn=True))
    sampling.draw_sample(finished, 90)
    assert before < set(finished.round.slots.filter(drawn=True))
    assert finished.round.slots.values("stratum", "wave").distinct().count() == 6


def test_a_sample_by_model_gives_the_new_one_the_overall_rate(written):
    sampling.draw_sample(written, 15, by="model")
    add()
    assert drawn(written).total() == 15


def test_a_sample_that_a_file_rated_still_sets_the_rate(finished, tmp_path):
    keys = finished.round.slots.filter(drawn=True).values_list("text__key", flat=True)
    (tmp_path / "r.csv").write_text("id,rater,joy\n" + "".join(f"{key},{who},1\n" for key in keys for who in "abc"))
    command("import_labels", "study", tmp_path / "r.csv")
    add()
    assert drawn(finished) == SHARE


def test_other_new_texts_are_neither_labelled_nor_drawn(finished, model_server):
    add_texts(finished, 5)
    assert "no share of 5 other texts" in add("--dry-run")
    add()
    assert_added(finished, model_server)
    assert not drawn(finished, "")


def test_a_run_that_was_stopped_short_is_repeated_as_far_as_it_went(study, model_server):
    command("generate", "study", "--model", "old", "--design", "travel_omission", "--limit", 7)
    add()
    assert sorted(model_server.prompts[:7]) == sorted(model_server.prompts[7:])


def test_with_no_sample_and_no_labeller_it_only_writes(written, model_server):
    planned = add("--dry-run")
    assert "raters get every new text: 180 new ratings" in planned and "none labels the new ones" in planned
    assert "No sample is drawn" in add()
    assert (written.round.n_texts, written.round.draws.count(), asked(model_server)["new"]) == (120, 0, 60)


def test_labels_from_a_file_are_named_and_it_goes_on(written, tmp_path):
    (tmp_path / "l.csv").write_text("\n".join(["id,joy", *(f"{text.key},1" for text in written.texts.all())]))
    import_files(written, [tmp_path / "l.csv"], ImportOptions("model_labels", model="filed"))
    sampling.draw_sample(written, 20, minimum=10)
    add()
    assert "The labels of filed came from a file" in Job.objects.get(kind=adding.KIND).problems[0]
    assert drawn(written) == SHARE


def test_every_labeller_is_asked_on_its_own_server_but_not_a_try_at_a_prompt(finished, model_server, monkeypatch):
    with ModelServer() as lab:
        monkeypatch.setenv("TRIGPOINT_LLM_LAB_URL", lab.url)
        command("model_label", "study", "--model", "judge-b", "--connection", "lab")
        command("model_label", "study", "--model", "judge-c", "--connection", "lab", "--limit", 3)
        add()
    assert (asked(model_server), asked(lab)) == ({"new": 60, "judge": 60}, {"judge-b": 120, "judge-c": 3})


def test_a_commands_own_server_writes_and_is_not_stored(finished, model_server):
    with ModelServer() as other:
        add("--base-url", other.url)
    assert (asked(other), asked(model_server)) == ({"new": 60}, {"judge": 60})
    assert other.url not in str(list(Job.objects.values_list()))


def test_failed_requests_leave_the_rate_as_it_is_and_can_be_tried_again(finished, model_server):
    def answer(seen):
        if seen.prompt == "Describe Oslo.":
            return completion(None, refusal="No.")
        return completion("Not JSON") if "new: Describe Lagos" in seen.prompt else usual(seen)

    model_server.answer = answer
    assert "new wrote 50 texts. judge labelled 40 of them." in add()
    assert [note[:26] for note in Job.objects.get(kind=adding.KIND).problems] == [
        "10 requests to new failed,",
        "10 requests to judge faile",
    ]
    strata = [row for row in finished.round.draws.latest("pk").strata if "model" in row]
    assert sorted((row["group"], row["unlabelled"], row["texts"], row["drawn"]) for row in strata) == [
        ("Africa", False, 30, 8),
        ("Africa", True, 10, 2),
        ("Europe", False, 10, 5),
    ]
    assert "nothing is left to do" in add()
    model_server.answer, model_server.seen = usual, []
    assert "new wrote 60 texts. judge labelled 60 of them." in add("--retry-failed")
    assert (asked(model_server), drawn(finished)) == ({"new": 10, "judge": 20}, SHARE)


def test_a_model_that_gives_no_text_adds_nothing(finished, model_server):
    model_server.in_turn(completion(None, refusal="No."))
    with pytest.raises(CommandError, match="new gave no text"):
        add()
    assert (finished.texts.count(), finished.round.draws.count()) == (60, 1)


@pytest.mark.parametrize("model", ["new", "judge"])
def test_after_a_failure_nothing_is_drawn_and_it_goes_on(finished, model_server, model):
    def answer(seen):
        is_spent = seen.body["model"] == model and asked(model_server)[model] == 30
        return model_server.seen.pop() and error(402) if is_spent else usual(seen)

    model_server.answer = answer
    Job.objects.filter(kind=lifecycle.KIND, runs__model="judge").update(
        params={"run": finished.runs.get(number=2).pk, "controls": {"connection": "default", "concurrency": 1}}
    )
    job = start(finished, concurrency=1)
    run_jobs()
    job.refresh_from_db()
    assert job.state == "failed" and f"with {model}) stopped" in job.message and not drawn(finished)
    model_server.answer = usual
    runner.resume(job), run_jobs()
    assert_added(finished, model_server)


@pytest.mark.parametrize("when", ["texts", "labels", "draw", "end"])
def test_after_a_kill_the_same_command_sends_nothing_twice(finished, model_server, when):
    publish, top_up = rounds.publish, equal_share.top_up

    def die(*arguments):
        raise Killed

    dying = {
        "texts": dying_before_publishing(),
        "labels": patch.object(rounds, "publish", lambda batch: publish(batch) if batch.kind == "texts" else die()),
        "draw": patch.object(equal_share, "top_up", die),
        "end": patch.object(equal_share, "top_up", lambda *arguments: die(top_up(*arguments))),
    }
    with dying[when], pytest.raises(Killed):
        add()
    add()
    assert_added(finished, model_server)
    assert set(Job.objects.filter(routine=False).values_list("state", flat=True)) == {"done"}


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("kind", [adding.KIND, lifecycle.KIND])
def test_pausing_the_job_or_its_run_pauses_both(finished, model_server, kind):
    gate = threading.Event()
    model_server.answer = lambda seen: gate.wait() and usual(seen)
    job = start(finished, concurrency=2)
    worker = threading.Thread(target=lambda: (runner.run_unit(job.units.get().pk), connection.close()))
    worker.start()
    try:
        eventually(lambda: len(model_server.seen) == 2)
        with pytest.raises(CommandError, match="being added already"):
            add()
        runner.pause(Job.objects.filter(kind=kind).latest("pk"))
        eventually(lambda: Job.objects.filter(kind=lifecycle.KIND, state="paused").exists())
    finally:
        threading.Timer(1.2, gate.set).start()
        worker.join()
    assert Job.objects.filter(state="paused").count() == 2 and not drawn(finished)
    assert finished.texts.filter(model="new").count() == len(model_server.seen) == 2
    runner.resume(job), run_jobs()
    assert_added(finished, model_server)


def test_after_kill_9_a_worker_finishes_it(model_server, tmp_path):
    gate, model_server.answer = threading.Event(), usual
    (tmp_path / "cities.toml").write_text(DESIGN)
    with Site(tmp_path, OPENAI_BASE_URL=model_server.url) as site:
        site.run("create_study", "s")
        site.run("generate", "s", "--model", "old", "--design", "cities.toml")
        site.run("model_label", "s", "--model", "judge")
        site.run("draw_sample", "s", "--size", 20)
        model_server.answer = lambda seen: (model_server.seen.index(seen) < 200 or gate.wait()) and usual(seen)
        process = site.start("add_model", "s", "--model", "new")
        eventually(lambda: len(model_server.seen) == 208)
        process.kill(), process.wait(), gate.set()
        [token] = site.add_users("s", "admin", "boss", token=True).values()
        api, headers = f"{site.serve('--processes', 1).url}/api/v1/studies/s/", {"Authorization": f"Token {token}"}
        job = requests.post(api + "models/", json={"model": "new"}, headers=headers).json()["id"]
        eventually(lambda: requests.get(f"{api}jobs/{job}/", headers=headers).json()["state"] != "running", 120)
        accounts = site.table("s", "accounting", "--where", "model=new")
    assert [sum(int(row[name]) for row in accounts) for name in ("labelled", "drawn")] == [60, 20]
    assert len(model_server.seen) == 240 + 8


def stopped_before_labelling(study, server):
    server.answer = lambda seen: error(402) if seen.body["model"] == "judge" else usual(seen)
    job = start(study)
    run_jobs()
    server.answer, server.seen = usual, [seen for seen in server.seen if seen.body["model"] == "new"]
    return job


def test_resuming_does_not_bring_back_a_run_that_was_taken_out_but_asking_again_does(finished, model_server):
    job = stopped_before_labelling(finished, model_server)
    undoing.take_out(finished.runs.get(model="new"))
    runner.resume(job), run_jobs()
    job.refresh_from_db()
    assert "taken out" in job.message and finished.texts.count() == 60
    add()
    assert_added(finished, model_server)


def test_a_labeller_that_was_taken_out_meanwhile_stays_out(finished, model_server):
    job = stopped_before_labelling(finished, model_server)
    undoing.take_out(finished.runs.get(model="judge"))
    runner.resume(job), run_jobs()
    job.refresh_from_db()
    assert "taken out" in job.problems[0] and not ModelLabel.objects.exists() and drawn(finished) == SHARE


def test_a_model_that_was_taken_out_is_added_again_without_writing_again(finished, model_server):
    add()
    undoing.take_out(finished.runs.get(model="new"), with_answers=True), run_jobs()
    add()
    assert (asked(model_server)["new"], drawn(finished), finished.round.n_texts) == (60, SHARE, 40)


def test_a_model_that_was_generated_by_hand_gets_only_what_it_lacks(finished, model_server, tmp_path):
    command("generate", "study", "--model", "new", "--design", tmp_path / "cities.toml", "--set", "temperature=0.3")
    add()
    assert_added(finished, model_server)
    with pytest.raises(Conflict, match="already has new"):
        start(finished)


def test_a_model_that_was_there_for_the_first_draw_has_had_its_share(written):
    add()
    sampling.draw_sample(written, 21, seed=1)
    before = list(written.round.slots.order_by("pk").values_list())
    assert "already has new" in add() and "already has old" in add("--like", 2, model="old")
    assert before == list(written.round.slots.order_by("pk").values_list())


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        ({"model": "old"}, "wrote the texts of run 1 itself"),
        ({"model": "warm"}, "already has texts by warm for these prompts"),
        ({"model": "x" * 181}, "up to 180 characters"),
        ({"like": None}, "several designs"),
        ({"like": 2}, "Run 2 has written none"),
        ({"connection": "absent"}, "no connection called"),
        ({"labeller_connection": "absent"}, "no connection called"),
        ({"concurrency": 0}, "above 0"),
        ({"seed": -1}, "whole number from 0"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(finished, as_admin, tmp_path, sent, words):
    command("generate", "study", "--model", "warm", "--design", tmp_path / "cities.toml", "--limit", 1)
    before = Run.objects.count(), Job.objects.count()
    given = {name: value for name, value in ({"model": "new", "like": 1} | sent).items() if value is not None}
    reply = as_admin.post(API, given, content_type="application/json")
    assert reply.status_code in (400, 409) and words in reply.json()["detail"]
    assert (Run.objects.count(), Job.objects.count()) == before


def test_the_api_counts_first_and_starts_once(finished, as_admin, model_server):
    plan = as_admin.post(API, {"model": "new", "dry_run": True}).json()
    assert (plan["requests"], plan["ratings"]) == (120, 60)
    first, second = (as_admin.post(API, {"model": "new"}) for _ in range(2))
    assert first.status_code == 202 and first.json()["id"] == second.json()["id"]
    run_jobs()
    assert_added(finished, model_server)
    assert as_admin.post(API, {"model": "new"}).status_code == 409


def test_a_study_with_no_generated_texts_is_told_so(study, as_admin, model_server):
    add_texts(study, 1)
    assert "no design to repeat" in as_admin.get("/studies/study/runs/add-model/").text
    with pytest.raises(CommandError, match="no design to repeat"):
        add()


def test_a_stopped_addition_is_pointed_to_from_its_runs(finished, as_admin, model_server):
    link = f"/jobs/{stopped_before_labelling(finished, model_server).pk}/"
    pages = {end: link + '"' in as_admin.get(f"/studies/study/runs/{end}").text for end in ("", "1/", "2/", "3/")}
    assert pages == {"": True, "1/": False, "2/": True, "3/": True}
