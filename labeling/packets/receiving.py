"""Taking in a packet's answers: each entry once, by the rules for those that are sent from the site."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from django.contrib.auth.models import User
from django.utils import timezone

from labeling import audit
from labeling.db import lock_round, writing
from labeling.errors import Conflict, UserError
from labeling.models import Member, Packet, PacketReceipt, PacketText, RemovedWork, Round, Skip, Slot, Study
from labeling.packets import answer_file, seats, states
from labeling.packets.answer_file import SAVE_AGAIN, AnswerFile, Entry
from labeling.rating import queue, reseating, submitting
from labeling.rating.sent_form import read_form
from labeling.wording import counted, joined, quoted

_ENTRIES_AT_ONCE = 25  # Raters on the site wait for each such piece.


class Outcome(StrEnum):
    RATING = "rating"
    CORRECTION = "correction"
    SKIP = "skip"
    REPEAT = "repeat"
    SET_ASIDE = "set_aside"  # The rater had rated the text in another way, and that stands.
    TEXT_GONE = "text_gone"


_STORED = (Outcome.RATING, Outcome.CORRECTION, Outcome.SKIP)


@dataclass(frozen=True)
class Received:
    standing: states.Standing
    counts: Counter[Outcome]

    @property
    def summary(self) -> str:
        packet = self.standing.packet
        stored = [counted(self.counts[outcome], outcome) for outcome in _STORED if self.counts[outcome]]
        sentences = [f"Packet {packet.number}, from {packet.member}: stored {joined(stored) or 'nothing new'}."]
        if n := self.counts[Outcome.REPEAT]:
            sentences.append(f"The study already had {counted(n, 'answer')} of this file.")
        waiting = self.standing.n_waiting
        sentences.append(f"Still to come: {counted(waiting, 'text')}." if waiting else "The packet is complete.")
        return " ".join(sentences)

    @property
    def warnings(self) -> list[str]:
        packet, found = self.standing.packet, []
        if packet.member.status == Member.Status.EXCLUDED:
            found.append(f"{packet.member} is excluded, so their ratings are kept outside the results.")
        elif n := self.standing.n_surplus:
            found.append(f"Kept as surplus, outside the results until a seat comes free: {counted(n, 'rating')}.")
        if n := self.counts[Outcome.SET_ASIDE]:
            found.append(f"Kept aside, since the rater's other rating of the text stands: {counted(n, 'answer')}.")
        if n := self.counts[Outcome.TEXT_GONE]:
            found.append(f"About texts that have left the study, so only the time counts: {counted(n, 'answer')}.")
        if packet.round != packet.study.round:
            found.append(f"These answers belong to round {packet.round.number}, in which the packet was made.")
        return found


def receive(study: Study, data: bytes, by: User | None = None) -> Received:
    """A file with any fault stores nothing. If storing is cut off, the same file brings the rest."""
    file = answer_file.read(data)
    packet = _packet_of(study, file)
    _check_entries(packet, file.entries)
    known = set(PacketReceipt.objects.filter(packet_text__packet=packet).values_list("packet_text__position", "entry"))
    new = [entry for entry in file.entries if (entry.text, entry.id) not in known]
    counts, shift = Counter({Outcome.REPEAT: len(file.entries) - len(new)}), _clock_error(packet, new)
    for start in range(0, len(new), _ENTRIES_AT_ONCE):
        with writing():
            intake = _Intake(packet, shift)
            counts.update(map(intake.take, new[start : start + _ENTRIES_AT_ONCE]))
    if new:
        with writing():
            packet.received_at = timezone.now()
            packet.save(update_fields=["received_at"])
            audit.record(study, by, f"Uploaded {counted(len(new), 'answer')} of packet {packet.number}", packet.member)
    # Last, so that a late file first takes the seats that nobody else has wanted.
    seats.release_expired(study)
    return Received(states.standing(packet), counts)


def _packet_of(study: Study, file: AnswerFile) -> Packet:
    packet = study.packets.select_related("member", "round__codebook").filter(token=file.packet).first()
    if packet is None:
        raise UserError(
            f"These answers are for no packet of this study. Theirs was made in a study called {quoted(file.study)}: "
            "upload them there."
        )
    if packet.member.removed and not packet.member.erased:
        raise Conflict(
            f"{packet.member} was removed from the study. Let them back in on the People page, then upload this again."
        )
    return packet


def _check_entries(packet: Packet, entries: list[Entry]) -> None:
    n_texts = packet.texts.count()
    for number, entry in enumerate(entries, start=1):
        try:
            if not 1 <= entry.text <= n_texts:
                raise UserError(f"The packet has no text {entry.text}.")
            if entry.answers is not None:
                _check_form(packet, entry)
            elif entry.reason not in Skip.Reason.values:
                raise UserError("It has neither answers nor a known reason to skip.")
        except UserError as error:
            raise UserError(f"Entry {number} does not fit its packet. {error.message} {SAVE_AGAIN}") from None


def _check_form(packet: Packet, entry: Entry) -> None:
    texts = packet.texts.filter(position=entry.text).values_list("text__body", flat=True)
    if entry.highlights and texts.get() is None:  # Its import was undone, so only the time will count.
        packet.round.codebook.content.to_values(entry.answers)
    else:
        read_form(packet.round, packet.member, entry.answers, entry.highlights, texts.get)


def _time_of(entry: Entry) -> datetime:
    return datetime.fromtimestamp(entry.at / 1000, UTC)


def _clock_error(packet: Packet, entries: list[Entry]) -> timedelta:
    """What to add to a clock that is plainly wrong. Time worked rests on the gaps between entries, so those stay."""
    times, now = [_time_of(entry) for entry in entries], timezone.now()
    if all(packet.created_at <= time <= now for time in times):
        return timedelta()
    return now - max(times)


class _Intake:
    """Stores entries within one transaction, whose lock it takes."""

    def __init__(self, packet: Packet, shift: timedelta) -> None:
        self.is_rearranging = lock_round(packet.study).is_rearranging
        self.packet, self.shift = packet, shift
        # Either may have changed during the wait for the lock.
        self.round = Round.objects.get(pk=packet.round_id)
        self.round.codebook = packet.round.codebook
        self.member = Member.objects.get(pk=packet.member_id)
        self.cursor = queue.cursor_of(self.round, self.member)

    def take(self, entry: Entry) -> Outcome:
        text = PacketText.objects.get(packet=self.packet, position=entry.text)
        receipts = dict(text.receipts.values_list("entry", "revision"))
        if entry.id in receipts:  # The same file is being uploaded in another tab.
            return Outcome.REPEAT
        slot, revision = self.round.slots.filter(text=text.text_id).first(), 0
        if slot and self.is_rearranging:
            slot = reseating.catch_up(self.round, slot.text_id)
        if slot is None:
            outcome = self._keep_credit(entry)
        elif entry.answers is None:
            outcome = self._skip(entry, slot)
        else:
            outcome, revision = self._rate(entry, slot, follows=receipts.get(entry.corrects or "", 0))
        PacketReceipt.objects.create(packet_text=text, entry=entry.id, revision=revision)
        return outcome

    def _rate(self, entry: Entry, slot: Slot, follows: int) -> tuple[Outcome, int]:
        """Also gives the revision that a correction of this entry may replace."""
        rating = read_form(self.round, self.member, entry.answers, entry.highlights, lambda: slot.text.body)
        rating.created_at, rating.seconds = _time_of(entry) + self.shift, entry.ms / 1000
        if not submitting.store_rating(rating, slot, follows, self.cursor):
            return Outcome.SET_ASIDE, 0
        if rating.pk:
            return Outcome.RATING if rating.revision == 1 else Outcome.CORRECTION, rating.revision
        standing = submitting.standing_rating(self.member, slot)
        return (Outcome.REPEAT, standing.revision) if standing.says_the_same(rating) else (Outcome.SET_ASIDE, 0)

    def _skip(self, entry: Entry, slot: Slot) -> Outcome:
        # Erasing a person deletes their notes. No database takes a NUL or half of a character.
        note = "" if self.member.erased else entry.note.replace("\0", "").encode(errors="replace").decode()
        if not (skip := submitting.store_skip(self.round, self.member, slot, entry.reason, note)):
            return Outcome.REPEAT
        Skip.objects.filter(pk=skip.pk).update(created_at=self._timing(entry)["created_at"])
        return Outcome.SKIP

    def _keep_credit(self, entry: Entry) -> Outcome:
        """As an undo does for the answers that had come before it."""
        revision = 0
        if entry.answers is not None:
            revision = 2 if entry.corrects else 1
        RemovedWork.objects.create(round=self.round, member=self.member, revision=revision, **self._timing(entry))
        self.cursor.n_ratings += revision == 1
        self.cursor.save(update_fields=["n_ratings"])
        self.round.revision += 1  # so that the stored figures for time worked are refreshed
        self.round.save(update_fields=["revision"])
        return Outcome.TEXT_GONE

    def _timing(self, entry: Entry) -> dict[str, object]:
        seconds = None if entry.answers is None else entry.ms / 1000
        return {"created_at": _time_of(entry) + self.shift, "seconds": seconds}
