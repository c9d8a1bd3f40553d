"""Spreading work over processes that end with this one, even if it is killed."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from labeling.errors import UserError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
IDLE_SECONDS = 20.0
_lock = threading.Lock()
_pools: dict[int, ProcessPoolExecutor] = {}
_timer: threading.Timer | None = None


def usual_processes() -> int:
    """Each takes up to about 700 MB with spaCy's small pipeline."""
    return min(4, len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)


def in_processes(
    function: Callable[[Sequence[Item]], list[Outcome]], items: Sequence[Item], processes: int
) -> list[Outcome]:
    """`function(items)`, in parts. With 0 processes it runs here.

    The processes wait a little for another call, since they take seconds to load their models.
    """
    global _timer
    if not processes:
        return function(items)
    size = max(1, -(-len(items) // processes))
    with _lock:
        if _timer:
            _timer.cancel()
        if processes not in _pools:
            _pools[processes] = ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _follow_parent)
        try:
            parts = _pools[processes].map(function, [items[n : n + size] for n in range(0, len(items), size)])
            return [outcome for part in parts for outcome in part]
        except BrokenProcessPool:
            del _pools[processes]
            raise UserError("A measuring process was stopped. The machine may be short of memory.") from None
        finally:
            _timer = threading.Timer(IDLE_SECONDS, _close)
            _timer.daemon = True
            _timer.start()


def _close() -> None:
    with _lock:
        while _pools:
            _pools.popitem()[1].shutdown()


def _follow_parent() -> None:
    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    if hasattr(os, "nice"):
        os.nice(10)  # raters come first
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    threading.Thread(target=wait, daemon=True).start()
