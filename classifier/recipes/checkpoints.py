"""Where a network's training stands, as plain arrays that another worker can carry on from."""

import io
import json
from dataclasses import astuple, dataclass, field
from typing import Self

import numpy as np

from classifier.arrays import Floats
from classifier.recipes.training import Epoch

LISTS = ("weights", "optimizer", "best")


@dataclass
class Checkpoint:
    epochs: list[Epoch] = field(default_factory=list)
    weights: list[Floats] = field(default_factory=list)
    optimizer: list[Floats] = field(default_factory=list)
    best: list[Floats] = field(default_factory=list)
    """The weights after the epoch that did best in validation."""

    def to_bytes(self) -> bytes:
        arrays = {f"{name}/{n}": a for name in LISTS for n, a in enumerate(getattr(self, name))}
        buffer = io.BytesIO()
        np.savez(buffer, epochs=json.dumps([astuple(epoch) for epoch in self.epochs]), **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content)) as arrays:
            lists = ([arrays[k] for k in arrays if k.startswith(f"{name}/")] for name in LISTS)
            return cls([Epoch(*values) for values in json.loads(arrays["epochs"].item())], *lists)
