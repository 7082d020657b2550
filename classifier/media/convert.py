"""Makes decoded frames upright, square-pixelled and BT.709, at a chosen size."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Literal, cast

import av
import numpy as np
from av.filter import Graph
from av.video import VideoFrame

from classifier.arrays import Picture
from classifier.media.decode import TimedFrame
from classifier.media.probe import MediaInfo

_TURNS = {
    0: [],
    90: [("transpose", "cclock")],
    180: [("hflip", ""), ("vflip", "")],
    270: [("transpose", "clock")],
}
_UNSPECIFIED, _BT709, _BT601, _BT2020_PRIMARIES = 2, 1, 6, 9


def fit(width: int, height: int, box_width: int, box_height: int) -> tuple[int, int]:
    """The largest even size of this shape inside the box, without enlarging."""
    scale = min(1.0, box_width / width, box_height / height)
    return max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2)


class Converter:
    """Gives frames of one size, even when the source's size or shape changes midway.

    `to_play` deinterlaces, and scales more sharply and on every core.
    """

    def __init__(
        self,
        info: MediaInfo,
        size: tuple[int, int],
        pixel_format: Literal["rgb24", "yuv420p"] = "rgb24",
        *,
        to_play: bool = False,
    ) -> None:
        self._info = info
        self._size = size
        self._pixel_format = pixel_format
        self._to_play = to_play
        self._graph: Graph | None = None
        self._source: tuple[object, ...] = ()

    def picture(self, timed: TimedFrame) -> Picture:
        (converted,) = self.push(timed)
        return np.array(converted.to_ndarray(), dtype=np.uint8)

    def push(self, timed: TimedFrame) -> Iterator[VideoFrame]:
        """Deinterlacing holds a frame back; `flush` gives it."""
        frame = timed.frame
        shape = frame.width * timed.pixel_aspect / frame.height
        if frame.colorspace == _UNSPECIFIED and not frame.format.is_rgb:
            # What players assume of a file that doesn't say.
            frame.colorspace = _BT709 if min(frame.width, frame.height) > 576 else _BT601
        colours = (frame.format.name, frame.colorspace, frame.color_range)
        source = (frame.width, frame.height, shape, *colours)
        if self._graph is None or source != self._source:
            yield from self.flush()
            self._graph, self._source = self._build(frame, shape), source
        self._graph.push(frame)
        yield from _drain(self._graph)

    def flush(self) -> Iterator[VideoFrame]:
        if graph := self._graph:
            self._graph = None
            graph.push(None)
            yield from _drain(graph)

    def _build(self, frame: VideoFrame, shape: float) -> Graph:
        graph = Graph()
        if not self._to_play:
            graph.threads = 1
        time_base = frame.time_base or Fraction(1, 1000)
        source = (
            f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}"
            f":time_base={time_base.numerator}/{time_base.denominator}:pixel_aspect=1/1"
            f":colorspace={frame.colorspace}:range={frame.color_range}"
        )
        filters = [("buffer", source), *self._filters(frame, shape), ("buffersink", "")]
        graph.link_nodes(*(graph.add(name, options or None) for name, options in filters))
        graph.configure()
        return graph

    def _filters(self, frame: VideoFrame, shape: float) -> Iterator[tuple[str, str]]:
        info = self._info
        if self._to_play:
            yield "bwdif", "mode=send_frame:deint=interlaced"
        # Other transfers and primaries look right as they are, and converting them is slow.
        wide = info.hdr or frame.color_primaries == _BT2020_PRIMARIES
        if not wide:
            yield "setparams", "color_primaries=bt709:color_trc=bt709"
        width, height = self._size[::-1] if info.rotation % 180 else self._size
        inner = (width, height)
        if not 0.95 < shape / (width / height) < 1.05:
            inner = fit(round(shape * 10_000), 10_000, width, height)
        scale = f"w={inner[0]}:h={inner[1]}:interl=0:flags={'bicubic' if self._to_play else 'area'}"
        if self._pixel_format != "rgb24":
            scale += ":out_color_matrix=bt709:out_range=tv"
        if wide:
            scale += ":out_primaries=bt709:out_transfer=bt709:intent=perceptual"
        yield "scale", scale
        yield "format", self._pixel_format
        if inner != (width, height):
            yield "pad", f"w={width}:h={height}:x=-1:y=-1"
        if info.mirrored:
            yield "hflip", ""
        yield from _TURNS[info.rotation]
        yield "setsar", "1"


def _drain(graph: Graph) -> Iterator[VideoFrame]:
    while True:
        try:
            yield cast(VideoFrame, graph.pull())
        except (av.BlockingIOError, av.EOFError):
            return
