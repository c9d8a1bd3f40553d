"""What a rater meets besides the queue: practice, the qualifying test, gold checks, and the end of their quota.

It applies to the role rater, in a study that has a `Crowd`. The caller holds the round's lock.
"""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop

from labeling import audit
from labeling.codebook import Codebook, scoring
from labeling.errors import Conflict
from labeling.models import Hold, Member, Rating, Round, Skip, Study
from labeling.models.crowd import Item, Participant, Trial, TrialCorrection
from labeling.models.plain_sql import select
from labeling.rating.handles import TRIALS, Handle
from labeling.rating.reseating import shuffled

PRACTICE, TEST, GOLD = Item.Kind.PRACTICE, Item.Kind.TEST, Item.Kind.GOLD
TAKEN_OUT = gettext_noop("This text has been taken out of the study, so there is nothing to rate.")
_N_RATED = "n_checks + (SELECT COALESCE(SUM(c.n_ratings), 0) FROM labeling_cursor c WHERE c.member_id = m.id)"


def applies_to(member: Member) -> bool:
    return member.study.has_crowd and member.role == Member.Role.RATER


def participant_of(member: Member) -> Participant:
    theirs = "JOIN labeling_member m ON m.id = member_id WHERE member_id = %s"
    for rater in select(Participant, theirs, [member.pk], member_status="m.status", n_rated=_N_RATED):
        # A pause may have come in while this request waited for the lock.
        member.status = rater.member_status
        rater.member = member
        return rater
    Participant.objects.create(member=member)
    return participant_of(member)


def next_trial(rater: Participant, round: Round) -> Trial | None:
    """The item that the rater must do before any other text. With none, `rater.outcome` says whether they may go on."""
    if rater.outcome or rater.member.status != Member.Status.ACTIVE:
        return None
    if rater.quota and rater.n_rated >= rater.quota:
        _end(rater, Participant.Outcome.FINISHED)
        return None
    if rater.pending and not rater.pending.item.removed:
        return rater.pending
    # Training is for newcomers: adding a test does not stop those who are already at work.
    item = _training(rater, round) if not rater.qualified and not rater.n_rated else None
    if item:
        trial = _trial_at(item, rater, round)
    elif rater.outcome:
        return None
    elif rater.ahead and not rater.ahead.item.removed:
        if Hold.objects.filter(member=rater.member, packet=None, is_ahead=False).exists():
            return None
        trial = rater.ahead
        update(rater, ahead=None)
    elif item := _gold(rater, round, rater.n_rated, is_ahead=False):
        trial = _trial_at(item, rater, round)
    else:
        return None
    update(rater, pending=trial)
    return trial


def check_ahead(rater: Participant, round: Round) -> Trial | None:
    """The gold check that follows the text on the rater's page, if one falls there. A skip does not put it off."""
    if rater.ahead and not rater.ahead.item.removed:
        return rater.ahead
    if item := _gold(rater, round, rater.n_rated + 1, is_ahead=True):
        update(rater, ahead=_trial_at(item, rater, round))
        return rater.ahead
    return None


def end_early(rater: Participant) -> None:
    """For a rater with a quota, when no text is free for them."""
    n_skips = rater.member.skips.count() + rater.member.removed_work.filter(revision=0).count()
    if n_skips > rater.n_rated:
        _end(rater, Participant.Outcome.SKIPPED)
    elif rater.n_rated:
        _end(rater, Participant.Outcome.NO_TEXTS)
    else:
        _end(rater, Participant.Outcome.FULL)


def answer(member: Member, claimed: Handle, form: Rating) -> Trial | None:
    """Store an answer once. As with a real text, a gold check can be corrected, and None means that this is stale."""
    trial = trial_of(member, claimed)
    is_gold, values, seconds = trial.item.kind == GOLD, form.values, form.seconds
    is_first = not trial.forms and (is_gold or not trial.answered_at)
    is_correction = is_gold and 0 < claimed.revision == len(trial.forms) and not form.says_the_same(trial.last_form)
    if not is_first and not is_correction:
        return trial if not is_gold or values in trial.forms[max(claimed.revision - 1, 0) :] else None
    trial.forms.append(values)
    trial.explain(form.highlights, form.free_answers)
    if not is_first:
        _correct(trial, claimed.round, seconds)
        return trial
    trial.seconds = seconds
    rater = _close(trial, claimed.round)
    if is_gold:
        update(rater, n_checks=rater.n_checks + 1)
        _pause_if_below_mark(rater, claimed.round.codebook.content)
    return trial


def skip(member: Member, claimed: Handle, reason: str, note: str) -> None:
    trial = trial_of(member, claimed)
    if not trial.answered_at:
        trial.skip_reason, trial.skip_note = reason, note
        _close(trial, claimed.round)


def stage(rater: Participant, round: Round, trial: Trial) -> dict[str, object]:
    """Where in their training the rater is."""
    items = _items_for(rater.member, round, trial.item.kind)
    number = sum(item.pk <= trial.item_id for item in items)
    return {"kind": trial.item.kind, "number": number, "of": len(items), "attempt": trial.attempt}


def score(trials: Iterable[Trial], codebook: Codebook) -> float | None:
    return scoring.score(((trial.scored_form, trial.item.values) for trial in trials), codebook)


def answered(kind: str) -> QuerySet[Trial]:
    """The trials that are scored, oldest first."""
    trials = Trial.objects.filter(item__kind=kind, item__removed=False).exclude(answered_at=None)
    scored = trials.exclude(forms=[]) if kind == GOLD else trials
    return scored.select_related("item").defer("item__body", "item__explanation").order_by("answered_at")


