"""Finds hard cuts: changes between two frames that movement and light don't explain."""

from collections.abc import Iterator

import cv2
import numpy as np

from classifier.analysis.shots.signatures import (
    MotionModel,
    brightness,
    change,
    change_map,
    likeness,
)
from classifier.analysis.shots.track import Track

NEIGHBOURS = 3
NEIGHBOUR_SECONDS = 1.1
FLASH_SECONDS = 0.25
SMALLEST_CUT = 0.12
"""Two distant players who change places alter a picture a few times this much."""


class CutFinder:
    def __init__(self, track: Track, motion: MotionModel) -> None:
        self._track = track
        self._motion = motion
        self._unexplained: dict[int, float] = {}
        # Frames that only repeat the last one, as after a change of rate, would pass for calm.
        changes = np.array(track.changes)
        repeats = changes < 0.06 * np.minimum(track.level_on_both_sides(changes, 0.4), 8)
        self._steps = [index for index in range(1, len(track)) if not repeats[index]]

    def __iter__(self) -> Iterator[int]:
        """The index of each frame that follows a cut."""
        for position, index in enumerate(self._steps):
            if self._track.changes[index] >= SMALLEST_CUT and self._is_cut(position):
                yield index

    def _is_cut(self, position: int) -> bool:
        track, index = self._track, self._steps[position]
        before = self._near(index, self._steps[max(0, position - NEIGHBOURS) : position])
        after = self._near(index, self._steps[position + 1 : position + 1 + NEIGHBOURS])
        if track.changes[index] < 1.2 * _usual([track.changes[i] for i in before + after]):
            return False
        usual = _usual([self._unexplained_at(i) for i in before + after])
        surprise = self._unexplained_at(index) / max(usual, 0.01)
        if surprise < 1.8 or self._is_flash(index):
            return False

        first, second = track.signatures[index - 1 : index + 1]
        moved = self._motion.moved(first, second)
        alike, remainder = likeness(moved, second), change_map(moved, second)
        share_changed = (remainder > 8).mean()
        if share_changed > 0.2 and alike < 0.8:
            return surprise > 3 or alike < 0.35
        if share_changed > 0.1 and alike < 0.25:  # Two pictures that are both mostly dark.
            return surprise > 6
        if surprise < 2.5 or (remainder > 40).sum() < 8:
            return False
        jump = self._break_in_movement(index, before, after)
        return jump > 2.5 and jump * surprise > 11

    def _near(self, index: int, others: list[int]) -> list[int]:
        times = self._track.times
        return [other for other in others if abs(times[other] - times[index]) <= NEIGHBOUR_SECONDS]

    def _unexplained_between(self, first: int, last: int) -> float:
        opening, closing = self._track.signatures[first], self._track.signatures[last]
        return min(change(opening, closing), change(self._motion.moved(opening, closing), closing))

    def _unexplained_at(self, index: int) -> float:
        if index not in self._unexplained:
            self._unexplained[index] = self._unexplained_between(index - 1, index)
        return self._unexplained[index]

    def _is_flash(self, index: int) -> bool:
        """Whether this change is part of a brief burst, after which the picture comes back."""
        times, signatures = self._track.times, self._track.signatures
        for first in range(index - 1, -1, -1):
            for last in range(max(index, first + 2), len(times)):
                one_frame = last == first + 2
                if times[last] - times[first + 1] > FLASH_SECONDS and not one_frame:
                    break
                peak = max(map(brightness, signatures[first + 1 : last]))
                lit = peak > max(brightness(signatures[first]), brightness(signatures[last])) + 8
                allowed = (0.7 if lit else 0.45) * self._unexplained_at(index)
                if (lit or one_frame) and self._unexplained_between(first, last) < allowed:
                    return True
            if times[index] - times[first] > FLASH_SECONDS:
                break
        return False

    def _break_in_movement(self, index: int, before: list[int], after: list[int]) -> float:
        """How many times more than usual the parts that were moving change.

        At a cut on one court the players jump. When a caption appears, they carry on.
        """
        signatures = self._track.signatures
        jump = change_map(signatures[index - 1], signatures[index]).astype(np.float32)
        ratios = []
        for side in filter(None, (before, after)):
            usual = np.mean([change_map(signatures[i - 1], signatures[i]) for i in side], axis=0)
            if (moving := usual >= max(usual.max() * 0.2, 0.3)).any():
                by_pixel = cv2.blur(jump, (3, 3))[moving] / cv2.blur(usual, (3, 3))[moving]
                ratios.append(max(float(np.median(by_pixel)), 0.01))
        if not ratios:
            return np.inf if (jump > 16).mean() > 0.25 else 0.0
        return float(np.exp(np.log(ratios).mean()))


def _usual(values: list[float]) -> float:
    """The second largest, so that one other cut nearby doesn't hide this one."""
    return sorted(values)[-2] if len(values) > 2 else min(values, default=0.0)
