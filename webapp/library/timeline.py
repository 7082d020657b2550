"""Everything that the player draws along a video's length."""

from typing import Any

from webapp.library.answers import standing_rows
from webapp.library.models import Course, Source, Video
from webapp.taxonomy.models import Facet, Label

EVENT_FIELDS = (
    "id", "facet_id", "label_id", "start", "end", "confidence", "source", "covers_video",
    "suggested", "details",
)  # fmt: skip


def timeline_of(video: Video) -> dict[str, Any]:
    base = f"/api/v1/videos/{video.pk}"
    moments = video.moments.values_list("pk", "time", "start", "end")
    return {
        "duration": video.duration,
        "shots": list(video.shots.values("start", "end")),
        "events": [_described(*each) for each in standing_rows(video, EVENT_FIELDS)],
        "excitement": Course.objects.filter(video=video)
        .values_list("excitement", flat=True)
        .first()
        or [],
        "stroke_rates": list(video.stroke_rates.values("start", "end", "per_minute")),
        "moments": [
            {"time": time, "start": start, "end": end, "thumbnail_url": f"{base}/moments/{pk}/"}
            for pk, time, start, end in moments
        ],
        "sprites": [
            {"start": start, "end": end, "count": count, "url": f"{base}/sprites/{pk}/"}
            for pk, start, end, count in video.sprites.values_list("pk", "start", "end", "count")
        ],
    }


def _described(event: Any, facet: Facet, label: Label | None) -> dict[str, Any]:
    return {
        "id": event.id,
        "facet": facet.slug,
        "facet_name": facet.name,
        "label": label.slug if label else None,
        "name": label.name if label else facet.none_name,
        "start": event.start,
        "end": event.end,
        "confidence": round(event.confidence, 3),
        "source": event.source,
        "is_span": event.source == Source.PERSON and not event.covers_video,
        "suggested": event.suggested,
        "details": event.details,
    }
