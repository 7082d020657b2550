"""Scores the tennis analysis on real footage, with model-labelled truth, and fits what ships.

python -m benchmarks.tennis DATA_FOLDER [--fit]
"""

import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks import fit_facets
from benchmarks.sound import matched
from classifier.backbones import devices
from classifier.backbones.encoder import shared_encoder
from classifier.media.samples import sample_file
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.inputs import court_features
from classifier.recipes.presets import facets_preset
from classifier.recipes.settings import QuickSettings, SvmSettings
from classifier.recipes.training import TrainingSet
from tests.rallies import RALLIES
from tests.stack import Stack

# Of the sorted tennis photos, these show much of a court and are left out. The rest are "other".
WIDE_PHOTOS = {5, 47, 63, 86, 90, 93, 104, 118, 119, 123, 127, 131, 134, 142, 181, 183}
CLOSE_CLIPS = ("acetest", "chickengolem", "go3ku", "maskvat")
SURFACES = {
    "m016": "clay",
    "m024": "grass",
    "artlabs_video_input5": "clay",
    "artlabs_video_input8": "clay",
}


def frames_of(path):
    with path.open("rb") as file:
        return sample_file(file).pictures


def court_frames(data):
    """Rows of a picture, its `court` label, its surface, and the match or file that it is from."""
    rows = []
    for path in sorted([*data.glob("clips/tennis_broadcast/*"), *data.glob("actions/tennis/*/*")]):
        match = path.name[:4] if path.name[0] == "m" else path.stem
        rows += [(each, "court", SURFACES.get(match, "hard"), match) for each in frames_of(path)]
    photos = sorted(data.glob("photos/sports14/*/tennis/*"))
    others = [path for number, path in enumerate(photos) if number not in WIDE_PHOTOS]
    others += [next(data.glob(f"clips/sports/tennis/{name}*")) for name in CLOSE_CLIPS]
    return rows + [(each, "other", "", str(path)) for path in others for each in frames_of(path)]


def compare_recipes(rows, embeddings):
    """Five folds, with all frames of a match or a file on one side."""
    devices.configure_keras()
    from classifier.recipes import court_svm, quick

    head = build_head(Descriptions.of_facet(facets_preset()["court"]), shared_encoder())
    classes, ones = np.array([head.labels.index(row[1]) for row in rows]), np.ones(len(rows))
    families = np.unique([row[3] for row in rows], return_inverse=True)[1]
    examples = TrainingSet(head, embeddings, classes, ones, families, ones == 0, None)
    by_quick = quick.train(examples, QuickSettings(), None).second_opinions.argmax(axis=1)
    values = np.concatenate([court_features(None, row[0]) for row in rows])
    weights, by_svm = examples.balanced_weights() * SvmSettings().flexibility, classes * 0
    for fold in range(5):
        seen = examples.folds(5) != fold
        machines = court_svm.fit(values[seen], classes[seen], weights[seen])
        by_svm[~seen] = machines.margins(values[~seen]).argmax(axis=1)
    for name, given in (("court-svm", by_svm), ("quick", by_quick)):
        right = given == classes
        print(
            f"{name}: {right.sum()} of {len(rows)};",
            f"{right[classes == 0].sum()} of {(classes == 0).sum()} court frames",
        )


def fit_surface(data, frames, vectors):
    """The broadcasts' frames, the surface photos, and close-ups that say nothing of a surface."""
    paths = sorted(data.glob("photos/tennis_surfaces/*/*"))
    rows = [{"file": row[3], "surface": row[2] or "none"} for row in frames]
    rows += [{"file": str(path), "surface": path.parent.name} for path in paths]
    photos = shared_encoder().pictures([frames_of(path)[0] for path in paths])
    opinions = fit_facets.fit("surface", rows, np.concatenate([vectors, photos]))
    judged = [(row[2], *each) for row, each in zip(frames, opinions, strict=False) if row[2]]
    sure = [truth == label for truth, label, score in judged if score >= 0.75 and label != "none"]
    print(f"By match, of {len(judged)} broadcast frames: {len(sure)} labelled, {sum(sure)} rightly")


def check_clips(data):
    clips = sorted([*data.glob("clips/tennis_broadcast/*"), *data.glob("actions/tennis/*/*")])
    with tempfile.TemporaryDirectory() as folder:
        lines = Stack(Path(folder)).run("analyse", "--json", *clips).stdout.splitlines()
    tally = Counter()
    for path, report in zip(clips, map(json.loads, lines), strict=True):
        events = report["events"]
        tally.update(clips=1, tracked=bool(report["tracks"]))
        if truth := RALLIES.get(path.stem):
            hits = [event["start"] for event in events if event["label"] == "hit"]
            tally.update(strokes=len(truth[0]), hits=len(hits), right_hits=matched(hits, truth[0]))
            for event in events:
                if event["facet"] == "sound" and event["label"] not in ("hit", "background"):
                    print(f"  {event['label']} from {event['start']} to {event['end']}")
            ruled = [
                (e["label"], e["details"])
                for e in events
                if e["facet"] in ("rally", "tennis_event")
            ]
            print(f"{path.stem}: {len(truth[0])} strokes, {truth[1]}; found {ruled}")
    print(dict(tally))


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    frames = court_frames(folder)
    vectors = shared_encoder().pictures([row[0] for row in frames])
    if "--fit" in sys.argv:
        fit_facets.fit("court", [{"file": row[3], "court": row[1]} for row in frames], vectors)
        fit_surface(folder, frames, vectors)
    else:
        compare_recipes(frames, vectors)
        check_clips(folder)
