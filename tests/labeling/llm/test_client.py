import json
import time
from email.utils import formatdate

import pytest

from labeling.errors import UserError
from labeling.llm import connections
from labeling.llm.client import ATTEMPTS, THROTTLED_ATTEMPTS, Client
from labeling.llm.pacing import Pace, retry_after, send_all
from tests.model_server import ModelServer, completion, error

KEY = "sk-test-4f9a8b7c6d5e/0123456789abcdef"
BODY = {"model": "tiny", "messages": [{"role": "user", "content": "Hello"}]}
SCHEMA = {"type": "object"}


def client(connection=None, pace=None, timeout=20, **options):
    return Client(connection or connections.named(), pace or Pace(), timeout=timeout, **options)


def formats(server):
    return [seen.body.get("response_format", {}).get("type") for seen in server.seen]


def test_only_what_was_set_is_sent(model_server):
    reply = client().send(BODY | {"top_k": 40})
    assert model_server.seen[0].body == BODY | {"top_k": 40}
    assert "authorization" not in model_server.seen[0].headers
    assert (reply.outcome, reply.model_version, reply.tokens_in, reply.tokens_out) == ("ok", "tiny-2026 fp_1", 70, 30)


@pytest.mark.parametrize("fault", [error(429), error(500), error(503), error(408), (502, b"<html>", {}), None])
def test_a_passing_fault_is_retried_a_bounded_number_of_times(model_server, fault):
    model_server.in_turn(fault, fault, completion(), fault)
    assert (client().send(BODY).outcome, len(model_server.seen)) == ("ok", 3)
    assert (client().send(BODY).outcome, len(model_server.seen)) == ("error", 3 + ATTEMPTS)


def test_a_timeout_is_retried_then_recorded(model_server):
    model_server.answer = lambda seen: time.sleep(1) or completion()
    reply = client(timeout=0.1).send(BODY)
    assert (reply.outcome, reply.detail) == ("error", "No reply within 0.1 seconds.")
    assert len(model_server.seen) > 1


def test_retry_after_holds_back_every_request(model_server):
    pace = Pace(per_minute=200)  # the second request's turn comes after 0.3 s
    model_server.in_turn(error(429, headers={"Retry-After": 1}), completion())
    send_all(client(pace=pace).send, [(1, BODY), (2, BODY)], lambda finished: None, pace, 2)
    first, *others = model_server.seen
    assert len(others) == 2 and all(seen.at - first.at >= 1 for seen in others)


@pytest.mark.parametrize(("throttled", "outcome"), [(2 * ATTEMPTS, "ok"), (THROTTLED_ATTEMPTS, "error")])
def test_a_throttled_request_waits_longer_while_others_get_through(model_server, throttled, outcome):
    sender, answers = client(), [error(429)] * throttled + [completion()]

    def answer(seen):
        if seen.body["model"] == "other":
            return completion()
        sender.send(BODY | {"model": "other"})
        return answers.pop(0)

    model_server.answer = answer
    assert sender.send(BODY).outcome == outcome


def test_retry_after_in_each_form():
    assert retry_after({"retry-after": "7", "retry-after-ms": "250"}) == 0.25
    assert retry_after({"retry-after": formatdate(time.time() + 100, usegmt=True)}) == pytest.approx(100, abs=5)
    assert [retry_after({"retry-after": odd}) for odd in ("soon", "-3", "nan", "")] == [0, 0, 0, 0]


def test_rate_and_concurrency_are_limits(model_server):
    model_server.answer = lambda seen: time.sleep(0.15) or completion()
    pace, stored, start = Pace(per_minute=3000), [], time.monotonic()
    send_all(client(pace=pace).send, [(n, BODY) for n in range(9)], stored.extend, pace, 3)
    assert sorted(number for number, _ in stored) == list(range(9))
    assert 1 < model_server.most_at_once <= 3
    assert all(seen.at - start >= 0.02 * n for n, seen in enumerate(model_server.seen))


def test_ctrl_c_keeps_the_replies_under_way(model_server):
    model_server.answer = lambda seen: time.sleep(0.7) or completion()
    pace, calls = Pace(), []

    def store(finished):
        calls.append(finished)
        if len(calls) == 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        send_all(client(pace=pace).send, [(n, BODY) for n in range(9)], store, pace, 2)
    assert sum(map(len, calls[1:])) == len(model_server.seen) == 2


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (error(429, type="insufficient_quota"), "quota"),
        (error(429, code="project_spend_limit_exceeded"), "quota"),
        (error(402), "quota"),
        (error(401), "wants a key"),
        (error(404, code="model_not_found"), "no model 'tiny'"),
        (error(429, headers={"Retry-After": 86400}), "1,440 minutes"),
        (error(307, headers={"Location": "/elsewhere"}), "HTTP 307"),
        (error(400, param="temperature"), "temperature=0.2"),
        (error(400, "Unrecognized request argument supplied: temperature"), "temperature=0.2"),
    ],
)
def test_what_would_fail_every_request_stops_at_once(model_server, fault, words):
    model_server.in_turn(fault)
    with pytest.raises(UserError, match=words):
        client().send(BODY | {"temperature": 0.2})
    assert len(model_server.seen) == 1


