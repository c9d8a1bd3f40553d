"""Handing out texts, so that each gets exactly the round's number of raters.

A rating page may ask for one text ahead, so that it can show it without waiting for the network. That text has a
seat of its own, and is the rater's next. A rater for whom nothing else is open takes the seat, so nobody waits for it.

Every function here but `next_text` expects the caller to hold the round's lock.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from typing import Literal, NamedTuple

from django.db import connection
from django.db.models import F
from django.utils import timezone
from django.utils.functional import cached_property

from labeling.db import lock_round, writing
from labeling.models import Cursor, Hold, Member, Packet, Rating, Round, Slot
from labeling.models.crowd import Participant, Trial
from labeling.models.plain_sql import insert, select, select_one
from labeling.rating import audiences, reseating, seating, seeking, training
from labeling.rating.handles import TRIALS, write_handle
from labeling.rating.seeking import Seat
from labeling.tables.backgrounds import unanswered

# With `OR`, SQLite would read through every packet's seats.
_OWN_OR_EXPIRED = """
    WHERE id IN (
        SELECT id FROM labeling_hold WHERE round_id = %(round)s AND member_id = %(member)s AND packet_id IS NULL
        UNION ALL SELECT id FROM labeling_hold WHERE round_id = %(round)s AND expires_at <= %(now)s
    )
"""
_OTHERS_AT_WORK = """
    SELECT COUNT(DISTINCT member_id) FROM labeling_hold WHERE round_id = %s AND packet_id IS NULL AND member_id <> %s
"""
_ON_THEIR_PAGE = """
    JOIN labeling_hold h ON h.slot_id = labeling_slot.id
    WHERE h.member_id = %s AND h.packet_id IS NULL AND h.round_id + 0 = %s
