"""The data folder, and the secret key that is made in it."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def data_folder() -> Path:
    home = Path(os.environ.get("TRIGPOINT_HOME") or user_data_path("trigpoint", appauthor=False)).expanduser().resolve()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    return home


def secret_key(home: Path) -> str:
    if key := os.environ.get("TRIGPOINT_SECRET_KEY"):
        return key
    path = home / "secret_key"
    if not path.exists():
        # Two commands may start at once in a new folder, and both must end up with the same key.
        with FileLock(home / "setup.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                draft.write_text(secrets.token_urlsafe(50))
                draft.replace(path)
    return path.read_text().strip()
