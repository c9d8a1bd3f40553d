"""Finding the texts that have a seat for a rater. The caller holds the round's lock.

A rater walks the round's shuffled order with a cursor, so a claim costs the same however far ahead they are.
A seat that reopens behind the cursors gets the round's next ticket, and raters walk the tickets with a second cursor.
The extra seats for locals have a walk of their own, which comes first, since few raters can fill them.
"""

from dataclasses import dataclass
from typing import Any

from django.db import connection

from labeling.models import Cursor, Hold, Member, Packet, Round
from labeling.models.plain_sql import select_one
from labeling.rating.audiences import Audiences

# Plain SQL, because building these through the ORM takes several times as long as running them.
_NEW_TO_RATER = """
    NOT EXISTS (SELECT 1 FROM labeling_rating r LEFT JOIN labeling_batch b ON b.id = r.batch_id
                WHERE r.text_id = s.text_id AND r.round_id = s.round_id AND r.member_id = %(member)s
                AND (b.id IS NULL OR b.published))
    AND NOT EXISTS (SELECT 1 FROM labeling_skip k
                    WHERE k.text_id = s.text_id AND k.round_id = s.round_id AND k.member_id = %(member)s)
    AND NOT EXISTS (SELECT 1 FROM labeling_item i JOIN labeling_trial t ON t.item_id = i.id
                    WHERE i.text_id = s.text_id AND t.member_id = %(member)s)
    AND NOT EXISTS (SELECT 1 FROM labeling_hold o WHERE o.slot_id = s.id AND o.member_id = %(member)s)
"""
_SELECT = "SELECT s.id, s.text_id, s.position, s.ticket FROM labeling_slot s"
_IN_PACKET = "s.text_id IN (SELECT text_id FROM labeling_packettext WHERE packet_id = %(packet)s)"
_END_OF_ORDER = 2**63 - 1


@dataclass(frozen=True)
class Seat:
    slot_id: int
    text_id: int
    position: int
    ticket: int
    is_local: bool  # one of the extra seats


def next_seat(round: Round, member: Member, audiences: Audiences | None, cursor: Cursor) -> Seat | None:
    """It moves the rater's cursor past the seat, and leaves the saving to the caller."""
    for walk in _walks(round, member, audiences):
        if walk.is_local:
            seat, cursor.local_position, cursor.local_ticket = walk.step(cursor.local_position, cursor.local_ticket)
        else:
            seat, cursor.position, cursor.ticket = walk.step(cursor.position, cursor.ticket)
        if seat:
            return seat
    return None


def has_seat(round: Round, member: Member, audiences: Audiences | None) -> bool:
    return any(walk.first_after(-1) or walk.held_ahead() for walk in _walks(round, member, audiences))


def held_ahead(round: Round, member: Member, audiences: Audiences | None) -> Hold | None:
    """A seat that this rater could take, and that somebody else holds for a text which they have yet to see."""
    return next(filter(None, (walk.held_ahead() for walk in _walks(round, member, audiences))), None)


def first_seats(
    round: Round, member: Member, audiences: Audiences | None, most: int, within: Packet | None = None
) -> list[Seat]:
    """One for each text, in the round's order."""
    found: dict[int, Seat] = {}
    for walk in _walks(round, member, audiences):
        for seat in walk.first(most, within):
            if len(found) < most:
                found.setdefault(seat.slot_id, seat)
    return sorted(found.values(), key=lambda seat: seat.position)


def may_come_free(round: Round, member: Member, audiences: Audiences | None) -> bool:
    """Whether somebody else holds a seat that this rater could take."""
    return any(walk.is_held_by_others() for walk in _walks(round, member, audiences))


