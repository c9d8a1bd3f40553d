import io
import json
import threading
from collections import Counter
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from labeling.errors import Conflict
from labeling.exports.runs import model_failures, model_replies
from labeling.jobs import runner
from labeling.models import Job, ModelLabel, Text
from labeling.models.runs import Reply
from labeling.runs import delivery, lifecycle, run_requests
from labeling.runs.lifecycle import Controls
from labeling.tables.subsets import Subset
from tests.helpers import add_texts, assert_books_balance, exported, run_jobs
from tests.model_server import LABELS, ModelServer, completion, error
from tests.site import Site, eventually

FAULTS = {
    "refused": completion(None, refusal="No."),
    "empty": completion(None),
    "cut_off": completion(LABELS, "length"),
    "filtered": completion(LABELS, "content_filter"),
    "invalid": completion('{"themes": ["weather"], "emotions": []}'),
    "error": error(500),
}


def command(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue()


def label(*options):
    return command("model_label", "study", "--model", "tiny", *options)


def generate(design, *options):
    return command("generate", "study", "--model", "tiny", "--design", design, *options)


def rows(make, study):
    table = make(Subset(study))
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def test_a_failure_is_recorded_and_is_never_a_label(study, model_server):
    answers = FAULTS | {"fenced": completion(f"```json\n{LABELS}\n```")}
    keys = {body: add_texts(study, 1, body=body)[0].key for body in answers}
    model_server.answer = lambda seen: answers[seen.prompt]
    assert "1 labelled text and 6 failures" in label()
    assert [(r["id"], r["culture"], r["joy"]) for r in exported(study, "model_labels")] == [(keys["fenced"], "1", "0")]
    failed = {row["outcome"]: (row["id"], json.loads(row["raw_reply"])) for row in rows(model_failures, study)}
    assert failed == {outcome: (keys[outcome], answer[1]) for outcome, answer in FAULTS.items()}
    last = rows(model_replies, study)[-1]
    assert (last["prompt"], last["model_version"]) == (
        model_server.seen[0].body["messages"][0]["content"],
        "tiny-2026 fp_1",
    )

    model_server.in_turn(completion())
    model_server.seen.clear()
    label()
    assert model_server.prompts == ["error"]
    assert "7 labelled texts and no failures, for 1,200 tokens" in label("--retry-failed")
    assert sorted(model_server.prompts) == sorted(FAULTS)
    assert ModelLabel.objects.count() == 7


def test_a_larger_limit_and_new_texts_go_on_from_there(study, model_server):
    add_texts(study, 10)
    for options, total in [(["--limit", 3], 3), (["--limit", 3], 3), (["--limit", 7], 7), ([], 10), ([], 10)]:
        label(*options)
        assert len(model_server.seen) == ModelLabel.objects.count() == total
    add_texts(study, 2)
    label()
    assert Counter(Counter(model_server.prompts).values()) == {1: 12}


def test_labels_from_another_prompt_are_kept_apart(study, model_server, tmp_path):
    add_texts(study, 2)
    label()
    (tmp_path / "p.txt").write_text("Be strict.\n" + label("--show-prompt"))
    label("--prompt", tmp_path / "p.txt", "--limit", 1)
    assert Counter(row["labelled_by"] for row in exported(study, "model_labels")) == {"tiny": 2, "tiny (2)": 1}
    (tmp_path / "p.txt").write_text("themes: culture")
    with pytest.raises(CommandError, match="It lacks: demography"):
        label("--prompt", tmp_path / "p.txt")


def test_the_model_sees_the_place_only_if_raters_do(study, model_server):
    add_texts(study, 1, place=study.places.create(city="Lima", country_name="Peru"), model="writer")
    label()
    type(study).objects.update(show_place=True)
    label()
    assert model_server.prompts == ["Text number 0.", "Place: Lima, Peru\n\nText:\nText number 0."]


def test_generated_texts_keep_their_origin(study, model_server):
    model_server.in_turn(
        completion("Whole."), completion("Half a", "length"), completion(None, "length"), FAULTS["refused"]
    )
    said = generate("city_descriptions", "--limit", 4, "--concurrency", 1, "--set", "max_tokens=9")
    assert "2 texts (1 cut off) and 2 failures" in said
    texts = exported(study, "texts")
    assert [(t["text"], t["stop_reason"], t["cut_off"]) for t in texts] == [
        ("Whole.", "stop", "0"),
        ("Half a", "length", "1"),
    ]
    for text, seen in zip(texts, model_server.seen, strict=False):
        assert (text["prompt"], text["model"], text["task"], text["seed"]) == (seen.prompt, "tiny", "description", "1")
        assert json.loads(text["settings"]) == {"max_tokens": 9, "temperature": 1.0}
        assert text["city"][:4] in seen.prompt and text["region"] and text["template"]
    assert study.round.n_texts == 2
    assert_books_balance(study)


def test_drawn_places_keep_their_ids_and_each_draw_its_texts(study, model_server, tmp_path):
    design = 'seed = [1, 2]\ncluster = "country"\n[draw]\ncountries = ["AD"]\n[[templates]]\ntext = "{place}"'
    (tmp_path / "d.toml").write_text(design)
    generate(tmp_path / "d.toml", "--limit", 5)
    generate(tmp_path / "d.toml", "--model", "other")
    sites = study.runs.first().sites
    for model in ("tiny", "other"):
        texts = Text.objects.filter(model=model)
        stored = [(int(t.extra["seed"]), int(t.extra["draw"]), t.prompt, t.place.geonames_id) for t in texts]
        assert sorted(stored) == [(seed, draw, place, id_) for seed, draw, place, _, _, id_ in sites]
    assert study.places.count() == len({site[-1] for site in sites}) < len(sites)
    assert {(t["country"], t["region"], t["cluster"]) for t in exported(study, "texts")} == {
        ("AD", "Europe", "country")
    }


def test_a_dry_run_sends_nothing_and_a_trial_adds_nothing(study, model_server):
    assert "280 requests to send" in generate("travel_omission", "--dry-run")
    assert not model_server.seen
    assert generate("travel_omission", "--trial").count(LABELS) == 5
    assert not Text.with_staged.exists()
    assert "275 requests to send: about 19,000 tokens in and 8,200 out" in generate("travel_omission", "--dry-run")
    generate("travel_omission", "--limit", 8)
    assert len(model_server.seen) == Text.objects.count() == 8


def test_the_cap_on_tokens_pauses_until_it_is_raised(study, model_server):
    add_texts(study, 6)
    for _ in range(2):
        with pytest.raises(CommandError, match="cap of 250 tokens, with 300 used"):
            label("--token-cap", 250, "--concurrency", 1)
        assert (len(model_server.seen), ModelLabel.objects.count(), Job.objects.get().state) == (3, 3, "paused")
    label("--token-cap", 600, "--concurrency", 1)
    assert (len(model_server.seen), Job.objects.get().state) == (6, "done")


def test_an_exhausted_quota_stops_the_job_and_keeps_its_work(study, model_server):
    add_texts(study, 30)
    model_server.in_turn(completion(), completion(), error(429, type="insufficient_quota"))
    with pytest.raises(CommandError, match="quota is used up"):
        label("--concurrency", 1)
    assert (len(model_server.seen), ModelLabel.objects.count(), Reply.objects.count()) == (3, 2, 2)


@pytest.mark.parametrize(("count", "words"), [(60, "2. requests in a row"), (2, "failed every request")])
def test_a_server_that_fails_everything_stops_the_job(study, model_server, count, words):
    add_texts(study, count)
    model_server.in_turn(error(400))
    with pytest.raises(CommandError, match=words):
        label("--reply-format", "none", "--concurrency", 4)
    assert len(model_server.seen) < 30


def test_a_commands_address_is_not_stored_for_a_worker(study, model_server):
    add_texts(study, 2)
    with ModelServer() as other:
        other.in_turn(error(402))
        with pytest.raises(CommandError):
            label("--base-url", other.url, "--concurrency", 1)
        runner.resume(Job.objects.get())
        run_jobs()
    assert "Run that command again" in Job.objects.get().message
    assert (len(other.seen), len(model_server.seen)) == (1, 0)


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("stop", [runner.pause, runner.cancel])
def test_stopping_keeps_the_replies_under_way(study, model_server, stop):
    add_texts(study, 12)
    gate, run = threading.Event(), lifecycle.labelling(study, None, "tiny", [])
    model_server.answer = lambda seen: gate.wait() and completion()
    job = lifecycle.start(run, Controls("default", concurrency=3))
    worker = threading.Thread(target=lambda: (runner.run_unit(job.units.get().pk), connection.close()))
    worker.start()
    eventually(lambda: len(model_server.seen) == 3)
    stop(job)
    with pytest.raises(Conflict, match="still storing"):
        lifecycle.start(run, Controls("default"))
    threading.Timer(1.2, gate.set).start()
    worker.join()
    assert ModelLabel.objects.count() == len(model_server.seen) < 12
    label()
    assert ModelLabel.objects.count() == len(model_server.seen) == 12


def test_a_delivery_that_was_cut_off_shows_nothing_and_goes_on(study, model_server, monkeypatch):
    generate("travel_omission", "--trial")
    monkeypatch.setattr(delivery, "AT_ONCE", 2)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(delivery.rounds, "publish", lambda batch: 1 / 0)
        delivery.deliver(study.runs.get())
    assert Text.objects.count() == 0
    delivery.deliver(study.runs.get())
    assert Text.objects.count() == Text.with_staged.count() == study.round.n_texts == 5


def test_batch_files_go_out_and_come_back(study, no_connections, tmp_path):
    add_texts(study, 5)
    sent = [json.loads(line) for line in Path(label("--write-batch", tmp_path).strip()).read_text().splitlines()]
    assert {(s["method"], s["url"], s["body"]["response_format"]["type"]) for s in sent} == {
        ("POST", "/v1/chat/completions", "json_schema")
    }
    answers = [completion(), FAULTS["invalid"], error(400, "Too long.")]
    results = [{"response": {"status_code": status, "body": body}, "error": None} for status, body, _ in answers]
    results += [{"response": None, "error": {"code": "batch_expired", "message": "Expired."}}]
    lines = [json.dumps({"custom_id": s["custom_id"], **result}) for s, result in zip(sent, results, strict=False)]
    out = tmp_path / "out.jsonl"
    for bad in ("{", json.dumps(sent[0]), lines[0].replace(sent[0]["custom_id"], "other-1")):
        out.write_text(f"{lines[0]}\n{bad}")
        with pytest.raises(CommandError, match="out.jsonl, line 2"):
            command("read_batch", "study", out)
    assert not Reply.objects.exists()
    out.write_text("\n".join(reversed(lines)))
    for _ in range(2):
        assert "1 labelled text and 3 failures (invalid: 1, server error: 2), for 200" in command(
            "read_batch", "study", out
        )
    assert ModelLabel.objects.get().text.body == sent[0]["body"]["messages"][-1]["content"]
    assert {"HTTP 400: Too long.", "Expired."} < {row["detail"] for row in rows(model_failures, study)}
    run = study.runs.get()
    assert {run.request_id(n) for n in run_requests.to_send(run)} == {s["custom_id"] for s in sent[2:]}


def test_after_kill_9_only_the_requests_under_way_go_again(model_server, tmp_path):
    key, gate = "sk-test-0123456789abcdef", threading.Event()
    site = Site(tmp_path, OPENAI_BASE_URL=model_server.url, OPENAI_API_KEY=key)
    (tmp_path / "d.toml").write_text(f'[variables]\nn = {list(map(str, range(30)))}\n[[templates]]\ntext = "{{n}}"')

    def answer(seen):
        if model_server.seen.index(seen) >= 12:
            gate.wait()
        return completion(f"Reply to {seen.prompt}, with {seen.headers['authorization']}")

    model_server.answer = answer
    arguments = ["generate", "s", "--design", "d.toml", "--model", "tiny", "--concurrency", 4]
    site.run("create_study", "s")
    process = site.start(*arguments)
    eventually(lambda: len(model_server.seen) == 16)
    process.kill()
    process.wait()
    gate.set()
    assert "30 texts and no failures" in site.run(*arguments)
    assert {prompt for prompt, n in Counter(model_server.prompts).items() if n > 1} == set(model_server.prompts[12:16])
    assert sorted(int(text["prompt"]) for text in site.table("s", "texts")) == list(range(30))
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and key.encode() in path.read_bytes()]
