"""Finds logo wipes: short animations that cover the picture, and come again pixel for pixel."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import uniform_filter1d
from scipy.signal import find_peaks

from classifier.analysis.shots.track import Track
from classifier.arrays import Floats

SIZE = (16, 9)
REACH_SECONDS, CONTEXT_SECONDS = 1.0, 1.3
DIFFERENT, SAME = 24, 14
"""Levels, summed over a pixel's channels."""
LEAST_COVER = 0.1
LEAST_CHANGE = 3.0
MOST_A_CHUNK = 30
LONGEST_REPLAY_SECONDS = 60
LEAST_AGREEMENT = 0.5


@dataclass(frozen=True)
class Burst:
    """Frames that are unlike what comes both before and after them. It may be a wipe."""

    times: Floats
    pixels: NDArray[np.uint8]
    """Frames x pixels x YUV, and zero where a pixel belongs to the footage around it."""


@dataclass(frozen=True)
class Wipe:
    start: float
    end: float


def find_bursts(track: Track, start: float, end: float) -> Iterator[Burst]:
    times, changes = np.array(track.times), np.array(track.changes)
    if len(times) < 8 or changes.max() < LEAST_CHANGE:
        return
    rate = (len(times) - 1) / (times[-1] - times[0])
    small = [cv2.resize(each, SIZE, interpolation=cv2.INTER_AREA) for each in track.signatures]
    pixels = np.array(small, np.uint8).reshape(len(times), -1, 3)
    reach, context = (max(1, round(each * rate)) for each in (REACH_SECONDS, CONTEXT_SECONDS))
    rows = np.arange(len(times))
    sides = [pixels[np.clip(rows + step, 0, rows[-1])] for step in (-context, context)]
    cover = uniform_filter1d(_foreign(pixels, *sides).mean(axis=1), reach // 2 * 2 + 1)
    peaks = find_peaks(cover, LEAST_COVER / 2, distance=context)[0]
    found = 0
    for peak in peaks[np.argsort(-cover[peaks])]:
        near = slice(max(0, peak - reach), peak + reach + 1)
        usual = np.quantile(changes[max(0, peak - 2 * context) : peak + 2 * context], 0.3)
        comes_and_goes = min(changes[near.start : peak + 1].max(), changes[peak : near.stop].max())
        if start <= times[peak] < end and comes_and_goes > max(LEAST_CHANGE, 1.3 * usual):
            foreign = _foreign(pixels[near], sides[0][peak], sides[1][peak])
            if found < MOST_A_CHUNK and foreign.mean(axis=1).max() >= LEAST_COVER:
                found += 1
                yield Burst(times[near], np.maximum(pixels[near], 1) * foreign[..., None])


def wipe_pairs(bursts: Sequence[Burst]) -> Iterator[tuple[Wipe, Wipe]]:
    """Each wipe with the next showing of the same one, where a replay could fit between."""
    ordered = sorted(bursts, key=lambda burst: burst.times[0])
    for index, first in enumerate(ordered):
        for second in ordered[index + 1 :]:
            if second.times[0] - first.times[-1] > LONGEST_REPLAY_SECONDS:
                break
            pair = _match(first, second)
            if pair and pair[1].start - pair[0].end > 1:
                yield pair
                break


def _foreign(pixels: NDArray[np.uint8], *others: NDArray[np.uint8]) -> NDArray[np.bool]:
    return np.asarray(np.minimum(*(_distance(pixels, other) for other in others)) > DIFFERENT)


def _distance(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.int16]:
    gaps = np.abs(first.astype(np.int16) - second)
    return np.asarray(gaps[..., 0] + gaps[..., 1] + gaps[..., 2])


def _agreeing(first: NDArray[np.uint8], second: NDArray[np.uint8]) -> NDArray[np.bool]:
    return np.asarray((_distance(first, second) < SAME) & (first[..., 0] > 0))


def _match(first: Burst, second: Burst) -> tuple[Wipe, Wipe] | None:
    covers = [(burst.pixels[..., 0] > 0).mean(axis=1) for burst in (first, second)]
    fullest = first.pixels[covers[0].argmax()]
    if _agreeing(fullest, second.pixels).mean(axis=1).max() < LEAST_COVER / 2:
        return None
    agreeing = _agreeing(first.pixels[:, None], second.pixels)
    shares = agreeing.mean(axis=2)
    shift = max(range(1 - len(shares), shares.shape[1]), key=shares.trace)
    mine = np.arange(max(0, -shift), min(len(shares), shares.shape[1] - shift))
    mine = mine[shares[mine, mine + shift] > LEAST_COVER / 3]
    theirs = mine + shift
    if len(mine) < 3:
        return None
    covered = np.minimum(covers[0][mine], covers[1][theirs])
    shown = first.pixels[mine][agreeing[mine, theirs]].astype(float)
    # Fades and flashes come again too, but they are plain grey.
    has_a_design = np.abs(shown[:, 1:] - 128).mean() > 6 or shown[:, 0].std() > 25
    is_steady = (
        agreeing[mine, theirs][agreeing[mine, theirs].sum(axis=1).argmax()].mean() > LEAST_COVER
    )
    if shares[mine, theirs].sum() < LEAST_AGREEMENT * covered.sum() or not (
        has_a_design and is_steady
    ):
        return None
    return _spanning(first.times, mine), _spanning(second.times, theirs)


def _spanning(times: Floats, rows: NDArray[np.integer]) -> Wipe:
    return Wipe(float(times[max(0, rows[0] - 1)]), float(times[min(rows[-1] + 2, len(times) - 1)]))
