"""Downloads for another process to compute, which must be able to import them."""

import os
import sys
import tempfile
import time

from labeling.errors import UserError


def own_pid():
    print("A library's stray line", file=sys.__stdout__, flush=True)
    return [str(os.getpid()).encode()]


def refused():
    raise UserError("Not so.", ["row 1"])


def failing_halfway(error):
    yield b"half"
    raise error


def endless(parent):
    with tempfile.TemporaryDirectory(dir=parent):
        yield str(os.getpid()).encode()
        while True:
            time.sleep(0.01)
