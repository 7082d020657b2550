"""Finds the spans whose frames are nearest to a query's vector."""

import heapq
from collections import Counter
from collections.abc import Sequence

import numpy as np

from classifier.arrays import Floats, Integers
from classifier.search.spans import Scale, find_peaks
from webapp.library.answers import standing_events
from webapp.library.models import Moment, Video
from webapp.search.hits import Hit, Matched
from webapp.search.moments import shared_index, vectors_of

ROUNDING = 0.003
"""More than quantising moves a score. Hits this near to the last place are scored exactly too."""


class PictureSearch:
    def __init__(self, query: Floats, scale: Scale) -> None:
        self._query, self._scale = query, scale
        self._scored = shared_index().score(query)

    def matching(self, among: Integers) -> Integers:
        scored = self._scored
        allowed = np.isin(scored.videos, among)
        return scored.videos[allowed & (scored.best >= self._least(scored.best[allowed]))]

    def hits(
        self, among: Integers, count: int, per_video: int, labels: Sequence[set[object]] = ()
    ) -> list[Hit]:
        scored = self._scored
        allowed = np.flatnonzero(np.isin(scored.videos, among))
        least = self._least(scored.best[allowed])
        hits: list[Hit] = []
        leaders: list[float] = []
        # Another video's best is more use than a second hit that is only a little better.
        repeat_cost = self._scale.below_best / per_video
        for place in allowed[np.argsort(-scored.best[allowed])]:
            bar = max(least, leaders[0] - ROUNDING) if len(leaders) >= count else least
            if scored.best[place] < bar or len(hits) >= count * 4 + 100:
                break
            found = self.in_video(int(scored.videos[place]), per_video, bar, labels)
            hits += found
            for earlier_hits, hit in enumerate(found):
                push = heapq.heappush if len(leaders) < count else heapq.heappushpop
                push(leaders, hit.score - earlier_hits * repeat_cost)
        # This also drops moments that were deleted since the index last looked.
        moments = Moment.objects.filter(pk__in=[hit.moment or 0 for hit in hits]).order_by()
        stored = dict(moments.values_list("pk", "embedding"))
        hits = [hit for hit in hits if hit.moment in stored]
        exact = (
            vectors_of([stored[hit.moment or 0] for hit in hits]).astype(np.float32) @ self._query
        )
        earlier = Counter[int]()
        for hit, score in zip(hits, exact, strict=True):
            fresh = float(score) - earlier[hit.video] * repeat_cost
            hit.score = min(0.99, fresh / self._scale.perfect)
            earlier[hit.video] += 1
        return sorted(hits, key=lambda hit: -hit.score)[:count]

    def in_video(
        self, video: int, most: int, least: float, labels: Sequence[set[object]] = ()
    ) -> list[Hit]:
        rows, scores = self._scored.of_video(video)
        events = standing_events(Video(pk=video)) if labels else []
        for wanted in labels:
            inside = np.zeros(len(rows), bool)
            for event in (
                event for event in events if event.label_id in wanted and not event.suggested
            ):
                inside |= (rows["start"] < event.end) & (rows["end"] > event.start)
            scores = np.where(inside, scores, -1)
        peaks = find_peaks(
            scores,
            rows["start"],
            rows["end"],
            least=least,
            same_span=self._scale.same_span,
            most=most,
        )
        return [
            Hit(video, Matched.PICTURE, p.start, p.end, p.score, int(rows["moment"][p.row]))
            for p in peaks
        ]

    def _least(self, bests: Floats) -> float:
        return max(self._scale.least, float(bests.max(initial=0)) - self._scale.below_best)
