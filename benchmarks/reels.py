"""Joins single-shot clips into reels whose shot boundaries are known by construction."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import av
import cv2
import numpy as np

from tests.footage import write_video

RATE = 25
SIZE = (640, 360)
# Clips that have edits of their own (model-labelled, from contact sheets).
EDITED = (
    "msrvtt", "chopping_wood", "eating_hotdog_1", "trimming_trees_1", "using_segway_0",
    "mail2mhossain", "kalai028", "kushagra_test.", "joyboyat", "retkowsky", "laughinging",
)  # fmt: skip


@dataclass
class Reel:
    path: Path
    boundaries: list = field(default_factory=list)
    """(kind, start, end) in seconds. A cut's start and end are the same."""


def clips(data, half):
    """Half 0 is for tuning the detector and half 1 for reporting on it. They share no clip."""
    single = [
        p for p in sorted(data.glob("clips/**/*.mp4")) if not any(e in p.name for e in EDITED)
    ]
    return single[half::2]


@cache
def _length(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base - 0.2


def excerpt(path, start, seconds):
    """A stretch at the reel's rate: frames are dropped or repeated to get there."""
    pictures = []
    with av.open(str(path)) as container:
        for frame in container.decode(video=0):
            while start + len(pictures) / RATE <= min(frame.time, start + seconds):
                pictures.append(frame.to_ndarray(format="rgb24", width=SIZE[0], height=SIZE[1]))
            if frame.time > start + seconds:
                break
    return pictures


def varied_shots(sources, random, lengths):
    """A stretch of each clip. Half get a flash, a fast pan or a caption, none of which is a cut."""
    for source in random.permutation(sources):
        seconds = min(random.uniform(*lengths), _length(source))
        shot = excerpt(source, random.uniform(0, _length(source) - seconds), seconds)
        if (pick := random.integers(6)) < 3:
            (add_flash, add_fast_pan, add_caption)[pick](shot, random)
        yield shot


def same_court_shots(sources, random):
    """Each rally's end and then its start, so that only the players move at the cut."""
    for source in random.permutation(sources):
        seconds = random.uniform(0.25, 0.45) * _length(source)
        yield excerpt(source, _length(source) - seconds, seconds)
        yield excerpt(source, random.uniform(0, 0.5), seconds)


def add_flash(pictures, random):
    at, strength = len(pictures) // 2, random.uniform(60, 255)
    glow = np.linspace(1, random.uniform(0.3, 1), SIZE[0])[None, :, None]
    for index in range(at, at + random.integers(1, 4)):
        pictures[index] = np.clip(pictures[index] + glow * strength, 0, 255).astype(np.uint8)
        strength *= 0.6


def add_fast_pan(pictures, random):
    """Zooms in, then sweeps across the picture, with the blur of a half-open shutter."""
    width, height = SIZE[0] // 2, SIZE[1] // 2
    middle, frames = len(pictures) / 2, random.uniform(4, 14)

    def window(picture, index):
        eased = 0.5 + 0.5 * np.sin(np.pi * np.clip((index - middle) / frames, -0.5, 0.5))
        left = round(eased * width)
        return picture[height // 2 : height // 2 + height, left : left + width]

    for index, picture in enumerate(pictures):
        exposures = [window(picture, index + lag) for lag in np.linspace(0, 0.5, 6)]
        pictures[index] = cv2.resize(np.mean(exposures, axis=0).astype(np.uint8), SIZE)


def add_caption(pictures, random):
    for index in range(len(pictures) // 2, len(pictures)):
        pictures[index] = cv2.rectangle(
            pictures[index].copy(), (30, 300), (330, 335), (240,) * 3, -1
        )
        cv2.putText(pictures[index], "SET POINT 40-15", (40, 327), 0, 0.9, (20, 20, 90), 2)


def blend(ending, opening, kind):
    for index, (first, second) in enumerate(zip(ending, opening, strict=True)):
        share = (index + 1) / (len(ending) + 1)
        weights = (1 - share, share)
        if kind == "fade":
            weights = (max(0, 1 - 2.1 * share), max(0, 2.1 * share - 1.1))
        yield cv2.addWeighted(first, weights[0], second, weights[1], 0)


def join(path, shots, random, odds):
    """`odds` are those of a cut, a dissolve and a fade."""
    reel = Reel(path)

    def pictures():
        written, previous = 0, next(shots)
        for shot in shots:
            kind = str(random.choice(["cut", "dissolve", "fade"], p=odds))
            longest = min(len(previous) // 2, len(shot) // 3)
            overlap = 0 if kind == "cut" else min(random.integers(7, 36), longest)
            kept = len(previous) - overlap
            yield from previous[:kept]
            yield from blend(previous[kept:], shot[:overlap], kind)
            written += kept + overlap
            reel.boundaries.append((kind, (written - overlap) / RATE, written / RATE))
            previous = shot[overlap:]
        yield from previous

    write_video(path, pictures(), rate=RATE, keyframe_every=50, crf=26)
    return reel


def build_set(data, folder, half, seeds):
    """Yields each reel with the name of its group."""
    sources = clips(data, half)
    rallies = [p for p in sources if p.parent.name in ("badminton_rallies", "tennis_broadcast")]
    for seed in seeds:
        random = np.random.default_rng(seed)
        for group, shots, odds in (
            ("cuts", varied_shots(sources, random, (1, 4)), (1, 0, 0)),
            ("mixed", varied_shots(sources, random, (3.5, 5.5)), (0.5, 0.3, 0.2)),
            ("same court", same_court_shots(rallies, random), (1, 0, 0)),
        ):
            yield group, join(folder / f"{group} {seed}.mp4", shots, random, odds)


def match(reel, found):
    """The boundaries missed and the times invented. A cut must be found to within two frames."""
    invented, missed = sorted(found), []
    for kind, start, end in reel.boundaries:
        near = [time for time in invented if start - 0.081 <= time <= end + 0.081]
        if near:
            invented.remove(near[0])
        else:
            missed.append((kind, start, end))
    return missed, invented


def f1(boundaries, missed, invented):
    return 2 * (boundaries - missed) / (2 * boundaries - missed + invented)
