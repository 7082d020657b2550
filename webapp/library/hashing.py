"""Names a file by its content: the SHA-256 of the SHA-256 digests of its blocks.

Unlike a plain hash, this can be put down and taken up again, so it keeps pace with a resumable
upload and is ready when the last byte arrives.
"""

import hashlib
from typing import IO

BLOCK_BYTES = 8 * 1024**2
DIGEST_BYTES = 32


class ContentHasher:
    def __init__(self, block_digests: bytes = b"") -> None:
        self.block_digests = bytearray(block_digests)
        self._block = hashlib.sha256()
        self._in_block = 0

    @property
    def position(self) -> int:
        return len(self.block_digests) // DIGEST_BYTES * BLOCK_BYTES + self._in_block

    def update(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            room = BLOCK_BYTES - self._in_block
            self._block.update(rest[:room])
            self._in_block += len(rest[:room])
            rest = rest[room:]
            if self._in_block == BLOCK_BYTES:
                self.block_digests += self._block.digest()
                self._block, self._in_block = hashlib.sha256(), 0

    def catch_up(self, file: IO[bytes]) -> None:
        file.seek(self.position)
        while data := file.read(1024**2):
            self.update(data)

    def hexdigest(self) -> str:
        tail = self._block.digest() if self._in_block else b""
        return hashlib.sha256(self.block_digests + tail).hexdigest()
