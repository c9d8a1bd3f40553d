"""Read workbooks and Parquet in a process of their own, under the caps in `limits`.

Their libraries expand whatever a file claims to hold, and abort the whole process when memory runs out.
"""

import pickle
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from typing import IO, Any, NoReturn, cast

import psutil

from labeling.errors import UserError
from labeling.files import limits
from labeling.files.archives import PlainFile
from labeling.files.input_table import RawRow
from labeling.files.sheets import Batch, Sheet

_SECONDS_BETWEEN_CHECKS = 0.02
_SHARE_OF_FREE_MEMORY = 0.8
_REMEDY = "If it is sound, save it as CSV or JSONL."


@dataclass(frozen=True)
class Book:
    sheets: dict[str, Sheet]  # by title
    lost_formats: bool


class Parser:
    """Reads files of `size` bytes in all. They share the caps, or an archive of many could multiply them.

    The process starts with the first file that needs it. Once it has been stopped, every file gets the same refusal.
    """

    def __init__(self, size: int) -> None:
        self._most_memory = limits.PARSER_BYTES + limits.PARSER_BYTES_PER_BYTE * size
        self._most_seconds = limits.PARSER_SECONDS + limits.PARSER_SECONDS_PER_BYTE * size
        self._room_for_rows = limits.TABLE_BYTES + limits.PACKING_RATIO * size
        self._readings = count()
        self._refusal = ""
        self._child: _Child | None = None

    @contextmanager
    def open(self, file: PlainFile) -> Iterator[Book]:
        try:
            titles, lost_formats = self._ask("open", file.name, file.path, file.kind)
            yield Book({title: self._sheet(file.name, title) for title in titles}, lost_formats)
        except GeneratorExit:
            # The caller wants no more tables. This may be Python's own exit, when no thread is left to hear a reply.
            self.close()
            raise
        finally:
            if self._child:
                self._ask("close", file.name)

    def close(self) -> None:
        if self._child:
            self._child.stop()
            self._child = None

    def _sheet(self, name: str, title: str) -> Sheet:
        charged, share_read = 0, 0.0

        def rows() -> Iterator[RawRow]:
            nonlocal charged, share_read
            reading, size = next(self._readings), 0
            while (batch := cast(Batch, self._ask("read", name, title, reading))).rows:
                size, share_read = size + batch.size, batch.share_read
                if size > charged:  # Rows that are read again count once.
                    self._room_for_rows -= size - charged
                    charged = size
                if self._room_for_rows < 0:
                    self._refuse(f"{name} unpacks to more than the limit of {limits.PACKING_RATIO:,} times its size.")
                yield from batch.rows

        return Sheet(rows, lambda: share_read)

    def _ask(self, method: str, name: str, *arguments: object) -> Any:
        if self._refusal:
            raise UserError(self._refusal)
        try:
            if self._child is None:
                self._most_memory = min(
                    self._most_memory, int(_SHARE_OF_FREE_MEMORY * psutil.virtual_memory().available)
                )
                self._child = _Child()
            reply = self._child.ask((method, name, *arguments), self._most_memory, self._most_seconds)
        except MemoryError:
            self._refuse(f"{name} needs more than the limit of {self._most_memory / 1e9:.1f} GB of memory to read.")
        except TimeoutError:
            self._refuse(f"{name} takes too long to read for a file of its size.")
        except (EOFError, BrokenPipeError, pickle.UnpicklingError, psutil.NoSuchProcess):
            self._refuse(f"{name} could not be read: it is damaged, or needs more memory than there is.")
        except BaseException:
            self.close()  # After Ctrl-C, say, a reply is still due, so nothing more can be asked.
            raise
        if isinstance(reply, Exception):
            raise reply
        return reply

    def _refuse(self, reason: str) -> NoReturn:
        self.close()
        self._refusal = f"{reason} {_REMEDY}"
        raise UserError(self._refusal) from None


class _Child:
    """It is watched from outside, since only Linux would enforce a limit on its memory."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "labeling.files.parser_child"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self._requests, self._replies = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._listener = ThreadPoolExecutor(1)
        # It names itself, because on Windows `sys.executable` may be a launcher that starts it.
        self._watched = psutil.Process(pickle.load(self._replies))

    def ask(self, request: object, most_memory: int, most_seconds: float) -> object:
        """Raises MemoryError or TimeoutError past a cap. The child works only while it is asked, and so watched."""
        # Processor time, so that a busy machine refuses no file.
        deadline = self._seconds_used() + most_seconds
        pickle.dump(request, self._requests)
        self._requests.flush()
        reply = self._listener.submit(pickle.load, self._replies)
        while True:
            is_done, _ = wait([reply], _SECONDS_BETWEEN_CHECKS)
            if self._watched.memory_info().rss > most_memory:
                raise MemoryError
            if is_done:
                return reply.result()
            if self._seconds_used() > deadline:
                raise TimeoutError

    def stop(self) -> None:
        self._process.kill()
        self._process.wait()
        self._listener.shutdown()
        self._replies.close()
        with suppress(BrokenPipeError):
            self._requests.close()

    def _seconds_used(self) -> float:
        times = self._watched.cpu_times()
        return times.user + times.system
