"""Support vector machines with an RBF kernel, as plain arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from classifier.arrays import Floats, Integers


@dataclass(frozen=True)
class Machines:
    """Several yes-or-no questions that share their support vectors."""

    scale: Floats
    """Of each feature, so that the kernel is exp(-distance squared)."""
    support: Floats
    support_classes: Integers
    weights: Floats
    """Support vectors x questions."""
    biases: Floats

    def margins(self, values: Floats) -> Floats:
        centre = self.support.mean(axis=0, dtype=np.float32)
        asked, support = ((each - centre) * self.scale for each in (values, self.support))
        distances = (asked**2).sum(axis=1)[:, None] - 2 * asked @ support.T + (support**2).sum(1)
        return np.asarray(np.exp(-distances) @ self.weights + self.biases)


def scale_for(values: Floats, narrowness: float) -> Floats:
    spread = values.std(axis=0) + 1e-6
    return np.asarray(np.sqrt(narrowness / values.shape[1]) / spread, np.float32)


def fit_machines(
    values: Floats,
    classes: Integers,
    weights: Floats,
    questions: Sequence[tuple[int, Sequence[int]]],
    scale: Floats,
    tick: Callable[[], None] = lambda: None,
) -> Machines:
    """A question tells one class from some others. A row's weight is its cost when wrong."""
    from sklearn.svm import SVC

    found, biases = np.zeros((len(values), len(questions)), np.float32), []
    for column, (yes, no) in enumerate(questions):
        tick()
        rows = np.flatnonzero(np.isin(classes, [yes, *no]))
        machine = SVC(gamma=1).fit(values[rows] * scale, classes[rows] == yes, weights[rows])
        found[rows[machine.support_], column] = machine.dual_coef_[0]
        biases.append(machine.intercept_[0])
    kept = found.any(axis=1)
    return Machines(scale, values[kept], classes[kept], found[kept], np.array(biases, np.float32))
