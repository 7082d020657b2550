"""Examples' stored frames, as arrays."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from numpy.typing import NDArray

from classifier.analysis.sprites import from_jpeg
from classifier.arrays import Floats, Integers, Picture, unit_length
from classifier.backbones.presets import SIGLIP2
from classifier.media.clips import read_clip
from classifier.media.container import MediaError
from classifier.recipes.head import OTHER
from classifier.recipes.model import Model
from webapp.common.serving import read_part
from webapp.labelling.models import Example, Vectors
from webapp.library.playback import open_seekable
from webapp.search.moments import vectors_of

Guess = tuple[int | None, float]
"""A label's id, or None for no label, and how sure the model is."""


@dataclass(frozen=True)
class Frames:
    """In order of example. Sounds have none."""

    ids: Integers
    counts: Integers
    embeddings: Floats

    @classmethod
    def of(cls, examples: QuerySet[Example]) -> "Frames":
        stored = Vectors.objects.filter(example__in=examples, encoder=SIGLIP2.encoder_id)
        rows = sorted(stored.values_list("example", "embeddings"))
        return cls(
            np.array([pk for pk, _ in rows], int),
            np.array([len(vectors) // (2 * SIGLIP2.width) for _, vectors in rows], int),
            vectors_of([vectors for _, vectors in rows]).astype(np.float32),
        )

    @cached_property
    def firsts(self) -> Integers:
        return np.cumsum(self.counts) - self.counts

    def only(self, wanted: NDArray[np.bool]) -> "Frames":
        rows = np.repeat(wanted, self.counts)
        return Frames(self.ids[wanted], self.counts[wanted], self.embeddings[rows])

    def picture(self, row: int) -> Picture:
        place = int(np.searchsorted(self.firsts, row, "right")) - 1
        stored = Example.objects.values_list("pictures", "picture_sizes").get(pk=self.ids[place])
        return from_jpeg(read_part(*place_of_picture(*stored, row - int(self.firsts[place]))))

    def pooled(self) -> "Frames":
        """With one row for each example, as recipes that watch clips take them."""
        return Frames(self.ids, np.ones_like(self.counts), self.directions())

    def clip(self, place: int) -> Picture:
        example = Example.objects.get(pk=self.ids[place])
        try:
            with open_source(example) as file:
                return read_clip(file, example.start, example.end)
        except MediaError as error:
            raise MediaError(f'The example "{example}" can\'t be read. {error}') from error

    def means(self, values: Floats) -> Floats:
        """For each example, of a value that each frame has."""
        if len(values) == len(self.ids):
            return values
        return np.add.reduceat(values, self.firsts) / self.counts[:, None].astype(np.float32)

    def directions(self) -> Floats:
        return unit_length(self.means(self.embeddings))

    def guesses(self, model: Model, tick: Callable[[], None] = lambda: None) -> dict[int, Guess]:
        asked = self.pooled() if model.window else self

        def look(row: int) -> Picture:
            tick()
            return asked.clip(row) if model.window else asked.picture(row)

        scores = asked.means(model.probabilities(asked.embeddings, look))
        scores = np.column_stack([scores[:, :OTHER], scores[:, OTHER:].sum(axis=1)])
        return best_of(self.ids, scores, [*map(int, model.labels), None])


def best_of(ids: Integers, scores: Floats, answers: list[int | None]) -> dict[int, Guess]:
    best = zip(scores.argmax(axis=1).tolist(), scores.max(axis=1).tolist(), strict=True)
    return {
        pk: (answers[n], certainty) for pk, (n, certainty) in zip(ids.tolist(), best, strict=True)
    }


def open_source(example: Example) -> AbstractContextManager[IO[bytes]]:
    return open_seekable(example.video) if example.video else default_storage.open(example.file)


def place_of_picture(name: str, sizes: list[int], index: int) -> tuple[str, int, int]:
    return name, sum(sizes[:index]), sizes[index]
