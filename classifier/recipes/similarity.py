"""Finds training examples that are unusual for their label, by structural similarity (SSIM)."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.arrays import Floats, Integers, Picture, batches_of

READINGS = {
    "within": "Those least like their own label",
    "against": "Those most like the label that theirs is confused with",
}
SIDE, WINDOW = 64, 8
MOST_REFERENCES = 100
LEAST_EXAMPLES = 8
"""A label with fewer keeps them all."""
_C1, _C2 = 0.01**2, 0.03**2


def windows_of(picture: Picture) -> Floats:
    """The picture in grey, as windows x pixels."""
    grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    small = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    across = SIDE // WINDOW
    return small.reshape(across, WINDOW, across, WINDOW).swapaxes(1, 2).reshape(across**2, -1)


def similarities(first: Floats, second: Floats) -> Floats:
    """The SSIM of every pair. Windows don't overlap, so that it is one matrix product."""
    a, b = first.swapaxes(0, 1), second.transpose(1, 2, 0)
    mean_a, mean_b = a.mean(axis=2, keepdims=True), b.mean(axis=1, keepdims=True)
    covariance = (a - mean_a) @ (b - mean_b) / WINDOW**2
    variances = a.var(axis=2, keepdims=True) + b.var(axis=1, keepdims=True)
    light = (2 * mean_a * mean_b + _C1) / (mean_a**2 + mean_b**2 + _C1)
    return np.asarray((light * (2 * covariance + _C2) / (variances + _C2)).mean(axis=0))


def unusual(
    windows: Floats,
    classes: Integers,
    families: Integers,
    scores: Floats,
    reading: str,
    tick: Callable[[], None],
) -> NDArray[np.bool]:
    """Those over one standard deviation from their class's mean, on the bad side.

    `scores` has a column for each class, and shows which other class each is confused with.
    """
    found, taught = np.zeros(len(classes), bool), np.unique(classes[classes >= 0])
    for own in taught:
        rows, others = np.flatnonzero(classes == own), taught[taught != own]
        if len(rows) < LEAST_EXAMPLES or (reading == "against" and not len(others)):
            continue
        other = others[scores[rows][:, others].sum(axis=0).argmax()] if len(others) else own
        among = np.flatnonzero(classes == (other if reading == "against" else own))
        references = np.random.default_rng(0).permutation(among)[:MOST_REFERENCES]
        means = []
        for batch in batches_of(rows, 256):
            tick()
            # Near-duplicates would vouch for each other.
            counts = np.where(families[batch, None] == families[references], 1e-6, 1)
            means.append(np.average(similarities(windows[batch], windows[references]), 1, counts))
        badness = np.concatenate(means) * (1 if reading == "against" else -1)
        found[rows] = badness > badness.mean() + badness.std() + 1e-6
    return found
