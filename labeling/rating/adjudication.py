"""Deciding the labels that a text's raters disputed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from labeling import audit
from labeling.codebook import Values
from labeling.db import mark_results_stale, writing
from labeling.errors import UserError
from labeling.models import Member, Rating, Round, Slot, Study

_AT_A_TIME = 500


@dataclass(frozen=True)
class Dispute:
    slot: Slot
    votes: dict[str, Counter[int | str]]  # for just the columns on which the raters differ
    decided: Values


def majority_of(votes: Counter[int | str]) -> int | str | None:
    ((answer, count),) = votes.most_common(1)
    return answer if 2 * count > votes.total() else None


def disputes(round: Round, after: int = -1, *, ties_only: bool = False, column: str = "") -> Iterator[Dispute]:
    """The complete texts that raters differ on, in the round's shuffled order, which says nothing of their regions."""
    columns = [key for key in round.codebook.content.columns if column in ("", key)]
    complete = round.slots.filter(n_ratings__gte=max(round.raters, 2)).order_by("position")
    while slots := list(complete.filter(position__gt=after)[:_AT_A_TIME]):
        texts, forms = [slot.text_id for slot in slots], defaultdict(list)
        for text, values in Rating.objects.counted().filter(round=round, text__in=texts).values_list("text", "values"):
            forms[text].append(values)
        decided = dict(round.adjudications.filter(text__in=texts).values_list("text", "values"))
        for slot in slots:
            votes = _split_votes(forms[slot.text_id], columns)
            if ties_only:
                votes = {key: counts for key, counts in votes.items() if majority_of(counts) is None}
            if votes:
                yield Dispute(slot, votes, decided.get(slot.text_id, {}))
        after = slots[-1].position


def _split_votes(forms: list[Values], columns: list[str]) -> dict[str, Counter[int | str]]:
    """The votes in each of these columns that got more than one answer."""
    votes = {key: Counter(form[key] for form in forms if key in form) for key in columns}
    return {key: counts for key, counts in votes.items() if len(counts) > 1}


def decide(member: Member, dispute: Dispute, answers: Mapping[str, str]) -> None:
    """Store an answer, as a labels file would write it, for each disputed column."""
    columns, values = dispute.slot.round.codebook.content.columns, Values()
    for key in dispute.votes:
        value = columns[key].from_written(answers.get(key, ""))
        if value is None:
            raise UserError(f"Pick an answer for {columns[key].name}.")
        values[key] = value
    text, decisions = dispute.slot.text, dispute.slot.round.adjudications
    with writing():
        mark_results_stale(member.study)  # This also locks the study, so two decisions on one text add up.
        earlier = decisions.filter(text=text).values_list("values", flat=True).first() or {}
        decisions.update_or_create(text=text, defaults={"member": member, "values": earlier | values})
        audit.record(member.study, member.user, f"Adjudicated {', '.join(values)} for text {text.key}")


def withdraw(study: Study, slot: Slot, member: Member) -> None:
    with writing():
        mark_results_stale(study)
        if slot.round.adjudications.filter(text_id=slot.text_id).delete()[0]:
            audit.record(study, member.user, f"Withdrew the adjudication of text {slot.text.key}")
