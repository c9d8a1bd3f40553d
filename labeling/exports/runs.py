"""What models replied. Each function's first line describes it to users."""

from collections.abc import Callable, Iterator

from django.db.models import QuerySet

from labeling.models import Study
from labeling.models.runs import Reply, Run
from labeling.runs.run_requests import failures, plan_of
from labeling.tables.options import Options
from labeling.tables.table import Table

_FIELDS = ["outcome", "detail", "stop_reason", "model_version", "reply_format", "tokens_in", "tokens_out"]


def model_failures(study: Study, options: Options) -> Table:
    """The requests that gave no text or label, each with the reason and the raw reply."""
    return replies_table(list(study.runs.order_by("number")), failures)


def model_replies(study: Study, options: Options) -> Table:
    """Every request of every model run, with its outcome, tokens and raw reply."""
    return replies_table(list(study.runs.order_by("number")), lambda run: run.replies.all())


def replies_table(runs: list[Run], select: Callable[[Run], QuerySet[Reply]]) -> Table:
    """`id` is the text's. `prompt` is the user's turn for a generated text, and the system prompt for a label."""

    def rows() -> Iterator[list[object]]:
        for run in runs:
            plan = None if run.labels else plan_of(run)
            stored = select(run).order_by("number").values_list("number", "text__key", "created_at", *_FIELDS, "raw")
            for number, key, at, *cells, raw in stored.iterator(500):
                prompt = plan.request(number).messages[-1]["content"] if plan else run.source
                about = [run.number, run.kind, run.model, key or run.request_id(number)]
                yield [*about, *cells, at.isoformat(timespec="seconds"), prompt, raw]

    columns = ["run", "kind", "model", "id", *_FIELDS, "time", "prompt", "raw_reply"]
    return Table(columns, rows(), {"run": int, "tokens_in": int, "tokens_out": int})
