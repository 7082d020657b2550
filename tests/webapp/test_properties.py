"""Seeded, generated sequences of edits. Each runs in a transaction that is then undone."""

from collections import Counter
from contextlib import contextmanager
from itertools import pairwise

from django.db import transaction
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from webapp.labelling import spans, splits
from webapp.labelling.models import Example, Split
from webapp.library.answers import standing_events
from webapp.library.models import Video
from webapp.taxonomy.models import Facet

quick = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
TUS = {"Tus-Resumable": "1.0.0"}


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@quick
@given(st.lists(st.tuples(st.integers(0, 19), st.integers(1, 10), st.integers(0, 2)), max_size=6))
def test_the_last_word_on_each_second_stands(contributor, edits):
    facet = Facet.objects.get(slug="view")
    labels, expected = list(facet.labels.all()[:4]), [3] * 20
    with undone():
        video = Video.objects.create(size=1, duration=20)
        video.events.create(facet=facet, label=labels[3], start=0, end=20, source="model")
        for start, length, label in edits:
            span = {"start": start, "end": start + length, "label": labels[label]}
            spans.label_span(video=video, facet=facet, author=contributor.user, **span)
            expected[start : start + length] = [label] * len(expected[start : start + length])
        standing = standing_events(video)

    assert all(before.end == after.start for before, after in pairwise(standing))
    assert [
        labels.index(e.label) for e in standing for _ in range(round(e.end - e.start))
    ] == expected


@quick
@given(st.lists(st.lists(st.tuples(st.integers(1, 25), st.booleans()), max_size=15), max_size=4))
def test_splits_keep_families_whole_and_never_change(sport, batches):
    labels, earlier = list(sport.labels.all()[:2]), {}
    alike = {"facet": sport, "answer": "labelled", "picture_sizes": []}
    with undone():
        for number, batch in enumerate(batches):
            Example.objects.bulk_create(
                Example(identity=f"{number}-{n}", family=family, label=labels[label], **alike)
                for n, (family, label) in enumerate(batch)
            )
            splits.assign_splits(sport.pk)
            now = dict(Example.objects.values_list("pk", "split"))
            assert earlier.items() <= now.items()
            earlier = now
        sides = Counter(family for family, _ in {*Example.objects.values_list("family", "split")})

    assert {*sides.values()} <= {1}
    assert {*earlier.values()} <= {Split.TRAIN, Split.HELD_OUT}


@quick
@given(st.lists(st.tuples(st.integers(-1, 1), st.binary(min_size=1, max_size=12)), max_size=8))
def test_an_upload_takes_only_what_follows_on_and_fits(contributor, chunks):
    with undone():
        url = contributor.post("/api/v1/uploads/", headers=TUS | {"Upload-Length": "30"})[
            "Location"
        ]
        taken = b""
        for slip, data in chunks:
            headers = TUS | {"Upload-Offset": str(len(taken) + slip)}
            answer = contributor.patch(
                url, data, "application/offset+octet-stream", headers=headers
            )
            fits = not slip and len(taken + data) <= 30
            taken += data * fits
            assert (answer.status_code == 204) == fits or len(taken) == 30
            assert contributor.head(url, headers=TUS)["Upload-Offset"] == str(len(taken))
