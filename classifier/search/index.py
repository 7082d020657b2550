"""A cache of every moment's vector as int8, in memory-mapped files that only ever grow.

It is scanned whole for each query. That takes about as long as embedding the query, can't miss a
neighbour as a graph or a clustering can, and lets any filter apply before the ranking is cut.
"""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from classifier.arrays import Floats

Table = NDArray[Any]
ROW = np.dtype([("moment", "<i8"), ("start", "<f8"), ("end", "<f8"), ("scale", "<f4")])
BLOCK = np.dtype([(name, "<i8") for name in ("id", "video", "stamp", "first", "count", "checksum")])


@dataclass(frozen=True)
class Block:
    """Moments of one video that come and go together. `stamp` tells apart two with one id."""

    id: int
    video: int
    stamp: int
    moments: list[tuple[int, float, float]]
    vectors: Floats


def quantise(vectors: Floats) -> tuple[NDArray[np.int8], Floats]:
    wide = vectors.astype(np.float32)
    scales = np.maximum(np.abs(wide).max(axis=-1, initial=0), 1e-9) / 127
    return np.rint(wide / scales[..., None]).astype(np.int8), scales


class VectorIndex:
    """One process at a time may call `append` or `clear`, and each calls `refresh` first."""

    def __init__(self, folder: Path, width: int) -> None:
        self._folder = folder
        self._types = {"blocks": BLOCK, "rows": ROW, "vectors": np.dtype((np.int8, width))}
        self._opened: list[tuple[int, int, int]] = []
        self.blocks: Table = np.empty(0, BLOCK)
        self.rows: Table = np.empty(0, ROW)
        self._vectors: Table = np.empty((0, width), np.int8)

    def refresh(self) -> bool:
        """Takes in what other processes wrote. Says whether anything had changed."""
        if (state := self._file_state()) == self._opened:
            return False
        only_grew = bool(self._opened) and all(
            now[0] == before[0] and now[1] > before[1]
            for now, before in zip(state, self._opened, strict=True)
        )
        checked = len(self.blocks) if only_grew else 0
        self._map()
        if not self._is_sound(checked):
            self.clear()
        return True

    def append(self, blocks: Iterable[Block]) -> None:
        first = len(self.rows)
        with (
            self._path("vectors").open("ab") as vectors_file,
            self._path("rows").open("ab") as rows_file,
            self._path("blocks").open("ab") as blocks_file,
        ):
            for block in blocks:
                vectors, scales = quantise(block.vectors)
                rows = np.array([(*m, s) for m, s in zip(block.moments, scales, strict=True)], ROW)
                place = (block.id, block.video, block.stamp, first, len(rows))
                vectors_file.write(vectors.tobytes())
                rows_file.write(rows.tobytes())
                blocks_file.write(np.array((*place, _checksum(place, rows, vectors)), BLOCK).data)
                first += len(rows)
        self._map()

    def clear(self) -> None:
        # Unlinked, not truncated, since other processes may have them mapped.
        for name in self._types:
            self._path(name).unlink(missing_ok=True)
        self._map()

    def scores(self, query: Floats) -> Floats:
        """The cosine of each row with a unit vector, to about three decimals."""
        if not len(self.rows):
            return np.empty(0, np.float32)
        vector, scale = quantise(query[None])
        products = np.asarray(numkong.cdist(self._vectors, vector, metric="dot"), np.float32)
        cosines: Floats = products.ravel() * self.rows["scale"] * scale[0]
        return cosines

    def _path(self, name: str) -> Path:
        return self._folder / name

    def _file_state(self) -> list[tuple[int, int, int]]:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in self._types:
            if not self._path(name).exists():
                self._path(name).touch()
        stats = (self._path(name).stat() for name in self._types)
        return [(stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in stats]

    def _map(self) -> None:
        self._opened = self._file_state()
        self.blocks, self.rows, self._vectors = (
            np.asarray(np.memmap(self._path(name), kind, "r", shape=(size // kind.itemsize,)))
            if size >= kind.itemsize
            else np.empty(0, kind)
            for (name, kind), (_, size, _) in zip(self._types.items(), self._opened, strict=True)
        )

    def _is_sound(self, already_checked: int) -> bool:
        total = int(self.blocks["count"].sum())
        lengths = (len(self.blocks), total, total)
        expected = [
            n * kind.itemsize for n, kind in zip(lengths, self._types.values(), strict=True)
        ]
        if [size for _, size, _ in self._opened] != expected:
            return False
        for *place, checksum in self.blocks[already_checked:].tolist():
            part = slice(place[3], place[3] + place[4])
            if _checksum(tuple(place), self.rows[part], self._vectors[part]) != checksum:
                return False
        return True


def _checksum(place: tuple[int, ...], rows: Table, vectors: Table) -> int:
    return zlib.crc32(vectors.tobytes(), zlib.crc32(repr(place).encode() + rows.tobytes()))
