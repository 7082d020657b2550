"""Finds the part of a picture, or of a clip, that is worth a closer look."""

from dataclasses import dataclass

import cv2
import numpy as np

from classifier.arrays import Floats, Picture


@dataclass(frozen=True)
class Box:
    """In shares of the picture's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, weights: Floats, spare: float, margin: float) -> "Box":
        """Leaves `spare` of the weight outside each side, then adds `margin` of the height."""
        edges = []
        for axis in (0, 1):
            sums = np.cumsum(weights.sum(axis=axis) + 1e-9)
            first, last = np.searchsorted(sums / sums[-1], (spare, 1 - spare))
            room = margin * weights.shape[0]
            edges.append(np.clip(np.array([first - room, last + 1 + room]) / len(sums), 0, 1))
        return cls(edges[0][0], edges[1][0], edges[0][1], edges[1][1])

    def cut(self, pictures: Picture | Floats) -> Picture:
        """From anything that ends in height x width x channels."""
        height, width = pictures.shape[-3:-1]
        rows = slice(int(self.top * height), int(np.ceil(self.bottom * height)))
        columns = slice(int(self.left * width), int(np.ceil(self.right * width)))
        return pictures[..., rows, columns, :]  # type: ignore[return-value]


def standing_out(picture: Picture) -> Box:
    """Around what differs in colour from most of the picture, as a swimmer does from water."""
    size = (64, max(8, 64 * picture.shape[0] // picture.shape[1]))
    small = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    colours = cv2.cvtColor(small, cv2.COLOR_RGB2LAB)[..., 1:].astype(np.float32)
    distances = np.linalg.norm(colours - np.median(colours, axis=(0, 1)), axis=2)
    return Box.around(distances**3, spare=0.06, margin=0.1)


def movers(flow: Floats) -> tuple[Box, Box]:
    """Around what moves most in the middle of the clip, and around what moves most beside that."""
    energy = np.tensordot(np.hanning(len(flow) + 2)[1:-1], (flow**2).sum(axis=-1), 1)
    energy, boxes = energy.astype(np.float32), []
    height, width = energy.shape
    for _ in range(2):
        blurred = cv2.GaussianBlur(energy, (0, 0), height / 10)
        centre = np.unravel_index(blurred.argmax(), blurred.shape)[1]
        near = np.abs(np.arange(width) - centre) < 0.4 * height
        boxes.append(Box.around(energy * near, spare=0.05, margin=0.1))
        energy = energy * ~near
    return boxes[0], boxes[1]
