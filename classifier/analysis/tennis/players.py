"""Finds the player at each end, by frame differencing with the camera's motion removed.

Every spot at which a player could stand is scored by how well a person-sized box there holds what
has changed. The track is the best smooth path through those scores, so a ball kid who runs for a
second doesn't take it over.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from cv2.typing import MatLike

from classifier.analysis.tennis.court import BASELINE, DOUBLES, project
from classifier.arrays import Floats, Integers, Picture

ENDS = (1, -1)
"""The sign of y at the near end, then the far one."""
HEIGHT, WIDTH = 1.7, 0.7
STEP = 0.25
X, Y = np.meshgrid(np.arange(-8.5, 8.6, STEP), np.arange(0.75, 19.1, STEP))
# Ball kids and the umpire are beside the net, and line judges at the back.
UNLIKELY = 0.02 * np.maximum(np.abs(X) - DOUBLES, 0) * (1 + 6 * (Y < 4))
UNLIKELY += 0.015 * np.maximum(Y - BASELINE - 2.5, 0) + 0.002 * np.abs(X)
MOST_STEPS, STEP_COST = 4, 0.006
NOISE, CLEAR = 6, 30
ABOVE_NOISE = np.clip(np.arange(256) - NOISE, 0, CLEAR).astype(np.uint8)
STEPS = 255 // CLEAR
"""To a level, so that a weighted sum of differences fills a byte."""

Range = tuple[MatLike, MatLike]


def standing_scores(pictures: Sequence[Picture], fits: Sequence[Floats]) -> Floats:
    """Frames x ends x spots, for a few seconds of one shot."""
    size = pictures[0].shape[1::-1]
    to_pixels = np.diag([*size, 1.0])
    middle = fits[len(fits) // 2]
    # A camera that only turns and zooms moves the whole picture as it moves the court.
    moves = [to_pixels @ middle @ np.linalg.inv(to_pixels @ fit) for fit in fits]
    steady = [
        np.asarray(
            cv2.warpPerspective(picture, move, size, borderMode=cv2.BORDER_REPLICATE), np.uint8
        )
        for picture, move in zip(pictures, moves, strict=True)
    ]
    empty = _median(steady[:: len(steady) // 9 + 1])
    # A server who stands still fades into the empty court, but still differs from the ground.
    court, ground = _usual(empty), _usual(np.asarray(cv2.medianBlur(empty, 41), np.uint8))
    spots = np.stack([np.stack([X, end * Y], axis=-1) for end in ENDS])
    corners, areas = _parts(boxes_at(to_pixels @ middle, spots.reshape(-1, 2), 1), size)
    scores = []
    for index, picture in enumerate(steady):
        earlier = _usual(steady[index - 2 if index > 1 else -1])
        changed = cv2.addWeighted(
            _difference(picture, court),
            0.55 * STEPS,
            _difference(picture, earlier),
            0.15 * STEPS,
            0,
        )
        changed = cv2.addWeighted(changed, 1, _difference(picture, ground), 0.3 * STEPS, 0)
        a, b, c, d = cv2.integral(changed).take(corners)
        head, body, legs, left, right, below, above = (a - b - c + d).astype("f4") / areas
        person = np.cbrt((head + 0.02) * (body + 0.02) * (legs + 0.02))
        scores.append(person - 0.3 * (left + right) - 0.4 * below - 0.15 * above)
    return np.array(scores, np.float32).reshape(len(scores), *spots.shape[:3])


def follow(scores: Floats, end: int) -> tuple[Floats, Floats]:
    """From one end's scores, by Viterbi: the place in each frame, and its score."""
    reach = np.arange(-MOST_STEPS, MOST_STEPS + 1)
    costs, totals = STEP_COST * reach**2, [scores[0] - UNLIKELY]
    for frame in scores[1:]:
        best = totals[-1]
        for _ in range(2):
            padded = np.pad(best, ((MOST_STEPS,), (0,)), constant_values=-np.inf)
            best = np.max([padded[n : n + len(best)] - cost for n, cost in enumerate(costs)], 0).T
        totals.append(best + frame - UNLIKELY)
    path = [np.unravel_index(totals[-1].argmax(), X.shape)]
    for total in totals[-2::-1]:
        row, column = path[-1]
        around = np.pad(total, MOST_STEPS, constant_values=-np.inf)[row:, column:]
        came = around[: len(reach), : len(reach)] - costs[:, None] - costs
        steps = np.unravel_index(came.argmax(), came.shape)
        path.append((row + reach[steps[0]], column + reach[steps[1]]))
    rows, columns = np.array(path[::-1]).T
    places = np.column_stack([X[rows, columns], end * Y[rows, columns]])
    return places, scores[np.arange(len(scores)), rows, columns]


def boxes_at(fit: Floats, places: Floats, aspect: float) -> Floats:
    """Left, top, right and bottom of a person at each place. `aspect` is y's units over x's."""
    feet = project(fit, places)
    metre = project(fit, places + np.array([1, 0]))[..., 0] - feet[..., 0]
    sizes = np.array([-WIDTH / 2, -HEIGHT * aspect, WIDTH / 2, 0])
    return np.asarray(np.tile(feet, 2) + metre[..., None] * sizes)


def _parts(boxes: Floats, size: Sequence[int]) -> tuple[Integers, Floats]:
    """For a box's thirds and its surroundings: corners in an integral image, and a full sum."""
    shares = np.array(
        [
            *((0, n / 3, 1, (n + 1) / 3) for n in range(3)),
            (-1.4, 0, -0.4, 0.8), (1.4, 0, 2.4, 0.8), (-0.2, 1, 1.2, 1.25), (0, -0.4, 1, -0.1),
        ]
    )  # fmt: skip
    origin, extent = np.tile(boxes[:, :2], 2), np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    edges = np.nan_to_num(origin + shares[:, None] * extent).round()
    areas = np.maximum((edges[..., 2:] - edges[..., :2]).prod(axis=-1), 1)
    left, top, right, bottom = np.moveaxis(np.clip(edges, 0, [*size, *size]).astype(int), -1, 0)
    corners = [y * (size[0] + 1) + x for y in (top, bottom) for x in (left, right)]
    return np.stack(corners), (areas * CLEAR * STEPS).astype("f4")


def _median(pictures: Sequence[Picture]) -> Picture:
    """By exchanging whole pictures' pixels, which is many times faster than sorting each one's."""
    ranks = list(pictures)
    for turn in range(len(ranks)):
        for n in range(turn % 2, len(ranks) - 1, 2):
            ranks[n : n + 2] = np.minimum(*ranks[n : n + 2]), np.maximum(*ranks[n : n + 2])
    return ranks[len(ranks) // 2]


def _usual(picture: Picture) -> Range:
    """The darkest and lightest around each pixel, so that an edge may move by one."""
    kernel = np.ones((3, 3), np.uint8)
    return cv2.erode(picture, kernel), cv2.dilate(picture, kernel)


def _difference(picture: Picture, usual: Range) -> MatLike:
    """From 0 to `CLEAR`."""
    beyond = cv2.max(cv2.subtract(picture, usual[1]), cv2.subtract(usual[0], picture))
    red, green, blue = cv2.split(beyond)
    return cv2.LUT(cv2.max(cv2.max(red, green), blue), ABOVE_NOISE)
