"""A run's requests: which are left, what they say, and what they came to."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from django.db.models import Avg, Count, Q, QuerySet

from labeling.codebook import Codebook
from labeling.errors import UserError
from labeling.jobs import rearranging
from labeling.llm import designs, prompts
from labeling.llm.pacing import Finished
from labeling.llm.plans import Plan, Site
from labeling.llm.replies import (
    ERROR,
    FILTERED,
    OK,
    OUTCOMES,
    TRUNCATED,
    Completion,
    Messages,
    estimate_tokens,
    storable,
)
from labeling.llm.settings import request_body
from labeling.models import Price, Text
from labeling.models.runs import Reply, Run
from labeling.money import prices, spending
from labeling.steps import keys_of
from labeling.wording import counted

AT_ONCE = 500
_USUAL_TEXT, _USUAL_ANSWER = 500, 15  # tokens in a generated text, and in the answer to one question
_USUAL_QUOTES = 80  # more, for a question that takes highlights
_COPIED = ("outcome", "raw", "detail", "stop_reason", "model_version", "tokens_in", "tokens_out", "reply_format")


@dataclass(frozen=True)
class TokenEstimate:
    requests: int
    tokens_in: int
    tokens_out: int
    measured: bool  # from the run's own replies
    price: Price | None = None

    @property
    def cost(self) -> Decimal | None:
        return self.price.of(self.tokens_in, self.tokens_out) if self.price else None

    @property
    def batch_cost(self) -> Decimal | None:
        return self.price.of(self.tokens_in, self.tokens_out, by_batch=True) if self.price else None

    def __str__(self) -> str:
        if not self.requests:
            return "0 requests to send."
        tokens = f"about {self.tokens_in:,} tokens in and {self.tokens_out:,} out"
        basis = "going by the replies so far" if self.measured else "at a rough guess"
        said = f"{counted(self.requests, 'request')} to send: {tokens}, {basis}."
        if self.price and self.cost is not None:
            said += f" That costs about {prices.in_currency(self.price.study, self.cost)}."
        return said


@dataclass(frozen=True)
class RunProgress:
    total: int
    answered: int
    failed: int
    in_study: int

    @property
    def held(self) -> int:
        """The usable replies that a trial has kept out of the study."""
        return self.answered - self.failed - self.in_study

    @property
    def only_failures(self) -> bool:
        """Whether nothing is left to do but to send the failures again."""
        return self.failed > 0 and self.answered >= self.total and not self.held


def progress_of(run: Run, counts: dict[str, int]) -> RunProgress:
    """`counts` are its `outcomes`."""
    return RunProgress(
        total=run.study.texts.count() if run.labels else run.size,
        answered=sum(counts.values()),
        failed=sum(count for outcome, count in counts.items() if outcome not in usable(run)),
        in_study=run.replies.filter(outcome__in=usable(run), delivered=True).count(),
    )


def usable(run: Run) -> list[str]:
    """A text that is cut off is kept and marked. A label that is cut off is no label."""
    return [OK] if run.labels else [OK, "cut_off"]


def failures(run: Run, texts_of: str = "") -> QuerySet[Reply]:
    """Here and below, `texts_of` is as in `Controls`."""
    failed = run.replies.filter(outcome__in=[outcome for outcome in OUTCOMES if outcome not in usable(run)])
    return failed.filter(text__key__startswith=f"{texts_of}-") if texts_of else failed


def outcomes(run: Run) -> dict[str, int]:
    counts = dict(run.replies.values_list("outcome").annotate(n=Count("*")))
    return {outcome: counts[outcome] for outcome in OUTCOMES if outcome in counts}


def plan_of(run: Run) -> Plan:
    return Plan(designs.parse_design(run.source), [Site(*site) for site in run.sites], run.settings)


def schema_of(run: Run) -> dict[str, Any] | None:
    return prompts.answer_schema(run.codebook) if run.labels else None


def to_retry(run: Run, *, every_failure: bool) -> QuerySet[Reply]:
    """A request that met a server error was never answered, so it always goes again."""
    return failures(run) if every_failure else failures(run).filter(Q(outcome=ERROR) | Q(again=True))


def to_send(run: Run, limit: int | None = None, *, every_failure: bool = False) -> list[int]:
    """The numbers of the requests that a start would send. Retries go last, lest a few that always fail block it."""
    again = to_retry(run, every_failure=every_failure).order_by("pk").values_list("number", flat=True)
    return [*unsent(run, limit), *again]


def left_to_send(run: Run, limit: int | None, texts_of: str = "", *, retry_failed: bool = False) -> list[int]:
    """Unlike `to_send`, only the failures that were marked at a start, so that a crash sends no job's own again."""
    again = failures(run, texts_of) if retry_failed else failures(run, texts_of).filter(again=True)
    return [*unsent(run, limit, texts_of), *again.order_by("pk").values_list("number", flat=True)]


