"""A facet's model for sound, with the facet's labels as they are today."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from classifier.analysis.segments import sure_spans
from classifier.analysis.sound.features import in_seconds, is_audible, peak_levels
from classifier.analysis.sound.frames import RATE, Frames
from classifier.analysis.sound.hits import SURE, Hit
from classifier.analysis.voting import Span, Verdict
from classifier.arrays import Floats
from classifier.recipes.head import OTHER
from classifier.recipes.listeners import Listener

SWITCH_COST = 0.4
FACT = 0.85
"""A less sure span is too often wrong in real broadcasts, so it is only suggested."""
HIT_SECONDS = 0.1
TELLING_DECIBELS = 9
MOST_SECONDS_AN_EXAMPLE = 10


@dataclass(frozen=True)
class SoundModel:
    labels: tuple[str, ...]
    listener: Listener
    now_called: Mapping[str, str]
    """For each of the listener's labels that is still in use, which of `labels` it is."""
    hit: str | None = None
    """The label that gets the times of single hits, and no spans."""

    def probabilities(self, seconds: Frames) -> Floats:
        """A column for each label, then `OTHER` and `NEUTRAL`. Silence fits no label."""
        names = [self.now_called.get(label) for label in self.listener.labels]
        columns = [self.labels.index(name) if name else OTHER for name in names]
        one_hot, audible = np.eye(len(self.labels) + 2), is_audible(seconds)
        scores = one_hot[[OTHER] * len(seconds)]
        if audible.any():
            scores[audible] = self.listener.probabilities(seconds[audible]) @ one_hot[columns]
        return scores

    def opinions_of(self, sounds: Sequence[Frames]) -> Floats:
        """A row for each whole example."""
        telling = [telling_seconds(sound) for sound in sounds]
        counts = np.array([*map(len, telling)])
        scores = self.probabilities(np.concatenate(telling))
        return np.asarray(np.add.reduceat(scores, np.cumsum(counts) - counts) / counts[:, None])

    def answer(self, sound: Frames, hits: Sequence[Hit], least_confidence: float) -> Verdict:
        scores, duration = self.probabilities(in_seconds(sound)), len(sound) / RATE
        times = [(float(n), min(n + 1.0, duration)) for n in range(ceil(duration))]
        spans = sure_spans(self.labels, scores, times, [], SWITCH_COST, least_confidence)
        found = [replace(s, suggested=s.confidence < FACT) for s in spans if s.label != self.hit]
        if self.hit:
            heard = scores[:, self.labels.index(self.hit)]
            for hit in hits:
                # A fainter onset counts where the whole second sounds like a hit.
                confidence = max(hit.confidence, np.sqrt(hit.confidence * heard[int(hit.time)]))
                if confidence >= SURE:
                    end = round(min(duration, hit.time + HIT_SECONDS), 3)
                    found.append(Span(self.hit, hit.time, end, float(confidence)))
        return Verdict(None, 0.0, None, sorted(found, key=lambda span: span.start))


def telling_seconds(sound: Frames) -> Frames:
    """The loudest, since an example's label is for its sound and not for the quiet around it."""
    seconds = in_seconds(sound)
    if len(sound) > 2 * RATE:
        seconds = np.concatenate([seconds, in_seconds(sound[RATE // 2 :])[:-1]])
    levels = peak_levels(seconds)
    loudest = np.argsort(-levels)[:MOST_SECONDS_AN_EXAMPLE]
    return np.asarray(seconds[loudest[levels[loudest] >= levels.max() - TELLING_DECIBELS]])
