"""Strokes, actions and set pieces: each recipe through the commands, scored on val.

python -m benchmarks.recipes DATA_FOLDER [strokes actions cricket filter]
"""

import random
import shutil
import sys
import tempfile
from itertools import groupby
from pathlib import Path

from benchmarks.training import last_line, train_and_score
from tests.stack import Stack

PAPERS_PHOTOS = 77
SAME_INCIDENT_FRAMES = 500


def compare(stack, facet, folder, recipes):
    print(f"{folder.name}:", last_line(stack, facet, "examples", "import", folder))
    for recipe in recipes:
        train_and_score(stack, facet, recipe, folder / "val")


def gather(folder, parts):
    for part, paths in parts.items():
        for path in paths:
            (folder / part / path.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copy(path, folder / part / path.parent.name)
    return folder


def strokes(stack, data):
    photos = data / "photos/swim_strokes"
    compare(stack, "stroke", photos, ["crops", "vgg16-forest", "small-cnn"])
    few = random.Random(0).sample(sorted(photos.glob("train/*/*")), PAPERS_PHOTOS)
    folder = gather(stack.folder / "77 photos", {"train": few, "val": photos.glob("val/*/*")})
    compare(stack, "few", folder, ["crops", "vgg16-forest", "small-cnn"])


def actions(stack, data):
    for name in ("ice_hockey", "table_tennis"):
        compare(stack, name, data / "actions" / name, ["motion", "spnet"])


def cricket(stack, data):
    """By the run's own five-fold cross-validation, with nothing held out."""
    last_line(stack, "cricket", "examples", "import", data / "actions/cricket")
    stack.run("shell", "-c", "Example.objects.filter(facet__slug='cricket').update(split='train')")
    last_line(stack, "cricket", "train")
    script = "run = Run.objects.first(); print(run.recipe, run.standing['epochs'][-1])"
    print("cricket:", stack.run("shell", "-v0", "-c", script).stdout)


def incidents(folder):
    """A penalty's frames share a name. A free kick's have close numbers."""
    paths = sorted(folder.iterdir())
    if folder.name == "penalty":
        return [list(same) for _, same in groupby(paths, lambda path: path.name.split("_frame")[0])]
    groups = [[paths[0]]]
    for path in paths[1:]:
        if int(path.stem) - int(groups[-1][-1].stem) > SAME_INCIDENT_FRAMES:
            groups.append([])
        groups[-1].append(path)
    return groups


def similarity_filter(stack, data):
    parts = {"train": [], "val": []}
    for label in ("penalty", "free_kick"):
        for number, paths in enumerate(incidents(data / "photos/football_events" / label)):
            parts["val" if number % 3 == 1 else "train"] += paths
    sets = {"kicks": gather(stack.folder / "kicks", parts), "stroke": data / "photos/swim_strokes"}
    for facet, folder in sets.items():
        last_line(stack, facet, "examples", "import", folder)
        for recipe in (["vgg16-forest"], ["resnet50", "--preset", "frozen"]):
            for reading in ([], ["--filter", "within"], ["--filter", "against"]):
                plain = ["--set", "augmented_copies=0"]
                made = last_line(stack, facet, "train", "--recipe", *recipe, *plain, *reading)
                right = round((made["accuracy"] or 0) * made["held_out"])
                result = f"from {made['examples']}: {right} of {made['held_out']}"
                print(facet, recipe[0], *reading[1:], result, flush=True)


PARTS = {"strokes": strokes, "actions": actions, "cricket": cricket, "filter": similarity_filter}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for name in sys.argv[2:] or PARTS:
            PARTS[name](Stack(Path(temporary)), Path(sys.argv[1]).resolve())
