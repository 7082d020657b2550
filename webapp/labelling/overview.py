"""What the data set page shows."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from statistics import median
from typing import Any

from django.db.models import Count, QuerySet

from webapp.accounts.models import User
from webapp.labelling import imports
from webapp.labelling.models import Answer, ExampleImport, Outcome, Split
from webapp.taxonomy.models import Facet, Label

ENOUGH = 20
IMPORTS_SHOWN, PROBLEMS_SHOWN = 8, 100


@dataclass(frozen=True)
class Share:
    label: Label
    examples: int
    held_out: int
    lacking: int
    """How many more it should have. A label without any works from its description."""


@dataclass(frozen=True)
class Distribution:
    shares: list[Share]
    answers: Counter[str]


def distribution(facet: Facet, user: User) -> Distribution:
    answers, by_label = Counter[str](), defaultdict[int | None, Counter[str]](Counter)
    rows = facet.examples.visible_to(user).values_list("answer", "label", "split")
    for answer, label, split, count in rows.annotate(Count("facet")):
        answers[answer] += count
        by_label[label][split] += count
    labels = list(facet.labels.filter(merged_into=None))
    counts = [by_label[label.pk].total() for label in labels]
    enough = max(ENOUGH, round(median([n for n in counts if n] or [0]) / 3))
    shares = [
        Share(label, n, by_label[label.pk][Split.HELD_OUT], max(0, enough - n) if n else 0)
        for label, n in zip(labels, counts, strict=True)
    ]
    return Distribution(sorted(shares, key=lambda share: -share.examples), answers)


def data_set_page(facet: Facet, user: User) -> dict[str, Any]:
    found = distribution(facet, user)
    in_use = [share for share in found.shares if not share.label.retired]
    batches = list(visible_imports(user).filter(facet=facet).exclude(job=None)[:IMPORTS_SHOWN])
    tallies = imports.tallies(batches)
    troubled = (Outcome.REJECTED, Outcome.DUPLICATE)
    return {
        "facet": facet,
        "user": user,
        "taught": [share for share in in_use if share.examples],
        "described": [share.label for share in in_use if not share.examples],
        "retired": [share for share in found.shares if share.label.retired],
        "most": max([1, *(share.examples for share in in_use)]),
        "counts": {answer: found.answers[answer] for answer in Answer.values},
        "imports": [
            (
                batch,
                tallies[batch.pk],
                batch.items.filter(outcome__in=troubled).exclude(reason="")[:PROBLEMS_SHOWN],
            )
            for batch in batches
        ],
    }


def visible_imports(user: User) -> QuerySet[ExampleImport]:
    """A list of files may name restricted videos, so each person sees their own."""
    batches = ExampleImport.objects.select_related("job", "facet", "label")
    return batches if user.is_admin else batches.filter(owner=user)
