"""Sound as 50 small frames a second, which are all that later analysis needs of it."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from classifier.arrays import Floats

FORMAT = "sound-frames-1"
SAMPLE_RATE, RATE = 16_000, 50
HOP, WINDOW, TRANSFORM = SAMPLE_RATE // RATE, 640, 1024
BANDS = 32
CROSSINGS, CREST, PITCH, VOICING, WIDTH = range(BANDS, BANDS + 5)
LOWEST_HZ, HIGHEST_HZ = 90, 7400
LAGS = slice(SAMPLE_RATE // 550, SAMPLE_RATE // 75)
STEPS_A_DECIBEL = 2
FULL_SCALE = 240
BLOCK = 1000

Frames = NDArray[np.uint8]
"""Time x `WIDTH`. Frame n is centred on n / `RATE`: mel band levels, then four measures."""


def frames_of(samples: Floats) -> Frames:
    count = -(-len(samples) // HOP)
    padded = np.pad(samples.astype(np.float32), (WINDOW // 2, WINDOW))
    windows = sliding_window_view(padded, WINDOW)[::HOP][:count]
    blocks = [_measured(windows[first : first + BLOCK]) for first in range(0, count, BLOCK)]
    return np.concatenate([np.empty((0, WIDTH), np.uint8), *blocks])


def decibels(frames: Frames) -> Floats:
    """Of each band, below full scale."""
    return (frames[..., :BANDS].astype(np.float32) - FULL_SCALE) / STEPS_A_DECIBEL


def total_level(bands: Floats) -> Floats:
    return np.asarray(10 * np.log10(np.exp(bands * np.float32(np.log(10) / 10)).sum(axis=-1)))


def _measured(windows: Floats) -> Frames:
    spectrum = np.abs(fft.rfft(windows * _hamming(), TRANSFORM))
    levels = 10 * np.log10(spectrum**2 @ _mel_bands() + 1e-20) * STEPS_A_DECIBEL + FULL_SCALE
    own = windows[:, (WINDOW - HOP) // 2 :][:, :HOP]
    crossings = np.diff(np.signbit(own), axis=1).mean(axis=1)
    bursts = (np.diff(own, axis=1, prepend=own[:, :1]) ** 2).reshape(len(own), 10, -1).sum(axis=2)
    crest = np.log10((bursts.max(axis=1) + 1e-20) / (bursts.mean(axis=1) + 1e-20))
    measures = np.column_stack([crossings, crest, *_pitch(spectrum)])
    return np.column_stack([levels, 255 * measures]).round().clip(0, 255).astype(np.uint8)


def _pitch(spectrum: Floats) -> tuple[Floats, Floats]:
    """From 0 to 1: its height, and how clear it is. A voice's low harmonics outlast a crowd."""
    harmonics = np.zeros_like(spectrum)
    harmonics[:, 5:160] = spectrum[:, 5:160]
    match = fft.irfft(harmonics)
    match = match[:, LAGS] / (match[:, :1] + 1e-20)
    lag = match.argmax(axis=1) + LAGS.start
    return np.log(LAGS.stop / lag) / np.log(LAGS.stop / LAGS.start), match.max(axis=1)


@cache
def _hamming() -> Floats:
    window = np.hamming(WINDOW)
    return np.asarray(window / window.sum(), np.float32)


@cache
def _mel_bands() -> Floats:
    mels = np.log1p(fft.rfftfreq(TRANSFORM, 1 / SAMPLE_RATE) / 700)
    edges, step = np.linspace(
        np.log1p(LOWEST_HZ / 700), np.log1p(HIGHEST_HZ / 700), BANDS + 2, retstep=True
    )
    return np.asarray(np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / step), np.float32)