"""
_SEATS_TO_LEAVE = 3  # for each other rater at work: one on their page, one ahead, and one to spare


@dataclass(frozen=True)
class Turn:
    """What a rater should do next."""

    state: Literal["text", "wait", "done", "paused", "questions"]  # The last: about their background.
    round: Round
    n_ratings: int  # the rater's own, in this round
    text_id: int | None = None
    handle: str = ""
    # Only in a study with a crowd. See `training`.
    participant: Participant | None = None
    trial: Trial | None = None  # takes the place of `text_id`
    practised: Trial | None = None  # the practice text that was just answered
    ahead: "Turn | None" = None  # the text after this one


def next_text(member: Member, *, ahead: bool = False) -> Turn:
    with writing():
        return claim(lock_round(member.study), member, ahead=ahead)


def claim(round: Round, member: Member, cursor: Cursor | None = None, *, ahead: bool = False) -> Turn:
    if round.is_matched and member.status == Member.Status.ACTIVE and unanswered(member):
        return Turn("questions", round, 0)
    if round.is_rearranging:
        for slot in select(Slot, _ON_THEIR_PAGE, [member.pk, round.pk]):
            reseating.catch_up(round, slot.text_id)
    asking = _Claim(round, member, cursor)
    turn = _in_a_crowd(asking) if training.applies_to(member) else asking.turn()
    if ahead and _may_look_ahead(turn, member):
        check = turn.participant and training.check_ahead(turn.participant, round)
        return replace(turn, ahead=_turn_at_trial(check, round, member) if check else asking.turn_ahead())
    return turn


def _in_a_crowd(asking: "_Claim") -> Turn:
    round, member, theirs = asking.round, asking.member, asking.theirs
    rater = training.participant_of(member)
    if theirs and _is_new_and_paid(rater) and not round.is_rearranging and not seeking.has_seat(round, member, theirs):
        training.end_early(rater)  # before they spend unpaid time on training
    if trial := training.next_trial(rater, round):
        turn = _turn_at_trial(trial, round, member)
    elif rater.outcome or member.status != Member.Status.ACTIVE:
        give_up_hold(round, member)
        turn = Turn("done" if rater.outcome else "paused", round, 0)
    else:
        turn = asking.turn()
        if rater.quota and turn.state != "text" and not round.is_rearranging:
            # Someone who is paid for one sitting cannot be asked to wait for seats that others hold.
            training.end_early(rater)
            turn = Turn("done", round, 0)
    return replace(turn, n_ratings=rater.n_rated, participant=rater)


def _is_new_and_paid(rater: Participant) -> bool:
    if not rater.quota or rater.outcome or rater.n_rated or rater.member.status != Member.Status.ACTIVE:
        return False
    return not rater.member.trials.exists() and not rater.member.holds.exists()


def _may_look_ahead(turn: Turn, member: Member) -> bool:
    """Nothing here may depend on whether this text or the next is a gold check, or it would give that away."""
    if turn.state != "text" or (turn.trial and turn.trial.item.kind != training.GOLD):
        return False
    if (rater := turn.participant) and rater.quota and rater.n_rated + 1 >= rater.quota:
        return False
    # Near the end of a study, the seat would only be taken away again.
    with connection.cursor() as sql:
        sql.execute(_OTHERS_AT_WORK, [turn.round.pk, member.pk])
        return bool(turn.round.n_wanted > _SEATS_TO_LEAVE * sql.fetchone()[0])


def _turn_at_trial(trial: Trial, round: Round, member: Member) -> Turn:
    return Turn("text", round, 0, handle=write_handle(round, member, TRIALS + trial.pk), trial=trial)


class _Holds(NamedTuple):
    own: list[Hold]  # the one on their page first
    expired: list[Hold]


class _Claim:
    """One rater's asking for the study's own texts. It reads nothing until it has to."""

    def __init__(self, round: Round, member: Member, cursor: Cursor | None) -> None:
        self.round, self.member, self._cursor = round, member, cursor
        self.theirs = audiences.of_rater(round, member)
        self._now = timezone.now()
        self._expires_at = self._now + timedelta(minutes=member.study.hold_minutes)

    def turn(self) -> Turn:
        """At the text that they hold, else at the one that they hold ahead, else at a new one."""
        if self.member.status != Member.Status.ACTIVE:
            return Turn("paused", self.round, self.cursor.n_ratings)
        if own := self._holds.own:
            return self._renew(own.pop(0), is_ahead=False)
        seat = self._next_seat()
        if not seat and self.round.is_rearranging:
            return Turn("wait", self.round, self.cursor.n_ratings)
        while not seat and (hold := seeking.held_ahead(self.round, self.member, self.theirs)):
            release(self.round, hold)
            seat = self._next_seat()
        if seat:
            return self._hold(seat, is_ahead=False)
        is_worth_waiting = seeking.may_come_free(self.round, self.member, self.theirs)
        return Turn("wait" if is_worth_waiting else "done", self.round, self.cursor.n_ratings)

    def turn_ahead(self) -> Turn | None:
        if hold := next((hold for hold in self._holds.own if hold.is_ahead), None):
            return self._renew(hold, is_ahead=True)
        seat = self._next_seat()
        return self._hold(seat, is_ahead=True) if seat else None

    @cached_property
    def cursor(self) -> Cursor:
        return self._cursor or cursor_of(self.round, self.member)

    @cached_property
    def _holds(self) -> _Holds:
        now = connection.ops.adapt_datetimefield_value(self._now)
        found = select(Hold, _OWN_OR_EXPIRED, {"round": self.round.pk, "member": self.member.pk, "now": now})
        own = [hold for hold in found if hold.member_id == self.member.pk and hold.packet_id is None]
        return _Holds(sorted(own, key=lambda hold: hold.is_ahead), [hold for hold in found if hold not in own])

    def _next_seat(self) -> Seat | None:
        release_all(self.round, self._holds.expired)
        self._holds.expired.clear()
        cursor = self.cursor
        seats = iter(partial(seeking.next_seat, self.round, self.member, self.theirs, cursor), None)
        if self.round.is_rearranging:
            seats = reseating.still_open(self.round, seats)
        seat = next(seats, None)
        with connection.cursor() as sql:
            sql.execute(
                "UPDATE labeling_cursor SET position = %s, ticket = %s, local_position = %s, local_ticket = %s "
                "WHERE id = %s",
                [cursor.position, cursor.ticket, cursor.local_position, cursor.local_ticket, cursor.pk],
            )
        return seat

    def _hold(self, seat: Seat, *, is_ahead: bool) -> Turn:
        seats = "open_local_seats" if seat.is_local else "open_seats"
        with connection.cursor() as sql:
            # The table's CHECK refuses a seat below zero, should the lock ever fail to keep two claims apart.
            sql.execute(f"UPDATE labeling_slot SET {seats} = {seats} - 1 WHERE id = %s", [seat.slot_id])
        whose = {"round_id": self.round.pk, "member_id": self.member.pk, "slot_id": seat.slot_id}
        insert(Hold(**whose, expires_at=self._expires_at, is_local=seat.is_local, is_ahead=is_ahead))
        return self._turn_at(seat.position, seat.text_id)

    def _renew(self, hold: Hold, *, is_ahead: bool) -> Turn:
        expires_at = connection.ops.adapt_datetimefield_value(self._expires_at)
        with connection.cursor() as sql:
            sql.execute(
                "UPDATE labeling_hold SET expires_at = %s, is_ahead = %s WHERE id = %s", [expires_at, is_ahead, hold.pk]
            )
            sql.execute("SELECT position, text_id FROM labeling_slot WHERE id = %s", [hold.slot_id])
            return self._turn_at(*sql.fetchone())

    def _turn_at(self, position: int, text_id: int) -> Turn:
        handle = write_handle(self.round, self.member, position, text_id=text_id)
        return Turn("text", self.round, self.cursor.n_ratings, text_id, handle)


def cursor_of(round: Round, member: Member) -> Cursor:
    found = select_one(Cursor, "WHERE round_id = %s AND member_id = %s", [round.pk, member.pk])
    return found or Cursor.objects.create(round=round, member=member)


def give_up_hold(round: Round, member: Member) -> None:
    """Every seat that the rater holds, those of their packets too."""
    release_all(round, Hold.objects.filter(round=round, member=member))


def open_to(round: Round, member: Member, most: int, within: Packet | None = None) -> list[Seat]:
    """The first texts in the round's order that have a seat for this rater."""
    return seeking.first_seats(round, member, audiences.of_rater(round, member), most, within)


