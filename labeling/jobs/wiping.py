"""Rewriting a SQLite file, since what is deleted stays in its free pages and its log. Nobody can write meanwhile."""

import time
from pathlib import Path

from django.db import connection

from labeling.db import compact
from labeling.steps import are_raters_at_work

QUICK_BYTES = 20_000_000  # of data that is left, which takes a fraction of a second
_SECONDS_BETWEEN_TRIES = 300


def wipe() -> bool:
    """False if that has to wait, for raters or for a long read. A worker then does it later."""
    if connection.vendor != "sqlite":
        return True
    remind()
    if (_bytes_in_use() > QUICK_BYTES and are_raters_at_work()) or not compact():
        return False
    _reminder().unlink(missing_ok=True)
    return True


def remind() -> None:
    if connection.vendor == "sqlite":
        _reminder().touch()


def wipe_if_due() -> None:
    is_wanted = connection.vendor == "sqlite" and _reminder().exists()
    if is_wanted and _reminder().stat().st_mtime < time.time() - _SECONDS_BETWEEN_TRIES:
        wipe()


def _reminder() -> Path:
    return Path(f"{connection.settings_dict['NAME']}-to-wipe")


def _bytes_in_use() -> int:
    pragmas = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT (page_count - freelist_count) * page_size FROM {pragmas}")
        return int(cursor.fetchone()[0])
