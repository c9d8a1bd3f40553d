"""A study's search index: files that say which texts a search need not read. It can be deleted at any time.

A piece covers a fixed range of primary keys. Its name holds a fingerprint of the texts that it was made from, and a
search reads the whole range unless that still matches. So a missing or outdated piece costs time, and never a result.
"""

import hashlib
import shutil
from collections.abc import Iterator
from pathlib import Path
from unicodedata import unidata_version

from django.conf import settings
from django.db import connection
from django.db.models import Q

from labeling.models import Study

PIECE = 8192  # primary keys
_FORMAT = f"1 {unidata_version}"
_KEYS_AT_ONCE = 900
# The last text tells whether the keys have gone to other texts, as they do after a return to an older database.
_FINGERPRINT = """
    SELECT texts.n, texts.total, t.key, b.created_at
    FROM (SELECT COUNT(*) AS n, SUM(id) AS total, MAX(id) AS last FROM labeling_text
          WHERE study_id = %s AND id >= %s AND id < %s) texts
    JOIN labeling_text t ON t.id = texts.last JOIN labeling_batch b ON b.id = t.batch_id
"""


def where_to_look(study: Study, words: str, after: int = 0) -> Iterator[Q]:
    """Sets of texts, in the order of their keys. No text outside them, with a key over `after`, has the words."""
    keys: list[int] = []
    unread = after + 1
    for start, path in sorted(pieces(study).items()):
        found = _may_hold(study, words, start, path) if start + PIECE > unread else None
        if found is None:
            continue
        if unread < start or len(keys) > _KEYS_AT_ONCE:
            yield from _in_lots(keys)
            keys = []
        if unread < start:
            yield Q(pk__gte=unread, pk__lt=start)
        keys += [key for key in found if key > after]
        unread = start + PIECE
    yield from _in_lots(keys)
    yield Q(pk__gte=unread)


def folder(study: Study) -> Path:
    return _root() / str(study.pk)


def pieces(study: Study) -> dict[int, Path]:
    """By their first key."""
    return {int(path.name.partition("-")[0]): path for path in folder(study).glob("*.piece")}


def piece_name(start: int, fingerprint: str, size: int) -> str:
    return f"{start}-{fingerprint}-{size}.piece"


def fingerprint(study: Study, start: int) -> str:
    """Of the range's texts, the unpublished ones too. Their bodies never change."""
    with connection.cursor() as sql:
        sql.execute(_FINGERPRINT, [study.pk, start, start + PIECE])
        return hashlib.sha256(f"{_FORMAT} {sql.fetchone()}".encode()).hexdigest()[:20]


def is_current(study: Study, start: int, path: Path) -> bool:
    return path.name == piece_name(start, fingerprint(study, start), path.stat().st_size)


def forget(study: Study) -> None:
    shutil.rmtree(folder(study), ignore_errors=True)


def forget_all() -> None:
    shutil.rmtree(_root(), ignore_errors=True)


def _root() -> Path:
    """Inside the one folder that the machines of a site share."""
    return Path(settings.TRIGPOINT_HOME, "uploads", "search")


def _may_hold(study: Study, words: str, start: int, path: Path) -> list[int] | None:
    """None if the whole range is to be read: the piece is of no use, or rules out too few."""
    from labeling.files import signatures

    try:
        columns = signatures.columns_that_may_hold(words, path, PIECE) if is_current(study, start, path) else None
    except OSError:  # It has just been replaced.
        return None
    return None if columns is None or len(columns) > PIECE // 4 else [start + column for column in columns]


def _in_lots(keys: list[int]) -> Iterator[Q]:
    return (Q(pk__in=keys[first : first + _KEYS_AT_ONCE]) for first in range(0, len(keys), _KEYS_AT_ONCE))
