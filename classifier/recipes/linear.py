"""A linear head with a Gaussian prior, fitted beside its own cross-validation."""

import time
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
from keras import ops

from classifier.arrays import Floats, softmax
from classifier.recipes.settings import QuickSettings
from classifier.recipes.training import (
    Epoch,
    Monitor,
    Standing,
    TrainingSet,
    confusion_of,
    loss_and_accuracy,
)

FOLDS = 5
COMPONENTS = 256
LEARNING_RATE = 0.2
ROWS_AN_EPOCH, LEAST_STEPS, MOST_STEPS = 6000, 2, 8
"""A small set takes more steps to converge, and they cost less."""
BIAS_SPREAD, TRUST_SPREAD = 5.0, 0.1


@dataclass(frozen=True)
class Linear:
    weights: Floats
    biases: Floats
    trust: float
    second_opinions: Floats


class Corrections(keras.Model):  # type: ignore[misc]
    """One head for each fold and a last one for all rows, side by side. All start at no change."""

    def __init__(self, spreads: Floats, labels: int, fits_trust: bool) -> None:
        super().__init__(dtype="float32")
        self.spreads = spreads.astype(np.float32)
        self.kernel = self.add_weight((len(spreads), FOLDS + 1, labels), "zeros")
        self.bias = self.add_weight((FOLDS + 1, labels), "zeros")
        self.log_trust = self.add_weight((FOLDS + 1, 1), "zeros", trainable=fits_trust)
        self.built = True

    def call(self, inputs: tuple[Any, Any]) -> Any:
        components, log_odds = inputs
        # A Gaussian prior around the descriptions, which only enough examples can outweigh.
        penalty = ops.sum(ops.square(self.kernel / self.spreads[:, None, None]))
        penalty += ops.sum(ops.square(self.bias / BIAS_SPREAD))
        self.add_loss((penalty + ops.sum(ops.square(self.log_trust / TRUST_SPREAD))) / 2)
        corrections = ops.einsum("nd,dkc->nkc", components, self.kernel) + self.bias
        return ops.exp(self.log_trust) * log_odds[:, None] + corrections


def fit_linear(
    examples: TrainingSet,
    values: Floats,
    log_odds: Floats,
    settings: QuickSettings,
    monitor: Monitor | None,
    share_before: float = 0,
    *,
    fits_trust: bool = False,
) -> Linear:
    """`values` has a row for each labelled one, about a unit long.

    The head corrects `log_odds`, and with `fits_trust` scales them.
    """
    labels, targets = examples.taught_labels, examples.targets
    weights, folds = examples.balanced_weights(), examples.folds(FOLDS)
    centre = weights @ values / weights.sum()
    centred = values - centre
    axes, scales = _whitening(centred)
    inputs = (centred @ (axes / scales), log_odds.astype(np.float32))

    steps = min(max(ROWS_AN_EPOCH // len(targets), LEAST_STEPS), MOST_STEPS)
    model = Corrections(settings.flexibility * scales, len(labels), fits_trust)
    schedule = keras.optimizers.schedules.CosineDecay(LEARNING_RATE, settings.epochs * steps)
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True, reduction="sum")
    model.compile(keras.optimizers.Adam(schedule, beta_1=0.8), loss, jit_compile=False)
    repeated = np.repeat(targets[:, None], FOLDS + 1, axis=1)
    seen = weights[:, None] * (folds[:, None] != np.arange(FOLDS + 1))
    epochs: list[Epoch] = []
    for epoch in range(1, settings.epochs + 1):
        began, rate = time.monotonic(), float(model.optimizer.learning_rate)
        for _ in range(steps):
            model.train_on_batch(inputs, repeated, seen)
        logits = ops.convert_to_numpy(model(inputs))
        fitted = softmax(logits[:, FOLDS])
        unseen = softmax(logits[np.arange(len(targets)), folds])
        scores = (*loss_and_accuracy(fitted, targets), *loss_and_accuracy(unseen, targets))
        epochs.append(Epoch("Head", *scores, rate))
        left = (time.monotonic() - began) * (settings.epochs - epoch)
        confusion = confusion_of(targets, unseen.argmax(axis=1), len(labels))
        if monitor:
            monitor.progress(
                share_before + (1 - share_before) * epoch / settings.epochs, "Training"
            )
            monitor.report(Standing(epochs, labels, confusion, left))

    kernel, bias, log_trust = map(np.array, (model.kernel, model.bias, model.log_trust))
    final = (axes / scales) @ kernel[:, FOLDS]
    return Linear(final, bias[FOLDS] - centre @ final, float(np.exp(log_trust[FOLDS, 0])), unseen)


def _whitening(centred: Floats) -> tuple[Floats, Floats]:
    """The main axes and their scales. Along them, a few dozen steps are enough."""
    sample = centred[:: len(centred) // 4000 + 1]
    count = min(COMPONENTS, *sample.shape)
    if len(sample) < sample.shape[1]:
        _, spreads, rows = np.linalg.svd(sample, full_matrices=False)
        variances, axes = spreads[::-1] ** 2 / len(sample), rows[::-1].T
    else:
        variances, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    return axes[:, -count:], np.sqrt(np.maximum(variances[-count:], 0) + 0.003)
