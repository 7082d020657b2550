"""Turns a photo, a clip or a sound into the few pictures that stand for it as an example."""

from dataclasses import dataclass
from typing import IO, Literal

import av
import cv2
import numpy as np

from classifier.analysis.sound.frames import SAMPLE_RATE, Frames, frames_of
from classifier.arrays import Floats, Picture
from classifier.media.container import MediaError, has_moving_picture, open_media
from classifier.media.convert import Converter, fit
from classifier.media.decode import Decoder
from classifier.media.listening import read_sound
from classifier.media.photos import NotAPhotoError, read_photo
from classifier.media.playback import Route, choose_route
from classifier.media.probe import probe

BOX = (400, 400)
LEAST_SIDE = 16
LENGTH_IF_UNSTATED = 4.0
SOUNDS_THAT_PLAY = {
    "wav": "audio/wav", "mp3": "audio/mpeg", "flac": "audio/flac", "ogg": "audio/ogg",
    "aac": "audio/aac", "mov": "audio/mp4", "matroska": "audio/webm",
}  # fmt: skip


@dataclass(frozen=True)
class Sample:
    kind: Literal["photo", "clip", "sound"]
    pictures: list[Picture]
    """A sound has one, of its waveform."""
    plays_as: str = ""
    """The file's content type, where a browser can play it."""
    seconds: float | None = None
    sound: Frames | None = None


def sample_file(
    file: IO[bytes], start: float | None = None, end: float | None = None, *, listens: bool = False
) -> Sample:
    """`listens` takes a clip for its sound."""
    try:
        photo = read_photo(file)
    except NotAPhotoError:
        pass
    else:
        if min(photo.shape[:2]) < LEAST_SIDE:
            raise MediaError(f"This picture is under {LEAST_SIDE} pixels wide or high.")
        return Sample("photo", [shrunk(photo)])
    with open_media(file, "a picture, a clip or a sound") as container:
        is_sound = container.streams.audio and not has_moving_picture(container)
        plays_as = SOUNDS_THAT_PLAY.get(container.format.name.partition(",")[0], "")
    if is_sound or listens:
        return sample_sound(file, start, end, plays_as)
    try:
        info = probe(file)
        plays_as = "video/mp4" if choose_route(info) == Route.ORIGINAL else ""
        seconds = (end or info.stated_duration or LENGTH_IF_UNSTATED) - (start or 0)
        return Sample("clip", sample_span(file, start, end), plays_as, seconds)
    except av.FFmpegError as error:
        raise MediaError(f"This file is damaged: {error.strerror}.") from error


def sample_span(file: IO[bytes], start: float | None, end: float | None) -> list[Picture]:
    """Evenly spaced frames. Without a span, of the whole video."""
    info = probe(file)
    length = info.stated_duration or end or LENGTH_IF_UNSTATED
    first, last = start or 0.0, min(end or length, length)
    if first >= last:
        raise MediaError(f"This span starts after the video's end, which is at {length:.1f} s.")
    count = 4 if last - first < 20 else 8
    times = first + (np.arange(count) + 0.5) / count * (last - first)
    converter = Converter(info, fit(info.width, info.height, *BOX))
    frames = Decoder(file, info).samples(times)
    if pictures := [converter.picture(frame) for frame in frames]:
        return pictures
    raise MediaError("No picture in this span can be decoded.")


def frame_at(file: IO[bytes], time: float) -> Picture:
    """At full size."""
    info = probe(file)
    for frame in Decoder(file, info).samples([time]):
        return Converter(info, fit(info.width, info.height, 8192, 8192)).picture(frame)
    raise MediaError("No picture can be decoded at this time.")


def shrunk(picture: Picture) -> Picture:
    size = fit(picture.shape[1], picture.shape[0], *BOX)
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA), np.uint8)


def sample_sound(
    file: IO[bytes], start: float | None, end: float | None, plays_as: str = ""
) -> Sample:
    """A span under a second is widened to one, which is what a sound model hears at a time."""
    if start is not None and end is not None and end - start < 1:
        start = max(0.0, (start + end - 1) / 2)
        end = start + 1
    samples = read_sound(file, SAMPLE_RATE, start, end)
    return Sample(
        "sound", [_waveform(samples)], plays_as, len(samples) / SAMPLE_RATE, frames_of(samples)
    )


def _waveform(samples: Floats) -> Picture:
    width, height = 400, 226
    columns = np.maximum.reduceat(np.abs(samples), np.arange(width) * len(samples) // width)
    reach = columns / max(columns.max(), 1e-6) * 0.45 * height + 1
    inside = np.abs(np.arange(height) - height / 2)[:, None] < reach
    return np.where(inside[..., None], (62, 207, 154), (16, 18, 20)).astype(np.uint8)
