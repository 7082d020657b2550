"""What examples add to a facet's descriptions, as plain arrays."""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from classifier.arrays import Floats, Integers, softmax
from classifier.errors import ExplainedError

FORMAT = 1


@dataclass(frozen=True)
class Learned:
    labels: tuple[str, ...]
    """Those that had examples."""
    prototypes: Floats
    """Each draws pictures that are like some examples away from the descriptions."""
    prototype_biases: Floats
    prototype_classes: Integers
    """An index into `labels`, or `OTHER`."""
    weights: Floats
    """Embedding width x labels."""
    biases: Floats
    trust: float
    """How much the descriptions count in choosing among `labels`."""

    def decide(self, embeddings: Floats, log_odds: Floats) -> Floats:
        """Chooses among `labels`, given the log odds that their descriptions have."""
        return softmax(self.trust * log_odds + embeddings @ self.weights + self.biases)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez(buffer, format=FORMAT, **vars(self))
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            if arrays["format"] > FORMAT:
                raise ExplainedError("A newer Sideline made this model. Upgrade to use it.")
            stored = {field.name: arrays[field.name] for field in fields(cls)}
        stored["labels"], stored["trust"] = tuple(stored["labels"].tolist()), float(stored["trust"])
        return cls(**stored)
