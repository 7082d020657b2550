"""Fits a tennis court to a picture's lines, as seen from behind a baseline.

Court coordinates are metres from the middle of the net: x to the right, y toward the camera.
A fit is the homography from those to shares of the picture's width and height.
"""

from collections.abc import Sequence
from itertools import combinations, product

import cv2
import numpy as np
from numpy.typing import NDArray

from classifier.analysis.tennis import lines
from classifier.arrays import Floats, Picture

BASELINE, SERVICE_LINE, DOUBLES, SINGLES = 11.885, 6.4, 5.485, 4.115
MARKINGS = np.array(
    [
        *([(-DOUBLES, y), (DOUBLES, y)] for y in (-BASELINE, BASELINE)),
        *([(-SINGLES, y), (SINGLES, y)] for y in (-SERVICE_LINE, SERVICE_LINE)),
        *([(x, -BASELINE), (x, BASELINE)] for x in (-DOUBLES, -SINGLES, SINGLES, DOUBLES)),
        [(0, -SERVICE_LINE), (0, SERVICE_LINE)],
    ]
)
POINTS_A_LINE = 24
POINTS = np.linspace(MARKINGS[:, 0], MARKINGS[:, 1], POINTS_A_LINE, axis=1).reshape(-1, 2)
CORNERS = np.array([(x * DOUBLES, y * BASELINE) for y in (-1, 1) for x in (-1, 1)])
CROSS_PAIRS = list(combinations((-BASELINE, -SERVICE_LINE, SERVICE_LINE, BASELINE), 2))
SIDE_PAIRS = list(product((-DOUBLES, -SINGLES), (SINGLES, DOUBLES)))
LEAST_SUPPORT = 0.6
"""The share of the markings that must lie on light pixels."""


def project(homography: Floats, points: Floats) -> Floats:
    """Takes a stack of homographies too."""
    placed = points @ np.swapaxes(homography[..., :2], -1, -2) + homography[..., None, :, 2]
    return np.asarray(placed[..., :2] / placed[..., 2:])


class CourtFinder:
    """Remembers its fits, since the main camera keeps coming back to the same view."""

    def __init__(self) -> None:
        self._recent: list[Floats] = []

    def find(self, picture: Picture, *, search: bool = True) -> Floats | None:
        """Without `search` it only follows the last fit, which takes far less time."""
        white = lines.whiteness(picture)
        to_pixels = np.diag([picture.shape[1], picture.shape[0], 1.0])
        fit = _best(white, [to_pixels @ each for each in self._recent[-1:]])
        if fit is None and search:
            fit = _best(white, _guesses(lines.line_pixels(white)))
        if fit is None:
            return None
        self._recent = [np.linalg.inv(to_pixels) @ fit]
        return self._recent[0]


def _best(white: Floats, guesses: Sequence[Floats]) -> Floats | None:
    best, most = None, LEAST_SUPPORT
    for guess in guesses:
        fit = _refined(white, guess, max(3, round(white.shape[1] / 110)))
        fit = None if fit is None else _refined(white, fit, 2)
        if fit is not None and _is_plausible(fit[None], white.shape)[0]:
            on_lines = _across(white, fit, 1)[0].max(axis=1) > lines.LEAST_CONTRAST
            # A light texture supports any fit, but then it does so beside the lines as well.
            beside = _across(white, fit, 4)[0][:, [0, -1]] > lines.LEAST_CONTRAST
            by_line = on_lines.reshape(len(MARKINGS), -1).mean(axis=1)
            support = on_lines.mean() - beside.mean()
            if support > most and np.sort(by_line)[2] > 0.4:
                best, most = fit, support
    return best


