"""What a version would change in the library, from a sample of its videos."""

import random
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from webapp.analysis.stages import FacetStage
from webapp.library.models import Event, Source, SportSource, Video
from webapp.taxonomy.models import SPORT, Label, ModelVersion
from webapp.taxonomy.services import labels_by_key

MOST_VIDEOS = 200
MOST_MOMENTS, MOST_MOMENTS_FOR_A_NETWORK = 6000, 500


@dataclass(frozen=True)
class Difference:
    video: Video
    before: list[Label]
    after: list[Label]


@dataclass(frozen=True)
class Preview:
    sampled: int
    differences: list[Difference]


def answers_on_a_sample(
    version: ModelVersion, progress: Callable[[float], None] = lambda share: None
) -> dict[str, list[str]]:
    """The labels that it gives each video: one sport at most, or those of another facet's spans."""
    stage = FacetStage(version)
    ids = list(_open_to_change(stage).order_by("pk").values_list("pk", flat=True))
    drawn = random.Random(0).sample(ids, min(len(ids), MOST_VIDEOS))
    sizes = dict(Video.objects.filter(pk__in=drawn).values_list("pk").annotate(Count("moments")))
    room, chosen = MOST_MOMENTS_FOR_A_NETWORK if version.has_network else MOST_MOMENTS, []
    for pk in drawn:
        if sizes.get(pk, room + 1) <= room:
            chosen.append(pk)
            room -= sizes[pk]
    # A library of whole matches still gets an answer.
    chosen = chosen or sorted(sizes, key=sizes.__getitem__)[:1]
    verdicts = stage.run(chosen, progress) if chosen else {}
    if version.facet.slug == SPORT:
        return {str(pk): [v.label] if v.label else [] for pk, v in verdicts.items()}
    return {str(pk): sorted({span.label for span in v.spans}) for pk, v in verdicts.items()}


def preview(version: ModelVersion) -> Preview:
    answers = version.run.library_answers if version.has_network else answers_on_a_sample(version)
    videos = _open_to_change(FacetStage(version)).in_bulk([*map(int, answers)])
    if version.facet.slug == SPORT:
        now = [(pk, video.model_sport_id) for pk, video in videos.items() if video.model_sport_id]
    else:
        found = Event.objects.filter(video__in=videos, facet=version.facet, source=Source.MODEL)
        now = list(found.order_by().values_list("video", "label").distinct())
    labels, before = labels_by_key(version.facet_id), defaultdict(set)
    for pk, label in now:
        before[pk].add(labels[str(label)])
    differences = []
    for pk, video in videos.items():
        if (after := {labels[key] for key in answers[str(pk)]}) != before[pk]:
            differences.append(
                Difference(video, *(sorted(s, key=str) for s in (before[pk], after)))
            )
    return Preview(len(videos), differences)


def _open_to_change(stage: FacetStage) -> QuerySet[Video]:
    videos = stage.videos().filter(binned_at=None)
    is_sport = stage.model.facet.slug == SPORT
    return videos.exclude(sport_source=SportSource.PERSON) if is_sport else videos
