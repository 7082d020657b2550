"""The swimming paper's small network, trained from nothing."""

import keras
import numpy as np
from keras import layers

from classifier.arrays import Floats, Integers, batches_of
from classifier.recipes import features
from classifier.recipes.fitting import Fitting, Phase
from classifier.recipes.inputs import SMALL_SIDE, small_picture
from classifier.recipes.quick import with_network
from classifier.recipes.settings import SmallCnnSettings
from classifier.recipes.training import Monitor, Trained, TrainingSet

PICTURE = (SMALL_SIDE, SMALL_SIDE, 3)


def train(examples: TrainingSet, settings: SmallCnnSettings, monitor: Monitor) -> Trained:
    rows, phases = examples.labelled, [Phase("Network", settings.epochs, settings.learning_rate)]
    fitting = Fitting(examples, settings, monitor, phases, settings.cost(len(rows)))

    def read(batch: Integers) -> list[Floats]:
        return [np.stack([small_picture(settings, examples.picture_of(n)) for n in batch], axis=1)]

    shapes = [(1, len(rows), *PICTURE)]
    (pixels,) = features.cached(
        read, batches_of(rows, 64), shapes, monitor.folder, fitting.preparing
    )
    steps = [keras.Input(PICTURE), layers.Rescaling(1 / 127.5, offset=-1)]
    for filters in (32, 32, 64):
        steps += [layers.Conv2D(filters, 3, activation="relu"), layers.MaxPooling2D()]
    steps += [layers.Flatten(), layers.Dense(64, "relu"), layers.Dropout(settings.dropout)]
    network = keras.Sequential([*steps, layers.Dense(len(examples.taught), "softmax")])
    changes = [features.augmentation(flip=True, seed=0)] if settings.augment else []
    fitting.train(
        0, keras.Sequential([keras.Input(PICTURE), *changes, network]), network.weights, pixels
    )
    fitting.load_best(network.weights)
    return with_network(examples, network, monitor)
