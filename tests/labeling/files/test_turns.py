import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from labeling.files import turns

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no flock")


def take(path, *, patient):
    with turns.turn(path, patient=patient):
        return True


def test_a_turn_that_is_over_is_not_stuck_however_old_its_record(tmp_path, monkeypatch):
    monkeypatch.setattr(turns, "STUCK_SECONDS", -1)
    assert turns.who_is_stuck(tmp_path / "turn") == ""
    take(tmp_path / "turn", patient=False)
    assert turns.who_is_stuck(tmp_path / "turn") == ""


def test_only_the_impatient_give_up_and_their_place_in_the_queue_passes_on(tmp_path, monkeypatch):
    path = tmp_path / "turn"
    with ThreadPoolExecutor(2) as pool:
        with turns.turn(path, patient=True):
            request, job = pool.submit(take, path, patient=False), pool.submit(take, path, patient=True)
            with pytest.raises(TimeoutError):
                request.result(timeout=0.3)
            monkeypatch.setattr(turns, "STUCK_SECONDS", 0)
            with pytest.raises(turns.Stuck, match=f"rocess {os.getpid()}.* has been writing"):
                request.result(timeout=30)
            threads = threading.active_count()
            with pytest.raises(turns.Stuck):
                take(path, patient=False)
            assert threading.active_count() <= threads
            assert not job.done()
        assert job.result(timeout=30)
