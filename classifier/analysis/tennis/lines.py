"""A picture's painted lines."""

import cv2
import numpy as np

from classifier.arrays import Floats, Picture

LEAST_CONTRAST = 9
SAME_LINE = 0.009
"""Of the picture's width."""


def whiteness(picture: Picture) -> Floats:
    """How much lighter each pixel is than both its sides, across or down."""
    _, green, blue = cv2.split(picture)
    light = cv2.addWeighted(green, 0.5, blue, 0.5, 0, dtype=cv2.CV_32F)
    reach = max(2, round(picture.shape[1] / 220))
    padded = cv2.copyMakeBorder(light, reach, reach, reach, reach, cv2.BORDER_REPLICATE)
    inner = slice(reach, -reach)
    across = np.maximum(padded[inner, : -2 * reach], padded[inner, 2 * reach :])
    down = np.maximum(padded[: -2 * reach, inner], padded[2 * reach :, inner])
    return np.asarray(light - np.minimum(across, down))


def line_pixels(white: Floats) -> Picture:
    """One or zero. Crowds and lettering are light in many places at once, and are left out."""
    mask = (white > LEAST_CONTRAST).astype(np.float32)
    side = round(white.shape[1] / 30) | 1
    return np.asarray(mask * (cv2.blur(mask, (side, side)) < 0.3), np.uint8)


def segments_in(mask: Picture) -> Floats:
    """By the Hough transform. Each row is two points, and the longest comes first."""
    width = mask.shape[1]
    found = cv2.HoughLinesP(
        mask, 1, np.pi / 360, width // 20, minLineLength=width / 12, maxLineGap=width / 50
    )
    segments = np.empty((0, 2, 2)) if found is None else found.reshape(-1, 2, 2).astype(float)
    return segments[np.argsort(-lengths_of(segments))]


def lengths_of(segments: Floats) -> Floats:
    return np.asarray(np.linalg.norm(segments[:, 1] - segments[:, 0], axis=1))


def slopes_of(segments: Floats) -> Floats:
    """In degrees from level, up to 90."""
    across, down = np.abs(segments[:, 1] - segments[:, 0]).T
    return np.asarray(np.degrees(np.arctan2(down, across)))


def distinct_lines(segments: Floats, width: int, most: int) -> Floats:
    """Each as a, b and c, where ax + by + c is a point's distance from it."""
    lines: list[Floats] = []
    for ends in np.concatenate([segments, np.ones((len(segments), 2, 1))], axis=2):
        if len(lines) < most and all(
            np.abs(ends @ line).max() > SAME_LINE * width for line in lines
        ):
            line = np.cross(*ends)
            lines.append(line / np.hypot(*line[:2]))
    return np.array(lines).reshape(-1, 3)
