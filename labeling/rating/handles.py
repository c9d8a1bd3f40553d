"""A handle stands for one rater's turn at one text. It tells them nothing about it, and outlives the hold."""

import hmac
import re
from typing import NamedTuple

from labeling.errors import UserError
from labeling.models import Member, Round

# Slots have positions below this. A turn at a practice, test or gold item has this plus its trial's key.
TRIALS = 2**63


class Handle(NamedTuple):
    round: Round
    position: int
    revision: int  # of the rating that it corrects, or 0 for a first rating


def write_handle(round: Round, member: Member, position: int, revision: int = 0) -> str:
    signature = _keyed(round, f"{member.pk}:{round.number}-{position:x}-{revision}")[:20]
    # Positions rise from text to text, so in plain view they would give a gold check away.
    return f"{round.number}-{position ^ _mask(round, signature):016x}-{revision}-{signature}"


def read_handle(handle: object, member: Member, current: Round) -> Handle:
    match = re.fullmatch(r"(\d{1,9})-([0-9a-f]{16})-(\d{1,9})-([0-9a-f]{20})", str(handle), re.ASCII)
    if match:
        number, revision = int(match[1]), int(match[3])
        if round := current if number == current.number else member.study.rounds.filter(number=number).first():
            position = int(match[2], 16) ^ _mask(round, match[4])
            if hmac.compare_digest(match[0], write_handle(round, member, position, revision)):
                return Handle(round, position, revision)
    raise UserError("That handle was not given to you in this study. Ask `next/` for a text.")


def _mask(round: Round, signature: str) -> int:
    return int(_keyed(round, f"mask {signature}")[:16], 16)


def _keyed(round: Round, message: str) -> str:
    return hmac.digest(round.secret.encode(), message.encode(), "sha256").hex()
