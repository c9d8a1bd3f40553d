"""Keeping a round's slots in step with the study's texts and ratings, in bulk."""

import hashlib
import secrets
from collections import Counter, defaultdict

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Coalesce, Greatest, Least

from labeling.db import insert_rows, lock_round, mark_results_stale, update_rows, writing
from labeling.errors import UserError
from labeling.models import Batch, CodebookVersion, Cursor, Hold, Member, Rating, Round, Slot, Study, Text
from labeling.rating import audiences
from labeling.tables.backgrounds import regions_by_country

MAX_RATERS = 100
MATCHING_RULES = ("language_column", "local_to", "local_raters", "locals_only")  # fields of a round
MAX_SEED = 2**53  # a larger one would lose digits in JSON


def shuffled(seed: int, key: str) -> int:
    """A text's place in a seeded shuffle. It depends on no other text, so later texts fall in at random too."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{key}".encode(), digest_size=8).digest()) >> 1


def seed_or_new(seed: int | None) -> int:
    if seed is not None and not 0 <= seed < MAX_SEED:
        raise UserError(f"The seed must be a whole number from 0 to {MAX_SEED - 1}.")
    return secrets.randbelow(10**9) if seed is None else seed


def start_round(study: Study, codebook: CodebookVersion, raters: int, seed: int | None = None) -> Round:
    """Close the current round and open one over all the study's texts."""
    _check_raters(raters)
    with writing():
        number, rules = 1, {}
        if study.rounds.exists():
            previous = lock_round(study)
            _give_seats_back(previous)
            number = previous.number + 1
            rules = {name: getattr(previous, name) for name in MATCHING_RULES}
        round = Round.objects.create(
            study=study, number=number, codebook=codebook, raters=raters, seed=seed_or_new(seed), **rules
        )
        add_texts(round, study.texts.all())
        mark_results_stale(study)
    return round


def _give_seats_back(round: Round) -> None:
    """Held seats go back to a round that closes, for its surplus ratings and those that are still under way."""
    if round.holds.filter(is_local=True).delete()[0]:
        _reseat_locals(round, round.slots.all())
    n_held = Hold.objects.filter(slot=OuterRef("pk")).values("slot").annotate(n=Count("*")).values("n")
    held = round.slots.filter(pk__in=round.holds.values("slot"))
    is_awaited = round.ratings.filter(state=Rating.State.SURPLUS, text__in=held.values("text")).exists()
    held.update(open_seats=F("open_seats") + Subquery(n_held))
    round.holds.all().delete()
    if is_awaited:
        reseat(round)


def set_raters(study: Study, raters: int) -> None:
    _check_raters(raters)
    with writing():
        round = lock_round(study)
        if raters != round.raters:
            round.raters = raters
            round.save(update_fields=["raters"])
            reseat(round)


def _check_raters(raters: int) -> None:
    if not 1 <= raters <= MAX_RATERS:
        raise UserError(f"The number of raters per text must be from 1 to {MAX_RATERS}, not {raters}.")


def publish(batch: Batch) -> None:
    """Make a staged import visible, all at once: its texts join the queue and its ratings take their seats."""
    with writing():
        round = lock_round(batch.study)
        batch.published = True
        batch.save(update_fields=["published"])
        add_texts(round, Text.with_staged.filter(batch=batch))
        if batch.kind == Batch.Kind.RATINGS:
            reseat(round)
        mark_results_stale(batch.study)


def add_texts(round: Round, texts: QuerySet[Text]) -> None:
    """Give new texts their slots. The caller holds the round's lock."""
    new = list(texts.values_list("pk", "key"))
    if not new:
        return
    # Once a sample is drawn, raters get nothing else until it is topped up.
    drawn = not round.draws.exists()
    wave = _wave_for_new_texts(round, sampled=not drawn)
    seats = round.raters if drawn else 0
    insert_rows(
        Slot,
        ["round", "text", "position", "drawn", "wave", "stratum", "open_seats", "n_ratings"],
        ((round.pk, pk, shuffled(round.seed, key), drawn, wave, "", seats, 0) for pk, key in new),
    )
    round.n_texts += len(new) if drawn else 0
    round.save(update_fields=["n_texts"])
    rematch(round, texts)
    walk_again(round.cursors.all())


