"""Sheets of small, evenly spaced pictures, for scrubbing without loading the video."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from classifier.arrays import Picture
from classifier.media.convert import fit

COLUMNS = 8
TILES_PER_SHEET = 64
TILE_BOX = (256, 192)


@dataclass(frozen=True)
class Sheet:
    """Tile n shows the time `start + n * interval`. Tiles run in rows of `COLUMNS`."""

    start: float
    interval: float
    count: int
    jpeg: bytes

    def tiles(self) -> list[Picture]:
        sheet = from_jpeg(self.jpeg)
        rows = np.vsplit(sheet, math.ceil(self.count / COLUMNS))
        return [tile for row in rows for tile in np.hsplit(row, COLUMNS)][: self.count]


def to_jpeg(picture: Picture, quality: int = 72) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def from_jpeg(jpeg: bytes) -> Picture:
    return np.asarray(Image.open(io.BytesIO(jpeg)))


def tile_interval(duration: float) -> float:
    return 0.5 if duration <= 32 else 1.0 if duration <= 128 else 2.0


def make_sheets(pictures: Sequence[Picture], start: float, interval: float) -> Iterator[Sheet]:
    for first in range(0, len(pictures), TILES_PER_SHEET):
        part = pictures[first : first + TILES_PER_SHEET]
        width, height = fit(part[0].shape[1], part[0].shape[0], *TILE_BOX)
        sheet = np.zeros((math.ceil(len(part) / COLUMNS) * height, COLUMNS * width, 3), np.uint8)
        for index, picture in enumerate(part):
            top, left = index // COLUMNS * height, index % COLUMNS * width
            tile = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
            sheet[top : top + height, left : left + width] = tile
        yield Sheet(start + first * interval, interval, len(part), to_jpeg(sheet, quality=65))
