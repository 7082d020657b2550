"""Plants replays among real clips, and counts replays that are found in real clips without any.

python -m benchmarks.replays DATA_FOLDER
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import av
import numpy as np

from classifier.analysis.pipeline import analyse
from classifier.analysis.replays import find_replays
from classifier.backbones.encoder import shared_encoder
from tests.footage import write_video
from tests.matches import with_replay

KINDS = {"wipes": (1, True), "wipes and slow motion": (2, True), "slow motion": (3, False)}


def replays_in(path):
    with path.open("rb") as file:
        found = analyse(file, shared_encoder())
    return find_replays(found.signals.bursts, found.signals.new_frames, found.stitched.cuts)


def frames_of(path):
    with av.open(path) as container:
        decoded = zip(range(140), container.decode(video=0), strict=False)
        return [frame.to_ndarray(format="rgb24", width=480, height=270) for _, frame in decoded]


if __name__ == "__main__":
    clips = [p for p in sorted(Path(sys.argv[1]).glob("clips/**/*.mp4")) if "msrvtt" not in p.name]
    print(
        f"In {len(clips)} real clips:", [(p.name, r.details) for p in clips for r in replays_in(p)]
    )
    pool = [
        frames
        for path in clips
        if "not_sport" not in path.parts
        if len(frames := frames_of(path)) == 140
    ]
    random, tally = np.random.default_rng(0), Counter()
    with tempfile.TemporaryDirectory() as folder:
        for kind in [*KINDS] * 12:
            live, again, following = (pool[n] for n in random.choice(len(pool), 3, replace=False))
            slowed, wipes = KINDS[kind]
            frames, edges = with_replay(live, again[: 140 // slowed], following, slowed, wipes)
            found = replays_in(write_video(Path(folder, "a.mp4"), frames, crf=24))
            right = sum(
                np.abs(np.divide(edges, 25) - (each.start, each.end)).max() <= 1 for each in found
            )
            tally.update({kind: int(right), "wrong": len(found) - int(right)})
    print("Of 12 of each kind, found to within a second:", dict(tally))
