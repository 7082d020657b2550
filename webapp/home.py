"""The data folder, and the small files in it that settings are read from."""

import os
import secrets
from pathlib import Path

from filelock import FileLock
from platformdirs import user_data_path


def prepare_home() -> Path:
    home = Path(os.environ.get("SIDELINE_HOME") or user_data_path("sideline")).expanduser()
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # The folder may have been made by hand, open to all. What is inside it stays private.
    for name in ("database", "index", "media", "run", "scratch", "uploads"):
        (home / name).mkdir(mode=0o700, exist_ok=True)
    return home.resolve()


def secret_key(home: Path) -> str:
    path = home / "database" / "secret-key"
    with FileLock(home / "run" / "secret-key.lock"):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
    return path.read_text().strip()


def redis_socket_link(home: Path) -> Path:
    """Points to the private Redis while `sideline start` runs. Socket paths must be short."""
    return home / "run" / "redis.sock"
