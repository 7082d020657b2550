"""Finds the moments at which a ball is struck: sharp onsets, sifted by a small network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d
from scipy.special import expit

from classifier.analysis.sound.features import SILENT
from classifier.analysis.sound.frames import (
    BANDS,
    CREST,
    RATE,
    VOICING,
    Frames,
    decibels,
    total_level,
)
from classifier.arrays import Floats, Integers
from classifier.recipes.presets import fitted_arrays

BODY = slice(1, 18)
"""The bands up to 2 kHz, where a ball is louder than shoes are."""
LEAST_RISE = 2.5
AROUND = np.array([-12, -8, -5, -3, -2, -1, 0, 1, 2, 3, 4, 6, 8, 11])
CONTEXT = 30
ECHO_SECONDS = 0.25
FAINT, SURE = 0.15, 0.6
LEAD_SECONDS = 0.002
BLOCK = 300 * RATE


@dataclass(frozen=True)
class Hit:
    time: float
    confidence: float
    level: float
    """In decibels."""


def find_hits(frames: Frames, network: Mapping[str, Floats] | None = None) -> list[Hit]:
    """All that are at least `FAINT`. Of two within an echo's time, the stronger."""
    network, found = network or fitted_arrays("hits-1"), list[Hit]()
    for onsets, values, levels in described_onsets(frames):
        confidences = expit(run_network(network, values))
        for onset, confidence, level in zip(onsets, confidences, levels, strict=True):
            if confidence < FAINT:
                continue
            time = round(max(0.0, float(onset) / RATE - LEAD_SECONDS), 3)
            hit = Hit(time, round(float(confidence), 3), round(float(level), 1))
            if found and hit.time - found[-1].time < ECHO_SECONDS:
                hit = max(found.pop(), hit, key=lambda each: each.confidence + each.level / 30)
            found.append(hit)
    return found


def described_onsets(frames: Frames) -> Iterator[tuple[Integers, Floats, Floats]]:
    """In blocks: the frames at which sound rises sharply, their features, and their levels."""
    for first in range(0, len(frames), BLOCK):
        rows = np.abs(np.arange(first - CONTEXT, min(len(frames), first + BLOCK) + CONTEXT))
        part = frames[np.minimum(rows, len(frames) - 1)]
        bands = total_level(decibels(part).reshape(len(part), BANDS // 2, 2))
        body = decibels(part)[:, BODY]
        rise = np.maximum(body - np.roll(body, 2, axis=0), 0).mean(axis=1)
        level = total_level(body)
        is_onset = (rise == maximum_filter1d(rise, 5)) & (rise > LEAST_RISE) & (level > SILENT)
        onsets = np.flatnonzero(is_onset[CONTEXT:-CONTEXT]) + CONTEXT
        peak = np.maximum(level[onsets], level[onsets + 1])
        near, wide = onsets[:, None] + AROUND, onsets[:, None] + np.arange(-CONTEXT, CONTEXT + 1)
        relative = [
            bands[near].reshape(len(onsets), len(AROUND) * BANDS // 2),
            np.median(bands[wide], axis=1),
            np.percentile(level[wide], (10, 75, 90, 100), axis=1).T.reshape(len(onsets), 4),
        ]
        values = [
            np.maximum(np.hstack(relative) - peak[:, None], -45) / 15 + 1.5,
            *(part[near, measure] / 64 - 1.5 for measure in (CREST, VOICING)),
            np.log1p(np.sort(rise[wide], axis=1)[:, [-1, -4, -8, -16]]),
        ]
        yield onsets - CONTEXT + first, np.hstack(values, dtype=np.float32), peak


def run_network(network: Mapping[str, Floats], values: Floats) -> Floats:
    """One hidden layer. Gives log odds."""
    hidden = np.maximum(values @ network["hidden"] + network["hidden_biases"], 0)
    return np.asarray(hidden @ network["output"] + network["output_bias"])
