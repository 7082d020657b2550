"""Lets examples claim the pictures that are like them, whatever the descriptions say.

A linear head can't do this from examples of a few labels: with nothing to show where they end,
it would claim everything. A prototype is the way from an average picture to its examples, and
pulls only on pictures that lie most of that way.
"""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files

import numpy as np

from classifier.arrays import Floats, Integers
from classifier.recipes.head import NEUTRAL, OTHER
from classifier.recipes.training import TrainingSet

STEEPNESS = 20.0
"""Log odds lost between a typical example and an average picture."""
MOST_MARGIN = 7.0
"""Log odds by which a typical example may beat the wrong descriptions."""
WON_SHARE = 0.95
"""A label's main prototype pulls no harder than it must to win this share of its examples."""
LONE_REACH, LONE_MARGIN, MOST_LONE = 0.8, 4.0, 50
"""An example that is still missed gets a tight prototype of its own."""

Prototype = tuple[Floats, float]


@cache
def average_picture() -> Floats:
    """The mean embedding of sports photos and everyday video, from benchmarks.average_picture."""
    with files(__package__).joinpath("average_picture.npy").open("rb") as file:
        return np.asarray(np.load(file), np.float32)


def fit_prototypes(examples: TrainingSet, odds: Floats) -> tuple[Floats, Floats, Integers]:
    """Weights, biases and classes, as `Learned` holds them. `odds` are the descriptions'."""
    weights, biases, classes = [], [], []
    for column in np.unique(examples.classes):
        rows = np.flatnonzero(examples.classes == column)
        own = [column, NEUTRAL] if column == OTHER else [column]
        rivals = np.delete(odds[rows], own, axis=1).sum(axis=1)
        lacking = np.log(np.maximum(rivals - odds[rows][:, own].sum(axis=1), 1e-9))
        offsets = examples.embeddings[rows] - average_picture()
        for weight, bias in _prototypes(offsets, examples.families[rows], rivals, lacking):
            weights.append(weight)
            biases.append(bias - weight @ average_picture())
            classes.append(OTHER if column == OTHER else np.searchsorted(examples.taught, column))
    shape = (-1, examples.embeddings.shape[1])
    return np.reshape(weights, shape).astype("f4"), np.array(biases, "f4"), np.array(classes, int)


def _prototypes(
    offsets: Floats, families: Integers, rivals: Floats, lacking: Floats
) -> Iterator[Prototype]:
    """`lacking` is the log of the odds that each example needs in order to win."""
    pulls = np.full(len(offsets), -np.inf)
    if main := _main_prototype(offsets, families, rivals, lacking):
        yield main
        pulls = offsets @ main[0] + main[1]
    missed = np.flatnonzero((pulls < lacking) & (lacking > 0))
    for _ in range(MOST_LONE):
        if not len(missed):
            break
        offset = offsets[missed[-1]]
        weight = STEEPNESS * offset / (LONE_REACH * (offset @ offset))
        bias = float(lacking[missed[-1]] + LONE_MARGIN - STEEPNESS)
        yield weight, bias
        missed = missed[offsets[missed] @ weight + bias < lacking[missed]]


def _main_prototype(
    offsets: Floats, families: Integers, rivals: Floats, lacking: Floats
) -> Prototype | None:
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        return None
    means = np.zeros((len(sizes), offsets.shape[1]), np.float32)
    np.add.at(means, family, offsets / sizes[family, None].astype(np.float32))
    centre = means.mean(axis=0)
    # Each example against the other families, as a new picture would be.
    others = (centre * len(sizes) - means[family]) / (len(sizes) - 1)
    along = (offsets * others).sum(axis=1)
    typical = max(float(np.median(along)), 0.5 * float(centre @ centre))
    needed = np.quantile(lacking + 2 - STEEPNESS * (along / typical - 1), WON_SHARE)
    level = min(float(needed), float(np.log(np.median(rivals) + 1e-9)) + MOST_MARGIN)
    return STEEPNESS * centre / typical, level - STEEPNESS
