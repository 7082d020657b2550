"""Finds where shots begin."""

from classifier.analysis.shots.cuts import FLASH_SECONDS, CutFinder
from classifier.analysis.shots.gradual import find_dips, find_dissolves
from classifier.analysis.shots.signatures import MotionModel, brightness, likeness
from classifier.analysis.shots.track import Track, Transition

BLANK_SHOT_SECONDS = 1.0
"""A blank stretch this long is a shot of its own. A shorter one is the middle of a fade."""
FADE_SECONDS = 0.6
SHORTEST_SHOT_SECONDS = 0.15


def find_transitions(track: Track) -> list[Transition]:
    if len(track) < 2:
        return []
    times, motion = track.times, MotionModel()
    transitions, dips = [], []
    for first, last in find_dips(track):
        dips.append(Transition(times[first], times[last]))
        transitions += _around_blank(track, motion, first, last)

    def in_a_fade(time: float, reach: float) -> bool:
        return any(dip.start - reach <= time <= dip.end + reach for dip in dips)

    cuts = [times[i] for i in CutFinder(track, motion) if not in_a_fade(times[i], 0.25)]
    transitions += [Transition(time, time) for time in cuts]
    breaks = sorted(cuts + [time for dip in dips for time in (dip.start, dip.end)])
    dissolves = find_dissolves(track, motion, breaks)
    transitions += [t for t in dissolves if not in_a_fade(t.middle, FADE_SECONDS)]

    kept: list[Transition] = []
    for transition in sorted(transitions, key=lambda transition: transition.middle):
        if transition.middle - (kept[-1].middle if kept else times[0]) >= SHORTEST_SHOT_SECONDS:
            kept.append(transition)
    return kept


def _around_blank(track: Track, motion: MotionModel, first: int, last: int) -> list[Transition]:
    times = track.times
    after = min(last + 1, len(track) - 1)
    opens, closes = first == 0, last == len(track) - 1
    if times[after] - times[first] >= BLANK_SHOT_SECONDS:
        edges = ((times[first], opens), (times[after], closes))
        return [Transition(time, time) for time, at_an_end in edges if not at_an_end]
    if opens or closes:
        return []
    if times[after] - times[first] <= FLASH_SECONDS:
        # A flash can blank a few frames too, but the same picture comes back.
        earlier = next((i for i in range(first, -1, -1) if times[first] - times[i] >= 0.1), 0)
        later = next((i for i in range(after, len(track)) if times[i] - times[after] >= 0.1), after)
        ends = track.signatures[earlier], track.signatures[later]
        lit = brightness(track.signatures[first]) > brightness(ends[0])
        if lit and likeness(motion.moved(*ends), ends[1]) > 0.45:
            return []
    return [Transition(times[first], times[after])]
