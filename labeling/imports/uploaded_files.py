"""Uploaded files, kept in the data folder between their preview and their import."""

import re
import secrets
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.core.files.move import file_move_safe
from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile

from labeling.errors import UserError
from labeling.files import limits
from labeling.models import Study

KEPT_DAYS = 7


def keep(study: Study, files: Iterable[UploadedFile]) -> str:
    """Store the files under their own names, and return the token that `kept` finds them by."""
    _delete_old_uploads()
    token = secrets.token_hex(16)
    folder = _folder(study, token)
    try:
        for number, file in enumerate(files):
            if (file.size or 0) > limits.FILE_BYTES:
                raise UserError(f"{file.name} is over the limit of {limits.FILE_BYTES / 1e9:g} GB, so split it.")
            # A folder each, since two files may have the same name.
            path = folder / f"{number:04}" / _safe_name(file.name or "")
            path.parent.mkdir(parents=True)
            if isinstance(file, TemporaryUploadedFile):
                file_move_safe(file.temporary_file_path(), str(path))
            else:
                path.write_bytes(file.read())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return token


def kept(study: Study, token: str) -> list[Path]:
    """Empty once the files have been imported, given up or swept away."""
    return sorted(_folder(study, token).glob("*/*")) if re.fullmatch("[0-9a-f]{32}", token) else []


def forget(paths: Iterable[Path]) -> None:
    """Delete those of the files that are uploads. A user's own files are never touched."""
    for path in paths:
        upload = path.parent.parent
        if upload.parent == _root():
            shutil.rmtree(upload, ignore_errors=True)


def forget_all(study: Study) -> None:
    for folder in _root().glob(f"{study.pk}-*"):
        shutil.rmtree(folder, ignore_errors=True)


def _root() -> Path:
    return Path(settings.TRIGPOINT_HOME, "uploads")


def _folder(study: Study, token: str) -> Path:
    return _root() / f"{study.pk}-{token}"


def _safe_name(name: str) -> str:
    plain = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")
    # File systems limit a name's bytes. The end is kept, since it has the suffix.
    return plain.encode(errors="replace")[-200:].decode(errors="ignore") or "file"


def _delete_old_uploads() -> None:
    for folder in _root().glob("*-*"):
        with suppress(FileNotFoundError):
            if folder.stat().st_mtime < time.time() - KEPT_DAYS * 86400:
                shutil.rmtree(folder, ignore_errors=True)
