"""Each recipe that makes a network, from examples to the served form."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from classifier.backbones.network import ServedNetwork
from classifier.media.samples import sample_file
from classifier.recipes.catalogue import RECIPES
from classifier.recipes.descriptions import Descriptions, build_head
from classifier.recipes.training import TrainingSet
from tests.footage import scene, shapes
from tests.photos import real_photos, vectors_near


class Monitor:
    def __init__(self, folder):
        self.folder, self.epochs = folder, []

    def progress(self, share, activity):
        assert 0 <= share <= 1

    def report(self, standing):
        self.epochs = list(standing.epochs)

    def save_checkpoint(self, content):
        pass

    def load_checkpoint(self):
        return None


def drawing(label, seed):
    shape = next(shapes(["red circle", "green triangle"][label]))
    return np.roll(shape, 4 * seed, axis=1)


def ball(label, seed):
    """The same frames for both labels, forward or backward. Only motion tells them apart."""
    frames = np.repeat(next(scene(seed, 1))[None], 16, axis=0)
    patch = np.random.default_rng(0).integers(0, 255, (8, 8, 3)).repeat(5, 0).repeat(5, 1)
    for index, frame in enumerate(frames):
        frame[30 + 5 * index : 70 + 5 * index, 60 + seed : 100 + seed] = patch
    return frames[:: 1 - 2 * label]


def still_clip(label, seed):
    return np.repeat(drawing(label, seed)[None], 16, axis=0)


@pytest.mark.parametrize(
    ("name", "changes", "make", "phases"),
    [
        ("crops", {}, drawing, {"Head"}),
        ("motion", {}, ball, {"Head"}),
        ("small-cnn", {"epochs": 15}, drawing, {"Network"}),
        ("spnet", {"epochs": 15}, still_clip, {"Sequence"}),
        ("court-svm", {}, drawing, {"Folds"}),
        (
            "vgg16-forest",
            {"trees": 20, "augmented_copies": 0, "fine_tune_epochs": 1},
            drawing,
            {"Head", "Last block", "Forest"},
        ),
    ],
)
def test_it_learns_and_is_served(name, changes, make, phases, encoder, tmp_path):
    recipe, monitor, classes = RECIPES[name], Monitor(tmp_path), np.arange(10) % 2
    settings = replace(recipe.defaults, **changes)
    described = build_head(Descriptions({"a": ["first"], "b": ["second"]}), encoder)
    vectors, ones = vectors_near(np.zeros(768), 10), np.ones(10)
    examples = TrainingSet(
        described, vectors, classes, ones, np.arange(10), ones == 0, lambda n: make(n % 2, n // 2)
    )

    files = {path.name: path for path in recipe.train(examples, settings, monitor).files}

    prepare = partial(recipe.prepare, settings)
    served = ServedNetwork(lambda name: files[name].read_bytes(), prepare, exact=recipe.is_exact)
    unseen = [make(label, 6) for label in (0, 1)]
    answers = np.array([served(each) for each in unseen])
    assert answers.argmax(axis=1).tolist() == [0, 1]
    assert {epoch.phase for epoch in monitor.epochs} == phases

    import keras

    saved = keras.saving.load_model(files["network.keras"])
    np.testing.assert_allclose(saved.predict_on_batch(prepare(unseen[0])), answers[:1], atol=0.05)


def test_the_papers_schedule_decays_and_drops_on_a_plateau(encoder, tmp_path):
    RECIPES["resnet50"].load()
    import keras

    from classifier.recipes.fitting import Fitting, Phase

    monitor, ones = Monitor(tmp_path), np.ones(20)
    described = build_head(Descriptions({"a": ["first"], "b": ["second"]}), encoder)
    examples = TrainingSet(described, ones, np.arange(20) % 2, ones, np.arange(20), ones == 0, None)
    paper = RECIPES["resnet50"].presets["paper"]
    fitting = Fitting(examples, paper, monitor, [Phase("Head", 8, paper.learning_rate)], [1, 1])
    stuck = keras.Sequential([keras.Input((1,)), keras.layers.Dense(2, "softmax", use_bias=False)])

    fitting.train(0, stuck, stuck.weights, np.zeros((1, 20, 1)))

    expected = [0.001 / (1 + 0.001 / 8 * step) * (0.3 if step > 5 else 1) for step in range(8)]
    assert [epoch.learning_rate for epoch in monitor.epochs] == pytest.approx(expected, rel=1e-5)


def test_the_backbones_know_a_basketball_by_imagenets_own_last_layer():
    RECIPES["spnet"].load()
    import keras

    from classifier.arrays import squashed
    from classifier.backbones import presets
    from classifier.backbones.checkpoint import Checkpoint
    from classifier.backbones.inception import inception
    from classifier.backbones.resnet import resnet_stages

    pictures = []
    for path in real_photos("basketball", 5):
        with path.open("rb") as file:
            pictures += sample_file(file).pictures
    resnet = keras.Sequential([*resnet_stages(), keras.layers.GlobalAveragePooling2D()])
    for network, preset in ((inception(), presets.INCEPTION_V3), (resnet, presets.RESNET50)):
        pooled = np.array(network(np.array([squashed(p, preset.picture_side) for p in pictures])))
        read = Checkpoint(preset).read
        classes = (pooled @ read("fc.weight").T + read("fc.bias")).argmax(axis=1)
        assert classes.tolist().count(430) >= 4


@pytest.mark.parametrize("families", [[7] * 20, [7] * 10 + [8] * 10, [7, 7, 8, 8] * 5])
def test_few_videos_still_leave_each_label_something_to_learn_from(families):
    classes, ones = np.arange(20) // 10, np.ones(20)
    examples = TrainingSet(None, ones, classes, ones, np.array(families), ones == 0, None)

    validates = examples.folds(10) == 1

    assert validates.any()
    assert set(classes[~validates]) == {0, 1}
