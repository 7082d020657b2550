"""Describes each second of sound. No feature changes when the volume does."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from scipy import fft
from scipy.ndimage import maximum_filter1d

from classifier.analysis.sound import frames as layout
from classifier.analysis.sound.frames import RATE, Frames, decibels, total_level
from classifier.arrays import Floats, softmax

DEPTH = 60
"""What lies more decibels than this below a second's loudest band is the recording's own noise."""
SILENT = -85
CEPSTRA, GROUPS = 13, 8
RHYTHMS = (1, 3, 7, 14)
"""Hertz. Syllables fall in the second of these ranges, and clapping in the last."""
VOICED = 0.3
SECONDS_A_BLOCK = 300


def in_seconds(frames: Frames) -> Frames:
    """Seconds x `RATE` x width. The last one overlaps the one before, so that it is whole."""
    if 0 < len(frames) < RATE:
        frames = np.pad(frames, ((0, RATE - len(frames)), (0, 0)), "symmetric")
    firsts = np.minimum(np.arange(0, len(frames), RATE), len(frames) - RATE)
    return frames[firsts[:, None] + np.arange(RATE)]


def blocks(seconds: Frames) -> Iterator[Frames]:
    """So that memory doesn't grow with a match's length."""
    for first in range(0, len(seconds), SECONDS_A_BLOCK):
        yield seconds[first : first + SECONDS_A_BLOCK]


def peak_levels(seconds: Frames) -> Floats:
    return np.asarray(total_level(decibels(seconds.max(axis=1))))


def loudness_of(seconds: Frames) -> Floats:
    """In decibels."""
    totals = [total_level(total_level(decibels(block))) for block in blocks(seconds)]
    return np.asarray(np.concatenate([[], *totals]) - 10 * np.log10(RATE))


def is_audible(seconds: Frames) -> NDArray[np.bool]:
    return np.asarray(peak_levels(seconds) > SILENT)


def sequences(seconds: Frames) -> Floats:
    """For a hidden Markov model: each frame's features."""
    bands = _relative(seconds)
    level = total_level(bands)
    level -= np.median(level, axis=1, keepdims=True)
    shape = np.concatenate([level[..., None], _cepstra(bands)], axis=2)
    change = np.diff(shape[..., :7], axis=1, prepend=shape[:, :1, :7])
    measures = seconds[..., layout.BANDS :] / np.float32(255)
    return np.concatenate([shape, change, measures], axis=2)


def summaries(seconds: Frames) -> Floats:
    """For a classifier of whole seconds: one row each."""
    return np.concatenate([_summaries(block) for block in blocks(seconds)], dtype=np.float32)


def _summaries(seconds: Frames) -> Floats:
    bands = _relative(seconds)
    level, cepstra = total_level(bands), _cepstra(bands)
    weights = 10 ** ((level - level.max(axis=1, keepdims=True)) / 20)
    weights /= weights.sum(axis=1, keepdims=True)
    grouped = total_level(bands.reshape(*bands.shape[:2], GROUPS, -1))
    low, middle, high = np.percentile(grouped, (10, 50, 90), axis=1)
    rises = np.maximum(np.diff(grouped, axis=1), 0)
    spectrum = np.abs(fft.rfft(grouped - middle[:, None], axis=1)[:, : RATE // 2]) ** 2
    by_rhythm = np.add.reduceat(spectrum, RHYTHMS, axis=1).reshape(len(bands), len(RHYTHMS), 2, -1)
    # Harmonics that stay put are music, a whistle or a long shout.
    ripple = bands[..., 1:-1] - (bands[..., 2:] + bands[..., :-2]) / 2
    kept = [(ripple[:, lag:] * ripple[:, :-lag]).mean(axis=(1, 2)) for lag in (2, 5, 12)]
    energy = (ripple**2).mean(axis=(1, 2)) + 0.1
    crossings, crest, pitch, voicing = np.moveaxis(seconds[..., layout.BANDS :] / 255, 2, 0)
    return np.column_stack(
        [
            np.einsum("st,stc->sc", weights, cepstra),
            np.log1p(cepstra.std(axis=1)),
            *(np.log1p(span) for span in (middle - low, high - middle, grouped.max(axis=1) - high)),
            np.log1p(rises.mean(axis=1)),
            np.log1p(rises.max(axis=1)),
            np.log1p(by_rhythm.mean(axis=3)).reshape(len(bands), -1),
            np.log(energy),
            np.log1p(_bursts(level)),
            *_loudest_frame(grouped, level),
            *(each / energy for each in kept),
            *((weights * each).sum(axis=1) for each in (crossings, crest, voicing)),
            *(each.std(axis=1) for each in (crossings, crest, voicing)),
            np.percentile(voicing, (50, 85), axis=1).T,
            crest.mean(axis=1),
            *_voice(pitch, voicing, weights),
        ]
    )


def _bursts(level: Floats) -> Floats:
    """How far the strongest onsets rise. A hit has one, and clapping several."""
    rises = np.maximum(level[:, 2:] - level[:, :-2], 0)
    peaks = rises * (rises == maximum_filter1d(rises, 7, axis=1))
    return np.asarray(-np.sort(-peaks, axis=1)[:, :5])


def _loudest_frame(grouped: Floats, level: Floats) -> list[Floats]:
    """Its tone, and how fast it comes and goes. A ball thuds, where hands and clocks click."""
    # Frames that are nearly as loud count too, or rounding would decide between them.
    peak = softmax(level / 1.5)
    tone = np.einsum("st,stg->sg", peak, grouped - level[..., None])
    around = np.clip(np.arange(RATE)[:, None] + np.array([-2, 2, 4, 8]), 0, RATE - 1)
    falls = np.einsum("st,stn->sn", peak, level[..., None] - level[:, around])
    return [tone, np.log1p(np.maximum(falls, 0))]


def _voice(pitch: Floats, voicing: Floats, weights: Floats) -> list[Floats]:
    """How much of the second has a steady pitch, and how much of that lies in each register."""
    steady = (np.abs(np.diff(pitch, axis=1)) < 0.04) & (voicing[:, 1:] > VOICED)
    pitch, clear = pitch[:, 1:], np.sqrt(weights[:, 1:]) * steady
    clear /= clear.sum(axis=1, keepdims=True) + 0.05
    registers = [np.exp(-(((pitch - centre) / 0.12) ** 2)) for centre in np.linspace(0.1, 0.9, 6)]
    return [steady.mean(axis=1), *((clear * each).sum(axis=1) for each in (pitch, *registers))]


def _relative(seconds: Frames) -> Floats:
    bands = decibels(seconds)
    return np.asarray(np.maximum(bands - bands.max(axis=(1, 2), keepdims=True), -DEPTH))


def _cepstra(bands: Floats) -> Floats:
    return np.asarray(fft.dct(bands, norm="ortho")[..., 1:CEPSTRA])
