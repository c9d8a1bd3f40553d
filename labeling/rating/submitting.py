"""Storing what a rater sends: a rating, a correction or a skip. Each returns their next turn."""

from dataclasses import replace
from typing import Any

from django.db import connection
from django.db.models import Max
from django.db.models.functions import Coalesce
from django.utils.translation import gettext_noop

from labeling.db import lock_round, writing
from labeling.errors import Conflict, UserError
from labeling.models import Cursor, Hold, Member, Rating, Round, Skip, Slot
from labeling.models.crowd import Item
from labeling.models.plain_sql import insert, select, select_one
from labeling.rating import audiences, queue, reseating, training
from labeling.rating.handles import TRIALS, Handle, read_handle, write_handle
from labeling.rating.sent_form import read_form

RECENT = 20


def submit(
    member: Member,
    handle: object,
    answers: object,
    seconds: float | None = None,
    highlights: object = None,
    *,
    ahead: bool = False,
) -> queue.Turn:
    """Store a rating once, however often it is sent.

    A handle names the revision that it follows, so a delayed request cannot undo a later correction.
    """
    with writing():
        current = _lock(member)
        claimed = read_handle(handle, member, current)
        slot = _slot(claimed, current) if claimed.position < TRIALS else None
        round = claimed.round
        rating = read_form(round, member, answers, highlights, lambda: _body(member, claimed, slot))
        rating.seconds = seconds
        if slot:
            cursor = queue.cursor_of(round, member)
            if store_rating(rating, slot, claimed.revision, cursor):
                return queue.claim(current, member, cursor if round is current else None, ahead=ahead)
        elif trial := training.answer(member, claimed, rating):
            turn = queue.claim(current, member, ahead=ahead)
            return replace(turn, practised=trial if trial.item.kind == training.PRACTICE else None)
    raise Conflict(
        gettext_noop(
            "You have already rated this text, and that rating stands. To change it, open it from your recent ratings."
        )
    )


def skip(member: Member, handle: object, reason: str, note: str = "", *, ahead: bool = False) -> queue.Turn:
    if reason not in Skip.Reason.values:
        raise UserError(f"The reason for a skip must be one of: {', '.join(Skip.Reason.values)}.")
    with writing():
        current = _lock(member)
        claimed = read_handle(handle, member, current)
        if claimed.position >= TRIALS:
            training.skip(member, claimed, reason, note)
        else:
            store_skip(claimed.round, member, _slot(claimed, current), reason, note)
        return queue.claim(current, member, ahead=ahead)


def store_skip(round: Round, member: Member, slot: Slot, reason: str, note: str) -> Skip | None:
    """The skip, unless the rater had already rated or skipped the text. The caller holds the round's lock."""
    if _ratings_by(member, slot):
        return None
    why = {"reason": reason, "note": note}
    stored, is_new = Skip.objects.get_or_create(round=round, text_id=slot.text_id, member=member, defaults=why)
    round.revision += 1  # The findings count skipped texts.
    round.save(update_fields=["revision"])
    if hold := Hold.objects.filter(member=member, slot=slot).first():
        queue.release(round, hold)
    return stored if is_new else None


def store_rating(rating: Rating, slot: Slot, follows: int, cursor: Cursor) -> bool:
    """False if it was out of date, and its answers do not stand. The caller holds the round's lock.

    `follows` is the revision that it corrects, or 0. A rating that adds nothing is left unsaved.
    """
    earlier = _ratings_by(rating.member, slot)
    rating.text_id, rating.revision = slot.text_id, 1 + max((old.revision for old in earlier), default=0)
    if not earlier:
        _store_first(rating, slot, cursor)
    elif follows == _standing(earlier).revision > 0:
        _store_correction(rating, _standing(earlier))
    else:
        return not _keep_aside(rating, earlier, follows)
    return True


def standing_rating(member: Member, slot: Slot) -> Rating:
    """Of a text that the member has rated."""
    return _standing(_ratings_by(member, slot))


