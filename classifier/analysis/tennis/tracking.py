"""Follows the court and both players through the main camera's shots."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import ceil, floor

import numpy as np
from scipy.ndimage import uniform_filter1d

from classifier.analysis.tennis import players
from classifier.analysis.tennis.court import CORNERS, CourtFinder, project
from classifier.arrays import Floats, Picture
from classifier.media.clips import Footage
from classifier.media.probe import MediaInfo

SPORT = "tennis"
RATE, BOX = 8, (640, 640)
FRAMES_A_WINDOW = 10 * RATE
MOST_UNFITTED = RATE
SEEN = 0.1

Times = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Track:
    """An unbroken view of the court, as plain lists. Item n is at `start + (n + 0.5) / RATE`."""

    start: float
    end: float
    corners: list[list[float]]
    """Far left, far right, near left and near right, as shares of the picture."""
    places: list[list[list[float] | None]]
    """For the near player and the far one: x and y on the court. None while not seen."""
    boxes: list[list[list[float] | None]]
    continues: bool = False
    """It begins inside a shot, so it may carry on from the track before."""


def track_spans(
    footage: Footage,
    info: MediaInfo,
    spans: Times,
    cuts: Sequence[float],
    progress: Callable[[float], None] = lambda time: None,
) -> Iterator[Track]:
    finder = CourtFinder()
    for start, end in spans:
        first = ceil(start * RATE)
        view = _View(first / RATE, info.width / info.height, start not in cuts)
        for step in range(first, floor(end * RATE)):
            time = step / RATE
            progress(time)
            picture = footage.frames(time, time + 1 / RATE, 1)[0]
            fit = finder.find(picture, search=view.is_open or (step - first) % 4 == 0)
            if not view.add(picture, fit):
                yield from view.finished()
                view = _View(time + 1 / RATE, info.width / info.height, True)
        yield from view.finished()


class _View:
    """Holds only the latest pictures, so memory doesn't grow with a shot's length."""

    def __init__(self, start: float, aspect: float, continues: bool) -> None:
        self._start, self._aspect, self._continues = start, aspect, continues
        self._fits: list[Floats] = []
        self._pictures: list[Picture] = []
        self._scores: list[Floats] = []
        self._unfitted = 0

    @property
    def is_open(self) -> bool:
        return bool(self._fits)

    def add(self, picture: Picture, fit: Floats | None) -> bool:
        """False once the court is lost."""
        self._unfitted = self._unfitted + 1 if fit is None else 0
        if fit is None and (not self._fits or self._unfitted > MOST_UNFITTED):
            return False
        self._fits.append(self._fits[-1] if fit is None else fit)
        self._pictures.append(picture)
        if len(self._pictures) == 2 * FRAMES_A_WINDOW:
            self._score(FRAMES_A_WINDOW)
        return True

    def finished(self) -> Iterator[Track]:
        count = len(self._fits) - min(self._unfitted, MOST_UNFITTED)
        if count < RATE // 2:
            return
        self._score(len(self._pictures))
        scores, fits = np.concatenate(self._scores)[:count], np.array(self._fits[:count])
        places, boxes = [], []
        for index, end in enumerate(players.ENDS):
            path, strength = players.follow(scores[:, index], end)
            path = uniform_filter1d(path, 3, axis=0)
            seen = uniform_filter1d(strength, RATE) > SEEN
            places.append(_listed(path, seen, 2))
            boxes.append(
                _listed(players.boxes_at(fits, path[:, None], self._aspect)[:, 0], seen, 3)
            )
        corners = project(fits, CORNERS).reshape(count, -1).round(4).tolist()
        yield Track(
            round(self._start, 3),
            round(self._start + count / RATE, 3),
            corners,
            places,
            boxes,
            self._continues,
        )

    def _score(self, count: int) -> None:
        fits = self._fits[-len(self._pictures) :][:count]
        self._scores.append(players.standing_scores(self._pictures[:count], fits))
        del self._pictures[:count]


def _listed(values: Floats, seen: Floats, digits: int) -> list[list[float] | None]:
    return [
        row if known else None
        for row, known in zip(values.round(digits).tolist(), seen, strict=True)
    ]
