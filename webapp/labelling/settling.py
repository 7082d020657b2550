"""After examples arrive: finds their lookalikes, gives them a split, and suggests their labels."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from classifier.analysis.copies import are_copies
from classifier.analysis.lookalikes import groups_of, near_pairs
from webapp.common.rows import update_rows
from webapp.jobs.announcements import announce
from webapp.labelling import splits
from webapp.labelling.frames import Frames, Guess
from webapp.labelling.guessing import guesses_of
from webapp.labelling.models import Example, Kind, Vectors
from webapp.taxonomy.models import Facet
from webapp.taxonomy.services import locked


def settle(facet: Facet, keep_alive: Callable[[], None]) -> None:
    if new := list(facet.examples.filter(family=None).values_list("pk", flat=True)):
        _group(facet, new, list(_lookalike_pairs(facet, new, keep_alive)))
    splits.assign_splits(facet.pk)
    suggest(facet, facet.examples.filter(certainty=None))
    announce(facet.subject)


def suggest(facet: Facet, examples: QuerySet[Example]) -> None:
    """By the newest version, live or not, so that each training run helps the next."""
    if facet.labels.filter(retired=False).exists():
        save_suggestions(guesses_of(facet.versions.latest("number"), examples, with_network=False))


@transaction.atomic
def save_suggestions(guesses: Mapping[int, Guess]) -> None:
    rows = [(*guess, pk) for pk, guess in guesses.items()]
    update_rows(Example, ["suggestion_id", "certainty"], rows)


def _lookalike_pairs(
    facet: Facet, new: list[int], keep_alive: Callable[[], None]
) -> Iterator[tuple[int, int]]:
    frames = Frames.of(facet.examples.all())
    clips = Vectors.objects.filter(example__facet=facet, example__kind=Kind.CLIP)
    prints = dict(clips.values_list("example", "fingerprint"))
    for pairs in near_pairs(frames.directions(), np.flatnonzero(np.isin(frames.ids, new))):
        keep_alive()
        for first, second in frames.ids[np.array(pairs, int).reshape(-1, 2)].tolist():
            # All clips from one fixed camera look alike, so what moves in them must match too.
            both_clips = first in prints and second in prints
            if not both_clips or are_copies(bytes(prints[first]), bytes(prints[second])):
                yield first, second


@transaction.atomic
def _group(facet: Facet, new: list[int], found: list[tuple[int, int]]) -> None:
    examples, fresh = locked(facet.pk).examples.order_by("pk"), set(new)
    rows = [
        row
        for row in examples.values_list("pk", "origin", "lookalikes", "family")
        if row[3] is not None or row[0] in fresh
    ]
    ids = np.array([row[0] for row in rows], int)

    def joined_by(column: int) -> list[tuple[int, int]]:
        firsts: dict[object, int] = {}
        return [(firsts.setdefault(r[column], r[0]), r[0]) for r in rows if r[column] is not None]

    present = set(ids.tolist())
    alike = [pair for pair in found if present.issuperset(pair)] + joined_by(2)
    lookalikes = groups_of(ids, alike)
    _, group, sizes = np.unique(lookalikes, return_inverse=True, return_counts=True)
    marks = np.where(sizes[group] > 1, lookalikes, 0).tolist()
    families = groups_of(ids, alike + joined_by(1) + joined_by(3)).tolist()
    changes = [
        (mark or None, family, row[0])
        for row, mark, family in zip(rows, marks, families, strict=True)
        if (mark or None, family) != row[2:]
    ]
    update_rows(Example, ["lookalikes", "family"], changes)
    splits.reunite_families(facet.pk)
