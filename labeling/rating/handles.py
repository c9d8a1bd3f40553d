"""A handle stands for one rater's turn at one text. It tells them nothing about it, and outlives the hold."""

import hmac
import re
from typing import NamedTuple

from labeling.errors import UserError
from labeling.models import Member, Round

# Slots have positions below this. A turn at a practice, test or gold item has this plus its trial's key.
TRIALS = 2**63
_FORM = re.compile(
    r"(?P<turn>(?P<round>\d{1,9})-(?P<position>[0-9a-f]{16})-(?P<revision>\d{1,9})-(?P<signature>[0-9a-f]{20}))"
    r"(-(?P<seal>[0-9a-f]{12}))?",
    re.ASCII,
)


class Handle(NamedTuple):
    round: Round
    position: int
    revision: int  # of the rating that it corrects, or 0 for a first rating
    signature: str
    seal: str | None  # Handles from format 1 have none.

    def is_for(self, text_id: int) -> bool:
        """After an undo, another text can take over an id and so its position. The seal tells them apart."""
        return self.seal in (None, _seal(self.round, self.signature, text_id))


def write_handle(round: Round, member: Member, position: int, revision: int = 0, *, text_id: int = 0) -> str:
    signature = _signature(round, member, position, revision)
    return f"{_turn(round, position, revision, signature)}-{_seal(round, signature, text_id)}"


def read_handle(handle: object, member: Member, current: Round) -> Handle:
    if match := _FORM.fullmatch(str(handle)):
        number, revision = int(match["round"]), int(match["revision"])
        if round := current if number == current.number else member.study.rounds.filter(number=number).first():
            position = int(match["position"], 16) ^ _mask(round, match["signature"])
            signature = _signature(round, member, position, revision)
            if hmac.compare_digest(match["turn"], _turn(round, position, revision, signature)):
                return Handle(round, position, revision, signature, match["seal"])
    raise UserError("That handle was not given to you in this study. Ask `next/` for a text.")


def _turn(round: Round, position: int, revision: int, signature: str) -> str:
    # Positions rise from text to text, so in plain view they would give a gold check away.
    return f"{round.number}-{position ^ _mask(round, signature):016x}-{revision}-{signature}"


def _signature(round: Round, member: Member, position: int, revision: int) -> str:
    return _keyed(round, f"{member.pk}:{round.number}-{position:x}-{revision}")[:20]


def _seal(round: Round, signature: str, text_id: int) -> str:
    return _keyed(round, f"seal {signature} {text_id}")[:12]


def _mask(round: Round, signature: str) -> int:
    return int(_keyed(round, f"mask {signature}")[:16], 16)


def _keyed(round: Round, message: str) -> str:
    return hmac.digest(round.secret.encode(), message.encode(), "sha256").hex()
