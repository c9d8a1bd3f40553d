"""Turn the nested records of Label Studio, doccano and chat logs into flat ones."""

from typing import Any, Literal

Record = dict[str, Any]
Content = Literal["texts", "ratings", "model labels"]
LABEL_STUDIO, DOCCANO, CHAT = "Label Studio", "doccano", "chat"
_DOCCANO_LABELS = ("label", "labels", "cats")


def tool_of(record: Record) -> str:
    if isinstance(record.get("data"), dict) and ("annotations" in record or "predictions" in record):
        return LABEL_STUDIO
    if isinstance(record.get("messages"), list):
        return CHAT
    if ("text" in record or "data" in record) and any(isinstance(record.get(key), list) for key in _DOCCANO_LABELS):
        return DOCCANO
    return ""


def simplify(record: Record, tool: str, content: Content) -> list[Record]:
    if tool == LABEL_STUDIO:
        return _label_studio(record, content)
    if tool == CHAT:
        return [_chat(record)]
    return [record]


def _label_studio(task: Record, content: Content) -> list[Record]:
    """A record for each rater. The task's own id is left out, since it means nothing outside Label Studio."""
    if content == "texts":
        return [task["data"]]
    by_model = content == "model labels"
    records = []
    for form in task.get("predictions" if by_model else "annotations") or []:
        if not form.get("was_cancelled"):
            rater = "model" if by_model else _label_studio_rater(form)
            records.append(task["data"] | _label_studio_answers(form) | {"rater": rater})
    return records or [task["data"]]


def _label_studio_rater(form: Record) -> Any:
    rater = form.get("completed_by")
    if isinstance(rater, dict):
        rater = rater.get("email") or rater.get("id")
    return rater or ""


def _label_studio_answers(form: Record) -> dict[str, list[Any]]:
    answers: dict[str, list[Any]] = {}
    for result in form.get("result") or []:
        value = result.get("value") or {}
        chosen = list(value.get("choices", []))
        chosen += [path[-1] for path in value.get("taxonomy", [])]
        chosen += [value[key] for key in ("rating", "number") if key in value]
        if "from_name" in result:
            answers.setdefault(result["from_name"], []).extend(chosen)
    return answers


def _chat(record: Record) -> Record:
    """The text is the model's last reply, and the prompt is what the user said just before it."""
    said: dict[str, str] = {}
    found: Record = {"text": None}
    for message in record["messages"]:
        content = message.get("content") or ""
        if isinstance(content, list):
            content = "".join(part if isinstance(part, str) else part.get("text", "") for part in content)
        said[message.get("role")] = content
        if message.get("role") == "assistant" and content:
            found = {"text": content, "prompt": said.get("user"), "system": said.get("system")}
    rest = {key: value for key, value in record.items() if key != "messages"}
    return {key: value for key, value in found.items() if value or key == "text"} | rest
