"""Finds the Redis server program, and installs it where there is none."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from platformdirs import user_cache_path

from webapp.common.errors import RefusedError


def _conda_prefix() -> Path:
    return user_cache_path("sideline") / "redis"


def find() -> str | None:
    path = os.pathsep.join([os.environ.get("PATH", ""), str(_conda_prefix() / "bin")])
    return shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)


def installers() -> Iterator[list[list[str]]]:
    """Each way of installing it that this computer has, as the commands to run."""
    if shutil.which("brew"):
        yield [["brew", "install", "redis"]]
    # Before apt, since it needs no password and starts no system service.
    if conda := next(filter(shutil.which, ("micromamba", "mamba", "conda")), None):
        place = ["-y", "-p", str(_conda_prefix()), "--override-channels", "-c", "conda-forge"]
        yield [[conda, "create", *place, "redis-server"]]
    if shutil.which("apt-get") and (os.geteuid() == 0 or shutil.which("sudo")):
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        yield [[*apt, "update"], [*apt, "install", "-y", "redis-server"]]


def ensure() -> str:
    for commands in [] if find() else installers():
        for command in commands:
            print(f"Redis is missing. Running: {shlex.join(command)}", file=sys.stderr)
            subprocess.run(command, check=False, stdout=sys.__stderr__)
        if find():
            break
    if program := find():
        return program
    raise RefusedError(
        "Sideline needs Redis or Valkey, and could not install it. Install one so that "
        "redis-server or valkey-server is on PATH, then run this again."
    )