def unsent(run: Run, limit: int | None, texts_of: str = "") -> list[int]:
    """In a seeded random order, so that a part of a run is a fair sample."""
    if run.labels:
        rearranging.finish(run.study)
        slots = run.study.round.slots.order_by("position")
        if texts_of:
            slots = slots.filter(text__key__startswith=f"{texts_of}-")
        order = keys_of(slots, "text")
    else:
        order = list(range(1, run.size + 1))
        random.Random(run.sites[0][0]).shuffle(order)
    answered = set(keys_of(run.replies.all(), "number"))
    new = [number for number in order if number not in answered]
    return new if limit is None else new[: max(0, limit - len(answered))]


def bodies(run: Run, numbers: Sequence[int]) -> Iterator[tuple[int, dict[str, Any]]]:
    if not run.labels:
        plan = plan_of(run)
        for number in numbers:
            request = plan.request(number)
            yield number, request_body(run.model, request.messages, request.settings)
        return
    for start in range(0, len(numbers), AT_ONCE):
        chunk = numbers[start : start + AT_ONCE]
        texts = Text.objects.select_related("place").defer("prompt", "extra").in_bulk(chunk)
        for text in filter(None, map(texts.get, chunk)):
            place = str(text.place) if run.show_place and text.place else ""
            messages = prompts.labelling_messages(run.source, text.body, place)
            yield text.pk, request_body(run.model, messages, run.settings)


def estimate(run: Run, numbers: Sequence[int]) -> TokenEstimate:
    recent = run.replies.exclude(outcome__in=[ERROR, FILTERED, TRUNCATED]).order_by("-number")[:1000]
    mean = recent.aggregate(sent=Avg("tokens_in"), received=Avg("tokens_out"))
    if mean["sent"] is None:
        examples = [body["messages"] for _, body in bodies(run, numbers[:200])]
        usual = _usual_answer(run.codebook) if run.labels else _USUAL_TEXT
        tokens = guess(len(numbers), examples, run.settings, usual)
    else:
        tokens = _scaled(len(numbers), mean["sent"], mean["received"], measured=True)
    return replace(tokens, price=prices.price_of(run.study, run.model))


def _usual_answer(codebook: Codebook) -> int:
    questions = codebook.without_free_text.questions
    return sum(_USUAL_ANSWER + (_USUAL_QUOTES if question.highlight else 0) for question in questions)


def guess(
    n_requests: int, examples: list[Messages], settings: dict[str, Any], usual_reply: int = _USUAL_TEXT
) -> TokenEstimate:
    """With no replies to go by."""
    sizes = [estimate_tokens(*(message["content"] for message in messages)) for messages in examples]
    most = settings.get("max_completion_tokens") or settings.get("max_tokens") or usual_reply
    return _scaled(n_requests, sum(sizes) / (len(sizes) or 1), min(usual_reply, most), measured=False)


def _scaled(n_requests: int, each_in: float, each_out: float, *, measured: bool) -> TokenEstimate:
    sent, received = (int(float(f"{each * n_requests:.2g}")) for each in (each_in, each_out))  # 2 digits
    return TokenEstimate(n_requests, sent, received, measured)


def store(run: Run, finished: Finished, *, by_batch: bool = False, texts_of: str = "") -> Finished:
    """Record replies, inside a transaction, and return those that were new. A usable reply is never replaced."""
    stored = Run.objects.filter(pk=run.pk)
    # Locked, since Batch results may come in while a job sends.
    run.tokens_in, run.tokens_out = stored.select_for_update(no_key=True).values_list("tokens_in", "tokens_out").get()
    earlier = {reply.number: reply for reply in run.replies.filter(number__in=[number for number, _ in finished])}
    new: dict[int, Completion] = {}
    for number, completion in finished:
        known: Reply | Completion | None = new.get(number) or earlier.get(number)
        if known is None or known.outcome not in usable(run):
            new[number] = checked(run, completion)
    if replaced := earlier.keys() & new.keys():
        run.replies.filter(number__in=replaced).delete()
    Reply.objects.bulk_create(
        Reply(run=run, number=n, text_id=n if run.labels else None, **{name: getattr(c, name) for name in _COPIED})
        for n, c in new.items()
    )
    # A Batch file that is read twice was paid for once.
    paid = [c for n, c in new.items() if n not in earlier or earlier[n].again or earlier[n].raw != c.raw]
    paid_in, paid_out = sum(each.tokens_in for each in paid), sum(each.tokens_out for each in paid)
    spending.record(run, paid_in, paid_out, by_batch=by_batch, texts_of=texts_of)
    run.tokens_in += paid_in
    run.tokens_out += paid_out
    stored.update(tokens_in=run.tokens_in, tokens_out=run.tokens_out)
    return list(new.items())


def checked(run: Run, completion: Completion) -> Completion:
    """A label must also fit the codebook."""
    if run.labels and completion.outcome == OK:
        try:
            prompts.read_answers(completion.content, run.codebook)
        except UserError as error:
            return replace(completion, outcome="invalid", detail=storable(error.message)[:500])
    return completion
