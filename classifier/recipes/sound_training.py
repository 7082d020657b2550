"""What the sound recipes share: their examples, and a run in folds."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from classifier.analysis.sound.frames import Frames
from classifier.analysis.sound.model import telling_seconds
from classifier.arrays import Floats, Integers
from classifier.recipes.listeners import Listener
from classifier.recipes.training import (
    Epoch,
    Monitor,
    Standing,
    confusion_of,
    deal_folds,
    loss_and_accuracy,
)

MOST_SECONDS = 12_000
FOLDS = 3


@dataclass(frozen=True)
class SoundSet:
    labels: tuple[str, ...]
    """Those with examples."""
    sounds: Sequence[Frames]
    targets: Integers
    families: Integers
    shipped_as: Mapping[str, str]
    """For each shipped label that is still in use, the label that it is here."""


@dataclass(frozen=True)
class TrainedListener:
    listener: Listener
    second_opinions: Floats
    """For each example, a choice among the set's labels by a fit that never saw it."""


Fit = Callable[[Frames, Sequence[str], Callable[[], None]], Listener]
"""From seconds of sound, the label of each, and something to call now and then."""


def train_in_folds(fit: Fit, examples: SoundSet, monitor: Monitor) -> TrainedListener:
    """The curves show each fold as an epoch."""
    most = max(1, MOST_SECONDS // len(examples.sounds))
    telling = [telling_seconds(sound)[:most] for sound in examples.sounds]
    owners = np.repeat(np.arange(len(telling)), [*map(len, telling)])
    seconds, targets = np.concatenate(telling), examples.targets
    names = np.array(examples.labels)[targets[owners]]
    folds, began = deal_folds(examples.families, targets, FOLDS), time.monotonic()
    opinions = np.full((len(targets), len(examples.labels)), 1 / len(examples.labels))
    epochs: list[Epoch] = []

    def fitted(rows: Integers, done: int) -> Listener:
        def tick() -> None:
            monitor.progress(done / (FOLDS + 1), "Training")

        return fit(seconds[rows], names[rows].tolist(), tick)

    for fold in range(FOLDS):
        unseen = folds == fold
        if not unseen.any() or len(np.unique(targets[~unseen])) < len(examples.labels):
            continue
        listener = fitted(np.flatnonzero(~unseen[owners]), fold)
        columns = [listener.labels.index(label) for label in examples.labels]
        scores = np.zeros_like(opinions)
        np.add.at(scores, owners, listener.probabilities(seconds)[:, columns] + 1e-9)
        scores /= scores.sum(axis=1, keepdims=True)
        opinions[unseen] = scores[unseen]
        fits = (loss_and_accuracy(scores[rows], targets[rows]) for rows in (~unseen, unseen))
        epochs.append(Epoch("Folds", *next(fits), *next(fits), 0))
        judged = folds <= fold
        confusion = confusion_of(targets[judged], opinions[judged].argmax(axis=1), len(columns))
        left = (time.monotonic() - began) / (fold + 1) * (FOLDS - fold)
        monitor.report(Standing(epochs, examples.labels, confusion, left))
    return TrainedListener(fitted(np.arange(len(seconds)), FOLDS), opinions)
