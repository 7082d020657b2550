"""Turns each moment's scores into steady labelled spans, and those into one answer for a video."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from classifier.arrays import Floats, Integers
from classifier.recipes.head import NEUTRAL, OTHER

SWITCH_COST = 6.0
SWITCH_COST_AT_CUT = 2.5
DOUBT = 0.01
"""No single moment rules a label out by more than this."""
SURE = 0.45
SURE_ON_ITS_OWN = 0.8
"""What a span needs in a video that gets no answer as a whole."""


@dataclass(frozen=True)
class Span:
    label: str
    start: float
    end: float
    confidence: float
    suggested: bool = False


@dataclass(frozen=True)
class Verdict:
    label: str | None
    """None where the video shows none of the labels, or the model is unsure."""
    confidence: float
    suggestion: str | None
    """The best guess behind an unsure answer."""
    spans: list[Span]


def judge(
    labels: Sequence[str],
    probabilities: Floats,
    spans: Sequence[tuple[float, float]],
    cuts: Sequence[float],
) -> Verdict:
    """`spans` are the times that the moments stand for, in order."""
    if not spans:
        return Verdict(None, 0.0, None, [])
    starts, ends = np.array(spans).T
    seconds = np.maximum(ends - starts, 1e-3)
    costs = np.where(np.isin(starts, cuts), SWITCH_COST_AT_CUT, SWITCH_COST)
    states = smooth(probabilities, seconds, costs)
    # Studio talk, adverts and titles don't vote.
    votes = seconds * (1 - probabilities[:, NEUTRAL])
    support = seconds * probabilities[np.arange(len(states)), states]

    found = []
    for state, run in groupby(range(len(states)), states.__getitem__):
        telling = [index for index in run if probabilities[index, NEUTRAL] < 0.5]
        if telling and state < len(labels):
            confidence = float(support[telling].sum() / votes[telling].sum())
            start, end = float(starts[telling[0]]), float(ends[telling[-1]])
            found.append(Span(labels[state], start, end, min(confidence, 1.0)))

    tally = np.bincount(states, votes, len(labels) + 1)
    winner, labelled = int(tally[:-1].argmax()), tally[:-1].sum()
    if labelled > 0:
        certainty = min(1.0, support[states == winner].sum() / tally[winner])
        # A long programme may be mostly adverts that look like everyday life.
        needed_share = 0.15 if labelled > 60 else 0.35
        enough = labelled >= max(needed_share * tally.sum(), min(4.0, seconds.sum() / 4))
        if enough and certainty >= SURE:
            confidence = float(certainty * tally[winner] / labelled)
            sure_spans = [span for span in found if span.confidence >= SURE]
            return Verdict(labels[winner], confidence, None, sure_spans)

    overall = seconds @ probabilities / seconds.sum()
    best = int(overall[:OTHER].argmax())
    return Verdict(
        label=None,
        confidence=float(min(1.0, overall[OTHER] + overall[NEUTRAL])),
        suggestion=labels[best] if overall[best] > 0.15 else None,
        spans=[span for span in found if span.confidence >= SURE_ON_ITS_OWN],
    )


def smooth(probabilities: Floats, seconds: Floats, costs: Floats) -> Integers:
    """The likeliest sequence of labels, by Viterbi. The state after the last label is "none"."""
    neutral = probabilities[:, NEUTRAL, None]
    # A short neutral stretch, such as a crowd shot, keeps the label around it; a long one ends it.
    likelihoods = np.hstack(
        [probabilities[:, :OTHER] + neutral / 2, probabilities[:, OTHER, None] + neutral]
    )
    gains = np.log(likelihoods + DOUBT) * (np.minimum(seconds, 4) / 2)[:, None]
    scores = gains[0]
    came_from = np.zeros(gains.shape, np.int32)
    for index in range(1, len(gains)):
        switched = scores.max() - costs[index]
        came_from[index] = np.where(scores > switched, np.arange(len(scores)), scores.argmax())
        scores = np.maximum(scores, switched) + gains[index]
    states = np.full(len(gains), scores.argmax())
    for index in range(len(gains) - 1, 0, -1):
        states[index - 1] = came_from[index, states[index]]
    return states
