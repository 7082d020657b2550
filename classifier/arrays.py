"""Names for the arrays that pass between the classifier's parts."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

Picture = NDArray[np.uint8]
"""Height x width x RGB, upright, with square pixels."""

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]


def squashed(picture: Picture, side: int) -> Floats:
    """The whole picture as a square, with nothing cropped, as the networks take it."""
    square = Image.fromarray(picture).resize((side, side), Image.Resampling.BILINEAR)
    return np.asarray(square, dtype=np.float32)


def views_of(picture: Picture, side: int, count: int) -> Floats:
    """The whole picture, then the square at its centre."""
    if count == 1:
        return squashed(picture, side)[None]
    centre = ImageOps.fit(Image.fromarray(picture), (side, side), Image.Resampling.BILINEAR)
    return np.stack([squashed(picture, side), np.asarray(centre, np.float32)])


def batches_of(rows: Integers, size: int) -> list[Integers]:
    return np.split(rows, range(size, len(rows), size))


def unit_length(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return probabilities


def runs_of(flags: NDArray[np.bool]) -> list[tuple[int, int]]:
    """Where each run of true values starts, and where it has ended."""
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))
