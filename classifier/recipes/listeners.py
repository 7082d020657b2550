"""What the sound recipes make: something that gives each second of sound a class."""

import io
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from scipy.special import expit, logsumexp

from classifier.analysis.sound.features import blocks, sequences, summaries
from classifier.analysis.sound.frames import Frames
from classifier.arrays import Floats, softmax
from classifier.errors import ExplainedError
from classifier.recipes.svm import Machines

FORMAT = 1
MARGIN_TO_LOG_ODDS = 3.5
FRAMES_WORTH_ONE = 12
"""Neighbouring frames say much the same, so their evidence is divided by this."""


@dataclass(frozen=True)
class SvmTree(Machines):
    """Asks "is it this one?" of each label in turn. What is left is the last."""

    labels: tuple[str, ...]

    def probabilities(self, seconds: Frames) -> Floats:
        margins = np.concatenate([self.margins(summaries(block)) for block in blocks(seconds)])
        yes = np.column_stack([expit(MARGIN_TO_LOG_ODDS * margins), np.ones(len(margins))])
        reached = np.cumprod(np.column_stack([yes[:, -1], 1 - yes[:, :-1]]), axis=1)
        return np.asarray(reached * yes)


@dataclass(frozen=True)
class HmmBank:
    """A Gaussian-mixture HMM for each label. Arrays are labels x states x mixtures x features."""

    labels: tuple[str, ...]
    starts: Floats
    transitions: Floats
    mixtures: Floats
    means: Floats
    variances: Floats

    def probabilities(self, seconds: Frames) -> Floats:
        scores = np.concatenate([self.best_paths(sequences(block)) for block in blocks(seconds)])
        return softmax(scores / FRAMES_WORTH_ONE)

    def best_paths(self, observed: Floats) -> Floats:
        """Viterbi's log probability for each sequence and label, for all of them at once."""
        width = self.means.shape[-1]
        means, precisions = self.means.reshape(-1, width), 1 / self.variances.reshape(-1, width)
        constant = (np.log(2 * np.pi / precisions) + means**2 * precisions).sum(axis=1)
        fits = observed @ (means * precisions).T - (observed**2 @ precisions.T + constant) / 2
        fits = fits.reshape(*observed.shape[:2], *self.mixtures.shape)
        emissions = logsumexp(fits + np.log(self.mixtures + 1e-12), axis=-1)
        best, steps = (
            np.log(self.starts + 1e-12) + emissions[:, 0],
            np.log(self.transitions + 1e-12),
        )
        for frame in range(1, observed.shape[1]):
            best = (best[..., None] + steps).max(axis=2) + emissions[:, frame]
        return np.asarray(best.max(axis=2))


Listener = SvmTree | HmmBank


def to_bytes(listener: Listener) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, format=FORMAT, **vars(listener))
    return buffer.getvalue()


def from_bytes(content: bytes) -> Listener:
    with np.load(io.BytesIO(content)) as arrays:
        if arrays["format"] > FORMAT:
            raise ExplainedError("A newer Sideline made this model. Upgrade to use it.")
        kind = SvmTree if "support" in arrays else HmmBank
        stored: dict[str, Any] = {field.name: arrays[field.name] for field in fields(kind)}
    stored["labels"] = tuple(stored["labels"].tolist())
    return kind(**stored)


@cache
def shipped(recipe: str) -> Listener:
    """As benchmarks.fit_sound made it. Its labels are those of the `sound` facet, by slug."""
    return from_bytes(files(__package__).joinpath("fitted", f"{recipe}-1.npz").read_bytes())
