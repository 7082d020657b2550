"""Records the model's and people's answers about a video, and decides which of them stands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from typing import TYPE_CHECKING, Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from webapp.accounts.models import User
from webapp.common.rows import update_rows
from webapp.jobs.announcements import announce
from webapp.jobs.models import Queue
from webapp.jobs.registry import Planned
from webapp.library import services, words
from webapp.library.models import Event, Source, SportSource, Video
from webapp.taxonomy.models import SPORT, Facet, Label

if TYPE_CHECKING:
    from classifier.analysis.voting import Verdict


def record_model_sports(
    verdicts: "Mapping[int, Verdict]", labels: Mapping[str, Label], source: SportSource
) -> None:
    """The videos must be locked."""
    ids = {key: label.pk for key, label in labels.items()}
    videos = Video.objects.filter(pk__in=verdicts)
    before = dict(videos.values_list("pk", "model_sport"))
    rows = [
        (ids.get(v.label or ""), v.confidence, ids.get(v.suggestion or ""), pk)
        for pk, v in verdicts.items()
    ]
    update_rows(Video, ["model_sport_id", "model_confidence", "suggested_sport_id"], rows)
    videos.exclude(sport_source=SportSource.PERSON).update(
        sport=F("model_sport"), sport_source=source
    )
    for video in videos.filter(sport_source=SportSource.PERSON):
        _refresh_whole_video_event(video)
    labels_changed(list(verdicts), [pk for sport, _, _, pk in rows if sport != before.get(pk)])


@transaction.atomic
def correct_sport(*, video: Video, sport: Label | None, author: User) -> None:
    """None says that the video shows no sport."""
    _set_sport(video, author, sport=sport, sport_source=SportSource.PERSON, sport_set_by=author)


@transaction.atomic
def withdraw_correction(*, video: Video, author: User) -> None:
    video = services.locked(video.pk)
    answered = SportSource.GLANCE if video.model_confidence is not None else ""
    source = SportSource.MODEL if video.analysed_at else answered
    _set_sport(video, author, sport=video.model_sport, sport_source=source, sport_set_by=None)


def standing_events(video: Video) -> list[Event]:
    return standing_among(video.events.all())


def standing_among(events: QuerySet[Event]) -> list[Event]:
    """The events, with those of models and rules cut back to where no person spoke."""
    standing = []
    for event, facet, label in _named(_cut_back(list(events))):
        event.facet, event.label = facet, label
        standing.append(event)
    return standing


def standing_rows(video: Video, fields: Sequence[str]) -> list[tuple[Any, Facet, Label | None]]:
    """As `standing_events`, for reading `fields` alone. A match's thousands come far sooner."""
    spoken_for = set(video.events.filter(source=Source.PERSON).values_list("facet", flat=True))
    whole = video.events.exclude(facet__in=spoken_for).values_list(*fields, named=True)
    return _named([*whole, *_cut_back(list(video.events.filter(facet__in=spoken_for)))])


def replace_events(
    videos: Sequence[int], facet_id: int, events: Sequence[Event], source: Source = Source.MODEL
) -> None:
    old = Event.objects.filter(video__in=videos, facet=facet_id, source=source).order_by()
    differences = set(old.values_list("video", "label")) ^ {
        (e.video_id, e.label_id) for e in events
    }
    old.delete()
    Event.objects.bulk_create(events)
    _mark_overruled(videos, facet_id)
    labels_changed(videos, {pk for pk, _ in differences})


def peoples_spans_changed(video: Video, facet_id: int) -> None:
    """`video` must be locked."""
    video.events.filter(facet=facet_id, overruled=True).update(overruled=False)
    _mark_overruled([video.pk], facet_id)
    labels_changed([video.pk], [video.pk])


def labels_changed(videos: Sequence[int], reworded: Iterable[int]) -> None:
    """`reworded` are those whose set of labels' names is no longer the same."""
    if not videos:
        return
    words.index_labels(list(reworded))
    Video.objects.filter(pk__in=videos).update(
        timeline_version=F("timeline_version") + 1, changed_at=timezone.now()
    )
    announce(f"video:{videos[0]}" if len(videos) == 1 else services.EVERY_VIDEO)


def touch_timeline(video: Video) -> None:
    """`video` must be locked."""
    services.update(video, timeline_version=video.timeline_version + 1)


def _set_sport(video: Video, author: User, **fields: object) -> None:
    video = services.locked(video.pk)
    services.update(video, **fields)
    _refresh_whole_video_event(video)
    # An analysis that has yet to finish picks its stages by the sport that it then finds.
    phases = [
        [Planned("analysis.stages", Queue.QUICK, {"video_ids": [video.pk]})],
        [Planned("examples.correction", Queue.QUICK, {"video_id": video.pk})],
    ]
    services.start_video_job(video=video, kind="correction", owner=author, phases=phases)


def _refresh_whole_video_event(video: Video) -> None:
    """A person who agrees with the model leaves its spans, such as a compilation's, in view."""
    video.events.filter(facet__slug=SPORT, covers_video=True).delete()
    overrules = video.sport_id is None or video.sport_id != video.model_sport_id
    if video.sport_source == SportSource.PERSON and overrules and video.duration:
        video.events.create(
            facet=Facet.objects.get(slug=SPORT),
            label=video.sport,
            start=0,
            end=video.duration,
            source=Source.PERSON,
            author=video.sport_set_by,
            covers_video=True,
        )
    words.index_details(video)
    touch_timeline(video)


def _mark_overruled(videos: Sequence[int], facet_id: int) -> None:
    """So that searches and their counts needn't work it out."""
    events = Event.objects.filter(video__in=videos, facet=facet_id)
    covers = defaultdict(list)
    for event in events.filter(source=Source.PERSON, covers_video=False):
        covers[event.video_id].append(event)
    others = events.filter(video__in=covers).exclude(source=Source.PERSON)
    hidden = [each.pk for each in others if not any(_outside(each, covers[each.video_id]))]
    events.filter(pk__in=hidden).update(overruled=True)


def _cut_back(events: Sequence[Event]) -> list[Event]:
    by_people, standing = defaultdict(list), []
    for event in events:
        if event.source == Source.PERSON:
            by_people[event.video_id, event.facet_id].append(event)
    for event in events:
        covers = by_people[event.video_id, event.facet_id]
        if not covers or (event.source == Source.PERSON and not event.covers_video):
            standing.append(event)
        else:
            near = [e for e in covers if e.start < event.end and e.end > event.start and e != event]
            standing += _outside(event, near)
    return [event for event in standing if event.label_id or not event.covers_video]


def _named(events: Sequence[Any]) -> list[tuple[Any, Facet, Label | None]]:
    """In order. A match has thousands of events and few labels, which a join would repeat."""
    labels = Label.objects.in_bulk({event.label_id for event in events} - {None})
    facets = Facet.objects.in_bulk()
    ordered = sorted(events, key=lambda event: (event.facet_id, event.start))
    return [(event, facets[event.facet_id], labels.get(event.label_id)) for event in ordered]


def _outside(event: Event, covers: Sequence[Event]) -> Iterator[Event]:
    start = event.start
    for cover_start, cover_end in [*sorted((c.start, c.end) for c in covers), (event.end, 0.0)]:
        if start < (end := min(cover_start, event.end)):
            part = copy(event)
            part.start, part.end = start, end
            yield part
        start = max(start, cover_end)
