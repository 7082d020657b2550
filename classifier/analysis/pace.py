"""For each second of picture: how much moves, and how many of its frames are new."""

import cv2
import numpy as np

from classifier.analysis.shots.signatures import Signature, luma
from classifier.analysis.shots.track import Track
from classifier.arrays import Floats

LOOKS_A_SECOND = 3
LOOK_SECONDS = 0.12
LEAST_CHANGE = 0.05


def motion_in(track: Track, seconds: range) -> Floats:
    """The share of the picture that changes once the camera's shift is taken out.

    The median of a few looks, so that a cut doesn't count.
    """
    looks = (np.arange(len(seconds) * LOOKS_A_SECOND) + 0.2) / LOOKS_A_SECOND + seconds.start
    firsts = np.maximum(np.searchsorted(track.times, looks, "right") - 1, 0)
    lasts = np.minimum(np.searchsorted(track.times, looks + LOOK_SECONDS), len(track) - 1)
    moved = [
        _moved(track.signatures[a], track.signatures[b]) for a, b in zip(firsts, lasts, strict=True)
    ]
    return np.asarray(np.median(np.reshape(moved, (-1, LOOKS_A_SECOND)), axis=1), np.float32)


def new_frames_in(track: Track, seconds: range) -> Floats:
    """How many frames don't just repeat the one before. NaN where too little moves to say."""
    changes = np.array(track.changes)
    level = track.level_on_both_sides(changes, 0.25)
    telling, is_new = level > LEAST_CHANGE, changes > 0.12 * np.minimum(level, 6)
    edges = np.arange(seconds.start, seconds.stop + 1)
    frames, told, new = (
        np.histogram(track.times, edges, weights=np.asarray(each, float))[0]
        for each in (np.ones(len(track)), telling, telling & is_new)
    )
    return np.where(told > 0.7 * frames, new * frames / np.maximum(told, 1), np.nan).astype("f4")


def _moved(first: Signature, second: Signature) -> float:
    before, after = (luma(each).astype(np.float32) for each in (first, second))
    (across, down), _ = cv2.phaseCorrelate(before, after)
    shift = np.array([[1, 0, np.nan_to_num(across)], [0, 1, np.nan_to_num(down)]])
    followed = cv2.warpAffine(before, shift, before.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    inner = np.s_[3:-3, 4:-4]
    changed = (
        np.clip(np.abs(each - after)[inner] - 4, 0, 20).mean() for each in (before, followed)
    )
    return float(min(changed) / 20)
