"""One chat request to any OpenAI-compatible server, with bounded retries."""

import os
import random
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import openai

from labeling.errors import UserError
from labeling.llm.connections import DEFAULT, Connection
from labeling.llm.pacing import Pace, retry_after
from labeling.llm.replies import ERROR, Completion, error_of, estimate_tokens, read_completion
from labeling.llm.settings import REPLY_FORMATS, with_format

ATTEMPTS, THROTTLED_ATTEMPTS = 6, 30
FIRST_WAIT, LONGEST_WAIT = 0.5, 900.0  # seconds
_NO_CREDIT = ("insufficient_quota", "spend_limit", "usage_limit", "credit_balance", "billing")
_ABOUT_FORMAT = ("response_format", "json_schema", "json_object", "grammar")
_UNSUPPORTED = ("unsupported", "not supported", "unrecognized", "unknown", "unexpected", "not permitted")


class Client:
    """Threads share one. What would fail every request alike, such as a bad key, raises `UserError`."""

    def __init__(
        self,
        connection: Connection,
        pace: Pace,
        *,
        timeout: float,
        schema: dict[str, Any] | None = None,
        reply_format: str = REPLY_FORMATS[0],
    ) -> None:
        self._connection, self._pace, self._timeout, self._schema = connection, pace, timeout, schema
        self._formats = REPLY_FORMATS[REPLY_FORMATS.index(reply_format) :] if schema else ("",)
        self._renames_max_tokens = False
        self._answered_at = 0.0
        self._headers = _headers(connection)
        self._sdk = openai.OpenAI(
            base_url=connection.url,
            api_key=connection.key or "none",  # never None, or the package would take OPENAI_API_KEY
            max_retries=0,
            timeout=timeout,
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=not connection.is_local),
        )

    def close(self) -> None:
        self._sdk.close()

    def send(self, body: dict[str, Any]) -> Completion:
        # Servers word their refusal of structured output in many ways, so try the next kind on any bad request.
        for reply_format in self._formats:
            status, raw = self._post_patiently(with_format(body, self._schema or None, reply_format))
            if status not in (400, 415, 422, 501) and not _crashed_on_format(status, raw):
                break
        if status == 200:
            self._formats = (reply_format,)
        elif status:
            self._stop_if_hopeless(status, raw, body)
        completion = read_completion(raw, status) if status else Completion(ERROR, detail=raw)
        if completion.outcome == ERROR:
            hide = self._connection.hide_key
            completion = replace(completion, raw=hide(completion.raw), detail=hide(completion.detail))
        elif not completion.tokens_in + completion.tokens_out:
            # A cap on tokens must hold on a server that counts none.
            sent = estimate_tokens(*(message["content"] for message in body["messages"]))
            completion = replace(completion, tokens_in=sent, tokens_out=estimate_tokens(completion.content))
        return replace(completion, reply_format=reply_format)

    def _post_patiently(self, body: dict[str, Any]) -> tuple[int, str]:
        """The status and body of the last attempt, or 0 and the reason why there was none."""
        failures, failed_at = 0, time.monotonic()
        for _ in range(THROTTLED_ATTEMPTS):
            self._pace.take_turn()
            renamed = self._renames_max_tokens
            status, raw, headers = self._post(body, renamed, last=failures == ATTEMPTS - 1)
            if status == 400 and "max_tokens" in body and "max_completion_tokens" in raw and not renamed:
                self._renames_max_tokens = True
                continue
            if not _may_pass(status, raw, body):
                break
            if (asked := retry_after(headers)) > LONGEST_WAIT:
                raise self._stop(f"asks for a wait of {asked / 60:,.0f} minutes. Go on with the run after that.", raw)
            # The limit is the account's, so every request waits, not just this one.
            self._pace.hold(asked)
            # While other requests get through, a 429 only means that this one lost the race for a place.
            failures += not (status == 429 and self._answered_at > failed_at)
            failed_at = time.monotonic()
            if failures == ATTEMPTS:
                break
            if not asked:
                base = 3 if status == 429 else 2  # a limit by the minute needs a minute to clear
                self._pace.halted.wait(FIRST_WAIT * base ** max(0, failures - 1) * random.uniform(1, 1.5))
        return status, raw

    def _post(self, body: dict[str, Any], rename: bool, last: bool) -> tuple[int, str, Mapping[str, str]]:
        if rename:
            body = {"max_completion_tokens" if name == "max_tokens" else name: value for name, value in body.items()}
        try:
            raw = self._sdk.post("/chat/completions", body=body, cast_to=str, options={"headers": self._headers})
        except openai.APIStatusError as error:
            raw = self._connection.hide_key(error.response.text, in_error=False)
            return error.status_code, raw[:20_000], error.response.headers
        except openai.APIConnectionError as error:
            cause = error.__cause__
            if last and type(cause).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                raise self._stop("cannot be reached. Check its address, and that it is running.", str(cause)) from None
            timed_out = isinstance(error, openai.APITimeoutError)
            return 0, f"No reply within {self._timeout:g} seconds." if timed_out else "The connection broke.", {}
        self._answered_at = time.monotonic()
        return 200, self._connection.hide_key(raw, in_error=False), {}

    def _stop_if_hopeless(self, status: int, raw: str, body: dict[str, Any]) -> None:
        error = error_of(raw)
        if _out_of_credit(status, raw):
            raise self._stop("says that the account's quota is used up. Add credit, then go on with the run.", raw)
        if status in (401, 403):
            said = raw if status == 403 else ""  # A 401 only repeats the key.
            if self._connection.key:
                raise self._stop("refused the key. Check it, and that it may use this model.", said)
            how = "Set this connection's key" if self._connection.name else "Name its variable with --key-env"
            raise self._stop(f"wants a key, and none is set for this address. {how}.", said)
        if status in (404, 405) or 300 <= status < 400 or error["code"] == "model_not_found":
            problem = f"has no model {body['model']!r} at this address (HTTP {status})"
            raise self._stop(f"{problem}. Check the name, and the address, which ends in /v1 as a rule.", raw)
        unsupported = any(word in f"{error['code']} {error['message']}".lower() for word in _UNSUPPORTED)
        for name in sorted(set(body) - {"model", "messages"}):
            if status in (400, 422) and (error["param"] == name or (unsupported and name in error["message"])):
                raise self._stop(f"does not take the setting {name}={body[name]}. Change it or leave it out.", raw)

    def _stop(self, problem: str, raw: str) -> UserError:
        said = [f"It said: {self._connection.hide_key(error_of(raw)['message'])}"] if raw else []
        return UserError(f"The server at {self._connection.host} {problem}", said)


def _may_pass(status: int, raw: str, body: dict[str, Any]) -> bool:
    if _out_of_credit(status, raw) or ("response_format" in body and _crashed_on_format(status, raw)):
        return False
    return status in (0, 408, 409, 429) or (status >= 500 and status != 501)


def _out_of_credit(status: int, raw: str) -> bool:
    error = error_of(raw) if status != 200 else {}
    return status == 402 or any(word in error.get(name, "") for word in _NO_CREDIT for name in ("type", "code"))


def _crashed_on_format(status: int, raw: str) -> bool:
    return status == 500 and any(word in raw for word in _ABOUT_FORMAT)


def _headers(connection: Connection) -> dict[str, Any]:
    """The package adds headers from its own variables. They belong to the default connection alone."""
    ambient = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").split("\n")]
    foreign = [] if connection.name == DEFAULT else ["OpenAI-Organization", "OpenAI-Project", *filter(None, ambient)]
    key = f"Bearer {connection.key}" if connection.key else openai.Omit()
    return {name: openai.Omit() for name in foreign if name.lower() != "authorization"} | {"Authorization": key}
