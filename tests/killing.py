"""Stopping an import as kill -9 would."""

from unittest.mock import patch

from labeling.rating import rounds


class Killed(BaseException):
    """Like kill -9, it passes every handler that would clear up."""


def dying_before_publishing():
    return patch.object(rounds, "publish", side_effect=Killed)
