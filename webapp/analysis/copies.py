from classifier.analysis.copies import are_copies
from webapp.library.models import Video


def find_copies(video: Video, fingerprint: bytes, duration: float) -> list[int]:
    """The other videos that are the same footage, encoded differently."""
    slack = min(0.5, 0.1 + duration / 100)
    as_long = Video.objects.filter(duration__range=(duration - slack, duration + slack))
    others = as_long.exclude(pk=video.pk).values_list("pk", "fingerprint__pictures")
    return [
        pk for pk, other in others.iterator() if other and are_copies(fingerprint, bytes(other))
    ]