def rematch(round: Round, texts: QuerySet[Text] | None = None) -> None:
    """Call it after any change to texts' places or languages. The caller holds the round's lock."""
    if round.is_matched:
        _match(round, round.study.texts.all() if texts is None else texts)


def set_matching(round: Round, **rules: object) -> None:
    """Take some of `MATCHING_RULES`. The caller holds the round's lock."""
    for name, value in rules.items():
        setattr(round, name, value)
    round.save(update_fields=list(rules))
    if round.is_matched:
        rematch(round)
    else:
        round.slots.update(audience=None, local_audience=None)
        _reseat_locals(round, round.slots.all())
        walk_again(round.cursors.all())


def _match(round: Round, texts: QuerySet[Text]) -> None:
    round.regions = regions_by_country(round.study) if round.wants_locals else None
    round.save(update_fields=["regions"])
    slots = round.slots.filter(text__in=texts.values("pk"))
    stored = {text: rest for text, *rest in slots.values_list("text", "audience", "local_audience", "pk")}
    changed = (
        [*wanted, stored[text][2]] for text, *wanted in audiences.of_texts(round, texts) if wanted != stored[text][:2]
    )
    update_rows(Slot, ["audience", "local_audience"], changed)
    _reseat_locals(round, slots)
    walk_again(round.cursors.all())


def walk_again(cursors: QuerySet[Cursor]) -> None:
    """Seats may have opened for these raters anywhere in the order, so they start from the top."""
    cursors.update(position=-1, local_position=-1)


def local_seats(round: Round, slot: Slot) -> int:
    return round.local_raters if slot.drawn and slot.local_audience else 0


def _wave_for_new_texts(round: Round, sampled: bool) -> int:
    """Texts that come after others were drawn or rated had no such chance, so they are a stratum of their own."""
    wave = round.slots.order_by("-text_id").values_list("wave", flat=True).first() or 0
    begun = Q(drawn=True) if sampled else Q(n_ratings__gt=0)
    return wave + 1 if (sampled or round.n_filled) and round.slots.filter(begun, wave=wave).exists() else wave


def reseat(round: Round, rated_by: list[Member] | None = None) -> None:
    """Work out every seat and total again from the ratings. The caller holds the round's lock.

    Call it after any bulk change: an import, an undo, a draw, an exclusion.
    If only some raters' status has changed, name them: raters wait for this, and other texts are then left alone.
    """
    slots = round.slots.all()
    if rated_by is not None:
        slots = slots.filter(text__in=Rating.objects.filter(member__in=rated_by).values("text"))
    _count_ratings(round, slots)
    if _settle_surplus(round, slots):
        _count_ratings(round, slots)
    left = _keep_holds(round, slots, is_local=False)
    seats = Greatest(Value(round.raters) - F("n_ratings"), 0)
    slots.filter(drawn=True).exclude(open_seats=seats).update(open_seats=seats)
    slots.filter(drawn=False, open_seats__gt=0).update(open_seats=0)
    update_rows(Slot, ["open_seats"], ((free, slot_id) for slot_id, free in left.items()))
    if round.local_raters or round.ratings.filter(member__in=rated_by or [], state=Rating.State.LOCAL).exists():
        _reseat_locals(round, slots)
    _count_totals(round)
    if rated_by is None:
        _count_by_rater(round)


def _keep_holds(round: Round, slots: QuerySet[Slot], is_local: bool) -> dict[int, int]:
    """Drop the holds that have no seat any more. Returns the open seats of each slot that keeps some."""
    left: dict[int, int] = {}
    holds = round.holds.filter(Exists(slots.filter(pk=OuterRef("slot"))), is_local=is_local)
    for hold in holds.select_related("slot", "member").order_by("is_ahead", "pk"):
        slot = hold.slot
        unfilled = local_seats(round, slot) - slot.n_local_ratings if is_local else round.raters - slot.n_ratings
        free = left.get(slot.pk, unfilled) if slot.drawn else 0
        if free > 0 and hold.member.status != Member.Status.EXCLUDED:
            left[slot.pk] = free - 1
        else:
            drop_hold(round, hold)
    return left