def _guesses(mask: Picture) -> list[Floats]:
    """Takes each two level lines and each two steep ones for each of the court's such pairs."""
    height, width = mask.shape
    segments = lines.segments_in(mask)
    slopes = lines.slopes_of(segments)
    level = lines.distinct_lines(segments[slopes < 8], width, 8)
    steep = lines.distinct_lines(segments[slopes > 25], width, 7)
    level = level[np.argsort(-(level[:, 0] * width / 2 + level[:, 2]) / level[:, 1])]
    steep = steep[np.argsort(-(steep[:, 1] * height * 0.6 + steep[:, 2]) / steep[:, 0])]
    pairs = np.array(list(product(combinations(level, 2), combinations(steep, 2))))
    if not len(pairs):
        return []
    crossings = np.cross(pairs[:, 0, :, None], pairs[:, 1, None]).reshape(-1, 4, 3)
    from_square = [
        cv2.getPerspectiveTransform(np.array([(0, 0), (1, 0), (0, 1), (1, 1)], "f4"), corners)
        for corners in (crossings[..., :2] / crossings[..., 2:]).astype("f4")
    ]
    to_square = np.linalg.inv(
        [
            np.array([[right - left, 0, left], [0, near - far, far], [0, 0, 1]])
            for (far, near), (left, right) in product(CROSS_PAIRS, SIDE_PAIRS)
        ]
    )
    fits = (np.array(from_square, np.float64)[:, None] @ to_square).reshape(-1, 3, 3)
    fits = fits[_is_plausible(fits, mask.shape)]
    near_a_line = np.pad(cv2.dilate(mask, np.ones((3, 3), np.uint8)), 1)
    points = project(fits.astype("f4"), POINTS[::2].astype("f4"))
    x, y = np.clip(points + 1.5, 0, (width + 1, height + 1)).astype(int).T
    support = near_a_line[y, x].mean(axis=0)
    return [fits[n] for n in np.argsort(-support)[:4] if support[n] > 0.35]


def _is_plausible(fits: Floats, shape: tuple[int, ...]) -> NDArray[np.bool]:
    with np.errstate(all="ignore"):
        corners = project(fits, CORNERS) / shape[::-1]
        far, near = (corners[:, n + 1, 0] - corners[:, n, 0] for n in (0, 2))
        depth = corners[:, 2:, 1].mean(axis=1) - corners[:, :2, 1].mean(axis=1)
        inside = (np.abs(corners - 0.5) < (1.2, 0.75)).all(axis=(1, 2))
        return np.asarray(inside & (near > 0.3) & (far > 0.2 * near) & (far < near) & (depth > 0.2))


def _across(white: Floats, fit: Floats, reach: int) -> tuple[Floats, Floats, Floats]:
    """Whiteness on a short cut across each point of the markings, the points, and the cuts' way."""
    points, ends = project(fit, POINTS), project(fit, MARKINGS)
    along = np.repeat(ends[:, 1] - ends[:, 0], POINTS_A_LINE, axis=0)
    normals = along[:, ::-1] * (1, -1) / (np.linalg.norm(along, axis=1, keepdims=True) + 1e-9)
    places = points[:, None] + np.arange(-reach, reach + 1)[:, None] * normals[:, None]
    cuts = cv2.remap(white, places.astype("f4"), None, cv2.INTER_LINEAR)
    return np.asarray(cuts, np.float32), points, normals


def _refined(white: Floats, fit: Floats, reach: int) -> Floats | None:
    """Moves each marking onto the nearest line, by least squares across the lines alone."""
    cuts, points, normals = _across(white, fit, reach)
    seen = cuts.max(axis=1) > lines.LEAST_CONTRAST
    if seen.mean() < 0.4:
        return None
    steps = np.arange(-reach, reach + 1)
    peaks = np.maximum(cuts - cuts.max(axis=1, keepdims=True) / 2, 0) ** 2 + 1e-9
    offsets = peaks @ steps / peaks.sum(axis=1)
    court = np.column_stack([POINTS, np.ones(len(POINTS))])
    court /= (court @ fit[2])[:, None]
    pulls = np.column_stack([normals, -(normals * points).sum(axis=1)])
    slopes = (pulls[:, :, None] * court[:, None]).reshape(-1, 9)[:, :8]
    weights = seen.astype(float)
    for _ in range(3):
        change = np.linalg.lstsq(slopes * weights[:, None], offsets * weights)[0]
        weights = seen / np.hypot(1, 2 * (slopes @ change - offsets))
    return np.asarray(fit + np.append(change, 0).reshape(3, 3))
