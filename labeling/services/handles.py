"""A handle stands for one rater's turn at one text. It tells them nothing about it, and outlives the hold."""

import hmac
import re
from typing import NamedTuple

from labeling.errors import UserError
from labeling.models import Member, Round


class Handle(NamedTuple):
    round: Round
    position: int
    revision: int  # of the rating that it corrects, or 0 for a first rating


def write_handle(round: Round, member: Member, position: int, revision: int = 0) -> str:
    claim = f"{round.number}-{position:x}-{revision}"
    signature = hmac.new(round.secret.encode(), f"{member.pk}:{claim}".encode(), "sha256").hexdigest()[:20]
    return f"{claim}-{signature}"


def read_handle(handle: object, member: Member, current: Round) -> Handle:
    match = re.fullmatch(r"(\d{1,9})-([0-9a-f]{1,16})-(\d{1,9})-[0-9a-f]{20}", str(handle), re.ASCII)
    if match:
        number, position, revision = int(match[1]), int(match[2], 16), int(match[3])
        round = current if number == current.number else member.study.rounds.filter(number=number).first()
        if round and hmac.compare_digest(match[0], write_handle(round, member, position, revision)):
            return Handle(round, position, revision)
    raise UserError("That handle was not given to you in this study. Ask `next/` for a text.")