def _reseat_locals(round: Round, slots: QuerySet[Slot]) -> None:
    """As `reseat`, for the extra seats."""
    given = Rating.objects.filter(round=round, state=Rating.State.LOCAL).exclude(member__status=Member.Status.EXCLUDED)
    rated = slots.filter(Q(n_local_ratings__gt=0) | Q(text__in=given.values("text")))
    rated.update(n_local_ratings=_number_of(given))
    left = _keep_holds(round, slots, is_local=True)
    has_seats = Q(drawn=True, local_audience__isnull=False)
    seats = Greatest(Value(round.local_raters) - F("n_local_ratings"), 0)
    slots.filter(has_seats).exclude(open_local_seats=seats).update(open_local_seats=seats)
    slots.filter(~has_seats, open_local_seats__gt=0).update(open_local_seats=0)
    update_rows(Slot, ["open_local_seats"], ((free, slot_id) for slot_id, free in left.items()))
    totals = round.slots.filter(has_seats).aggregate(
        n_local_seats=Count("*") * round.local_raters,
        n_local_filled=Sum(Least("n_local_ratings", round.local_raters), default=0),
    )
    Round.objects.filter(pk=round.pk).update(**totals)
    round.refresh_from_db(fields=list(totals))


def drop_hold(round: Round, hold: Hold) -> None:
    """For a seat that is gone. The rater's page is still open, and the used ticket shows that the round has begun."""
    hold.delete()
    round.last_ticket += 1
    round.save(update_fields=["last_ticket"])


def _count_ratings(round: Round, slots: QuerySet[Slot]) -> None:
    slots.update(n_ratings=_number_of(Rating.objects.counted().filter(round=round)))


def _number_of(ratings: QuerySet[Rating]) -> Coalesce:
    """For each slot of a query."""
    own = ratings.filter(text=OuterRef("text"))
    return Coalesce(Subquery(own.values("text").annotate(n=Count("*")).values("n")), 0)


def _settle_surplus(round: Round, slots: QuerySet[Slot]) -> bool:
    """Give each drawn text's seats to imported ratings, then to the queue's in order of arrival."""
    surplus = Rating.objects.filter(round=round, text=OuterRef("text"), state=Rating.State.SURPLUS)
    uneven = slots.filter(Q(n_ratings__gt=round.raters) | Q(Exists(surplus), n_ratings__lt=round.raters, drawn=True))
    ratings = Rating.objects.filter(round=round, text__in=uneven.values("text")).exclude(
        member__status=Member.Status.EXCLUDED
    )
    if not ratings.filter(batch=None).exists():
        return False
    # A correction keeps the place of the rating that it corrects, so walk the superseded rows too.
    order: defaultdict[int, list[int]] = defaultdict(list)
    rows = list(
        ratings.order_by(F("batch").asc(nulls_last=True), "pk").values_list("pk", "text", "member", "batch", "state")
    )
    local = {(text, member) for _, text, member, _, state in rows if state == Rating.State.LOCAL}
    rows = [row for row in rows if (row[1], row[2]) not in local]
    imported = {(text, member) for _, text, member, batch, _ in rows if batch}
    for _, text, member, _, _ in rows:
        if member not in order[text]:
            order[text].append(member)
    for pk, text, member, _, state in rows:
        seated = (text, member) in imported or order[text].index(member) < round.raters
        wanted = Rating.State.COUNTED if seated else Rating.State.SURPLUS
        if state not in (wanted, Rating.State.SUPERSEDED):
            Rating.objects.filter(pk=pk).update(state=wanted)
    return True


def _count_totals(round: Round) -> None:
    totals = round.slots.filter(drawn=True).aggregate(
        n_texts=Count("*"),
        n_complete=Count("pk", filter=Q(n_ratings__gte=round.raters)),
        n_filled=Sum(Least("n_ratings", round.raters), default=0),
    )
    Round.objects.filter(pk=round.pk).update(**totals, revision=F("revision") + 1)
    round.refresh_from_db(fields=[*totals, "revision"])
    walk_again(round.cursors.all())


def _count_by_rater(round: Round) -> None:
    round.cursors.update(n_ratings=0)
    current = Rating.objects.filter(round=round).exclude(state=Rating.State.SUPERSEDED)
    counts = Counter[int]()
    for rated in (current, round.removed_work.filter(revision=1)):
        counts.update(dict(rated.values_list("member").annotate(Count("pk"))))
    cursors = [Cursor(round=round, member_id=member, n_ratings=count) for member, count in counts.items()]
    Cursor.objects.bulk_create(
        cursors, update_conflicts=True, unique_fields=["round", "member"], update_fields=["n_ratings"]
    )
