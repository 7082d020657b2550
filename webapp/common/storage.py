"""Helpers over Django's storage API, through which all media is read and written."""

import hashlib
import re
import uuid
from collections.abc import Iterable
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage, Storage, default_storage
from django.db import transaction

from webapp.common.models import Leftover


class _Movable(File[Any]):
    def temporary_file_path(self) -> str:
        """A storage on the same disk takes such a file by renaming it."""
        return str(self.name)


def storage_of(name: str) -> Storage:
    """For reading. A file that is indexed in place is named by its absolute path."""
    return FileSystemStorage("/") if name.startswith("/") else default_storage


def move_into_storage(path: Path, name: str) -> str:
    with path.open("rb") as file:
        stored_name = default_storage.save(name, _Movable(file, str(path)))
    path.unlink(missing_ok=True)
    return stored_name


def delete_after_commit(names: Iterable[str]) -> None:
    """A folder's name ends in a slash. If this process dies first, a sweep deletes them."""
    stored = [name for name in names if name and not name.startswith("/")]
    Leftover.objects.bulk_create(Leftover(name=name) for name in stored)
    transaction.on_commit(lambda: remove(*stored), robust=True)


def remove(*names: str) -> None:
    for name in names:
        delete_folder(name[:-1]) if name.endswith("/") else default_storage.delete(name)
        Leftover.objects.filter(name=name).delete()


def checked_name(name: str, content: bytes | Path) -> str:
    """A name that is never used again, and that holds a checksum of the content."""
    stem, _, suffix = name.rpartition(".")
    with content.open("rb") if isinstance(content, Path) else BytesIO(content) as file:
        return f"{stem}-{uuid.uuid4().hex[:12]}-{checksum_of(file)}.{suffix}"


def checksum_in(name: str) -> str | None:
    found = re.search(r"-[0-9a-f]{12}-([0-9a-f]{16})\.[\w.]+$", name)
    return found[1] if found else None


def checksum_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := file.read(1024**2):
        digest.update(block)
    return digest.hexdigest()[:16]


def delete_folder(folder: str) -> None:
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        for name in folders:
            delete_folder(f"{folder}/{name}")
        for name in files:
            default_storage.delete(f"{folder}/{name}")
        default_storage.delete(folder)
