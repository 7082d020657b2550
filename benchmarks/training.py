"""The recipes on the 14 sports, through the commands: accuracy, and time against plain training.

python -m benchmarks.training DATA_FOLDER [--folder KEPT] [--recipes quick resnet50:paper ...]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

import numpy as np

from classifier.backbones import devices
from tests.stack import Stack

PAPER_EPOCHS, BATCH_SIZE = 100, 32


def last_line(stack, facet, *arguments):
    return json.loads(stack.run(*arguments, "--facet", facet, "--json").stdout.splitlines()[-1])


def train_and_score(stack, facet, recipe, folder):
    """`recipe` is NAME or NAME:PRESET. Gives the scores, and the seconds that training took."""
    name, _, preset = recipe.partition(":")
    began = time.perf_counter()
    trained = last_line(stack, facet, "train", "--recipe", name, "--preset", preset or "default")
    seconds = time.perf_counter() - began
    scored = last_line(stack, facet, "evaluate", folder, "--model", trained["version"])
    right, count = np.trace(scored["confusion"]), np.sum(scored["confusion"])
    print(
        f"{recipe}: {right} of {count}, {scored['accuracy']:.1%}, in {seconds:.0f} s; "
        f"its own score {trained['accuracy']} on {trained['held_out']}",
        flush=True,
    )
    return scored["scores"], seconds


def whole_network_epoch(pictures):
    """Seconds for one epoch of backpropagation through all of ResNet50, without any loading."""
    devices.configure_keras()
    import keras

    network = keras.applications.ResNet50(weights=None, classes=14)
    network.compile(keras.optimizers.SGD(0.001, 0.9), "sparse_categorical_crossentropy")
    random = np.random.default_rng(0)
    batch = (
        random.random((BATCH_SIZE, 224, 224, 3), np.float32),
        random.integers(14, size=BATCH_SIZE),
    )
    network.train_on_batch(*batch)
    began = time.perf_counter()
    for _ in range(pictures // BATCH_SIZE):
        network.train_on_batch(*batch)
    return time.perf_counter() - began


def measure(stack, photos, recipes):
    print(last_line(stack, "sport", "examples", "import", photos))
    for recipe in recipes:
        scores, seconds = train_and_score(stack, "sport", recipe, photos / "val")
        for each in scores:
            print(
                f"  {each['label']:15}", *(f"{each[k]:.2f}" for k in ("precision", "recall", "f1"))
            )
        if recipe == "resnet50":
            epoch = whole_network_epoch(len([*photos.glob("train/*/*")]))
            print(
                f"a whole epoch: {epoch:.0f} s; {PAPER_EPOCHS * epoch / seconds:.0f} times sooner"
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--folder", type=Path, help="Keeps the imported examples for another time.")
    parser.add_argument("--recipes", nargs="+", default=["quick", "resnet50", "resnet50:paper"])
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(arguments.folder or Path(folder))
        measure(stack, arguments.data.resolve() / "photos/sports14", arguments.recipes)
