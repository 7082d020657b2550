"""The formats that reels and events are exported in. Each writer is loaded on first use."""

from dataclasses import dataclass
from pkgutil import resolve_name

from classifier.errors import ExplainedError
from classifier.exchange.timelines.model import Timeline


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    writer: str
    takes_handles: bool = False

    def write(self, timeline: Timeline, handles: float = 0) -> bytes:
        if not timeline.items:
            raise ExplainedError("There is nothing to export yet.")
        write = resolve_name(f"{__package__}.{self.writer}")
        return bytes(write(timeline.with_handles(handles * self.takes_handles)))


FORMATS = {
    "fcp7": Format("Premiere or Resolve (FCP 7 XML)", ".xml", "fcp7:write", True),
    "otio": Format("OpenTimelineIO", ".otio", "otio:write", True),
    "edl": Format("CMX 3600 EDL", ".edl", "edl:write", True),
    "sportscode": Format("Sportscode XML", ".xml", "lists:write_sportscode"),
    "vtt": Format("WebVTT chapters", ".vtt", "lists:write_chapters"),
    "csv": Format("CSV", ".csv", "lists:write_sheet"),
}
