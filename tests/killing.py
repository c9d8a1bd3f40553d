"""Stopping an import as kill -9 would."""

import pytest

from labeling.imports import importing


class Killed(BaseException):
    """Like kill -9, it passes every handler that would clear up."""


def kill_before_publishing(monkeypatch, action):
    def die(batch):
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(importing.rounds, "publish", die)
        action()
