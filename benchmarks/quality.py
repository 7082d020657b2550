"""The four figures that no gain in speed may cost.

python -m benchmarks.quality DATA_FOLDER
"""

import sys
import tempfile
from pathlib import Path

from benchmarks import reels, search_quality, shots, sports
from classifier.analysis.pipeline import analyse
from classifier.backbones.encoder import shared_encoder
from tests.footage import ffmpeg

STARTS = (7.3, 12.1, 16.8, 21.5)
VISITORS = ("swimming", "boxing", "wrestling")


def brief_events(data, folder):
    """Another sport slides over a 1080p shot for two seconds. Does a search for it land there?"""
    encoder, found = shared_encoder(), []
    rally = data / "clips/tennis_broadcast/antoineedy_tennis.mp4"
    for sport in VISITORS:
        visitor = min(data.glob(f"photos/sports14/train/{sport}/*"))
        for start in STARTS:
            left = f"W*(1-0.8*clip(min(t-{start},{start + 2}-t)*4,0,1))"
            graph = "[0]setpts=3*PTS,fps=25,scale=1920:1080[a];[1]scale=1536:1080[b];"
            graph += f"[a][b]overlay=x='{left}'"
            options = ["-filter_complex", graph, "-t", 26, "-an", "-preset", "ultrafast"]
            ffmpeg("-i", rally, "-i", visitor, *options, path := folder / "event.mp4")
            with path.open("rb") as file:
                analysis = analyse(file, encoder)
            best = (analysis.embeddings @ encoder.texts([f"a photo of {sport}."])[0]).argmax()
            first, last = analysis.spans[best]
            found.append(first < start + 1 < last)
    return found


def report(data):
    for name in ("sports", "not_sport"):
        sports.report(data, name)
    with tempfile.TemporaryDirectory() as folder:
        counts = shots.count(reels.build_set(data, Path(folder), 1, range(5)), [shots.sideline])
        print(f"shot F1: {reels.f1(*counts['all', 'sideline']):.3f}")
        found = brief_events(data, Path(folder))
    print(f"two-second events inside a long shot: {sum(found)} of {len(found)} found")
    search_quality.score_captions(data)


if __name__ == "__main__":
    report(Path(sys.argv[1]).resolve())
