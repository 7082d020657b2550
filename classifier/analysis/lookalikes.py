"""Finds examples that are nearly the same picture."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from classifier.arrays import Floats, Integers

NEARLY_THE_SAME, SURELY_THE_SAME = 0.95, 0.98
CROWD = 20
"""Where all pictures are alike, as from one camera, a pair must be twice as near as this many."""
NEIGHBOURS = 8
ROWS_AT_A_TIME = 256


def near_pairs(vectors: Floats, new: Integers) -> Iterator[list[tuple[int, int]]]:
    """Each of the `new` rows with its few nearest rows, where they are near. A batch at a time."""
    for first in range(0, len(new), ROWS_AT_A_TIME):
        rows, pairs = new[first : first + ROWS_AT_A_TIME], []
        for row, cosines in zip(rows.tolist(), vectors[rows] @ vectors.T, strict=True):
            usual = np.partition(cosines, -CROWD - 1)[-CROWD - 1] if len(cosines) > CROWD else 0
            least = min(max((1 + usual) / 2, NEARLY_THE_SAME), SURELY_THE_SAME)
            near = np.flatnonzero(cosines >= least)
            nearest = near[np.argsort(-cosines[near])[: NEIGHBOURS + 1]]
            pairs += [(row, other) for other in nearest.tolist() if other != row]
        yield pairs


def groups_of(ids: Integers, pairs: Iterable[tuple[int, int]]) -> Integers:
    """For each of the sorted `ids`, the lowest one that a chain of pairs joins it to."""
    ends = np.searchsorted(ids, np.array(list(pairs), int).reshape(-1, 2))
    links = coo_array((np.ones(len(ends), bool), ends.T), shape=(len(ids), len(ids)))
    _, group = connected_components(links, directed=False)
    return np.asarray(ids[np.unique(group, return_index=True)[1]][group])
