"""Which examples a run learns from, and which it is scored on."""

from collections.abc import Sequence

import numpy as np
from django.db.models import QuerySet

from classifier.media.clips import LONGEST_SECONDS
from classifier.recipes.head import OTHER, Head
from classifier.recipes.takes import Takes
from classifier.recipes.training import TrainingSet
from webapp.labelling.frames import Frames
from webapp.labelling.models import Example, Split
from webapp.taxonomy.models import Facet

MOST_LEFT_OUT = 0.1

Fitted = tuple[int, int | None, int, bool]
"""An example, its label, its family, and whether it is for choosing an epoch."""


def usable(facet: Facet, takes: Takes | None) -> QuerySet[Example]:
    return facet.examples.for_training().taken_as(takes)


def held_out(facet: Facet, takes: Takes | None = None) -> QuerySet[Example]:
    return usable(facet, takes).filter(split=Split.HELD_OUT)


def to_fit(facet: Facet, takes: Takes) -> QuerySet[Example]:
    """A given split may divide a family, and then one of its sides must give way.

    The training side does where that costs little. Otherwise the other side isn't scored.
    """
    spoken_for = held_out(facet).filter(family__isnull=False).values("family")
    others = usable(facet, takes).exclude(split=Split.HELD_OUT)
    tainted = others.filter(family__in=spoken_for).count()
    if tainted and tainted <= MOST_LEFT_OUT * others.count():
        return others.exclude(family__in=spoken_for)
    return others


def take(facet: Facet, takes: Takes) -> list[Fitted]:
    settled = to_fit(facet, takes).exclude(split="").filter(family__isnull=False).order_by("pk")
    rows = settled.values_list("pk", "label", "family", "split")
    return [(pk, label, family or pk, split == Split.TUNING) for pk, label, family, split in rows]


def frames_of(facet: Facet, fitted: Sequence[Fitted]) -> Frames:
    stored = Frames.of(facet.examples.exclude(split="").outside_the_bin())
    return stored.only(np.isin(stored.ids, [row[0] for row in fitted]))


def typical_seconds(facet: Facet, fitted: Sequence[Fitted]) -> float:
    """Of its clips, and so of the windows that a video is watched in."""
    wanted, lengths = (
        {row[0] for row in fitted},
        usable(facet, Takes.CLIPS).values_list("pk", "seconds"),
    )
    median = np.median([seconds for pk, seconds in lengths if pk in wanted and seconds] or [2])
    return float(np.clip(median, 0.5, LONGEST_SECONDS))


def is_intact(fitted: Sequence[Fitted], frames: Frames, described: Head) -> bool:
    """False once one of its examples was deleted, or one of its labels merged or retired."""
    labels = {str(row[1]) for row in fitted if row[1]}
    return len(frames.ids) == len(fitted) and labels <= set(described.labels)


def training_set(
    fitted: Sequence[Fitted], frames: Frames, described: Head, as_clips: bool = False
) -> TrainingSet:
    columns: dict[int | None, int] = {int(key): n for n, key in enumerate(described.labels)}
    _, labels, families, for_tuning = zip(*fitted, strict=True)
    return TrainingSet(
        described=described,
        embeddings=frames.embeddings,
        classes=np.repeat([columns.get(label, OTHER) for label in labels], frames.counts),
        shares=np.repeat(1 / frames.counts, frames.counts),
        families=np.repeat(families, frames.counts),
        for_tuning=np.repeat(for_tuning, frames.counts),
        picture_of=frames.clip if as_clips else frames.picture,
    )


def unseen_by(facet: Facet, runs: Sequence[Sequence[Fitted]]) -> list[tuple[int, int | None, int]]:
    """The held-out examples of families that none of the runs fitted: id, label and family."""
    fitted = {row[0] for rows in runs for row in rows}
    seen = {family for pk, family in facet.examples.values_list("pk", "family") if pk in fitted}
    rows = held_out(facet).order_by("pk").values_list("pk", "label", "family")
    return [(pk, label, family) for pk, label, family in rows if family and family not in seen]
