"""Finds fades, which pass through a blank picture, and dissolves, which mix two pictures."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from classifier.analysis.shots.signatures import MotionModel, change, contrast, detail, likeness
from classifier.analysis.shots.track import Track, Transition

BLANK_CONTRAST = 3.0
HALF_LENGTHS = (0.12, 0.2, 0.32, 0.5, 0.75, 1.1)
"""Seconds either side of its middle at which a dissolve's two pictures are looked for."""
STEP_SECONDS = 0.075
GAP_SECONDS = 0.2


def find_dips(track: Track) -> Iterator[tuple[int, int]]:
    """The first and last index of each run of frames that are blank, or nearly so in a fade."""
    contrasts = np.array([contrast(signature) for signature in track.signatures])
    blank = contrasts < np.maximum(BLANK_CONTRAST, track.level_on_both_sides(contrasts, 0.5) / 4)
    for is_blank, run in groupby(range(len(track)), blank.__getitem__):
        if is_blank:
            indexes = list(run)
            yield indexes[0], indexes[-1]


def find_dissolves(track: Track, motion: MotionModel, breaks: list[float]) -> list[Transition]:
    """Dissolves that don't overlap any of the `breaks`, which are cuts and blank frames."""
    times = np.array(track.times)
    middles = np.unique(np.searchsorted(times[:-1], np.arange(times[0], times[-1], STEP_SECONDS)))
    details = np.array([detail(signature) for signature in track.signatures])
    breaks_so_far = np.searchsorted(breaks, times, side="right")
    candidates = []
    for half in HALF_LENGTHS:
        firsts = np.searchsorted(times, times[middles] - half, side="right") - 1
        lasts = np.searchsorted(times, times[middles] + half)
        for first, middle, last in zip(firsts, middles, lasts, strict=True):
            if first < 0 or last >= len(times) or breaks_so_far[first] != breaks_so_far[last]:
                continue
            # Mixing two unrelated pictures in equal parts halves the energy of their detail.
            if details[middle] > 0.75 * (details[first] + details[last]) / 2:
                continue
            if (misfit := _misfit(track, motion, first, middle, last)) is not None:
                candidates.append((misfit, Transition(track.times[first], track.times[last])))
    found: list[Transition] = []
    for _, new in sorted(candidates, key=lambda candidate: candidate[0]):
        if all(max(new.start - old.end, old.start - new.end) >= GAP_SECONDS for old in found):
            found.append(new)
    return found


def _misfit(track: Track, motion: MotionModel, first: int, middle: int, last: int) -> float | None:
    """How far the middle frame is from a mix of the outer two, or None where it is no dissolve."""
    opening, mixed, closing = (track.signatures[index] for index in (first, middle, last))
    distance = change(opening, closing)
    if distance < 6:
        return None
    origin = opening.ravel().astype(np.float32)
    span, offset = closing.ravel() - origin, mixed.ravel() - origin
    share = float(offset @ span / (span @ span))
    misfit = float(np.linalg.norm(offset - share * span) / np.linalg.norm(span))
    # A dissolve goes straight from one picture to the other; a pan wanders.
    is_direct = sum(track.changes[first + 1 : last + 1]) < 2 * distance
    if not 0.35 < share < 0.65 or misfit > (0.42 if is_direct else 0.3):
        return None
    return misfit if likeness(motion.moved(opening, closing), closing) < 0.6 else None
