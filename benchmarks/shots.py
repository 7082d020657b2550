"""Shot F1 on built reels, beside PySceneDetect's AdaptiveDetector.

python -m benchmarks.shots DATA_FOLDER [--tuning]
"""

import argparse
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import scenedetect

from benchmarks import reels
from classifier.analysis.shots.detector import find_transitions
from classifier.analysis.shots.signatures import Signer
from classifier.analysis.shots.track import Track
from classifier.media.decode import Decoder
from classifier.media.probe import probe


def sideline(path):
    track, sign = Track(), Signer()
    with path.open("rb") as file:
        for timed in Decoder(file, probe(file), rough=True).frames():
            track.add(timed.time, sign(timed.frame))
    return [transition.middle for transition in find_transitions(track)]


def adaptive_detector(path):
    scenes = scenedetect.detect(str(path), scenedetect.AdaptiveDetector())
    return [start.seconds for start, _ in scenes[1:]]


def count(reel_set, detectors=(sideline, adaptive_detector)):
    """(boundaries, missed, invented) for each group and detector."""
    counts = defaultdict(lambda: np.zeros(3, int))
    for group, reel in reel_set:
        for detector in detectors:
            missed, invented = reels.match(reel, detector(reel.path))
            for row in (group, "all"):
                counts[row, detector.__name__] += len(reel.boundaries), len(missed), len(invented)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the clips kept for tuning")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        half = 0 if arguments.tuning else 1
        counts = count(reels.build_set(arguments.data, Path(folder), half, range(5)))
    for (group, detector), (boundaries, missed, invented) in sorted(counts.items()):
        print(
            f"{group:11} {detector:18} F1 {reels.f1(boundaries, missed, invented):.3f}  "
            f"{boundaries} boundaries, {missed} missed, {invented} invented"
        )
