"""How things move between frames, apart from the camera's own motion."""

from itertools import pairwise

import cv2
import numpy as np

from classifier.arrays import Floats, Picture

DIRECTIONS = 8


def own_motion(frames: Picture, width: int) -> tuple[Floats, Floats]:
    """For each step between frames: x and y at each pixel, and the camera's. In picture widths."""
    size = (width, max(32, round(width * frames.shape[1] / frames.shape[2])))
    small = [cv2.resize(frame, size, interpolation=cv2.INTER_AREA) for frame in frames]
    grey = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY) for frame in small]
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    flows = np.stack([finder.calc(a, b, np.empty(0)) for a, b in pairwise(grey)]) / width
    camera = np.median(flows[:, ::4, ::4], axis=(1, 2))
    return flows - camera[:, None, None], camera


def by_direction(flow: Floats) -> Floats:
    """Replaces the last axis, x and y, with the speed toward each of eight directions."""
    angles = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
    across, down = flow.reshape(-1, 2).T.copy()
    least = 0.7 * np.sqrt(across**2 + down**2)
    ways = np.array([np.cos(angles), np.sin(angles)], np.float32).T
    speeds = np.array([np.maximum(x * across + y * down - least, 0) for x, y in ways])
    return speeds.T.reshape(*flow.shape[:-1], DIRECTIONS)
