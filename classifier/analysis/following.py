"""The sports whose movement is followed: tennis, for its players, and swimming, for its strokes.

Where the sport is known before the decoding pass, that pass keeps the frames and follows them.
Otherwise the footage is decoded again.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import IO, Any, Generic, TypeVar

from classifier.analysis import rhythm
from classifier.analysis.tennis import tracking
from classifier.analysis.tennis.court import CourtFinder
from classifier.arrays import Picture
from classifier.media.clips import ClipReader, Footage, KeptFrames
from classifier.media.probe import MediaInfo

Finding = TypeVar("Finding")
Progress = Callable[[float], None]
Followed = Mapping[str, list[dict[str, Any]]]
"""A chunk's findings as plain values, by their follower's name."""


@dataclass(frozen=True)
class Outline:
    """What the decoding pass found in a stretch of a video."""

    moments: Sequence[tuple[float, float]]
    thumbnail: Callable[[int], Picture]
    cuts: Sequence[float]

    def shots(self) -> Iterator[tuple[tuple[float, float], list[int]]]:
        """What the moments cover of each shot, and which they are."""
        shot_of = [bisect_right(self.cuts, start) for start, _ in self.moments]
        for _, shot in groupby(range(len(self.moments)), shot_of.__getitem__):
            rows = list(shot)
            yield (self.moments[rows[0]][0], self.moments[rows[-1]][1]), rows


@dataclass(frozen=True)
class Follower(Generic[Finding]):
    name: str
    """It changes with the method, so that older findings aren't taken for this one's."""
    rate: Callable[[MediaInfo], float]
    box: tuple[int, int]
    follow: Callable[[Footage, MediaInfo, Outline, Progress], Iterable[Finding]]
    """Its progress is the time that it has reached."""
    finding: Callable[..., Finding]

    def keeper(self, info: MediaInfo) -> KeptFrames:
        return KeptFrames(info, self.rate(info), self.box)

    def already_found(self, followed: Followed) -> list[Finding] | None:
        found = followed.get(self.name)
        return None if found is None else [self.finding(**each) for each in found]

    def decode_again(
        self, file: IO[bytes], info: MediaInfo, outline: Outline, progress: Progress
    ) -> list[Finding]:
        with ClipReader(file, info, self.box) as reader:
            return list(self.follow(reader, info, outline, progress))


def _players(
    footage: Footage, info: MediaInfo, outline: Outline, progress: Progress
) -> Iterable[tracking.Track]:
    finder = CourtFinder()
    spans = [
        span
        for span, rows in outline.shots()
        if any(finder.find(outline.thumbnail(row)) is not None for row in rows)
    ]
    return tracking.track_spans(footage, info, spans, outline.cuts, progress)


def _strokes(
    footage: Footage, info: MediaInfo, outline: Outline, progress: Progress
) -> Iterable[rhythm.Rhythm]:
    return rhythm.stroke_rates(footage, info, [span for span, _ in outline.shots()], progress)


PLAYERS = Follower("players/1", lambda info: tracking.RATE, tracking.BOX, _players, tracking.Track)
STROKES = Follower("strokes/1", rhythm.rate_for, rhythm.BOX, _strokes, rhythm.Rhythm)
FOLLOWERS: Mapping[str | None, Follower[Any]] = {tracking.SPORT: PLAYERS, rhythm.SPORT: STROKES}
