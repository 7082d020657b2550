"""The tennis stage: the players are tracked a chunk at a time, and then the rallies are found."""

from collections.abc import Sequence
from contextlib import suppress

from django.db.models import QuerySet

from classifier.analysis.following import PLAYERS
from classifier.analysis.replays import REPLAY
from classifier.analysis.tennis.rallies import EVENT, RALLY, find_rallies
from classifier.analysis.tennis.tracking import SPORT, Track
from classifier.media.container import MediaError
from webapp.analysis import rules, storing
from webapp.analysis.following import follow_chunk, forget_followed
from webapp.analysis.models import StageResult
from webapp.jobs import services as jobs
from webapp.jobs.models import Queue
from webapp.jobs.registry import Planned, step
from webapp.jobs.runner import Attempt
from webapp.library import answers
from webapp.library.models import Course, Pack, Video
from webapp.library.services import all_locked

TRACKS, VERSION = "tennis", "1"


def plan(videos: Sequence[int]) -> list[Planned]:
    """Also removes what was found in videos that are no longer tennis."""
    results = StageResult.objects.filter(video__in=videos, stage=TRACKS)
    stale = results.exclude(video__in=_tennis(videos))
    if no_longer := list({*stale.values_list("video", flat=True)}):
        stale.delete()
        rules.replace(no_longer, [RALLY, EVENT], [])
    return [
        Planned("analysis.tennis", Queue.ANALYSIS, {"video_id": pk, "chunk": chunk})
        for pk in _tennis(videos).values_list("pk", flat=True)
        for chunk in _untracked(pk)
    ]


def tracks_between(video: Video, start: float, end: float) -> list[Track]:
    spans = enumerate(video.packs.values_list("start", "end"))
    chunks = [chunk for chunk, (first, last) in spans if first < end and last > start]
    stored = _results(video.pk).filter(chunk__in=chunks).values_list("findings", flat=True)
    tracks = (Track(**each) for findings in stored for each in findings["tracks"])
    return [track for track in tracks if track.start < end and track.end > start]


@step("analysis.tennis", activity="Following the players")
def track_a_chunk(attempt: Attempt, video_id: int, chunk: int) -> None:
    video, tracks = Video.objects.get(pk=video_id), None
    if chunk in _untracked(video_id) and _tennis([video_id]).exists():
        with suppress(MediaError):  # The file can't be read just now.
            tracks = follow_chunk(PLAYERS, video, chunk, attempt.progress)
    with attempt.commit():
        all_locked([video_id])
        if tracks is None or not _tennis([video_id]).exists():
            return
        found = {"version": VERSION, "findings": {"tracks": [*map(vars, tracks)]}}
        StageResult.objects.update_or_create(video=video, stage=TRACKS, chunk=chunk, defaults=found)
        forget_followed(video, chunk)
        if not _untracked(video_id):
            last = Planned("analysis.rallies", Queue.QUICK, {"video_id": video_id})
            jobs.add_beside(attempt.step, [last])


@step("analysis.rallies", activity="Finding the rallies")
def join_into_rallies(attempt: Attempt, video_id: int) -> None:
    video = Video.objects.get(pk=video_id)
    excitement = Course.objects.filter(video=video).values_list("excitement", flat=True).first()
    standing = answers.standing_among(video.events.filter(facet__slug=REPLAY))
    replays = [(event.start, event.end) for event in standing if event.label_id]
    tracks, hits = tracks_between(video, 0, float("inf")), storing.stored_hits(video_id)
    found = list(find_rallies(tracks, hits, excitement or [], replays))
    with attempt.commit():
        all_locked([video_id])
        if _tennis([video_id]).exists():
            rules.replace([video_id], [RALLY, EVENT], rules.as_events(found, video_id))


def _tennis(videos: Sequence[int]) -> QuerySet[Video]:
    return Video.objects.filter(pk__in=videos, sport__slug=SPORT).exclude(analysed_at=None)


def _results(video_id: int) -> QuerySet[StageResult]:
    return StageResult.objects.filter(video=video_id, stage=TRACKS, version=VERSION)


def _untracked(video_id: int) -> list[int]:
    done = set(_results(video_id).values_list("chunk", flat=True))
    return [n for n in range(Pack.objects.filter(video=video_id).count()) if n not in done]
