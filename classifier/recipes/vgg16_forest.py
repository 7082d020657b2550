"""The swimming paper's hybrid: VGG16's features, optionally fine-tuned, into a random forest."""

import time
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import layers, ops
from sklearn.ensemble import RandomForestClassifier

from classifier.arrays import Floats, Integers, batches_of
from classifier.backbones.vgg import vgg_parts
from classifier.recipes import features
from classifier.recipes.fitting import Fitting, Phase
from classifier.recipes.quick import with_network
from classifier.recipes.settings import ForestSettings
from classifier.recipes.training import Monitor, Trained, TrainingSet

ROUNDS = 10
DEEPEST = 24


def train(examples: TrainingSet, settings: ForestSettings, monitor: Monitor) -> Trained:
    monitor.progress(0, "Loading VGG16")
    phases = [Phase("Head", 10, 1e-3), Phase("Last block", settings.fine_tune_epochs, 1e-5)]
    phases = phases if settings.fine_tune_epochs else []
    fitting = Fitting(examples, settings, monitor, phases, settings.cost(len(examples.labelled)))
    lower, top = vgg_parts()
    pixels = keras.Input(lower.input_shape[1:])
    before_top = lower(pixels)
    maps, *earlier = features.picture_features(
        keras.Model(pixels, [top(before_top), *[before_top] * bool(phases)]),
        examples,
        views=1,
        augmented_copies=settings.augmented_copies,
        flip=True,
        folder=monitor.folder,
        progress=fitting.preparing,
    )
    if phases:
        maps = _fine_tune(fitting, top, maps, earlier[0], len(examples.taught))
    trees = _grow(fitting, examples, maps.reshape(*maps.shape[:2], -1), settings.trees)
    voted = _as_layers(layers.Flatten()(top(before_top)), trees)
    return with_network(examples, keras.Model(pixels, voted), monitor)


def _fine_tune(
    fitting: Fitting, top: keras.Model, maps: Floats, earlier: Floats, labels: int
) -> Floats:
    """Trains the last block under a head that is then thrown away. Gives its new output."""
    steps = [layers.GlobalAveragePooling2D(), features.standardising(maps[0].mean(axis=(1, 2)))]
    steps += [layers.Dropout(0.5), layers.Dense(labels, "softmax")]
    head = keras.Sequential([keras.Input(maps.shape[2:]), *steps])
    fitting.train(0, head, head.weights, maps)
    top.trainable, variables = True, [*head.weights, *top.weights]
    model = keras.Sequential([keras.Input(earlier.shape[2:]), top, head])
    fitting.train(1, model, variables, earlier)
    fitting.load_best(variables)
    top.trainable, tuned = False, np.empty_like(maps)
    for copy in range(len(maps)):
        for rows in batches_of(np.arange(maps.shape[1]), features.BATCH_SIZE):
            fitting.progress(3, 0, "Running the tuned layers")
            tuned[copy, rows] = top.predict_on_batch(earlier[copy, rows])
    return tuned


def _grow(fitting: Fitting, examples: TrainingSet, values: Floats, trees: int) -> Sequence[Any]:
    """In rounds, which the curves show as epochs."""
    forest = RandomForestClassifier(max_depth=DEEPEST, n_jobs=-1, warm_start=True, random_state=0)
    copies, rows = len(values), np.arange(values.shape[1])
    # Weightless rows aren't learned from, but keep every label's column in place.
    weights = examples.balanced_weights() * np.isin(rows, fitting.fitted)
    inputs = values.reshape(-1, values.shape[2]).astype(np.float32)
    for done in range(ROUNDS):
        fitting.progress(-1, done / ROUNDS, "Growing the forest")
        began, forest.n_estimators = time.monotonic(), trees * (done + 1) // ROUNDS
        forest.fit(inputs, np.tile(examples.targets, copies), np.tile(weights, copies))
        left = (time.monotonic() - began) * (ROUNDS - done - 1)
        fitting.note_round("Forest", forest.predict_proba(inputs[rows]), left)
    return [each.tree_ for each in forest.estimators_]


def _as_layers(values: Any, trees: Sequence[Any]) -> Any:
    """The forest as look-up tables, so that it is saved and served like any network."""
    roots: Integers = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    rules, votes = [], []
    for root, tree in zip(roots, trees, strict=True):
        itself, is_leaf = np.arange(tree.node_count), tree.children_left < 0
        sides = [
            root + np.where(is_leaf, itself, s) for s in (tree.children_left, tree.children_right)
        ]
        rules.append(np.column_stack([np.maximum(tree.feature, 0), tree.threshold, *sides]))
        votes.append(tree.value[:, 0] / tree.value[:, 0].sum(axis=1, keepdims=True))

    def table(parts: list[Floats]) -> keras.Layer:
        rows = np.concatenate(parts).astype(np.float32)
        return layers.Embedding(*rows.shape, weights=rows, trainable=False)

    start = layers.Dense(len(trees), trainable=False)
    nodes, rule_of = start(values[:, :1]), table(rules)
    start.set_weights([np.zeros((1, len(trees))), roots])
    for _ in range(max(tree.max_depth for tree in trees)):
        rule = rule_of(ops.cast(nodes, "int32"))
        asked = ops.take_along_axis(values, ops.cast(rule[..., 0], "int32"), axis=1)
        nodes = ops.where(ops.less_equal(asked, rule[..., 1]), rule[..., 2], rule[..., 3])
    return layers.GlobalAveragePooling1D()(table(votes)(ops.cast(nodes, "int32")))
