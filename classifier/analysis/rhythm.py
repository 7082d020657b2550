"""A swimmer's stroke rate, from the period of the motion."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.signal import detrend, find_peaks

from classifier.analysis.flow import by_direction, own_motion
from classifier.arrays import Floats
from classifier.media.clips import Footage
from classifier.media.probe import MediaInfo

SPORT = "swimming"
RATE, WIDTH = 12, 128
BOX = (2 * WIDTH, 2 * WIDTH)
LEAST_SECONDS, WINDOW_SECONDS = 5.0, 10.0
SHORTEST_PERIOD, LONGEST_PERIOD = 0.5, 3.3
CLEAR, CLEAR_AGAIN = 0.4, 0.2
"""How well the motion must match itself one period on, and two."""
LEAST_MOTION = 2e-5


@dataclass(frozen=True)
class Rhythm:
    start: float
    end: float
    per_minute: float


def rate_for(info: MediaInfo) -> float:
    """Repeated frames would be a rhythm of their own."""
    return info.frame_rate / max(1, round(info.frame_rate / RATE))


def stroke_rates(
    footage: Footage,
    info: MediaInfo,
    shots: Sequence[tuple[float, float]],
    progress: Callable[[float], None] = lambda time: None,
) -> Iterator[Rhythm]:
    rate = rate_for(info)
    for first, last in shots if rate >= 8 else ():
        count = max(1, round((last - first) / WINDOW_SECONDS)) * (last - first >= LEAST_SECONDS)
        for start, end in pairwise(np.linspace(first, last, count + 1).tolist()):
            progress(start)
            frames = int((end - start) * rate)
            flow, _ = own_motion(footage.frames(start, start + frames / rate, frames), WIDTH)
            if period := period_of(by_direction(flow).mean(axis=(1, 2)), rate):
                yield Rhythm(start, end, round(60 / period, 1))


def period_of(signals: Floats, rate: float) -> float | None:
    """In seconds, of signals that are time x channels. None where there is no clear one."""
    if signals.std(axis=0).max() < LEAST_MOTION:
        return None
    # Keyframes make a jolt at a steady pace, which this smooths away.
    steady = np.median([signals[:-2], signals[1:-1], signals[2:]], axis=0)
    waves = detrend(np.sqrt(steady), axis=0)
    lags = range(1, int(len(waves) * 0.7))
    match = np.array([1.0, *(_correlation(waves[:-lag], waves[lag:]) for lag in lags)])
    peaks = find_peaks(match, height=CLEAR, prominence=CLEAR)[0]
    peaks = peaks[(peaks <= LONGEST_PERIOD * rate) & (2 * peaks + 1 < len(match))]
    if not len(peaks):
        return None
    lag = next(peak for peak in peaks if match[peak] >= 0.8 * match[peaks].max())
    if lag < SHORTEST_PERIOD * rate or match[2 * lag - 1 : 2 * lag + 2].max() < CLEAR_AGAIN:
        return None
    before, at, after = match[lag - 1 : lag + 2]
    return float(lag + (before - after) / (2 * min(before - 2 * at + after, -1e-9))) / rate


def _correlation(first: Floats, second: Floats) -> float:
    return float((first * second).sum() / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-12))
