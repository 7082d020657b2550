"""Reads spans of a video as evenly spaced frames, for what has to see motion."""

from bisect import bisect_right
from collections.abc import Generator
from math import floor
from typing import IO, Protocol, Self

import numpy as np
from av.video import VideoFrame
from av.video.reformatter import VideoReformatter

from classifier.arrays import Picture
from classifier.media.container import MediaError
from classifier.media.convert import Converter, fit
from classifier.media.decode import Decoder, TimedFrame
from classifier.media.probe import MediaInfo, probe

FRAMES = 16
LONGEST_SECONDS = 4.0
"""Of a longer span, the middle is taken."""
BOX = (512, 512)
SEEK_BEYOND_SECONDS = 5
OFF_THE_EDGE = 0.002
"""Seconds. A time on the edge between two frames would fall now in one, and now in the other."""


class Footage(Protocol):
    def frames(self, start: float, end: float, count: int) -> Picture:
        """Count x height x width x RGB. Where the video has fewer frames, they repeat."""


class KeptFrames:
    """Small copies of what a decoder passes, `rate` a second, which spare a second decoding."""

    def __init__(self, info: MediaInfo, rate: float, box: tuple[int, int]) -> None:
        self._rate = rate
        self._converter = Converter(info, fit(info.width, info.height, *box), "yuv420p")
        self._reformatter = VideoReformatter()
        self._frames: list[VideoFrame] = []
        self._ends: list[int] = []
        """For each frame, the first step of the rate that comes after it."""

    def add(self, timed: TimedFrame) -> None:
        end = floor((timed.time + timed.duration - OFF_THE_EDGE) * self._rate + 0.5)
        if not self._ends or end > self._ends[-1]:
            self._frames += self._converter.push(timed)
            self._ends.append(end)

    def frames(self, start: float, end: float, count: int) -> Picture:
        onward = (np.arange(count) + 0.5) / count * (end - start) * self._rate
        return np.stack([self._at(round(start * self._rate) + int(step)) for step in onward])

    def _at(self, step: int) -> Picture:
        frame = self._frames[min(bisect_right(self._ends, step), len(self._frames) - 1)]
        converted = self._reformatter.reformat(frame, format="rgb24", threads=1)
        return np.asarray(converted.to_ndarray(), np.uint8)


class ClipReader:
    """Spans that follow each other are read in one pass."""

    def __init__(self, file: IO[bytes], info: MediaInfo, box: tuple[int, int] = BOX) -> None:
        self._decoder = Decoder(file, info, rough=True)
        self._converter = Converter(info, fit(info.width, info.height, *box))
        self._frames: Generator[TimedFrame, None, None] | None = None
        self._now: TimedFrame | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        if self._frames:
            self._frames.close()

    def clip(self, start: float, end: float) -> Picture:
        spare = max(0.0, end - start - LONGEST_SECONDS) / 2
        return self.frames(start + spare, end - spare, FRAMES)

    def frames(self, start: float, end: float, count: int) -> Picture:
        times = start + (np.arange(count) + 0.5) / count * (end - start)
        return np.stack([self._converter.picture(self._at(time)) for time in times])

    def _at(self, time: float) -> TimedFrame:
        now, frames = self._now, self._frames
        if not (now and frames and now.time <= time < now.time + SEEK_BEYOND_SECONDS):
            self.__exit__()
            now, frames = None, self._decoder.onward(time)
        while (now is None or now.time + now.duration <= time) and (later := next(frames, None)):
            now = later
        if now is None:
            raise MediaError("No picture in this span can be decoded.")
        self._now, self._frames = now, frames
        return now


def read_clip(file: IO[bytes], start: float | None, end: float | None) -> Picture:
    """Without a span, of the whole video."""
    info = probe(file)
    length = info.stated_duration or end or LONGEST_SECONDS
    with ClipReader(file, info) as reader:
        return reader.clip(start or 0.0, min(end or length, length))
