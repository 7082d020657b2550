"""Marks replays: what lies between two showings of one logo wipe, and stretches of slow motion."""

from collections.abc import Iterator, Sequence

import numpy as np

from classifier.analysis.found import Found
from classifier.analysis.wipes import LONGEST_REPLAY_SECONDS, Burst, wipe_pairs
from classifier.arrays import Floats, runs_of

REPLAY = "replay"
SLOW = 0.62
"""Of the video's usual number of new frames a second."""
FEWEST_NEW_FRAMES = 4
SHORTEST_SLOW_SECONDS = 3


def find_replays(bursts: Sequence[Burst], new_frames: Floats, cuts: Sequence[float]) -> list[Found]:
    slow = _slow_seconds(new_frames)
    replays = _between_wipes(bursts, slow)
    for start, end in _slow_stretches(slow, cuts):
        if not any(each.start < end and start < each.end for each in replays):
            replays.append(_replay(start, end, 0.5, wipes=False, slow_motion=True))
    return sorted(replays, key=lambda replay: replay.start)


def _slow_seconds(new_frames: Floats) -> Floats:
    """One, zero, or NaN where it can't be told."""
    known = new_frames[~np.isnan(new_frames)]
    usual = np.quantile(known, 0.85) if len(known) else 0
    is_slow = (new_frames >= FEWEST_NEW_FRAMES) & (new_frames < SLOW * usual)
    return np.where(np.isnan(new_frames), np.nan, is_slow)


def _between_wipes(bursts: Sequence[Burst], slow: Floats) -> list[Found]:
    """A wipe that closes a replay can't open one too. Slow and short stretches are the likelier."""
    choices: list[tuple[float, list[Found]]] = [(0.0, [])]
    for opening, closing in sorted(wipe_pairs(bursts), key=lambda pair: pair[1].end):
        inside = slow[int(opening.end) + 1 : int(closing.start)]
        share = float(np.nansum(inside) / max(1, len(inside)))
        worth = 1 + 2 * share - 0.8 * (closing.start - opening.end) / LONGEST_REPLAY_SECONDS
        replay = _replay(
            opening.start, closing.end, 0.7 + share / 4, wipes=True, slow_motion=share > 0.3
        )
        total, earlier = next(c for c in choices[::-1] if not c[1] or c[1][-1].end <= opening.start)
        if total + worth > choices[-1][0]:
            choices.append((total + worth, [*earlier, replay]))
    return choices[-1][1]


def _slow_stretches(slow: Floats, cuts: Sequence[float]) -> Iterator[tuple[float, float]]:
    def at_a_cut(time: int) -> float:
        nearest = min(cuts, key=lambda cut: abs(cut - time), default=time)
        return nearest if abs(nearest - time) <= 1.5 else time

    for first, end in runs_of(slow != 0):
        known = first + np.flatnonzero(slow[first:end] == 1)
        is_dense = len(known) >= SHORTEST_SLOW_SECONDS and len(known) > np.ptp(known) / 2
        if is_dense and np.ptp(known) < LONGEST_REPLAY_SECONDS:
            yield at_a_cut(int(known[0])), at_a_cut(int(known[-1]) + 1)


def _replay(start: float, end: float, confidence: float, **details: object) -> Found:
    return Found(
        REPLAY, REPLAY, round(start, 3), round(end, 3), round(confidence, 3), True, details
    )