def test_a_server_that_is_gone_stops_the_run(model_server):
    model_server.shutdown()
    model_server.server_close()
    with pytest.raises(UserError, match="cannot be reached"):
        client().send(BODY)


@pytest.mark.parametrize("refusal", [error(400, "No."), (422, {"detail": []}, {}), error(500, "bad response_format")])
@pytest.mark.parametrize(
    ("takes", "tried"), [("json_object", ["json_schema", "json_object"]), (None, ["json_schema", "json_object", None])]
)
def test_structured_output_falls_back_once(model_server, refusal, takes, tried):
    model_server.answer = lambda seen: completion() if formats(model_server)[-1] == takes else refusal
    sender = client(schema=SCHEMA)
    assert [sender.send(BODY).reply_format for _ in range(2)] == [takes or "none"] * 2
    assert formats(model_server) == [*tried, takes]


def test_one_overlong_text_does_not_turn_structured_output_off(model_server):
    model_server.in_turn(*[error(400, code="context_length_exceeded")] * 3, completion())
    sender = client(schema=SCHEMA)
    assert (sender.send(BODY).outcome, sender.send(BODY).reply_format) == ("error", "json_schema")
    assert model_server.seen[-1].body["response_format"]["json_schema"]["strict"] is True


def test_the_token_limit_takes_the_name_that_the_model_wants(model_server):
    model_server.in_turn(error(400, "Use 'max_completion_tokens' instead.", param="max_tokens"), completion())
    assert client().send(BODY | {"max_tokens": 9}).outcome == "ok"
    assert model_server.seen[1].body == BODY | {"max_completion_tokens": 9}


def test_tokens_are_estimated_where_the_server_counts_none(model_server):
    model_server.in_turn((200, {"choices": [{"message": {"content": "word " * 80}}]}, {}))
    assert 80 <= client().send(BODY).tokens_out <= 120


@pytest.mark.parametrize("status", [200, 400, 401, 403, 404, 500])
@pytest.mark.parametrize("echo", [KEY, KEY[:14] + "...", KEY[:6] + "*" * 20 + KEY[-4:]])
def test_an_echoed_key_is_hidden(model_server, monkeypatch, status, echo):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    model_server.in_turn((status, json.dumps({"error": f"Bad key {echo}"}).replace("/", r"\/").encode(), {}))
    try:
        shown = repr(client().send(BODY))
    except UserError as stop:
        shown = str(stop)
    assert model_server.seen[0].headers["authorization"] == f"Bearer {KEY}"
    assert "sk-tes" not in shown + repr(connections.named()) and "cdef" not in shown


@pytest.mark.parametrize(("key", "kept"), [(KEY, False), ("ollama", True)])
def test_a_text_loses_a_key_but_keeps_its_words(model_server, monkeypatch, key, kept):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    model_server.in_turn(completion(f"***Lagos*** and {key}"))
    assert client().send(BODY).content == f"***Lagos*** and {key if kept else connections.HIDDEN}"


def test_each_server_gets_its_own_key_and_no_other(model_server, monkeypatch):
    ambient = {"OPENAI_API_KEY": KEY, "OPENAI_ORG_ID": "secret-org", "OPENAI_ADMIN_KEY": "secret-admin"}
    ambient |= {"OPENAI_CUSTOM_HEADERS": "X-Token: secret-header\nauthorization: Bearer secret-too"}
    with ModelServer() as lab, ModelServer() as other:
        for name, value in (ambient | {"TRIGPOINT_LLM_LAB_URL": lab.url, "TRIGPOINT_LLM_LAB_KEY": "lab-key"}).items():
            monkeypatch.setenv(name, value)
        given = [connections.at_address(url) for url in (lab.url + "/", other.url)]
        for connection in (connections.named("lab"), *given, connections.at_address(other.url, "OPENAI_API_KEY")):
            client(connection).send(BODY)
    seen = lab.seen + other.seen
    assert [s.headers.get("authorization") for s in seen] == ["Bearer lab-key"] * 2 + [None, f"Bearer {KEY}"]
    assert "secret" not in repr(seen)


def test_a_key_with_no_address_leaves_this_machine_only_for_openai(no_connections, monkeypatch):
    with pytest.raises(UserError, match="No model server is set"):
        connections.named()
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert connections.named().url == connections.OPENAI_URL
    assert connections.at_address("https://models.invalid/v1").key == ""
    assert connections.at_address("http://127.0.0.1:8000/v1").key == KEY


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("OPENAI_BASE_URL", "localhost:8000/secret"),
        ("OPENAI_BASE_URL", "http://me:secret@127.0.0.1/v1"),
        ("TRIGPOINT_LLM_A_URL", "http://127.0.0.1/v1?key=secret"),
        ("OPENAI_API_KEY", "secret\nkey"),
    ],
)
def test_a_faulty_variable_is_named_and_not_shown(no_connections, monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(UserError, match=name) as caught:
        connections.connections()
    assert "secret" not in str(caught.value)
