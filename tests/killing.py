"""Stopping an import, or a change that is made in steps, as kill -9 would."""

from contextlib import contextmanager, suppress
from unittest.mock import patch

from labeling import steps
from labeling.db import writing
from labeling.jobs import rearranging
from labeling.rating import reseating, rounds


class Killed(BaseException):
    """Like kill -9, it passes every handler that would clear up."""


def dying_before_publishing():
    return patch.object(rounds, "publish", side_effect=Killed)


@contextmanager
def one_text_a_step():
    """Have a small study treated as a large one is."""
    with (
        patch.object(rearranging, "AT_ONCE", 1),
        patch.object(reseating, "FEWEST", 1),
        patch.multiple(steps, FEWEST=1, MOST=1, _stand_back=lambda seconds: None),
    ):
        yield


def take_steps(study, count):
    """Go on with the study's rearrangements, and die after so many transactions."""
    left = iter(range(count))

    def transaction():
        if next(left, None) is None:
            raise Killed
        return writing()

    with suppress(Killed), patch.object(rearranging, "_go_ahead", lambda study: None):
        rearranging._carry_out_all(study, transaction)
