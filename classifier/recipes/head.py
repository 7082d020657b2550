"""Scores embeddings against what labels look like."""

from dataclasses import dataclass

import numpy as np

from classifier.arrays import Floats, Integers

OTHER = -2
"""The column for pictures that fit none of the labels."""
NEUTRAL = -1
"""The column for pictures that are no evidence either way, such as titles."""


@dataclass(frozen=True)
class Head:
    """Scores embeddings against prototypes. A class scores as its best-matching prototypes do."""

    labels: tuple[str, ...]
    weights: Floats
    """Prototypes x embedding width."""
    biases: Floats
    classes: Integers
    """Each prototype's column: a label's index, `OTHER` or `NEUTRAL`."""

    def __post_init__(self) -> None:
        if not len(self.weights) == len(self.biases) == len(self.classes):
            raise ValueError("A head needs one bias and one class for each prototype.")

    def odds(self, embeddings: Floats) -> Floats:
        """A column for each label, then `OTHER` and `NEUTRAL`."""
        membership = np.eye(len(self.labels) + 2, dtype=np.float32)[self.classes]
        odds: Floats = np.exp(embeddings @ self.weights.T + self.biases) @ membership
        return odds
