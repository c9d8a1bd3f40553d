"""The tables of what models replied."""

from collections.abc import Callable, Iterator

from django.db.models import QuerySet

from labeling.exports.labels import only_chosen
from labeling.models.runs import Reply, Run
from labeling.runs.run_requests import failures, plan_of
from labeling.tables.subsets import Subset
from labeling.tables.table import Table
from labeling.wording import counted

_FIELDS = ["outcome", "detail", "stop_reason", "model_version", "reply_format", "tokens_in", "tokens_out"]


def model_failures(subset: Subset) -> Table:
    """The requests that gave no text or label, each with the reason and the raw reply."""
    return _of_chosen_texts(subset, failures)


def model_replies(subset: Subset) -> Table:
    """Every request of every model run, with its outcome, tokens and raw reply."""
    return _of_chosen_texts(subset, lambda run: run.replies.all())


def _of_chosen_texts(subset: Subset, select: Callable[[Run], QuerySet[Reply]]) -> Table:
    runs = list(subset.study.runs.order_by("number"))
    table = replies_table(runs, select)
    table.rows = only_chosen(subset, table.rows, table.columns.index("id"))
    if subset.options.where:
        textless = sum(select(run).filter(delivered=False).count() for run in runs if not run.labels)
        if textless:
            table.warnings.append(
                f"A filter chooses texts, so it leaves out {counted(textless, 'request')} that gave none. "
                "Export without the filter to see them."
            )
    return table


def replies_file(run: Run, *, only_failures: bool) -> Iterator[bytes]:
    return replies_table([run], failures if only_failures else lambda run: run.replies.all()).write("csv", excel=True)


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
