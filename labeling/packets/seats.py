"""Making a packet, and holding and releasing its seats."""

from datetime import UTC, date, datetime, time, timedelta

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F, Max
from django.utils import timezone

from labeling import audit
from labeling.codebook import toml_file
from labeling.db import insert_rows, lock_round, writing
from labeling.errors import Conflict, UserError
from labeling.jobs import rearranging
from labeling.models import Hold, Member, Packet, PacketText, Participant, Round, Slot, Study
from labeling.rating import queue, training
from labeling.rating.seeking import Seat
from labeling.studies import accounts, translations
from labeling.wording import counted

MOST_TEXTS = 2000  # Their answers take a tenth of what a browser will store.
MOST_DAYS = 366


def today() -> date:
    return datetime.now(UTC).date()


def make(member: Member, size: int, held_until: date, by: User | None = None) -> Packet:
    """Give the rater the next `size` texts that have a seat for them, or as many as there are."""
    if not 1 <= size <= MOST_TEXTS:
        raise UserError(f"A packet holds from 1 to {MOST_TEXTS:,} texts.")
    _check_date(held_until)
    study = member.study
    with rearranging.settled(study) as round:
        member = study.members.get(pk=member.pk)
        _check_gets_texts(member)
        _check_needs_no_server(member)
        toml_file.check_is_written(round.codebook.content)
        _release_expired(round)
        if not (seats := queue.open_to(round, member, size)):
            raise Conflict(_why_no_texts(round, member))
        packet = Packet.objects.create(
            study=study,
            round=round,
            member=member,
            number=study.packets.aggregate(last=Max("number", default=0))["last"] + 1,
            codebook_digest=translations.wording_digest(round.codebook),
            held_until=held_until,
        )
        rows = ((packet.pk, position, seat.text_id) for position, seat in enumerate(seats, start=1))
        insert_rows(PacketText, ["packet", "position", "text"], rows)
        _hold(packet, seats)
        # A used ticket shows that the round has begun, so its labels stay those of the file whatever happens to it.
        round.last_ticket += 1
        round.save(update_fields=["last_ticket"])
        audit.record(study, by, f"Made packet {packet.number}, of {counted(len(seats), 'text')}", member)
    return packet


def make_for_newcomer(study: Study, name: str, size: int, held_until: date, by: User | None = None) -> Packet:
    """Add a rater, with no account and no link. If their packet is refused, they are not added."""
    name = " ".join(name.split())
    with rearranging.settled(study):
        # One person under two names could rate a text twice, and agree with themselves.
        for known in study.members.values_list("name", flat=True):
            if known.casefold() == name.casefold():
                raise Conflict(
                    f"{known} is already in the study. Choose them as the rater, or for a namesake add an initial."
                )
        return make(accounts.add_member(study, name, Member.Role.RATER, by), size, held_until, by)


def hold_until(packet: Packet, day: date, by: User | None = None) -> None:
    """Move the date. Seats that the packet has lost are taken again, where they are still open."""
    _check_date(day)
    with rearranging.settled(packet.study) as round:
        if round.pk != packet.round_id:
            raise Conflict(
                f"Packet {packet.number} belongs to an earlier round, so it holds no seats. "
                "Its answers can still be uploaded."
            )
        member = Member.objects.get(pk=packet.member_id)
        _check_gets_texts(member)
        packet.held_until = day
        packet.save(update_fields=["held_until"])
        packet.holds.update(expires_at=_end_of(day))
        _release_expired(round)
        _hold(packet, queue.open_to(round, member, MOST_TEXTS, within=packet))
        audit.record(packet.study, by, f"Held the seats of packet {packet.number} until {day}", member)


def release(packet: Packet, by: User | None = None) -> int:
    """Give its seats to other raters, and return how many. Its answers can still come, as late ones."""
    with writing():
        round = lock_round(packet.study)
        if holds := list(packet.holds.order_by("slot__position")):
            queue.release_all(round, holds)
            audit.record(packet.study, by, f"Released the seats of packet {packet.number}", packet.member)
    return len(holds)


def release_expired(study: Study) -> None:
    """The queue does this whenever a rater asks for a text. Where all rate by packet, nobody asks."""
    if Hold.objects.filter(round__study=study, expires_at__lte=timezone.now()).exists():
        with writing():
            _release_expired(lock_round(study))


def _release_expired(round: Round) -> None:
    queue.release_all(round, round.holds.filter(expires_at__lte=timezone.now()).order_by("pk"))


def _hold(packet: Packet, seats: list[Seat]) -> None:
    expires_at = connection.ops.adapt_datetimefield_value(_end_of(packet.held_until))
    rows = ((packet.pk, packet.round_id, packet.member_id, seat.slot_id, expires_at, seat.is_local) for seat in seats)
    insert_rows(Hold, ["packet", "round", "member", "slot", "expires_at", "is_local"], rows)
    for is_local, field in ((False, "open_seats"), (True, "open_local_seats")):
        taken = [seat.slot_id for seat in seats if seat.is_local == is_local]
        Slot.objects.filter(pk__in=taken).update(**{field: F(field) - 1})


def _end_of(day: date) -> datetime:
    return datetime.combine(day + timedelta(days=1), time.min, UTC)


def _check_date(day: date) -> None:
    if not 0 <= (day - today()).days <= MOST_DAYS:
        raise UserError(f"Choose a date from today ({today()}, in UTC) to a year ahead.")


def _check_gets_texts(member: Member) -> None:
    if member.simulated or member.erased:
        raise Conflict(f"{member} is {'erased' if member.erased else 'a simulated rater'}, and gets no texts.")
    if member.removed:
        raise Conflict(f"{member} was removed from the study. Let them back in on the People page first.")
    if member.status != Member.Status.ACTIVE:
        raise Conflict(f"{member} is {member.status}, and gets no texts. Undo that under Rater quality first.")


def _check_needs_no_server(member: Member) -> None:
    if not training.applies_to(member):
        return
    if member.study.items.filter(removed=False).exists():
        raise Conflict(
            "This study has practice texts, a test or gold checks. Only the site can mark those: a packet would have "
            "to carry the right answers, or let its rater go unchecked. Have them rate online, or remove those texts "
            "under Crowd."
        )
    if Participant.objects.filter(member=member).exclude(quota=None, outcome="").exists():
        raise Conflict(f"{member} came by the open link or failed the test, so only the site can give them texts.")


def _why_no_texts(round: Round, member: Member) -> str:
    if not round.n_texts:
        return "The study has no texts to rate yet. Add some under Data first."
    if round.is_matched:
        return (
            f"No free seat fits the background of {member}. Enter it on their page under People, or import it. "
            "Backgrounds shows which seats are left."
        )
    return (
        f"No text has a seat for {member}: each is fully rated, held for someone, or one that they have had. "
        "Release another packet's seats, enlarge the sample, or raise the raters per text."
    )
