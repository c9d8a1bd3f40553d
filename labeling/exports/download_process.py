"""Compute large downloads outside the web process, where they would hold up raters and leave their memory behind."""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import IO, Any, cast

import psutil

from labeling.exports.download_child import ENDED
from labeling.models import Rating, Study

# Up to these, a study's tables take less time than starting a process does.
FEW_TEXTS, FEW_RATINGS = 1000, 5000
# For each web process. One that waits its turn keeps a thread, so their number is limited too.
COMPUTING_AT_ONCE, ACCEPTED_AT_ONCE = 3, 6
# Loading pandas takes as long as many downloads do, so a spare process stands ready. It serves a run of downloads
# unless it grows large, and a fresh one takes its place after a quiet spell. The first waits too, for a quick start.
QUIET_SECONDS, SPARE_BYTES = 15.0, 250_000_000

_children: "_Children | None" = None


class TooManyDownloads(Exception):
    pass


class DownloadStopped(Exception):
    """Its process died."""


def use_processes(*modules: str) -> None:
    """For a web process. Without this, downloads are computed in place, where they see an open transaction's rows.

    Each process imports the `modules` before it is asked for anything.
    """
    global _children
    _children = _Children(modules)


def computed_for(
    study: Study, make: Callable[..., Iterable[bytes]], *args: object, **kwargs: object
) -> Iterable[bytes]:
    """`make(study, ...)`, which is `computed_apart` unless the study is small."""
    ratings = Rating.objects.filter(round__study=study)
    if study.texts.all()[FEW_TEXTS:].exists() or ratings[FEW_RATINGS:].exists():
        return computed_apart(make, study, *args, **kwargs)
    return make(study, *args, **kwargs)


def computed_apart(make: Callable[..., Iterable[bytes]], *args: object, **kwargs: object) -> Iterable[bytes]:
    """`make(...)` in another process, so it and its arguments must pickle.

    Errors come when they would in place: those of `make` from this call, and later ones while the pieces are read.
    """
    if _children is None:
        return make(*args, **kwargs)
    replies = _replies(_children, pickle.dumps(partial(make, *args, **kwargs)))
    next(replies)
    return replies


def _replies(children: "_Children", request: bytes) -> Iterator[Any]:
    with children.borrow() as child:
        child.send(request)
        while not isinstance(reply := child.receive(), Exception) and reply != ENDED:
            yield reply
    if isinstance(reply, Exception):
        raise reply


class _Child:
    def __init__(self, modules: Sequence[str]) -> None:
        command = [sys.executable, "-P", "-m", "labeling.exports.download_child", *modules]
        priority = getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0)  # for Windows. Elsewhere it lowers its own.
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, creationflags=priority)
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)

    def send(self, request: bytes) -> None:
        with self._unless_dead():
            pickle.dump(request, self._requests)
            self._requests.flush()

    def receive(self) -> object:
        with self._unless_dead():
            return pickle.load(self._replies)

    def is_alive(self) -> bool:
        return self._process.poll() is None

    def memory(self) -> int:
        """With its own children's, since on Windows `sys.executable` may be a launcher that starts the real one."""
        try:
            process = psutil.Process(self._process.pid)
            return sum(each.memory_info().rss for each in [process, *process.children()])
        except psutil.Error:
            return 0

    def stop(self) -> None:
        """It clears up and exits when its pipes close. Nobody need wait for that."""
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()
        threading.Thread(target=self._process.wait, daemon=True).start()

    @contextmanager
    def _unless_dead(self) -> Iterator[None]:
        try:
            yield
        except (EOFError, OSError, pickle.UnpicklingError):
            raise DownloadStopped from None


class _Children:
    def __init__(self, modules: Sequence[str]) -> None:
        self._modules = modules
        self._accepted = threading.Semaphore(ACCEPTED_AT_ONCE)
        self._computing = threading.Semaphore(COMPUTING_AT_ONCE)
        self._lock = threading.Lock()
        self._spare: _Child | None = None
        self._renewal = self._renew_later()

    @contextmanager
    def borrow(self) -> Iterator[_Child]:
        if not self._accepted.acquire(blocking=False):
            raise TooManyDownloads
        try:
            with self._computing:
                child = self._take_spare() or _Child(self._modules)
                try:
                    yield child
                except BaseException:  # Replies are still due, so nothing more can be asked of it.
                    child.stop()
                    raise
                if child.memory() > SPARE_BYTES:
                    child.stop()
                else:
                    self._make_spare(child)
        finally:
            self._accepted.release()
            with self._lock:
                self._renewal.cancel()
                self._renewal = self._renew_later()

    def _take_spare(self) -> _Child | None:
        with self._lock:
            child, self._spare = self._spare, None
        if child and not child.is_alive():
            child.stop()
            return None
        return child

    def _make_spare(self, child: _Child) -> None:
        with self._lock:
            replaced, self._spare = self._spare, child
        if replaced:
            replaced.stop()

    def _renew_later(self) -> threading.Timer:
        timer = threading.Timer(QUIET_SECONDS, lambda: self._make_spare(_Child(self._modules)))
        timer.daemon = True
        timer.start()
        return timer
