"""Fills a reel of the length asked for with the best clips."""

from collections.abc import Iterable
from dataclasses import dataclass

from classifier.analysis.highlights.candidates import Candidate, Span, candidates_in
from classifier.analysis.highlights.evidence import Evidence, Pick, Taste

TOLERANCE = 0.05
STRONG = 0.45
"""Of the best score. Such clips all get a place before any of them gets more room."""
SHORTEST_SECONDS = 2.0
MOST_CLIPS = 999


@dataclass
class _Chosen:
    candidate: Candidate
    span: Span
    replays: list[Span]

    @property
    def seconds(self) -> float:
        return sum(end - start for start, end in (self.span, *self.replays))


def choose(videos: Iterable[Evidence], taste: Taste) -> list[Pick]:
    """In the order of `videos`, and then of time."""
    everything = [each for evidence in videos for each in candidates_in(evidence, taste)]
    ranked = sorted(everything, key=lambda candidate: -candidate.score)
    strong = [each for each in ranked if each.score >= STRONG * ranked[0].score]
    reel = _Reel(taste.seconds)
    reel.add(strong, 0)
    reel.widen(1)
    reel.add(ranked[len(strong) :], 1)
    reel.add(ranked, 0)
    if reel.room > TOLERANCE * taste.seconds:
        reel.widen(2 if len(reel.chosen) < len(ranked) else 1)
        reel.add_a_part(ranked)
    picks = []
    for chosen in filter(None, (reel.chosen.get(id(each)) for each in everything)):
        each, score = chosen.candidate, round(chosen.candidate.score, 3)
        spans = [(chosen.span, each.reasons), *((span, ["Its replay"]) for span in chosen.replays)]
        picks += [Pick(each.video, round(a, 3), round(b, 3), score, why) for (a, b), why in spans]
    return picks[:MOST_CLIPS]


class _Reel:
    def __init__(self, seconds: float) -> None:
        self.chosen: dict[int, _Chosen] = {}
        self.room, self._spare = seconds, 0.8 * TOLERANCE * seconds

    def add(self, candidates: Iterable[Candidate], width: int) -> None:
        for each in candidates:
            with_replays = _Chosen(each, each.spans[width], each.replays)
            for chosen in (with_replays, _Chosen(each, each.spans[width], [])):
                fits = self.room > 0 and chosen.seconds <= self.room + self._spare
                if fits and id(each) not in self.chosen:
                    self._take(chosen)

    def widen(self, width: int) -> None:
        """Every clip by the same share of what it could gain."""
        clips = list(self.chosen.values())
        gains = [_length(each.candidate.spans[width]) - _length(each.span) for each in clips]
        if self.room <= 0 or sum(gains) <= 0:
            return
        share = min(1.0, self.room / sum(gains))
        for each in clips:
            (start, end), (first, last) = each.span, each.candidate.spans[width]
            each.span = (start + share * (first - start), end + share * (last - end))
        self.room -= share * sum(gains)

    def add_a_part(self, candidates: Iterable[Candidate]) -> None:
        """Of the best clip that didn't fit, around its peak. A rally is never cut."""
        left = (each for each in candidates if id(each) not in self.chosen and not each.rally)
        is_worth_it = self.room >= SHORTEST_SECONDS or (self.room > 0 and not self.chosen)
        if is_worth_it and (each := next(left, None)):
            first, last = each.spans[0]
            start = max(first, min(each.peak - 0.7 * self.room, last - self.room))
            self._take(_Chosen(each, (start, min(last, start + self.room)), []))

    def _take(self, chosen: _Chosen) -> None:
        self.chosen[id(chosen.candidate)] = chosen
        self.room -= chosen.seconds


def _length(span: Span) -> float:
    return span[1] - span[0]
