"""A tiny copy of every frame, and the ways of comparing two of them."""

from typing import Any, cast

import cv2
import numpy as np
from av.video import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

Signature = NDArray[np.uint8]
"""HEIGHT x WIDTH x YUV."""

WIDTH, HEIGHT = 96, 54
NOISE = 8
"""Differences up to this many levels are compression, not change."""

_SUM_LESS_NOISE = np.array([[1.0, 1.0, 1.0, -NOISE]])
_PLANAR = {"yuv420p", "yuvj420p", "yuv422p", "yuvj422p", "yuv444p", "yuvj444p", "yuv411p"}
_PLANAR_10_BIT = {"yuv420p10le", "yuv422p10le", "yuv444p10le"}


class Signer:
    def __init__(self) -> None:
        self._reformatter = VideoReformatter()

    def __call__(self, frame: VideoFrame) -> Signature:
        if frame.format.name not in _PLANAR | _PLANAR_10_BIT:
            frame = self._reformatter.reformat(frame, WIDTH * 4, HEIGHT * 4, "yuv420p", threads=1)
        deep = frame.format.name in _PLANAR_10_BIT
        channels = []
        for plane, samples in zip(frame.planes, (4, 2, 2), strict=True):
            rows: NDArray[Any] = np.frombuffer(cast(bytes, plane), "<u2" if deep else "u1")
            rows = rows.reshape(plane.height, -1)[:, : plane.width]
            # Averaging a grid of samples costs a tenth of averaging every pixel.
            grid = cv2.resize(rows, (WIDTH * samples, HEIGHT * samples))
            channels.append(cv2.resize(grid, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA))
        merged: NDArray[Any] = cv2.merge(channels)
        return np.asarray(merged >> 2 if deep else merged, np.uint8)


def change_map(first: Signature, second: Signature) -> NDArray[np.uint8]:
    """How much each pixel differs, over its channels, beyond noise."""
    return np.asarray(cv2.transform(cv2.absdiff(first, second), _SUM_LESS_NOISE), np.uint8)


def change(first: Signature, second: Signature) -> float:
    return float(cv2.mean(change_map(first, second))[0])


def luma(signature: Signature) -> NDArray[np.uint8]:
    return np.ascontiguousarray(signature[..., 0])


def brightness(signature: Signature) -> float:
    return float(cv2.mean(signature)[0])


def detail(signature: Signature) -> float:
    return float(cv2.meanStdDev(cv2.Laplacian(luma(signature), cv2.CV_16S))[1][0, 0] ** 2)


def contrast(signature: Signature) -> float:
    return float(cv2.meanStdDev(signature)[1].sum())


def likeness(first: Signature, second: Signature) -> float:
    """The correlation of two pictures' shapes, from -1 to 1, whatever their exposure."""
    shapes = []
    for signature in (first, second):
        light = luma(signature).astype(np.float32)
        shapes.append((cv2.blur(light, (2, 2)) - cv2.blur(light, (11, 11))).ravel())
    energy = float(np.sqrt((shapes[0] @ shapes[0]) * (shapes[1] @ shapes[1])))
    return float(shapes[0] @ shapes[1]) / max(energy, 1.0)


class MotionModel:
    def __init__(self) -> None:
        self._flow = cv2.DISOpticalFlow.create(cv2.DISOpticalFlow_PRESET_ULTRAFAST)
        self._flow.setFinestScale(1)
        self._grid = np.dstack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT))).astype(np.float32)

    def moved(self, first: Signature, second: Signature) -> Signature:
        """`first`, with its parts moved to where they are in `second`."""
        flow = self._flow.calc(luma(second), luma(first), None)  # type: ignore[call-overload]
        moved = cv2.remap(
            first, self._grid + flow, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
        )
        return np.asarray(moved, np.uint8)
