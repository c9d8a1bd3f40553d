"""What a server sent back, sorted into outcomes."""

import json
import re
from dataclasses import dataclass
from typing import Any

Messages = list[dict[str, str]]
OK, ERROR = "ok", "error"
OUTCOMES = {
    OK: "Succeeded",
    "cut_off": "Cut off",
    "refused": "Refused",
    "filtered": "Filtered",
    "empty": "Empty",
    "invalid": "Invalid",
    ERROR: "Server error",  # the model gave no reply at all
}
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_REASONING = re.compile(r"\A\s*<think>.*?(</think>|\Z)", re.DOTALL)


@dataclass(frozen=True)
class Completion:
    outcome: str
    raw: str = ""
    detail: str = ""  # why it failed
    content: str = ""
    stop_reason: str = ""
    model_version: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    reply_format: str = ""  # the structured output that was asked for


def read_completion(raw: str, status: int = 200) -> Completion:
    """Make sense of any body at all. A reply that was cut off keeps the content it has."""
    raw = storable(raw)
    body = as_object(raw)
    choices = body.get("choices")
    choice = _object(choices[0]) if isinstance(choices, list) and choices else {}
    if status != 200 or not choice:
        said = error_of(raw)["message"]
        return Completion(ERROR, raw, f"HTTP {status}: {said}" if status != 200 else f"Not a chat completion: {said}")
    message, usage = _object(choice.get("message")), _object(body.get("usage"))
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(_text(_object(part).get("text")) for part in content)
    content = _REASONING.sub("", _text(content)).strip()
    stop = _text(choice.get("finish_reason"))
    outcome, detail = OK, ""
    if refusal := _text(message.get("refusal")):
        outcome, detail = "refused", f"The model refused: {refusal[:300]}"
    elif stop == "content_filter":
        outcome, detail = "filtered", "The server's content filter stopped the reply."
    elif stop in ("length", "max_tokens", "model_length"):
        # A model that reasons may spend all its tokens before it writes a word.
        outcome = "cut_off" if content else "empty"
        detail = f"The reply reached the limit on tokens{'' if content else ' before it had any text'}."
    elif stop in ("error", "abort"):
        outcome, detail = ERROR, "The server broke the reply off."
    elif not content:
        outcome, detail = "empty", "The reply holds no text."
    version = " ".join(filter(None, [_text(body.get("model")), _text(body.get("system_fingerprint"))]))
    tokens = (_count(usage.get("prompt_tokens")), _count(usage.get("completion_tokens")))
    return Completion(outcome, raw, detail, content, stop, version, *tokens)


def error_of(raw: str) -> dict[str, str]:
    """An error's message, type, code and param, however the server nests them."""
    body = as_object(raw)
    error = _object(body.get("error")) or body
    found = {name: _text(error.get(name)) for name in ("message", "type", "code", "param")}
    said = found["message"] or _text(body.get("error")) or _text(body.get("detail")) or raw
    return found | {"message": " ".join(said.split())[:400] or "no reason given"}


def estimate_tokens(*texts: str) -> int:
    """About four bytes to a token, which also allows for scripts that take more tokens than English."""
    return sum(len(text.encode()) // 4 + 4 for text in texts)


def as_object(raw: str) -> dict[str, Any]:
    try:
        return _object(json.loads(raw))
    except (ValueError, RecursionError):
        return {}


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and UTF-8 no half of a surrogate pair."""
    return _UNSTORABLE.sub("\ufffd", text)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return storable(value) if isinstance(value, str) else ""


def _count(value: object) -> int:
    return value if type(value) is int and 0 <= value < 2**31 else 0
