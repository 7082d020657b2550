"""Turns the scores of one video's moments into the spans that a search shows."""

from dataclasses import dataclass

import numpy as np

from classifier.arrays import Floats

LONGEST_SECONDS = 30.0
JOIN_SECONDS = 0.5


@dataclass(frozen=True)
class Scale:
    """Words and pictures lie far apart, so their cosines with a frame need different readings."""

    least: float
    """Below this a frame doesn't match at all."""
    below_best: float
    """A frame this far behind the library's best is not shown beside it."""
    same_span: float
    """A neighbour this near to a peak is part of the same hit."""
    perfect: float


WORDS = Scale(least=0.08, below_best=0.05, same_span=0.012, perfect=0.2)
PICTURES = Scale(least=0.66, below_best=0.3, same_span=0.04, perfect=1.0)


@dataclass(frozen=True)
class Peak:
    row: int
    start: float
    end: float
    score: float


def find_peaks(
    scores: Floats, starts: Floats, ends: Floats, *, least: float, same_span: float, most: int
) -> list[Peak]:
    """The best first. The moments must be in order of time."""
    free = scores >= least
    peaks: list[Peak] = []
    while len(peaks) < most and free.any():
        row = first = last = int(np.where(free, scores, -np.inf).argmax())
        fits = free & (scores >= scores[row] - same_span)
        while (
            first > 0 and fits[first - 1] and ends[row] - starts[first - 1] <= LONGEST_SECONDS / 2
        ):
            if starts[first] - ends[first - 1] > JOIN_SECONDS:
                break
            first -= 1
        while last + 1 < len(fits) and fits[last + 1]:
            too_long = ends[last + 1] - starts[first] > LONGEST_SECONDS
            if too_long or starts[last + 1] - ends[last] > JOIN_SECONDS:
                break
            last += 1
        peaks.append(Peak(row, float(starts[first]), float(ends[last]), float(scores[row])))
        # What leads up to a hit and trails off from it is not another hit.
        free &= (ends < starts[first] - JOIN_SECONDS) | (starts > ends[last] + JOIN_SECONDS)
    return peaks
