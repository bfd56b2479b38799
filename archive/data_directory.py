"""Locates and initializes the data directory, which holds an installation's persistent state."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def create_data_directory() -> Path:
    """Create and return `PIGEONHOLE_DATA`, by default the platform's user data directory."""
    configured_path = os.environ.get("PIGEONHOLE_DATA") or user_data_path("pigeonhole")
    directory = Path(configured_path).expanduser().resolve()
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    for name in ("incoming", "logs"):
        (directory / name).mkdir(mode=0o700, exist_ok=True)
    return directory


def load_secret_key(directory: Path) -> str:
    """Return the secret key stored in `directory`, generating it on first use."""
    path = directory / "secret-key"
    with FileLock(directory / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