def needs_place(study: Study) -> bool:
    """Whether real texts come with a place name, so that a gold check without one would stand out."""
    return study.show_place and study.places.exists()


def update(rater: Participant, **fields: object) -> None:
    for name, value in fields.items():
        setattr(rater, name, value)
    rater.save(update_fields=list(fields))


def _end(rater: Participant, outcome: Participant.Outcome) -> None:
    code = rater.member.study.crowd.completion_code if outcome in Participant.COMPLETED else ""
    update(rater, outcome=outcome, completion_code=code, is_repeat=False)


def _training(rater: Participant, round: Round) -> Item | None:
    member = rater.member
    done = set(member.trials.exclude(answered_at=None).values_list("item", "attempt"))
    for kind, attempt in ((PRACTICE, 1), (TEST, rater.attempt)):
        items = _items_for(member, round, kind)
        if item := next((item for item in items if (item.pk, attempt) not in done), None):
            return item
    if not items:
        return None
    crowd = member.study.crowd
    result = score(answered(TEST).filter(member=member, attempt=rater.attempt), round.codebook.content)
    update(rater, test_score=result, qualified=scoring.reaches(result, crowd.pass_mark))
    if not rater.qualified and rater.attempt < crowd.test_tries:
        update(rater, attempt=rater.attempt + 1)
        return items[0]
    if not rater.qualified:
        _end(rater, Participant.Outcome.FAILED)
    return None


def _trial_at(item: Item, rater: Participant, round: Round) -> Trial:
    attempt = rater.attempt if item.kind == TEST else 1
    return Trial.objects.get_or_create(member=rater.member, item=item, attempt=attempt, defaults={"round": round})[0]


def _gold(rater: Participant, round: Round, n_rated: int, *, is_ahead: bool) -> Item | None:
    """One check falls in each run of `gold_every` texts, at a place that differs from rater to rater."""
    if rater.next_check is not None and n_rated < rater.next_check:
        return None
    member = rater.member
    every = member.study.crowd.gold_every

    def place_in(run: int) -> int:
        return run * every + shuffled(round.seed, f"check {member.pk} {run}") % every

    run = n_rated // every
    if rater.next_check is None and n_rated < place_in(run):
        update(rater, next_check=place_in(run))
        return None
    # A reload must bring back the texts that they hold.
    holds = Hold.objects.filter(member=member, packet=None)
    if not round.n_wanted or (holds.filter(is_ahead=True) if is_ahead else holds).exists():
        return None
    update(rater, next_check=place_in(run + 1))
    met, placed = set(member.trials.values_list("item", flat=True)), needs_place(member.study)
    on_page = set(holds.values_list("slot__text", flat=True))
    unmet = [item for item in _items_for(member, round, GOLD) if item.pk not in met]
    fresh = [item for item in unmet if item.text_id not in on_page and (item.place or not placed)]
    return min(fresh, key=lambda item: shuffled(round.seed, f"item {member.pk} {item.pk}"), default=None)


def _items_for(member: Member, round: Round, kind: str) -> list[Item]:
    """The items that the codebook can mark, without those that the rater has met as real texts."""
    items = Item.objects.filter(study_id=member.study_id, kind=kind, removed=False).defer("body").order_by("pk")
    for met in (Rating.objects, Skip.objects):
        items = items.exclude(Exists(met.filter(text=OuterRef("text"), member=member)))
    return [item for item in items if scoring.usable(item.values, round.codebook.content)]


def trial_of(member: Member, claimed: Handle) -> Trial:
    if trial := member.trials.select_related("item").filter(pk=claimed.position - TRIALS).first():
        return trial
    raise Conflict(TAKEN_OUT)


def _close(trial: Trial, round: Round) -> Participant:
    trial.round, trial.answered_at = round, timezone.now()
    trial.save()
    Participant.objects.filter(pending=trial).update(pending=None)
    Participant.objects.filter(ahead=trial).update(ahead=None)
    return participant_of(trial.member)


def _correct(trial: Trial, round: Round, seconds: float | None) -> None:
    """Every correction is kept. It is scored only if the rater has not been stopped since they met the check."""
    rater = participant_of(trial.member)
    is_at_work = rater.member.status == Member.Status.ACTIVE and not rater.outcome
    was_stopped = rater.reviewed_at and trial.answered_at and trial.answered_at <= rater.reviewed_at
    if trial.n_late or was_stopped or not is_at_work:
        trial.n_late += 1
    trial.save(update_fields=["forms", "n_late", "highlights", "free_answers"])
    TrialCorrection.objects.create(trial=trial, seconds=seconds)
    if not trial.n_late:
        _pause_if_below_mark(rater, round.codebook.content)


def _pause_if_below_mark(rater: Participant, codebook: Codebook) -> None:
    member = rater.member
    crowd, trials = member.study.crowd, answered(GOLD).filter(member=member)
    checks = list(trials.filter(answered_at__gt=rater.reviewed_at) if rater.reviewed_at else trials)
    if member.status != Member.Status.ACTIVE or len(checks) < crowd.min_checks:
        return
    result = score(checks, codebook)
    if not scoring.reaches(result, crowd.gold_mark):
        member.status = Member.Status.PAUSED
        member.status_reason = f"Scored {result:.0%} on {len(checks)} gold checks, under the mark of {crowd.gold_mark}%"
        member.save(update_fields=["status", "status_reason"])
        audit.record(member.study, None, f"Paused for review. {member.status_reason}", member)
