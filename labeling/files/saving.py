"""Save a file whole or not at all."""

import secrets
from collections.abc import Iterable
from pathlib import Path


def write_file(path: Path, pieces: Iterable[bytes]) -> None:
    """Write the whole file or, if anything fails, leave what was there."""
    # A pipe or a device must not be replaced, and a folder fails here. /dev/stdout can look like a plain file.
    if path.exists() and (not path.is_file() or path.is_relative_to("/dev")):
        with path.open("wb") as stream:
            stream.writelines(pieces)
        return
    target = path.resolve()
    draft = target.with_name(f".trigpoint-{secrets.token_hex(4)}.part")
    try:
        with draft.open("xb") as file:
            file.writelines(pieces)
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()
