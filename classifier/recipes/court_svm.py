"""The tennis paper's shot classifier: dominant colour, white pixels and Hough lines into an SVM."""

from dataclasses import replace

import keras
import numpy as np
from keras import layers, ops

from classifier.arrays import Floats, Integers, softmax
from classifier.recipes.inputs import court_features
from classifier.recipes.quick import with_network
from classifier.recipes.settings import SvmSettings
from classifier.recipes.svm import Machines, fit_machines, scale_for
from classifier.recipes.training import (
    Epoch,
    Monitor,
    Standing,
    Trained,
    TrainingSet,
    confusion_of,
    loss_and_accuracy,
)

FOLDS, NARROWNESS, SHARPNESS = 5, 0.5, 2.0


def train(examples: TrainingSet, settings: SvmSettings, monitor: Monitor) -> Trained:
    described = []
    for done, row in enumerate(examples.labelled.tolist()):
        monitor.progress(0.8 * done / len(examples.labelled), "Looking for lines")
        described.append(court_features(settings, examples.picture_of(row)))
    values, targets, labels = np.concatenate(described), examples.targets, examples.taught_labels
    weights, folds = examples.balanced_weights() * settings.flexibility, examples.folds(FOLDS)
    opinions, epochs = np.full((len(values), len(labels)), 1 / len(labels)), []
    for fold in np.unique(folds):
        monitor.progress(0.8 + 0.2 * fold / FOLDS, "Training")
        seen = folds != fold
        if len(np.unique(targets[seen])) == len(labels):
            scores = softmax(
                SHARPNESS * fit(values[seen], targets[seen], weights[seen]).margins(values)
            )
            opinions[~seen] = scores[~seen]
            fits = [loss_and_accuracy(scores[rows], targets[rows]) for rows in (seen, ~seen)]
            epochs.append(Epoch("Folds", *fits[0], *fits[1], 0))
    confusion = confusion_of(targets, opinions.argmax(axis=1), len(labels))
    monitor.report(Standing(epochs, labels, confusion, 0))
    network = _as_network(fit(values, targets, weights))
    return replace(with_network(examples, network, monitor), second_opinions=opinions)


def fit(values: Floats, targets: Integers, weights: Floats) -> Machines:
    """Each label against the rest."""
    labels = range(targets.max() + 1)
    questions = [(yes, [no for no in labels if no != yes]) for yes in labels]
    return fit_machines(values, targets, weights, questions, scale_for(values, NARROWNESS))


def _as_network(machines: Machines) -> keras.Model:
    """So that it is saved and served like any other."""
    support, values = machines.support * machines.scale, keras.Input(machines.scale.shape)
    scaling, nearness = (
        layers.Dense(len(machines.scale), use_bias=False),
        layers.Dense(len(support)),
    )
    voting, scaled = layers.Dense(len(machines.biases), "softmax"), scaling(values)
    kernel = ops.exp(nearness(scaled) - ops.sum(ops.square(scaled), axis=1, keepdims=True))
    network = keras.Model(values, voting(kernel))
    scaling.set_weights([np.diag(machines.scale)])
    nearness.set_weights([2 * support.T, -(support**2).sum(axis=1)])
    voting.set_weights([SHARPNESS * machines.weights, SHARPNESS * machines.biases])
    return network
