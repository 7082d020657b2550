"""One search, for the page, the API and the command."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from itertools import chain, zip_longest
from typing import IO, Any

import numpy as np
from django.utils import timezone

from classifier.analysis.sprites import to_jpeg
from classifier.arrays import Floats, Integers
from classifier.backbones.encoder import shared_encoder
from classifier.media.photos import read_photo
from classifier.search.spans import PICTURES, WORDS
from webapp.accounts.models import User
from webapp.common.errors import RefusedError
from webapp.library.models import Moment, Video
from webapp.search.by_picture import PictureSearch
from webapp.search.by_words import WordSearch
from webapp.search.filters import Filter, Filters
from webapp.search.hits import Hit, Matched
from webapp.search.models import QueryPicture, SavedSearch
from webapp.search.moments import shared_index

HITS_A_VIDEO = 3


@dataclass(frozen=True)
class Query:
    text: str = ""
    picture: QueryPicture | None = None
    video: int | None = None
    chosen: Mapping[str, Sequence[str]] = field(default_factory=dict)
    first_day: date | None = None
    last_day: date | None = None
    limit: int = 24
    offset: int = 0
    hits_a_video: int = HITS_A_VIDEO


@dataclass(frozen=True)
class Found:
    results: list[dict[str, Any]]
    more: bool
    videos: int
    filters: list[Filter]


def search(*, user: User, query: Query) -> Found:
    visible = Video.objects.visible_to(user)
    if query.video:
        visible = visible.filter(pk=query.video)
    everything = np.array(visible.order_by("-pk").values_list("pk", flat=True), int)
    filters = Filters(user, query.chosen, query.first_day, query.last_day)
    allowed = filters.narrow(everything)
    count = query.offset + query.limit + 1
    per_video = count if query.video else query.hits_a_video

    if query.picture:
        if query.picture.encoder != shared_encoder().id:
            raise RefusedError("That picture was embedded by another backbone. Search by it again.")
        pictures = PictureSearch(np.frombuffer(query.picture.embedding, "<f4"), PICTURES)
        hits = pictures.hits(allowed, count, per_video, filters.labels)
        matching = np.concatenate([pictures.matching(everything), pictures.matching(allowed)])
    elif query.text:
        pictures, words = (
            PictureSearch(embed_words(query.text), WORDS),
            WordSearch(query.text, query.video),
        )
        hits = _merge(pictures, words, allowed, count, per_video, filters.labels)
        matching = np.concatenate([*map(pictures.matching, (everything, allowed)), words.matching])
        if query.video:
            hits = [hit for hit in hits if hit.end is not None]
    else:
        hits, matching = [Hit(int(pk), Matched.FILTERS) for pk in allowed[:count]], everything

    matching = everything[np.isin(everything, matching)]
    return Found(
        results=_describe(hits[query.offset : count - 1]),
        more=len(hits) >= count,
        videos=len(filters.narrow(matching)),
        filters=filters.counted(matching),
    )


def remember_picture(*, owner: User, file: IO[bytes]) -> QueryPicture:
    photo, encoder = read_photo(file), shared_encoder()
    step = max(1, max(photo.shape) // 320)
    return QueryPicture.objects.create(
        owner=owner,
        jpeg=to_jpeg(np.ascontiguousarray(photo[::step, ::step])),
        encoder=encoder.id,
        embedding=encoder.pictures([photo])[0].astype("<f4").tobytes(),
    )


def forget_old_pictures() -> None:
    saved = " ".join(SavedSearch.objects.values_list("query", flat=True))
    old = QueryPicture.objects.filter(created_at__lt=timezone.now() - timedelta(days=30))
    for pk in old.values_list("pk", flat=True):
        if str(pk) not in saved:
            old.filter(pk=pk).delete()


def warm_up() -> None:
    shared_index().score(embed_words("sport"))


@lru_cache(maxsize=256)
def embed_words(text: str) -> Floats:
    vector: Floats = shared_encoder().texts([text])[0]
    return vector


def _merge(
    pictures: PictureSearch,
    words: WordSearch,
    allowed: Integers,
    count: int,
    per_video: int,
    labels: Sequence[set[object]],
) -> list[Hit]:
    """Exact matches; then words and pictures by turns, so neither buries the other; then labels."""

    def among_allowed(videos: Integers, matched: Matched) -> list[Hit]:
        return [Hit(int(pk), matched) for pk in videos[np.isin(videos, allowed)][: count * 2]]

    seen = pictures.hits(allowed, count * 2, per_video, labels)
    turns = zip_longest(words.hits(allowed, count * 2, per_video), seen)
    ordered = chain(
        among_allowed(words.exact, Matched.EXACTLY),
        filter(None, chain.from_iterable(turns)),
        among_allowed(words.labelled, Matched.LABEL),
    )
    hits: list[Hit] = []
    taken = Counter[int]()
    for hit in ordered:
        if taken[hit.video] < (1 if hit.end is None else per_video):
            taken[hit.video] += 1
            hits.append(hit)
    # A match of words has no score of its own, so it takes that of its place.
    below = 0.0
    for hit in reversed(hits):
        below = hit.score = 1.0 if hit.matched == Matched.EXACTLY else max(hit.score, below)
    return hits[:count]


def _describe(hits: list[Hit]) -> list[dict[str, Any]]:
    videos = Video.objects.select_related("sport").in_bulk({hit.video for hit in hits})
    timed = [hit for hit in hits if hit.matched in (Matched.SUBTITLE, Matched.EVENT)]
    moments = Moment.objects.filter(video__in={hit.video for hit in timed})
    spans = list(moments.values_list("pk", "video", "end")) if timed else []
    for hit in timed:
        hit.moment = next((pk for pk, v, end in spans if v == hit.video and end > hit.start), None)
    return [
        {
            "video": video.pk,
            "filename": video.filename,
            "title": video.title,
            "sport": video.sport.slug if video.sport else None,
            "sport_name": video.sport.name if video.sport else None,
            "start": hit.start,
            "end": video.duration or 0.0 if hit.end is None else hit.end,
            "score": round(hit.score, 4),
            "matched": str(hit.matched),
            "text": hit.text,
            "thumbnail_url": (
                f"/api/v1/videos/{video.pk}/moments/{hit.moment}/"
                if hit.moment
                else video.poster_url
            ),
            "stream_url": video.stream_url,
        }
        for hit in hits
        if (video := videos.get(hit.video))
    ]
