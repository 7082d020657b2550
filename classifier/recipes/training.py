"""What every recipe is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from classifier.arrays import Floats, Integers, Picture
from classifier.recipes.head import Head
from classifier.recipes.learned import Learned


@dataclass(frozen=True)
class TrainingSet:
    """A row for each frame. A photo has one, and a clip several. Held-out ones are not here."""

    described: Head
    embeddings: Floats
    classes: Integers
    """An index into the described labels, or `OTHER`."""
    shares: Floats
    """The frames of one example share a weight of one."""
    families: Integers
    """Rows of one family are too alike to be on different sides of a split."""
    for_tuning: NDArray[np.bool]
    """Rows that the data set's makers set aside for choosing an epoch."""
    picture_of: Callable[[int], Picture]
    """For a recipe that watches, each example is one row, and this gives its clip."""

    def __post_init__(self) -> None:
        columns = (self.classes, self.shares, self.families, self.for_tuning)
        if any(len(column) != len(self.embeddings) for column in columns):
            raise ValueError("A training set needs one of each value for each row.")

    @property
    def labelled(self) -> Integers:
        return np.flatnonzero(self.classes >= 0)

    @property
    def taught(self) -> Integers:
        return np.unique(self.classes[self.labelled])

    @property
    def taught_labels(self) -> tuple[str, ...]:
        return tuple(self.described.labels[index] for index in self.taught)

    @property
    def targets(self) -> Integers:
        """For the labelled rows, an index into `taught`."""
        return np.searchsorted(self.taught, self.classes[self.labelled])

    def balanced_weights(self) -> Floats:
        """For the labelled rows. Each label weighs the same, and an example one on average."""
        shares, targets = self.shares[self.labelled], self.targets
        totals = np.bincount(targets, shares)
        return np.asarray(shares * (totals.mean() / totals)[targets], np.float32)

    @property
    def groups(self) -> Integers:
        """For the labelled rows."""
        return groups_of(self.families[self.labelled], self.targets)

    def folds(self, count: int) -> Integers:
        """For the labelled rows."""
        return deal_folds(self.families[self.labelled], self.targets, count)


def groups_of(families: Integers, targets: Integers) -> Integers:
    """What validation keeps together: families, where there are enough.

    A label that comes from one video can only be validated within that video.
    """
    families_of = np.bincount(np.unique([targets, families], axis=1)[0])
    return np.where(families_of[targets] > 1, families, -1 - np.arange(len(targets)))


def deal_folds(families: Integers, targets: Integers, count: int) -> Integers:
    """Deals whole groups out in turn, label by label."""
    groups = groups_of(families, targets)
    _, firsts, group = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(firsts))
    order = np.lexsort((shuffled, targets[firsts]))
    return np.asarray(np.argsort(order) % count)[group]


@dataclass(frozen=True)
class Epoch:
    phase: str
    loss: float
    accuracy: float
    validation_loss: float
    validation_accuracy: float
    learning_rate: float


@dataclass(frozen=True)
class Standing:
    """A run so far. Its validation rows come from the training set."""

    epochs: list[Epoch]
    labels: tuple[str, ...]
    confusion: list[list[int]]
    seconds_left: float


class Monitor(Protocol):
    """Any of these calls may raise, to stop the run."""

    @property
    def folder(self) -> Path:
        """For caches. A run that resumes on the same computer finds them again."""

    def progress(self, share: float, activity: str) -> None: ...

    def report(self, standing: Standing) -> None: ...

    def save_checkpoint(self, content: bytes) -> None: ...

    def load_checkpoint(self) -> bytes | None: ...


@dataclass(frozen=True)
class Trained:
    learned: Learned
    second_opinions: Floats
    """For each labelled row, a choice among the taught labels by a fit that never saw it."""
    files: list[Path] = field(default_factory=list)


def loss_and_accuracy(probabilities: Floats, targets: Integers) -> tuple[float, float]:
    right = probabilities[np.arange(len(targets)), targets]
    loss = -np.log(np.maximum(right, 1e-7)).mean()
    return float(loss), float((probabilities.argmax(axis=1) == targets).mean())


def confusion_of(targets: Integers, predicted: Integers, size: int) -> list[list[int]]:
    counts = np.bincount(targets * size + predicted, minlength=size * size)
    return [row.tolist() for row in counts.reshape(size, size)]
