"""The filters' values for every video, in memory, so that counting them takes no queries."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.db.models import Case, Count, Max, Value, When
from django.db.models.fields import CharField
from django.db.models.functions import Cast

from classifier.arrays import Integers
from webapp.accounts.models import User
from webapp.library.models import Collection, Event, Tag, Video
from webapp.taxonomy.models import SPORT, Label

LENGTHS = {
    "short": ("Under 1 minute", 60),
    "medium": ("1 to 10 minutes", 600),
    "long": ("10 to 60 minutes", 3600),
    "match": ("Over an hour", float("inf")),
}


@dataclass(frozen=True)
class Dimension:
    """Video `videos[n]` has the value `values[codes[n]]`. A video may have several, or none."""

    videos: Integers
    codes: Integers
    values: list[object]

    @classmethod
    def of(cls, pairs: Iterable[tuple[int, object]]) -> "Dimension":
        codes: dict[object, int] = {}
        coded = [(pk, codes.setdefault(v, len(codes))) for pk, v in pairs if v is not None]
        table = np.array(coded, int).reshape(-1, 2)
        return cls(table[:, 0], table[:, 1], list(codes))

    def having(self, values: Iterable[object]) -> Integers:
        wanted = set(values)
        return self.videos[
            np.isin(self.codes, [n for n, v in enumerate(self.values) if v in wanted])
        ]

    def counts(self, videos: Integers) -> dict[object, int]:
        counts = np.bincount(self.codes[np.isin(self.videos, videos)], minlength=len(self.values))
        return {self.values[code]: int(counts[code]) for code in np.flatnonzero(counts)}


class Catalogue:
    def __init__(self) -> None:
        length = Case(
            *(When(duration__lt=min(s, 1e12), then=Value(k)) for k, (_, s) in LENGTHS.items())
        )
        day = Cast("recorded_on", CharField())
        rows = list(Video.objects.values_list("pk", "sport", "collection", "uploader", length, day))
        sport, collection, uploader, lengths, self.days = (
            Dimension.of((row[0], row[column]) for row in rows) for column in range(1, 6)
        )
        years = Dimension.of((row[0], row[5] and row[5][:4]) for row in rows)
        tags = Dimension.of(Video.tags.through.objects.values_list("video", "tag"))
        labelled = (
            Event.objects.filter(overruled=False, suggested=False)
            .exclude(facet__slug=SPORT)
            .order_by()
            .distinct()
        )
        self.dimensions = {
            SPORT: sport,
            "label": Dimension.of(labelled.values_list("video", "label")),
            "collection": collection,
            "tag": tags,
            "year": years,
            "length": lengths,
            "uploader": uploader,
        }

    def between(self, first: str, last: str) -> Integers:
        return self.days.having(day for day in self.days.values if first <= str(day) <= last)


def current_catalogue() -> Catalogue:
    return _catalogue_at(*Video.objects.aggregate(Count("pk")).values(), _latest_change())


def _latest_change() -> object:
    return Video.objects.aggregate(latest=Max("changed_at"))["latest"]


@lru_cache(maxsize=1)
def _catalogue_at(*state: object) -> Catalogue:
    return Catalogue()


Choices = Mapping[object, tuple[str, str, str]]
"""For each stored value: its spelling in a URL, its name, and the heading that it goes under."""


def choices(user: User, catalogue: Catalogue) -> dict[str, Choices]:
    labels = list(Label.objects.values_list("pk", "slug", "name", "facet__slug", "facet__name"))
    collections = Collection.objects.visible_to(user).values_list("pk", "name")
    years = catalogue.dimensions["year"].values
    users = User.objects.values_list("pk", "username")
    return {
        SPORT: {pk: (slug, name, "Sport") for pk, slug, name, f, _ in labels if f == SPORT},
        "label": {pk: (f"{f}:{s}", name, h) for pk, s, name, f, h in labels if f != SPORT},
        "collection": {pk: (str(pk), name, "Collection") for pk, name in collections},
        "tag": {
            pk: (k, name, "Tag") for pk, k, name in Tag.objects.values_list("pk", "key", "name")
        },
        "year": {year: (str(year), str(year), "Year") for year in years},
        "length": {key: (key, name, "Length") for key, (name, _) in LENGTHS.items()},
        "uploader": {pk: (name, name, "Uploader") for pk, name in users},
    }
