"""Keeping the web server and the worker alive, and making sure that neither outlives `serve`."""

import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

SUPERVISOR = "TRIGPOINT_SUPERVISOR"


@dataclass
class Child:
    name: str
    arguments: list[str]  # of the Python interpreter
    process: subprocess.Popen[bytes] | None = None
    started_at: float = 0.0

    def keep_running(self) -> None:
        if self.process is not None:
            # The pause keeps a child that cannot start from taking all of the processor.
            if self.process.poll() is None or time.monotonic() < self.started_at + 2:
                return
            print(f"The {self.name} stopped with code {self.process.returncode}. Starting it again.", file=sys.stderr)
        self.started_at = time.monotonic()
        # -P keeps the current folder off the path. A session of its own keeps Ctrl-C for the supervisor.
        self.process = subprocess.Popen(
            [sys.executable, "-P", *self.arguments],
            env=os.environ | {SUPERVISOR: str(os.getpid())},
            stdin=subprocess.DEVNULL,
            stdout=sys.stderr,
            start_new_session=True,
        )


def open_browser(url: str) -> None:
    """From a process that ends at once, so that the browser is no descendant for `stop_children` to close."""
    opening = "import sys, webbrowser; webbrowser.open(sys.argv[1])"
    nowhere = subprocess.DEVNULL
    opener = subprocess.Popen(
        [sys.executable, "-P", "-c", opening, url],
        stdin=nowhere,
        stdout=nowhere,
        stderr=nowhere,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):
        opener.wait(10)
    opener.kill()
    opener.wait()


def stop_children() -> None:
    """Ask every descendant to stop, and kill those that have not within a few seconds."""
    family = psutil.Process().children(recursive=True)
    for signal in ("terminate", "kill"):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                getattr(process, signal)()
        family = psutil.wait_procs(family, timeout=4)[1]


def switch_threads_often() -> None:
    """A thread that has the write lock must get Python's own back after each query, from any thread that computes."""
    sys.setswitchinterval(0.0005)


def exit_with_supervisor() -> None:
    """In a process under `serve`: exit if any process above it dies, even by `kill -9`."""
    if SUPERVISOR not in os.environ:
        return

    def is_supervised() -> bool:
        with suppress(psutil.Error):
            return int(os.environ[SUPERVISOR]) in (parent.pid for parent in psutil.Process().parents())
        return False

    def watch() -> None:
        while is_supervised():
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