def release_all(round: Round, holds: Iterable[Hold]) -> None:
    """As `release` for each, but fast enough for a packet's thousands, since raters wait for it."""
    if not (holds := list(holds)):
        return
    surplus = Rating.objects.filter(round=round, state=Rating.State.SURPLUS)
    awaited = set(round.slots.filter(text__in=surplus.values("text")).values_list("pk", flat=True))
    reopened = []
    for hold in holds:
        if hold.slot_id in awaited or hold.is_local:
            release(round, hold)
        else:
            reopened.append(hold)
    tickets = [(round.last_ticket + n, hold.slot_id) for n, hold in enumerate(reopened, start=1)]
    with connection.cursor() as sql:
        sql.executemany("DELETE FROM labeling_hold WHERE id = %s", [(hold.pk,) for hold in reopened])
        sql.executemany("UPDATE labeling_slot SET open_seats = open_seats + 1, ticket = %s WHERE id = %s", tickets)
    round.last_ticket += len(tickets)
    round.save(update_fields=["last_ticket"])


def release(round: Round, hold: Hold) -> None:
    """Give up a held seat: to a rating that came too late for one, or else to the queue."""
    slot = Slot.objects.get(pk=hold.slot_id)
    hold.delete()
    if hold.is_local:
        _reopen_local_seat(round, slot)
        return
    waiting = Rating.objects.filter(round=round, text_id=slot.text_id, state=Rating.State.SURPLUS)
    if late := waiting.exclude(member__status=Member.Status.EXCLUDED).order_by("pk").first():
        waiting.filter(pk=late.pk).update(state=Rating.State.COUNTED)
        fill_seat(round, slot, held=True)
        return
    round.last_ticket += 1
    round.save(update_fields=["last_ticket"])
    Slot.objects.filter(pk=slot.pk).update(open_seats=F("open_seats") + 1, ticket=round.last_ticket)


def fill_seat(round: Round, slot: Slot, *, held: bool) -> None:
    """Count a rating into a seat that was held for it, or into an open one."""
    slot.n_ratings += 1
    slot.open_seats -= not held
    round.n_filled += 1
    round.n_complete += slot.n_ratings == round.raters
    round.revision += 1
    with connection.cursor() as sql:
        sql.execute(
            "UPDATE labeling_slot SET n_ratings = %s, open_seats = %s WHERE id = %s",
            [slot.n_ratings, slot.open_seats, slot.pk],
        )
        sql.execute(
            "UPDATE labeling_round SET n_filled = %s, n_complete = %s, revision = %s WHERE id = %s",
            [round.n_filled, round.n_complete, round.revision, round.pk],
        )


def fill_local_seat(round: Round, slot: Slot) -> None:
    """Count a local's rating. One that came too late for a seat counts all the same, since these have no vote."""
    round.n_local_filled += slot.n_local_ratings < seating.local_seats(round, slot)
    round.revision += 1
    round.save(update_fields=["n_local_filled", "revision"])
    slot.n_local_ratings += 1
    slot.open_local_seats = _free_local_seats(round, slot)
    slot.save(update_fields=["n_local_ratings", "open_local_seats"])


def _reopen_local_seat(round: Round, slot: Slot) -> None:
    round.last_ticket += 1
    round.save(update_fields=["last_ticket"])
    Slot.objects.filter(pk=slot.pk).update(open_local_seats=_free_local_seats(round, slot), ticket=round.last_ticket)


def _free_local_seats(round: Round, slot: Slot) -> int:
    n_held = Hold.objects.filter(slot=slot, is_local=True).count()
    return max(seating.local_seats(round, slot) - slot.n_local_ratings - n_held, 0)
