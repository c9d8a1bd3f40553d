"""The process that computes downloads for a web process. `download_process.py` starts it and reads its replies.

A request is a pickled function. The replies are `BEGUN` once the function has returned, each piece of the
file, and `ENDED`. An exception takes the place of whichever was due.
"""

import _thread
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from collections.abc import Generator
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from typing import IO

BEGUN, ENDED = "begun", "ended"
_NICENESS = 19
_SECONDS_TO_CLEAR_UP = 3


def main() -> None:
    _put_raters_first()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that temporary files are deleted
    requests, replies = _take_pipes()
    waiting = queue.SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    _set_up_django()
    for module in sys.argv[1:]:
        import_module(module)
    with suppress(OSError), replies:  # The parent has gone.
        while request := waiting.get():
            with closing(_answer(request)) as answer:
                for reply in answer:
                    pickle.dump(reply, replies)
                    replies.flush()


def _put_raters_first() -> None:
    if sys.platform == "win32":  # There, the parent has done it.
        return
    os.nice(_NICENESS)
    # Linux may share the processors out by session first, and would charge this work to the web server's.
    with suppress(OSError):
        os.setsid()
        Path("/proc/self/autogroup").write_text(str(_NICENESS))


def _take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Move them off the standard streams, where a library's `print` would end up in the file."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(requests: IO[bytes], waiting: queue.SimpleQueue[bytes]) -> None:
    """The pipe closes when the parent wants no more, or has been killed. Either ends this process, even in mid-work."""
    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            waiting.put(pickle.load(requests))
    _thread.interrupt_main(signal.SIGTERM)
    waiting.put(b"")
    time.sleep(_SECONDS_TO_CLEAR_UP)
    os._exit(1)


def _set_up_django() -> None:
    import django

    gc.set_threshold(50_000)  # Imports and bulk reads make many objects and little garbage.
    django.setup()

    from labeling.db import give_up_on_stuck_writers

    give_up_on_stuck_writers()  # A web thread is waiting.


def _answer(request: bytes) -> Generator[object, None, None]:
    from django.db import connections

    last: object = ENDED
    try:
        pieces = pickle.loads(request)()
        yield BEGUN
        yield from pieces
    except Exception as error:
        last = _portable(error)
    connections.close_all()
    yield last


def _portable(error: Exception) -> Exception:
    """The error in a form that reaches the parent, with a traceback for its log."""
    history = "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(repr(error))
    error.add_note(history)
    return error


if __name__ == "__main__":
    main()
