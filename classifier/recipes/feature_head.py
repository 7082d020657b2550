"""A linear head on features that are worked out from the footage, in blocks of different kinds."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import keras
import numpy as np

from classifier.arrays import Floats, Integers, Picture, batches_of
from classifier.recipes import features
from classifier.recipes.linear import fit_linear
from classifier.recipes.quick import with_network
from classifier.recipes.settings import CropSettings
from classifier.recipes.training import Monitor, Standing, Trained, TrainingSet

LOOKING_SHARE = 0.9
RIDGE, MOST_ROWS = 0.3, 1500


def train_on(
    prepare: Callable[[CropSettings, Picture], Floats],
    encoded: Sequence[int],
    measured: Sequence[int],
    examples: TrainingSet,
    settings: CropSettings,
    monitor: Monitor,
) -> Trained:
    """`encoded` and `measured` are the sizes of the blocks from the encoder, then of the rest."""
    blocks = [*encoded, *measured]

    def run(batch: Integers) -> list[Floats]:
        return [np.stack([prepare(settings, examples.picture_of(n)) for n in batch], axis=1)]

    def progress(share: float, seconds_left: float) -> None:
        monitor.progress(share * LOOKING_SHARE, "Looking at the examples")
        monitor.report(Standing([], (), [], seconds_left))

    rows = examples.labelled
    shapes = [(1, len(rows), sum(blocks))]
    (cached,) = features.cached(run, batches_of(rows, 1), shapes, monitor.folder, progress)
    values = cached[0].astype(np.float32)
    scales = _scales(np.split(values, np.cumsum(blocks)[:-1], axis=1), len(encoded), examples)
    no_opinion = np.zeros((len(rows), len(examples.taught)))
    head = fit_linear(examples, values * scales, no_opinion, settings, monitor, LOOKING_SHARE)
    dense = keras.layers.Dense(len(examples.taught), "softmax")
    network = keras.Sequential([keras.Input((sum(blocks),)), dense])
    dense.set_weights([head.weights * scales[:, None], head.biases])
    return replace(with_network(examples, network, monitor), second_opinions=head.second_opinions)


def _scales(blocks: list[Floats], encoded: int, examples: TrainingSet) -> Floats:
    """Gives each block a share of the variance, by how well it predicts the labels on its own."""
    rows = np.random.default_rng(0).permutation(len(examples.labelled))[:MOST_ROWS]
    groups = examples.groups[rows]
    truth = np.eye(len(examples.taught))[examples.targets[rows]]
    spreads = [_spread(block, evens=n < encoded) for n, block in enumerate(blocks)]
    skills = []
    for block, spread in zip(blocks, spreads, strict=True):
        centred = (block[rows] - block.mean(axis=0)) / spread
        # Ridge regression's errors, with each group left out in turn, have a closed form.
        inverse = np.linalg.inv(centred @ centred.T + 1 + RIDGE * np.eye(len(rows)))
        errors = np.linalg.solve(inverse * (groups[:, None] == groups), inverse @ truth)
        skills.append(max(1e-3, 1 - (errors**2).mean() / truth.var()) ** 3)
    shares = np.sqrt(np.array(skills) / sum(skills))
    return np.concatenate([a / b for a, b in zip(shares, spreads, strict=True)], dtype=np.float32)


def _spread(block: Floats, *, evens: bool) -> Floats:
    """Divided by this, the block's variance is one.

    A few of the encoder's features would dominate unless evened. In flow, the weak ones are noise.
    """
    variances = block.var(axis=0)
    evened = variances + np.median(variances) + 1e-12 if evens else np.ones_like(variances)
    return np.asarray(np.sqrt(evened * max((variances / evened).sum(), 1e-12)))