class _Walk:
    """One kind of seat, as one rater sees it. With no `audiences`, every text is for them."""

    def __init__(self, round: Round, member: Member, audiences: list[str] | None, is_local: bool) -> None:
        self.round, self.is_local = round, is_local
        named = {f"audience{n}": each for n, each in enumerate(audiences or [])}
        self._values: dict[str, Any] = {"round": round.pk, "member": member.pk, **named}
        self._audiences = [f"%({name})s" for name in named]
        self._column = "s.local_audience" if is_local else "s.audience"
        self._fits = f"{self._column} IN ({', '.join(self._audiences)})" if named else "TRUE"
        seats = "s.open_local_seats" if is_local else "s.open_seats"
        self._is_open = f"s.round_id = %(round)s AND {seats} > 0 AND {_NEW_TO_RATER}"

    def step(self, position: int, ticket: int) -> tuple[Seat | None, int, int]:
        """The next seat, and where the two cursors then stand."""
        if ticket < self.round.last_ticket:
            if seat := self._reopened_after(ticket):
                return seat, position, seat.ticket
            ticket = self.round.last_ticket
        seat = self.first_after(position)
        return seat, seat.position if seat else _END_OF_ORDER, ticket

    def first_after(self, position: int) -> Seat | None:
        later = f"{self._is_open} AND s.position > %(after)s ORDER BY s.position LIMIT 1"
        if not self._audiences:
            return self._one(f"WHERE {later}", after=position)
        # `IN` would read past every text for other audiences, or sort all those for these.
        each = f"SELECT s.position FROM labeling_slot s WHERE {self._column} = a.column1 AND {later}"
        rows = ", ".join(f"({name})" for name in self._audiences)
        nearest = f"SELECT MIN(({each})) FROM (VALUES {rows}) a"
        return self._one(f"WHERE s.round_id = %(round)s AND s.position = ({nearest})", after=position)

    def first(self, most: int, within: Packet | None) -> list[Seat]:
        which = f"{self._is_open} AND {self._fits} AND {_IN_PACKET if within else 'TRUE'}"
        return self._seats(f"WHERE {which} ORDER BY s.position LIMIT %(most)s", most=most, packet=within and within.pk)

    def is_held_by_others(self) -> bool:
        held = "JOIN labeling_hold h ON h.slot_id = s.id WHERE h.round_id = %(round)s AND h.is_local = %(local)s"
        return bool(self._one(f"{held} AND {self._fits} AND {_NEW_TO_RATER} LIMIT 1", local=self.is_local))

    def held_ahead(self) -> Hold | None:
        clauses = f"""
            JOIN labeling_slot s ON s.id = slot_id
            WHERE labeling_hold.id IN (SELECT id FROM labeling_hold WHERE round_id = %(round)s AND packet_id IS NULL)
            AND is_ahead AND is_local = %(local)s AND {self._fits} AND {_NEW_TO_RATER} ORDER BY expires_at LIMIT 1
        """
        return select_one(Hold, clauses, self._values | {"local": self.is_local})

    def _reopened_after(self, ticket: int) -> Seat | None:
        # Inside CASE, the audience cannot lure the database away from the index of tickets.
        fits = f"CASE WHEN {self._fits} THEN TRUE END"
        later = "s.ticket IS NOT NULL AND s.ticket > %(after)s ORDER BY s.ticket LIMIT 1"
        return self._one(f"WHERE {self._is_open} AND {fits} AND {later}", after=ticket)

    def _one(self, clauses: str, **values: Any) -> Seat | None:
        return next(iter(self._seats(clauses, **values)), None)

    def _seats(self, clauses: str, **values: Any) -> list[Seat]:
        with connection.cursor() as sql:
            sql.execute(f"{_SELECT} {clauses}", self._values | values)
            rows = sql.fetchall()
        return [Seat(slot, text, position, ticket or 0, self.is_local) for slot, text, position, ticket in rows]


def _walks(round: Round, member: Member, audiences: Audiences | None) -> list[_Walk]:
    if audiences is None:
        return [_Walk(round, member, None, is_local=False)]
    kinds = [(audiences.local, True), (audiences.usual, False)]
    return [_Walk(round, member, names, is_local) for names, is_local in kinds if names]
