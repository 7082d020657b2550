"""This host's vector index, kept in step with the database before each search."""

import threading
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from django.conf import settings
from django.db.models import Count, Sum
from filelock import FileLock

from classifier.arrays import Floats, Integers
from classifier.backbones.presets import SIGLIP2
from classifier.search.index import Block, Table, VectorIndex
from webapp.library.models import Moment, Pack

PACKS_A_QUERY = 200


def vectors_of(embeddings: list[bytes | memoryview]) -> Floats:
    return np.frombuffer(b"".join(embeddings), "<f2").reshape(-1, SIGLIP2.width)


@dataclass(frozen=True)
class Scored:
    """One query's approximate score for every moment."""

    rows: Table
    scores: Floats
    blocks: Table
    """Those that are still in the database, in order of video."""
    videos: Integers
    best: Floats
    """For each of `videos`."""

    def of_video(self, video: int) -> tuple[Table, Floats]:
        """Its rows and their scores, in order of time."""
        first, last = np.searchsorted(self.blocks["video"], (video, video + 1))
        parts = [np.arange(b["first"], b["first"] + b["count"]) for b in self.blocks[first:last]]
        where = np.concatenate([np.empty(0, int), *parts])
        where = where[np.argsort(self.rows["start"][where], kind="stable")]
        return self.rows[where], self.scores[where]


class MomentIndex:
    def __init__(self) -> None:
        self._folder = settings.HOME / "index" / SIGLIP2.encoder_id
        self._index = VectorIndex(self._folder, SIGLIP2.width)
        self._lock = threading.Lock()
        self._followed: object = None
        self._live = np.empty(0, bool)

    def score(self, query: Floats) -> Scored:
        with self._lock:
            self._follow()
            index, live = self._index, self._live
            rows, blocks, scores = index.rows, index.blocks, index.scores(query)
        filled = blocks["count"] > 0
        blocks, live = blocks[filled], live[filled]
        if not live.any():
            return Scored(rows, scores, blocks[live], np.empty(0, int), scores[:0])
        block_best = np.maximum.reduceat(scores, blocks["first"])[live]
        order = np.argsort(blocks["video"][live], kind="stable")
        blocks = blocks[live][order]
        videos, firsts = np.unique(blocks["video"], return_index=True)
        return Scored(rows, scores, blocks, videos, np.maximum.reduceat(block_best[order], firsts))

    def _follow(self) -> None:
        with FileLock(settings.HOME / "run" / "index.lock"):
            # Not by the highest id alone: transactions may commit in another order than their ids.
            state = Pack.objects.aggregate(Count("pk"), Sum("pk"))
            if not self._index.refresh() and state == self._followed:
                return
            packs = list(Pack.objects.order_by().values_list("pk", "video_id", "file"))
            wanted = {(pk, video, zlib.crc32(file.encode())) for pk, video, file in packs}
            held = self._index.blocks[["id", "video", "stamp"]].tolist()
            dead = sum(
                int(n)
                for b, n in zip(held, self._index.blocks["count"], strict=True)
                if b not in wanted
            )
            if dead > len(self._index.rows) / 5:
                self._index.clear()
                held = []
            self._index.append(_blocks(sorted(wanted - set(held))))
            held = self._index.blocks[["id", "video", "stamp"]].tolist()
            self._live = np.array([block in wanted for block in held], bool)
            self._followed = state


@cache
def shared_index() -> MomentIndex:
    return MomentIndex()


def _blocks(packs: list[tuple[int, int, int]]) -> Iterator[Block]:
    for first in range(0, len(packs), PACKS_A_QUERY):
        batch = packs[first : first + PACKS_A_QUERY]
        by_pack: dict[int, list[Any]] = defaultdict(list)
        moments = Moment.objects.filter(pack__in=[p[0] for p in batch], encoder=SIGLIP2.encoder_id)
        for pack, *row in moments.order_by().values_list("pack", "pk", "start", "end", "embedding"):
            by_pack[pack].append(row)
        for pack, video, stamp in batch:
            rows = by_pack[pack]
            spans = [(row[0], row[1], row[2]) for row in rows]
            yield Block(pack, video, stamp, spans, vectors_of([row[3] for row in rows]))
