"""Finds videos by their details, labels and subtitles."""

from collections import Counter

import numpy as np
from django.db.models import Exists, OuterRef

from classifier.arrays import Integers
from webapp.library.models import Passage, Term
from webapp.library.words import whole, words_in
from webapp.search.hits import Hit, Matched

MOST_WORDS = 12
RARE = 2000
EXCERPT = 140


class WordSearch:
    """A passage matches when it has every word."""

    def __init__(self, text: str, video: int | None = None) -> None:
        self._words = list(dict.fromkeys(words_in(text)))[:MOST_WORDS]
        self.exact = self.labelled = np.empty(0, int)
        self._found: list[tuple[int, int]] = []
        if not self._words:
            return
        passages = Passage.objects.filter(video=video) if video else Passage.objects.all()
        exact = passages.filter(terms__word=whole(text))
        self.exact = np.array(exact.order_by("-video").values_list("video", flat=True), int)
        # Start from the rarest word, so that "the" beside a name costs nothing.
        rarest, *others = sorted(
            self._words, key=lambda w: Term.objects.filter(word=w)[:RARE].count()
        )
        found = passages.filter(terms__word=rarest)
        for word in others:
            found = found.filter(Exists(Term.objects.filter(word=word, passage=OuterRef("pk"))))
        rows = list(found.values_list("pk", "video", "origin"))
        self._found = [(pk, video) for pk, video, origin in rows if origin != Passage.LABELS]
        self._found.sort(key=lambda found: (-found[1], found[0]))
        self.labelled = np.array([v for _, v, origin in rows if origin == Passage.LABELS], int)

    @property
    def matching(self) -> Integers:
        return np.concatenate(
            [self.exact, self.labelled, np.array([v for _, v in self._found], int)]
        )

    def hits(self, among: Integers, count: int, per_video: int) -> list[Hit]:
        """Details and subtitles, of the newest videos first."""
        allowed, taken, ids = set(among.tolist()), Counter[int](), []
        for pk, video in self._found:
            if video in allowed and taken[video] < per_video:
                taken[video] += 1
                ids.append(pk)
                if len(ids) == count:
                    break
        passages = Passage.objects.in_bulk(ids)
        return [self._hit(passages[pk]) for pk in ids if pk in passages]

    def _hit(self, passage: Passage) -> Hit:
        if passage.start is not None:
            matched = Matched.EVENT if passage.origin == Passage.TAGGED else Matched.SUBTITLE
            return Hit(passage.video_id, matched, passage.start, passage.end, text=passage.text)
        parts = [p for p in passage.text.split(" · ") if set(words_in(p)) & set(self._words)]
        return Hit(passage.video_id, Matched.DETAILS, text=" · ".join(parts)[:EXCERPT])
