"""Joins the players' tracks with the sound of the ball into rallies and the paper's events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from classifier.analysis.found import Found
from classifier.analysis.sound.hits import Hit
from classifier.analysis.tennis.court import BASELINE, SERVICE_LINE, SINGLES
from classifier.analysis.tennis.tracking import RATE, Times, Track
from classifier.arrays import Floats

RALLY, EVENT = "rally", "tennis_event"
SHORTEST_FLIGHT, USUAL_FLIGHT, LONGEST_FLIGHT = 0.45, 0.85, 3.2
"""Seconds between one stroke and the next."""
HASTE, QUIETER = 0.45, 20
LEAST_STIR = 0.45
"""Metres that a player covers just after a stroke. While the server bounces the ball, none does."""
LEAD, TAIL = 1.0, 1.5
BASELINE_STROKES = 4
AT_THE_NET = SERVICE_LINE - 0.5
REACTION_SECONDS, REACTION = 4, 0.5
SECOND_SERVE_SECONDS = 25


@dataclass(frozen=True)
class _View:
    start: float
    end: float
    times: Floats
    places: Floats
    """Frames x ends x (x, y). NaN while a player isn't seen."""

    def between(self, start: float, end: float) -> Floats:
        return self.places[slice(*np.searchsorted(self.times, (start, end)))]


def find_rallies(
    tracks: Sequence[Track], hits: Sequence[Hit], excitement: Sequence[float], replays: Times = ()
) -> Iterator[Found]:
    """A replay shows no new rally."""
    live = [hit for hit in hits if not any(start <= hit.time < end for start, end in replays)]
    exchanges = [(view, each) for view in _views(tracks) for each in _exchanges(view, live)]
    faulted_at = -np.inf
    for index, (view, strokes) in enumerate(exchanges):
        start, end = max(view.start, strokes[0].time - LEAD), min(view.end, strokes[-1].time + TAIL)
        if index + 1 < len(exchanges):
            end = min(end, exchanges[index + 1][1][0].time - LEAD)
        confidence = round(float(np.mean([hit.confidence for hit in strokes])), 3)
        span = round(start, 3), round(end, 3), confidence
        details = {"strokes": len(strokes), "seconds": round(strokes[-1].time - strokes[0].time, 1)}
        if len(strokes) > 1:
            faulted_at = -np.inf
            yield Found(RALLY, "rally", *span, details=dict(details))
            if label := _style(view, strokes, end):
                yield Found(EVENT, label, *span, label == "net_approach", dict(details))
        elif _is_a_serve(view, strokes[0].time):
            if not _is_cheered(excitement, strokes[0].time):
                faulted_at = start
                continue
            serve, faulted_at = 1 + (start - faulted_at < SECOND_SERVE_SECONDS), -np.inf
            yield Found(RALLY, "rally", *span, suggested=True, details=dict(details))
            yield Found(EVENT, "ace", *span, suggested=True, details={"serve": int(serve)})


def _views(tracks: Sequence[Track]) -> Iterator[_View]:
    """Joins again what a chunk's edge divided."""
    groups: list[list[Track]] = []
    for track in sorted(tracks, key=lambda track: track.start):
        if groups and track.continues and track.start - groups[-1][-1].end < 0.5:
            groups[-1].append(track)
        else:
            groups.append([track])
    for group in groups:
        times = [each.start + (np.arange(len(each.corners)) + 0.5) / RATE for each in group]
        places = [
            [place or [np.nan] * 2 for place in both]
            for each in group
            for both in zip(*each.places, strict=True)
        ]
        yield _View(group[0].start, group[-1].end, np.concatenate(times), np.array(places))


def _exchanges(view: _View, hits: Sequence[Hit]) -> list[list[Hit]]:
    heard = [hit for hit in hits if view.start <= hit.time < view.end]
    heard = [hit for hit in heard if _stirs_a_player(view, hit.time)]
    exchanges: list[list[Hit]] = []
    for hit in _strokes_among(heard):
        if exchanges and hit.time - exchanges[-1][-1].time <= LONGEST_FLIGHT:
            exchanges[-1].append(hit)
        else:
            exchanges.append([hit])
    return exchanges


def _strokes_among(heard: Sequence[Hit]) -> list[Hit]:
    """The best chain. A bounce is quieter than a stroke, and leaves the ball too little time."""
    loud = np.quantile([hit.level for hit in heard] or [0], 0.8)
    chains: list[tuple[float, list[Hit]]] = [(0.0, [])]
    for hit in heard:
        worth = hit.confidence * float(np.clip(1 + (hit.level - loud) / QUIETER, 0.45, 1.2)) - 0.2
        options = []
        for total, chain in chains:
            flight = hit.time - chain[-1].time if chain else np.inf
            if flight >= SHORTEST_FLIGHT:
                options.append((total + worth - HASTE * (flight < USUAL_FLIGHT), chain))
        total, chain = max(options, key=itemgetter(0))
        chains.append((total, [*chain, hit]))
    return max(chains, key=itemgetter(0))[1]


def _stirs_a_player(view: _View, time: float) -> bool:
    places = view.between(min(time - 0.1, view.end - 1), time + 1)
    steps = np.linalg.norm(places[:, None] - places, axis=-1)
    return bool((steps >= LEAST_STIR).any())


def _style(view: _View, strokes: Sequence[Hit], end: float) -> str:
    # Players walk to the net once a point is over, so that doesn't count.
    depths = np.abs(view.between(strokes[0].time, min(end, strokes[-1].time + 1))[..., 1])
    if ((depths < AT_THE_NET).sum(axis=0) >= 3).any():
        return "net_approach"
    stay_back = not (depths < SERVICE_LINE + 2).any() and np.isnan(depths).mean(axis=0).max() < 0.2
    return "baseline_rally" if stay_back and len(strokes) >= BASELINE_STROKES else ""


def _is_a_serve(view: _View, time: float) -> bool:
    """Someone is at the baseline, and the view didn't open in the middle of a rally."""
    across, depth = np.abs(view.between(time - 0.5, time + 0.2)).reshape(-1, 2).T
    in_place = (across < SINGLES) & (np.abs(depth - BASELINE) < 1.8)
    return bool(in_place.any() and time - view.start > 0.4)


def _is_cheered(excitement: Sequence[float], time: float) -> bool:
    after = excitement[int(time) + 1 :][:REACTION_SECONDS]
    return max(after, default=0) >= REACTION
