"""Brings clips to one loudness."""

from collections.abc import Iterator

import numpy as np
from pyloudnorm import Meter
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from classifier.arrays import Floats

RATE = 48_000
LUFS = -20.0
MOST_GAIN = 30.0
"""In decibels, so that a clip with nothing to hear stays quiet."""
CEILING = 0.84
BLOCK = 60 * RATE
LIMITER_STEP, LIMITER_REACH = 48, 15
FADE = RATE // 200


def level(samples: Floats) -> None:
    """Of stereo sound, in place and a block at a time, since it may be on disk and hours long."""
    count, gain = samples.shape[1], _gain(samples)
    for block in _blocks(samples):
        block *= gain
        peaks = np.maximum.reduceat(
            np.abs(block).max(axis=0), range(0, block.shape[1], LIMITER_STEP)
        )
        if peaks.max() > CEILING:
            allowed = minimum_filter1d(CEILING / np.maximum(peaks, CEILING), 2 * LIMITER_REACH + 1)
            eased = uniform_filter1d(allowed, 2 * LIMITER_REACH - 1)
            block *= np.interp(np.arange(block.shape[1]) / LIMITER_STEP, range(len(eased)), eased)
    if count > 2 * FADE:  # A cut would click.
        samples[:, :FADE] *= np.linspace(0, 1, FADE)
        samples[:, -FADE:] *= np.linspace(1, 0, FADE)


def _gain(samples: Floats) -> float:
    meter, powers, sizes = Meter(RATE), [], []
    for block in _blocks(samples):
        measured = block if block.shape[1] >= RATE else np.tile(block, RATE // block.shape[1] + 1)
        if block.any() and np.isfinite(loudness := meter.integrated_loudness(measured.T)):
            powers.append(10 ** (loudness / 10))
            sizes.append(block.shape[1])
    if not powers:
        return 1.0
    return float(
        10 ** (min(MOST_GAIN, LUFS - 10 * np.log10(np.average(powers, weights=sizes))) / 20)
    )


def _blocks(samples: Floats) -> Iterator[Floats]:
    for first in range(0, samples.shape[1], BLOCK):
        yield samples[:, first : first + BLOCK]
