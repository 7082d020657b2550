"""Chooses the frames that stand for a video: at least one a shot, and more where it changes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from classifier.analysis.shots.signatures import Signature, change
from classifier.analysis.shots.track import Transition
from classifier.arrays import Picture

SETTLE_SECONDS = 0.7
SHORTEST_GAP_SECONDS = 1.95
"""Just under two, so that something new that lasts two seconds is always looked at."""
LONGEST_GAP_SECONDS = 6.0
NEW_ENOUGH = 7.0


@dataclass(frozen=True)
class Candidate:
    time: float
    signature: Signature
    picture: Picture


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    start: float
    end: float


def choose_moments(
    candidates: Sequence[Candidate], transitions: Sequence[Transition], start: float, end: float
) -> Iterator[Choice]:
    """The spans of the choices cover each shot between `start` and `end` that has a candidate."""
    for opening, closing in pairwise(
        [Transition(start, start), *transitions, Transition(end, end)]
    ):
        in_shot = [c for c in candidates if opening.middle <= c.time < closing.middle]
        unmixed = [c for c in in_shot if opening.end <= c.time <= closing.start] or in_shot
        if not unmixed:
            continue
        chosen = _differing(unmixed)
        joins = [round((first.time + second.time) / 2, 6) for first, second in pairwise(chosen)]
        spans = pairwise([opening.middle, *joins, closing.middle])
        for candidate, span in zip(chosen, spans, strict=True):
            yield Choice(candidate, *span)


def _differing(candidates: Sequence[Candidate]) -> list[Candidate]:
    settled = min(
        candidates[0].time + SETTLE_SECONDS, (candidates[0].time + candidates[-1].time) / 2
    )
    chosen = [min(candidates, key=lambda candidate: abs(candidate.time - settled))]
    ready_at = chosen[0].time + SHORTEST_GAP_SECONDS / 2
    for index, candidate in enumerate(candidates):
        last = chosen[-1]
        if candidate.time >= ready_at and change(last.signature, candidate.signature) > NEW_ENOUGH:
            # The first frame that differs may show only the edge of what is coming.
            coming = [c for c in candidates[index : index + 4] if c.time < candidate.time + 0.9]
            chosen.append(max(coming, key=lambda c: change(last.signature, c.signature)))
            ready_at = candidate.time + SHORTEST_GAP_SECONDS
        elif candidate.time - last.time >= LONGEST_GAP_SECONDS:
            chosen.append(candidate)
    return chosen
