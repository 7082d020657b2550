"""The kinds of footage that the analysis is timed on, built once from real clips and sound."""

import hashlib
from functools import cached_property

import av

from tests.footage import ffmpeg

SECONDS = 61
H264 = ["-c:v", "libx264", "-preset", "veryfast", "-b:v", "6M", "-g", 50]
MPEG2 = ["-c:v", "mpeg2video", "-b:v", "25M", "-flags", "+ildct+ilme", "-g", 12, "-bf", 2]
HEVC = ["-c:v", "libx265", "-preset", "ultrafast", "-b:v", "20M", "-x265-params", "log-level=none"]
KINDS = (
    "broadcast", "720p50", "interlaced", "4k", "fixed-camera", "fast-cuts", "tennis", "swimming",
    "hour", "clips",
)  # fmt: skip


def length_of(path):
    with av.open(str(path)) as container:
        return container.duration / av.time_base


class Footage:
    def __init__(self, data, folder):
        self.data, self.folder = data, folder

    def of_kind(self, kind):
        """A list of files."""
        clips = self._clips
        builders = {
            "broadcast": lambda: self.broadcast,
            "720p50": lambda: self._again("720p50.mp4", "scale=1280:720,fps=50", *H264),
            "interlaced": lambda: self._again("interlaced.ts", "fps=50,interlace", *MPEG2),
            "4k": lambda: self._again("4k.mp4", "scale=3840:2160", "-t", 12, *HEVC),
            "fixed-camera": lambda: self._join(
                "fixed", clips("sports/basketball/*three_score*") * 5
            ),
            "fast-cuts": lambda: self._join("fast", clips("sports/[!t]*/*") * 2, each=2.5),
            "tennis": lambda: self._join("tennis", clips("tennis_broadcast/*") * 2),
            "swimming": lambda: self._join("swimming", clips("sports/swimming/*") * 5),
            "hour": lambda: self.looped(59),
        }
        return self._short_clips(200) if kind == "clips" else [builders[kind]()]

    @cached_property
    def broadcast(self):
        return self._join("broadcast", self._clips("sports/basketball/*"))

    def looped(self, times):
        looping = ["-stream_loop", times - 1, "-i", self.broadcast]
        return self._made(f"looped-{times}.mp4", *looping, "-c", "copy")

    @property
    def three_hours(self):
        """Small, so that it is analysed in minutes. What is stored of it is as large as ever."""
        minute = self._again("360p.mp4", "scale=640:360", "-c:v", "libx264", "-g", 50)
        return self._made("three-hours.mp4", "-stream_loop", 177, "-i", minute, "-c", "copy")

    def _clips(self, pattern):
        return sorted(self.data.glob(f"clips/{pattern}"))

    def _join(self, name, clips, each=SECONDS):
        """A minute of 1080p25 H.264, with real commentary and crowd."""
        sounds = sorted(self.data.glob("sound/excitement/*/*"))[::5]
        views, heard = range(len(clips)), range(len(clips), len(clips) + len(sounds))
        graph = "".join(f"[{n}:v]fps=25,scale=1920:1080,setsar=1[v{n}];" for n in views)
        graph += "".join(f"[v{n}]" for n in views) + f"concat=n={len(views)};"
        graph += "".join(f"[{n}:a]" for n in heard) + f"concat=n={len(heard)}:v=0:a=1"
        inputs = [word for path in clips + sounds for word in ("-t", each, "-i", path)]
        options = ["-filter_complex", graph, "-t", SECONDS, "-ac", 2, *H264]
        return self._made(f"{name}.mp4", *inputs, *options)

    def _again(self, name, filters, *options):
        return self._made(name, "-i", self.broadcast, "-vf", filters, *options)

    def _short_clips(self, count):
        folders = ("clips", "search", "actions")
        distinct = {}
        for path in (p for name in folders for p in sorted(self.data.glob(f"{name}/**/*.mp4"))):
            # The script fails on a clip that is too short for it to take a frame from.
            if length_of(path) >= 2:
                distinct.setdefault(hashlib.sha256(path.read_bytes()).digest(), path)
        return [*distinct.values()][:count]

    def _made(self, name, *arguments):
        if not (path := self.folder / name).exists():
            ffmpeg(*arguments, unfinished := path.with_name(f"unfinished-{name}"))
            unfinished.rename(path)
        return path