def recent(member: Member) -> list[tuple[str, int | Item, Rating]]:
    """The rater's latest ratings, newest first: the handle that corrects each, its text and what it says."""
    round = member.study.round
    mine = Rating.objects.filter(member=member, round=round, batch=None).exclude(state=Rating.State.SUPERSEDED)
    rows = list(mine.filter(text__batch__published=True).order_by("-pk")[:RECENT])  # An undo may be under way.
    positions = dict(round.slots.filter(text__in=[row.text_id for row in rows]).values_list("text", "position"))
    found: list[tuple[Any, ...]] = [
        (row.created_at, positions[row.text_id], row.revision, row.text_id, row) for row in rows
    ]
    if training.applies_to(member):
        checks = member.trials.filter(round=round, item__kind=training.GOLD).exclude(forms=[])
        # A corrected check moves to the front, as a corrected rating does.
        latest = checks.annotate(sent_at=Coalesce(Max("corrections__created_at"), "answered_at")).order_by("-sent_at")
        for check in latest.select_related("item")[:RECENT]:
            found.append((check.sent_at, TRIALS + check.pk, len(check.forms), check.item, check.last_form))
        found.sort(key=lambda row: row[0], reverse=True)
    return [
        (write_handle(round, member, position, revision, text_id=0 if isinstance(text, Item) else text), text, form)
        for _, position, revision, text, form in found[:RECENT]
    ]


def _lock(member: Member) -> Round:
    round = lock_round(member.study)
    # An exclusion may have come in while this request waited for the lock.
    with connection.cursor() as sql:
        sql.execute("SELECT status FROM labeling_member WHERE id = %s", [member.pk])
        member.status = sql.fetchone()[0]
    return round


def _slot(claimed: Handle, current: Round) -> Slot:
    slot = select_one(Slot, "WHERE round_id = %s AND position = %s", [claimed.round.pk, claimed.position])
    if slot and current.is_rearranging:
        slot = reseating.catch_up(claimed.round, slot.text_id)
    if slot and claimed.is_for(slot.text_id):
        return slot
    raise Conflict(training.TAKEN_OUT)


def _body(member: Member, claimed: Handle, slot: Slot | None) -> str:
    return slot.text.body if slot else training.trial_of(member, claimed).item.body


def _ratings_by(member: Member, slot: Slot) -> list[Rating]:
    clauses = """
        LEFT JOIN labeling_batch b ON b.id = batch_id
        WHERE text_id = %s AND round_id = %s AND member_id = %s AND (b.id IS NULL OR b.published)
    """
    return select(Rating, clauses, [slot.text_id, slot.round_id, member.pk])


def _standing(ratings: list[Rating]) -> Rating:
    return max(ratings, key=lambda rating: (rating.state != Rating.State.SUPERSEDED, rating.revision))


def _store_first(rating: Rating, slot: Slot, cursor: Cursor) -> None:
    with connection.cursor() as sql:
        own_hold = "DELETE FROM labeling_hold WHERE member_id = %s AND slot_id = %s"
        sql.execute(f"{own_hold} AND NOT is_local", [rating.member_id, slot.pk])
        held = Rating.State.COUNTED if sql.rowcount else None
        if not held and slot.local_audience:
            sql.execute(own_hold, [rating.member_id, slot.pk])
            held = Rating.State.LOCAL if sql.rowcount else None
        sql.execute("UPDATE labeling_cursor SET n_ratings = n_ratings + 1 WHERE id = %s", [cursor.pk])
    cursor.n_ratings += 1
    is_excluded = rating.member.status == Member.Status.EXCLUDED
    rating.state = Rating.State.SURPLUS if is_excluded else held or _seat_without_hold(rating, slot)
    if rating.state == Rating.State.COUNTED:
        queue.fill_seat(rating.round, slot, held=bool(held))
    elif rating.state == Rating.State.LOCAL:
        queue.fill_local_seat(rating.round, slot)
    insert(rating)


def _seat_without_hold(rating: Rating, slot: Slot) -> Rating.State:
    """A rating whose hold has expired still gets a seat if one is open."""
    theirs = audiences.of_rater(rating.round, rating.member) if slot.local_audience and slot.drawn else None
    if theirs and slot.local_audience in theirs.local and (slot.open_local_seats or not slot.open_seats):
        return Rating.State.LOCAL
    return Rating.State.COUNTED if slot.open_seats else Rating.State.SURPLUS


def _store_correction(rating: Rating, old: Rating) -> None:
    if not rating.says_the_same(old):
        rating.state, old.state = old.state, Rating.State.SUPERSEDED
        old.save(update_fields=["state"])
        rating.save()
        rating.round.revision += 1
        rating.round.save(update_fields=["revision"])


def _keep_aside(rating: Rating, earlier: list[Rating], follows: int) -> bool:
    """Say whether an out-of-date request brought new answers. If so they are kept, but replace nothing."""
    if any(rating.says_the_same(old) for old in earlier if old.revision >= follows):
        return False
    rating.state = Rating.State.SUPERSEDED
    rating.save()
    return True
