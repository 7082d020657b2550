"""A facet's model: its labels' descriptions, and whatever a recipe learned on top of them.

The descriptions and prototypes say how likely a frame is to show any of the labels that had
examples. The recipe only shares that likelihood out, so all other answers keep working.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from classifier.arrays import Floats, Integers, Picture
from classifier.recipes.head import OTHER, Head
from classifier.recipes.learned import Learned

WORTH_A_NETWORK = 0.01
"""Below this likelihood a frame's share is too small to matter."""

PictureOf = Callable[[int], Picture]
Network = Callable[[Picture], Floats]


@dataclass(frozen=True)
class Model:
    described: Head
    learned: Learned | None = None
    network: Network | None = None
    """Decides among the learned labels from pixels, in place of `learned.decide`."""
    window: float | None = None
    """The seconds of video that the network watches at a time, if it takes clips."""
    merged: Mapping[str, str] = field(default_factory=dict)
    """Where learned labels went. One that is neither here nor described was retired."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.described.labels

    def probabilities(
        self,
        embeddings: Floats,
        picture_of: PictureOf,
        *,
        only_among_labels: bool = False,
        ruled_out: Collection[str] = (),
    ) -> Floats:
        """A column for each label, then `OTHER` and `NEUTRAL`."""
        embeddings = embeddings.astype(np.float32)
        odds = self.described.odds(embeddings)
        if self.learned:
            self._add_learned(
                odds, self.learned, embeddings, picture_of, only_among_labels, ruled_out
            )
        odds[:, [n for n, label in enumerate(self.labels) if label in ruled_out]] = 0
        odds[:, OTHER] += 1e-30
        probabilities: Floats = odds / odds.sum(axis=1, keepdims=True)
        return probabilities

    def as_arrays(self) -> dict[str, Any]:
        """All but the network, for use elsewhere. docs/training.md has the formula."""
        head, learned = self.described, self.learned
        arrays = {"weights": head.weights, "biases": head.biases, "columns": head.classes}
        if learned is None:
            return arrays
        kept, columns = self._columns(learned)
        classes = learned.prototype_classes
        return arrays | {
            "taught": columns,
            "taught_weights": learned.weights[:, kept],
            "taught_biases": learned.biases[kept],
            "trust": np.array(learned.trust),
            "pull_weights": learned.prototypes,
            "pull_biases": learned.prototype_biases,
            "pull_toward": np.column_stack([np.isin(classes, kept), classes == OTHER]).astype("f4"),
        }

    def _add_learned(
        self,
        odds: Floats,
        learned: Learned,
        embeddings: Floats,
        picture_of: PictureOf,
        every_frame: bool,
        ruled_out: Collection[str],
    ) -> None:
        kept, columns = self._columns(learned, ruled_out)
        near = np.exp(embeddings @ learned.prototypes.T + learned.prototype_biases)
        odds[:, OTHER] += near[:, learned.prototype_classes == OTHER].sum(axis=1)
        if not len(kept):
            return
        taught = np.unique(columns)
        together = odds[:, taught].sum(axis=1)
        together += near[:, np.isin(learned.prototype_classes, kept)].sum(axis=1)

        log_odds = np.full((len(odds), len(learned.labels)), -30.0)
        log_odds[:, kept] = np.log(odds[:, columns])
        shares = learned.decide(embeddings, log_odds)
        if self.network:
            elsewhere = odds.sum(axis=1) - odds[:, taught].sum(axis=1)
            wanted = every_frame | (together > WORTH_A_NETWORK * elsewhere)
            for row in np.flatnonzero(wanted):
                shares[row] = self.network(picture_of(int(row)))
        shares = shares[:, kept] + 1e-12
        odds[:, taught] = 0
        shares *= (together / shares.sum(axis=1))[:, None]
        odds += shares @ np.eye(odds.shape[1], dtype=np.float32)[columns]

    def _columns(
        self, learned: Learned, ruled_out: Collection[str] = ()
    ) -> tuple[Integers, Integers]:
        """The learned labels that are still in use, and the column of each."""
        now = [self.merged.get(label, label) for label in learned.labels]
        kept = [
            index
            for index, label in enumerate(now)
            if label in self.labels and label not in ruled_out
        ]
        return np.array(kept, int), np.array([self.labels.index(now[i]) for i in kept], int)
