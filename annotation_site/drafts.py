"""Folders for a copy of the database while it is made. Each holds all the site's data, so none may stay behind."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX, _DRAFT, _LOCK = ".trigpoint-", "backup", "lock"


@contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """The path of a file that is deleted afterwards, or after `kill -9` by the next `clear_abandoned_drafts`."""
    clear_abandoned_drafts(parent)
    with tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX) as folder, FileLock(Path(folder, _LOCK)):
        yield Path(folder, _DRAFT)


def clear_abandoned_drafts(parent: Path) -> None:
    # A draft appears only once its lock is held, so a folder that has only just been made is left alone.
    for draft in list(parent.glob(f"{_PREFIX}*/{_DRAFT}")):
        with suppress(OSError):  # It is in use, or someone else's.
            with FileLock(draft.with_name(_LOCK), blocking=False):
                draft.unlink()
            shutil.rmtree(draft.parent)
