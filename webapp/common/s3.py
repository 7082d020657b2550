"""S3 storage whose files are read in ranges. The library's own are downloaded whole when opened."""

import errno
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import IO, Any, cast

from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

from webapp.common.errors import StorageDownError

LEAST_BYTES, MOST_BYTES = 256 * 1024, 8 * 1024**2


@contextmanager
def _as_os_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        if error.response["Error"].get("Code") in ("404", "NoSuchKey"):
            raise FileNotFoundError(errno.ENOENT, "It is not in the bucket", name) from error
        raise StorageDownError(str(error)) from error
    except BotoCoreError as error:
        raise StorageDownError(str(error)) from error


class RangedStorage(S3Storage):  # type: ignore[misc]
    def size(self, name: str) -> int:
        with _as_os_errors(name):
            return int(self._client.head_object(Bucket=self.bucket_name, Key=name)["ContentLength"])

    def delete(self, name: str) -> None:
        with _as_os_errors(name):
            self._client.delete_object(Bucket=self.bucket_name, Key=name)

    def fetch(self, name: str, first: int, count: int) -> bytes:
        with _as_os_errors(name):
            wanted = f"bytes={first}-{first + count - 1}"
            found = self._client.get_object(Bucket=self.bucket_name, Key=name, Range=wanted)
            return bytes(found["Body"].read())

    def _open(self, name: str, mode: str = "rb") -> File[bytes]:
        return File(cast(IO[bytes], _Object(self, name)), name)

    def _save(self, name: str, content: File[bytes]) -> str:
        with _as_os_errors(name):
            content.seek(0)
            self._client.upload_fileobj(content, self.bucket_name, name)
        return name

    @cached_property
    def _client(self) -> Any:
        """One for all threads. The library makes one for each, and so for each request."""
        return self.connection.meta.client


class _Object(io.BufferedIOBase):
    """Reads further ahead for as long as it is read in order."""

    def __init__(self, storage: RangedStorage, name: str) -> None:
        self._storage, self._name, self.size = storage, name, storage.size(name)
        self._position = self._held_from = 0
        self._held = b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self.size)[whence]) < 0:
            raise OSError(errno.EINVAL, "That is before the file's start")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        left = max(0, self.size - self._position)
        count, into = (
            left if size is None or size < 0 else min(size, left),
            self._position - self._held_from,
        )
        if count and not 0 <= into <= len(self._held) - count:
            in_order = 0 <= into <= len(self._held)
            ahead = min(MOST_BYTES, 2 * len(self._held)) if in_order else 0
            self._held = self._storage.fetch(
                self._name, self._position, max(count, ahead, LEAST_BYTES)
            )
            self._held_from, into = self._position, 0
        self._position += count
        return self._held[into : into + count] if count else b""
